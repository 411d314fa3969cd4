/* In reproducible mode, each output has the bits that its terms give alone, on the portable path,
 * and those are within the header's bounds. */
#include "tests/reduce/exactness.h"

static const fixed_call calls[] = {
    {.op = KOPS_PROD},      {.op = KOPS_NORM1},  {.op = KOPS_MEAN},
    {.op = KOPS_NORM2},     {.op = KOPS_NANSUM}, {.op = KOPS_NANMEAN},
    {.op = KOPS_LOGSUMEXP}, {.kind = MOMENTS},   {.kind = NAN_MOMENTS, .ddof = 1.5}};

static bool skips_nan(const fixed_call *c) {
    return c->kind == NAN_MOMENTS || c->op == KOPS_NANSUM || c->op == KOPS_NANMEAN;
}

/* ---- Oracles for one output's terms ---- */

typedef struct terms {
    const real *x;
    int64_t n;
} terms;

static real sum_over(terms t, real (*f)(real), real shift, real second_shift) {
    total sum = {0};
    for (int64_t i = 0; i < t.n; i++) add_term(&sum, f(t.x[i] - shift - second_shift));
    return value_of(sum);
}

static real itself(real x) {
    return x;
}

static real square(real x) {
    return x * x;
}

/* Multiplies as doc/exact.md says: in 53 bits, with the exponent apart. */
typedef struct product {
    double fraction;
    int64_t exponent;
} product;

static void multiply(product *p, product by) {
    int own = 0, more = 0;
    p->fraction = frexp(p->fraction * frexp(by.fraction, &own), &more);
    p->exponent += by.exponent + (isfinite(p->fraction) ? own + more : 0);
}

static real product_in_order(terms t) {
    const int64_t chains = t.n <= 64 ? 1 : 16;
    const int64_t length = MAX(4096, ((t.n + 2047) / 2048 + 15) / 16 * 16);
    product whole = {1, 0};
    for (int64_t first = 0; first < t.n; first += length) {
        product segment = {1, 0};
        for (int64_t c = 0; c < chains; c++) {
            product chain = {1, 0};
            for (int64_t i = first + c; i < MIN(first + length, t.n); i += chains)
                multiply(&chain, (product){(double)t.x[i], 0});
            multiply(&segment, chain);
        }
        multiply(&whole, segment);
    }
    return ldexp(whole.fraction, (int)CLAMP(whole.exponent, -9999, 9999));
}

static range logsumexp_of(kops_dtype type, terms t) {
    real top = -INFINITY;
    for (int64_t i = 0; i < t.n; i++) top = fmaxl(top, t.x[i]);
    if (!isfinite(top)) top = 0;
    const real value = top + logl(sum_over(t, expl, top, 0));
    return stored_within(type, value, epsilon_of(type) * (4 + fabsl(value) + logl((real)t.n)));
}

static range bound_on(const fixed_call *c, int result, kops_dtype type, terms t) {
    const real e = epsilon_of(type), least = tiniest_of(type), n = (real)t.n;
    const real sum = sum_over(t, itself, 0, 0), size = sum_over(t, fabsl, 0, 0);
    if (result) {
        const real low = sum_over(t, itself, sum / n, 0) / n;
        const real value = n > c->ddof ? sum_over(t, square, sum / n, low) / (n - c->ddof) : NAN;
        return stored_within(type, value, 16 * e * value + least);
    }
    const real norm = sqrtl(sum_over(t, square, 0, 0));
    switch (c->op) {
    case KOPS_PROD: return exactly(rounded(type, product_in_order(t)));
    case KOPS_NORM1: return stored_within(type, size, e * size);
    case KOPS_NORM2: return stored_within(type, norm, 2 * e * norm);
    case KOPS_NANSUM: return stored_within(type, sum, e * size);
    case KOPS_LOGSUMEXP: return logsumexp_of(type, t);
    default: return stored_within(type, sum / n, e * size / n + least);
    }
}

/* ---- Cases ---- */

static void check_alone_and_together(fixed_call c, kops_tensor x, axis_mask axes) {
    const shape s = shape_of(&x), groups = groups_of(s, axes);
    const int64_t count = elements_in(groups), depth = elements_in(s) / count;
    const kops_tensor rows = array(x.dtype, SHAPE(count, depth), DENSE);
    int64_t *filled = temporary(count, sizeof *filled);
    for (int64_t i = 0; i < count * depth; i++) {
        const int64_t group = broadcast_index(&groups, &s, i);
        set(&rows, group * depth + filled[group]++, get(&x, i));
    }
    real *expected = temporary(2 * count, sizeof *expected), *kept = temporary(depth, sizeof *kept);
    for (int64_t group = 0; group < count; group++) {
        real results[2];
        terms t = {kept, 0};
        c.a = kops_select(rows, 0, group), c.axes = AXIS(0);
        compute_alone(c, x.dtype, results);
        for (int64_t i = 0; i < depth; i++)
            if (!isnan(kept[t.n] = get(&c.a, i)) || !skips_nan(&c)) t.n++;
        for (int r = 0; r < results_of(&c) && !g_test_failed(); r++) {
            const range allowed = bound_on(&c, r, x.dtype, t);
            if (!in_range(allowed, expected[r * count + group] = results[r]))
                fail("call %d, op %d: result %d of row %d is %La, outside [%La, %La]\n  %s", c.kind,
                     c.op, r, (int)group, results[r], allowed.least, allowed.most, describe(&x));
        }
    }
    c.a = x, c.axes = axes;
    check_bits(c, x.dtype, expected);
}

static kops_tensor suited(const fixed_call *c, kops_dtype type, shape s, layout l) {
    const kops_tensor x = array(type, s, l);
    const double offset = one_in(2) ? 0 : 1e5, spread = one_in(2) ? 4 : 90;
    for (int64_t i = 0; i < elements_in(s); i++) {
        const double u = random_real(-1, 1);
        set(&x, i, c->op == KOPS_PROD ? (one_in(9) ? -1 : 1) * exp(u / 8) : offset + spread * u);
        if (skips_nan(c) && one_in(4)) set(&x, i, NAN);
    }
    return x;
}

LARGE_TEST("/reduce/reproducible/same-bits-in-every-tiling") {
    EACH(grouping, g, tilings) EACH(fixed_call, c, calls) {
        if (c->op != KOPS_PROD && !one_in(2)) continue;
        const layout l = one_in(2) ? DENSE : random_layout();
        check_alone_and_together(*c, suited(c, PICK(real_types), g->shape, l), g->axes);
        release_all();
    }
}

TEST("/reduce/reproducible/same-bits-for-any-strides-alone-or-in-a-batch") {
    EACH(fixed_call, c, calls) {
        for (int round = 0; round < rounds(40); round++) {
            const shape s = random_shape(4, 600);
            const kops_dtype type = PICK(real_types);
            if (!elements_in(s) || !s.ndim) continue;
            const kops_tensor x = one_in(3) ? random_array(type, s, random_layout(), WILD)
                                            : suited(c, type, s, random_layout());
            check_alone_and_together(*c, x, random_axes(s.ndim));
            release_all();
        }
    }
}

TEST("/reduce/reproducible/same-bits-where-threads-or-blocks-share-an-output") {
    EACH(fixed_call, c, calls) {
        const shape s = small_tier() ? SHAPE(7, 2, 601) : SHAPE(70, 2, 601);
        const kops_tensor x = suited(c, PICK(real_types), s, one_in(2) ? DENSE : random_layout());
        check_alone_and_together(*c, x, AXIS(0) | AXIS(2));
        release_all();
    }
}

TEST("/reduce/reproducible/threads-share-the-segments-of-one-product") {
    const fixed_call c = {.op = KOPS_PROD};
    check_alone_and_together(c, suited(&c, KOPS_F64, SHAPE(1, 33001), DENSE), AXIS(1));
}

TEST("/reduce/reproducible/nothing-overflows-or-underflows-on-the-way") {
    enum { ROWS = 8, LENGTH = 70 };
    EACH(kops_dtype, type, real_types) EACH(fixed_call, c, calls) {
        const real most = most_of(*type), least = tiniest_of(*type), e = epsilon_of(*type);
        const kops_tensor x = array(*type, SHAPE(ROWS, LENGTH), one_in(2) ? DENSE : TRANSPOSED);
        for (int64_t i = 0; i < LENGTH; i++) {
            const real u = random_real(0.5, 1);
            const real column[ROWS] = {most,
                                       most * u / 16,
                                       sqrtl(most) * u,
                                       least * 1000 * u,
                                       sqrtl(least / e) * 4 * u,
                                       i % 2 ? most * u : 1 / (most * u),
                                       i ? 0.1L : 0.1L * (1 + e),
                                       i ? -most : most};
            for (int64_t row = 0; row < ROWS; row++) set(&x, row * LENGTH + i, column[row]);
        }
        check_alone_and_together(*c, x, AXIS(1));
        release_all();
    }
}

TEST("/reduce/reproducible/a-constant-is-its-mean-and-has-no-variance") {
    for (int round = 0; round < rounds(60); round++) {
        const kops_dtype type = PICK(real_types);
        const real value = rounded(type, ldexp(random_real(-1, 1), (int)random_in(-120, 120)));
        const kops_tensor x = constant_array(type, SHAPE(random_in(1, 999)), DENSE, value);
        check_bits((fixed_call){.kind = MOMENTS, .a = x, .axes = AXIS(0)}, type,
                   (real[]){value, 0});
        release_all();
    }
}

TEST("/reduce/reproducible/formula-gives-the-bits-of-its-values") {
    EACH(kops_dtype, type, real_types) EACH(fixed_call, c, calls) {
        if (c->kind != REDUCE) continue;
        fixed_call plain = *c, fused_call = *c;
        fused_call.formula = "a - b", fused_call.axes = plain.axes = AXIS(0);
        fused_call.a = suited(c, *type, SHAPE(300), GAPPED), fused_call.b = scalar(*type, 0.25);
        plain.a = array(*type, SHAPE(300), DENSE);
        for (int64_t i = 0; i < 300; i++)
            set(&plain.a, i, fused(*type, get(&fused_call.a, i), 0.25, -1));
        real expected;
        compute_alone(plain, *type, &expected);
        check_bits(fused_call, *type, &expected);
        release_all();
    }
}
