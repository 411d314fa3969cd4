/* The short way: from the door straight to a kernel, for all of a small dense array of f32 or f64,
 * with outputs of the same dtype. Each function says whether it did the call. */
#ifndef KOPS_REDUCE_CPU_SHORT_CALLS_H
#define KOPS_REDUCE_CPU_SHORT_CALLS_H

#include "reduce/operations.h"
#include "tensor/short_way.h"

#include <math.h>

enum { KOPS_SHORT_REDUCTION = 16 << 10 }; /* past this many terms, threads begin to pay */

/* Each gives NaN if the row needs the general way's care. */
typedef struct kops_row_kernels_of_type {
    double (*sum)(const void *x, int64_t n);
    double (*dot)(const void *a, const void *b, int64_t n);
    double (*norm2)(const void *x, int64_t n);
    double (*extreme)(kops_reduce_op op, const void *x, int64_t n);
    double (*logsumexp)(const void *x, int64_t n);
    double (*squares_about)(const void *x, int64_t n, double mean);
} kops_row_kernels_of_type;

struct kops_row_kernels {
    kops_row_kernels_of_type of[2]; /* f32 and f64 */
};

KOPS_DISPATCH(kops_row_kernels)

/* The number of terms if x suits the short way, or else 0. */
KOPS_INLINE int64_t kops_short_depth(const kops_call *call, const kops_tensor *x, kops_axes axes) {
    const int64_t length = kops_short_length(call, x, KOPS_SHORT_REDUCTION);
    if (!length || x->dtype < KOPS_F32 || call->ctx->math == KOPS_MATH_REPRODUCIBLE) return 0;
    const bool only_axis = x->ndim == 1 && (axes == KOPS_AXIS(0) || axes == KOPS_AXIS(-1));
    return axes == KOPS_ALL_AXES || only_axis ? length : 0;
}

KOPS_INLINE bool kops_holds_one_result(const kops_tensor *out, const kops_tensor *x) {
    if (!kops_has_host_data(out) || (out->ndim && out->ndim != x->ndim)) return false;
    for (int i = 0; i < out->ndim; i++)
        if (out->shape[i] != 1) return false;
    return out->dtype == x->dtype;
}

KOPS_INLINE const kops_row_kernels_of_type *kops_short_kernels(const kops_call *call,
                                                               const kops_tensor *x) {
    return &kops_row_kernels_for(call->ctx->isa)->of[x->dtype - KOPS_F32];
}

KOPS_INLINE void kops_store_result(const kops_tensor *out, int64_t offset, double result) {
    if (out->dtype == KOPS_F32)
        ((float *)out->data)[offset] = (float)result;
    else
        ((double *)out->data)[offset] = result;
}

KOPS_INLINE bool kops_store_short(const kops_tensor *out, double result) {
    if (isnan(result)) return false;
    kops_store_result(out, 0, result);
    return true;
}

KOPS_INLINE double kops_reduce_row(const kops_row_kernels_of_type *row, kops_reduction op,
                                   const void *x, int64_t n) {
    switch (op) {
    case KOPS_SUM: return row->sum(x, n);
    case KOPS_MEAN: return row->sum(x, n) / (double)n;
    case KOPS_NORM2: return row->norm2(x, n);
    case KOPS_MIN: return row->extreme(KOPS_REDUCE_MIN, x, n);
    case KOPS_MAX: return row->extreme(KOPS_REDUCE_MAX, x, n);
    case KOPS_NORM_INF: return row->extreme(KOPS_REDUCE_NORM_INF, x, n);
    case KOPS_LOGSUMEXP: return row->logsumexp(x, n);
    default: return NAN;
    }
}

KOPS_INLINE bool kops_reduce_short(const kops_call *call, kops_reduction op, const kops_tensor *out,
                                   const kops_tensor *x, kops_axes axes) {
    const int64_t n = kops_short_depth(call, x, axes);
    return n && kops_holds_one_result(out, x) &&
           kops_store_short(out, kops_reduce_row(kops_short_kernels(call, x), op, x->data, n));
}

KOPS_INLINE bool kops_dot_short(const kops_call *call, const kops_tensor *out, const kops_tensor *a,
                                const kops_tensor *b, kops_axes axes) {
    const int64_t n = kops_short_depth(call, a, axes);
    return n && kops_holds_one_result(out, a) && kops_is_twin(b, a) && b->dtype == a->dtype &&
           kops_store_short(out, kops_short_kernels(call, a)->dot(a->data, b->data, n));
}

KOPS_INLINE bool kops_moments_short(const kops_call *call, const kops_tensor *mean,
                                    const kops_tensor *variance, const kops_tensor *x,
                                    kops_axes axes, double ddof) {
    const int64_t n = kops_short_depth(call, x, axes);
    if (!n || !((double)n > ddof) || (mean && !kops_holds_one_result(mean, x)) ||
        !kops_holds_one_result(variance, x))
        return false;
    const kops_row_kernels_of_type *row = kops_short_kernels(call, x);
    const double centre = row->sum(x->data, n) / (double)n;
    return kops_store_short(variance,
                            row->squares_about(x->data, n, centre) / ((double)n - ddof)) &&
           (!mean || kops_store_short(mean, centre));
}

/* The same for a vector with gaps, or the rows or columns of a small matrix. With b, it is a dot.
 */
bool kops_reduce_lines(const kops_call *call, kops_reduction op, const kops_tensor *out,
                       const kops_tensor *a, const kops_tensor *b, kops_axes axes);

#endif
