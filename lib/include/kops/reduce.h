/* Reductions over any set of axes. */
#ifndef KOPS_REDUCE_H
#define KOPS_REDUCE_H

#include "elementwise.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An output has the input's shape with all reduced axes dropped, or all kept as 1.
 *
 * A floating sum, mean or dot product is within 4 epsilon times the same of the magnitudes, at any
 * length and on any axis. Norm2 and variance are within 16 epsilon of their value. Mean, norm2,
 * logsumexp, moments and prod do not overflow or underflow on the way to a result that fits.
 * A floating prod of n terms is within n epsilon of its value. Logsumexp is within 4 epsilon times
 * 1 + |max| + log(sum of exp(x - max)).
 * A dot's products are rounded to the compute type, so each that underflows may add half its least
 * subnormal to the error.
 * NaN passes on, and infinities act as in IEEE 754. For min and max, -0 is below +0. Argmin and
 * argmax give the first NaN, else the first of the ties (-0 ties with +0), as a row-major index
 * into the reduced axes, and refuse an output too narrow for the last index. Indices and counts are
 * exact in any compute type.
 * Over no elements: mean is NaN, logsumexp is -inf, min, max, argmin and argmax are refused, and
 * the rest give their identity.
 * The NAN forms leave out each NaN, as NumPy's do. If that is all there is, they give NaN, except
 * that the sum is 0. */
typedef enum kops_reduction {
    KOPS_SUM = 400,
    KOPS_PROD,
    KOPS_MIN,
    KOPS_MAX,
    KOPS_ARGMIN,
    KOPS_ARGMAX,
    KOPS_ANY,
    KOPS_ALL,
    KOPS_COUNT_NONZERO,
    KOPS_NORM1,
    KOPS_NORM_INF,
    KOPS_NANSUM,
    KOPS_NANMIN,
    KOPS_NANMAX,
    /* (F) */
    KOPS_MEAN = 450,
    KOPS_NORM2,
    KOPS_LOGSUMEXP,
    KOPS_NANMEAN
} kops_reduction;

kops_status kops_reduce(kops_context *ctx, kops_reduction op, const kops_tensor *out,
                        const kops_tensor *x, kops_axes axes);

/* Reduce a * b, or a formula, over axes of the inputs' broadcast shape, which is never stored. */
kops_status kops_dot(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, kops_axes axes);
kops_status kops_expr_reduce(kops_context *ctx, kops_reduction op, const kops_expr *expr,
                             const kops_tensor *out, const kops_tensor *inputs, int count,
                             kops_axes axes);

/* KOPS_MIN and KOPS_MAX in one pass. Either output may be NULL. */
kops_status kops_minmax(kops_context *ctx, const kops_tensor *min, const kops_tensor *max,
                        const kops_tensor *x, kops_axes axes);

/* (F) Either output may be NULL. The variance divides by n - ddof, is NaN where that is not
 * positive, and keeps its accuracy when the mean dwarfs the spread. */
kops_status kops_moments(kops_context *ctx, const kops_tensor *mean, const kops_tensor *variance,
                         const kops_tensor *x, kops_axes axes, double ddof);
/* (F) The same of the elements that are not NaN, which n counts. */
kops_status kops_nan_moments(kops_context *ctx, const kops_tensor *mean,
                             const kops_tensor *variance, const kops_tensor *x, kops_axes axes,
                             double ddof);

/* Inclusive running sum, prod, min, max or logsumexp, into x's shape. Each running sum meets the
 * bound above. A floating product does not overflow or underflow on the way to a result that fits.
 */
kops_status kops_scan(kops_context *ctx, kops_reduction op, const kops_tensor *out,
                      const kops_tensor *x, int axis);

#ifdef __cplusplus
}
#endif
#endif
