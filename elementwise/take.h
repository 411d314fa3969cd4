/* A checked call of kops_take, as back ends receive it. */
#ifndef KOPS_ELEMENTWISE_TAKE_H
#define KOPS_ELEMENTWISE_TAKE_H

#include "tensor/check.h"
#include "tensor/plan.h"

/* The operands, in the order of their plan. */
enum { KOPS_TAKE_OUT, KOPS_TAKE_X, KOPS_TAKE_INDICES, KOPS_TAKE_OPERANDS };

/* The inputs are apart from out, which may have no elements. The indices are still unchecked. */
typedef struct kops_take_task {
    const kops_tensor *out;
    kops_tensor x, indices;
    int axis; /* from 0 */
} kops_take_task;

/* Plans over out's shape. x stands still along the axes of the indices, and they along the others.
 * The result is the number of bytes that x moves for each unit of an index. */
int64_t kops_plan_take(kops_plan *plan, const kops_take_task *task);

kops_status kops_take_cpu(kops_call *call, kops_take_task *task);
kops_status kops_take_cuda(const kops_call *call, const kops_take_task *task);

#endif
