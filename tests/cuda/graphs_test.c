/* Calls can be captured in a CUDA graph, which then owns all that they need. */
#include "tests/cuda/scenarios.h"

static void begin_capture(void) {
    CUDA(cudaStreamBeginCapture(test_stream(0), cudaStreamCaptureModeGlobal));
}

static cudaGraphExec_t end_capture(void) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CUDA(cudaStreamEndCapture(test_stream(0), &graph));
    CUDA(cudaGraphInstantiate(&executable, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return executable;
}

static cudaGraphExec_t capture(const job *j) {
    begin_capture();
    SUCCEEDS(run_job(j));
    return end_capture();
}

/* Would spoil any pinned memory that the library thinks is idle. */
static void upload_rubbish(void) {
    const kops_tensor x = array(KOPS_U8, SHAPE(100), DENSE), placed = mirrored(x, 0);
    for (int i = 0; i < 50; i++) SUCCEEDS(kops_copy(NULL, &placed, &x));
    SUCCEEDS(kops_synchronize(NULL));
}

/* Each replay has a new first input. The last is still queued when the graph is destroyed. */
static void check_replays(const job *j, cudaGraphExec_t graph) {
    for (int last = 0; last < 2; last++) {
        randomize(&j->host.x[1], ORDINARY);
        refresh_mirrors();
        upload_rubbish();
        CUDA(cudaGraphLaunch(graph, test_stream(0)));
        if (last) {
            CUDA(cudaGraphExecDestroy(graph));
            upload_rubbish();
        }
        check_job(j);
    }
}

TEST("/cuda/graphs/every-call-replays-on-new-inputs") {
    EACH_SCENARIO(op) {
        if (frees_device_memory(op)) continue;
        job j = new_job(op, 0);
        SUCCEEDS(run_job(&j));
        check_replays(&j, capture(&j));
        end_job(&j);
    }
}

TEST("/cuda/graphs/a-product-with-a-packed-matrix-replays") {
    EACH(operation, op, operations) {
        if (!frees_device_memory(op)) continue;
        job j = new_job(op, 0);
        const kops_tensor *x = j.placed.x;
        kops_packed *packed = NULL;
        SUCCEEDS(kops_pack(j.ctx, &packed, &x[2], KOPS_F32));
        SUCCEEDS(kops_gemm_packed(j.ctx, &x[0], &x[1], packed, 1, 0, NULL));
        begin_capture();
        SUCCEEDS(kops_gemm_packed(j.ctx, &x[0], &x[1], packed, 1, 0, NULL));
        check_replays(&j, end_capture());
        kops_packed_destroy(packed);
        end_job(&j);
    }
}

TEST("/cuda/graphs/a-copy-between-gpus-replays") {
    if (skips_without_two_gpus()) return;
    job j = new_job(&operations[0], 0);
    j.host.x[1] = random_array(KOPS_F32, shape_of(j.host.x), DENSE, ORDINARY);
    j.placed.x[1] = mirrored(j.host.x[1], 1);
    SUCCEEDS(run_job(&j));
    fetch_mirrors();
    check_replays(&j, capture(&j));
    end_job(&j);
}

TEST("/cuda/graphs/a-download-is-refused-and-the-capture-goes-on") {
    job j = new_job(&long_formula, 0);
    SUCCEEDS(run_job(&j));
    begin_capture();
    REFUSED(kops_copy(j.ctx, j.host.x, j.placed.x), KOPS_ERR_DEVICE, "out", "capturing");
    SUCCEEDS(run_job(&j));
    check_replays(&j, end_capture());
    end_job(&j);
}

TEST("/cuda/graphs/tensors-may-be-allocated-and-freed-during-a-capture") {
    job j = new_job(&long_formula, 0);
    SUCCEEDS(run_job(&j));
    begin_capture();
    kops_tensor x = {0};
    SUCCEEDS(kops_alloc(j.ctx, &x, KOPS_F32, 0, NULL, KOPS_CUDA(0)));
    kops_free(&x);
    SUCCEEDS(run_job(&j));
    check_replays(&j, end_capture());
    end_job(&j);
}

static void work_beside_a_capture(const void *op) {
    job j = new_job(op, 0);
    cudaStream_t other;
    cudaGraph_t graph;
    CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    const kops_tensor seen = with_new_output(j.host).x[0];
    CUDA(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
    SUCCEEDS(run_job(&j));
    SUCCEEDS(kops_copy(j.ctx, &seen, j.placed.x));
    SUCCEEDS(kops_synchronize(j.ctx));
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    g_assert_cmpint(mode, ==, cudaStreamCaptureModeGlobal);
    CUDA(cudaStreamEndCapture(other, &graph));
    CUDA(cudaGraphDestroy(graph));
    CUDA(cudaStreamDestroy(other));
    check_job(&j);
    end_job(&j);
}

TEST("/cuda/graphs/calls-and-waits-on-another-stream-leave-a-capture-alone") {
    EACH_SCENARIO(op) work_beside_a_capture(op);
}

TEST("/cuda/first-use/leaves-another-stream-s-capture-alone") {
    if (!skips_without_stand_in()) EACH_SCENARIO(op) in_child(work_beside_a_capture, op);
}

TEST("/cuda/graphs/their-memory-returns-when-they-are-destroyed") {
    if (skips_without_stand_in()) return;
    job j = new_job(&long_formula, 0);
    SUCCEEDS(run_job(&j));
    SUCCEEDS(kops_synchronize(j.ctx));
    const stand_in_counts before = stand_in_count();
    for (int64_t i = 0; i <= before.host_allocations; i++) CUDA(cudaGraphExecDestroy(capture(&j)));
    g_assert_cmpint(stand_in_count().host_allocations, ==, before.host_allocations);
    g_assert_cmpint(stand_in_count().device_allocations, ==, before.device_allocations);
    end_job(&j);
}

TEST("/cuda/graphs/a-capture-that-is-already-spoilt-costs-no-memory") {
    if (skips_without_stand_in()) return;
    job j = new_job(&long_formula, 0);
    SUCCEEDS(run_job(&j));
    SUCCEEDS(kops_synchronize(j.ctx));
    const int64_t before = stand_in_count().host_allocations;
    begin_capture();
    REFUSED(kops_synchronize(j.ctx), KOPS_ERR_DEVICE, "capturing");
    for (int64_t i = 0; i <= before; i++) g_assert_cmpint(run_job(&j), ==, KOPS_ERR_DEVICE);
    cudaGraph_t graph;
    g_assert_cmpint(cudaStreamEndCapture(test_stream(0), &graph), ==,
                    cudaErrorStreamCaptureInvalidated);
    cudaGetLastError();
    g_assert_cmpint(stand_in_count().host_allocations, ==, before);
    end_job(&j);
}
