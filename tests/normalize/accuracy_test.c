/* Data that defeats the textbook formulas: far from 0, constant, huge, tiny or not finite. */
#include "tests/normalize/normalization.h"

/* One for each kernel. The last two take more than a tile. */
static const grouping forms[] = {{{2, {3, 301}}, AXIS(1)}, {{2, {67, 19}}, AXIS(0)},
                                 {{2, {301, 3}}, AXIS(0)}, {{2, {67, 2}}, AXIS(1)},
                                 {{1, {9001}}, AXIS(0)},   {{2, {3001, 3}}, AXIS(0)}};

static normalization around(kops_dtype dtype, grouping g, real centre, real radius) {
    const kops_tensor x = array_around(dtype, g.shape, DENSE, centre, radius);
    normalization n = normalization_of(dtype, BATCH(x), g.axes);
    n.options.pool = one_in(3); /* which changes how statistics are kept, but not their values */
    if (one_in(6)) n.math = KOPS_MATH_REPRODUCIBLE;
    return n;
}

/* Powers of two of any size that the dtype has, and often at its ends. */
static real random_size(kops_dtype dtype) {
    const int least = ilogbl(tiniest_of(dtype)), most = ilogbl(most_of(dtype)) - 1;
    if (!one_in(3)) return ldexpl(1, (int)random_in(least, most));
    return ldexpl(1, (int)(one_in(2) ? least + random_in(0, 30) : most - random_in(0, 10)));
}

TEST("/normalize/accuracy/the-mean-may-dwarf-the-spread") {
    static const real steps[] = {0.6, 3, 1000, 1e6};
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            EACH(real, ulps, steps) {
                const real centre = random_real(-1e9, 1e9);
                normalization n = around(*dtype, *g, centre, centre * epsilon_of(*dtype) * *ulps);
                check_normalization(n);
                n.options.stddev = BATCH(scalar(KOPS_F64, 3));
                check_normalization(n);
                release_all();
            }
        }
    }
}

/* Here a first guess at the mean is off by a little less, or more, than calls for another pass. */
TEST("/normalize/accuracy/the-mean-may-be-near-the-spread") {
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            for (int step = 0; step < 12; step++) {
                check_normalization(around(*dtype, *g, 0.4 * powl(1.4, step), 1));
                release_all();
            }
        }
    }
}

TEST("/normalize/accuracy/one-element-may-hold-all-the-variance") {
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            const real centre = random_size(*dtype) * random_real(1, 1.9);
            const normalization n = around(*dtype, *g, centre, 0);
            const real outliers[] = {centre * (1 + epsilon_of(*dtype)), 0, least_of(*dtype)};
            const int64_t index = one_in(2) ? 0 : random_in(0, size_of(n.in.samples) - 1);
            EACH(real, outlier, outliers) {
                set(n.in.samples, index, *outlier);
                check_normalization(n);
            }
            release_all();
        }
    }
}

/* No part of a ramp or a step tells the mean of the whole. */
TEST("/normalize/accuracy/the-data-may-trend") {
    EACH(kops_dtype, dtype, compute_types) {
        for (int step = 0; step < 2; step++) {
            const int64_t count = step ? 140001 : 50001;
            const kops_tensor x = array(*dtype, SHAPE(count), DENSE);
            for (int64_t i = 0; i < count; i++) {
                const bool raised = i > count / 2 - 5000 && i < count / 2;
                set(&x, i, 1e4 + (step ? raised * 0.1L : i * 0.1L));
            }
            check_normalization(normalization_of(*dtype, BATCH(x), AXIS(0)));
            release_all();
        }
    }
}

TEST("/normalize/constant/gives-exactly-0-for-any-epsilon") {
    static const double epsilons[] = {0, 0x1p-1074, 1e-80, 1e-40, 1e-5, 1e40, 1e308, INFINITY};
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            const real constants[] = {0,
                                      0.1L,
                                      -1e10L / 3,
                                      most_of(*dtype),
                                      tiniest_of(*dtype),
                                      random_size(*dtype) * random_real(1, 2)};
            EACH(real, constant, constants) {
                normalization n = around(*dtype, *g, *constant, 0);
                EACH(double, epsilon, epsilons) {
                    n.options.epsilon = *epsilon;
                    check_one_result(n, 0);
                }
                n.options.multiplier = BATCH(scalar(*dtype, most_of(*dtype)));
                check_one_result(n, 0);
                release_all();
            }
        }
    }
}

TEST("/normalize/constant/gives-exactly-0-in-a-large-pool") {
    EACH(kops_dtype, dtype, compute_types) {
        const kops_batch in = BATCH(constant_array(*dtype, SHAPE(50001, 3), DENSE, 0.1L),
                                    constant_array(*dtype, SHAPE(777, 3), TRANSPOSED, 0.1L));
        normalization n = normalization_of(*dtype, in, AXIS(0));
        n.options.epsilon = 1e-60;
        for (n.options.pool = 0; n.options.pool < 2; n.options.pool++) check_one_result(n, 0);
    }
}

TEST("/normalize/range/squares-may-overflow-or-underflow") {
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            const real most = most_of(*dtype), tiniest = tiniest_of(*dtype);
            const real radii[] = {
                most,           2 * sqrtl(most), sqrtl(most) / 8, sqrtl(tiniest) * 100,
                tiniest * 1000, tiniest};
            EACH(real, radius, radii) {
                normalization n = around(*dtype, *g, 0, *radius);
                check_normalization(n);
                n.options.mean = BATCH(scalar(*dtype, -*radius)); /* deviations may overflow too */
                check_normalization(n);
                release_all();
            }
        }
    }
}

TEST("/normalize/range/each-group-has-its-own-size") {
    EACH(grouping, t, tilings) {
        const kops_dtype dtype = PICK(compute_types);
        const shape groups = groups_of(t->shape, t->axes);
        const real sizes[] = {most_of(dtype), 1, tiniest_of(dtype) * 100, 0};
        const kops_tensor x = array(dtype, t->shape, DENSE);
        for (int64_t i = 0, count = size_of(&x); i < count; i++)
            set(&x, i, sizes[broadcast_index(&groups, &t->shape, i) % 4] * random_real(-0.5, 1));
        normalization n = normalization_of(dtype, BATCH(x), t->axes);
        n.options.pool = one_in(2);
        check_normalization(n);
        release_all();
    }
}

TEST("/normalize/range/a-deviation-may-overflow") {
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            for (int shrink = 0; shrink < 16; shrink += 3) {
                const normalization n = around(*dtype, *g, ldexpl(most_of(*dtype), -shrink), 0);
                set(n.in.samples, 0, least_of(*dtype));
                check_normalization(n);
                release_all();
            }
        }
    }
}

TEST("/normalize/range/a-given-stddev-brings-an-overflowing-deviation-back") {
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            normalization n = around(*dtype, *g, 0, most_of(*dtype));
            n.options.stddev = BATCH(scalar(*dtype, 4));
            check_normalization(n);
            n.options.mean = BATCH(scalar(*dtype, most_of(*dtype)));
            check_normalization(n);
            release_all();
        }
    }
}

LARGE_TEST("/normalize/range/a-stddev-may-be-far-below-the-tiniest-value") {
    EACH(kops_dtype, dtype, compute_types) {
        const normalization n = around(*dtype, (grouping){SHAPE(600001), AXIS(0)}, 0, 0);
        set(n.in.samples, 0, tiniest_of(*dtype));
        check_normalization(n);
        release_all();
    }
}

TEST("/normalize/range/a-tiny-stddev-is-not-a-root-of-0") {
    EACH(kops_dtype, dtype, compute_types) {
        const real huge = most_of(*dtype) / 4;
        normalization n = normalization_of(*dtype, BATCH(VECTOR(*dtype, -huge, huge)), AXIS(0));
        n.options.stddev = BATCH(scalar(*dtype, tiniest_of(*dtype)));
        check_normalization(n);
    }
}

TEST("/normalize/range/epsilon-may-lie-beyond-the-squares-of-f32") {
    static const struct {
        real size;
        double epsilon;
    } cases[] = {{1e-30, 1e-88}, {1e-30, 1e-100}, {1e38, 1e80}, {1e38, 1e140}};
    for (int i = 0; i < COUNT(cases); i++) {
        const kops_tensor x = VECTOR(KOPS_F32, -cases[i].size, cases[i].size);
        normalization n = normalization_of(KOPS_F32, BATCH(x), AXIS(0));
        n.options.epsilon = cases[i].epsilon;
        check_normalization(n);
        n.options.stddev = BATCH(VECTOR(KOPS_F32, 0, 0));
        check_normalization(n);
    }
}

/* Data, epsilon and given statistics of any size, with no regard for each other. */
static void check_any_sizes(bool spread_given, bool by_element) {
    const kops_dtype dtype = PICK(compute_types);
    const grouping g = forms[random_in(0, 3)];
    const shape s = by_element ? g.shape : groups_of(g.shape, g.axes);
    const real size = random_size(dtype), spread = random_size(dtype);
    const real mean = one_in(2) ? size : random_size(dtype);
    const real root_of_epsilon = one_in(2) ? size : random_size(dtype);

    normalization n = around(dtype, g, one_in(2) ? size : 0, one_in(2) ? size : size * 1e-5);
    if (one_in(2)) n.options.epsilon = (double)MIN(root_of_epsilon * root_of_epsilon, 1e308);
    if (one_in(2)) n.options.mean = BATCH(array_around(dtype, s, DENSE, 0, mean));
    if (spread_given)
        *(one_in(2) ? &n.options.stddev : &n.options.multiplier) =
            BATCH(array_around(dtype, s, DENSE, 1.5 * spread, 0.4 * spread));
    check_normalization(n);
    if (g_test_failed())
        fail("sizes: data %La, given mean %La, given spread %La", size, mean, spread);
    release_all();
}

static void sweep_sizes(bool spread_given, bool by_element) {
    for (int round = 0; round < rounds(1000) && !g_test_failed(); round++)
        check_any_sizes(spread_given, by_element);
}

TEST("/normalize/range/a-computed-stddev-works-at-any-size") {
    sweep_sizes(false, false);
    sweep_sizes(false, true);
}

TEST("/normalize/range/a-spread-for-each-group-works-at-any-size") {
    sweep_sizes(true, false);
}

TEST("/normalize/range/a-spread-for-each-element-works-at-any-size") {
    sweep_sizes(true, true);
}

TEST("/normalize/special/nan-and-infinities-reach-only-their-own-groups") {
    static const real specials[] = {NAN, INFINITY, -INFINITY};
    EACH(kops_dtype, dtype, compute_types) {
        EACH(grouping, g, forms) {
            EACH(real, special, specials) {
                for (int given = 0; given < 4; given++) {
                    normalization n = around(*dtype, *g, 1000, 1);
                    set(n.in.samples, random_in(0, size_of(n.in.samples) - 1), *special);
                    if (given & 1) n.options.mean = BATCH(scalar(*dtype, 1000));
                    if (given & 2) n.options.stddev = BATCH(scalar(*dtype, 2));
                    check_normalization(n);
                    release_all();
                }
            }
        }
    }
}

TEST("/normalize/special/nan-and-infinities-reach-every-sample-of-a-pool") {
    static const real specials[] = {NAN, INFINITY, -INFINITY};
    EACH(kops_dtype, dtype, compute_types) EACH(real, special, specials) {
        const kops_batch in = BATCH(array_around(*dtype, SHAPE(9, 2), DENSE, 0, 1),
                                    array_around(*dtype, SHAPE(5, 2), DENSE, 0, 1));
        set(&in.samples[random_in(0, 1)], 3, *special);
        normalization n = normalization_of(*dtype, in, AXIS(0));
        n.options.pool = 1;
        check_normalization(n);
        n.options.stddev = BATCH(scalar(*dtype, 2));
        check_normalization(n);
    }
}

TEST("/normalize/special/given-statistics-may-be-0-infinite-or-nan") {
    EACH(kops_dtype, dtype, compute_types) {
        for (int which = 0; which < 3; which++)
            for (axis_mask axes = 0; axes <= every_axis(2); axes++) {
                normalization n = around(*dtype, (grouping){SHAPE(37, 5), axes}, 0, 1);
                /* Column 1 may have a row's only finite result but 0, which then sets the bound.
                 * It must not sit at the mean, whose error grows with the whole row's spread. */
                for (int64_t row = 0; row < 37; row++)
                    set(n.in.samples, 5 * row + 1, random_real(3, 4));
                kops_batch *given[] = {&n.options.mean, &n.options.stddev, &n.options.multiplier};
                *given[which] = BATCH(VECTOR(*dtype, 0, 2, INFINITY, NAN, -INFINITY));
                check_normalization(n);
                n.options.epsilon = 0.25;
                check_normalization(n);
            }
    }
}
