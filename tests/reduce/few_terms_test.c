/* Outputs of a few terms each, which the host works out with no running totals. */
#include "tests/reduce/statistics.h"

static const kops_reduction ops[] = {KOPS_SUM,       KOPS_MEAN, KOPS_NORM2,
                                     KOPS_LOGSUMEXP, KOPS_MIN,  KOPS_MAX};
enum { OUTPUTS = 37 };

static void check_every_operation(kops_tensor x, axis_mask axes) {
    EACH(kops_reduction, op, ops) check(reduction_of(x.dtype, *op, x, axes));
    check_statistics((request){MOMENTS, BOTH, .ddof = one_in(2)}, x.dtype, x, axes);
}

/* The terms of each output lie along axis 1, and in memory by rows or by columns. */
static kops_tensor terms_for(kops_dtype dtype, int64_t depth, bool by_rows) {
    return random_array(dtype, SHAPE(OUTPUTS, depth), by_rows ? DENSE : TRANSPOSED, ORDINARY);
}

HOST_TEST("/reduce/few-terms/every-depth-works-by-rows-and-by-columns") {
    EACH(kops_dtype, dtype, floating_compute_types) for (int64_t depth = 1; depth <= 66; depth++) {
        for (int by_rows = depth > 22; by_rows < 2; by_rows++) {
            const kops_tensor x = terms_for(*dtype, depth, by_rows);
            check_every_operation(x, AXIS(1));
            const shape factors[] = {shape_of(&x), SHAPE(depth), SHAPE(OUTPUTS, 1)};
            check(dot_of(*dtype, x, random_array(*dtype, PICK(factors), DENSE, ORDINARY), AXIS(1)));
            release_all();
        }
    }
}

HOST_TEST("/reduce/few-terms/a-few-short-lines-work-in-any-layout") {
    EACH(kops_dtype, dtype, floating_compute_types)
    EACH_LAYOUT(l) for (int axis = 0; axis < 3; axis++) {
        const int64_t lines = random_in(1, 9), length = random_in(1, one_in(4) ? 1100 : 70);
        const shape s = axis == 2 ? SHAPE(8 * length)
                        : axis    ? SHAPE(lines, length)
                                  : SHAPE(length, lines);
        const kops_tensor x = random_array(*dtype, s, l, ORDINARY);
        check_every_operation(x, AXIS(axis % 2));
        check(
            dot_of(*dtype, x, random_array(*dtype, s, random_layout(), ORDINARY), AXIS(axis % 2)));
        release_all();
    }
}

HOST_TEST("/reduce/few-terms/a-few-rows-of-integers-keep-their-order-and-wrap") {
    static const kops_reduction whole[] = {KOPS_MIN, KOPS_MAX, KOPS_SUM};
    static const int64_t depths[] = {2, 3, 20, 21};
    for (kops_dtype dtype = KOPS_BOOL; dtype <= KOPS_I64; dtype++) EACH(int64_t, depth, depths) {
            const shape s = SHAPE(*depth, random_in(130, 300));
            const kops_tensor x = random_array(dtype, s, one_in(2) ? DENSE : PADDED, WILD);
            EACH(kops_reduction, op, whole)
            check(reduction_of(one_in(3) ? KOPS_I64 : dtype, *op, x, AXIS(0)));
            check(dot_of(KOPS_I64, x, x, AXIS(0)));
            release_all();
        }
}

HOST_TEST("/reduce/few-terms/a-column-of-a-wide-matrix-is-read-alone") {
    EACH(kops_reduction, op, sum_and_mean) {
        const kops_tensor m = random_array(KOPS_F64, SHAPE(16, 2000), DENSE, ORDINARY);
        reduction r = reduction_of(KOPS_F64, *op, kops_select(m, 1, 1999), AXIS(0));
        r.out = array(KOPS_F64, SHAPE(1), DENSE);
        check(r);
    }
}

/* The rows of the longest kernel have 256 terms, for a norm in vectors of 64 bytes. */
HOST_TEST("/reduce/few-terms/longer-rows-count-each-term-once") {
    EACH(kops_dtype, dtype, floating_compute_types)
    for (int64_t depth = 67; depth <= 260; depth += 7, release_all()) {
        const kops_tensor x = random_array(*dtype, SHAPE(OUTPUTS, depth), PADDED, ORDINARY);
        check(reduction_of(*dtype, KOPS_NORM2, x, AXIS(1)));
        check(one_in(2) ? sum_of(*dtype, x, AXIS(1)) : dot_of(*dtype, x, x, AXIS(1)));
    }
}

HOST_TEST("/reduce/few-terms/an-index-is-that-of-the-first-nan-or-tie") {
    static const real pool[] = {0, -0.0L, 0, -0.0L, 1, -1, INFINITY, -INFINITY, NAN};
    static const int64_t depths[] = {1, 2, 3, 7, 20};
    static const kops_dtype indices[] = {KOPS_I32, KOPS_I64, KOPS_U8};
    for (kops_dtype dtype = KOPS_F16; dtype <= KOPS_F64; dtype++) EACH(int64_t, depth, depths) {
            const kops_tensor x = terms_for(dtype, *depth, one_in(4));
            for (int64_t i = 0; i < size_of(&x);
                 i++) { /* each output draws on a part of the pool */
                const int64_t first = i / *depth % COUNT(pool);
                set(&x, i, pool[(first + random_in(0, i / *depth % 4)) % COUNT(pool)]);
            }
            const kops_tensor views[] = {x, kops_slice(x, 1, *depth - 1, *depth, -1)};
            EACH(kops_tensor, view, views)
            for (kops_reduction op = KOPS_ARGMIN; op <= KOPS_ARGMAX; op++)
                check(reduction_of(PICK(indices), op, *view, AXIS(1)));
            release_all();
        }
}

HOST_TEST("/reduce/few-terms/the-sums-of-a-small-matrix-may-replace-one-of-its-rows") {
    EACH(kops_dtype, dtype, floating_compute_types) EACH(kops_reduction, op, sum_and_mean) {
        const kops_tensor x = random_array(*dtype, SHAPE(19, 19), PADDED, ORDINARY);
        for (int axis = 0; axis < 2; axis++) {
            reduction r = reduction_of(*dtype, *op, x, AXIS(axis));
            r.out = kops_select(x, 0, 17);
            check(r);
        }
    }
}

/* So many results are worked out in the input's order, and turned afterwards. */
HOST_TEST("/reduce/few-terms/many-outputs-may-lie-across-the-input") {
    for (int axis = 0; axis < 3; axis++, release_all()) {
        shape s = SHAPE(65, 66, 67), dropped = RANK_0;
        s.extent[axis] = 3;
        for (int i = 0; i < 3; i++)
            if (i != axis) dropped.extent[dropped.ndim++] = s.extent[i];
        const kops_tensor x = random_array(KOPS_F32, s, axis ? DENSE : REVERSED, ORDINARY);
        const kops_tensor out[] = {array(KOPS_F32, groups_of(s, AXIS(axis)), TRANSPOSED),
                                   array(KOPS_F64, dropped, TRANSPOSED)};
        check_statistics_into((request){MOMENTS, BOTH, .ddof = 1}, out, x, AXIS(axis));
        reduction r = reduction_of(KOPS_I32, KOPS_ARGMAX, x, AXIS(axis));
        r.out = array(KOPS_I32, dropped, TRANSPOSED);
        check(r);
    }
}

HOST_TEST("/reduce/few-terms/one-output-among-many-may-leave-the-range") {
    static const int64_t depths[] = {2, 3, 8, 20};
    EACH(kops_dtype, dtype, floating_compute_types) EACH(int64_t, depth, depths) {
        const real most = most_of(*dtype);
        const real sizes[] = {0,
                              -0.0L,
                              64 * tiniest_of(*dtype),
                              1e-3L * sqrtl(tiniest_of(*dtype)),
                              sqrtl(most),
                              most / 32,
                              INFINITY,
                              -INFINITY,
                              NAN};
        EACH(real, size, sizes) for (int by_rows = 0; by_rows < 2; by_rows++) {
            const kops_tensor x = terms_for(*dtype, *depth, by_rows);
            const int64_t first = random_in(0, OUTPUTS - 1) * *depth;
            for (int64_t i = 0; i < *depth; i++) set(&x, first + i, *size * random_real(0.5, 1));
            check_every_operation(x, AXIS(1));
            release_all();
        }
    }
}

/* Each small term is just under half a unit of the large one, so a plain loop would lose them all.
 */
HOST_TEST("/reduce/few-terms/small-terms-survive-a-large-one-in-any-place") {
    static const int64_t depths[] = {4, 8, 12, 19, 20, 32, 48, 64};
    EACH(kops_dtype, dtype, floating_compute_types) EACH(int64_t, depth, depths) {
        for (int by_rows = 0; by_rows < 2; by_rows++, release_all()) {
            const kops_tensor x =
                constant_array(*dtype, SHAPE(*depth, *depth), by_rows ? DENSE : TRANSPOSED,
                               0.499L * epsilon_of(*dtype));
            for (int64_t i = 0; i < *depth; i++) set(&x, i * *depth + i, 1);
            check_every_operation(x, AXIS(1));
        }
    }
}

HOST_TEST("/reduce/few-terms/a-tiny-matrix-keeps-its-range-and-its-small-terms") {
    EACH(kops_dtype, dtype, floating_compute_types) for (int64_t depth = 2; depth <= 34; depth++) {
        const real most = most_of(*dtype);
        const kops_tensor x =
            constant_array(*dtype, SHAPE(3, depth), TRANSPOSED, 0.499L * epsilon_of(*dtype));
        for (int64_t row = 0; row < 3; row++) set(&x, row * depth, 1);
        check_sum_and_mean(*dtype, x, AXIS(1));
        for (int64_t i = 0; i < depth; i++) set(&x, depth + i, most);
        check(mean_of(*dtype, x, AXIS(1)));
        release_all();
    }
}

/* Four small terms are just under half a unit of the first, so a long chain of fours loses them. */
HOST_TEST("/reduce/few-terms/small-terms-survive-in-rows-too-long-for-one-chain") {
    EACH(kops_dtype, dtype, floating_compute_types) for (int64_t n = 80; n <= 640; n *= 2) {
        const kops_tensor x =
            constant_array(*dtype, SHAPE(16, n), DENSE, 0.124L * epsilon_of(*dtype));
        for (int64_t row = 0; row < 16; row++) set(&x, row * n + row, 1);
        check_sum_and_mean(*dtype, x, AXIS(1));
    }
}

HOST_TEST("/reduce/few-terms/a-variance-bears-a-large-mean-and-a-first-term-far-from-it") {
    EACH(kops_dtype, dtype, floating_compute_types) for (int64_t depth = 2; depth <= 20; depth++) {
        const kops_tensor x = terms_for(*dtype, depth, one_in(2));
        for (int64_t i = 0; i < size_of(&x); i++) {
            const int64_t output = i / depth;
            const real offset = output % 2 ? 0.01L / epsilon_of(*dtype) : 0;
            set(&x, i,
                offset + (output % 3 ? get(&x, i) : 0.1L) -
                    (output % 4 > 1 && i % depth == 0 ? 1000 : 0));
        }
        check_statistics((request){MOMENTS, BOTH, .ddof = 1}, *dtype, x, AXIS(1));
        release_all();
    }
}
