/* For host code that calls the CUDA runtime itself. */
#ifndef KOPS_CUDA_RUNTIME_H
#define KOPS_CUDA_RUNTIME_H

#include "cuda/gpu.h"

#include <cuda_runtime_api.h>

/* Records CUDA's message under the name of the function in `expression`, and gives the status. */
kops_status kops_cuda_failure(const kops_call *call, const char *expression, cudaError_t error)
    __attribute__((cold));

static inline kops_status kops_cuda_status(const kops_call *call, const char *expression,
                                           cudaError_t error) {
    if (error == cudaSuccess) return KOPS_OK;
    return kops_cuda_failure(call, expression, error) == KOPS_ERR_MEMORY ? KOPS_ERR_MEMORY
                                                                         : KOPS_ERR_DEVICE;
}

#define KOPS_CUDA_STATUS(call, expression) kops_cuda_status(call, #expression, expression)
#define KOPS_CUDA_TRY(call, expression) KOPS_TRY(kops_cuda_status(call, #expression, expression))

static inline cudaStream_t kops_stream(const kops_call *call) {
    return call->ctx->stream;
}

/* While any stream is capturing, CUDA by default refuses allocations, queries and waits, even on
 * other streams, and spoils the capture. In the relaxed mode it lets them through. */
static inline int kops_swap_capture_mode(int wanted) {
    enum cudaStreamCaptureMode mode = (enum cudaStreamCaptureMode)wanted;
    cudaThreadExchangeStreamCaptureMode(&mode);
    return (int)mode;
}

cudaError_t kops_find_driver(void); /* once, before any visit */

/* During a visit the GPU is current, and the capture mode relaxed. No other GPU gets a context. */
cudaError_t kops_begin_visit(kops_gpu_visit *visit, int ordinal);
cudaError_t kops_begin_visit_to_stream(kops_gpu_visit *visit,
                                       cudaStream_t stream); /* a named one */
cudaError_t kops_end_visit(const kops_gpu_visit *visit);

/* Pinned host memory for the caller to fill, and for work in this call to read. The stream, or the
 * graph that is capturing it, owns the memory from the end of the call. */
kops_status kops_pinned(kops_call *call, int64_t bytes, void *pointer_out);

/* Frees the idle buffers past the limit. That waits for the GPU, so it is for calls that wait. */
void kops_pinned_trim(void);

/* Gives the call's pinned memory to its stream or graph, as the call leaves the GPU. */
kops_status kops_pinned_hand_over(kops_call *call);

#endif
