/* Each allocation of each call fails in its turn, and threads give back what they keep. */
#include "tests/runtime/errands.h"
#include "tests/runtime/heap.h"
#include "tests/support/operations.h"

static const char *why_refusal_is_wrong(kops_status status) {
    if (status != KOPS_ERR_MEMORY || !has_words(kops_last_error(), "no memory"))
        return text("the status is %d: %s", status, kops_last_error());
    return blocks_are_as_saved() ? NULL : "the call was refused, but changed an array";
}

/* A call may do without some memory, and must then give the same results. Gives how many failed. */
static int fail_each_allocation(const errand *e, int threads, bool for_good) {
    g_autoptr(GBytes) wanted = results_of(e, threads);
    kops_context *ctx = context_for(e, threads);
    const int in_use = blocks_in_use();
    int failures = 0;
    for (int passing = 0, failed = true; failed && !g_test_failed(); passing++) {
        kops_set_threads(NULL, -1); /* replaces the last message */
        const char *message = text("%s", kops_last_error());
        watch_heap(passing, for_good);
        const kops_status status = e->kind->call(ctx, e);
        failed = stop_watching();
        const char *why = status                      ? why_refusal_is_wrong(status)
                          : leaves_results(e, wanted) ? NULL
                                                      : "the results differ";
        if (!why && !status && !g_str_equal(kops_last_error(), message))
            why = text("the call succeeds, but leaves \"%s\"", kops_last_error());
        if (!why && blocks_in_use() != in_use) why = "memory is lost";
        if (why) fail("when allocation %d fails, %s\n%s", passing, why, describe_errand(e));
        failures += failed;
    }
    kops_context_destroy(ctx);
    return failures;
}

TEST("/runtime/memory/a-call-without-it-is-refused-whole-or-gets-the-same-results") {
    static const int64_t sizes[] = {200, 9000, 200, 200, 9000, 70000, 70000, 400000};
    EACH(errand_kind, kind, errand_kinds) {
        int failures = 0;
        for (int i = 0; (i < rounds(48) || (!failures && i < 100)) && !g_test_failed(); i++) {
            const errand e = draw_errand(kind, sizes[i % COUNT(sizes)]);
            failures += fail_each_allocation(&e, 3, one_in(2));
            release_all();
        }
        if (!failures && !g_test_failed()) fail("%s never ran out of memory", kind->name);
    }
}

/* What a call that makes an object was given to fill. */
typedef union product {
    kops_context *ctx;
    kops_expr *expr;
    kops_packed *packed;
    kops_tensor tensor;
} product;

enum { CONTEXT, FORMULA, PACKED, TENSOR, MAKERS };

static kops_status make_and_free(int maker, product *p, const kops_tensor *b) {
    kops_status status;
    if (maker == CONTEXT) {
        if (!(status = kops_context_create(&p->ctx))) kops_context_destroy(p->ctx);
    } else if (maker == FORMULA) {
        if (!(status = kops_expr_create(&p->expr, "x", "x + 1.5"))) kops_expr_destroy(p->expr);
    } else if (maker == PACKED) {
        if (!(status = kops_pack(NULL, &p->packed, b, KOPS_F32))) kops_packed_destroy(p->packed);
    } else if (!(status = kops_alloc(NULL, &p->tensor, KOPS_F32, 2, b->shape, KOPS_HOST))) {
        kops_free(&p->tensor);
    }
    return status;
}

TEST("/runtime/memory/an-object-that-cannot-be-made-leaves-nothing-behind") {
    const kops_tensor b = random_array(KOPS_F32, SHAPE(9, 70), DENSE, SMALL);
    const int in_use = blocks_in_use();
    for (int maker = 0; maker < MAKERS; maker++) {
        product *p = array(KOPS_U8, SHAPE(sizeof *p), DENSE).data;
        int passing = 0;
        for (; !g_test_failed(); passing++) {
            prepare_refusal();
            watch_heap(passing, false);
            const kops_status status = make_and_free(maker, p, &b);
            g_assert_cmpint(blocks_in_use(), ==, in_use);
            if (!stop_watching()) break;
            check_refusal(G_STRLOC, status, KOPS_ERR_MEMORY, (const char *[]){"no memory", NULL});
        }
        g_assert_cmpint(passing, >, 0);
    }
}

TEST("/runtime/memory/the-blas-calls-return-the-status") {
    enum { N = 130, ROWS = KOPS_ROW_MAJOR, AS_IS = KOPS_NO_TRANS };
    const void *a = random_array(KOPS_F64, SHAPE(N, N), DENSE, SMALL).data;
    void *c = array(KOPS_F64, SHAPE(N, N), DENSE).data;
    watch_heap(0, true);
    REFUSED(kops_sgemm(ROWS, AS_IS, AS_IS, N, N, N, 1, a, N, a, N, 0, c, N), KOPS_ERR_MEMORY,
            "kops_sgemm", "no memory");
    REFUSED(kops_dgemm(ROWS, AS_IS, AS_IS, N, N, N, 1, a, N, a, N, 0, c, N), KOPS_ERR_MEMORY,
            "kops_dgemm", "no memory");
    stop_watching();
}

static const char none_failed[] = "no allocation failed";

/* A given mean needs a formula, which the library makes once and keeps. */
static void normalize_first(const void *passing) {
    const kops_tensor x = VECTOR(KOPS_F32, -2, 4), out = array(KOPS_F32, SHAPE(2), DENSE);
    const kops_batch in = {&x, 1}, to = {&out, 1};
    const kops_normalize_options options = {.mean = {KOPS_REAL(1), 1}};
    save_blocks();
    watch_heap(*(const int *)passing, false);
    const kops_status status = kops_normalize(NULL, to, in, KOPS_AXIS(0), 1, 0, &options);
    if (!stop_watching()) puts(none_failed);
    if (status) {
        g_assert_cmpstr(why_refusal_is_wrong(status), ==, NULL);
        SUCCEEDS(kops_normalize(NULL, to, in, KOPS_AXIS(0), 1, 0, &options));
    }
    g_assert_true(fabsl(get(&out, 0) + 1) + fabsl(get(&out, 1) - 1) < 1e-6);
    g_assert_cmpint(blocks_in_use(), <=, 1);
}

TEST("/runtime/first-use/may-run-out-of-memory-and-be-tried-again") {
    int passing = 0;
    while (!has_words(in_child(normalize_first, &passing), none_failed) && !g_test_failed())
        passing++;
    g_assert_cmpint(passing, >, 3);
}

/* ---- Arenas ---------------------------------------------------------------------------------- */

static void *do_without_arena(G_GNUC_UNUSED void *data) {
    const workload w = new_workload(&operations[7], KOPS_F32, 90, ORDINARY);
    const workload again = with_new_output(w);
    SUCCEEDS(run_workload(NULL, &w));
    watch_heap(0, false); /* the second call is the one that makes the arena */
    SUCCEEDS(run_workload(NULL, &again));
    g_assert_true(stop_watching());
    g_assert_true(same_output_bits(&w, &again));

    SUCCEEDS(run_workload(NULL, &w));
    watch_heap(0, true);
    SUCCEEDS(run_workload(NULL, &again));
    g_assert_false(stop_watching());
    return NULL;
}

TEST("/runtime/memory/a-call-does-without-an-arena-and-with-one-allocates-nothing") {
    arenas_are_allowed = true;
    g_thread_join(g_thread_new("caller", do_without_arena, NULL));
    arenas_are_allowed = false;
}

enum { TEAM = 3, VISITORS = 24, SAMPLES = 12 };

/* A pool's samples are measured by the workers, so those keep scratch too. */
static void *visit(void *data) {
    const kops_tensor *samples = data;
    kops_context *ctx = context_for(&(errand){0}, TEAM);
    const int in_use = blocks_in_use();
    for (int i = 0; i < 2; i++)
        SUCCEEDS(kops_normalize(ctx, (kops_batch){samples, SAMPLES}, (kops_batch){samples, SAMPLES},
                                KOPS_AXIS(0), 1, 0, &(kops_normalize_options){.pool = 1}));
    const bool keeps_some = blocks_in_use() > in_use;
    kops_context_destroy(ctx);
    return keeps_some ? data : NULL;
}

TEST("/runtime/memory/threads-that-come-and-go-leave-no-scratch") {
    kops_tensor samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) samples[i] = array(KOPS_F32, SHAPE(10000), DENSE);
    const int in_use = blocks_in_use();
    int keepers = 0;
    arenas_are_allowed = true;
    watch_heap(-1, false);
    for (int i = 0; i < VISITORS; i++)
        keepers += g_thread_join(g_thread_new("visitor", visit, samples)) != NULL;
    stop_watching();
    arenas_are_allowed = false;
    g_assert_cmpint(keepers, >, 0);
    /* libgomp's workers end a little after their caller. LLVM's live on, and serve the next. */
    for (int waits = 0; blocks_in_use() - in_use >= TEAM && waits < 6000; waits++) g_usleep(10000);
    g_assert_cmpint(blocks_in_use() - in_use, <, TEAM);
}
