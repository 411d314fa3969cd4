/* Which microkernel a product gets, and which layout of b. */
#ifndef KOPS_GEMM_CPU_CHOICE_H
#define KOPS_GEMM_CPU_CHOICE_H

#include "gemm/cpu/kernels.h"
#include "gemm/plan.h"

/* For a times b, which are the plan's two dtypes in either order. If b is `in_place`, a microkernel
 * that reads its dtype is preferred to a faster one that would need it converted. */
const kops_gemm_microkernel *kops_gemm_choose(const kops_context *ctx, const kops_gemm_plan *plan,
                                              kops_dtype a, kops_dtype b, bool in_place);

static inline kops_gemm_layout kops_gemm_layout_for(const kops_gemm_microkernel *kernel,
                                                    int64_t n) {
    return (kops_gemm_layout){kops_min(kernel->width, (n + kernel->lanes - 1) & -kernel->lanes),
                              kernel->group};
}

/* The microkernel and layout that suit weights of this dtype. The kernel is NULL where products are
 * better off with plain columns. */
const kops_gemm_microkernel *kops_gemm_packing_for(const kops_context *ctx, kops_dtype dtype,
                                                   int64_t n, kops_gemm_layout *layout);

/* Whether a microkernel for this plan reads its packed b as it is. */
bool kops_gemm_reads_packed(const kops_context *ctx, const kops_gemm_plan *plan);

/* Whether the math mode lets these be multiplied as bf16. A b read in place is not rounded. */
static inline bool kops_gemm_may_use_bf16(const kops_context *ctx, kops_dtype a, kops_dtype b,
                                          bool in_place) {
    const bool rounds = ctx->math == KOPS_MATH_BF16;
    return (a == KOPS_BF16 || (a == KOPS_F32 && rounds)) &&
           (b == KOPS_BF16 || (b == KOPS_F32 && rounds && !in_place));
}

#endif
