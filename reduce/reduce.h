/* A checked reduction, as back ends receive it. */
#ifndef KOPS_REDUCE_REDUCE_H
#define KOPS_REDUCE_REDUCE_H

#include "elementwise/expr.h"
#include "reduce/operations.h"

/* Reduces a formula's values, of which there is at least one for each output. */
typedef struct kops_reduce_task {
    kops_reduce_op op;
    bool skip_nan; /* never with integer work */
    double ddof;   /* of a variance or a deviation */
    const kops_expr *expr;
    const kops_tensor *inputs[KOPS_MAX_INPUTS];
    const kops_tensor *out[KOPS_MOST_RESULTS]; /* apart from the inputs; NULL where not wanted */
    int ndim;
    int64_t shape[KOPS_MAX_DIMS]; /* what the inputs broadcast to */
    unsigned axes;                /* a bit for each reduced axis of that */
    int64_t outputs, depth;       /* the elements of an output, and the terms of each */
    kops_dtype work;
} kops_reduce_task;

/* Plans the loops. The inputs come first among the operands, and then one for each of the
 * operation's results, which has no data if it is not wanted. For argmin and argmax, the offsets of
 * a last operand are the terms' indices, and rise along every axis. */
void kops_plan_reduce(kops_plan *plan, const kops_reduce_task *task);

/* Runs a task on the call's device, by the back end that the context's math asks for. */
kops_status kops_reduce_run(kops_call *call, const kops_reduce_task *task);

kops_status kops_reduce_cpu(kops_call *call, const kops_reduce_task *task);
kops_status kops_reduce_cuda(kops_call *call, const kops_reduce_task *task);

/* For floating work whose result depends on its order, in reproducible mode, on any device. */
kops_status kops_reduce_reproducible(kops_call *call, const kops_reduce_task *task);

#endif
