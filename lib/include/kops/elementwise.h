/* Elementwise operations and formulas. */
#ifndef KOPS_ELEMENTWISE_H
#define KOPS_ELEMENTWISE_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Operations that other calls take by name. */
typedef enum kops_op { KOPS_OP_NONE = 0 } kops_op;

/* Fills, converts, changes layout, or moves between devices. It has no compute type: each value is
 * rounded once, straight to the output's dtype. */
kops_status kops_copy(kops_context *ctx, const kops_tensor *out, const kops_tensor *x);

/* a + alpha * b as one fused multiply-add in the compute type. With integer inputs, a whole alpha
 * that fits int64 is an integer; any other alpha makes the work floating. */
kops_status kops_add(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, double alpha);
kops_status kops_mul(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b);

/* A formula that kops_expr_reduce evaluates in one pass, with no temporary arrays:
 *     kops_expr_create(&e, "a, b", "(a - b) * (a - b)");
 * It has +, - and * with C's precedence, signs, parentheses, decimal literals, inf, nan and pi.
 * Inputs' names must differ, and hide built-in ones. Letter case matters only between names that
 * differ in nothing else. The whole formula has one compute type, floating if any input or literal
 * (one with a point or an exponent) is, and each step is rounded as written.
 * Limits: 16 inputs, 4,096 characters, 64 levels of nesting. Errors give the column, from 1. */
typedef struct kops_expr kops_expr;

kops_status kops_expr_create(kops_expr **out, const char *names, const char *formula);
void kops_expr_destroy(kops_expr *expr);

#ifdef __cplusplus
}
#endif
#endif
