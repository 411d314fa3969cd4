/* Picks the kernel for an operation, or sets the interpreter to a formula. */
#include "elementwise/cpu/interpreter.h"
#include "elementwise/cpu/kernels.h"

/* The dtype in which the kernel reads and writes. Other operands are converted by tiles. */
static kops_dtype stored_type(const kops_call *call, const kops_elementwise *task) {
    if (task->work == KOPS_I64) return kops_narrowest_lanes(call, task);
    const kops_operation_facts facts = kops_facts_of(task->op);
    kops_dtype shared = facts.traits & KOPS_TESTS ? 0 : task->out->dtype;
    for (int i = kops_has_trait(task->op, KOPS_CHOOSES); i < facts.inputs; i++) {
        if (!task->in[i]->ndim) continue;
        if (shared && task->in[i]->dtype != shared) return task->work;
        shared = task->in[i]->dtype;
    }
    return kops_is_half(shared) && task->work == KOPS_F32 &&
                   kops_operation_kernel(call->ctx->isa, task->op, shared)
               ? shared
               : task->work;
}

static kops_status run_operation(kops_call *call, const kops_elementwise *task) {
    const kops_operation_facts facts = kops_facts_of(task->op);
    const kops_dtype stored = stored_type(call, task);
    kops_map map = {.kernel = kops_operation_kernel(call->ctx->isa, task->op, stored),
                    .out = facts.traits & KOPS_TESTS ? KOPS_BOOL : stored,
                    .cost = kops_cost_in_bytes(facts.cost, task->work)};
    for (int i = 0; i < facts.inputs; i++) {
        map.in[i] = i == 0 && facts.traits & KOPS_CHOOSES ? KOPS_BOOL : stored;
        map.splat[i] = kops_lane_type(map.in[i]);
    }
    return kops_map_host(call, &map, task->out, task->in, facts.inputs);
}

typedef struct formula_job {
    const struct kops_interpreter_kernels *kernels;
    const kops_expr *expr;
    kops_dtype work;
} formula_job;

static void start_interpreter(const void *context, void *memory) {
    const formula_job *job = context;
    job->kernels->start(memory, job->expr, job->work);
}

static kops_status run_formula(kops_call *call, const kops_elementwise *task) {
    const kops_expr *expr = task->expr;
    const formula_job job = {kops_interpreter_kernels_for(call->ctx->isa), expr, task->work};
    const kops_map_worker worker = {&job, kops_interpreter_bytes(expr), start_interpreter,
                                    job.kernels->run};
    kops_map map = {
        .worker = &worker, .out = task->work, .cost = kops_cost_in_bytes(expr->length, task->work)};
    for (int i = 0; i < expr->inputs; i++) map.in[i] = map.splat[i] = task->work;
    return kops_map_host(call, &map, task->out, task->in, expr->inputs);
}

kops_status kops_elementwise_cpu(kops_call *call, const kops_elementwise *task) {
    return task->expr ? run_formula(call, task) : run_operation(call, task);
}
