/* A checked elementwise call, as back ends receive it. */
#ifndef KOPS_ELEMENTWISE_ELEMENTWISE_H
#define KOPS_ELEMENTWISE_ELEMENTWISE_H

#include "tensor/check.h"

typedef enum kops_binary_op {
    KOPS_BINARY_ADD,
    KOPS_BINARY_SUB,
    KOPS_BINARY_MUL,
    KOPS_BINARY_ADD_SCALED, /* a + alpha * b, fused */
    KOPS_BINARY_COUNT
} kops_binary_op;

/* out has elements. Each input broadcasts to it, and is either apart from it or the same view. */
typedef struct kops_elementwise {
    const kops_tensor *out, *in[2];
    int count; /* of inputs: 1 for a copy */
    kops_binary_op op;
    kops_dtype work;
    kops_value alpha;
} kops_elementwise;

kops_status kops_elementwise_cpu(kops_call *call, const kops_elementwise *task);

#endif
