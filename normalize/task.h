/* A checked call of kops_normalize, as back ends and their kernels receive it. */
#ifndef KOPS_NORMALIZE_TASK_H
#define KOPS_NORMALIZE_TASK_H

#include "tensor/dtype.h"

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

KOPS_INLINE bool kops_computes_statistics(const kops_normalization *task) {
    return !task->mean.count || !task->spread.count;
}

/* The operands of a sample's plan. The offset of INDEX from IN's first element numbers the
 * statistics; with pooling, all samples number them alike. */
enum { KOPS_SAMPLE_IN, KOPS_SAMPLE_OUT, KOPS_SAMPLE_MEAN, KOPS_SAMPLE_SPREAD, KOPS_SAMPLE_INDEX };

#endif
