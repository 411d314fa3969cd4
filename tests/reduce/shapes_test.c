/* Axes, layouts, tilings, broadcasting, empty arrays and overlap. */
#include "tests/reduce/reduction.h"

/* The three compute types, which kernels read in place, and two dtypes that go through buffers. */
static const kops_dtype direct_and_buffered[] = {KOPS_F32, KOPS_F64, KOPS_I64, KOPS_BF16, KOPS_I16};

static kops_dtype total_type(kops_dtype dtype) {
    if (!is_floating(dtype)) return KOPS_I64;
    return dtype == KOPS_F64 ? KOPS_F64 : KOPS_F32;
}

static kops_tensor dense(kops_dtype dtype, shape s) {
    return random_array(dtype, s, DENSE, ORDINARY);
}

TEST("/reduce/axes/a-small-matrix-gives-its-known-results") {
    const kops_tensor x = array_of(KOPS_F32, SHAPE(2, 3), (real[]){1, 2, 3, 4, 6, 8});
    check_against(sum_of(KOPS_F32, x, AXIS(0)), (range[]){exactly(5), exactly(8), exactly(11)});
    check_against(mean_of(KOPS_F32, x, AXIS(1)), (range[]){exactly(2), exactly(6)});
    check_all_are(sum_of(KOPS_F32, x, AXIS(0) | AXIS(1)), exactly(24));
    check_against(dot_of(KOPS_F32, x, VECTOR(KOPS_F32, 100, 10, 1), AXIS(1)),
                  (range[]){exactly(123), exactly(468)});
}

TEST("/reduce/axes/every-set-works-in-every-layout") {
    EACH_LAYOUT(l) {
        const kops_tensor x = random_array(KOPS_F32, SHAPE(3, 17, 2, 35), l, ORDINARY);
        for (axis_mask axes = 0; axes <= every_axis(x.ndim); axes++)
            check_sum_and_mean(KOPS_F32, x, axes);
        release_all();
    }
}

TEST("/reduce/axes/the-highest-rank-works") {
    const shape s = SHAPE(2, 2, 1, 2, 3, 2, 2, 2, 2, 2, 2, 2);
    for (int round = 0; round < rounds(20); round++) {
        const axis_mask axes = round ? random_axes(s.ndim) : 0x555;
        const kops_tensor x = random_array(KOPS_F64, s, round % 2 ? SHUFFLED : PADDED, ORDINARY);
        check(mean_of(KOPS_F64, x, axes));
        check(dot_of(KOPS_F64, x, dense(KOPS_F64, random_part_of(s)), axes));
        release_all();
    }
}

TEST("/reduce/axes/a-scalar-is-its-own-sum-and-mean") {
    EACH_DTYPE(dtype) {
        const kops_tensor x = random_array(dtype, RANK_0, DENSE, ORDINARY);
        check_sum_and_mean(dtype, x, 0);
        check(dot_of(total_type(dtype), x, x, 0));
    }
}

TEST("/reduce/tiles/every-tiling-sums-and-averages") {
    EACH(grouping, t, tilings) {
        EACH(kops_dtype, dtype, direct_and_buffered) {
            check(sum_of(total_type(*dtype), dense(*dtype, t->shape), t->axes));
            check(mean_of(*dtype, random_array(*dtype, t->shape, random_layout(), ORDINARY),
                          t->axes));
            release_all();
        }
    }
}

HOST_TEST("/reduce/tiles/a-factor-may-lie-across-the-other") {
    static const int64_t widths[] = {64, 128, 129, 300};
    EACH(kops_dtype, dtype, direct_and_buffered) EACH(int64_t, cols, widths) {
        const shape s = SHAPE(2, random_in(33, 70), *cols);
        const kops_tensor across =
            kops_transpose(dense(*dtype, SHAPE(2, *cols, s.extent[1])), 1, 2);
        const axis_mask axes = AXIS(2) | (one_in(2) ? AXIS(1) : 0) | (one_in(2) ? AXIS(0) : 0);
        check(dot_of(total_type(*dtype), dense(*dtype, s), across, axes));
        release_all();
    }
}

/* A hop may equal the width of the tiles, and frames then look dense in all but the last. */
HOST_TEST("/reduce/tiles/overlapping-frames-may-meet-a-factor-that-lies-across") {
    for (int64_t hop = 32; hop <= 256; hop *= 2, release_all()) {
        const kops_tensor signal = dense(KOPS_F32, SHAPE(39 * hop + 300));
        const kops_tensor frames =
            kops_strided(signal.data, KOPS_F32, 2, (int64_t[]){40, 300}, (int64_t[]){hop, 1});
        const kops_tensor across = kops_transpose(dense(KOPS_F32, SHAPE(300, 40)), 0, 1);
        check(dot_of(KOPS_F32, frames, across, AXIS(0) | AXIS(1)));
    }
}

HOST_TEST("/reduce/tiles/padded-rows-may-share-a-total") {
    static const int64_t widths[] = {128, 255, 512, 513};
    EACH(kops_dtype, dtype, direct_and_buffered) EACH(int64_t, cols, widths) {
        const kops_tensor x =
            random_array(*dtype, SHAPE(2, random_in(4, 70), *cols), PADDED, ORDINARY);
        check(sum_of(total_type(*dtype), x, AXIS(1) | AXIS(2)));
        check(reduction_of(*dtype, KOPS_MAX, x, AXIS(0) | AXIS(1) | AXIS(2)));
        release_all();
    }
}

TEST("/reduce/tiles/every-tiling-takes-factors-that-broadcast") {
    EACH(grouping, t, tilings) {
        const shape factors[] = {t->shape, groups_of(t->shape, t->axes),
                                 groups_of(t->shape, ~t->axes), RANK_0};
        EACH(shape, factor, factors) {
            for (int round = 0; round < rounds(2); round++) {
                const kops_dtype dtype = PICK(direct_and_buffered);
                const kops_tensor x = dense(dtype, t->shape);
                const kops_tensor y = dense(one_in(3) ? KOPS_I8 : dtype, *factor);
                const bool swap = one_in(2);
                check(dot_of(total_type(dtype), swap ? y : x, swap ? x : y, t->axes));
                release_all();
            }
        }
    }
}

/* Sums of small whole numbers are exact, so one lost or repeated term shows in any dtype. */
static void check_length(kops_dtype dtype, shape s, axis_mask axes) {
    const kops_tensor x = random_array(dtype, s, one_in(2) ? DENSE : OFFSET, SMALL);
    check(sum_of(dtype, x, axes));
    check(dot_of(dtype, x, random_array(dtype, s, DENSE, SMALL), axes));
    release_all();
}

TEST("/reduce/tiles/lengths-around-vectors-and-trees-count-each-term-once") {
    for (int64_t n = 1; n <= 530; n += n < 70 || n % 16 != 1 ? 1 : 14)
        for (const kops_dtype *dtype = direct_and_buffered; *dtype != KOPS_BF16; dtype++) {
            check_length(*dtype, SHAPE(n), AXIS(0));
            check_length(*dtype, SHAPE(2, n), AXIS(1));
            check_length(*dtype, SHAPE(random_in(2, 18), n), AXIS(0));
            check_length(*dtype, SHAPE(n, random_in(2, 18)), AXIS(0));
        }
}

TEST("/reduce/dot/broadcasts-both-inputs") {
    EACH(kops_dtype, dtype, direct_and_buffered) {
        const kops_tensor column = dense(*dtype, SHAPE(67, 1)), row = dense(*dtype, SHAPE(131));
        for (axis_mask axes = 0; axes <= every_axis(2); axes++) {
            check(dot_of(total_type(*dtype), column, row, axes));
            check(dot_of(total_type(*dtype), row, column, axes));
        }
        const kops_tensor a = dense(*dtype, SHAPE(9, 41, 1)), b = dense(*dtype, SHAPE(41, 19));
        check(dot_of(total_type(*dtype), a, b, AXIS(1))); /* a matrix product */
    }
}

TEST("/reduce/dot/random-shapes-layouts-and-dtypes-agree-with-the-oracle") {
    for (int round = 0; round < rounds(800); round++) {
        const shape s = random_shape(5, one_in(20) ? 60000 : 2000);
        const kops_dtype dtype = random_dtype();
        const kops_tensor a = random_array(dtype, random_part_of(s), random_layout(), ORDINARY);
        const kops_tensor b = random_array(one_in(2) ? dtype : random_dtype(), random_part_of(s),
                                           random_layout(), ORDINARY);
        const kops_dtype out = one_in(2) ? total_type(dtype) : random_dtype();
        check(dot_of(out, a, b, random_axes(MAX(a.ndim, b.ndim))));
        release_all();
    }
}

TEST("/reduce/sum/random-shapes-layouts-and-dtypes-agree-with-the-oracle") {
    for (int round = 0; round < rounds(800); round++) {
        const shape s = random_shape(6, one_in(20) ? 60000 : 2000);
        const kops_tensor x =
            random_array(random_dtype(), s, random_layout(), one_in(4) ? WILD : ORDINARY);
        check_sum_and_mean(one_in(2) ? total_type(x.dtype) : random_dtype(), x,
                           random_axes(s.ndim));
        release_all();
    }
}

LARGE_TEST("/reduce/sum/an-extent-may-pass-32-bits") {
    const int64_t n = (1LL << 32) + (1LL << 30);
    reduction r = sum_of(KOPS_F32, kops_broadcast(scalar(KOPS_F32, 3), 1, &n), AXIS(0));
    r.best_path_only = true;
    check_all_are(r, within_bound(KOPS_F32, KOPS_F32, 3 * n, 3 * n));
}

TEST("/reduce/empty/a-sum-is-0-and-a-mean-nan") {
    EACH_DTYPE(dtype) {
        kops_tensor x = array(dtype, SHAPE(3, 0, 5), DENSE);
        x.data = NULL;
        check_all_are(sum_of(dtype, x, AXIS(1)), exactly(0));
        check_all_are(dot_of(dtype, x, dense(dtype, SHAPE(5)), every_axis(3)), exactly(0));
        check_all_are(formula_of(dtype, KOPS_SUM, "a + 1", &x, 1, AXIS(1)), exactly(0));
        check_all_are(mean_of(dtype, x, AXIS(1) | AXIS(2)), stored(dtype, KOPS_F64, NAN));
    }
}

TEST("/reduce/empty/an-empty-output-is-left-alone") {
    const kops_tensor x = array(KOPS_F32, SHAPE(3, 0, 5), DENSE);
    check_sum_and_mean(KOPS_F32, x, AXIS(0));
    check(dot_of(KOPS_F32, dense(KOPS_F32, SHAPE(3, 1, 5)), x, AXIS(2)));
}

static reduction into(kops_tensor out, reduction r) {
    r.out = out;
    return r;
}

TEST("/reduce/overlap/the-output-may-be-part-of-an-input") {
    const int64_t n = 301;
    EACH(kops_dtype, dtype, direct_and_buffered) {
        const kops_tensor x = dense(*dtype, SHAPE(n, n)), other = dense(*dtype, SHAPE(n));
        for (int axis = 0; axis < 2; axis++) {
            const kops_tensor last_row = kops_select(x, 0, n - 1), column = kops_select(x, 1, 7);
            check(into(last_row, sum_of(*dtype, x, AXIS(axis))));
            check(into(column, mean_of(*dtype, x, AXIS(axis))));
            check(into(other, dot_of(*dtype, x, other, AXIS(axis))));
        }
        check(into(kops_select(other, 0, 0), sum_of(*dtype, other, AXIS(0))));
        check(into(kops_transpose(x, 0, 1), sum_of(*dtype, x, 0)));
        check(into(x, dot_of(*dtype, x, x, 0)));
        release_all();
    }
}

TEST("/reduce/overlap/a-scalar-input-may-lie-in-the-output") {
    const kops_tensor out = dense(KOPS_F64, SHAPE(4501));
    const kops_tensor inputs[] = {dense(KOPS_F64, SHAPE(4501, 3)), kops_select(out, 0, 0)};
    check(into(out, formula_of(KOPS_F64, KOPS_MEAN, "a - b", inputs, 2, AXIS(1))));
}
