/* Picks the GPU's kernel for an elementwise call, and lays its threads out. */
#include "cuda/launch.h"
#include "elementwise/cuda/kernels.h"
#include "elementwise/expr.h"
#include "tile/kernels.h"

/* Additions and products on arrays of one dtype have kernels that convert nothing. */
static bool is_plain_arithmetic(const kops_elementwise *task) {
    const kops_operation op = task->op;
    const kops_dtype out = task->out->dtype;
    if (op != KOPS_DO_ADD && op != KOPS_DO_SUB && op != KOPS_DO_MUL &&
        (op != KOPS_DO_FMA || !kops_is_scalar(task->in[0])))
        return false;
    for (int i = 0; i < kops_facts_of(op).inputs; i++)
        if (!kops_is_scalar(task->in[i]) && task->in[i]->dtype != out) return false;
    return out != KOPS_BOOL &&
           (kops_is_floating(out) ? kops_lane_type(out) : KOPS_I64) == task->work;
}

static kops_status run_plain_arithmetic(const kops_call *call, const kops_elementwise *task) {
    const kops_tensor *const *in = task->in;
    kops_gpu_map map = {.kernel = kops_binary_kernel,
                        .op = task->op == KOPS_DO_MUL ? KOPS_DO_MUL : KOPS_DO_FMA,
                        .work = task->work,
                        .shared = task->out->dtype,
                        .scalar = kops_lane_type(task->out->dtype),
                        .parameter = kops_value_of(task->work, task->op == KOPS_DO_SUB ? -1 : 1)};
    if (task->op != KOPS_DO_FMA) return kops_map_cuda(call, &map, task->out, in, 2);
    kops_convert(call->ctx->isa, task->work, &map.parameter, in[0]->dtype, in[0]->data, 1);
    return kops_map_cuda(call, &map, task->out, (const kops_tensor *[]){in[2], in[1]}, 2);
}

/* Whether each array is one value along a row, or has aligned packs of `count` elements. */
static bool has_packs(const kops_plan *plan, int64_t count) {
    for (const kops_operand *x = plan->operands; x < plan->operands + plan->count; x++) {
        const int64_t size = kops_size(x->dtype);
        if (x->stride[0] == 0) continue;
        uintptr_t addresses = (uintptr_t)x->data;
        for (int axis = 1; axis < plan->ndim; axis++) addresses |= (uintptr_t)x->stride[axis];
        if (x->stride[0] != size || addresses % (uintptr_t)kops_min(size * count, KOPS_PACK_BYTES))
            return false;
    }
    return true;
}

/* Turns the plan's first axis from elements into strands. */
static void cut_strands(kops_strand_arguments *p, kops_plan *plan, kops_dtype lanes) {
    const int pack = KOPS_PACK_BYTES / (int)kops_size(lanes),
              length = pack * KOPS_STRAND_PACKS(lanes);
    const int64_t strands = kops_ceil_div(plan->shape[0], length);
    p->row = plan->shape[0], p->strands = kops_divisor_of(strands, true);
    p->packed = has_packs(plan, pack) ? pack : 1;
    for (int j = 0; j < length; j++) p->column[j] = j % p->packed + (j - j % p->packed) * strands;
    plan->shape[0] = strands;
    for (int i = 0; i < plan->count; i++) {
        p->step[i] = plan->operands[i].stride[0];
        plan->operands[i].stride[0] *= p->packed;
    }
    kops_space_of(&p->space, 0, plan, ~0u, 1, p->x);
}

static kops_status run_strands(kops_call *call, const kops_expr *expr, kops_dtype lanes,
                               const kops_tensor *out, const kops_tensor *const *in) {
    kops_plan plan;
    kops_plan_begin(&plan, out->ndim, out->shape, 0);
    for (int i = 0; i <= expr->inputs; i++) kops_plan_add(&plan, i ? in[i - 1] : out);
    kops_plan_finish(&plan);

    kops_strand_arguments p = {0};
    for (int i = 0; i <= expr->inputs; i++)
        kops_gpu_operand_of(call, &p.x[i], &plan.operands[i], i ? in[i - 1] : out, lanes);
    cut_strands(&p, &plan, lanes);
    KOPS_TRY(kops_gpu_program_of(call, &p.program, expr, lanes));
    kops_kernel *kernel = kops_strand_kernel(lanes);
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    return kops_launch(call, kernel, kops_ceil_div(p.space.count, fit.threads), fit.threads, &p);
}

static kops_status run_operation(kops_call *call, const kops_elementwise *task) {
    const kops_step step = kops_lone_step(task->op);
    const kops_expr expr = kops_expr_of_step(&step);
    const kops_tensor *in[KOPS_MAP_INPUTS] = {task->in[0]};
    for (int i = 1; i < expr.inputs; i++) in[i] = task->in[i];
    bool narrow = task->work == KOPS_I64 && kops_narrowest_lanes(call, task) != KOPS_I64;

    /* A condition must keep its truth, which a narrower type could lose. */
    uint8_t truth;
    const kops_tensor condition = {.data = &truth, .dtype = KOPS_BOOL};
    if (kops_has_trait(task->op, KOPS_CHOOSES)) {
        if (kops_is_scalar(in[0])) {
            kops_convert(call->ctx->isa, KOPS_BOOL, &truth, in[0]->dtype, in[0]->data, 1);
            in[0] = &condition;
        }
        narrow &= in[0]->dtype != KOPS_I64;
    }
    return run_strands(call, &expr, narrow ? KOPS_I32 : task->work, task->out, in);
}

kops_status kops_elementwise_cuda(kops_call *call, const kops_elementwise *task) {
    if (task->expr) return run_strands(call, task->expr, task->work, task->out, task->in);
    return is_plain_arithmetic(task) ? run_plain_arithmetic(call, task) : run_operation(call, task);
}
