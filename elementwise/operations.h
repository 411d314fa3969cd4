/* The table of elementwise operations, from which both back ends make their kernels and the parser
 * its functions. */
#ifndef KOPS_ELEMENTWISE_OPERATIONS_H
#define KOPS_ELEMENTWISE_OPERATIONS_H

#include "tensor/dtype.h"

enum {
    KOPS_FLOATING = 1 << 0, /* its work is floating, whatever the inputs */
    KOPS_BITWISE = 1 << 1,  /* it refuses floating work */
    KOPS_TESTS = 1 << 2,    /* its function gives a mask, which stands for 1 or 0 */
    KOPS_CHOOSES = 1 << 3,  /* its first input is a condition, with no say in the compute type */

    /* The rest only make it faster. */
    KOPS_WRAPS = 1 << 4,     /* the low bits of an integer result need only those of the inputs */
    KOPS_CLOSED = 1 << 5,    /* an integer dtype that holds the inputs holds the result */
    KOPS_COMMUTES = 1 << 6,  /* its two inputs may change places */
    KOPS_FOR_BOOLS = 1 << 7, /* it has a kernel for bool arrays */
    KOPS_FOR_REALS = 1 << 8, /* it is too rare on narrow integers to have kernels for them */
    KOPS_HOT = 1 << 9,       /* it is common enough for unrolled loops */
    KOPS_IN_FORMULAS = 1 << 10, /* only formulas have it */
    KOPS_ON_SIGN = 1 << 11,     /* it changes only the sign bit of a floating value */
    KOPS_FOR_HALVES = 1 << 12,  /* it has kernels for f16 and bf16, although it is not light */

    KOPS_LOGIC = KOPS_TESTS | KOPS_FOR_BOOLS,
    KOPS_BITS = KOPS_BITWISE | KOPS_WRAPS | KOPS_CLOSED | KOPS_COMMUTES | KOPS_FOR_BOOLS
};

/* X(name, function, inputs, cost, traits). The function is in lanewise.h or simd/math.h.
 *
 * A light operation, of a few instructions, has a cost of 0: it gets a kernel for each dtype, and
 * formulas keep its operands in registers. Any other is compiled once for each compute type, and
 * its cost is its time on one vector, as a number of vectors moved through the L2 cache. */
// clang-format off
#define KOPS_EACH_PUBLIC_OPERATION(X)                                                     \
    X(NEG,         lane_neg,         1,  0, KOPS_WRAPS | KOPS_ON_SIGN)                    \
    X(ABS,         lane_abs,         1,  0, KOPS_ON_SIGN)                                 \
    X(SIGN,        lane_sign,        1,  0, KOPS_CLOSED)                                  \
    X(SQUARE,      lane_square,      1,  0, KOPS_WRAPS)                                   \
    X(RELU,        lane_relu,        1,  0, KOPS_CLOSED)                                  \
    X(FLOOR,       lane_floor,       1,  0, KOPS_FOR_REALS)                               \
    X(CEIL,        lane_ceil,        1,  0, KOPS_FOR_REALS)                               \
    X(TRUNC,       lane_trunc,       1,  0, KOPS_FOR_REALS)                               \
    X(RINT,        lane_rint,        1,  0, KOPS_FOR_REALS)                               \
    X(ISNAN,       vec_is_nan,       1,  0, KOPS_TESTS | KOPS_FOR_REALS)                  \
    X(ISFINITE,    lane_isfinite,    1,  0, KOPS_TESTS | KOPS_FOR_REALS)                  \
    X(NOT,         lane_not,         1,  0, KOPS_LOGIC)                                   \
    X(BIT_NOT,     lane_bit_not,     1,  0, KOPS_BITWISE | KOPS_WRAPS)                    \
    X(RECIPROCAL,  vec_reciprocal,   1,  2, KOPS_FLOATING | KOPS_FOR_HALVES)              \
    X(SQRT,        vec_sqrt,         1,  4, KOPS_FLOATING | KOPS_FOR_HALVES)              \
    X(RSQRT,       vec_rsqrt,        1,  6, KOPS_FLOATING)                                \
    X(EXP,         vec_exp,          1,  5, KOPS_FLOATING)                                \
    X(EXPM1,       vec_expm1,        1,  7, KOPS_FLOATING)                                \
    X(LOG,         vec_log,          1,  7, KOPS_FLOATING)                                \
    X(LOG1P,       vec_log1p,        1,  9, KOPS_FLOATING)                                \
    X(SIN,         vec_sin,          1,  9, KOPS_FLOATING)                                \
    X(COS,         vec_cos,          1,  9, KOPS_FLOATING)                                \
    X(TANH,        vec_tanh,         1,  9, KOPS_FLOATING)                                \
    X(ERF,         vec_erf,          1, 10, KOPS_FLOATING)                                \
    X(SIGMOID,     vec_sigmoid,      1,  8, KOPS_FLOATING)                                \
    X(SILU,        vec_silu,         1,  8, KOPS_FLOATING)                                \
    X(GELU,        vec_gelu,         1, 12, KOPS_FLOATING)                                \
    X(GELU_TANH,   vec_gelu_tanh,    1, 10, KOPS_FLOATING)                                \
    X(ADD,         vec_add,          2,  0, KOPS_WRAPS | KOPS_COMMUTES | KOPS_HOT)        \
    X(SUB,         vec_sub,          2,  0, KOPS_WRAPS | KOPS_HOT)                        \
    X(MUL,         vec_mul,          2,  0, KOPS_WRAPS | KOPS_COMMUTES | KOPS_HOT)        \
    X(FLOOR_DIV,   lane_floor_div,   2, 12, 0)                                            \
    X(MOD,         lane_mod,         2, 12, 0)                                            \
    X(MINIMUM,     vec_minimum,      2,  0, KOPS_CLOSED | KOPS_COMMUTES)                  \
    X(MAXIMUM,     vec_maximum,      2,  0, KOPS_CLOSED | KOPS_COMMUTES)                  \
    X(EQ,          vec_equal,        2,  0, KOPS_LOGIC | KOPS_COMMUTES)                   \
    X(NE,          lane_ne,          2,  0, KOPS_LOGIC | KOPS_COMMUTES)                   \
    X(LT,          vec_less,         2,  0, KOPS_TESTS)                                   \
    X(LE,          vec_less_equal,   2,  0, KOPS_TESTS)                                   \
    X(GT,          lane_gt,          2,  0, KOPS_TESTS)                                   \
    X(GE,          lane_ge,          2,  0, KOPS_TESTS)                                   \
    X(AND,         lane_and,         2,  0, KOPS_LOGIC | KOPS_COMMUTES)                   \
    X(OR,          lane_or,          2,  0, KOPS_LOGIC | KOPS_COMMUTES)                   \
    X(BIT_AND,     lane_bit_and,     2,  0, KOPS_BITS)                                    \
    X(BIT_OR,      lane_bit_or,      2,  0, KOPS_BITS)                                    \
    X(BIT_XOR,     lane_bit_xor,     2,  0, KOPS_BITS)                                    \
    X(SHIFT_LEFT,  lane_shift_left,  2,  0, KOPS_BITWISE)                                 \
    X(SHIFT_RIGHT, lane_shift_right, 2,  0, KOPS_BITWISE | KOPS_CLOSED)                   \
    X(DIV,         vec_div,          2,  0, KOPS_FLOATING)                                \
    X(POW,         vec_pow,          2, 24, KOPS_FLOATING)                                \
    X(ATAN2,       vec_atan2,        2, 16, KOPS_FLOATING)                                \
    X(HYPOT,       vec_hypot,        2, 10, KOPS_FLOATING)                                \
    X(FMIN,        lane_fmin,        2,  2, KOPS_FLOATING)                                \
    X(FMAX,        lane_fmax,        2,  2, KOPS_FLOATING)                                \
    X(FMA,         vec_fma,          3,  0, KOPS_WRAPS | KOPS_HOT)                        \
    X(WHERE,       lane_where,       3,  0, KOPS_CHOOSES | KOPS_WRAPS | KOPS_CLOSED)      \
    X(CLAMP,       lane_clamp,       3,  0, KOPS_CLOSED)                                  \
    X(LERP,        vec_lerp,         3,  2, KOPS_FLOATING)

#define KOPS_EACH_OPERATION(X)                                                            \
    KOPS_EACH_PUBLIC_OPERATION(X)                                                         \
    X(COPY,        lane_copy,        1,  0, KOPS_IN_FORMULAS)                             \
    X(ADD_PRODUCT, lane_add_product, 3,  0, KOPS_IN_FORMULAS)                             \
    X(SUB_PRODUCT, lane_sub_product, 3,  0, KOPS_IN_FORMULAS)
// clang-format on

/* A row of the table. Unlike kops_op, these have no gaps. */
#define KOPS_OPERATION_ID(name, ...) KOPS_DO_##name,
typedef enum kops_operation {
    KOPS_EACH_OPERATION(KOPS_OPERATION_ID) KOPS_OPERATIONS
} kops_operation;

typedef struct kops_operation_facts {
    uint8_t inputs, cost;
    uint16_t traits;
} kops_operation_facts;

#define KOPS_OPERATION_FACTS(name, function, inputs, cost, traits) {inputs, cost, traits},
static inline kops_operation_facts kops_facts_of(kops_operation op) {
    static const kops_operation_facts facts[] = {KOPS_EACH_OPERATION(KOPS_OPERATION_FACTS)};
    return facts[op];
}

static inline bool kops_has_trait(kops_operation op, unsigned trait) {
    return kops_facts_of(op).traits & trait;
}

/* KOPS_OPERATIONS for a value that is no operation. */
#define KOPS_OPERATION_CASE(name, ...) \
    case KOPS_OP_##name: return KOPS_DO_##name;
static inline kops_operation kops_operation_of(kops_op op) {
    switch (op) {
        KOPS_EACH_PUBLIC_OPERATION(KOPS_OPERATION_CASE)
    default: return KOPS_OPERATIONS;
    }
}

/* In capitals, as after KOPS_OP_. */
#define KOPS_OPERATION_NAME(name, ...) #name,
static inline const char *kops_operation_name(kops_operation op) {
    static const char *const names[] = {KOPS_EACH_OPERATION(KOPS_OPERATION_NAME)};
    return names[op];
}

/* Whether an operation with these traits has a meaning in lanes of a type. A constant. */
#define KOPS_WORKS_IN(type, traits) \
    (!((traits) & ((type) >= KOPS_F16 ? KOPS_BITWISE : KOPS_FLOATING)))

/* Calls a row's function on as many of a, b and c as it takes. */
#define KOPS_CALL(function, inputs, type, a, b, c) KOPS_CALL_##inputs(function, type, a, b, c)
#define KOPS_CALL_1(function, type, a, b, c) function(type, a)
#define KOPS_CALL_2(function, type, a, b, c) function(type, a, b)
#define KOPS_CALL_3(function, type, a, b, c) function(type, a, b, c)

#endif
