/* Lays a sum out over a GPU's threads. Only the plan and the GPU's size have a say, so the order of
 * additions is the same from run to run. */
#include "cuda/launch.h"
#include "reduce/cuda/kernels.h"
#include "reduce/reduce.h"

#include <string.h>

/* A thread should add this many trees before it pays for joining its total to others'. */
enum { WORTHWHILE_TREES = 4 };

static int64_t power_of_two_from(int64_t n) {
    return n > 1 ? (int64_t)1 << (64 - __builtin_clzll((uint64_t)n - 1)) : 1;
}

/* Neighbouring threads always read neighbouring memory. A warp goes along a row if rows are that
 * long, and otherwise takes several. Fewer columns than a block has threads are taken whole, so
 * that N x 3 is read as one run. */
static void share_block(kops_sum_layout *l, int threads) {
    const int64_t trees = kops_ceil_div(l->reduced.count, KOPS_SUM_DEPTH);
    int64_t sharers = power_of_two_from(trees / WORTHWHILE_TREES), width;
    if (l->by_rows) {
        sharers = kops_clamp(sharers, kops_min(power_of_two_from(trees), KOPS_WARP), threads);
        width = threads / sharers;
    } else {
        width = l->kept.count < threads ? l->kept.count : kops_max(threads / sharers, KOPS_WARP);
        sharers = threads / width;
    }
    l->sharers = (int)sharers, l->width = (int)width;
}

static kops_status launch(kops_call *call, kops_dtype work, kops_kernel *kernel,
                          kops_sum_layout *l) {
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    share_block(l, fit.threads);
    const int64_t groups = kops_max(kops_ceil_div(l->kept.count, l->width), 1);
    const int64_t outputs = l->kept.count * l->lanes;
    const int64_t worthwhile =
        l->reduced.count / ((int64_t)l->sharers * KOPS_SUM_DEPTH * WORTHWHILE_TREES);
    l->groups = kops_divisor_of(groups, true);
    l->chunks = kops_max(kops_min(fit.blocks / groups, worthwhile), 1);
    /* The layout is the first member of each kernel's arguments. */
    if (l->chunks == 1) return kops_launch(call, kernel, groups, fit.threads, l);

    kops_kernel *merge = kops_merge_kernel(work);
    kops_fit merge_fit;
    KOPS_TRY(kops_fit_kernel(call, merge, &merge_fit));
    KOPS_TRY(kops_gpu_scratch(call, outputs * l->chunks * KOPS_TOTAL_BYTES, &l->partials));
    KOPS_TRY(kops_launch(call, kernel, groups * l->chunks, fit.threads, l));
    return kops_launch(call, merge, kops_ceil_div(outputs, merge_fit.threads / KOPS_WARP),
                       merge_fit.threads, l);
}

/* Fills the layout's spaces and output, and x with the inputs and then the output. */
static void lay_out(const kops_call *call, const kops_sum *sum, const kops_plan *plan,
                    int64_t lanes, kops_sum_layout *l, kops_gpu_operand *x) {
    const int inputs = sum->expr->inputs;
    for (int i = 0; i < inputs; i++)
        kops_gpu_operand_of(call, &x[i], &plan->operands[i], sum->inputs[i], sum->work);
    kops_gpu_operand_of(call, &x[inputs], &plan->operands[inputs], sum->out, sum->work);
    l->by_rows = kops_plan_reduces(plan, 0);
    l->lanes = l->by_rows ? 1 : (int)lanes;
    kops_space_of(&l->reduced, 0, plan, plan->reduced, lanes, x);
    kops_space_of(&l->kept, l->reduced.ndim, plan, ~plan->reduced, lanes, x);
    l->divisor = sum->mean ? (double)sum->depth : 1;
    l->out = x[inputs];
}

/* The dtype in which both factors can be read by packs, or 0. */
static kops_dtype packed_type(const kops_sum *sum, const kops_plan *plan, const int *factors) {
    kops_dtype shared = 0;
    for (int i = 0; i < 2; i++) {
        const kops_operand *x = &plan->operands[factors[i]];
        if (kops_is_scalar(sum->inputs[factors[i]])) continue;
        if ((shared && x->dtype != shared) || !kops_has_packs(plan, x)) return 0;
        shared = x->dtype;
    }
    const bool suits = kops_is_floating(shared) && kops_lane_type(shared) == sum->work;
    return suits && plan->shape[0] > 1 ? shared : 0;
}

static kops_status sum_arrays(kops_call *call, const kops_sum *sum, const kops_plan *plan) {
    const bool product = sum->expr->length > 1;
    const int factors[] = {sum->expr->steps[0].input, sum->expr->steps[product].input};
    const kops_dtype packed = packed_type(sum, plan, factors);
    kops_sum_arguments p = {0};
    kops_gpu_operand x[KOPS_MAX_OPERANDS];
    lay_out(call, sum, plan, packed ? KOPS_PACK_BYTES / kops_size(packed) : 1, &p.layout, x);
    for (int i = 0; i < 2; i++) p.x[i] = x[factors[i]];
    kops_kernel *kernel = kops_sum_kernel(packed ? KOPS_ACCESS_PACKS : KOPS_ACCESS_MIXED,
                                          packed ? packed : sum->work, product, p.layout.by_rows);
    return launch(call, sum->work, kernel, &p.layout);
}

static kops_status sum_formula(kops_call *call, const kops_sum *sum, const kops_plan *plan) {
    const kops_expr *expr = sum->expr;
    kops_formula_arguments p = {.length = expr->length};
    kops_gpu_operand x[KOPS_MAX_OPERANDS];
    lay_out(call, sum, plan, 1, &p.layout, x);
    memcpy(p.x, x, (size_t)expr->inputs * sizeof *x);

    kops_gpu_step *steps = p.near;
    const int64_t bytes = expr->length * (int64_t)sizeof *steps;
    if (expr->length > KOPS_NEAR_STEPS) KOPS_TRY(kops_scratch(call, bytes, &steps));
    for (int i = 0; i < expr->length; i++) {
        const kops_step *s = &expr->steps[i];
        steps[i] =
            (kops_gpu_step){s->kind, s->kind == KOPS_STEP_INPUT ? s->input : (int)s->op, {0}};
        memcpy(&steps[i].literal, kops_number_in(&s->literal, sum->work),
               (size_t)kops_size(sum->work));
    }
    if (steps != p.near) KOPS_TRY(kops_gpu_table(call, steps, bytes, &p.far));
    return launch(call, sum->work,
                  kops_formula_sum_kernel(sum->work, expr->depth > KOPS_SHALLOW_STACK), &p.layout);
}

/* Whether a formula is one input, or the product of two. */
static bool is_product_of_inputs(const kops_expr *expr) {
    const kops_step *s = expr->steps;
    if (s[0].kind != KOPS_STEP_INPUT) return false;
    return expr->length == 1 ||
           (expr->length == 3 && s[1].kind == KOPS_STEP_INPUT && s[2].op == KOPS_BINARY_MUL);
}

kops_status kops_sum_cuda(kops_call *call, const kops_sum *sum) {
    kops_plan plan;
    kops_plan_sum(&plan, sum);
    return is_product_of_inputs(sum->expr) ? sum_arrays(call, sum, &plan)
                                           : sum_formula(call, sum, &plan);
}
