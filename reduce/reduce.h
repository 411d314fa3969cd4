/* A checked reduction, as back ends receive it. */
#ifndef KOPS_REDUCE_REDUCE_H
#define KOPS_REDUCE_REDUCE_H

#include "elementwise/expr.h"

/* Sums a formula's values, of which there is at least one. */
typedef struct kops_sum {
    const kops_expr *expr;
    const kops_tensor *inputs[KOPS_MAX_INPUTS];
    const kops_tensor *out; /* apart from the inputs */
    int ndim;
    int64_t shape[KOPS_MAX_DIMS]; /* what the inputs broadcast to */
    unsigned axes;                /* a bit for each reduced axis of that */
    int64_t outputs, depth;       /* out's elements, and the terms of each */
    bool mean;
    kops_dtype work;
} kops_sum;

/* Plans the loops. The inputs come first among the operands, and then the output. */
void kops_plan_sum(kops_plan *plan, const kops_sum *sum);

kops_status kops_sum_cpu(kops_call *call, const kops_sum *sum);
kops_status kops_sum_cuda(kops_call *call, const kops_sum *sum);

#endif
