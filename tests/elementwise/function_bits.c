/* Floating functions give the same bits on every code path, processor and GPU, in every lane. */
#include "tests/elementwise/functions.h"

/* Of the results for seed 1, in f32 and in f64. A change of method changes these, and with them
 * the results of users who rely on reproducible mode. */
static const struct {
    const char *name;
    uint32_t sums[2];
} recorded[] = {
    {"reciprocal", {0xcb6d380b, 0xa736adb3}}, {"sqrt", {0x9dfaf16e, 0xc94cc67f}},
    {"rsqrt", {0xd32f2d6f, 0x45b72552}},      {"exp", {0xe66a90cd, 0x7a0296af}},
    {"expm1", {0xe3a018ae, 0x46d4034c}},      {"log", {0x2b509d47, 0x2cbe1b8e}},
    {"log1p", {0x47630c8b, 0xb67f061e}},      {"sin", {0x36f93d62, 0xa32153bc}},
    {"cos", {0x1f3baef8, 0x033df17f}},        {"tanh", {0x88088a7a, 0x5431bbeb}},
    {"erf", {0x30a37857, 0x18cac679}},        {"sigmoid", {0xdb6b936d, 0x690fb6d6}},
    {"silu", {0x44417bd5, 0xaf6e5c16}},       {"gelu", {0x70040d22, 0x8429d8b3}},
    {"gelu_tanh", {0xedb66fd8, 0x99315a92}},  {"floor_div", {0xf888b63c, 0x41a43a0f}},
    {"mod", {0xd258b863, 0x0af456e0}},        {"pow", {0xf0424b99, 0xd67ab58d}},
    {"atan2", {0xce453e5c, 0x11c8a5be}},      {"hypot", {0x2da9121d, 0xf4ee2169}},
    {"lerp", {0xa04aa368, 0xef3b142c}},       {"fmin", {0xae9f16bb, 0x2f564eae}},
    {"fmax", {0xc474e2f9, 0xb9c06322}},
};

static uint32_t recorded_sum(const meaning *f, kops_dtype dtype) {
    for (int i = 0; i < COUNT(recorded); i++)
        if (g_str_equal(recorded[i].name, f->name)) return recorded[i].sums[dtype == KOPS_F64];
    return 0;
}

/* Makes the call on the host's best path. */
static range *results_of(const function_call *call) {
    SUCCEEDS(call_op(NULL, call->f->op, call->x));
    range *results = temporary(size_of(call->x), sizeof *results);
    for (int64_t i = 0; i < size_of(call->x); i++) results[i] = exactly(get(call->x, i));
    return results;
}

/* All NaNs count as one. */
static uint32_t checksum(const range *results, int64_t n) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < n; i++) {
        const double x = (double)results[i].least;
        uint64_t bits = 1;
        if (!isnan(x)) memcpy(&bits, &x, sizeof x);
        sum = (sum ^ bits) * 0x9e3779b97f4a7c15;
        sum ^= sum >> 32;
    }
    return (uint32_t)sum;
}

TEST("/elementwise/functions/give-the-recorded-bits-everywhere") {
    enum { N = 2000 };
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, both_types) {
        function_call call = drawn_call(f, *dtype, N, 1);
        const range *results = results_of(&call);
        if (checksum(results, N) != recorded_sum(f, *dtype))
            fail("%s in %s has the checksum 0x%08x", f->name, dtype_name(*dtype),
                 checksum(results, N));
        call.x[0] = array(*dtype, SHAPE(N), DENSE);
        run_call(&call, results);
        release_all();
    }
}

/* Runs of one input make whole vectors take the quick way or the rare one, where in the first
 * call they were mixed. */
TEST("/elementwise/functions/ignore-the-other-lanes") {
    enum { RUN = 33 };
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, both_types) {
        const int64_t n = rounds(300);
        const function_call mixed = drawn_call(f, *dtype, n, (uint32_t)random_bits());
        for (int64_t i = 0; i < n; i += 7) set(&mixed.x[1], i, PICK(((real[]){0, INFINITY, NAN})));
        const range *results = results_of(&mixed);

        const function_call runs = blank_call(f, *dtype, n * RUN);
        range *expected = temporary(n * RUN, sizeof *expected);
        for (int64_t i = 0; i < n * RUN; i++) {
            for (int j = 1; j <= inputs_of(f->op); j++)
                memcpy(element(&runs.x[j], i), element(&mixed.x[j], i / RUN),
                       (size_t)dtype_bytes(*dtype));
            expected[i] = results[i / RUN];
        }
        run_call(&runs, expected);
        release_all();
    }
}

/* A number with few bits set, or few clear, near 2^exponent. */
static real sparse(kops_dtype dtype, int exponent) {
    real x = 1;
    for (int64_t bits = random_in(0, 3); bits > 0; bits--)
        x += ldexpl(one_in(2) ? 1 : -1, (int)random_in(ilogbl(epsilon_of(dtype)), -2));
    return rounded(dtype, ldexpl(one_in(2) ? x : -x, exponent));
}

/* The functions stand on this, and a processor with no such instruction gets it in software. */
TEST("/elementwise/functions/fma-rounds-once-beside-ties-and-at-the-ends-of-the-range") {
    static const meaning f = {.op = KOPS_OP_FMA, .name = "fma"};
    EACH(kops_dtype, dtype, both_types) {
        const int64_t n = rounds(30000);
        const int digits = 1 - ilogbl(epsilon_of(*dtype)), top = ilogbl(most_of(*dtype));
        const function_call call = blank_call(&f, *dtype, n);
        range *expected = temporary(n, sizeof *expected);
        for (int64_t i = 0; i < n; i++) {
            const int scale = PICK(((int[]){0, 0, top, -top, digits - top}));
            const int apart =
                PICK(((int[]){0, digits, -digits, -2 * digits})) + (int)random_in(-2, 2);
            const real a = sparse(*dtype, scale / 2), b = sparse(*dtype, scale - scale / 2);
            const real c = sparse(*dtype, scale + apart);
            set(&call.x[1], i, a), set(&call.x[2], i, b), set(&call.x[3], i, c);
            expected[i] = exactly(fused(*dtype, c, a, b));
        }
        run_call(&call, expected);
    }
}
