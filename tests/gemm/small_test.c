/* Tiny products, batches of them, and many rows against a small b. */
#include "tests/gemm/product.h"

static const dtypes wide[] = {{KOPS_F32, KOPS_F32, KOPS_F32}, {KOPS_F64, KOPS_F64, KOPS_F64}};
static const layout layouts[] = {DENSE, DENSE, PADDED, TRANSPOSED, TRANSPOSED, SHUFFLED};

static void check_scaled(product p) {
    if (one_in(3)) p.alpha = -0.3;
    if (one_in(3)) p.beta = 1.5, randomize(&p.x[C], ORDINARY);
    if (one_in(4)) p.math = KOPS_MATH_REPRODUCIBLE;
    check_and_release(p);
}

HOST_TEST("/gemm/small/every-shape-of-tile-is-right") {
    EACH(dtypes, d, wide)
    for (int64_t n = 1; n <= 84; n += n < 34 && !small_tier() ? 1 : 5)
        for (int64_t m = 1; m <= 7; m++)
            check_scaled(
                dense_product(*d, (sizes){m < 7 ? m : random_in(7, 32), n, random_in(1, 9)}));
}

HOST_TEST("/gemm/small/dot-products-are-right-for-every-edge") {
    EACH(dtypes, d, wide)
    for (int64_t m = 1; m <= 9; m++)
        for (int64_t n = 1; n <= 9; n += small_tier() ? 3 : 1) {
            const sizes s = {m, n, 8 * MIN(m, n) + random_in(0, 40)};
            check_scaled(product_of(*d, s, PICK(layouts), PADDED, TRANSPOSED));
        }
    const kops_tensor b = random_array(KOPS_F32, SHAPE(50, 2, 21), DENSE, ORDINARY);
    check_scaled(product_from(KOPS_F32, random_array(KOPS_F32, SHAPE(50, 3, 21), DENSE, ORDINARY),
                              kops_transpose(b, -1, -2)));
}

TEST("/gemm/small/any-layouts-work") {
    for (int round = 0; round < rounds(400); round++) {
        const sizes s = {random_in(1, 33), random_in(1, 33), random_in(1, 33)};
        check_scaled(product_of(PICK(wide), s, PICK(layouts), random_layout(), PICK(layouts)));
    }
}

TEST("/gemm/small/batches-work-with-any-axes") {
    for (int round = 0; round < rounds(100); round++) {
        const int64_t most = one_in(2) ? 4 : 14, outer = random_in(1, 3), inner = random_in(1, 70);
        const int64_t m = random_in(1, most), n = random_in(1, most), k = random_in(1, most);
        const kops_dtype dtype = PICK(wide).c;
        kops_tensor b =
            random_array(dtype, SHAPE(one_in(3) ? 1 : outer, one_in(4) ? 1 : inner, n, k),
                         PICK(layouts), ORDINARY);
        b = one_in(2) ? kops_transpose(b, -1, -2)
                      : random_array(dtype, SHAPE(b.shape[0], b.shape[1], k, n), DENSE, ORDINARY);
        check_scaled(product_from(
            dtype, random_array(dtype, SHAPE(outer, inner, m, k), PICK(layouts), ORDINARY), b));
    }
}

TEST("/gemm/small/any-dtypes-work-alone-and-in-batches") {
    static const dtypes common[] = {{KOPS_F16, KOPS_F16, KOPS_F16},
                                    {KOPS_F32, KOPS_BF16, KOPS_BF16},
                                    {KOPS_I32, KOPS_U8, KOPS_I8},
                                    {KOPS_F64, KOPS_F32, KOPS_I64}};
    for (int round = 0; round < rounds(300); round++) {
        const dtypes d =
            one_in(2) ? PICK(common) : (dtypes){random_dtype(), random_dtype(), random_dtype()};
        const int64_t most = one_in(2) ? 5 : 32, count = random_in(2, 2 + 300 / most);
        const sizes s = {random_in(1, most), random_in(1, most), random_in(1, most)};
        product p = product_of(d, s, PICK(layouts), PICK(layouts), PICK(layouts));
        if (one_in(2))
            p = product_from(d.c,
                             random_array(d.a, SHAPE(count, s.m, s.k), PICK(layouts), ORDINARY),
                             random_array(d.b, SHAPE(count, s.k, s.n), PICK(layouts), ORDINARY));
        check_scaled(p);
    }
}

/* The largest sum of this class, and one that f32 could not hold if k were longer. */
TEST("/gemm/small/bytes-stay-exact") {
    static const int64_t depths[] = {128, 259};
    EACH(int64_t, k, depths)
    check_and_release(product_from(KOPS_I32, constant_array(KOPS_U8, SHAPE(4, *k), DENSE, 255),
                                   constant_array(KOPS_U8, SHAPE(*k, 8), DENSE, 255)));
}

TEST("/gemm/small/many-rows-meet-a-small-b") {
    static const sizes all[] = {{2000, 3, 3},  {301, 17, 40}, {5, 401, 6},  {97, 32, 128},
                                {700, 32, 64}, {1, 15, 587},  {2, 255, 90}, {1, 2, 1025},
                                {9, 700, 4},   {101, 301, 9}};
    EACH(sizes, s, all)
    for (int round = 0; round < rounds(6); round++)
        check_scaled(product_of(PICK(wide), *s, PICK(layouts), PICK(layouts), PICK(layouts)));
}

HOST_TEST("/gemm/small/a-lone-row-or-column-is-right") {
    EACH(dtypes, d, wide)
    for (int64_t n = 2; n <= 50; n += 3)
        check_scaled(dense_product(*d, (sizes){1, n, random_in(30, 40)}));
    check_and_release(dense_product(wide[0], (sizes){70, 1, 3}));
}

HOST_TEST("/gemm/small/a-tall-column-is-turned-a-task-at-a-time") {
    static const dtypes all[] = {{KOPS_F32, KOPS_F32, KOPS_F32},
                                 {KOPS_F64, KOPS_F64, KOPS_F64},
                                 {KOPS_F16, KOPS_F16, KOPS_F16},
                                 {KOPS_F64, KOPS_F32, KOPS_I64},
                                 {KOPS_I32, KOPS_U8, KOPS_I8}};
    EACH(dtypes, d, all) for (int64_t k = 1; k < 8; k += 3) {
        const int64_t m = 4096 / k + random_in(1, 200);
        check_scaled(product_of(*d, (sizes){m, 1, k}, DENSE, PICK(layouts), PICK(layouts)));
        check_scaled(product_from(d->c, random_array(d->a, SHAPE(3, m, k), DENSE, ORDINARY),
                                  random_array(d->b, SHAPE(3, k, 1), DENSE, ORDINARY)));
    }
}

TEST("/gemm/small/many-short-rows-are-converted-a-task-at-a-time") {
    static const dtypes all[] = {{KOPS_I32, KOPS_U8, KOPS_I8},
                                 {KOPS_F16, KOPS_F16, KOPS_F16},
                                 {KOPS_F32, KOPS_F64, KOPS_BF16}};
    static const sizes shapes[] = {{833, 9, 2}, {200, 16, 32}, {3, 128, 8}, {400, 1, 1}};
    EACH(dtypes, d, all)
    EACH(sizes, s, shapes)
    check_scaled(product_of(*d, *s, PICK(layouts), PICK(layouts), PICK(layouts)));
}

TEST("/gemm/small/c-may-be-a-factor") {
    for (int which = A; which <= B; which++) {
        product p = dense_product(wide[1], (sizes){13, 13, 13});
        p.x[C] = p.x[which];
        check_and_release(p);
    }
}

HOST_TEST("/gemm/small/has-its-own-kernels") {
    const shape s = SHAPE(40, 12, 12);
    const product p = product_from(KOPS_F64, random_array(KOPS_F64, s, DENSE, ORDINARY),
                                   random_array(KOPS_F64, s, DENSE, ORDINARY));
    check_route(&p, "small f64");
    const product deep = dense_product(wide[0], (sizes){3, 32, 583});
    check_route(&deep, "small f32");
}
