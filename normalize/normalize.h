/* What the calls and back ends of the normalize family share.
 *
 * A back end has two ways. Where a statistic's terms fit close to the processor, a fused kernel
 * measures and maps them at once. Otherwise the reduce family fills a table of statistics, and a
 * map follows. Reproducible mode always takes the table. */
#ifndef KOPS_NORMALIZE_NORMALIZE_H
#define KOPS_NORMALIZE_NORMALIZE_H

#include "normalize/task.h"
#include "reduce/range.h"
#include "tensor/check.h"
#include "tensor/plan.h"

/* A sample's tensor from a batch that may have one for all, or NULL if it has none. */
static inline const kops_tensor *kops_batch_item(kops_batch batch, int64_t sample) {
    return batch.count ? &batch.samples[batch.count > 1 ? sample : 0] : NULL;
}

/* The product of x's extents along the axes in mask. */
static inline int64_t kops_extent_of(const kops_tensor *x, unsigned mask) {
    int64_t product = 1;
    for (int axis = 0; axis < x->ndim; axis++)
        if (mask >> axis & 1) product *= x->shape[axis];
    return product;
}

/* The axes that one record of a table covers. */
static inline unsigned kops_record_axes(const kops_normalization *task) {
    return task->axes & ~task->part_axis;
}

static inline int64_t kops_record_count(const kops_normalization *task, int64_t sample) {
    return kops_extent_of(&task->in.samples[sample], ~kops_record_axes(task));
}

static inline bool kops_addend_selects(const kops_normalization *task) {
    return task->masked && task->addend->dtype == KOPS_BOOL;
}

/* Whether the call allows fused kernels, whatever its shapes. */
static inline bool kops_may_fuse(const kops_call *call, const kops_normalization *task) {
    return call->ctx->math != KOPS_MATH_REPRODUCIBLE && !task->pool && !task->spread.count &&
           (!task->mean.count || task->kind == KOPS_NORM_RMS) && !kops_saves_statistics(task) &&
           __builtin_isfinite((float)task->scale);
}

kops_status kops_check_epsilon(const kops_call *call, double epsilon);

/* Replaces by copies the inputs of a batch that writing the outputs could change. */
kops_status kops_detach_inputs(kops_call *call, kops_normalization *task);

/* ---- Plans, for a sample that has elements --------------------------------------------------- */

/* For the map that follows a table. It stops short of a weight and a bias if it has neither. */
void kops_plan_sample(kops_plan *plan, const kops_normalization *task, int64_t sample);

/* Whether an operand of such a plan changes among the elements of one statistic. */
bool kops_varies_within_group(const kops_plan *plan, int operand);

/* For a fused kernel. The plan stops after the last of these that the task has. */
enum {
    KOPS_FUSED_IN,
    KOPS_FUSED_OUT,
    KOPS_FUSED_WEIGHT,
    KOPS_FUSED_BIAS,
    KOPS_FUSED_ADDEND,
    KOPS_FUSED_SUM,
    KOPS_FUSED_OPERANDS
};
void kops_plan_fused(kops_plan *plan, const kops_normalization *task, int64_t sample);

/* ---- Tables ---------------------------------------------------------------------------------- */

union kops_record;

/* Reduces a sample that has elements, at a scale, into the findings of its records. */
kops_status kops_find(kops_call *call, const kops_normalization *task, int64_t sample,
                      kops_scale scale, union kops_record *records);

/* A table needs the terms twice, so those with an addend are stored. They go to scratch even if
 * there is a sum, which must stay as it is while the call can still run out of memory. This takes
 * the scratch, and gives the task that normalizes it. */
kops_status kops_set_terms_apart(kops_call *call, const kops_normalization *task,
                                 kops_tensor *terms, kops_normalization *plain);

/* ---- Back ends ------------------------------------------------------------------------------- */

kops_status kops_normalize_cpu(kops_call *call, const kops_normalization *task);
kops_status kops_normalize_cuda(kops_call *call, const kops_normalization *task);

static inline kops_status kops_normalize_run(kops_call *call, const kops_normalization *task) {
    if (!task->elements && !kops_saves_statistics(task)) return KOPS_OK;
    return KOPS_ON_GPU(call) ? kops_normalize_cuda(call, task) : kops_normalize_cpu(call, task);
}

#endif
