/* Activations in the epilogue. The values are such that what they get is exact in any order. */
#include "tests/elementwise/meanings.h"
#include "tests/gemm/product.h"

static product exact_product(dtypes d, sizes s, layout of_c, kops_op op) {
    product p = product_of(d, s, of_c, DENSE, one_in(3) ? TRANSPOSED : DENSE);
    randomize(&p.x[A], SMALL), randomize(&p.x[B], SMALL);
    p.activation = op;
    return p;
}

TEST("/gemm/activation/any-unary-operation-works-in-any-compute-type") {
    static const dtypes all[] = {{KOPS_F32, KOPS_F32, KOPS_F32},
                                 {KOPS_F64, KOPS_F64, KOPS_F64},
                                 {KOPS_F32, KOPS_I8, KOPS_I8},
                                 {KOPS_I64, KOPS_I32, KOPS_I16}};
    EACH(meaning, m, meanings) EACH(dtypes, d, all) {
        if (inputs_of(m->op) != 1 || (is_bitwise(m->op) && is_floating(d->a))) continue;
        product p = exact_product(*d, (sizes){random_in(1, 9), random_in(1, 40), 3}, DENSE, m->op);
        if (is_floating(d->a) || is_always_floating(m->op)) p.alpha = 0x1p-5;
        if (one_in(2)) p.packed_as = d->b;
        check_and_release(p);
    }
}

TEST("/gemm/activation/comes-once-after-all-blocks-slices-and-terms") {
    static const sizes all[] = {{60, 70, 300}, {1, 300, 70}, {3, 5, 4300}, {4, 9, 0}};
    static const kops_dtype outputs[] = {KOPS_F32, KOPS_F32, KOPS_BF16, KOPS_I8};
    static const kops_op ops[] = {KOPS_OP_NEG, KOPS_OP_RELU, KOPS_OP_NOT};
    EACH(sizes, s, all) for (int round = 0; round < rounds(20); round++) {
        product p = exact_product((dtypes){PICK(outputs), KOPS_F32, KOPS_F32}, *s,
                                  one_in(2) ? DENSE : random_output_layout(), PICK(ops));
        p.configure = shrink_caches;
        if (one_in(2)) p.packed_as = one_in(2) ? KOPS_F32 : KOPS_BF16;
        if (one_in(2)) p.beta = 2, randomize(&p.x[C], SMALL);
        if (one_in(3)) p.x[B_SCALE] = scalar(KOPS_F32, 0.5);
        /* Which is never 0, whose sign would depend on the order. */
        p.x[BIAS] = constant_array(KOPS_F32, SHAPE(s->n), DENSE, 0.25);
        check_and_release(p);
    }
}

/* 70,000 times 255 * -128 is negative, and its low 32 bits are not. */
TEST("/gemm/activation/sees-the-whole-of-an-8-bit-product") {
    product p = product_from(KOPS_I32, constant_array(KOPS_U8, SHAPE(2, 70000), DENSE, 255),
                             constant_array(KOPS_I8, SHAPE(70000, 3), DENSE, -128));
    p.activation = KOPS_OP_RELU;
    check_product(&p);
}
