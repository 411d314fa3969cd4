/* What a reduction computes, for host code and GPU kernels alike. */
#ifndef KOPS_REDUCE_OPERATIONS_H
#define KOPS_REDUCE_OPERATIONS_H

#include "runtime/base.h"

/* Whether NaN is left out is a flag beside this. */
typedef enum kops_reduce_op {
    KOPS_REDUCE_MIN,
    KOPS_REDUCE_MAX,
    KOPS_REDUCE_MINMAX, /* two results */
    KOPS_REDUCE_NORM_INF,
    KOPS_REDUCE_ARGMIN,
    KOPS_REDUCE_ARGMAX,
    KOPS_REDUCE_ANY,
    KOPS_REDUCE_ALL,
    KOPS_REDUCE_COUNT,
    /* From here on, a floating result depends on the order of the work. */
    KOPS_REDUCE_SUM,
    KOPS_REDUCE_PROD,
    KOPS_REDUCE_NORM1,
    /* From here on, work is always floating. */
    KOPS_REDUCE_MEAN,
    KOPS_REDUCE_NORM2,
    KOPS_REDUCE_LOGSUMEXP,
    KOPS_REDUCE_MOMENTS, /* the mean and the variance */
    /* These two are for normalization, whose outputs for them are f64. */
    KOPS_REDUCE_SPREAD,  /* the mean as a high and a low part, and the variance's root */
    KOPS_REDUCE_SOFTMAX, /* the maximum, and the sum of exp(x - maximum) */
    KOPS_REDUCE_END
} kops_reduce_op;

enum { KOPS_MOST_RESULTS = 3 };

KOPS_INLINE int kops_result_count(kops_reduce_op op) {
    if (op == KOPS_REDUCE_SPREAD) return 3;
    return op == KOPS_REDUCE_MINMAX || op == KOPS_REDUCE_MOMENTS || op == KOPS_REDUCE_SOFTMAX ? 2
                                                                                              : 1;
}

KOPS_INLINE bool kops_order_matters(kops_reduce_op op) {
    return op >= KOPS_REDUCE_SUM;
}

KOPS_INLINE bool kops_always_floating(kops_reduce_op op) {
    return op >= KOPS_REDUCE_MEAN;
}

KOPS_INLINE bool kops_gives_index(kops_reduce_op op) {
    return op == KOPS_REDUCE_ARGMIN || op == KOPS_REDUCE_ARGMAX;
}

#endif
