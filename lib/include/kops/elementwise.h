/* Elementwise operations and formulas. */
#ifndef KOPS_ELEMENTWISE_H
#define KOPS_ELEMENTWISE_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Errors, in ULP of the compute type: 0.5 for arithmetic, fma, sqrt and reciprocal; 4 for sigmoid
 * and silu; 4 for both gelus, or 4 + 4x^2 where x < 0; 2 for the other (F) functions (lerp: of the
 * larger of a and b, for c in [0, 1]). Special values follow C's Annex F, or else the function's
 * limit. An element's result never depends on its position or on the strides. */
// clang-format off
typedef enum kops_op {
    KOPS_OP_NONE = 0,

    KOPS_OP_NEG = 100, KOPS_OP_ABS, KOPS_OP_SIGN, KOPS_OP_SQUARE, KOPS_OP_RELU,
    KOPS_OP_FLOOR, KOPS_OP_CEIL, KOPS_OP_TRUNC, KOPS_OP_RINT,
    KOPS_OP_ISNAN, KOPS_OP_ISFINITE, KOPS_OP_NOT, KOPS_OP_BIT_NOT,
    /* (F) */
    KOPS_OP_RECIPROCAL = 150, KOPS_OP_SQRT, KOPS_OP_RSQRT, KOPS_OP_EXP, KOPS_OP_EXPM1,
    KOPS_OP_LOG, KOPS_OP_LOG1P, KOPS_OP_SIN, KOPS_OP_COS, KOPS_OP_TANH, KOPS_OP_ERF,
    KOPS_OP_SIGMOID, KOPS_OP_SILU, KOPS_OP_GELU,
    KOPS_OP_GELU_TANH, /* x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3))) */

    /* Sign, relu, minimum, maximum and clamp pass NaN on, and -0 is below +0. Floor-div and mod
     * follow NumPy: an integer divisor of 0 gives 0. A shift count outside 0..63 shifts everything
     * out, and right shifts keep the sign. Bit operations and shifts refuse floating work. They
     * work in int64 like the rest, so it takes KOPS_OP_NOT to negate a bool. */
    KOPS_OP_ADD = 200, KOPS_OP_SUB, KOPS_OP_MUL, KOPS_OP_FLOOR_DIV, KOPS_OP_MOD,
    KOPS_OP_MINIMUM, KOPS_OP_MAXIMUM,
    KOPS_OP_EQ, KOPS_OP_NE, KOPS_OP_LT, KOPS_OP_LE, KOPS_OP_GT, KOPS_OP_GE,
    KOPS_OP_AND, KOPS_OP_OR,
    KOPS_OP_BIT_AND, KOPS_OP_BIT_OR, KOPS_OP_BIT_XOR, KOPS_OP_SHIFT_LEFT, KOPS_OP_SHIFT_RIGHT,
    /* (F) */
    KOPS_OP_DIV = 250, KOPS_OP_POW, KOPS_OP_ATAN2, KOPS_OP_HYPOT,
    KOPS_OP_FMIN, KOPS_OP_FMAX, /* as minimum and maximum, but NaN loses to a number; exact */

    KOPS_OP_FMA = 300, /* a * b + c */
    KOPS_OP_WHERE,     /* a ? b : c; a has no say in the compute type */
    KOPS_OP_CLAMP,     /* minimum(maximum(a, b), c) */
    /* (F) */
    KOPS_OP_LERP = 350 /* from a to b by c, exact at c = 0 and c = 1 */
} kops_op;
// clang-format on

/* Fills, converts, changes layout, or moves between devices. It has no compute type: each value is
 * rounded once, straight to the output's dtype. */
kops_status kops_copy(kops_context *ctx, const kops_tensor *out, const kops_tensor *x);

/* NumPy's take, converting as kops_copy does. An index that is negative or past the axis is
 * refused on the host, and gives zeros on a GPU. */
kops_status kops_take(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                      const kops_tensor *indices, int axis);

/* a + alpha * b as one fused multiply-add in the compute type. With integer inputs, a whole alpha
 * that fits int64 is an integer; any other alpha makes the work floating. */
kops_status kops_add(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, double alpha);
kops_status kops_mul(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b);

kops_status kops_unary(kops_context *ctx, kops_op op, const kops_tensor *out, const kops_tensor *x);
kops_status kops_binary(kops_context *ctx, kops_op op, const kops_tensor *out, const kops_tensor *a,
                        const kops_tensor *b);
kops_status kops_ternary(kops_context *ctx, kops_op op, const kops_tensor *out,
                         const kops_tensor *a, const kops_tensor *b, const kops_tensor *c);

/* A formula evaluated in one pass, with no temporary arrays:
 *     kops_expr_create(&e, "a, b", "a * b + exp(-a * a)");
 * It has C's operators and precedence, with ** for pow (binding as in Python) and / and % as
 * KOPS_OP_DIV and KOPS_OP_MOD; decimal literals, inf, nan and pi; and each kops_op as a function
 * under its lower-case name. Inputs' names must differ, and hide built-in ones. Letter case matters
 * only between names that differ in nothing else. The whole formula has one compute type, floating
 * if any input, step or literal (one with a point or an exponent) is, and each step is rounded as
 * written.
 * Limits: 16 inputs, 4,096 characters, 64 levels of nesting. Errors give the column, from 1. */
typedef struct kops_expr kops_expr;

kops_status kops_expr_create(kops_expr **out, const char *names, const char *formula);
void kops_expr_destroy(kops_expr *expr);
kops_status kops_expr_eval(kops_context *ctx, const kops_expr *expr, const kops_tensor *out,
                           const kops_tensor *inputs, int count);

#ifdef __cplusplus
}
#endif
#endif
