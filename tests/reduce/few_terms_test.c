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
        const int64_t lines = random_in(1, 9), length = random_in(1, 70);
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
    static const int64_t depths[] = {12, 19, 20, 32, 48, 64};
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
