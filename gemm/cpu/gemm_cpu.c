/* Sets a product up on the host: readies its operands, and takes all its memory before anything is
 * written. */
#include "gemm/cpu/choice.h"
#include "gemm/cpu/cpu.h"
#include "gemm/cpu/driver.h"
#include "gemm/cpu/onednn.h"
#include "tile/map.h"

/* ---- Operands -------------------------------------------------------------------------------- */

/* Replaces x by a copy of `dtype` in scratch, stored by rows. Broadcast axes stay so. */
static kops_status restate(kops_call *call, kops_tensor *x, kops_dtype dtype) {
    kops_tensor from = *x, to = *x;
    int64_t count = 1;
    for (int axis = x->ndim - 1; axis >= 0; axis--) {
        if (!x->stride[axis]) from.shape[axis] = to.shape[axis] = 1;
        x->stride[axis] = to.stride[axis] = x->stride[axis] ? count : 0;
        count *= to.shape[axis];
    }
    KOPS_TRY(kops_scratch(call, kops_mul_capped(count, kops_size(dtype)), &to.data));
    x->data = to.data;
    x->dtype = to.dtype = dtype;
    return kops_copy_within(call, &to, &from);
}

/* The epilogue reads an option as rows of its own type. */
static kops_status ready_options(kops_call *call, kops_gemm_plan *plan, const kops_gemm_job *job) {
    for (int i = KOPS_GEMM_BIAS; i < KOPS_GEMM_OPERANDS; i++) {
        kops_tensor *x = &plan->x[i];
        if (!x->dtype) continue;
        const kops_dtype type = i >= KOPS_GEMM_A_ZERO ? job->total : job->work;
        const int64_t stride = x->stride[x->ndim - 1];
        if (x->dtype != type || (stride != 0 && stride != 1) || plan->overlaps >> i & 1)
            KOPS_TRY(restate(call, x, type));
    }
    return KOPS_OK;
}

static kops_dtype total_type(const kops_gemm_plan *plan) {
    enum { DEPTH_FOR_I32 = 1 << 14 }; /* 2^14 * (255 + 255) * 255 < 2^31 */
    if (!plan->bytes) return plan->work;
    const kops_tensor *zero = &plan->x[KOPS_GEMM_A_ZERO];
    const bool fits = plan->k <= DEPTH_FOR_I32 && (!zero->dtype || kops_size(zero->dtype) == 1);
    return fits || kops_gemm_wraps(plan) ? KOPS_I32 : KOPS_I64;
}

static kops_status run(kops_call *call, kops_gemm_plan *plan);

/* The sums of b's columns are a product too: a row of ones, times b. */
static kops_status sum_columns(kops_call *call, kops_gemm_plan *plan) {
    static const uint8_t one = 1;
    kops_gemm_plan ones = *plan;
    kops_tensor *a = &ones.x[KOPS_GEMM_A], *c = &ones.x[KOPS_GEMM_C];
    const int rows = c->ndim - 2;
    for (int i = KOPS_GEMM_BIAS; i < KOPS_GEMM_OPERANDS; i++) ones.x[i].dtype = 0;
    ones.m = a->shape[rows] = c->shape[rows] = 1;
    ones.alpha = 1;
    ones.beta = 0;
    ones.activation = KOPS_OP_NONE;
    ones.work = KOPS_I64;
    a->data = (void *)&one;
    a->dtype = KOPS_U8;
    c->stride[rows] = 0;
    for (int axis = 0; axis < a->ndim; axis++) a->stride[axis] = 0;
    KOPS_TRY(kops_scratch_like(call, c, c, total_type(plan)));

    plan->x[KOPS_GEMM_B_SUMS] = *c;
    plan->x[KOPS_GEMM_B_SUMS].shape[rows] = plan->m;
    return run(call, &ones);
}

/* ---- The product ----------------------------------------------------------------------------- */

static void log_route(const kops_gemm_route *route) {
    static const char *const feeds[] = {"packing b", "on packed b", "widening packed b",
                                        "on rows of b", "on columns of b"};
    if (route->onednn)
        kops_log_note(" oneDNN,");
    else
        kops_log_note(" %s %s,", route->kernel->name, feeds[route->feed]);
}

static kops_status run(kops_call *call, kops_gemm_plan *plan) {
    if (plan->packed && !kops_gemm_reads_packed(call->ctx, plan))
        KOPS_TRY(kops_unpack_cpu(call, plan));
    const kops_dtype for_onednn = kops_gemm_onednn_dtype(call->ctx, plan);
    for (int i = KOPS_GEMM_A; i <= KOPS_GEMM_B && for_onednn == KOPS_BF16; i++)
        if (plan->x[i].dtype != KOPS_BF16) KOPS_TRY(restate(call, &plan->x[i], KOPS_BF16));

    kops_gemm_job job;
    job.needs_amx = call->ctx->engine != KOPS_ENGINE_ONEDNN;
    job.plan = plan;
    job.isa = call->ctx->isa;
    job.total = total_type(plan);
    job.work = kops_gemm_wraps(plan) ? KOPS_I32 : plan->work;
    kops_gemm_find_route(call->ctx, plan, for_onednn != 0, &job.route);
    if (KOPS_UNLIKELY(call->ctx->verbose)) log_route(&job.route);
    KOPS_TRY(ready_options(call, plan, &job));

    const int workers = kops_gemm_share(call, &job);
    KOPS_TRY(kops_gemm_take_memory(call, &job, workers));
    kops_gemm_run_tasks(call, &job, workers);
    return KOPS_OK;
}

kops_status kops_gemm_cpu(kops_call *call, kops_gemm_plan *plan) {
    for (int i = KOPS_GEMM_A; i <= KOPS_GEMM_B; i++)
        if (plan->overlaps >> i & 1) KOPS_TRY(kops_detach(call, &plan->x[i]));
    if (kops_gemm_small_cpu(call, plan)) return KOPS_OK;
    if (kops_gemm_has(plan, KOPS_GEMM_A_ZERO)) KOPS_TRY(sum_columns(call, plan));
    return run(call, plan);
}
