/* Lays a reduction out over a GPU's threads. Only the plan and the GPU's size have a say, so the
 * order of the work is the same from run to run. */
#include "cuda/launch.h"
#include "reduce/cuda/kernels.h"
#include "reduce/reduce.h"

#include <string.h>

/* A thread should add this many trees before it pays for joining its total to others'. */
enum { WORTHWHILE_TREES = 4 };

/* Neighbouring threads always read neighbouring memory. A warp goes along a row if rows are that
 * long, and otherwise takes several. Fewer columns than a block has threads are taken whole, so
 * that N x 3 is read as one run. */
static void share_block(kops_reduce_layout *l, int threads) {
    const int64_t trees = kops_ceil_div(l->reduced.count, KOPS_REDUCE_DEPTH);
    int64_t sharers = kops_power_of_two_from(trees / WORTHWHILE_TREES), width;
    if (l->by_rows) {
        sharers = kops_clamp(sharers, kops_min(kops_power_of_two_from(trees), KOPS_WARP), threads);
        width = threads / sharers;
    } else {
        width = l->kept.count < threads ? l->kept.count : kops_max(threads / sharers, KOPS_WARP);
        sharers = threads / width;
    }
    l->sharers = (int)sharers, l->width = (int)width;
}

static kops_status launch(kops_call *call, kops_kernel *kernel, kops_kernel *merge,
                          kops_reduce_layout *l) {
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    share_block(l, fit.threads);
    const int64_t groups = kops_max(kops_ceil_div(l->kept.count, l->width), 1);
    const int64_t outputs = l->kept.count * l->lanes;
    const int64_t worthwhile =
        l->reduced.count / ((int64_t)l->sharers * KOPS_REDUCE_DEPTH * WORTHWHILE_TREES);
    l->groups = kops_divisor_of(groups, true);
    l->chunks = kops_max(kops_min(fit.blocks / groups, worthwhile), 1);
    /* The layout is the first member of each kernel's arguments. */
    if (l->chunks == 1) return kops_launch(call, kernel, groups, fit.threads, l);

    kops_fit merge_fit;
    KOPS_TRY(kops_fit_kernel(call, merge, &merge_fit));
    KOPS_TRY(kops_gpu_scratch(call, outputs * l->chunks * KOPS_STATE_BYTES, &l->partials));
    KOPS_TRY(kops_launch(call, kernel, groups * l->chunks, fit.threads, l));
    return kops_launch(call, merge, kops_ceil_div(outputs, merge_fit.threads / KOPS_WARP),
                       merge_fit.threads, l);
}

/* Fills the layout, and x with the plan's operands. */
static void lay_out(const kops_call *call, const kops_reduce_task *task, const kops_plan *plan,
                    int64_t lanes, kops_reduce_layout *l, kops_gpu_operand *x) {
    const int inputs = task->expr->inputs, results = kops_result_count(task->op);
    for (int i = 0; i < plan->count; i++) {
        const kops_tensor *tensor = i < inputs ? task->inputs[i] : task->out[i - inputs];
        x[i] = (kops_gpu_operand){0};
        if (tensor) kops_gpu_operand_of(call, &x[i], &plan->operands[i], tensor, task->work);
    }
    l->op = task->op, l->skip_nan = task->skip_nan;
    l->depth = (double)task->depth, l->ddof = task->ddof;
    l->by_rows = kops_plan_reduces(plan, 0);
    l->lanes = l->by_rows ? 1 : (int)lanes;
    kops_space_of(&l->reduced, 0, plan, plan->reduced, lanes, x);
    kops_space_of(&l->kept, l->reduced.ndim, plan, ~plan->reduced, lanes, x);
    memcpy(l->out, x + inputs, (size_t)results * sizeof *x);
    l->indices = x[plan->count - 1];
}

/* The dtype in which both factors can be read by packs, or 0. */
static kops_dtype packed_type(const kops_reduce_task *task, const kops_plan *plan,
                              const int *factors) {
    kops_dtype shared = 0;
    for (int i = 0; i < 2; i++) {
        const kops_operand *x = &plan->operands[factors[i]];
        if (kops_is_scalar(task->inputs[factors[i]])) continue;
        if ((shared && x->dtype != shared) || !kops_has_packs(plan, x)) return 0;
        shared = x->dtype;
    }
    const bool suits = kops_is_floating(shared) && kops_lane_type(shared) == task->work;
    return suits && plan->shape[0] > 1 ? shared : 0;
}

static bool is_plain_sum(const kops_reduce_task *task) {
    return (task->op == KOPS_REDUCE_SUM || task->op == KOPS_REDUCE_MEAN) && !task->skip_nan;
}

static kops_status reduce_arrays(kops_call *call, const kops_reduce_task *task,
                                 const kops_plan *plan, const int *factors, bool product) {
    const bool sums = is_plain_sum(task), by_rows = kops_plan_reduces(plan, 0);
    const kops_dtype packed = sums || by_rows ? packed_type(task, plan, factors) : 0;
    const kops_access access = packed ? KOPS_ACCESS_PACKS : KOPS_ACCESS_MIXED;
    const kops_dtype dtype = packed ? packed : task->work;
    kops_array_arguments p = {0};
    kops_gpu_operand x[KOPS_MAX_OPERANDS];
    lay_out(call, task, plan, packed ? KOPS_PACK_BYTES / kops_size(packed) : 1, &p.layout, x);
    for (int i = 0; i < 2; i++) p.x[i] = x[factors[i]];
    if (sums)
        return launch(call, kops_sum_kernel(access, dtype, product, by_rows),
                      kops_sum_merge_kernel(task->work), &p.layout);
    return launch(call, kops_state_kernel(access, dtype), kops_state_merge_kernel(task->work),
                  &p.layout);
}

static kops_status reduce_formula(kops_call *call, const kops_reduce_task *task,
                                  const kops_plan *plan) {
    kops_formula_arguments p = {0};
    kops_gpu_operand x[KOPS_MAX_OPERANDS];
    lay_out(call, task, plan, 1, &p.layout, x);
    memcpy(p.x, x, (size_t)task->expr->inputs * sizeof *x);
    KOPS_TRY(kops_gpu_program_of(call, &p.program, task->expr, task->work));
    return launch(call, kops_formula_state_kernel(task->work), kops_state_merge_kernel(task->work),
                  &p.layout);
}

kops_status kops_reduce_cuda(kops_call *call, const kops_reduce_task *task) {
    /* No wider type keeps the squares of f64 in range, but exact sums do. */
    if (task->work == KOPS_F64 &&
        (task->op == KOPS_REDUCE_MOMENTS || task->op == KOPS_REDUCE_SPREAD))
        return kops_reduce_reproducible(call, task);
    kops_plan plan;
    kops_plan_reduce(&plan, task);
    int factors[2];
    const int count = kops_expr_factors(task->expr, factors);
    if (count == 1 || (count == 2 && is_plain_sum(task)))
        return reduce_arrays(call, task, &plan, factors, count == 2);
    return reduce_formula(call, task, &plan);
}
