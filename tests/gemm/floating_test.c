/* Floating products: the terms of the formula, compute types, and the math modes. */
#include "tests/gemm/product.h"

static const dtypes f32 = {KOPS_F32, KOPS_F32, KOPS_F32};

static kops_status call_matmul(kops_context *ctx, const kops_tensor *x, const test_case *c) {
    (void)c;
    return kops_matmul(ctx, &x[C], &x[A], &x[B]);
}

TEST("/gemm/matmul/gives-a-known-product") {
    const kops_tensor x[] = {array(KOPS_F32, SHAPE(2, 2), DENSE),
                             array_of(KOPS_F32, SHAPE(2, 3), (real[]){1, 2, 3, 4, 5, 6}),
                             array_of(KOPS_F32, SHAPE(3, 2), (real[]){7, 8, 9, 10, 11, 12})};
    run_case(
        &(test_case){.operands = x,
                     .count = COUNT(x),
                     .outputs = 1,
                     .call = call_matmul,
                     .expected = (range[]){exactly(58), exactly(64), exactly(139), exactly(154)}});
}

TEST("/gemm/floating/applies-alpha-beta-scales-and-bias") {
    static const dtypes f64 = {KOPS_F64, KOPS_F64, KOPS_F64};
    for (int round = 0; round < rounds(200); round++) {
        const sizes s = {random_in(1, one_in(4) ? 70 : 14), random_in(1, 70), random_in(0, 40)};
        product p = product_of(one_in(4) ? f64 : f32, s, one_in(2) ? DENSE : random_output_layout(),
                               random_layout(), random_layout());
        if (one_in(3)) p.packed_as = one_in(2) ? KOPS_BF16 : KOPS_F32;
        add_random_terms(&p);
        check_and_release(p);
    }
}

TEST("/gemm/floating/beta-0-ignores-nan-in-c") {
    static const sizes all[] = {{1, 70, 9}, {50, 37, 20}, {3, 3, 0}, {2, 2, 5000}};
    EACH(sizes, s, all) EACH_OUTPUT_LAYOUT(l) {
        product p = dense_product(f32, *s);
        p.x[C] = constant_array(KOPS_F32, SHAPE(s->m, s->n), l, NAN);
        p.alpha = one_in(2) ? 1 : 2;
        p.packed_as = one_in(2) ? KOPS_F32 : 0;
        check_and_release(p);
    }
}

/* Padding is multiplied too, and 0 times infinity must not reach a result. */
TEST("/gemm/floating/infinity-and-nan-stay-in-their-rows-and-columns") {
    static const kops_dtype packings[] = {0, KOPS_F32, KOPS_BF16};
    EACH(kops_dtype, packed_as, packings) EACH_OUTPUT_LAYOUT(l) {
        const sizes s = {9, 21, 11};
        product p = product_of(f32, s, DENSE, l, l);
        p.packed_as = *packed_as;
        keep_from_small_kernels(&p);
        set(&p.x[A], 2 * s.k, NAN);
        set(&p.x[A], 5 * s.k - 1, INFINITY);
        set(&p.x[B], s.k * s.n - 1, -INFINITY);
        check_and_release(p);
    }
}

TEST("/gemm/floating/alpha-0-keeps-nan-from-a") {
    product p = dense_product(f32, (sizes){3, 4, 5});
    set(&p.x[A], 0, NAN);
    p.alpha = 0;
    check_product(&p);
}

TEST("/gemm/floating/an-infinite-alpha-meets-the-whole-sum") {
    product p = product_from(KOPS_F32, constant_array(KOPS_F32, SHAPE(50, 2000), DENSE, 0),
                             constant_array(KOPS_F32, SHAPE(2000, 50), DENSE, 1));
    for (int64_t row = 0; row < 50; row++) set(&p.x[A], row * 2000, 1);
    p.x[C] = constant_array(KOPS_F32, SHAPE(50, 50), DENSE, 0);
    p.alpha = INFINITY, p.beta = 1;
    p.activation = KOPS_OP_ABS; /* with which the oracle allows just one result */
    check_product(&p);
}

/* Random terms cancel, so a half-way rounding or a late bias shows against the bound of f32. */
TEST("/gemm/floating/a-16-bit-c-is-rounded-once") {
    for (kops_dtype half = KOPS_F16; half <= KOPS_BF16; half++)
        for (int terms = 0; terms < 4; terms++) {
            product p = dense_product((dtypes){half, half, half}, (sizes){16, 24, 40});
            if (terms & 1) p.x[BIAS] = random_array(half, SHAPE(24), DENSE, ORDINARY);
            if (terms & 2) p.beta = 0.5, randomize(&p.x[C], ORDINARY);
            check_and_release(p);
        }
}

TEST("/gemm/floating/sums-never-pass-through-a-16-bit-c") {
    /* Counting in f16 would stop at 2,048. */
    product p = product_from(KOPS_F16, constant_array(KOPS_F16, SHAPE(7, 3000), DENSE, 1),
                             constant_array(KOPS_F16, SHAPE(3000, 9), DENSE, 1));
    p.configure = shrink_caches;
    check_product(&p);
}

TEST("/gemm/dtypes/any-mix-works") {
    EACH_DTYPE(a) EACH_DTYPE(b) {
        const sizes s = {random_in(1, 9), random_in(1, 40), random_in(1, 20)};
        product p = product_of((dtypes){random_dtype(), a, b}, s, random_output_layout(),
                               random_layout(), random_layout());
        if (one_in(3)) p.packed_as = b;
        check_and_release(p);
    }
}

TEST("/gemm/math/bf16-mode-rounds-f32-operands-at-most") {
    static const kops_dtype inputs[] = {KOPS_F32, KOPS_BF16, KOPS_F16};
    EACH(kops_dtype, a, inputs) EACH(kops_dtype, b, inputs) EACH_OUTPUT_LAYOUT(l) {
        const sizes s = {random_in(1, 60), random_in(1, 70), random_in(1, 12)};
        product p = product_of((dtypes){KOPS_F32, *a, *b}, s, DENSE, DENSE, l);
        p.math = KOPS_MATH_BF16;
        p.packed_as = one_in(2) ? *b : 0;
        check_and_release(p);
    }
}

TEST("/gemm/math/fast-mode-keeps-the-bound") {
    product p = dense_product(f32, (sizes){50, 70, 130});
    p.math = KOPS_MATH_FAST;
    check_product(&p);
}

TEST("/gemm/floating/a-zero-point-does-not-cancel") {
    const real zeros[] = {128, 100000000};
    EACH(real, zero, zeros) {
        const kops_dtype dtype = *zero < 256 ? KOPS_U8 : KOPS_I32;
        const kops_tensor a = constant_array(dtype, SHAPE(3, 1000), DENSE, *zero);
        for (int row = 0; row < 3; row++) set(&a, 1001 * (int64_t)row, *zero + 1);
        product p =
            product_from(KOPS_F32, a, random_array(KOPS_F32, SHAPE(1000, 5), DENSE, ORDINARY));
        p.x[A_ZERO] = scalar(dtype, *zero);
        check_and_release(p);
    }
}

TEST("/gemm/floating/a-zero-point-of-no-terms-leaves-the-bias") {
    product p = dense_product((dtypes){KOPS_F32, KOPS_U8, KOPS_F32}, (sizes){3, 5, 0});
    p.x[A_ZERO] = constant_array(KOPS_U8, SHAPE(3, 1), DENSE, 128);
    p.x[BIAS] = random_array(KOPS_F32, SHAPE(5), DENSE, ORDINARY);
    check_product(&p);
}
