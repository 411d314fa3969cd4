/* Lays exact sums and reproducible reductions out over a GPU's threads. Only a product has an order
 * to keep, so the rest is cut to suit the GPU. */
#include "cuda/launch.h"
#include "reduce/cuda/pass_kernels.h"
#include "reduce/reproducible.h"

enum {
    WORTHWHILE_TERMS = 32, /* for a thread, before it pays for joining its sum to others' */
    BLOCKS_PER_SM = 2      /* more would only reserve more wide accumulators */
};

/* Neighbouring threads read neighbouring memory, along a row or across a few. */
static void share_block(kops_pass_arguments *p, int threads) {
    const int64_t depth = p->reduced.count, outputs = p->kept.count;
    int64_t sharers = kops_min(kops_power_of_two_from(depth / WORTHWHILE_TERMS), threads), width;
    if (p->by_rows) {
        sharers = kops_max(sharers, kops_min(kops_power_of_two_from(depth / 8), KOPS_WARP));
        width = threads / sharers;
    } else {
        width = kops_min(outputs, kops_max(threads / sharers, KOPS_WARP));
        sharers = threads / width;
    }
    p->sharers = (int)sharers, p->width = (int)width;
}

static void cut(kops_pass_arguments *p, kops_fit fit) {
    const int64_t depth = p->reduced.count;
    if (p->recipe.op == KOPS_REDUCE_PROD) {
        const kops_product_order order = kops_product_order_for(depth);
        p->sharers = order.chains, p->width = fit.threads / order.chains;
        p->groups = kops_ceil_div(p->kept.count, p->width);
        p->chunks = order.segments, p->chunk_length = order.length;
        return;
    }
    share_block(p, fit.threads);
    p->groups = kops_max(kops_ceil_div(p->kept.count, p->width), 1);
    const int64_t worthwhile = depth / ((int64_t)p->sharers * WORTHWHILE_TERMS);
    const int64_t chunks = kops_max(kops_min(fit.blocks / p->groups, worthwhile), 1);
    p->chunk_length = kops_round_up(kops_ceil_div(depth, chunks), p->sharers);
    p->chunks = kops_ceil_div(depth, p->chunk_length);
}

static kops_status take_wides(kops_call *call, const kops_pass_arguments *p, int64_t threads,
                              kops_wide **wides) {
    *wides = NULL;
    if (p->recipe.op == KOPS_REDUCE_PROD) return KOPS_OK;
    return kops_gpu_scratch(call, threads * (int64_t)sizeof **wides, wides);
}

static kops_status launch_chunks(kops_call *call, kops_kernel *kernel, kops_fit fit,
                                 kops_pass_arguments *p) {
    kops_kernel *merge = kops_pass_merge_kernel();
    kops_fit merge_fit;
    KOPS_TRY(kops_fit_kernel(call, merge, &merge_fit));
    const int64_t outputs = p->kept.count, blocks = p->groups * p->chunks;
    const int64_t merge_blocks =
        kops_min(kops_ceil_div(outputs, merge_fit.threads / KOPS_WARP), call->gpu->sms);
    kops_wide *wides, *merge_wides;
    KOPS_TRY(take_wides(call, p, blocks * fit.threads, &wides));
    KOPS_TRY(take_wides(call, p, merge_blocks * merge_fit.threads, &merge_wides));
    KOPS_TRY(kops_gpu_scratch(call, kops_mul_capped(outputs * p->chunks, sizeof *p->partials),
                              &p->partials));
    KOPS_TRY(kops_gpu_scratch(call, outputs * KOPS_FINDINGS_BYTES, &p->findings));
    for (; p->recipe.passes[p->pass] != KOPS_PASS_END; p->pass++) {
        if (p->recipe.passes[p->pass] == KOPS_PASS_REMAINDER) continue;
        p->wides = wides;
        KOPS_TRY(kops_launch(call, kernel, blocks, fit.threads, p));
        p->wides = merge_wides;
        KOPS_TRY(kops_launch(call, merge, merge_blocks, merge_fit.threads, p));
    }
    return KOPS_OK;
}

static void lay_out(const kops_call *call, const kops_reduce_task *task, kops_pass_arguments *p) {
    kops_plan plan;
    if (task->op == KOPS_REDUCE_PROD)
        kops_plan_in_order(&plan, task);
    else
        kops_plan_reduce(&plan, task);
    for (int i = 0; i < p->inputs; i++)
        kops_gpu_operand_of(call, &p->x[i], &plan.operands[i], task->inputs[i],
                            p->into_totals ? kops_exact_type_of(task, i) : task->work);
    for (int i = 0, at = p->inputs; i < kops_result_count(task->op); i++, at++)
        if (task->out[i])
            kops_gpu_operand_of(call, &p->x[at], &plan.operands[at], task->out[i], task->work);
    p->by_rows = kops_plan_reduces(&plan, 0);
    kops_space_of(&p->reduced, 0, &plan, plan.reduced, 1, p->x);
    kops_space_of(&p->kept, p->reduced.ndim, &plan, ~plan.reduced, 1, p->x);
}

static kops_status run(kops_call *call, const kops_reduce_task *task, bool into_totals) {
    kops_pass_arguments p = {
        .recipe = kops_recipe_for(task), .into_totals = into_totals, .inputs = task->expr->inputs};
    lay_out(call, task, &p);
    if (kops_has_formula(task))
        KOPS_TRY(kops_gpu_program_of(call, &p.program, task->expr, task->work));
    kops_kernel *kernel = kops_pass_kernel(task->work, kops_has_formula(task));
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    fit.blocks = kops_min(fit.blocks, (int64_t)BLOCKS_PER_SM * call->gpu->sms);
    cut(&p, fit);
    if (p.chunks > 1) return launch_chunks(call, kernel, fit, &p);

    const int64_t blocks = kops_min(p.groups, fit.blocks);
    KOPS_TRY(take_wides(call, &p, blocks * fit.threads, &p.wides));
    return kops_launch(call, kernel, blocks, fit.threads, &p);
}

kops_status kops_passes_cuda(kops_call *call, const kops_reduce_task *task) {
    return run(call, task, false);
}

kops_status kops_exact_add_cuda(kops_call *call, const kops_reduce_task *task) {
    return run(call, task, true);
}
