/* Every kops_reduction against the oracle, in every tiling, dtype and layout. */
#include "tests/reduce/reduction.h"

static const kops_dtype compute_types[] = {KOPS_F32, KOPS_F64, KOPS_I64};

static kops_dtype output_for(kops_reduction op, kops_dtype dtype) {
    return gives_index(op) || op == KOPS_COUNT_NONZERO ? KOPS_I64 : dtype;
}

/* Values for which one lost or repeated term is likely to change the result. */
static kops_tensor telling_array(kops_reduction op, kops_dtype dtype, shape s, layout l) {
    const kops_tensor x =
        random_array(dtype, s, l, gives_index(op) && one_in(2) ? SMALL : ORDINARY);
    const bool skips =
        op == KOPS_NANSUM || op == KOPS_NANMEAN || op == KOPS_NANMIN || op == KOPS_NANMAX;
    const int rarity = (int)random_in(2, 1 + MAX(size_of(&x), 1));
    for (int64_t i = 0; i < size_of(&x); i++) {
        if (op == KOPS_PROD && is_floating(dtype))
            set(&x, i, exp(random_real(-0.1, 0.1)) * (one_in(3) ? -1 : 1));
        else if (op == KOPS_PROD)
            set(&x, i, 2 * random_in(0, 9) + 1);
        else if (op == KOPS_ANY)
            set(&x, i, one_in(rarity));
        else if (op == KOPS_ALL)
            set(&x, i, !one_in(rarity));
        else if (one_in(3) && (skips || op == KOPS_COUNT_NONZERO))
            set(&x, i, skips ? NAN : 0);
    }
    return x;
}

TEST("/reduce/operations/each-works-in-every-tiling") {
    EACH(grouping, t, tilings) EACH(kops_reduction, op, every_reduction) {
        const kops_dtype dtype = one_in(4) ? random_dtype() : PICK(compute_types);
        const kops_tensor x =
            telling_array(*op, dtype, t->shape, one_in(4) ? random_layout() : DENSE);
        if (!small_tier() || one_in(6))
            check(reduction_of(output_for(*op, dtype), *op, x, t->axes));
        release_all();
    }
}

TEST("/reduce/operations/each-works-on-a-short-dense-vector") {
    static const int64_t lengths[] = {1, 7, 100};
    EACH(kops_reduction, op, every_reduction) EACH(kops_dtype, dtype, floating_compute_types) {
        EACH(int64_t, n, lengths) {
            const kops_tensor x = telling_array(*op, *dtype, SHAPE(*n), DENSE);
            check(reduction_of(output_for(*op, *dtype), *op, x, AXIS(0)));
        }
        release_all();
    }
}

TEST("/reduce/operations/each-takes-every-dtype-with-any-values") {
    EACH(kops_reduction, op, every_reduction) EACH_DTYPE(dtype) {
        /* Only sums may overflow on the way to a result that fits. */
        const bool sums = *op == KOPS_SUM || *op == KOPS_NANSUM;
        for (int axis = 0; axis < 2; axis++) {
            const shape s = axis ? SHAPE(19, random_in(1, 70)) : SHAPE(random_in(1, 9), 37);
            const kops_tensor x = random_array(dtype, s, DENSE, sums ? ORDINARY : WILD);
            check(reduction_of(output_for(*op, dtype), *op, x, AXIS(axis)));
        }
        release_all();
    }
}

TEST("/reduce/operations/random-shapes-layouts-and-dtypes-agree-with-the-oracle") {
    for (int round = 0; round < rounds(2000); round++) {
        const shape s = random_shape(5, one_in(30) ? 60000 : 1500);
        const kops_reduction op = PICK(every_reduction);
        const kops_tensor x = telling_array(op, random_dtype(), s, random_layout());
        const kops_dtype out =
            one_in(2) || gives_index(op) ? output_for(op, x.dtype) : random_dtype();
        reduction r = reduction_of(out, op, x, random_axes(s.ndim));
        if (one_in(5)) r.math = KOPS_MATH_REPRODUCIBLE;
        if (size_of(&x)) check(r);
        release_all();
    }
}

TEST("/reduce/operations/each-fuses-with-a-formula") {
    EACH(kops_reduction, op, every_reduction) EACH(kops_dtype, dtype, compute_types) {
        const grouping t = PICK(tilings);
        const kops_tensor inputs[] = {
            telling_array(*op, *dtype, t.shape, DENSE),
            random_array(*dtype, groups_of(t.shape, ~t.axes), DENSE, SMALL)};
        check(formula_of(output_for(*op, *dtype), *op, "a * b - a", inputs, 2, t.axes));
        release_all();
    }
}

TEST("/reduce/operations/one-odd-element-is-found-at-any-place") {
    static const kops_reduction finders[] = {KOPS_MIN,      KOPS_MAX, KOPS_ARGMIN,   KOPS_ARGMAX,
                                             KOPS_NORM_INF, KOPS_ALL, KOPS_LOGSUMEXP};
    static const real odd[] = {0, 2, NAN};
    const int64_t n = small_tier() ? 35 : 147;
    EACH(kops_dtype, dtype, compute_types) EACH(real, value, odd) {
        const kops_tensor x = constant_array(*dtype, SHAPE(n, n), DENSE, 1);
        for (int64_t i = 0; i < n; i++) set(&x, i * n + i, *value);
        EACH(kops_reduction, op, finders)
        for (int axis = 0; axis < 2; axis++)
            check(reduction_of(output_for(*op, *dtype), *op, x, AXIS(axis)));
        release_all();
    }
}

/* The rows end within a vector, and some are longer than a piece that is searched at once. */
HOST_TEST("/reduce/operations/narrow-integers-give-the-first-index-along-rows") {
    static const int64_t lengths[] = {33, 100, 8300};
    for (kops_dtype dtype = KOPS_U8; dtype <= KOPS_I16; dtype++) EACH(int64_t, n, lengths) {
            const kops_tensor x = random_array(dtype, SHAPE(6, *n), PADDED, SMALL);
            for (int64_t row = 0; row < 4; row++)
                for (int tie = 0; tie <= row % 2; tie++)
                    set(&x, row * *n + (row ? random_in(0, *n - 1) : *n - 1),
                        row < 2 ? most_of(dtype) : least_of(dtype));
            for (int64_t i = 0; i < *n; i++) set(&x, 4 * *n + i, 0);
            for (kops_reduction op = KOPS_ARGMIN; op <= KOPS_ARGMAX; op++) {
                check(reduction_of(KOPS_I64, op, x, AXIS(1)));
                check(reduction_of(KOPS_I64, op, kops_slice(x, 1, *n - 1, *n, -1), AXIS(1)));
                check(reduction_of(KOPS_I64, op, x, AXIS(0) | AXIS(1)));
            }
            release_all();
        }
}
