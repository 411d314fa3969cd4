/* Chooses and launches the kernel for elementwise work on a GPU. */
#include "cuda/launch.h"

static kops_access choose_access(const kops_plan *plan, const kops_tensor *const *tensors,
                                 int count, kops_dtype shared) {
    bool packs = plan->shape[0] > 1;
    for (int i = 0; i < count; i++) {
        if (kops_is_scalar(tensors[i])) continue;
        if (tensors[i]->dtype != shared) return KOPS_ACCESS_MIXED;
        packs &= kops_has_packs(plan, &plan->operands[i]);
    }
    return packs ? KOPS_ACCESS_PACKS : KOPS_ACCESS_ELEMENTS;
}

kops_status kops_map_cuda(const kops_call *call, const kops_gpu_map *map, const kops_tensor *out,
                          const kops_tensor *const *inputs, int count) {
    const kops_tensor *const tensors[] = {out, inputs[0], inputs[count - 1]};
    kops_plan plan;
    kops_plan_begin(&plan, out->ndim, out->shape, 0);
    for (int i = 0; i <= count; i++) kops_plan_add(&plan, tensors[i]);
    kops_plan_finish(&plan);

    const kops_access access = choose_access(&plan, tensors, 1 + count, map->shared);
    const bool mixed = access == KOPS_ACCESS_MIXED;
    kops_map_arguments arguments = {.parameter = map->parameter};
    for (int i = 0; i <= count; i++)
        kops_gpu_operand_of(call, &arguments.x[i], &plan.operands[i], tensors[i],
                            mixed ? map->work : map->scalar);
    const int64_t lanes = access == KOPS_ACCESS_PACKS ? KOPS_PACK_BYTES / kops_size(out->dtype) : 1;
    kops_space_of(&arguments.space, 0, &plan, ~0u, lanes, arguments.x);

    kops_kernel *kernel = map->kernel(map->op, access, mixed ? map->work : map->shared);
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    const int64_t per_block = (int64_t)fit.threads * KOPS_MAP_DEPTH(access);
    return kops_launch(call, kernel, kops_ceil_div(arguments.space.count, per_block), fit.threads,
                       &arguments);
}

kops_status kops_copy_cuda(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    const kops_gpu_map map = {.kernel = kops_copy_kernel,
                              .work = kops_holding_type(x->dtype),
                              .shared = out->dtype == KOPS_BOOL ? 0 : out->dtype,
                              .scalar = out->dtype};
    return kops_map_cuda(call, &map, out, &x, 1);
}
