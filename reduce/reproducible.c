/* Floating reductions whose bits are the same on every processor and GPU. Only the operation and
 * the number of terms have a say in how they are worked out. */
#include "reduce/reproducible.h"

#include <math.h>

static kops_pass *list_mean(const kops_reduce_task *task, kops_pass *next) {
    /* With fewer terms than this, the mean of a constant f32 needs no low part to be exact. */
    enum { EXACT_IN_F64 = 1 << (53 - 24) };
    if (task->skip_nan) *next++ = KOPS_PASS_COUNT;
    *next++ = task->skip_nan ? KOPS_PASS_NUMBERS : KOPS_PASS_TERMS;
    if (task->work == KOPS_F64 || task->depth >= EXACT_IN_F64) *next++ = KOPS_PASS_REMAINDER;
    return next;
}

kops_recipe kops_recipe_for(const kops_reduce_task *task) {
    kops_recipe recipe = {.op = task->op,
                          .work = task->work,
                          .rounding = task->work == KOPS_F32 ? KOPS_TO_ODD : KOPS_TO_NEAREST,
                          .skip_nan = task->skip_nan,
                          .depth = (double)task->depth,
                          .ddof = task->ddof};
    if (kops_always_floating(task->op)) recipe.rounding = KOPS_TO_SCALED;
    kops_pass *next = recipe.passes;
    switch (task->op) {
    case KOPS_REDUCE_SUM: *next = task->skip_nan ? KOPS_PASS_NUMBERS : KOPS_PASS_TERMS; break;
    case KOPS_REDUCE_PROD: *next = KOPS_PASS_PRODUCT; break;
    case KOPS_REDUCE_NORM1: *next = KOPS_PASS_MAGNITUDES; break;
    case KOPS_REDUCE_NORM2: *next = KOPS_PASS_SQUARES; break;
    case KOPS_REDUCE_MEAN: list_mean(task, next); break;
    case KOPS_REDUCE_MOMENTS:
    case KOPS_REDUCE_SPREAD: *list_mean(task, next) = KOPS_PASS_DEVIATIONS; break;
    default:
        next[0] = KOPS_PASS_GREATEST, next[1] = KOPS_PASS_EXPONENTIALS;
        /* All terms together then lose less than a quarter of an epsilon. */
        recipe.coarse = ldexp(1, __builtin_clzll((uint64_t)task->depth) - 64 - 1);
    }
    return recipe;
}

kops_product_order kops_product_order_for(int64_t depth) {
    /* Segments are worth a task, and few enough for one thread to join. */
    enum { LONGEST_PLAIN = 64, LEAST_LENGTH = 4096, MOST_SEGMENTS = 2048 };
    if (depth <= LONGEST_PLAIN) return (kops_product_order){1, depth, 1};
    const int64_t length =
        kops_max(LEAST_LENGTH, kops_round_up(kops_ceil_div(depth, MOST_SEGMENTS), KOPS_CHAINS));
    return (kops_product_order){kops_ceil_div(depth, length), length, KOPS_CHAINS};
}

/* The planner follows its first operand, so one that counts the terms leads, and then goes. */
void kops_plan_in_order(kops_plan *plan, const kops_reduce_task *task) {
    kops_tensor counter = {.dtype = KOPS_U8, .ndim = task->ndim};
    kops_tensor out = *task->out[0];
    const bool keeps_ones = out.ndim == task->ndim;
    int64_t terms = 1;
    for (int axis = task->ndim - 1, own = out.ndim - 1; axis >= 0; axis--) {
        const bool reduced = task->axes >> axis & 1;
        counter.shape[axis] = reduced ? task->shape[axis] : 1, counter.stride[axis] = terms;
        terms *= counter.shape[axis];
        out.shape[axis] = reduced ? 1 : task->shape[axis];
        if (!keeps_ones && !reduced) out.stride[axis] = task->out[0]->stride[own--];
    }
    out.ndim = task->ndim;
    kops_plan_begin(plan, task->ndim, task->shape, task->axes);
    kops_plan_add(plan, &counter);
    for (int i = 0; i < task->expr->inputs; i++) kops_plan_add(plan, task->inputs[i]);
    kops_plan_add(plan, &out);
    kops_plan_finish(plan);
    memmove(plan->operands, plan->operands + 1, (size_t)--plan->count * sizeof *plan->operands);
}

kops_status kops_reduce_reproducible(kops_call *call, const kops_reduce_task *task) {
    if (KOPS_ON_GPU(call)) return kops_passes_cuda(call, task);
    if (task->op == KOPS_REDUCE_PROD) return kops_ordered_product_cpu(call, task);
    return kops_passes_cpu(call, task);
}
