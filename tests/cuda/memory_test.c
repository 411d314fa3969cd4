/* In every call and mode, each CUDA call runs out of memory in its turn, and so does the host. */
#include "tests/cuda/gpus.h"
#include "tests/runtime/errands.h"
#include "tests/runtime/heap.h"

enum { GPU = 3 }; /* which is not the current one, and has the smallest blocks */

typedef struct trial {
    errand host, placed;
    kops_context *ctx;
    GBytes *wanted;
} trial;

static trial new_trial(const errand_kind *kind) {
    trial t = {.host = draw_errand(kind, one_in(3) ? 3000 : 200)};
    t.placed = t.host;
    const bool totals = g_str_equal(kind->name, "exact_add"); /* which stay on the host */
    for (int i = 0; i < COUNT(t.host.out) && !totals; i++)
        if (t.host.out[i].dtype) t.placed.out[i] = mirrored(t.host.out[i], GPU);
    for (int i = 0; i < COUNT(t.host.in); i++)
        if (t.host.in[i].ndim) t.placed.in[i] = mirrored(t.host.in[i], GPU);
    t.ctx = context_for(&t.host, 1);
    SUCCEEDS(kops_set_stream(t.ctx, test_stream(GPU)));
    save_blocks();
    SUCCEEDS(kind->call(t.ctx, &t.placed));
    fetch_mirrors();
    t.wanted = take_results(&t.host);
    return t;
}

/* Gives what is wrong, or NULL, and whether there was a call or allocation left to fail. */
typedef const char *fail_one_fn(const trial *t, int passing, bool *failed);

static const char *fail_in_cuda(const trial *t, int passing, bool *failed) {
    const int64_t allocations = stand_in_count().device_allocations;
    stand_in_fail_after(passing, cudaErrorMemoryAllocation);
    const kops_status status = t->host.kind->call(t->ctx, &t->placed);
    const char *name = stand_in_stop_failing(), *message = text("%s", kops_last_error());
    *failed = name != NULL;
    fetch_mirrors();
    const bool right = leaves_results(&t->host, t->wanted);
    if (!status && !right) return text("the results differ after %s", name);
    if (status && !has_words(message, "out of memory") && !has_words(message, "cublasLtMatmul"))
        return text("%s gives the status %d: %s", name, status, message);
    if (name && strstr(name, "Malloc") && status && status != KOPS_ERR_MEMORY)
        return text("%s gives the status %d", name, status);
    const bool lost = stand_in_count().device_allocations != allocations;
    return lost && !(name && g_str_has_prefix(name, "cudaFree")) ? "device memory is lost" : NULL;
}

static const char *fail_on_the_host(const trial *t, int passing, bool *failed) {
    const int64_t allocations = stand_in_count().device_allocations;
    watch_heap(passing, false);
    const kops_status status = t->host.kind->call(t->ctx, &t->placed);
    *failed = stop_watching();
    fetch_mirrors();
    const bool untouched = blocks_are_as_saved(), right = leaves_results(&t->host, t->wanted);
    if (status && status != KOPS_ERR_MEMORY) return kops_last_error();
    /* The stand-in's pinned memory comes from the heap too, and its lack is a failure of CUDA's. */
    if (status && has_words(kops_last_error(), "cudaMallocHost failed")) return NULL;
    if (status ? !untouched : !right) return status ? "an array changed" : "the results differ";
    return stand_in_count().device_allocations != allocations ? "device memory is lost" : NULL;
}

/* A failed cudaFree loses memory for good, so this runs in a child. */
static void fail_each(const void *data) {
    fail_one_fn *fail_one = *(fail_one_fn *const *)data;
    const int draws = fail_one == fail_in_cuda ? 2 : 4;
    int failures = 0;
    EACH(errand_kind, kind, errand_kinds) for (int i = 0; i < draws && !g_test_failed(); i++) {
        const trial t = new_trial(kind);
        bool failed = true;
        for (int passing = 0; failed && !g_test_failed(); passing++, failures += failed) {
            refresh_mirrors();
            const char *why = fail_one(&t, passing, &failed);
            if (why) fail("when number %d fails, %s\n%s", passing, why, describe_errand(&t.host));
        }
        g_bytes_unref(t.wanted);
        kops_context_destroy(t.ctx);
        drop_mirrors(), release_all();
    }
    g_assert_cmpint(failures, >, COUNT(errand_kinds));
}

TEST("/cuda/memory/running-out-in-any-cuda-call-is-named-and-leaks-nothing") {
    in_child(fail_each, &(fail_one_fn *){fail_in_cuda});
}

TEST("/cuda/memory/running-out-on-the-host-changes-no-output") {
    in_child(fail_each, &(fail_one_fn *){fail_on_the_host});
}
