/* Calls on more than 2^32 elements: make check-huge. The input is a pattern of bytes whose period
 * does not divide 2^32, so that an index which is cut short gives a wrong value. */
#include "tests/support/support.h"

#include <sys/resource.h>

/* The pattern is 1, 2, ... PERIOD. */
enum { PERIOD = 121, MIDDLE = 61, UNWRITTEN = 0xee };
#define PERIODS ((int64_t)35500000)
#define LENGTH (PERIODS * PERIOD)
_Static_assert(LENGTH > 1LL << 32, "the arrays are too short");

static kops_tensor x, out;

static void repeat(uint8_t *bytes, int64_t period, int64_t length) {
    for (int64_t done = period; done < length; done *= 2)
        memcpy(bytes + done, bytes, (size_t)MIN(done, length - done));
}

/* The arrays are kept from test to test, since fresh pages would take most of the time. */
static void prepare(void) {
    if (!x.data) {
        const int64_t length = LENGTH;
        /* Stacks and arenas count against the limit below, and a large team's would pass it. */
        enum { MOST_THREADS = 16 };
        SUCCEEDS(kops_set_threads(NULL, MIN(kops_get_threads(NULL), MOST_THREADS)));
        /* Scratch that grows with the arrays then fails a call, and not the whole machine. */
        const rlim_t most = 2 * LENGTH + (1 << 30) + (1 << 29);
        g_assert_cmpint(setrlimit(RLIMIT_DATA, &(struct rlimit){most, most}), ==, 0);
        if (kops_alloc(NULL, &x, KOPS_U8, 1, &length, KOPS_HOST) != KOPS_OK ||
            kops_alloc(NULL, &out, KOPS_U8, 1, &length, KOPS_HOST) != KOPS_OK)
            g_error("%s", kops_last_error());
        for (int i = 0; i < PERIOD; i++) ((uint8_t *)x.data)[i] = (uint8_t)(i + 1);
        repeat(x.data, PERIOD, LENGTH);
    }
    memset(out.data, UNWRITTEN, LENGTH);
}

static kops_tensor as_rows(kops_tensor vector) {
    return kops_matrix(vector.data, vector.dtype, PERIODS, PERIOD);
}

/* Checks the first period of out by the formula, and all the rest against that. */
#define REPEATS(period, i, formula)                                                   \
    do {                                                                              \
        const uint8_t *got = out.data;                                                \
        for (int64_t i = 0; i < (period) && !g_test_failed(); i++) /* NOLINT */       \
            g_assert_cmpint(got[i], ==, (uint8_t)(formula));                          \
        g_assert_true(memcmp(got, got + (period), (size_t)(LENGTH - (period))) == 0); \
    } while (0)

static real reduced(kops_reduction op, kops_dtype dtype, kops_tensor input) {
    const kops_tensor result = scalar(dtype, 0);
    SUCCEEDS(kops_reduce(NULL, op, &result, &input, KOPS_ALL_AXES));
    return get(&result, 0);
}

/* ---- Elementwise ----------------------------------------------------------------------------- */

TEST("/huge/elementwise/a-vector-is-added-in-one-piece") {
    prepare();
    SUCCEEDS(kops_add(NULL, &out, &x, &x, 2));
    REPEATS(PERIOD, i, 3 * (i + 1));
}

TEST("/huge/elementwise/a-reversed-vector-is-copied") {
    prepare();
    const kops_tensor reversed = kops_slice(x, 0, LENGTH - 1, LENGTH, -1);
    SUCCEEDS(kops_copy(NULL, &out, &reversed));
    REPEATS(PERIOD, i, PERIOD - i);
}

TEST("/huge/elementwise/a-formula-broadcasts-a-row") {
    prepare();
    kops_expr *expr = NULL;
    SUCCEEDS(kops_expr_create(&expr, "a, b", "a * b + 0.25"));
    const kops_tensor rows = as_rows(out),
                      inputs[] = {as_rows(x), constant_array(KOPS_F32, SHAPE(PERIOD), DENSE, 2)};
    SUCCEEDS(kops_expr_eval(NULL, expr, &rows, inputs, 2));
    kops_expr_destroy(expr);
    REPEATS(PERIOD, i, 2 * (i + 1));
}

TEST("/huge/elementwise/take-has-so-many-indices-and-so-large-ones") {
    prepare();
    const kops_tensor table = kops_slice(x, 0, 3, 200, 1);
    SUCCEEDS(kops_take(NULL, &out, &table, &x, 0));
    REPEATS(PERIOD, i, (i + 4) % PERIOD + 1);
    const kops_tensor last = VECTOR(KOPS_I64, LENGTH - 2), one = array(KOPS_U8, SHAPE(1), DENSE);
    SUCCEEDS(kops_take(NULL, &one, &x, &last, 0));
    g_assert_true(get(&one, 0) == PERIOD - 1);
}

/* ---- Reductions ------------------------------------------------------------------------------ */

TEST("/huge/reduce/sums-counts-and-indices-pass-32-bits") {
    prepare();
    g_assert_true(reduced(KOPS_SUM, KOPS_I64, x) == LENGTH * MIDDLE);
    g_assert_true(reduced(KOPS_COUNT_NONZERO, KOPS_I64, x) == LENGTH);
    ((uint8_t *)out.data)[LENGTH - 3] = UNWRITTEN + 1;
    g_assert_true(reduced(KOPS_ARGMAX, KOPS_I64, out) == LENGTH - 3);
}

TEST("/huge/reduce/moments-keep-their-bounds") {
    prepare();
    const kops_tensor mean = scalar(KOPS_F32, 0), variance = scalar(KOPS_F32, 0);
    SUCCEEDS(kops_moments(NULL, &mean, &variance, &x, KOPS_ALL_AXES, 0));
    const double spread = (PERIOD * PERIOD - 1) / 12.0;
    g_assert_cmpfloat_with_epsilon((double)get(&mean, 0), MIDDLE, 4 * 0x1p-23 * MIDDLE);
    g_assert_cmpfloat_with_epsilon((double)get(&variance, 0), spread, 16 * 0x1p-23 * spread);
}

TEST("/huge/reduce/columns-are-summed") {
    prepare();
    const kops_tensor rows = as_rows(x), sums = array(KOPS_I64, SHAPE(PERIOD), DENSE);
    SUCCEEDS(kops_reduce(NULL, KOPS_SUM, &sums, &rows, KOPS_AXIS(0)));
    for (int64_t i = 0; i < PERIOD; i++) g_assert_true(get(&sums, i) == PERIODS * (i + 1));
}

TEST("/huge/reduce/there-may-be-so-many-results") {
    prepare();
    const kops_tensor twice = kops_broadcast(x, 2, (int64_t[]){2, LENGTH});
    SUCCEEDS(kops_reduce(NULL, KOPS_SUM, &out, &twice, KOPS_AXIS(0)));
    REPEATS(PERIOD, i, 2 * (i + 1));
}

/* So many terms of nearly 2^32 would overflow a limb that was never carried. */
TEST("/huge/reduce/an-exact-sum-carries-in-time") {
    const double term = 0x1.fffffffffffffp0;
    const kops_tensor terms = kops_broadcast(VECTOR(KOPS_F64, term), 1, (int64_t[]){LENGTH});
    kops_exact total = {0};
    SUCCEEDS(kops_exact_add(NULL, &total, 1, &terms, KOPS_ALL_AXES));
    g_assert_cmpfloat(kops_exact_value(&total), ==, term * (double)LENGTH);
}

/* The running sum wraps as it is stored, and so repeats after 256 periods. */
TEST("/huge/reduce/a-scan-runs-along-one-row") {
    prepare();
    SUCCEEDS(kops_scan(NULL, KOPS_SUM, &out, &x, 0));
    REPEATS(256 * PERIOD, i,
            i / PERIOD * PERIOD * MIDDLE + (i % PERIOD + 1) * (i % PERIOD + 2) / 2);
}

/* ---- Normalization. Scale and shift turn the pattern into twice itself ------------------------
 */

static void check_normalize(kops_tensor to, kops_tensor from) {
    const double stddev = sqrt((PERIOD * PERIOD - 1) / 12.0);
    SUCCEEDS(kops_normalize(NULL, (kops_batch){&to, 1}, (kops_batch){&from, 1}, KOPS_AXIS(-1),
                            2 * stddev, 2 * MIDDLE, NULL));
    REPEATS(PERIOD, i, 2 * (i + 1));
}

TEST("/huge/normalize/one-row-shares-its-statistics") {
    prepare();
    check_normalize(out, x);
}

TEST("/huge/normalize/short-rows-have-their-own") {
    prepare();
    check_normalize(as_rows(out), as_rows(x));
}

/* ---- Products -------------------------------------------------------------------------------- */

TEST("/huge/gemm/a-and-c-may-be-so-large") {
    enum { SIDE = 11 };
    prepare();
    const kops_tensor a = kops_matrix(x.data, KOPS_U8, LENGTH / SIDE, SIDE),
                      c = kops_matrix(out.data, KOPS_U8, LENGTH / SIDE, SIDE);
    const kops_tensor mirror = constant_array(KOPS_I8, SHAPE(SIDE, SIDE), DENSE, 0);
    for (int i = 0; i < SIDE; i++) set(&mirror, i * SIDE + SIDE - 1 - i, 2);
    SUCCEEDS(kops_matmul(NULL, &c, &a, &mirror));
    REPEATS(PERIOD, i, 2 * (i / SIDE * SIDE + SIDE - i % SIDE));
}

TEST("/huge/gemm/k-may-be-so-long") {
    prepare();
    kops_tensor signed_x = x;
    signed_x.dtype = KOPS_I8;
    const kops_tensor c = scalar(KOPS_I64, 0);
    SUCCEEDS(kops_matmul(NULL, &c, &x, &signed_x));
    g_assert_true(3 * get(&c, 0) == LENGTH * MIDDLE * (2 * PERIOD + 1));
}
