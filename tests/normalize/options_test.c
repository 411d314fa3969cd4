/* Given statistics, epsilon, ddof, pooling, scale and shift, and dtypes. */
#include "tests/normalize/normalization.h"

/* Its mean is 5, and its stddev 2. */
static normalization textbook(kops_dtype out) {
    return normalization_of(out, BATCH(VECTOR(KOPS_F32, 2, 4, 4, 4, 5, 5, 7, 9)), AXIS(0));
}

TEST("/normalize/options/by-default-both-statistics-are-computed") {
    check_results(textbook(KOPS_F32), (real[]){-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2});
}

TEST("/normalize/options/may-be-null") {
    const normalization n = textbook(KOPS_I32);
    SUCCEEDS(kops_normalize(NULL, n.out, n.in, KOPS_ALL_AXES, 2, 10, NULL));
    for (int i = 0; i < 8; i++)
        g_assert_cmpfloat(get(n.out.samples, i), ==, get(n.in.samples, i) + 5);
}

TEST("/normalize/options/epsilon-joins-the-variance") {
    normalization n = textbook(KOPS_F32);
    n.options.epsilon = 12, n.scale = 4;
    const real deviations[] = {-3, -1, -1, -1, 0, 0, 2, 4};
    check_results(n, deviations);
    n.options.stddev = BATCH(scalar(KOPS_F32, -2));
    check_results(n, deviations);
    n.options.stddev = BATCH(VECTOR(KOPS_F32, 2, -2, 2, 2, 2, 2, -2, 2));
    check_results(n, deviations);
}

TEST("/normalize/options/ddof-lessens-the-divisor-of-a-computed-stddev-alone") {
    normalization n = textbook(KOPS_F32);
    n.options.ddof = 6;
    check_results(n, (real[]){-0.75, -0.25, -0.25, -0.25, 0, 0, 0.5, 1});
    n.options.ddof = 100, n.options.stddev = BATCH(scalar(KOPS_I32, 1));
    check_results(n, (real[]){-3, -1, -1, -1, 0, 0, 2, 4});
}

TEST("/normalize/options/a-computed-stddev-is-about-the-given-mean") {
    normalization n = normalization_of(KOPS_F32, BATCH(VECTOR(KOPS_F32, 1, 1, 1, 5)), AXIS(0));
    n.options.mean = BATCH(scalar(KOPS_F64, 1));
    check_results(n, (real[]){0, 0, 0, 2});
}

TEST("/normalize/options/a-multiplier-keeps-its-sign-and-takes-no-epsilon") {
    normalization n = textbook(KOPS_F32);
    n.options.multiplier = BATCH(scalar(KOPS_F32, -3));
    n.options.epsilon = 100;
    check_results(n, (real[]){9, 3, 3, 3, 0, 0, -6, -12});
}

TEST("/normalize/options/a-pool-shares-statistics-among-samples") {
    const kops_batch in = BATCH(VECTOR(KOPS_F32, 2, 4, 4), array(KOPS_F32, SHAPE(0), DENSE),
                                VECTOR(KOPS_F32, 4, 5, 5, 7, 9));
    normalization n = normalization_of(KOPS_F32, in, AXIS(0));
    n.options.pool = -7;
    check_results(n, (real[]){-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2});
    n.options.ddof = 6; /* more than either sample has */
    check_results(n, (real[]){-0.75, -0.25, -0.25, -0.25, 0, 0, 0.5, 1});
}

TEST("/normalize/shift/is-all-that-a-root-of-0-leaves") {
    EACH(kops_dtype, dtype, compute_types) {
        const kops_tensor x = random_array(*dtype, SHAPE(19, 37), DENSE, WILD);
        const shape shapes[] = {RANK_0, SHAPE(37), SHAPE(19, 1), SHAPE(19, 37)};
        EACH(shape, s, shapes) {
            for (int mean_given = 0; mean_given < 2; mean_given++) {
                normalization n = normalization_of(*dtype, BATCH(x), random_axes(2));
                n.options.stddev = BATCH(constant_array(*dtype, *s, DENSE, 0));
                if (mean_given) n.options.mean = BATCH(scalar(*dtype, 3));
                n.scale = 5, n.shift = -2.5;
                check_one_result(n, -2.5);
            }
        }
    }
}

TEST("/normalize/shift/is-all-that-a-root-of-0-leaves-at-any-scale") {
    static const double scales[] = {1e300, INFINITY};
    const kops_tensor x = constant_array(KOPS_F32, SHAPE(37), DENSE, 3);
    EACH(double, scale, scales) {
        normalization n = normalization_of(KOPS_F32, BATCH(x), AXIS(0));
        n.scale = *scale, n.shift = 7;
        check_one_result(n, 7);
    }
}

TEST("/normalize/shift/is-all-that-no-degrees-of-freedom-leave") {
    static const double too_many[] = {8, 8.5, 1e30, INFINITY};
    EACH(double, ddof, too_many) {
        normalization n = textbook(KOPS_F32);
        n.options.ddof = *ddof, n.options.epsilon = one_in(2), n.shift = 128;
        check_one_result(n, 128);
    }
}

TEST("/normalize/dtypes/integer-outputs-round-to-even-and-saturate") {
    normalization n = textbook(KOPS_U8);
    n.shift = 2;
    check_results(n, (real[]){0, 2, 2, 2, 2, 2, 3, 4});
    n.scale = 100, n.shift = 128;
    check_results(n, (real[]){0, 78, 78, 78, 128, 128, 228, 255});
    n = textbook(KOPS_I64);
    n.scale = 1e30;
    check_results(n,
                  (real[]){INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, 0, 0, INT64_MAX, INT64_MAX});
}

TEST("/normalize/dtypes/every-input-goes-to-every-output") {
    EACH_DTYPE(in) {
        EACH_DTYPE(out) {
            for (int axis = 0; axis < 2; axis++) {
                const kops_tensor x = random_array(in, SHAPE(19, 35), DENSE, ORDINARY);
                normalization n = normalization_of(out, BATCH(x), AXIS(axis));
                n.scale = 90, n.shift = 20;
                check_normalization(n);
                release_all();
            }
        }
    }
}

TEST("/normalize/dtypes/an-f64-array-of-statistics-makes-the-work-f64") {
    normalization n = normalization_of(KOPS_F32, BATCH(VECTOR(KOPS_F32, 1, 1)), AXIS(0));
    n.options.multiplier = BATCH(scalar(KOPS_F64, 0x1p40));
    n.options.mean = BATCH(VECTOR(KOPS_F64, 1 + 0x1p-40));
    check_results(n, (real[]){-1, -1});
    n.options.mean = BATCH(scalar(KOPS_F64, 1 + 0x1p-40)); /* but a scalar has no say */
    check_results(n, (real[]){0, 0});
}

/* ---- Every way to give statistics ---- */

typedef enum source { COMPUTED, SHARED, PER_SAMPLE, SOURCES } source;

/* 1 wherever the samples differ, so that it broadcasts to them all. */
static shape common_shape(kops_batch in) {
    shape s = shape_of(in.samples);
    for (int64_t i = 1; i < in.count; i++)
        for (int axis = 0; axis < s.ndim; axis++)
            if (in.samples[i].shape[axis] != s.extent[axis]) s.extent[axis] = 1;
    return s;
}

/* Values from 1 to 3, which every dtype but bool has. Half of the time, one for each group. */
static kops_batch given_statistic(const normalization *n, source from) {
    const int64_t count = from == COMPUTED ? 0 : from == SHARED ? 1 : n->in.count;
    const kops_dtype dtype = one_in(4) ? random_dtype() : KOPS_F32;
    kops_tensor *given = temporary(count, sizeof *given);
    for (int64_t i = 0; i < count; i++) {
        const shape s = from == SHARED ? common_shape(n->in) : shape_of(&n->in.samples[i]);
        given[i] = array_around(dtype, one_in(2) ? groups_of(s, n->axes) : random_part_of(s),
                                random_layout(), 2, 1);
    }
    return (kops_batch){given, count};
}

static void choose_options(normalization *n, source mean, source spread) {
    static const double epsilons[] = {0, 0, 1e-12, 1e-5, 2}, ddofs[] = {0, 0, 1, 2.5, -1};
    n->options.mean = given_statistic(n, mean);
    *(one_in(2) ? &n->options.stddev : &n->options.multiplier) = given_statistic(n, spread);
    n->options.epsilon = PICK(epsilons), n->options.ddof = PICK(ddofs);
    if (one_in(3) || !is_floating(n->out.samples->dtype))
        n->scale = random_real(-100, 100), n->shift = random_real(-50, 150);
}

TEST("/normalize/options/given-statistics-work-in-every-tiling") {
    EACH(grouping, t, tilings) {
        for (int given = 1; given <= 3; given++) {
            const kops_dtype dtype = PICK(compute_types);
            const kops_tensor x = random_array(dtype, t->shape, DENSE, ORDINARY);
            normalization n = normalization_of(dtype, BATCH(x), t->axes);
            choose_options(&n, given & 1 ? SHARED : COMPUTED, given & 2 ? SHARED : COMPUTED);
            check_normalization(n);
            release_all();
        }
    }
}

/* Samples differ along the `ragged` axes, where they may be empty too. */
static normalization random_batch(shape most, axis_mask axes, axis_mask ragged) {
    enum { MOST_SAMPLES = 5 };
    const kops_dtype in_dtype = one_in(2) ? PICK(compute_types) : random_dtype();
    const kops_dtype out_dtype = one_in(4) ? random_dtype() : PICK(compute_types);
    const int64_t count = random_in(1, MOST_SAMPLES);
    kops_tensor in[MOST_SAMPLES], out[MOST_SAMPLES];
    for (int64_t i = 0; i < count; i++) {
        shape s = most;
        for (int axis = 0; axis < s.ndim; axis++)
            if (ragged & AXIS(axis)) s.extent[axis] = random_in(!one_in(8), s.extent[axis]);
        in[i] = random_array(in_dtype, s, random_layout(), ORDINARY);
        out[i] = array(out_dtype, s, random_output_layout());
    }
    return (normalization){batch_of(out, count), batch_of(in, count), axes, .scale = 1};
}

TEST("/normalize/options/random-batches-agree-with-the-oracle") {
    for (int round = 0; round < rounds(1200); round++) {
        const shape most = random_shape(5, one_in(30) ? 60000 : 1500);
        const axis_mask axes = random_axes(most.ndim);
        const bool pool = one_in(3);
        normalization n = random_batch(most, axes, random_axes(most.ndim) & (pool ? axes : ~0u));
        n.options.pool = pool, n.small_caches = one_in(4);
        choose_options(&n, (source)(round % SOURCES), (source)(round / SOURCES % SOURCES));
        check_normalization(n);
        release_all();
    }
}
