/* The stand-in's memory, streams and captures are as strict as CUDA's may be. */
#include "tests/cuda/gpus.h"

static char log_of_work[8];

static void note(const void *letter) {
    log_of_work[strlen(log_of_work)] = *(const char *)letter;
}

static void queue(cudaStream_t stream, char letter) {
    CUDA(stand_in_enqueue(stream, note, &letter, 1));
}

static void check_ran(const char *letters) {
    g_assert_cmpstr(log_of_work, ==, letters);
    memset(log_of_work, 0, sizeof log_of_work);
}

TEST("/stand-in/streams/run-only-what-a-wait-needs") {
    cudaStream_t blocking;
    CUDA(cudaStreamCreateWithFlags(&blocking, cudaStreamDefault));
    queue(test_stream(0), 'a'), queue(NULL, 'b'), queue(blocking, 'c'), queue(NULL, 'd');
    check_ran("");
    CUDA(cudaStreamSynchronize(blocking));
    check_ran("bc");
    CUDA(cudaStreamSynchronize(NULL));
    check_ran("d");
    CUDA(cudaDeviceSynchronize());
    check_ran("a");
    CUDA(cudaStreamDestroy(blocking));
    g_assert_cmpint(cudaStreamSynchronize(blocking), ==, cudaErrorInvalidResourceHandle);
}

TEST("/stand-in/memory/starts-as-garbage-and-a-copy-reads-pinned-memory-late") {
    int *device, *pinned, seen;
    CUDA(cudaMalloc((void **)&device, sizeof seen));
    CUDA(cudaMallocHost((void **)&pinned, sizeof seen));
    CUDA(cudaMemcpyAsync(&seen, device, sizeof seen, cudaMemcpyDeviceToHost, NULL));
    g_assert_cmpint(seen, >, 1 << 30);
    *pinned = 1;
    CUDA(cudaMemcpyAsync(device, pinned, sizeof seen, cudaMemcpyHostToDevice, NULL));
    *pinned = 2;
    CUDA(cudaMemcpyAsync(&seen, device, sizeof seen, cudaMemcpyDeviceToHost, NULL));
    g_assert_cmpint(seen, ==, 2);
    g_assert_cmpint(cudaMemcpyAsync(&seen, device, 5, cudaMemcpyDeviceToHost, NULL), ==,
                    cudaErrorInvalidValue);
    g_assert_cmpint(cudaFree(pinned), ==, cudaErrorInvalidValue);
    CUDA(cudaFree(device));
    CUDA(cudaFreeHost(pinned));
}

static void free_on_another_stream(G_GNUC_UNUSED const void *data) {
    void *memory;
    CUDA(cudaMalloc(&memory, 4));
    CUDA(cudaMemsetAsync(memory, 0, 4, test_stream(0)));
    CUDA(cudaFreeAsync(memory, NULL));
    CUDA(cudaStreamSynchronize(NULL));
    CUDA(cudaDeviceSynchronize());
}

TEST("/stand-in/catches/memory-that-is-freed-before-its-work-runs") {
    aborts_in_child(free_on_another_stream, NULL, "not allocated at its turn");
}

static void note_destruction(G_GNUC_UNUSED void *data) {
    note("!");
}

TEST("/stand-in/graphs/replay-and-keep-their-objects-until-the-last-launch-has-run") {
    cudaStream_t stream = test_stream(0);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaUserObject_t object;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    queue(stream, 'a'), queue(stream, 'b');
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaUserObjectCreate(&object, NULL, note_destruction, 1, cudaUserObjectNoDestructorSync));
    CUDA(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    CUDA(cudaGraphInstantiate(&executable, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    for (int i = 0; i < 2; i++) CUDA(cudaGraphLaunch(executable, stream));
    CUDA(cudaGraphExecDestroy(executable));
    check_ran("");
    CUDA(cudaStreamSynchronize(stream));
    check_ran("abab!");
}

#define SPOILS_CAPTURE(stream, call, error)                             \
    (CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)), \
     check_spoilt(stream, call, error))

static void check_spoilt(cudaStream_t stream, cudaError_t got, cudaError_t wanted) {
    cudaGraph_t graph;
    g_assert_cmpint(got, ==, wanted);
    g_assert_cmpint(stand_in_enqueue(stream, note, "x", 1), ==, cudaErrorStreamCaptureInvalidated);
    g_assert_cmpint(cudaStreamEndCapture(stream, &graph), ==, cudaErrorStreamCaptureInvalidated);
}

TEST("/stand-in/refuses/what-cuda-refuses-during-a-capture") {
    const cudaError_t unsupported = cudaErrorStreamCaptureUnsupported;
    cudaStream_t stream = cudaStreamPerThread;
    void *memory = NULL;
    SPOILS_CAPTURE(stream, cudaMalloc(&memory, 4), unsupported);
    SPOILS_CAPTURE(stream, cudaFreeHost(memory), unsupported);
    SPOILS_CAPTURE(stream, cudaStreamSynchronize(stream), unsupported);
    cudaStream_t other = test_stream(0);
    SPOILS_CAPTURE(stream, cudaFreeAsync(memory, other), unsupported);
    SPOILS_CAPTURE(stream, cudaStreamSynchronize(other), unsupported);
    SPOILS_CAPTURE(stream, cudaDeviceSynchronize(), unsupported);
    SPOILS_CAPTURE(stream, stand_in_enqueue(NULL, note, "x", 1), cudaErrorStreamCaptureImplicit);
    g_assert_cmpint(cudaStreamBeginCapture(NULL, cudaStreamCaptureModeGlobal), ==, unsupported);
}
