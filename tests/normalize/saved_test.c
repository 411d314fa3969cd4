/* The statistics that kops_normalize_and_save stores. */
#include "tests/normalize/normalization.h"

TEST("/normalize/saved/statistics-are-right-at-any-size") {
    for (int way = 0; way < 24; way++) {
        const kops_dtype dtype = compute_types[way & 1];
        const real sizes[] = {1, most_of(dtype) / 8, tiniest_of(dtype) * 1000},
                   size = sizes[way / 8];
        const kops_batch in =
            BATCH(array_around(dtype, SHAPE(2, 37, 3), random_layout(), 3 * size, size),
                  array_around(dtype, SHAPE(2, one_in(2), 3), DENSE, -size, size),
                  array_around(dtype, SHAPE(2, 5, 3), random_layout(), 0, size));
        normalization n = normalization_of(dtype, in, AXIS(1));
        n.options = (kops_normalize_options){.epsilon = 0.5, .ddof = one_in(2), .pool = way & 2};
        n.math = way & 4 ? KOPS_MATH_REPRODUCIBLE : KOPS_MATH_DEFAULT;
        check_saved(n);
        release_all();
    }
}

TEST("/normalize/saved/a-small-first-sample-does-not-spoil-the-pooled-mean") {
    const kops_batch in =
        BATCH(VECTOR(KOPS_F64, 1), constant_array(KOPS_F64, SHAPE(9999), DENSE, 0));
    normalization n = normalization_of(KOPS_F64, in, AXIS(0));
    n.options.pool = 1;
    check_saved(n);
}

TEST("/normalize/saved/statistics-of-nothing-are-nan") {
    normalization n =
        normalization_of(KOPS_F32, BATCH(array(KOPS_F32, SHAPE(0, 3), DENSE)), AXIS(0));
    for (n.options.pool = 0; n.options.pool < 2; n.options.pool++) check_saved(n);
}

HOST_TEST("/normalize/saved/a-later-call-takes-them-as-they-are") {
    const kops_tensor x = array_around(KOPS_F32, SHAPE(9, 7, 3), DENSE, 1, 2);
    normalization n = normalization_of(KOPS_F32, BATCH(x), AXIS(0) | AXIS(1));
    n.options = (kops_normalize_options){.epsilon = 0.25, .ddof = 1, .pool = 1};
    const range *first = oracle(&n);
    const kops_batch mean = BATCH(array(KOPS_F32, SHAPE(1, 1, 3), DENSE));
    const kops_batch stddev = BATCH(array(KOPS_F32, SHAPE(1, 1, 3), DENSE)), none = {0};
    const kops_axes axes = KOPS_NO_AXES | n.axes;
    SUCCEEDS(kops_normalize_and_save(NULL, n.out, mean, none, n.in, axes, 1, 0, &n.options));
    SUCCEEDS(kops_normalize_and_save(NULL, n.out, none, stddev, n.in, axes, 1, 0, &n.options));
    n.options.mean = mean, n.options.stddev = stddev;
    run_normalization(&n, first);
}

HOST_TEST("/normalize/saved/may-cover-the-input") {
    const kops_tensor x = VECTOR(KOPS_F64, 1, 3), out = array(KOPS_F64, SHAPE(2), DENSE);
    SUCCEEDS(kops_normalize_and_save(NULL, BATCH(out), BATCH(kops_slice(x, 0, 0, 1, 1)),
                                     BATCH(kops_slice(x, 0, 1, 1, 1)), BATCH(x), KOPS_AXIS(0), 1, 0,
                                     NULL));
    g_assert_true(get(&out, 0) == -1 && get(&out, 1) == 1 && get(&x, 0) == 2 && get(&x, 1) == 1);
}

HOST_TEST("/normalize/saved/refuses/tensors-that-do-not-fit") {
    const kops_tensor x = constant_array(KOPS_F32, SHAPE(4, 3), DENSE, 1);
    const kops_tensor kept = array(KOPS_F32, SHAPE(1, 3), DENSE), dropped = kops_select(kept, 0, 0);
    const kops_batch in = BATCH(x), out = BATCH(array(KOPS_F32, SHAPE(4, 3), DENSE)), none = {0};
    const kops_normalize_options given = {.multiplier = in};
    const kops_axes axes = KOPS_AXIS(0);
    REFUSED(kops_normalize_and_save(NULL, out, BATCH(dropped), none, in, axes, 1, 0, NULL),
            KOPS_ERR_SHAPE, "mean[0]", "[3]", "[1, 3]");
    REFUSED(kops_normalize_and_save(NULL, out, none, BATCH(kept, kept), in, axes, 1, 0, NULL),
            KOPS_ERR_SHAPE, "stddev", "2", "1");
    REFUSED(kops_normalize_and_save(NULL, out, none, BATCH(kept), in, axes, 1, 0, &given),
            KOPS_ERR_ARGUMENT, "stddev", "options");
    REFUSED(kops_normalize_and_save(NULL, out, (kops_batch){NULL, 1}, none, in, axes, 1, 0, NULL),
            KOPS_ERR_ARGUMENT, "mean.samples", "NULL");
}
