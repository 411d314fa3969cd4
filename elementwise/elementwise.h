/* A checked elementwise call, as back ends receive it.
 *
 * To apply an operation to values that are at hand, as an epilogue does, there is
 * kops_apply_to_tile in cpu/interpreter.h, and kops_apply in cuda/apply.cuh. */
#ifndef KOPS_ELEMENTWISE_ELEMENTWISE_H
#define KOPS_ELEMENTWISE_ELEMENTWISE_H

#include "elementwise/operations.h"
#include "tensor/check.h"

/* out has elements. Each input broadcasts to it, and is either apart from it or the same view. */
typedef struct kops_elementwise {
    const kops_tensor *out, *const *in;
    const kops_expr *expr; /* NULL for one operation */
    kops_operation op;
    kops_dtype work;
} kops_elementwise;

kops_status kops_elementwise_cpu(kops_call *call, const kops_elementwise *task);
kops_status kops_elementwise_cuda(kops_call *call, const kops_elementwise *task);

static inline kops_status kops_run_elementwise(kops_call *call, const kops_elementwise *task) {
    return KOPS_ON_GPU(call) ? kops_elementwise_cuda(call, task) : kops_elementwise_cpu(call, task);
}

/* One operation in a given compute type, on operands as a task has them. */
static inline kops_status kops_run_operation(kops_call *call, kops_op op, kops_dtype work,
                                             const kops_tensor *out,
                                             const kops_tensor *const *inputs) {
    const kops_elementwise task = {out, inputs, NULL, kops_operation_of(op), work};
    return kops_run_elementwise(call, &task);
}

/* Whether an integer dtype has every value from least to most. */
static inline bool kops_holds(kops_dtype dtype, int64_t least, int64_t most) {
    if (dtype == KOPS_I64) return true;
    const bool is_signed = dtype != KOPS_BOOL && dtype != KOPS_U8 && dtype != KOPS_U16;
    const int64_t end = dtype == KOPS_BOOL ? 2 : (int64_t)1 << (8 * kops_size(dtype) - is_signed);
    return least >= (is_signed ? -end : 0) && most < end;
}

/* The narrowest lanes in which an operation's integer work gives out what int64 would. */
kops_dtype kops_narrowest_lanes(const kops_call *call, const kops_elementwise *task);

#endif
