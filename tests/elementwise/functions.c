/* True values, bounds and inputs for the tests of floating functions. */
#include "tests/elementwise/functions.h"

const kops_dtype both_types[] = {KOPS_F32, KOPS_F64};

bool is_function(kops_op op) {
    return is_always_floating(op) ? op != KOPS_OP_DIV
                                  : op == KOPS_OP_MOD || op == KOPS_OP_FLOOR_DIV;
}

/* ---- True values and bounds ------------------------------------------------------------------ */

static bool is_gelu(kops_op op) {
    return op == KOPS_OP_GELU || op == KOPS_OP_GELU_TANH;
}

static real floor_of_quotient(real a, real b) {
    if (b == 0) return a / b;
    const real rest = fmodl(a, b), toward_zero = rintl((a - rest) / b);
    return copysignl(toward_zero - (rest != 0 && (rest < 0) != (b < 0)), a / b);
}

real true_value(kops_op op, const real *x) {
    if (x[0] == -INFINITY && (is_gelu(op) || op == KOPS_OP_SILU)) return -0.0L;
    switch (op) {
    case KOPS_OP_RECIPROCAL: return 1 / x[0];
    case KOPS_OP_SQRT: return sqrtl(x[0]);
    case KOPS_OP_FLOOR_DIV: return floor_of_quotient(x[0], x[1]);
    case KOPS_OP_POW: /* glibc's powl on x86 takes -2^63 for an odd number */
        return isinf(x[0]) ? pow((double)x[0], (double)x[1]) : powl(x[0], x[1]);
    case KOPS_OP_LERP: return x[2] == 0 ? x[0] : x[2] == 1 ? x[1] : result_of(op, KOPS_F64, x);
    default: return result_of(op, KOPS_F64, x);
    }
}

real bound_of(kops_op op) {
    if (is_gelu(op) || op == KOPS_OP_SIGMOID || op == KOPS_OP_SILU) return 4;
    return is_exact(op, KOPS_F64) || op == KOPS_OP_FLOOR_DIV ? 0.5 : 2;
}

real unit_of(kops_op op, kops_dtype work, const real *x, real value) {
    const real size = op == KOPS_OP_LERP ? fmaxl(fabsl(x[0]), fabsl(x[1])) : fabsl(value);
    const real last_place =
        size != 0 ? ldexpl(epsilon_of(work), ilogbl(fminl(size, most_of(work)))) : 0;
    const real t = is_gelu(op) && x[0] < 0 ? fminl(-x[0], 100) : 0;
    return fmaxl(last_place, tiniest_of(work)) * (1 + t * t);
}

/* In units. On x86, long double has only eleven bits more than f64. */
static const real oracle_error = 0.01L;

/* Where the answer is a limit or is fixed by C's Annex F, and so has no error but its rounding. */
static bool is_special(kops_op op, const real *x) {
    if (op == KOPS_OP_LERP) return x[2] == 0 || x[2] == 1;
    for (int i = 0; i < inputs_of(op); i++)
        if (x[i] == 0 || isinf(x[i])) return true;
    return x[0] == 1 && (op == KOPS_OP_LOG || op == KOPS_OP_POW);
}

static bool stays_within_one(kops_op op) {
    return op == KOPS_OP_SIN || op == KOPS_OP_COS || op == KOPS_OP_TANH || op == KOPS_OP_ERF ||
           op == KOPS_OP_SIGMOID;
}

range allowed_for(kops_op op, kops_dtype dtype, kops_dtype work, const real *x) {
    const real value = true_value(op, x);
    if (!isfinite(value) || is_special(op, x) || (value == 0 && op != KOPS_OP_LERP))
        return stored(dtype, work, value);
    const real error = (bound_of(op) + oracle_error) * unit_of(op, work, x, value);
    range r = stored_within(dtype, value, error);
    /* Rounding the ends must not widen the range. */
    if (dtype == work && isfinite(r.least)) r.least = fmaxl(r.least, value - error);
    if (dtype == work && isfinite(r.most)) r.most = fminl(r.most, value + error);
    if (stays_within_one(op)) r = (range){fmaxl(r.least, -1), fminl(r.most, 1)};
    return r;
}

/* ---- Inputs. They take only arithmetic that is exactly specified, and no libm function that
 * rounds. -------------------------------------------------------------------------------------- */

static int whole_in(GRand *source, int least, int most) {
    return least + (int)(g_rand_int(source) % (unsigned)(most - least + 1));
}

static double real_in(GRand *source, double least, double most) {
    const double high = g_rand_int(source), low = g_rand_int(source);
    return least + (most - least) * (high + low * 0x1p-32) * 0x1p-32;
}

/* Of either sign, with an exponent in this range. */
static double in_binades(GRand *source, int least, int most) {
    const double fraction = real_in(source, 1, 2);
    const double size = ldexp(fraction, whole_in(source, least, most));
    return whole_in(source, 0, 1) ? size : -size;
}

static double draw(GRand *source, kops_dtype dtype) {
    const bool wide = dtype == KOPS_F64;
    switch (whole_in(source, 0, 11)) {
    case 0: return wide ? in_binades(source, -1075, 1023) : in_binades(source, -150, 127);
    case 1: return in_binades(source, -60, 50);
    case 2: return in_binades(source, -5, 1);
    case 3: return 1 + in_binades(source, wide ? -53 : -24, -1);
    case 4: return -1 + in_binades(source, wide ? -53 : -24, -1);
    case 5: return real_in(source, -1, 1);
    case 6: return real_in(source, -7, 7);
    case 7: return real_in(source, -40, 20); /* where tails fade */
    case 8: return wide ? real_in(source, -760, -700) : real_in(source, -115, -80);
    case 9: return wide ? real_in(source, -711, 711) : real_in(source, -90, 90);
    case 10: return rint(in_binades(source, 0, wide ? 50 : 22)) * M_PI_2;
    default: return whole_in(source, -40, 40) / 2.0;
    }
}

/* A power of x anywhere from underflow to overflow, by a rough logarithm. */
static double draw_exponent(GRand *source, kops_dtype dtype, double x) {
    int e;
    const double m = frexp(x * M_SQRT2, &e) * M_SQRT2;
    const double rough_log = (e - 1) * M_LN2 + 2 * (m - 1) / (m + 1);
    return real_in(source, -1.1, 1.05) * (dtype == KOPS_F64 ? 710 : 89) / rough_log;
}

static void draw_inputs(GRand *source, kops_op op, kops_dtype dtype, double *x) {
    x[0] = (double)rounded(dtype, draw(source, dtype));
    if (inputs_of(op) == 1) return;
    x[1] = draw(source, dtype);
    x[2] = fabs(in_binades(source, -4, -1));
    if (whole_in(source, 0, 1)) return;
    if (op == KOPS_OP_POW && x[0] != 0)
        x[0] = fabs(x[0]), x[1] = draw_exponent(source, dtype, x[0]);
    else if (op == KOPS_OP_MOD || op == KOPS_OP_FLOOR_DIV) /* a quotient that is nearly whole */
        x[1] = x[0] / rint(in_binades(source, 0, dtype == KOPS_F64 ? 56 : 27));
    else
        x[1] = x[0] * in_binades(source, -3, 2);
}

function_call blank_call(const meaning *f, kops_dtype dtype, int64_t n) {
    function_call call = {.f = f};
    for (int i = 0; i <= inputs_of(f->op); i++) call.x[i] = array(dtype, SHAPE(n), DENSE);
    return call;
}

function_call drawn_call(const meaning *f, kops_dtype dtype, int64_t n, uint32_t seed) {
    const function_call call = blank_call(f, dtype, n);
    g_autoptr(GRand) source = g_rand_new_with_seed(seed);
    for (int64_t index = 0; index < n; index++) {
        double x[3] = {0};
        draw_inputs(source, f->op, dtype, x);
        for (int i = 0; i < COUNT(x) && i < inputs_of(f->op); i++) set(&call.x[i + 1], index, x[i]);
    }
    return call;
}

void inputs_at(const function_call *call, int64_t index, real *x) {
    for (int i = 0; i < 3; i++) x[i] = i < inputs_of(call->f->op) ? get(&call->x[i + 1], index) : 0;
}

/* ---- Running --------------------------------------------------------------------------------- */

static kops_status make_call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    return call_op(ctx, ((const meaning *)c->data)->op, placed);
}

void run_call(const function_call *call, const range *expected) {
    run_case(&(test_case){.label = call->f->name,
                          .operands = call->x,
                          .count = 1 + inputs_of(call->f->op),
                          .outputs = 1,
                          .call = make_call,
                          .expected = expected,
                          .data = call->f});
}
