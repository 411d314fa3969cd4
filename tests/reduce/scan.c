/* The oracle for scans: a plain loop in long double. */
#include "tests/reduce/scan.h"

#include "tests/reduce/groups.h"

const kops_reduction scan_ops[5] = {KOPS_SUM, KOPS_PROD, KOPS_MIN, KOPS_MAX, KOPS_LOGSUMEXP};

static int64_t next_integer(kops_reduction op, int64_t total, int64_t x) {
    if (op == KOPS_SUM) return (int64_t)((uint64_t)total + (uint64_t)x);
    if (op == KOPS_PROD) return (int64_t)((uint64_t)total * (uint64_t)x);
    return op == KOPS_MIN ? MIN(total, x) : MAX(total, x);
}

static real next_real(kops_reduction op, real total, real x) {
    if (isnan(total) || isnan(x)) return NAN;
    if (op == KOPS_SUM) return total + x;
    const bool below = x < total || (x == total && signbit(x));
    const real least = below ? x : total, most = below ? total : x;
    if (op != KOPS_LOGSUMEXP) return op == KOPS_MIN ? least : most;
    return isinf(least) || isinf(most) ? most : most + log1pl(expl(least - most));
}

/* In epsilons, after n elements. */
static real allowed_error(kops_reduction op, int64_t n, real total, real magnitudes) {
    if (op == KOPS_SUM) return 4 * magnitudes;
    if (op == KOPS_PROD) return (real)n / 2 * fabsl(total);
    return (real)MIN(n, 64) * 2 + fabsl(total) * 2;
}

static void scan_row(const scan *s, kops_dtype work, int64_t first, int64_t step, int64_t length,
                     range *expected) {
    real total = 0, lost = 0, magnitudes = 0;
    long_product product = {1, 0};
    for (int64_t n = 1, i = first; n <= length; n++, i += step) {
        const real x = rounded(work, get(&s->x, i)), before = total;
        magnitudes += fabsl(x);
        if (s->op == KOPS_PROD && work != KOPS_I64)
            total = add_factor(&product, x);
        else if (n == 1)
            total = x;
        else if (work == KOPS_I64)
            total = (real)next_integer(s->op, (int64_t)total, (int64_t)x);
        else
            total = next_real(s->op, total, x);
        /* Over a long row, long double alone is no better than the f64 under test. */
        if (s->op == KOPS_SUM && work != KOPS_I64 && isfinite(total))
            lost += fabsl(before) > fabsl(x) ? before - total + x : x - total + before;

        const bool exact =
            work == KOPS_I64 || s->op == KOPS_MIN || s->op == KOPS_MAX || !isfinite(total);
        const real error = epsilon_of(is_floating(work) ? work : KOPS_F64) *
                           allowed_error(s->op, n, total, magnitudes);
        /* A product below the normal range is rounded to a multiple of the least subnormal. */
        const real step_error = s->op == KOPS_PROD && total != 0 ? tiniest_of(work) / 2 : 0;
        expected[i] = exact ? stored(s->out.dtype, work, total)
                            : stored_within(s->out.dtype, total + lost, fmaxl(error, step_error));
    }
}

static const range *oracle(const scan *s) {
    const kops_dtype work =
        compute_type((kops_tensor[]){s->out, s->x}, 2, 1, s->op == KOPS_LOGSUMEXP);
    const int axis = s->axis < 0 ? s->axis + s->x.ndim : s->axis;
    const int64_t count = size_of(&s->x), length = s->x.shape[axis];
    int64_t step = 1;
    for (int i = axis + 1; i < s->x.ndim; i++) step *= s->x.shape[i];
    range *expected = temporary(count, sizeof *expected);
    for (int64_t outer = 0; outer < count; outer += step * length)
        for (int64_t inner = 0; inner < step; inner++)
            scan_row(s, work, outer + inner, step, length, expected);
    return expected;
}

static kops_status call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    const scan *s = c->data;
    return kops_scan(ctx, s->op, placed, placed + 1, s->axis);
}

void check_scan(scan s) {
    run_case(&(test_case){.label = text("scan %d along axis %d", s.op, s.axis),
                          .operands = (kops_tensor[]){s.out, s.x},
                          .count = 2,
                          .outputs = 1,
                          .call = call,
                          .expected = s.expected ? s.expected : oracle(&s),
                          .data = &s,
                          .math = s.math,
                          .configure = one_in(2) ? shrink_caches : NULL});
}

kops_tensor scan_data(kops_reduction op, kops_dtype dtype, shape s, layout l) {
    const kops_tensor x = random_array(dtype, s, l, op == KOPS_PROD ? SMALL : ORDINARY);
    const int64_t count = size_of(&x);
    for (int64_t i = 0; i < count && dtype != KOPS_BOOL; i++) {
        const real sign = least_of(dtype) < 0 && one_in(2) ? -1 : 1;
        if (op == KOPS_PROD && is_floating(dtype))
            set(&x, i, sign * exp(random_real(-4, 4) / sqrt((double)count + 16)));
        else if (op == KOPS_PROD)
            set(&x, i, sign * (count < 24 && one_in(2) ? 3 : 1));
        else if ((op == KOPS_MIN || op == KOPS_MAX) &&
                 is_floating(dtype)) /* records keep falling */
            set(&x, i, get(&x, i) * (1 + (real)i / 64) / 64);
    }
    return x;
}

const range *portable_scan(scan s) {
    const shape all = shape_of(&s.x);
    const kops_tensor x = array(s.x.dtype, all, DENSE), out = array(s.out.dtype, all, DENSE);
    const int64_t count = size_of(&x);
    for (int64_t i = 0; i < count; i++) set(&x, i, get(&s.x, i));
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_isa(ctx, "portable"));
    SUCCEEDS(kops_set_math(ctx, s.math));
    SUCCEEDS(kops_scan(ctx, s.op, &out, &x, s.axis));
    kops_context_destroy(ctx);
    range *expected = temporary(count, sizeof *expected);
    for (int64_t i = 0; i < count; i++) expected[i] = exactly(get(&out, i));
    return expected;
}
