/* A checked call of arithmetic, as back ends receive it. */
#ifndef KOPS_ELEMENTWISE_ELEMENTWISE_H
#define KOPS_ELEMENTWISE_ELEMENTWISE_H

#include "elementwise/operations.h"
#include "tensor/check.h"

/* out has elements. Each input broadcasts to it, and is either apart from it or the same view. */
typedef struct kops_elementwise {
    const kops_tensor *out, *in[2];
    kops_binary_op op;
    kops_dtype work;
    kops_value alpha;
} kops_elementwise;

kops_status kops_elementwise_cpu(kops_call *call, const kops_elementwise *task);
kops_status kops_elementwise_cuda(const kops_call *call, const kops_elementwise *task);

static inline kops_status kops_run_elementwise(kops_call *call, const kops_elementwise *task) {
    return KOPS_ON_GPU(call) ? kops_elementwise_cuda(call, task) : kops_elementwise_cpu(call, task);
}

#endif
