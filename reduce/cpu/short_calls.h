/* The short way of sums: straight from the door to a kernel. */
#ifndef KOPS_REDUCE_CPU_SHORT_CALLS_H
#define KOPS_REDUCE_CPU_SHORT_CALLS_H

#include "reduce/cpu/kernels.h"
#include "tensor/short_way.h"

KOPS_INLINE bool kops_holds_one_total(const kops_tensor *out, const kops_tensor *x) {
    if (!kops_has_host_data(out) || (out->ndim && out->ndim != x->ndim)) return false;
    for (int i = 0; i < out->ndim; i++)
        if (out->shape[i] != 1) return false;
    return true;
}

/* Sums all of a, or of a * b, if everything is f32 or everything f64. Says whether it did. */
KOPS_INLINE bool kops_sum_short(const kops_call *call, kops_reduction op, const kops_tensor *out,
                                const kops_tensor *a, const kops_tensor *b, bool product,
                                kops_axes axes) {
    enum { MOST = 16 << 10 }; /* past this, threads begin to pay */
    const int64_t length = kops_short_length(call, a, MOST);
    if (!length || a->dtype < KOPS_F32 || !kops_holds_one_total(out, a) || out->dtype != a->dtype ||
        (product && !(kops_is_twin(b, a) && b->dtype == a->dtype)))
        return false;
    const bool only_axis = a->ndim == 1 && (axes == KOPS_AXIS(0) || axes == KOPS_AXIS(-1));
    if ((axes != KOPS_ALL_AXES && !only_axis) || (op != KOPS_SUM && op != KOPS_MEAN) ||
        call->ctx->math == KOPS_MATH_REPRODUCIBLE)
        return false;

    const kops_terms terms = {.a.data = a->data, .b.data = product ? b->data : NULL};
    double total = kops_sum_kernels_for(call->ctx->isa)->of[a->dtype].one_row(&terms, length);
    if (!__builtin_isfinite(total)) return false; /* it may have overflowed only on the way */
    if (op == KOPS_MEAN) total /= (double)length;
    if (out->dtype == KOPS_F32)
        *(float *)out->data = (float)total;
    else
        *(double *)out->data = total;
    return true;
}

#endif
