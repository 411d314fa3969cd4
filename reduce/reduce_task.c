/* Plans a checked reduction, and hands it to a back end. */
#include "reduce/reduce.h"

/* The output with an axis for each of the task's. */
static kops_tensor with_all_axes(const kops_reduce_task *task, const kops_tensor *out) {
    if (!out) return (kops_tensor){.dtype = KOPS_F64};
    kops_tensor whole = *out;
    if (out->ndim == task->ndim) return whole;
    for (int axis = 0, own = 0; axis < task->ndim; axis++) {
        const bool reduced = task->axes >> axis & 1;
        whole.shape[axis] = reduced ? 1 : task->shape[axis];
        whole.stride[axis] = reduced ? 0 : out->stride[own++];
    }
    whole.ndim = task->ndim;
    return whole;
}

/* Its data is never read. */
static kops_tensor row_major_indices(const kops_reduce_task *task) {
    kops_tensor indices = {.data = (void *)task, .dtype = KOPS_U8, .ndim = task->ndim};
    int64_t stride = 1;
    for (int axis = task->ndim - 1; axis >= 0; axis--) {
        indices.shape[axis] = task->axes >> axis & 1 ? task->shape[axis] : 1;
        indices.stride[axis] = stride;
        stride *= indices.shape[axis];
    }
    return indices;
}

/* Turns back the axes that the planner turned round, so that the first of ties is met first. */
static void make_last_operand_rise(kops_plan *plan) {
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (plan->operands[plan->count - 1].stride[axis] >= 0) continue;
        for (kops_operand *x = plan->operands; x < plan->operands + plan->count; x++) {
            x->data += x->stride[axis] * (plan->shape[axis] - 1);
            x->stride[axis] = -x->stride[axis];
        }
    }
}

void kops_plan_reduce(kops_plan *plan, const kops_reduce_task *task) {
    kops_plan_begin(plan, task->ndim, task->shape, task->axes);
    for (int i = 0; i < task->expr->inputs; i++) kops_plan_add(plan, task->inputs[i]);
    for (int i = 0; i < kops_result_count(task->op); i++) {
        const kops_tensor out = with_all_axes(task, task->out[i]);
        kops_plan_add(plan, &out);
    }
    if (kops_gives_index(task->op)) {
        const kops_tensor indices = row_major_indices(task);
        kops_plan_add(plan, &indices);
    }
    kops_plan_finish(plan);
    if (kops_gives_index(task->op)) make_last_operand_rise(plan);
}

kops_status kops_reduce_run(kops_call *call, const kops_reduce_task *task) {
    if (call->ctx->math == KOPS_MATH_REPRODUCIBLE && task->work != KOPS_I64 &&
        kops_order_matters(task->op))
        return kops_reduce_reproducible(call, task);
    return KOPS_ON_GPU(call) ? kops_reduce_cuda(call, task) : kops_reduce_cpu(call, task);
}
