/* oneDNN as a second engine for 8-bit products. */
#ifndef KOPS_GEMM_CPU_ONEDNN_H
#define KOPS_GEMM_CPU_ONEDNN_H

#include "gemm/cpu/pack.h"

/* Whether oneDNN is exact for this plan, and either asked for or faster. */
bool kops_gemm_wants_onednn(const kops_context *ctx, const kops_gemm_plan *plan);

/* sums = a @ b on the calling thread, for parts of such a plan's operands. On failure the sums hold
 * nothing of use. */
bool kops_gemm_onednn(kops_panel sums, kops_gemm_matrix a, kops_gemm_matrix b, int64_t m, int64_t n,
                      int64_t k);

#endif
