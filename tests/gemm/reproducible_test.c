/* The reproducible mode. The oracle follows its order, and allows one result. */
#include "tests/gemm/product.h"

static const dtypes all[] = {{KOPS_F32, KOPS_F32, KOPS_F32},   {KOPS_F64, KOPS_F64, KOPS_F64},
                             {KOPS_F32, KOPS_BF16, KOPS_BF16}, {KOPS_F16, KOPS_F16, KOPS_F16},
                             {KOPS_F32, KOPS_F32, KOPS_I8},    {KOPS_F32, KOPS_U8, KOPS_I8},
                             {KOPS_F64, KOPS_I32, KOPS_F32}};

static void check_in_order(product p) {
    p.math = KOPS_MATH_REPRODUCIBLE;
    p.configure = shrink_caches;
    check_and_release(p);
}

TEST("/gemm/reproducible/sums-are-one-chain-for-any-shape-strides-and-packing") {
    static const sizes shapes[] = {
        {1, 70, 131}, {40, 1, 131}, {7, 9, 5}, {51, 21, 30}, {8, 35, 400}};
    EACH(dtypes, d, all) EACH(sizes, s, shapes) for (int round = 0; round < rounds(6); round++) {
        product p = product_of(*d, *s, one_in(2) ? DENSE : random_output_layout(),
                               one_in(2) ? DENSE : random_layout(),
                               one_in(2) ? TRANSPOSED : random_layout());
        if (one_in(3)) p.packed_as = d->b;
        if (one_in(2)) add_random_terms(&p);
        check_in_order(p);
    }
}

TEST("/gemm/reproducible/a-long-k-is-never-cut") {
    for (int i = 0; i < 2; i++) {
        product p = product_of(all[i], (sizes){2, 3, 9001}, DENSE, DENSE, TRANSPOSED);
        check_in_order(p);
        p = dense_product(all[i], (sizes){7, 20, 1500});
        p.alpha = 0.3, p.beta = 0.7, randomize(&p.x[C], ORDINARY);
        check_in_order(p);
    }
}

TEST("/gemm/reproducible/batches-have-the-bits-of-their-rows") {
    const shape others[] = {SHAPE(9, 11), SHAPE(5, 9, 11)};
    EACH(shape, of_b, others)
    check_in_order(product_from(KOPS_F32, random_array(KOPS_F32, SHAPE(5, 3, 9), DENSE, ORDINARY),
                                random_array(KOPS_F32, *of_b, DENSE, ORDINARY)));
}

/* A chain that ends in -0 would become +0 only where zeros pad k. */
TEST("/gemm/reproducible/sums-that-underflow-are-plus-0") {
    static const kops_dtype packings[] = {0, KOPS_F32, KOPS_BF16};
    static const int64_t depths[] = {1, 2, 32, 129};
    EACH(kops_dtype, packed_as, packings) EACH(int64_t, k, depths) {
        product p = product_from(KOPS_F32, constant_array(KOPS_F32, SHAPE(3, *k), DENSE, 0x1p-100),
                                 constant_array(KOPS_F32, SHAPE(*k, 20), DENSE, -0x1p-100));
        p.packed_as = *packed_as;
        check_in_order(p);
    }
}

TEST("/gemm/reproducible/subnormal-bf16-counts") {
    check_in_order(product_from(KOPS_F32, constant_array(KOPS_BF16, SHAPE(9, 8), DENSE, 1024),
                                constant_array(KOPS_BF16, SHAPE(8, 35), DENSE, 0x1p-130)));
}
