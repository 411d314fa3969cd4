/* Copies between devices. Only one run of bytes crosses; each side gathers or scatters its own. */
#include "cuda/runtime.h"
#include "tile/copy.h"

static bool same_layout(const kops_tensor *a, const kops_tensor *b) {
    if (a->dtype != b->dtype || !kops_same_shape(a, b)) return false;
    for (int axis = 0; axis < a->ndim; axis++)
        if (a->shape[axis] > 1 && a->stride[axis] != b->stride[axis]) return false;
    return true;
}

/* Even a compact x goes through a pinned buffer, since it may change once the call returns. */
static kops_status upload(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    int64_t bytes;
    kops_tensor staged = kops_compact_like(out, out->dtype, &bytes);
    const bool direct = same_layout(&staged, out) && kops_same_shape(x, out);
    if (!direct) staged = kops_compact_like(x, x->dtype, &bytes);

    kops_tensor arrived = *out;
    if (!direct) {
        arrived = staged, arrived.device = out->device;
        KOPS_TRY(kops_gpu_scratch(call, bytes, &arrived.data));
    }
    staged.device = KOPS_HOST;
    KOPS_TRY(kops_pinned(call, bytes, &staged.data));
    KOPS_TRY(kops_copy_distinct(call, &staged, x));
    KOPS_CUDA_TRY(call, cudaMemcpyAsync(arrived.data, staged.data, (size_t)bytes,
                                        cudaMemcpyHostToDevice, kops_stream(call)));
    return direct ? KOPS_OK : kops_copy_cuda(call, out, &arrived);
}

static kops_status download(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    enum cudaStreamCaptureStatus capture;
    KOPS_CUDA_TRY(call, cudaStreamIsCapturing(kops_stream(call), &capture));
    if (capture != cudaStreamCaptureStatusNone)
        return KOPS_FAIL(call->name, KOPS_ERR_DEVICE,
                         "out is on the host, so the call must wait, but its stream is capturing");

    int64_t bytes;
    kops_tensor arrived = kops_compact_like(out, out->dtype, &bytes), staged = *x;
    const bool direct = same_layout(&arrived, out);
    if (!direct) KOPS_TRY(kops_scratch(call, bytes, &arrived.data));
    if (!same_layout(&arrived, x) || x->dtype == KOPS_BOOL) { /* true is stored as 1 */
        staged = arrived, staged.device = x->device;
        KOPS_TRY(kops_gpu_scratch(call, bytes, &staged.data));
        KOPS_TRY(kops_copy_cuda(call, &staged, x));
    }
    KOPS_CUDA_TRY(call, cudaMemcpyAsync(arrived.data, staged.data, (size_t)bytes,
                                        cudaMemcpyDeviceToHost, kops_stream(call)));
    KOPS_CUDA_TRY(call, cudaStreamSynchronize(kops_stream(call)));
    kops_pinned_trim();
    return direct ? KOPS_OK : kops_copy_within(call, out, &arrived);
}

/* Freeing memory waits only for its own GPU, so a passing stream of that GPU's waits for the event.
 */
static kops_status make_gpu_wait(const kops_call *call, int gpu, cudaEvent_t event) {
    kops_gpu_visit visit;
    KOPS_TRY(kops_cuda_status(call, "turning to x's GPU", kops_begin_visit(&visit, gpu)));
    cudaStream_t stream;
    kops_status status =
        KOPS_CUDA_STATUS(call, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (!status) {
        status = KOPS_CUDA_STATUS(call, cudaStreamWaitEvent(stream, event, 0));
        cudaStreamDestroy(stream);
    }
    KOPS_TRY(kops_cuda_status(call, "leaving x's GPU", kops_end_visit(&visit)));
    return status;
}

static kops_status cross(const kops_call *call, void *to, const void *from, int there,
                         size_t bytes) {
    const int here = call->gpu->ordinal;
    cudaStream_t stream = kops_stream(call);
    if (!stream || stream == cudaStreamLegacy) /* this form takes its turn in that of both GPUs */
        return KOPS_CUDA_STATUS(call, cudaMemcpyPeer(to, here, from, there, bytes));
    enum cudaStreamCaptureStatus capture;
    KOPS_CUDA_TRY(call, cudaStreamIsCapturing(stream, &capture));
    if (capture != cudaStreamCaptureStatusNone) /* a graph's copies name no devices */
        return KOPS_CUDA_STATUS(call, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));

    KOPS_CUDA_TRY(call, cudaMemcpyPeerAsync(to, here, from, there, bytes, stream));
    cudaEvent_t copied;
    KOPS_CUDA_TRY(call, cudaEventCreateWithFlags(&copied, cudaEventDisableTiming));
    kops_status status = KOPS_CUDA_STATUS(call, cudaEventRecord(copied, stream));
    if (!status) status = make_gpu_wait(call, there, copied);
    cudaEventDestroy(copied);
    return status;
}

/* A stream runs kernels on one GPU only, so x crosses with its gaps. */
static kops_status from_peer(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    const kops_footprint print = kops_footprint_of(x);
    const size_t bytes = print.end - print.begin, lead = (uintptr_t)x->data - print.begin;
    int64_t compact_bytes;
    const kops_tensor compact = kops_compact_like(out, out->dtype, &compact_bytes);
    const bool direct = same_layout(out, &compact) && same_layout(x, out) && x->dtype != KOPS_BOOL;
    char *to = out->data;
    if (!direct) KOPS_TRY(kops_gpu_scratch(call, (int64_t)bytes, &to));

    const char *from = (const char *)x->data - lead;
    KOPS_TRY(cross(call, to, from, x->device - KOPS_CUDA(0), bytes));
    kops_tensor arrived = *x;
    arrived.data = to + lead, arrived.device = out->device;
    return direct ? KOPS_OK : kops_copy_cuda(call, out, &arrived);
}

kops_status kops_copy_across(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    if (x->device == KOPS_HOST) return upload(call, out, x);
    return out->device == KOPS_HOST ? download(call, out, x) : from_peer(call, out, x);
}
