/* The operations that kernels know, and the steps and limits of formulas. */
#ifndef KOPS_ELEMENTWISE_OPERATIONS_H
#define KOPS_ELEMENTWISE_OPERATIONS_H

typedef enum kops_binary_op {
    KOPS_BINARY_ADD,
    KOPS_BINARY_SUB,
    KOPS_BINARY_MUL,
    KOPS_BINARY_ADD_SCALED, /* a + alpha * b, fused */
    KOPS_BINARY_COUNT
} kops_binary_op;

enum {
    KOPS_EXPR_CHARACTERS = 4096,
    KOPS_EXPR_NESTING = 64,
    /* Each level can hold back a sum's and a product's left side. The innermost has one more. */
    KOPS_EXPR_DEPTH = 2 * (KOPS_EXPR_NESTING + 1) + 2
};

typedef enum kops_step_kind { KOPS_STEP_INPUT, KOPS_STEP_LITERAL, KOPS_STEP_BINARY } kops_step_kind;

#endif
