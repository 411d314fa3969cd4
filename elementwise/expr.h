/* A formula, as a program for a stack machine. */
#ifndef KOPS_ELEMENTWISE_EXPR_H
#define KOPS_ELEMENTWISE_EXPR_H

#include "elementwise/elementwise.h"
#include "runtime/text.h"
#include "tensor/plan.h"

/* A literal is rounded once to each compute type, since the type is known only at the call. */
typedef struct kops_number {
    int64_t i64;
    double f64;
    float f32;
} kops_number;

typedef struct kops_step {
    kops_step_kind kind;
    int input;
    kops_binary_op op;
    kops_number literal;
} kops_step;

struct kops_expr {
    const kops_step *steps;
    int length;
    int inputs;
    int depth;     /* the most values on the stack */
    bool floating; /* a literal is */
};

static inline const void *kops_number_in(const kops_number *literal, kops_dtype work) {
    if (work == KOPS_F32) return &literal->f32;
    return work == KOPS_F64 ? (const void *)&literal->f64 : &literal->i64;
}

/* The formulas "x" and "a * b". */
extern const kops_expr kops_expr_identity, kops_expr_product;

/* Compiles a formula over the given names into `steps`, which has room for two a character. */
kops_status kops_expr_parse(kops_expr *expr, kops_step *steps, const kops_word *names,
                            const char *formula);

/* The name that starts at text; it is empty if none does. */
kops_word kops_read_name(const char *text);

#endif
