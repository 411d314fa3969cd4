/* The life of a call on a GPU: choosing the device, checking memory, failing, and waiting. */
#include "cuda/runtime.h"

#include <string.h>

static _Atomic uint64_t used_gpus; /* a bit for each that some call has entered */

kops_status kops_cuda_failure(const kops_call *call, const char *expression, cudaError_t error) {
    cudaGetLastError(); /* so that the program's next check does not find it again */
    return KOPS_FAIL(
        call->name, error == cudaErrorMemoryAllocation ? KOPS_ERR_MEMORY : KOPS_ERR_DEVICE,
        "%.*s failed: %s", (int)strcspn(expression, "("), expression, cudaGetErrorString(error));
}

kops_status kops_gpu_enter(kops_call *call, const char *name, int device) {
    const kops_gpu *gpus;
    const char *why;
    const int count = kops_gpus(&gpus, &why), ordinal = device - KOPS_CUDA(0);
    if (ordinal >= count && why)
        return KOPS_FAIL(call->name, KOPS_ERR_DEVICE, "%s is on CUDA device %d, but %s: %s", name,
                         ordinal, count ? "it cannot be reached" : "there is no GPU", why);
    if (ordinal >= count)
        return KOPS_FAIL(call->name, KOPS_ERR_DEVICE,
                         "%s is on CUDA device %d, but the last device is %d", name, ordinal,
                         count - 1);

    KOPS_TRY(kops_cuda_status(call, "turning to the GPU", kops_begin_visit(&call->visit, ordinal)));
    call->device = device, call->gpu = &gpus[ordinal];
    if (!(used_gpus >> ordinal & 1)) used_gpus |= (uint64_t)1 << ordinal;
    return KOPS_OK;
}

kops_status kops_gpu_leave(kops_call *call, kops_status status) {
    /* After a failure, tidying up may fail too, and must not replace the first message. */
    char first[KOPS_MESSAGE_SIZE];
    if (status) kops_save_error(first);
    const kops_status steps[] = {kops_pinned_hand_over(call), kops_gpu_scratch_release(call, NULL)};
    const kops_status last =
        kops_cuda_status(call, "leaving the GPU", kops_end_visit(&call->visit));
    call->device = KOPS_HOST, call->gpu = NULL;
    if (status) {
        kops_restore_error(first);
        return status;
    }
    return steps[0] || steps[1] || last ? KOPS_ERR_DEVICE : KOPS_OK;
}

kops_status kops_gpu_check_memory(const kops_call *call, const char *name, const kops_tensor *x) {
    for (int axis = 0; axis < x->ndim; axis++)
        if (x->shape[axis] == 0) return KOPS_OK;
    const int ordinal = x->device - KOPS_CUDA(0);
    struct cudaPointerAttributes found;
    KOPS_CUDA_TRY(call, cudaPointerGetAttributes(&found, x->data));
    if (found.type == cudaMemoryTypeManaged) return KOPS_OK;
    if (found.type != cudaMemoryTypeDevice)
        return KOPS_FAIL(call->name, KOPS_ERR_DEVICE,
                         "%s says CUDA device %d, but its data is host memory", name, ordinal);
    if (found.device != ordinal)
        return KOPS_FAIL(call->name, KOPS_ERR_DEVICE,
                         "%s says CUDA device %d, but its data is on device %d", name, ordinal,
                         found.device);
    return KOPS_OK;
}

static kops_status wait_for_stream(const kops_call *call) {
    KOPS_CUDA_TRY(call, cudaStreamSynchronize(kops_stream(call)));
    kops_pinned_trim();
    return KOPS_OK;
}

/* In its own context: for a thread that has none, CUDA's runtime would make one on GPU 0. */
static kops_status wait_for_named_stream(kops_call *call) {
    const kops_gpu *gpus;
    const char *why;
    if (!kops_gpus(&gpus, &why))
        return KOPS_FAIL(call->name, KOPS_ERR_DEVICE, "a stream is set, but there is no GPU: %s",
                         why);
    KOPS_TRY(kops_cuda_status(call, "turning to the stream's GPU",
                              kops_begin_visit_to_stream(&call->visit, kops_stream(call))));
    return kops_gpu_leave(call, wait_for_stream(call));
}

kops_status kops_gpu_synchronize(kops_call *call) {
    cudaStream_t stream = kops_stream(call);
    if (stream && stream != cudaStreamLegacy && stream != cudaStreamPerThread)
        return wait_for_named_stream(call);
    /* Each GPU has its own default streams. */
    for (uint64_t rest = used_gpus; rest; rest &= rest - 1) {
        KOPS_TRY(kops_gpu_enter(call, "the stream", KOPS_CUDA(__builtin_ctzll(rest))));
        KOPS_TRY(kops_gpu_leave(call, wait_for_stream(call)));
    }
    return KOPS_OK;
}
