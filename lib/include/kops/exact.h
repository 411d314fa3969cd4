/* Exact sums that can be kept, sent and merged. */
#ifndef KOPS_EXACT_H
#define KOPS_EXACT_H

#include "context.h"
#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An exact running total in host memory; all zero is empty. No term or product is rounded, and
 * infinities and NaN add as in IEEE 754. However the terms are split, ordered and merged, the value
 * is the same. Adding the words merges up to 2^30 totals of one library version, so across ranks:
 *     MPI_Allreduce(MPI_IN_PLACE, &total, KOPS_EXACT_WORDS, MPI_INT64_T, MPI_SUM, comm);
 *
 *   words[0..139]    The finite terms add up to the sum of words[i] * 2^(32 i - 2176).
 *   words[140..142]  How many of the totals that were added were +inf, -inf, and NaN.
 *   words[143..159]  0.
 *
 * Each call leaves a finite total's digits in [-2^31, 2^31), and any other total as one count of 1.
 * So the same terms give the same words, and the total may be one of another 2^30. */
#define KOPS_EXACT_WORDS 160
typedef struct kops_exact {
    int64_t words[KOPS_EXACT_WORDS];
} kops_exact;

/* There is one total for each index of the kept axes, in row-major order; count must match. Inputs
 * may be on a GPU, and the call then waits for it. */
kops_status kops_exact_add(kops_context *ctx, kops_exact *totals, int64_t count,
                           const kops_tensor *x, kops_axes axes);
kops_status kops_exact_add_dot(kops_context *ctx, kops_exact *totals, int64_t count,
                               const kops_tensor *a, const kops_tensor *b, kops_axes axes);

/* Given NULL, these two set kops_last_error(); the first changes nothing, and the second is NaN. */
void kops_exact_merge(kops_exact *total, const kops_exact *other);
double kops_exact_value(const kops_exact *total); /* rounded once; an exact zero is +0 */

#ifdef __cplusplus
}
#endif
#endif
