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
 * length and on any axis. A mean does not overflow or underflow on the way to a result that fits.
 * Products are rounded to the compute type, so each that underflows may add half its least
 * subnormal to the error. NaN passes on, and infinities act as in IEEE 754. Over no elements, a sum
 * is 0 and a mean NaN. */
typedef enum kops_reduction {
    KOPS_SUM = 400,
    KOPS_MEAN = 450 /* (F) */
} kops_reduction;

kops_status kops_reduce(kops_context *ctx, kops_reduction op, const kops_tensor *out,
                        const kops_tensor *x, kops_axes axes);

/* Reduce a * b, or a formula, over axes of the inputs' broadcast shape, which is never stored. */
kops_status kops_dot(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, kops_axes axes);
kops_status kops_expr_reduce(kops_context *ctx, kops_reduction op, const kops_expr *expr,
                             const kops_tensor *out, const kops_tensor *inputs, int count,
                             kops_axes axes);

#ifdef __cplusplus
}
#endif
#endif
