/* Long sums, the ends of the range, NaN and infinities. */
#include "tests/reduce/reduction.h"

#include <sys/resource.h>

/* Doubles the filled part of a dense array, which is much quicker than setting each element. */
static kops_tensor long_constant(kops_dtype dtype, shape s, real value) {
    const kops_tensor x = array(dtype, s, DENSE);
    const int64_t bytes = size_of(&x) * dtype_bytes(dtype);
    set(&x, 0, value);
    for (int64_t done = dtype_bytes(dtype); done < bytes; done *= 2)
        memcpy((char *)x.data + done, x.data, (size_t)MIN(done, bytes - done));
    return x;
}

LARGE_TEST("/reduce/drift/columns-of-twenty-million-ones-sum-to-2e7") {
    const kops_tensor ones = long_constant(KOPS_F32, SHAPE(20000000, 2), 1);
    check_all_are(sum_of(KOPS_F32, ones, AXIS(0)), exactly(2e7));
}

/* Equal terms round the same way each time, so their errors add up instead of cancelling. */
static void check_constant(kops_dtype dtype, grouping g, real value) {
    const kops_tensor x = long_constant(dtype, g.shape, value);
    const real term = get(&x, 0);
    const int64_t n = size_of(&x) / elements_in(groups_of(g.shape, g.axes));
    check_all_are(sum_of(dtype, x, g.axes), within_bound(dtype, dtype, n * term, n * term));
    check_all_are(mean_of(dtype, x, g.axes), within_bound(dtype, dtype, term, term));
    check_all_are(dot_of(dtype, x, x, g.axes),
                  within_bound(dtype, dtype, n * term * term, n * term * term));
    release_all();
}

TEST("/reduce/drift/constants-meet-the-bound-in-every-tiling") {
    EACH(grouping, t, tilings) {
        EACH(kops_dtype, dtype, floating_compute_types) {
            check_constant(*dtype, *t, 0.1L);
            check_constant(*dtype, *t, random_real(1, 2));
        }
    }
}

LARGE_TEST("/reduce/drift/error-does-not-grow-with-length") {
    const grouping long_ones[] = {{SHAPE(3000001), AXIS(0)},
                                  {SHAPE(1000001, 3), AXIS(0)},
                                  {SHAPE(150001, 19), AXIS(0)},
                                  {SHAPE(200001, 2, 7), AXIS(0) | AXIS(2)}};
    EACH(grouping, g, long_ones) {
        EACH(kops_dtype, dtype, floating_compute_types) {
            check_constant(*dtype, *g, 0.1L);
        }
    }
}

/* A running sum in the compute type that starts at 1 would drop every later term. */
TEST("/reduce/drift/small-terms-survive-a-large-one") {
    EACH(grouping, t, tilings) {
        EACH(kops_dtype, dtype, floating_compute_types) {
            const kops_tensor x = long_constant(*dtype, t->shape, 0.49L * epsilon_of(*dtype));
            kops_tensor firsts = x;
            memcpy(firsts.shape, groups_of(t->shape, t->axes).extent, sizeof firsts.shape);
            for (int64_t i = 0; i < size_of(&firsts); i++) set(&firsts, i, 1);
            check(sum_of(*dtype, x, t->axes));
            release_all();
        }
    }
}

static int64_t peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024;
}

static void average_outer_product(const void *unused) {
    (void)unused;
    enum { N = 98304 };
    const kops_tensor inputs[] = {random_array(KOPS_F32, SHAPE(N, 1), DENSE, ORDINARY),
                                  array(KOPS_F32, SHAPE(N), DENSE)};
    total b = {0};
    for (int64_t i = 0; i < N; i++) {
        set(&inputs[1], i, random_real(0, 1)); /* of one sign, which makes the bound tightest */
        add_term(&b, get(&inputs[1], i));
    }
    range *expected = temporary(N, sizeof *expected);
    for (int64_t i = 0; i < N; i++) {
        const real mean = get(&inputs[0], i) * value_of(b) / N;
        expected[i] = within_bound(KOPS_F32, KOPS_F32, mean, fabsl(mean));
    }
    reduction r = formula_of(KOPS_F32, KOPS_MEAN, "a * b", inputs, 2, AXIS(1));
    r.best_path_only = true;
    const int64_t before = peak_bytes();
    check_against(r, expected);
    g_assert_cmpint(peak_bytes() - before, <, 64 * 1000 * 1000);
}

/* In a child, whose peak memory owes nothing to earlier tests. */
LARGE_HOST_TEST("/reduce/drift/row-means-of-a-huge-outer-product-meet-the-bound-in-64-mb") {
    in_child(average_outer_product, NULL);
}

TEST("/reduce/range/the-mean-of-the-largest-values-fits") {
    EACH(grouping, t, tilings) {
        EACH(kops_dtype, dtype, floating_compute_types) {
            const real extreme = one_in(2) ? most_of(*dtype) : least_of(*dtype);
            check(mean_of(*dtype, long_constant(*dtype, t->shape, extreme), t->axes));
            release_all();
        }
    }
}

TEST("/reduce/range/the-mean-of-the-tiniest-values-is-not-0") {
    EACH(grouping, t, tilings) {
        EACH(kops_dtype, dtype, floating_compute_types) {
            const real tiny = tiniest_of(*dtype) * random_in(1, 3);
            check_all_are(mean_of(*dtype, long_constant(*dtype, t->shape, tiny), t->axes),
                          exactly(tiny));
            release_all();
        }
    }
}

/* Groups take turns to be huge, tiny and ordinary. Huge values fill only a stretch of the array,
 * so that some chunks of a sum overflow and others do not. */
static kops_tensor of_mixed_sizes(kops_dtype dtype, grouping g) {
    const kops_tensor x = array(dtype, g.shape, one_in(3) ? random_output_layout() : DENSE);
    const shape groups = groups_of(g.shape, g.axes);
    const int64_t count = size_of(&x), first = random_in(0, count / 2);
    const real sizes[] = {most_of(dtype), tiniest_of(dtype) / epsilon_of(dtype) * 1024, 1};
    for (int64_t i = 0; i < count; i++) {
        const int64_t turn = broadcast_index(&groups, &g.shape, i) % COUNT(sizes);
        const bool calm = turn == 0 && (i < first || i > first + count / 3);
        set(&x, i, (calm ? 1 : sizes[turn]) * random_real(-0.25, 1));
    }
    return x;
}

TEST("/reduce/range/huge-means-fit-and-spare-their-neighbours") {
    EACH(grouping, t, tilings) {
        EACH(kops_dtype, dtype, floating_compute_types) {
            const kops_tensor inputs[] = {of_mixed_sizes(*dtype, *t), scalar(KOPS_F64, 0.75)};
            check(mean_of(*dtype, inputs[0], t->axes));
            check(formula_of(*dtype, KOPS_MEAN, one_in(2) ? "a * b" : "a - a * b", inputs, 2,
                             t->axes));
            release_all();
        }
    }
}

TEST("/reduce/range/terms-that-are-safe-to-add-count-beside-those-that-overflow") {
    enum { N = 70001, BINADES = 50 };
    EACH(kops_dtype, dtype, floating_compute_types) {
        const kops_tensor ramp = array(*dtype, SHAPE(N), DENSE);
        for (int i = 0; i < N; i++) set(&ramp, i, ldexpl(most_of(*dtype), -BINADES * i / N));
        check(mean_of(*dtype, ramp, AXIS(0)));
        check(mean_of(*dtype, kops_slice(ramp, 0, N / 3, N / 2, 1), AXIS(0)));
    }
}

TEST("/reduce/range/a-sum-is-infinite-only-if-it-does-not-fit") {
    EACH(kops_dtype, dtype, floating_compute_types) {
        const real most = most_of(*dtype);
        const kops_tensor x = long_constant(*dtype, SHAPE(70001), most);
        check_all_are(sum_of(*dtype, x, AXIS(0)), exactly(INFINITY));
        for (int64_t i = 0; i < 35000; i++) set(&x, i, -most);
        set(&x, 70000, most / 2);
        check(sum_of(*dtype, x, AXIS(0)));
        check(sum_of(*dtype, VECTOR(*dtype, most, most, -most, -most, most / 2), AXIS(0)));
    }
}

TEST("/reduce/special/infinities-and-nan-add-as-in-ieee-754") {
    EACH(kops_dtype, dtype, floating_compute_types) {
        EACH(kops_reduction, op, sum_and_mean) {
            const real most = most_of(*dtype);
            const real rows[][4] = {
                {1, INFINITY, 2, INFINITY},    {-INFINITY, 1, -INFINITY, -INFINITY},
                {INFINITY, 1, -INFINITY, NAN}, {1, 2, NAN, NAN},
                {INFINITY, NAN, 1, NAN},       {-most, -most, INFINITY, INFINITY}};
            for (int i = 0; i < COUNT(rows); i++) {
                const kops_tensor x = array_of(*dtype, SHAPE(3), rows[i]);
                check_all_are(formula_of(*dtype, *op, NULL, &x, 1, AXIS(0)), exactly(rows[i][3]));
            }
        }
    }
}

TEST("/reduce/special/infinities-and-nan-reach-only-their-own-outputs") {
    static const real specials[] = {INFINITY, -INFINITY, NAN};
    EACH(grouping, t, tilings) {
        EACH(kops_dtype, dtype, floating_compute_types) {
            const kops_tensor x = random_array(*dtype, t->shape, DENSE, ORDINARY);
            set(&x, size_of(&x) - 1, PICK(specials));
            set(&x, random_in(0, size_of(&x) - 1), PICK(specials));
            check(formula_of(*dtype, PICK(sum_and_mean), NULL, &x, 1, t->axes));
            release_all();
        }
    }
}

/* Lanes past the end of a row hold 0, and must not meet the factor. */
TEST("/reduce/special/an-infinite-factor-gives-nan-only-with-a-zero") {
    EACH(kops_dtype, dtype, floating_compute_types) {
        for (int axis = 0; axis < 2; axis++) {
            const kops_tensor x = long_constant(*dtype, SHAPE(19, 37), 2);
            const kops_tensor factor = scalar(*dtype, INFINITY);
            check_all_are(dot_of(*dtype, x, factor, AXIS(axis)), exactly(INFINITY));
            set(&x, 40, 0);
            check(dot_of(*dtype, x, factor, AXIS(axis)));
        }
    }
}

TEST("/reduce/range/a-subnormal-product-is-off-by-half-a-step-at-most") {
    enum { N = 9001 };
    EACH(kops_dtype, dtype, floating_compute_types) {
        const real step = tiniest_of(*dtype);
        const kops_tensor x = long_constant(*dtype, SHAPE(N), sqrtl(step * 4096.4L));
        const real sum = N * get(&x, 0) * get(&x, 0);
        check_all_are(dot_of(*dtype, x, x, AXIS(0)),
                      stored_within(*dtype, sum, 4 * epsilon_of(*dtype) * sum + N * step / 2));
    }
}

TEST("/reduce/range/a-last-product-overflows-as-written-wherever-it-stands") {
    const real most = most_of(KOPS_F32);
    for (int64_t place = 0; place < 64; place++) {
        const kops_tensor inputs[] = {long_constant(KOPS_F32, SHAPE(64), 0),
                                      long_constant(KOPS_F32, SHAPE(64), 1)};
        set(&inputs[0], (place + 56) % 64, -most);
        set(&inputs[0], place, most), set(&inputs[1], place, 1.5);
        check_all_are(formula_of(KOPS_F32, KOPS_SUM, "a * b", inputs, 2, AXIS(0)),
                      exactly(INFINITY));
    }
}
