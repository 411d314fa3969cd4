/* The oracle for operations. */
#include "tests/elementwise/meanings.h"

// clang-format off
#define F(NAME, text) {.op = KOPS_OP_##NAME, .name = (text)}
#define S(NAME, text, symbol, binding) {KOPS_OP_##NAME, binding, text, symbol}
const meaning meanings[] = {
    S(NEG, "neg", "-", 12), F(ABS, "abs"), F(SIGN, "sign"), F(SQUARE, "square"), F(RELU, "relu"),
    F(FLOOR, "floor"), F(CEIL, "ceil"), F(TRUNC, "trunc"), F(RINT, "rint"), F(ISNAN, "isnan"),
    F(ISFINITE, "isfinite"), S(NOT, "not", "!", 12), S(BIT_NOT, "bit_not", "~", 12),
    F(RECIPROCAL, "reciprocal"), F(SQRT, "sqrt"), F(RSQRT, "rsqrt"), F(EXP, "exp"),
    F(EXPM1, "expm1"), F(LOG, "log"), F(LOG1P, "log1p"), F(SIN, "sin"), F(COS, "cos"),
    F(TANH, "tanh"), F(ERF, "erf"), F(SIGMOID, "sigmoid"), F(SILU, "silu"), F(GELU, "gelu"),
    F(GELU_TANH, "gelu_tanh"),
    S(ADD, "add", "+", 10), S(SUB, "sub", "-", 10), S(MUL, "mul", "*", 11),
    F(FLOOR_DIV, "floor_div"), S(MOD, "mod", "%", 11), F(MINIMUM, "minimum"), F(MAXIMUM, "maximum"),
    S(EQ, "eq", "==", 7), S(NE, "ne", "!=", 7), S(LT, "lt", "<", 8), S(LE, "le", "<=", 8),
    S(GT, "gt", ">", 8), S(GE, "ge", ">=", 8), S(AND, "and", "&&", 3), S(OR, "or", "||", 2),
    S(BIT_AND, "bit_and", "&", 6), S(BIT_OR, "bit_or", "|", 4), S(BIT_XOR, "bit_xor", "^", 5),
    S(SHIFT_LEFT, "shift_left", "<<", 9), S(SHIFT_RIGHT, "shift_right", ">>", 9),
    S(DIV, "div", "/", 11), S(POW, "pow", "**", 13), F(ATAN2, "atan2"), F(HYPOT, "hypot"),
    F(FMIN, "fmin"), F(FMAX, "fmax"),
    F(FMA, "fma"), S(WHERE, "where", "?", 1), F(CLAMP, "clamp"), F(LERP, "lerp")};
// clang-format on

int inputs_of(kops_op op) {
    return (int)op / 100;
}

bool is_always_floating(kops_op op) {
    return op % 100 >= 50;
}

bool is_bitwise(kops_op op) {
    return op == KOPS_OP_BIT_NOT || (op >= KOPS_OP_BIT_AND && op <= KOPS_OP_SHIFT_RIGHT);
}

bool is_exact(kops_op op, kops_dtype work) {
    if (op == KOPS_OP_FLOOR_DIV) return work == KOPS_I64;
    return !is_always_floating(op) || op == KOPS_OP_RECIPROCAL || op == KOPS_OP_SQRT ||
           op == KOPS_OP_DIV || op == KOPS_OP_FMIN || op == KOPS_OP_FMAX;
}

static real lesser(real a, real b) {
    return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
}

static real greater(real a, real b) {
    return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
}

static real gate(real x) {
    return 1 / (1 + expl(-x));
}

static real close_result(kops_op op, real a, real b, real c) {
    switch (op) {
    case KOPS_OP_RSQRT: return 1 / sqrtl(a);
    case KOPS_OP_EXP: return expl(a);
    case KOPS_OP_EXPM1: return expm1l(a);
    case KOPS_OP_LOG: return logl(a);
    case KOPS_OP_LOG1P: return log1pl(a);
    case KOPS_OP_SIN: return sinl(a);
    case KOPS_OP_COS: return cosl(a);
    case KOPS_OP_TANH: return tanhl(a);
    case KOPS_OP_ERF: return erfl(a);
    case KOPS_OP_SIGMOID: return gate(a);
    case KOPS_OP_SILU: return a * gate(a);
    case KOPS_OP_GELU: return a * erfcl(-a / sqrtl(2)) / 2;
    case KOPS_OP_GELU_TANH: return a * gate(sqrtl(8 / M_PIl) * (a + 0.044715L * a * a * a));
    case KOPS_OP_FLOOR_DIV: return floorl(a / b);
    case KOPS_OP_POW: return powl(a, b);
    case KOPS_OP_ATAN2: return atan2l(a, b);
    case KOPS_OP_HYPOT: return hypotl(a, b);
    default: return a * (1 - c) + b * c;
    }
}

static int64_t integer_result(kops_op op, __int128 a, __int128 b) {
    const __int128 rest = b ? (a % b + b) % b : 0;
    const bool within = b >= 0 && b < 64;
    switch (op) {
    case KOPS_OP_NEG: return (int64_t)-a;
    case KOPS_OP_ABS: return (int64_t)(a < 0 ? -a : a);
    case KOPS_OP_BIT_NOT: return (int64_t)~a;
    case KOPS_OP_FLOOR_DIV: return b ? (int64_t)((a - rest) / b) : 0;
    case KOPS_OP_MOD: return (int64_t)rest;
    case KOPS_OP_BIT_AND: return (int64_t)(a & b);
    case KOPS_OP_BIT_OR: return (int64_t)(a | b);
    case KOPS_OP_BIT_XOR: return (int64_t)(a ^ b);
    case KOPS_OP_SHIFT_LEFT: return within ? (int64_t)(a * ((__int128)1 << b)) : 0;
    default: return (int64_t)(a >> (within ? b : 64));
    }
}

/* Of these results, one that is rounded to f64 first still rounds to the right f32. */
static double floating_result(kops_op op, double a, double b) {
    switch (op) {
    case KOPS_OP_NEG: return -a;
    case KOPS_OP_ABS: return fabs(a);
    case KOPS_OP_RECIPROCAL: return 1 / a;
    case KOPS_OP_SQRT: return sqrt(a);
    case KOPS_OP_DIV: return a / b;
    default: {
        const double rest = fmod(a, b);
        return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
    }
    }
}

real result_of(kops_op op, kops_dtype work, const real *x) {
    const real a = x[0], b = inputs_of(op) > 1 ? x[1] : 0, c = inputs_of(op) > 2 ? x[2] : 0;
    if (!is_exact(op, work)) return close_result(op, a, b, c);
    switch (op) {
    case KOPS_OP_SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
    case KOPS_OP_SQUARE: return fused(work, -0.0, a, a);
    case KOPS_OP_RELU: return greater(a, 0);
    case KOPS_OP_FLOOR: return floorl(a);
    case KOPS_OP_CEIL: return ceill(a);
    case KOPS_OP_TRUNC: return truncl(a);
    case KOPS_OP_RINT: return rintl(a);
    case KOPS_OP_ISNAN: return isnan(a) != 0;
    case KOPS_OP_ISFINITE: return isfinite(a) != 0;
    case KOPS_OP_NOT: return a == 0;
    case KOPS_OP_ADD: return fused(work, a, 1, b);
    case KOPS_OP_SUB: return fused(work, a, -1, b);
    case KOPS_OP_MUL: return fused(work, -0.0, a, b);
    case KOPS_OP_MINIMUM: return lesser(a, b);
    case KOPS_OP_MAXIMUM: return greater(a, b);
    case KOPS_OP_FMIN: return isnan(a) ? b : isnan(b) ? a : lesser(a, b);
    case KOPS_OP_FMAX: return isnan(a) ? b : isnan(b) ? a : greater(a, b);
    case KOPS_OP_EQ: return a == b;
    case KOPS_OP_NE: return a != b;
    case KOPS_OP_LT: return a < b;
    case KOPS_OP_LE: return a <= b;
    case KOPS_OP_GT: return a > b;
    case KOPS_OP_GE: return a >= b;
    case KOPS_OP_AND: return a != 0 && b != 0;
    case KOPS_OP_OR: return a != 0 || b != 0;
    case KOPS_OP_FMA: return fused(work, c, a, b);
    case KOPS_OP_WHERE: return a != 0 ? b : c;
    case KOPS_OP_CLAMP: return lesser(greater(a, b), c);
    default:
        if (work == KOPS_I64) return integer_result(op, (int64_t)a, (int64_t)b);
        return rounded(work, floating_result(op, (double)a, (double)b));
    }
}

kops_status call_op(kops_context *ctx, kops_op op, const kops_tensor *x) {
    if (inputs_of(op) == 1) return kops_unary(ctx, op, x, x + 1);
    return inputs_of(op) == 2 ? kops_binary(ctx, op, x, x + 1, x + 2)
                              : kops_ternary(ctx, op, x, x + 1, x + 2, x + 3);
}
