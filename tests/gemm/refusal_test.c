/* Calls that are refused, and what their messages say. */
#include "tests/gemm/product.h"

static kops_tensor f32(shape s) {
    return random_array(KOPS_F32, s, DENSE, SMALL);
}

static product valid_product(void) {
    return product_from(KOPS_F32, f32(SHAPE(3, 5)), f32(SHAPE(5, 4)));
}

static kops_status multiply_with(int which, kops_tensor x) {
    product p = valid_product();
    p.x[which] = x;
    save_blocks();
    return multiply(NULL, &p);
}

TEST("/gemm/refuses/shapes-that-do-not-fit") {
    REFUSED(multiply_with(B, f32(SHAPE(6, 4))), KOPS_ERR_SHAPE, "a", "[3, 5]", "b", "[6, 4]");
    REFUSED(multiply_with(C, f32(SHAPE(4, 3))), KOPS_ERR_SHAPE, "c", "[4, 3]", "[3, 4]");
    REFUSED(multiply_with(C, f32(SHAPE(1, 3, 4))), KOPS_ERR_SHAPE, "c", "[1, 3, 4]");
    REFUSED(multiply_with(A, scalar(KOPS_F32, 1)), KOPS_ERR_SHAPE, "a", "scalar");
    const kops_tensor c = f32(SHAPE(2, 4, 4)), b = f32(SHAPE(3, 4, 4));
    REFUSED(kops_matmul(NULL, &c, &c, &b), KOPS_ERR_SHAPE, "kops_matmul", "batch");
}

TEST("/gemm/refuses/options-that-do-not-fit") {
    REFUSED(multiply_with(BIAS, f32(SHAPE(3))), KOPS_ERR_SHAPE, "bias", "[3]", "[3, 4]");
    REFUSED(multiply_with(A_SCALE, f32(SHAPE(4))), KOPS_ERR_SHAPE, "a_scale", "row");
    REFUSED(multiply_with(B_SCALE, f32(SHAPE(3, 1))), KOPS_ERR_SHAPE, "b_scale", "column");
    REFUSED(multiply_with(A_ZERO, scalar(KOPS_I32, 1)), KOPS_ERR_DTYPE, "a_zero", "f32");
}

TEST("/gemm/refuses/missing-and-malformed-arguments") {
    const product p = valid_product();
    const kops_tensor *c = &p.x[C], *a = &p.x[A], *b = &p.x[B];
    REFUSED(kops_matmul(NULL, NULL, a, b), KOPS_ERR_ARGUMENT, "c", "NULL");
    REFUSED(kops_matmul(NULL, c, NULL, b), KOPS_ERR_ARGUMENT, "a", "NULL");
    REFUSED(kops_matmul(NULL, c, a, NULL), KOPS_ERR_ARGUMENT, "b", "NULL");
    REFUSED(kops_gemm_packed(NULL, c, a, NULL, 1, 0, NULL), KOPS_ERR_ARGUMENT, "b", "NULL");
    REFUSED(kops_gemm(NULL, c, a, b, 1, 0, &(kops_gemm_options){.reserved[5] = 1}),
            KOPS_ERR_ARGUMENT, "reserved");
    REFUSED(multiply_with(C, kops_broadcast(f32(SHAPE(4)), 2, c->shape)), KOPS_ERR_ARGUMENT, "c");
    REFUSED(multiply_with(B, kops_on(*b, KOPS_CUDA(0))), KOPS_ERR_DEVICE, "b");
}

TEST("/gemm/refuses/activations-that-make-no-sense") {
    product p = valid_product();
    p.activation = (kops_op)1;
    REFUSED(multiply(NULL, &p), KOPS_ERR_ARGUMENT, "options.activation", "1", "no operation");
    p.activation = KOPS_OP_ADD;
    REFUSED(multiply(NULL, &p), KOPS_ERR_ARGUMENT, "options.activation", "KOPS_OP_ADD", "2 inputs");
    p.activation = KOPS_OP_BIT_NOT;
    REFUSED(multiply(NULL, &p), KOPS_ERR_DTYPE, "options.activation", "KOPS_OP_BIT_NOT", "f32");
}

TEST("/gemm/refuses/what-cannot-be-packed") {
    const kops_tensor b = f32(SHAPE(5, 4)), vector = f32(SHAPE(5));
    const kops_tensor vast = kops_broadcast(vector, 2, (int64_t[]){(int64_t)1 << 55, 5});
    kops_packed *packed = NULL;
    REFUSED(kops_pack(NULL, NULL, &b, KOPS_F32), KOPS_ERR_ARGUMENT, "out", "NULL");
    REFUSED(kops_pack(NULL, &packed, NULL, KOPS_F32), KOPS_ERR_ARGUMENT, "b", "NULL");
    REFUSED(kops_pack(NULL, &packed, &vector, KOPS_F32), KOPS_ERR_SHAPE, "b", "[5]", "matrix");
    REFUSED(kops_pack(NULL, &packed, &b, (kops_dtype)99), KOPS_ERR_ARGUMENT, "dtype", "99");
    REFUSED(kops_pack(NULL, &packed, &b, KOPS_I8), KOPS_ERR_DTYPE, "f32", "i8");
    REFUSED(kops_pack(NULL, &packed, &vast, KOPS_F32), KOPS_ERR_MEMORY, "memory");
    g_assert_null(packed);
}

TEST("/gemm/refuses/an-a-that-does-not-fit-the-packed-b") {
    product p = valid_product();
    p.x[A] = f32(SHAPE(3, 6));
    p.packed_as = KOPS_BF16;
    REFUSED(multiply(NULL, &p), KOPS_ERR_SHAPE, "kops_gemm_packed", "[3, 6]", "[5, 4]");
}
