/* Known results of the reductions besides sums, many of which other libraries have got wrong. */
#include "tests/reduce/reduction.h"

static void check_value(kops_reduction op, kops_dtype out, kops_tensor x, range expected) {
    reduction r = reduction_of(out, op, x, every_axis(x.ndim));
    check_all_are(r, expected);
    check(r); /* which tests the oracle */
    r.math = KOPS_MATH_REPRODUCIBLE;
    check_all_are(r, expected);
}

static void gives(kops_reduction op, kops_tensor x, real value) {
    check_value(op, x.dtype, x, exactly(value));
}

static void gives_about(kops_reduction op, kops_tensor x, real value) {
    check_value(op, x.dtype, x, within_bound(x.dtype, x.dtype, value, fabsl(value)));
}

TEST("/reduce/norm2/squares-neither-overflow-nor-underflow") {
    gives(KOPS_NORM2, VECTOR(KOPS_F32, 1e20, 1, 1), 1e20F);
    gives(KOPS_NORM2, VECTOR(KOPS_F16, 600, 800), 1000);
    gives_about(KOPS_NORM2, VECTOR(KOPS_F64, 3e200, -4e200), 5e200);
    gives_about(KOPS_NORM2, VECTOR(KOPS_F64, 3e-300, -4e-300), 5e-300);
    gives(KOPS_NORM2, VECTOR(KOPS_F32, 0x3p-149L, 0x4p-149L), 0x5p-149L);
    gives(KOPS_NORM2, VECTOR(KOPS_F64, 0x3p-1074L, 0x4p-1074L), 0x5p-1074L);
}

TEST("/reduce/norm2/huge-and-tiny-values-work-in-every-tiling") {
    EACH(grouping, t, tilings) {
        const kops_dtype dtype = PICK(floating_compute_types);
        const kops_tensor x = random_array(dtype, t->shape, DENSE, ORDINARY);
        const real scales[] = {most_of(dtype) / 4096, 1, tiniest_of(dtype) * 0x1p30L};
        const shape kept = groups_of(t->shape, t->axes);
        const int64_t first = random_in(0, 2);
        for (int64_t i = 0; i < size_of(&x); i++)
            set(&x, i, get(&x, i) * scales[(first + broadcast_index(&kept, &t->shape, i)) % 3]);
        check(reduction_of(dtype, KOPS_NORM2, x, t->axes));
        release_all();
    }
}

TEST("/reduce/logsumexp/takes-large-terms-and-infinities") {
    EACH(kops_dtype, dtype, floating_compute_types) {
        gives_about(KOPS_LOGSUMEXP, VECTOR(*dtype, 1000, 1000), 1000 + logl(2));
        gives_about(KOPS_LOGSUMEXP, VECTOR(*dtype, -1000, -INFINITY, -1000), logl(2) - 1000);
        gives(KOPS_LOGSUMEXP, VECTOR(*dtype, -INFINITY, -INFINITY), -INFINITY);
        gives(KOPS_LOGSUMEXP, VECTOR(*dtype, INFINITY, 1, INFINITY), INFINITY);
        gives(KOPS_LOGSUMEXP, VECTOR(*dtype, INFINITY, NAN), NAN);
    }
}

TEST("/reduce/logsumexp/terms-may-rise-for-ever") {
    EACH(kops_dtype, dtype, floating_compute_types) {
        const kops_tensor x = array(*dtype, SHAPE(70001), DENSE);
        for (int64_t i = 0; i < size_of(&x); i++) set(&x, i, (i - size_of(&x)) * 1e-4L);
        check(reduction_of(*dtype, KOPS_LOGSUMEXP, x, AXIS(0)));
    }
}

TEST("/reduce/prod/stays-in-range-on-the-way") {
    gives(KOPS_PROD, VECTOR(KOPS_F32, 0x1p100L, 0x1p100L, 0x3p-120L, 0x1p-80L), 3);
    gives(KOPS_PROD, VECTOR(KOPS_F64, 0x1p-1000L, -0x1p-1070L, 0x1p1000L, 0x1p1000L), -0x1p-70L);
    gives(KOPS_PROD, VECTOR(KOPS_F64, 1e300, 1e300, 0), 0);
    gives(KOPS_PROD, VECTOR(KOPS_F32, INFINITY, 0), NAN);
    gives(KOPS_PROD, VECTOR(KOPS_I64, 0x1p32L + 1, 0x1p32L + 1), 0x1p33L + 1);
}

TEST("/reduce/extremes/minus-zero-is-below-zero-but-ties-with-it-for-an-index") {
    EACH(kops_dtype, dtype, floating_compute_types) {
        const kops_tensor x = VECTOR(*dtype, 0, -0.0, 0), y = VECTOR(*dtype, -0.0, 0, -0.0);
        gives(KOPS_MIN, x, -0.0), gives(KOPS_ARGMIN, x, 0);
        gives(KOPS_MAX, y, 0), gives(KOPS_ARGMAX, y, 0);
    }
}

TEST("/reduce/extremes/an-index-is-the-first-nan-or-tie-in-row-major-order") {
    const kops_tensor x = array_of(KOPS_F32, SHAPE(2, 3), (real[]){1, 7, 0, 7, 0, 3});
    gives(KOPS_ARGMAX, x, 1), gives(KOPS_ARGMIN, x, 2);
    gives(KOPS_ARGMAX, kops_transpose(x, 0, 1), 1), gives(KOPS_ARGMIN, kops_transpose(x, 0, 1), 3);
    gives(KOPS_ARGMAX, VECTOR(KOPS_F32, INFINITY, NAN, NAN), 1);
    gives(KOPS_ARGMIN, VECTOR(KOPS_F32, -INFINITY, 0, NAN), 2);
}

TEST("/reduce/extremes/int64-is-not-rounded") {
    gives(KOPS_ARGMAX, VECTOR(KOPS_I64, 0x1p62L, 0x1p62L + 1), 1);
    gives(KOPS_MIN, VECTOR(KOPS_I64, INT64_MIN + 1, INT64_MIN), INT64_MIN);
    check_value(KOPS_NORM_INF, KOPS_I16, VECTOR(KOPS_I8, 127, -128), exactly(128));
}

LARGE_TEST("/reduce/counts/indices-and-counts-pass-what-f32-can-hold") {
    const int64_t n = (1 << 24) + 3;
    const kops_tensor x = array(KOPS_F16, SHAPE(n), DENSE);
    memset(x.data, 0x3c, (size_t)n * 2);
    set(&x, n - 2, 2);
    reduction r = reduction_of(KOPS_I32, KOPS_ARGMAX, x, AXIS(0));
    r.best_path_only = true;
    check_all_are(r, exactly(n - 2));
    r.op = KOPS_COUNT_NONZERO;
    check_all_are(r, exactly(n));
}

TEST("/reduce/counts/nan-and-subnormals-are-true-and-minus-zero-is-not") {
    const kops_tensor x = VECTOR(KOPS_F32, NAN, 0x1p-149L, -0.0);
    gives(KOPS_COUNT_NONZERO, x, 2), gives(KOPS_ANY, x, 1), gives(KOPS_ALL, x, 0);
}

TEST("/reduce/nan-forms/leave-nan-out") {
    const kops_tensor x = VECTOR(KOPS_F32, NAN, 1, NAN, 5), none = VECTOR(KOPS_F32, NAN, NAN);
    gives(KOPS_NANSUM, x, 6), gives(KOPS_NANMEAN, x, 3);
    gives(KOPS_NANMIN, x, 1), gives(KOPS_NANMAX, x, 5);
    gives(KOPS_NANSUM, none, 0), gives(KOPS_NANMEAN, none, NAN);
    gives(KOPS_NANMIN, none, NAN), gives(KOPS_NANMAX, none, NAN);
    gives(KOPS_NANMAX, VECTOR(KOPS_F32, NAN, -INFINITY), -INFINITY);
    gives(KOPS_NANSUM, VECTOR(KOPS_F32, INFINITY, NAN, -INFINITY), NAN);
}

TEST("/reduce/empty/the-other-reductions-give-their-identities") {
    const kops_tensor x = array(KOPS_F32, SHAPE(3, 0), DENSE);
    gives(KOPS_PROD, x, 1), gives(KOPS_ALL, x, 1), gives(KOPS_ANY, x, 0);
    gives(KOPS_COUNT_NONZERO, x, 0), gives(KOPS_NANSUM, x, 0), gives(KOPS_NANMEAN, x, NAN);
    gives(KOPS_NORM1, x, 0), gives(KOPS_NORM2, x, 0), gives(KOPS_NORM_INF, x, 0);
    gives(KOPS_LOGSUMEXP, x, -INFINITY);
}
