/* A checked call of kops_normalize, as back ends receive it. */
#ifndef KOPS_NORMALIZE_NORMALIZE_H
#define KOPS_NORMALIZE_NORMALIZE_H

#include "tensor/check.h"
#include "tensor/plan.h"

/* Each input is apart from every output, or is the same view as its own sample's. */
typedef struct kops_normalization {
    kops_batch out, in;
    kops_batch mean, spread; /* computed if empty */
    bool is_multiplier;      /* the spread is a multiplier, not a stddev */
    bool pool;               /* only where something is computed */
    bool in_place;           /* some sample is */
    unsigned axes;           /* a bit for each axis that statistics run over */
    int64_t elements;        /* in the whole batch; not 0 */
    kops_dtype work;
    double scale, shift, epsilon, ddof;
} kops_normalization;

static inline bool kops_computes_statistics(const kops_normalization *task) {
    return !task->mean.count || !task->spread.count;
}

/* A sample's tensor from a batch that may have one for all, or NULL if it has none. */
static inline const kops_tensor *kops_batch_item(kops_batch batch, int64_t sample) {
    return batch.count ? &batch.samples[batch.count > 1 ? sample : 0] : NULL;
}

/* The number of statistics that a sample has. */
static inline int64_t kops_statistic_count(const kops_normalization *task, const kops_tensor *in) {
    int64_t count = 1;
    for (int axis = 0; axis < in->ndim; axis++)
        if (!(task->axes >> axis & 1)) count *= in->shape[axis];
    return count;
}

/* The operands of a sample's plan. The offset of INDEX from IN's first element numbers the
 * statistics; with pooling, all samples number them alike. */
enum { KOPS_SAMPLE_IN, KOPS_SAMPLE_OUT, KOPS_SAMPLE_MEAN, KOPS_SAMPLE_SPREAD, KOPS_SAMPLE_INDEX };

/* Plans a sample that has elements. */
void kops_plan_sample(kops_plan *plan, const kops_normalization *task, int64_t sample);

/* Replaces by copies the inputs that writing the outputs could change. */
kops_status kops_detach_inputs(kops_call *call, kops_normalization *task);

kops_status kops_normalize_cpu(kops_call *call, const kops_normalization *task);

#endif
