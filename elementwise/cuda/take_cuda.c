/* Chooses and launches the kernel for kops_take on a GPU. */
#include "cuda/launch.h"
#include "elementwise/cuda/take_kernels.h"
#include "elementwise/take.h"

static kops_access choose_access(const kops_plan *plan, int64_t step) {
    const kops_operand *out = &plan->operands[KOPS_TAKE_OUT], *x = &plan->operands[KOPS_TAKE_X];
    if (out->dtype != x->dtype || x->dtype == KOPS_BOOL) return KOPS_ACCESS_MIXED;
    const bool packs = x->stride[0] && step % KOPS_PACK_BYTES == 0 && kops_has_packs(plan, out) &&
                       kops_has_packs(plan, x);
    return packs ? KOPS_ACCESS_PACKS : KOPS_ACCESS_ELEMENTS;
}

kops_status kops_take_cuda(const kops_call *call, const kops_take_task *task) {
    kops_plan plan;
    kops_take_arguments arguments = {.step = kops_plan_take(&plan, task),
                                     .extent = task->x.shape[task->axis]};
    const kops_tensor *const tensors[] = {task->out, &task->x, &task->indices};
    for (int i = 0; i < KOPS_TAKE_OPERANDS; i++)
        kops_gpu_operand_of(call, &arguments.x[i], &plan.operands[i], tensors[i], KOPS_I64);

    const kops_dtype dtype = task->x.dtype;
    const kops_access access = choose_access(&plan, arguments.step);
    const int64_t lanes = access == KOPS_ACCESS_PACKS ? KOPS_PACK_BYTES / kops_size(dtype) : 1;
    kops_space_of(&arguments.space, 0, &plan, ~0u, lanes, arguments.x);

    kops_kernel *kernel =
        kops_take_kernel(access, access == KOPS_ACCESS_MIXED ? kops_holding_type(dtype) : dtype);
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    const int64_t per_block = (int64_t)fit.threads * KOPS_TAKE_DEPTH;
    return kops_launch(call, kernel, kops_ceil_div(arguments.space.count, per_block), fit.threads,
                       &arguments);
}
