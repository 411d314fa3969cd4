/* The operations that scans run, and the form of their running states. */
#ifndef KOPS_REDUCE_SCAN_OPERATIONS_H
#define KOPS_REDUCE_SCAN_OPERATIONS_H

#include "tensor/dtype.h"

typedef enum kops_scan_op {
    KOPS_SCAN_SUM,
    KOPS_SCAN_PROD,
    KOPS_SCAN_MIN,
    KOPS_SCAN_MAX,
    KOPS_SCAN_LOGSUMEXP,
    KOPS_SCAN_OPS
} kops_scan_op;

/* Each operation, with each compute type that it takes. */
// clang-format off
#define KOPS_EACH_SCAN(X)                  \
    X(SUM, I64) X(SUM, F32) X(SUM, F64)    \
    X(PROD, I64) X(PROD, F32) X(PROD, F64) \
    X(MIN, I64) X(MIN, F32) X(MIN, F64)    \
    X(MAX, I64) X(MAX, F32) X(MAX, F64)    \
    X(LOGSUMEXP, F32) X(LOGSUMEXP, F64)
// clang-format on

/* A state has one or two parts of this type; scan_state.h says what they mean. */
KOPS_INLINE kops_dtype kops_state_type(kops_scan_op op, kops_dtype work) {
    return (op == KOPS_SCAN_SUM || op == KOPS_SCAN_PROD) && work == KOPS_F32 ? KOPS_F64 : work;
}

KOPS_INLINE int kops_state_parts(kops_scan_op op, kops_dtype work) {
    if (op == KOPS_SCAN_SUM) return work == KOPS_F64 ? 2 : 1;
    return work == KOPS_I64 || op == KOPS_SCAN_MIN || op == KOPS_SCAN_MAX ? 1 : 2;
}

#endif
