/* oneDNN as a second engine: for 8-bit products, and for floating ones in the modes that allow it.
 */
#ifndef KOPS_GEMM_CPU_ONEDNN_H
#define KOPS_GEMM_CPU_ONEDNN_H

#include "gemm/cpu/pack.h"

/* The dtype in which oneDNN is to multiply b, or 0 unless it keeps the contract for this plan and
 * is either asked for or faster. If that is bf16, the caller first rounds any f32 factor to it. */
kops_dtype kops_gemm_onednn_dtype(const kops_context *ctx, const kops_gemm_plan *plan);

/* The panels of AVX-512's microkernels are a format that oneDNN has too, if k fills its blocks. */
enum { KOPS_ONEDNN_PANEL_WIDTH = 64, KOPS_ONEDNN_BLOCK_STEPS = 16 };

/* sums = a @ b, for parts of such a plan's operands. */
typedef struct kops_gemm_part {
    kops_gemm_matrix sums, a, b;
    int64_t m, n, k;
    bool in_panels; /* b is packed, and has no strides */
    bool needs_amx;
} kops_gemm_part;

/* Works on the calling thread. On failure the sums hold nothing of use. */
bool kops_gemm_onednn(const kops_gemm_part *part);

/* Its half for floating parts. The strides, in elements, are those of sums, a and b. */
bool kops_gemm_onednn_matmul(const kops_gemm_part *part, const int64_t (*strides)[2]);

#endif
