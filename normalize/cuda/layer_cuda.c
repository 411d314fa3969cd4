/* Lays one sample out over a GPU's threads, and launches the layer kernel on it. */
#include "cuda/launch.h"
#include "normalize/cuda/ways.h"
#include "tile/kernels.h"

enum { USUAL_SHARE = 32 }; /* elements for each thread; fewer do not pay for a tile's barriers */

/* The dtype in which all arrays can be reached by packs, or 0. */
static kops_dtype packed_type(const kops_plan *plan, const kops_tensor *const *tensors,
                              const kops_normalization *task) {
    const kops_dtype dtype = task->out.samples->dtype;
    const int64_t row = plan->shape[0], lanes = KOPS_PACK_BYTES / kops_size(dtype);
    if (!kops_is_floating(dtype) || kops_lane_type(dtype) != task->work || task->spread.count ||
        (task->mean.count && task->kind != KOPS_NORM_RMS) || !kops_plan_reduces(plan, 0) ||
        row == 1 || (row % lanes && row != kops_plan_extent(plan, plan->reduced)))
        return 0;
    for (int i = 0; i < KOPS_LAYER_OPERANDS; i++) {
        const kops_operand *x = &plan->operands[i];
        if (tensors[i] && !kops_is_scalar(tensors[i]) &&
            (x->dtype != dtype || !kops_has_packs(plan, x)))
            return 0;
    }
    return dtype;
}

/* The plan of a job, with the layer kernel's operands. */
static void plan_job(kops_plan *plan, const kops_normalization *task, int64_t sample,
                     kops_layer_job job) {
    static const int fused_places[KOPS_FUSED_OPERANDS] = {KOPS_SAMPLE_IN,     KOPS_SAMPLE_OUT,
                                                          KOPS_SAMPLE_WEIGHT, KOPS_SAMPLE_BIAS,
                                                          KOPS_LAYER_ADDEND,  KOPS_LAYER_SUM};
    kops_operand operands[KOPS_LAYER_OPERANDS] = {0};
    if (job == KOPS_LAYER_MAP)
        kops_plan_sample(plan, task, sample);
    else
        kops_plan_fused(plan, task, sample);
    for (int i = 0; i < plan->count; i++)
        operands[job == KOPS_LAYER_MAP ? i : fused_places[i]] = plan->operands[i];
    memcpy(plan->operands, operands, sizeof operands);
    plan->count = KOPS_LAYER_OPERANDS;
}

/* Neighbouring threads read neighbouring memory: along a row, or across a warp of columns. */
static void share_block(kops_layer_arguments *p, int64_t threads, int64_t lanes) {
    const int64_t packs = p->reduced.count;
    int64_t sharers = kops_min(kops_power_of_two_from(packs * lanes / USUAL_SHARE), threads);
    if (p->by_rows)
        sharers = kops_max(sharers,
                           kops_min(kops_power_of_two_from(packs / KOPS_LAYER_DEPTH), KOPS_WARP));
    const int64_t width = p->by_rows
                              ? threads / sharers
                              : kops_min(p->kept.count, kops_max(threads / sharers, KOPS_WARP));
    p->width = (int)width, p->sharers = (int)(threads / width);
    p->groups = kops_ceil_div(p->kept.count, width);
    p->chunk = p->job == KOPS_LAYER_FUSED ? packs : p->sharers * KOPS_MOST_SHARE / 4 / lanes;
    p->chunks = kops_ceil_div(packs, p->chunk);
}

bool kops_fuses_on_gpu(const kops_normalization *task) {
    kops_plan plan;
    kops_plan_fused(&plan, task, 0);
    const int64_t depth = kops_plan_extent(&plan, plan.reduced);
    const int64_t width = kops_plan_reduces(&plan, 0) ? 1 : kops_min(plan.shape[0], KOPS_WARP);
    return task->in.count == 1 && depth <= KOPS_MOST_SHARE * KOPS_TILE_THREADS / width;
}

kops_status kops_launch_layer(kops_call *call, const kops_normalization *task, int64_t sample,
                              kops_layer_job job, const kops_record *records) {
    const kops_tensor *tensors[KOPS_LAYER_OPERANDS] = {
        &task->in.samples[sample],
        &task->out.samples[sample],
        kops_batch_item(task->mean, sample),
        kops_batch_item(task->spread, sample),
        NULL,
        task->weight ? task->weight : KOPS_REAL(task->scale),
        task->bias ? task->bias : KOPS_REAL(task->shift),
        task->addend,
        task->sum};
    kops_plan plan;
    plan_job(&plan, task, sample, job);
    kops_layer_arguments p = {.task = *task,
                              .job = job,
                              .by_rows = kops_plan_reduces(&plan, 0),
                              .selects = task->addend && kops_addend_selects(task),
                              .spread_varies = kops_varies_within_group(&plan, KOPS_SAMPLE_SPREAD),
                              .depth = (double)kops_plan_extent(&plan, plan.reduced)};
    if (records)
        p.records = records + (plan.operands[KOPS_SAMPLE_INDEX].data - (char *)tensors[0]->data);
    for (int i = 0; i < KOPS_LAYER_OPERANDS; i++)
        if (tensors[i])
            kops_gpu_operand_of(call, &p.x[i], &plan.operands[i], tensors[i], task->work);
    const kops_dtype packed = packed_type(&plan, tensors, task);
    const int64_t lanes = packed ? KOPS_PACK_BYTES / kops_size(packed) : 1;
    kops_space_of(&p.reduced, 0, &plan, plan.reduced, lanes, p.x);
    kops_space_of(&p.kept, p.reduced.ndim, &plan, ~plan.reduced, 1, p.x);

    kops_kernel *kernel = packed ? kops_layer_kernel(KOPS_ACCESS_PACKS, packed)
                                 : kops_layer_kernel(KOPS_ACCESS_MIXED, task->work);
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    const int threads = (int)kops_min(fit.threads, KOPS_TILE_THREADS);
    share_block(&p, threads, lanes);
    return kops_launch(call, kernel, p.groups * p.chunks, threads, &p);
}
