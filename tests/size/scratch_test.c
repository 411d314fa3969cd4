/* How much memory a call takes, as its arrays grow. */
#include "tests/size/jobs.h"

#include <inttypes.h>
#include <malloc.h>

static int64_t in_use, peak;
G_LOCK_DEFINE_STATIC(in_use);

static void *counted(void *memory, int sign) {
    G_LOCK(in_use);
    in_use += sign * (int64_t)malloc_usable_size(memory);
    peak = MAX(peak, in_use);
    G_UNLOCK(in_use);
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);

void *__wrap_malloc(size_t size) {
    return counted(__real_malloc(size), 1);
}

void *__wrap_calloc(size_t count, size_t size) {
    return counted(__real_calloc(count, size), 1);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return counted(__real_aligned_alloc(alignment, size), 1);
}

void __wrap_free(void *memory) {
    __real_free(counted(memory, -1));
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct trial {
    kops_context *ctx;
    const job *job;
    const job_data *data;
} trial;

static void *run_trial(void *data) {
    const trial *t = data;
    SUCCEEDS(t->job->call(t->ctx, t->data));
    return NULL;
}

/* A new thread has no scratch left from earlier calls. */
static int64_t bytes_for(trial t) {
    G_LOCK(in_use);
    const int64_t before = peak = in_use;
    G_UNLOCK(in_use);
    g_thread_join(g_thread_new(NULL, run_trial, &t));
    return peak - before;
}

/* The fixed part is less than a copy of the large array would take, even as bytes. */
static void check_growth(kops_math math) {
    enum { USUAL = 1 << 20, FIXED_PART = 6 << 20 };
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_math(ctx, math));
    SUCCEEDS(kops_set_threads(ctx, 2));
    shrink_caches(ctx); /* so that blocks have the same sizes on every machine */
    for (int64_t times = 1; times <= 10; times *= 10) {
        const job_data data = new_job_data(times * USUAL);
        for (const job *j = jobs; j < jobs + job_count; j++) {
            const int64_t bytes = bytes_for((trial){ctx, j, &data});
            if ((double)bytes > FIXED_PART + j->growth[math] * (double)data.elements)
                fail("%s took %" PRId64 " bytes for %" PRId64 " elements", j->name, bytes,
                     data.elements);
        }
        release_all();
    }
    kops_context_destroy(ctx);
}

static kops_status reverse_in_place(kops_context *ctx, const job_data *d) {
    const kops_tensor reversed = kops_slice(d->x, 0, d->elements - 1, d->elements, -1);
    return kops_copy(ctx, &d->x, &reversed);
}

TEST("/size/scratch/an-input-that-overlaps-as-another-view-costs-one-copy") {
    enum { ELEMENTS = 1 << 18, BYTES = 4 * ELEMENTS };
    const job_data data = new_job_data(ELEMENTS);
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_threads(ctx, 1));
    const int64_t bytes = bytes_for((trial){ctx, &(job){.call = reverse_in_place}, &data});
    g_assert_cmpint(bytes, >=, BYTES);
    g_assert_cmpint(bytes, <, 2 * BYTES);
    kops_context_destroy(ctx);
}

LARGE_TEST("/size/scratch/stays-bounded-at-ten-times-the-size") {
    check_growth(KOPS_MATH_DEFAULT);
}

LARGE_TEST("/size/scratch/stays-bounded-in-reproducible-mode") {
    check_growth(KOPS_MATH_REPRODUCIBLE);
}
