/* Integer products: exact for 8 bits, and wrapping in int64 otherwise. */
#include "tests/gemm/product.h"

static const dtypes byte_pairs[] = {{KOPS_I32, KOPS_U8, KOPS_I8},
                                    {KOPS_I32, KOPS_I8, KOPS_I8},
                                    {KOPS_I32, KOPS_I8, KOPS_U8},
                                    {KOPS_I32, KOPS_U8, KOPS_U8}};

/* Checks a product of constants, packed and not, whose elements the reference must put at `want`.
 */
static void check_constants(dtypes d, sizes s, real a, real b, real want) {
    product p = product_from(d.c, constant_array(d.a, SHAPE(s.m, s.k), DENSE, a),
                             constant_array(d.b, SHAPE(s.k, s.n), DENSE, b));
    g_assert_true(allowed_results(&p)->least == want);
    check_product(&p);
    p.packed_as = d.b;
    check_and_release(p);
}

TEST("/gemm/int8/pairs-of-products-do-not-saturate") {
    static const sizes all[] = {{1, 1, 2}, {7, 33, 2}, {60, 70, 2}};
    EACH(sizes, s, all) {
        check_constants(byte_pairs[0], *s, 255, 127, 64770);
        check_constants(byte_pairs[0], *s, 255, -128, -65280);
        check_constants(byte_pairs[1], *s, -128, -128, 32768);
        check_constants(byte_pairs[3], *s, 255, 255, 130050);
    }
}

/* Large enough for Winograd's form, whose factors are sums of an a and a b. */
TEST("/gemm/int8/is-exact-at-the-ends-of-the-range") {
    EACH(dtypes, d, byte_pairs)
    for (int64_t k = 64; k < 72; k++) {
        product p = dense_product(*d, (sizes){random_in(24, 55), random_in(24, 55), k});
        randomize(&p.x[A], WILD);
        randomize(&p.x[B], WILD);
        p.packed_as = one_in(2) ? d->b : 0;
        check_product(&p);
        p.configure = lose_extensions;
        check_and_release(p);
    }
}

TEST("/gemm/int8/sums-pass-2-to-the-31") {
    const sizes s = {1, 3, 70000};
    check_constants((dtypes){KOPS_I64, KOPS_U8, KOPS_I8}, s, 255, -128, -2284800000);
    check_constants((dtypes){KOPS_F64, KOPS_U8, KOPS_U8}, s, 255, 255, 4551750000);
    check_constants((dtypes){KOPS_I32, KOPS_U8, KOPS_I8}, s, 255, -128, -2284800000 + 0x1p32L);
}

/* With this many products, k is not cut for the sake of threads, or in the small tier for that of
 * a small GPU's blocks. */
TEST("/gemm/int8/sums-pass-2-to-the-31-in-a-large-batch") {
    const int64_t batches = small_tier() ? 7 : 130, k = 34000;
    const kops_tensor top = constant_array(KOPS_U8, SHAPE(k + batches), DENSE, 255);
    const kops_tensor b =
        kops_strided(top.data, KOPS_U8, 3, (int64_t[]){batches, k, 1}, (int64_t[]){1, 1, 1});
    const product p = product_from(KOPS_I64, kops_slice(top, 0, 0, k, 1), b);
    check_product(&p);
}

TEST("/gemm/int8/is-exact-for-any-strides") {
    EACH_LAYOUT(of_a) EACH_LAYOUT(of_b) {
        const sizes s = {random_in(1, one_in(4) ? 70 : 14), random_in(1, 70), random_in(1, 70)};
        product p = product_of(PICK(byte_pairs), s, random_output_layout(), of_a, of_b);
        if (one_in(3)) p.packed_as = p.x[B].dtype;
        if (one_in(2)) p.configure = lose_extensions;
        check_and_release(p);
    }
}

TEST("/gemm/int8/is-exact-with-zero-points-scales-and-bias") {
    static const kops_dtype results[] = {KOPS_I32, KOPS_I64, KOPS_F32, KOPS_I8, KOPS_F16};
    for (int round = 0; round < rounds(120); round++) {
        dtypes d = PICK(byte_pairs);
        d.c = PICK(results);
        const sizes s = {random_in(1, 20), random_in(1, 50), random_in(0, 60)};
        product p = product_of(d, s, random_output_layout(), random_layout(), random_layout());
        if (one_in(3)) p.packed_as = d.b;
        add_random_terms(&p);
        check_and_release(p);
    }
}

/* Taken off in f32, the zero point would leave nothing of the small sum. */
TEST("/gemm/int8/zero-point-comes-off-before-any-rounding") {
    product p = product_from(KOPS_F32, constant_array(KOPS_U8, SHAPE(2, 3001), DENSE, 255),
                             constant_array(KOPS_I8, SHAPE(3001, 5), DENSE, 127));
    set(&p.x[A], 7, 254);
    p.x[A_ZERO] = scalar(KOPS_U8, 255);
    p.x[A_SCALE] = scalar(KOPS_F32, 0.5);
    g_assert_true(in_range(*allowed_results(&p), -63.5));
    check_product(&p);
}

TEST("/gemm/int8/works-in-reproducible-mode") {
    product p = dense_product(byte_pairs[0], (sizes){9, 40, 31});
    p.math = KOPS_MATH_REPRODUCIBLE;
    check_product(&p);
}

TEST("/gemm/integer/wider-dtypes-wrap-in-int64") {
    static const dtypes all[] = {{KOPS_I64, KOPS_I64, KOPS_I64},
                                 {KOPS_I64, KOPS_I16, KOPS_I16},
                                 {KOPS_I32, KOPS_I32, KOPS_I8},
                                 {KOPS_I64, KOPS_U8, KOPS_U16}};
    EACH(dtypes, d, all) check_and_release(dense_product(*d, (sizes){13, 19, 23}));
}

TEST("/gemm/integer/a-zero-point-meets-any-b") {
    EACH_DTYPE(b) for (kops_dtype a = KOPS_U8; a <= KOPS_I16; a++) {
        const dtypes d = {is_floating(b) ? KOPS_F32 : KOPS_I64, a, b};
        product p = product_of(d, (sizes){5, 12, 21}, DENSE, DENSE, random_layout());
        p.x[A_ZERO] = random_array(a, one_in(2) ? RANK_0 : SHAPE(5, 1), DENSE, ORDINARY);
        p.packed_as = one_in(2) ? b : 0;
        check_and_release(p);
    }
}

TEST("/gemm/integer/any-true-bool-counts-as-1") {
    const dtypes d = {KOPS_I32, KOPS_BOOL, KOPS_BOOL};
    EACH_LAYOUT(l) {
        product p = product_of(d, (sizes){5, 40, 37}, DENSE, l, l);
        for (int which = A; which <= B; which++)
            for (int64_t i = 0; i < size_of(&p.x[which]); i += 3)
                *(uint8_t *)element(&p.x[which], i) = 200;
        check_and_release(p);
    }
}
