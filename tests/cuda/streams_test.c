/* Work is queued on the context's stream, and needs nothing of the caller's while it waits. */
#include "tests/cuda/scenarios.h"

TEST("/cuda/streams/host-data-descriptors-and-contexts-may-go-while-work-is-queued") {
    EACH_SCENARIO(op) {
        job j = new_job(op, 0);
        SUCCEEDS(run_job(&j));
        kops_context_destroy(g_steal_pointer(&j.ctx));
        check_job(&j);
        end_job(&j);
    }
}

TEST("/cuda/streams/the-default-streams-work-and-are-waited-for") {
    void *streams[] = {NULL, cudaStreamLegacy, cudaStreamPerThread};
    const int gpu = kops_cuda_device_count() > 1;
    for (int i = 0; i < COUNT(streams); i++) {
        job j = new_job(&long_formula, gpu);
        SUCCEEDS(kops_set_stream(j.ctx, streams[i]));
        SUCCEEDS(run_job(&j));
        SUCCEEDS(kops_synchronize(j.ctx));
        check_job(&j);
        end_job(&j);
    }
}

static void raise_flag(const void *flag) {
    **(bool *const *)flag = true;
}

/* The stand-in runs this only when something waits for the stream. */
static void queue_flag(cudaStream_t stream, bool *flag) {
    *flag = false;
    CUDA(stand_in_enqueue(stream, raise_flag, &flag, sizeof flag));
}

TEST("/cuda/streams/only-a-call-that-writes-host-memory-waits") {
    if (skips_without_stand_in()) return;
    static bool waited;
    EACH_SCENARIO(op) {
        if (frees_device_memory(op)) continue;
        job j = new_job(op, 0);
        queue_flag(test_stream(0), &waited);
        SUCCEEDS(run_job(&j));
        if (waited) fail("%s waited", op->name);
        SUCCEEDS(kops_copy(j.ctx, j.host.x, j.placed.x));
        g_assert_true(waited);
        g_assert_cmpint(stand_in_count().queued, ==, 0); /* so none went to another stream */
        end_job(&j);
    }
}

TEST("/cuda/streams/a-wait-is-for-the-context-s-stream-alone") {
    if (skips_without_stand_in()) return;
    static bool own, other;
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_stream(ctx, test_stream(0)));
    queue_flag(test_stream(0), &own), queue_flag(NULL, &other);
    SUCCEEDS(kops_synchronize(ctx));
    g_assert_true(own && !other);
    CUDA(cudaDeviceSynchronize());
    kops_context_destroy(ctx);
}

TEST("/cuda/streams/another-gpu-s-stream-is-refused") {
    if (skips_without_two_gpus()) return;
    const kops_tensor x = mirrored(VECTOR(KOPS_F32, 1, 2), 0);
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_stream(ctx, test_stream(1)));
    REFUSED(kops_mul(ctx, &x, &x, &x), KOPS_ERR_DEVICE, "kops_mul", "cudaLaunchKernel");
    kops_context_destroy(ctx);
}

/* Gives the number of wrong results. The harness is not for threads. */
static void *upload_and_sum(void *first) {
    enum { N = 3000 };
    kops_context *ctx;
    kops_tensor x, total;
    if (kops_context_create(&ctx) || kops_set_stream(ctx, cudaStreamPerThread) ||
        kops_alloc(ctx, &x, KOPS_I32, 1, (int64_t[]){N}, KOPS_CUDA(0)) ||
        kops_alloc(ctx, &total, KOPS_I64, 0, NULL, KOPS_CUDA(0)))
        g_error("%s", kops_last_error());
    int wrong = 0;
    for (int value = GPOINTER_TO_INT(first); value < GPOINTER_TO_INT(first) + 20; value++) {
        int32_t values[N];
        int64_t sum = 0;
        for (int i = 0; i < N; i++) values[i] = value;
        const kops_tensor source = kops_vector(values, KOPS_I32, N),
                          result = kops_scalar(&sum, KOPS_I64);
        wrong += kops_copy(ctx, &x, &source) ||
                 kops_reduce(ctx, KOPS_SUM, &total, &x, KOPS_AXIS(0)) ||
                 kops_copy(ctx, &result, &total) || sum != N * value;
    }
    kops_free(&x), kops_free(&total);
    kops_context_destroy(ctx);
    return GINT_TO_POINTER(wrong);
}

TEST("/cuda/streams/threads-may-use-a-gpu-at-once") {
    enum { THREADS = 4 };
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new(NULL, upload_and_sum, GINT_TO_POINTER(100 * i));
    for (int i = 0; i < THREADS; i++) g_assert_null(g_thread_join(threads[i]));
}
