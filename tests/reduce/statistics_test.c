/* The reductions with two results: kops_minmax, kops_moments and kops_nan_moments. */
#include "tests/reduce/statistics.h"

static void add_gaps(const kops_tensor *x) {
    for (int64_t i = 0; i < size_of(x); i++)
        if (one_in(3)) set(x, i, NAN);
}

HOST_TEST("/reduce/statistics/a-small-vector-gives-its-known-results") {
    const kops_tensor x = VECTOR(KOPS_F32, 40000, NAN, 40002, 40004),
                      whole = kops_slice(x, 0, 2, 2, 1);
    const kops_tensor a = scalar(KOPS_F32, 0), b = scalar(KOPS_F32, 0);
    SUCCEEDS(kops_nan_moments(NULL, &a, &b, &x, KOPS_ALL_AXES, 1));
    g_assert_true(get(&a, 0) == 40002 && get(&b, 0) == 4);
    SUCCEEDS(kops_moments(NULL, &a, &b, &whole, KOPS_ALL_AXES, 0));
    g_assert_true(get(&a, 0) == 40003 && get(&b, 0) == 1);
    SUCCEEDS(kops_minmax(NULL, &a, &b, &whole, KOPS_ALL_AXES));
    g_assert_true(get(&a, 0) == 40002 && get(&b, 0) == 40004);
}

TEST("/reduce/statistics/each-works-in-every-tiling-when-the-mean-dwarfs-the-spread") {
    EACH(grouping, t, tilings) for (form f = MINMAX; f <= NAN_MOMENTS; f++) {
        const kops_dtype dtype = PICK(floating_compute_types);
        const kops_tensor x = random_array(dtype, t->shape, DENSE, ORDINARY);
        const real mean = one_in(3) ? 0 : 0.1L / epsilon_of(dtype);
        for (int64_t i = 0; i < size_of(&x); i++) set(&x, i, get(&x, i) + mean);
        if (f == NAN_MOMENTS) add_gaps(&x);
        check_statistics((request){.form = f, .wanted = BOTH}, dtype, x, t->axes);
        release_all();
    }
}

TEST("/reduce/statistics/the-first-element-may-lie-far-from-the-rest") {
    EACH(grouping, t, tilings) {
        const kops_tensor x = random_array(PICK(floating_compute_types), t->shape, DENSE, ORDINARY);
        set(&x, 0, 1e6);
        check_statistics((request){.form = MOMENTS, .wanted = BOTH}, x.dtype, x, t->axes);
        release_all();
    }
}

TEST("/reduce/statistics/squares-neither-overflow-nor-underflow") {
    EACH(grouping, t, tilings) {
        const kops_dtype dtype = PICK(floating_compute_types);
        const kops_tensor x = random_array(dtype, t->shape, DENSE, ORDINARY);
        const real scale =
            sqrtl(one_in(2) ? most_of(dtype) / 8 : tiniest_of(dtype) / epsilon_of(dtype));
        for (int64_t i = 0; i < size_of(&x); i++) set(&x, i, get(&x, i) * scale);
        check_statistics((request){.form = MOMENTS, .wanted = BOTH}, dtype, x, t->axes);
        release_all();
    }
}

TEST("/reduce/statistics/random-requests-agree-with-the-oracle") {
    static const double ddofs[] = {0, 0, 1, 1.5, 3, -1};
    for (int round = 0; round < rounds(1000); round++) {
        const shape s = random_shape(5, one_in(30) ? 60000 : 1500);
        const request q = {.form = (form)random_in(MINMAX, NAN_MOMENTS),
                           .wanted = one_in(2) ? BOTH : (int)random_in(FIRST, SECOND),
                           .ddof = PICK(ddofs),
                           .math = one_in(5) ? KOPS_MATH_REPRODUCIBLE : KOPS_MATH_DEFAULT};
        const kops_tensor x =
            random_array(random_dtype(), s, random_layout(), one_in(4) ? WILD : ORDINARY);
        if (q.form == NAN_MOMENTS) add_gaps(&x);
        if (size_of(&x) || q.form != MINMAX)
            check_statistics(q, one_in(2) ? x.dtype : random_dtype(), x, random_axes(s.ndim));
        release_all();
    }
}
