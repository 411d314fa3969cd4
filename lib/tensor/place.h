/* Settles which device a call runs on, and holds each checked operand to it. */
#ifndef KOPS_TENSOR_PLACE_H
#define KOPS_TENSOR_PLACE_H

#include "cuda/gpu.h"
#include "tensor/dtype.h"

kops_status kops_refuse_device(const kops_call *call, const char *name, const kops_tensor *x)
    __attribute__((cold));

static inline kops_status kops_place_array(const kops_call *call, const char *name,
                                           const kops_tensor *x) {
    if (x->device != call->device) return kops_refuse_device(call, name, x);
    return KOPS_ON_GPU(call) ? kops_gpu_check_memory(call, name, x) : KOPS_OK;
}

/* For the first operand, whose device becomes the call's. */
static inline kops_status kops_place_first(kops_call *call, const char *name,
                                           const kops_tensor *x) {
    if (x->device == KOPS_HOST) return KOPS_OK;
    KOPS_TRY(kops_gpu_enter(call, name, x->device));
    return kops_place_array(call, name, x);
}

static inline kops_status kops_place_input(const kops_call *call, const char *name,
                                           const kops_tensor *x) {
    return kops_is_scalar(x) ? KOPS_OK : kops_place_array(call, name, x);
}

#endif
