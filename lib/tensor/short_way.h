/* Recognises the operands of small calls, which HPC loops make by the million, in a few
 * instructions. Whatever these tests turn down goes the general way, which alone refuses. */
#ifndef KOPS_TENSOR_SHORT_WAY_H
#define KOPS_TENSOR_SHORT_WAY_H

#include "runtime/call.h"
#include "tensor/dtype.h"

KOPS_INLINE bool kops_has_host_data(const kops_tensor *x) {
    return x && x->device == KOPS_HOST && kops_is_dtype(x->dtype) && x->data &&
           !((uintptr_t)x->data & (uintptr_t)(kops_size(x->dtype) - 1));
}

KOPS_INLINE bool kops_is_host_scalar(const kops_tensor *x) {
    return kops_has_host_data(x) && x->ndim == 0;
}

/* The elements of a row-major host tensor with no gaps and at most `most`, or else 0. */
KOPS_INLINE int64_t kops_short_length(const kops_call *call, const kops_tensor *x, int32_t most) {
    if (call->ctx->verbose || !kops_has_host_data(x) || (unsigned)x->ndim > KOPS_MAX_DIMS) return 0;
    int64_t length = 1;
    for (int i = x->ndim - 1; i >= 0; i--) {
        if ((uint64_t)x->shape[i] > (uint64_t)most || x->stride[i] != length) return 0;
        length *= x->shape[i];
        if (length > most) return 0;
    }
    return length;
}

/* Whether x is a host tensor with the shape and strides of a short one. */
KOPS_INLINE bool kops_is_twin(const kops_tensor *x, const kops_tensor *model) {
    if (!kops_has_host_data(x) || x->ndim != model->ndim) return false;
    for (int i = 0; i < model->ndim; i++)
        if (x->shape[i] != model->shape[i] || x->stride[i] != model->stride[i]) return false;
    return true;
}

/* Whether writing out, element by element, leaves the rest of its twin x as it was. */
KOPS_INLINE bool kops_twin_is_safe(const kops_tensor *x, const kops_tensor *out, int64_t length) {
    const uintptr_t from = (uintptr_t)x->data, to = (uintptr_t)out->data;
    const int64_t size = kops_size(x->dtype), out_size = kops_size(out->dtype);
    if (from == to) return size == out_size;
    return from < to ? to - from >= (uintptr_t)(length * size)
                     : from - to >= (uintptr_t)(length * out_size);
}

/* Whether x is a matrix on the host with elements, whose offsets run forwards and cannot overflow.
 */
KOPS_INLINE bool kops_is_short_matrix(const kops_tensor *x) {
    enum { LONGEST = 1 << 16 };
    return kops_has_host_data(x) && x->ndim == 2 &&
           (((uint64_t)x->shape[0] - 1) | ((uint64_t)x->shape[1] - 1)) < LONGEST &&
           (uint64_t)(x->stride[0] | x->stride[1]) <= INT32_MAX;
}

KOPS_INLINE uintptr_t kops_matrix_end(const kops_tensor *x) {
    const int64_t last = (x->shape[0] - 1) * x->stride[0] + (x->shape[1] - 1) * x->stride[1];
    return (uintptr_t)x->data + (uintptr_t)((last + 1) * kops_size(x->dtype));
}

/* Of two such matrices. */
KOPS_INLINE bool kops_matrices_are_apart(const kops_tensor *x, const kops_tensor *y) {
    return kops_matrix_end(x) <= (uintptr_t)y->data || kops_matrix_end(y) <= (uintptr_t)x->data;
}

#endif
