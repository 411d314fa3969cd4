/* What the back ends of kops_normalize share. */
#ifndef KOPS_NORMALIZE_NORMALIZE_H
#define KOPS_NORMALIZE_NORMALIZE_H

#include "normalize/task.h"
#include "tensor/check.h"
#include "tensor/plan.h"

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

/* Plans a sample that has elements. */
void kops_plan_sample(kops_plan *plan, const kops_normalization *task, int64_t sample);

/* Whether an operand of such a plan changes among the elements of one statistic. */
bool kops_varies_within_group(const kops_plan *plan, int operand);

/* Replaces by copies the inputs that writing the outputs could change. */
kops_status kops_detach_inputs(kops_call *call, kops_normalization *task);

kops_status kops_normalize_cpu(kops_call *call, const kops_normalization *task);
kops_status kops_normalize_cuda(kops_call *call, const kops_normalization *task);

#endif
