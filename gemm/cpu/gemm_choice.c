/* Finds the microkernel for a pair of dtypes, among those that the processor can run. */
#include "gemm/cpu/choice.h"

/* The best for these dtypes. A group of 0 stands for any. */
static const kops_gemm_microkernel *find(const kops_context *ctx, kops_dtype a, kops_dtype b,
                                         int64_t group, bool fused) {
    for (const kops_gemm_microkernel *k = kops_gemm_microkernels_for(ctx->isa)->list; k->name; k++)
        if (k->a == a && k->b == b && !(k->features & ~ctx->features) &&
            (!group || k->group == group) && k->fused >= fused)
            return k;
    return NULL;
}

const kops_gemm_microkernel *kops_gemm_choose(const kops_context *ctx, const kops_gemm_plan *plan,
                                              kops_dtype a, kops_dtype b, bool in_place) {
    const kops_gemm_microkernel *kernel = NULL;
    const bool fused = kops_gemm_is_ordered(plan);
    if (plan->bytes) {
        kernel = find(ctx, a == KOPS_BOOL ? KOPS_U8 : a, b, 0, false);
        if (!kernel && in_place) kernel = find(ctx, KOPS_I16, b, 0, false);
        return kernel ? kernel : find(ctx, KOPS_I16, KOPS_I16, 0, false);
    }
    if (plan->work == KOPS_F32) {
        if (kops_gemm_may_use_bf16(ctx, a, b, in_place))
            kernel = find(ctx, KOPS_BF16, KOPS_BF16, 0, fused);
        if (!kernel && in_place)
            kernel = find(ctx, KOPS_F32, b, plan->packed ? plan->packed->layout.group : 1, fused);
    }
    return kernel ? kernel : find(ctx, plan->work, plan->work, 0, fused);
}

const kops_gemm_microkernel *kops_gemm_packing_for(const kops_context *ctx, kops_dtype dtype,
                                                   int64_t n, kops_gemm_layout *layout) {
    const kops_gemm_microkernel *kernel = find(ctx, kops_lane_type(dtype), dtype, 0, false);
    if (dtype == KOPS_I8 && !kernel) kernel = find(ctx, KOPS_I16, dtype, 0, false);
    if (!kernel || dtype == KOPS_I16 || n <= kernel->lanes / 2) {
        *layout = (kops_gemm_layout){1, 1};
        return NULL;
    }
    *layout = kops_gemm_layout_for(kernel, n);
    return kernel;
}

bool kops_gemm_reads_packed(const kops_context *ctx, const kops_gemm_plan *plan) {
    const kops_dtype b = plan->x[KOPS_GEMM_B].dtype;
    const kops_gemm_microkernel *kernel =
        kops_gemm_choose(ctx, plan, plan->x[KOPS_GEMM_A].dtype, b, true);
    const kops_gemm_layout wanted = kops_gemm_layout_for(kernel, plan->n),
                           given = plan->packed->layout;
    return kernel->b == b && wanted.width == given.width && wanted.group == given.group;
}
