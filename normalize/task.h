/* A checked call of the normalize family, as back ends and their kernels receive it. */
#ifndef KOPS_NORMALIZE_TASK_H
#define KOPS_NORMALIZE_TASK_H

#include "tensor/dtype.h"

typedef enum kops_norm_kind {
    KOPS_NORM_STANDARD, /* (x - mean) / root */
    KOPS_NORM_RMS,      /* the same, where the given mean is known to be 0 */
    KOPS_NORM_SOFTMAX,
    KOPS_NORM_LOG_SOFTMAX
} kops_norm_kind;

/* Each input is apart from every output, except that `in` and the addend may be the same view as an
 * output of their own sample. */
typedef struct kops_normalization {
    kops_norm_kind kind;
    kops_dtype work;
    kops_batch out, in;
    int64_t elements; /* in the whole batch */
    unsigned axes;    /* a bit for each axis that statistics run over */
    /* The bit of one of those that follows all kept axes, or 0. A table has a record for each of
     * its indices. That keeps a group norm's channels together when they lie innermost. */
    unsigned part_axis;
    bool in_place; /* some sample is */

    kops_batch mean, spread;             /* computed if empty */
    kops_batch saved_mean, saved_stddev; /* of the computed ones */
    bool is_multiplier;                  /* the spread is a multiplier, not a stddev */
    bool pool;                           /* only where something is computed */
    double epsilon, ddof;

    const kops_tensor *weight, *bias; /* for every sample; if NULL, these stand in: */
    double scale, shift;

    /* With an addend there is one sample, and its terms are in * gain + addend. They are stored in
     * `sum`, and read back, if there is one. Otherwise a bool addend makes a term -inf if false. */
    const kops_tensor *addend, *sum;
    double gain;
    bool masked; /* a softmax of nothing but -inf is 0 */
} kops_normalization;

KOPS_INLINE bool kops_is_softmax(kops_norm_kind kind) {
    return kind >= KOPS_NORM_SOFTMAX;
}

KOPS_INLINE bool kops_computes_statistics(const kops_normalization *task) {
    return !task->mean.count || !task->spread.count;
}

KOPS_INLINE bool kops_saves_statistics(const kops_normalization *task) {
    return task->saved_mean.count || task->saved_stddev.count;
}

/* The operands of a sample's plan. The offset of INDEX from IN's first element numbers the
 * statistics in row-major order. */
enum {
    KOPS_SAMPLE_IN,
    KOPS_SAMPLE_OUT,
    KOPS_SAMPLE_MEAN,
    KOPS_SAMPLE_SPREAD,
    KOPS_SAMPLE_INDEX,
    KOPS_SAMPLE_WEIGHT,
    KOPS_SAMPLE_BIAS,
    KOPS_SAMPLE_OPERANDS
};

#endif
