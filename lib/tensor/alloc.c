/* Tensors whose memory the library allocates. */
#include "tensor/view.h"

#include "cuda/gpu.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void *allocate(int64_t bytes) {
    if (bytes > KOPS_LARGEST_SPAN) return NULL;
    /* Huge pages spare large arrays most TLB misses. Below two, rounding up would waste too much.
     */
    const int64_t alignment = bytes >= 2 * (int64_t)HUGE_PAGE ? HUGE_PAGE : KOPS_CACHE_LINE;
    const size_t size = (size_t)kops_round_up(kops_max(bytes, 1), alignment);
    void *memory = aligned_alloc((size_t)alignment, size);
    if (memory && alignment == HUGE_PAGE) madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

kops_status kops_allocate(kops_call *call, kops_tensor *out, kops_dtype dtype, int ndim,
                          const int64_t *shape, int device) {
    if (!out) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "out is NULL");
    kops_tensor x = kops_lay_out(call->name, dtype, ndim, shape);
    if (!x.dtype) return KOPS_ERR_ARGUMENT;
    x.device = device;
    KOPS_TRY(
        kops_judge(call, "out", &x, kops_is_device(device) ? KOPS_FLAW_NONE : KOPS_FLAW_DEVICE));
    if (device != call->device) KOPS_TRY(kops_gpu_enter(call, "out", device));

    int64_t bytes = kops_size(dtype);
    for (int i = 0; i < ndim; i++) bytes = kops_mul_capped(bytes, shape[i]);
    if (KOPS_ON_GPU(call))
        KOPS_TRY(kops_gpu_allocate(call, bytes, &x.data));
    else
        x.data = allocate(bytes);
    if (!x.data)
        return KOPS_FAIL(call->name, KOPS_ERR_MEMORY, "no memory for %s with shape %s",
                         kops_dtype_name(dtype), KOPS_SHAPE_OF(&x));
    *out = x;
    return KOPS_OK;
}

kops_status kops_alloc(kops_context *ctx, kops_tensor *out, kops_dtype dtype, int ndim,
                       const int64_t *shape, int device) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    kops_tensor made = {0}; /* kept back until the call has ended, which can fail on a GPU */
    const kops_status status =
        kops_call_end(&call, kops_allocate(&call, out ? &made : NULL, dtype, ndim, shape, device));
    if (out && status == KOPS_OK)
        *out = made;
    else
        kops_free(&made);
    return status;
}

void kops_free(kops_tensor *x) {
    if (!x) return;
    if (KOPS_HAVE_CUDA && x->device != KOPS_HOST)
        kops_gpu_free(x->data, x->device);
    else
        free(x->data);
    *x = (kops_tensor){0}; /* so that a second free does nothing, and a later use is refused */
}
