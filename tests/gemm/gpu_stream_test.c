/* Products and packed matrices in the life of a stream: queues, graphs, threads and failures. */
#include "tests/gemm/cublaslt.h"
#include "tests/gemm/product.h"

enum { M = 16, N = 16, K = 608 }; /* which the real cuBLASLt is sure to take */
static const kops_engine engines[] = {KOPS_ENGINE_OWN, KOPS_ENGINE_CUBLAS};

/* A u8 a times an i8 b, each of one value. It takes staging, slices and scratch. */
typedef struct scene {
    kops_context *ctx;
    cudaStream_t stream;
    kops_tensor c, a, b;
} scene;

static void fill(const scene *s, const kops_tensor *x, int32_t value) {
    const kops_tensor scalar = {.data = &value, .dtype = KOPS_I32};
    SUCCEEDS(kops_copy(s->ctx, x, &scalar));
}

static scene open_scene(kops_engine engine, int gpu) {
    scene s = {0};
    CUDA(cudaSetDevice(gpu));
    CUDA(cudaStreamCreateWithFlags(&s.stream, cudaStreamNonBlocking));
    SUCCEEDS(kops_context_create(&s.ctx));
    SUCCEEDS(kops_set_stream(s.ctx, s.stream));
    s.ctx->engine = engine;
    SUCCEEDS(kops_alloc(s.ctx, &s.c, KOPS_I32, 2, (int64_t[]){M, N}, KOPS_CUDA(gpu)));
    SUCCEEDS(kops_alloc(s.ctx, &s.a, KOPS_U8, 2, (int64_t[]){M, K}, KOPS_CUDA(gpu)));
    SUCCEEDS(kops_alloc(s.ctx, &s.b, KOPS_I8, 2, (int64_t[]){K, N}, KOPS_CUDA(gpu)));
    fill(&s, &s.a, 200);
    fill(&s, &s.b, -3);
    return s;
}

static void check_c(const scene *s, int32_t expected) {
    int32_t c[M * N];
    CUDA(cudaMemcpyAsync(c, s->c.data, sizeof c, cudaMemcpyDeviceToHost, s->stream));
    CUDA(cudaStreamSynchronize(s->stream));
    EACH(int32_t, element, c) g_assert_cmpint(*element, ==, expected);
}

static void close_scene(scene *s) {
    kops_free(&s->c), kops_free(&s->a), kops_free(&s->b);
    kops_context_destroy(s->ctx);
    CUDA(cudaStreamDestroy(s->stream));
}

GPU_TEST("/gemm/gpu/a-packed-matrix-may-go-while-its-products-are-queued") {
    EACH(kops_engine, engine, engines) {
        scene s = open_scene(*engine, 0);
        kops_packed *packed;
        SUCCEEDS(kops_pack(s.ctx, &packed, &s.b, KOPS_I8));
        fill(&s, &s.b, 1);
        const int64_t queued = on_stand_in() ? stand_in_count().queued : 0;
        SUCCEEDS(kops_gemm_packed(s.ctx, &s.c, &s.a, packed, 1, 0, NULL));
        if (on_stand_in()) g_assert_cmpint(stand_in_count().queued, >, queued);
        kops_packed_destroy(packed);
        check_c(&s, 200 * -3 * K);
        close_scene(&s);
    }
}

GPU_TEST("/gemm/gpu/a-graph-replays-a-product-with-its-scalars") {
    EACH(kops_engine, engine, engines) {
        scene s = open_scene(*engine, 0);
        const kops_tensor zero = scalar(KOPS_I32, 10);
        const kops_gemm_options options = {.a_zero = &zero};
        cudaGraph_t graph;
        cudaGraphExec_t replay;
        SUCCEEDS(kops_gemm(s.ctx, &s.c, &s.a, &s.b, 2, 0, &options));
        CUDA(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeGlobal));
        SUCCEEDS(kops_gemm(s.ctx, &s.c, &s.a, &s.b, 2, 0, &options));
        CUDA(cudaStreamEndCapture(s.stream, &graph));
        CUDA(cudaGraphInstantiate(&replay, graph, 0));
        set(&zero, 0, 99);
        for (int a = 20; a < 255; a += 100) {
            fill(&s, &s.a, a);
            CUDA(cudaGraphLaunch(replay, s.stream));
            check_c(&s, 2 * (a - 10) * -3 * K);
        }
        CUDA(cudaGraphExecDestroy(replay));
        CUDA(cudaGraphDestroy(graph));
        close_scene(&s);
    }
}

static void *multiply_often(void *gpu) {
    scene s = open_scene(KOPS_ENGINE_CUBLAS, GPOINTER_TO_INT(gpu));
    for (int a = 0; a < 5; a++) {
        fill(&s, &s.a, a);
        SUCCEEDS(kops_matmul(s.ctx, &s.c, &s.a, &s.b));
        check_c(&s, a * -3 * K);
    }
    close_scene(&s);
    return NULL;
}

GPU_TEST("/gemm/gpu/threads-multiply-at-once-on-every-gpu") {
    enum { THREADS = 8 };
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] =
            g_thread_new("products", multiply_often, GINT_TO_POINTER(i % kops_cuda_device_count()));
    for (int i = 0; i < THREADS; i++) g_thread_join(threads[i]);
}

GPU_TEST("/gemm/gpu/a-packed-matrix-serves-only-its-own-device") {
    scene s = open_scene(KOPS_ENGINE_AUTO, 0);
    const product p = dense_product((dtypes){KOPS_I32, KOPS_U8, KOPS_I8}, (sizes){M, N, K});
    kops_packed *on_host, *on_device;
    SUCCEEDS(kops_pack(s.ctx, &on_host, &p.x[B], KOPS_I8));
    SUCCEEDS(kops_pack(s.ctx, &on_device, &s.b, KOPS_I8));
    REFUSED(kops_gemm_packed(s.ctx, &s.c, &s.a, on_host, 1, 0, NULL), KOPS_ERR_DEVICE, "b", "host");
    REFUSED(kops_gemm_packed(s.ctx, &p.x[C], &p.x[A], on_device, 1, 0, NULL), KOPS_ERR_DEVICE, "b",
            "host");
    kops_packed_destroy(on_host);
    kops_packed_destroy(on_device);
    close_scene(&s);
}

GPU_TEST("/gemm/gpu/a-failed-launch-in-cublas-is-reported") {
    if (lacks_cublaslt()) return;
    scene s = open_scene(KOPS_ENGINE_CUBLAS, 0);
    spy.product_fails = CUBLAS_STATUS_EXECUTION_FAILED;
    REFUSED(kops_matmul(s.ctx, &s.c, &s.a, &s.b), KOPS_ERR_DEVICE, "cublasLtMatmul", "failed");
    spy.product_fails = CUBLAS_STATUS_SUCCESS;
    close_scene(&s);
}

GPU_TEST("/gemm/gpu/packing-leaks-nothing-wherever-cuda-fails") {
    if (!on_stand_in()) {
        g_test_skip("only the stand-in fails on request");
        return;
    }
    scene s = open_scene(KOPS_ENGINE_AUTO, 0);
    const int64_t allocations = stand_in_count().device_allocations;
    const char *failed = "";
    for (int64_t calls = 0; failed; calls++) {
        kops_packed *packed = NULL;
        stand_in_fail_after(calls, cudaErrorMemoryAllocation);
        const kops_status status = kops_pack(s.ctx, &packed, &s.b, KOPS_I8);
        failed = stand_in_stop_failing();
        g_assert_cmpint(status != KOPS_OK, ==, failed != NULL);
        g_assert_cmpint(packed == NULL, ==, failed != NULL);
        if (g_strcmp0(failed, "cudaFreeAsync") == 0) break; /* which itself is the leak */
        kops_packed_destroy(packed);
        SUCCEEDS(kops_synchronize(s.ctx));
        g_assert_cmpint(stand_in_count().device_allocations, ==, allocations);
    }
    close_scene(&s);
}
