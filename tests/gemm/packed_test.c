/* Matrices that are packed once. */
#include "tests/gemm/product.h"

static const dtypes f32 = {KOPS_F32, KOPS_F32, KOPS_F32};

TEST("/gemm/packed/converts-b-to-any-dtype-that-it-may") {
    EACH_DTYPE(from) EACH_DTYPE(to) {
        if (is_floating(from) && !is_floating(to)) continue;
        const sizes s = {random_in(1, 8), random_in(1, 70), random_in(1, 20)};
        const dtypes d = is_floating(to) ? (dtypes){KOPS_F32, KOPS_F32, from}
                                         : (dtypes){KOPS_I64, KOPS_I8, from};
        product p = product_of(d, s, DENSE, DENSE, random_layout());
        if (to == KOPS_F16) randomize(&p.x[B], SMALL);
        p.packed_as = to;
        check_and_release(p);
    }
}

HOST_TEST("/gemm/packed/owns-its-copy-and-serves-many-products") {
    const kops_tensor b = constant_array(KOPS_F32, SHAPE(5, 40), DENSE, 3);
    kops_packed *packed = NULL;
    SUCCEEDS(kops_pack(NULL, &packed, &b, KOPS_F32));
    randomize(&b, WILD);
    for (int64_t m = 1; m < 20; m += 6) {
        const kops_tensor a = constant_array(KOPS_F32, SHAPE(m, 5), DENSE, m);
        const kops_tensor c = array(KOPS_F32, SHAPE(m, 40), DENSE);
        SUCCEEDS(kops_gemm_packed(NULL, &c, &a, packed, 1, 0, NULL));
        for (int64_t i = 0; i < size_of(&c); i++) g_assert_true(get(&c, i) == 15 * m);
    }
    kops_packed_destroy(packed);
    kops_packed_destroy(NULL);
}

static const char *packing_path;
static unsigned packing_features, product_features;

static void change_settings(kops_context *ctx) {
    SUCCEEDS(kops_set_isa(ctx, packing_path));
    SUCCEEDS(kops_set_math(ctx, ctx->math == KOPS_MATH_BF16 ? KOPS_MATH_DEFAULT : KOPS_MATH_BF16));
    SUCCEEDS(kops_set_threads(ctx, 3));
    ctx->features = packing_features;
}

static void use_features(kops_context *ctx) {
    ctx->features = product_features;
}

static void check_other_context(kops_dtype packed_as) {
    static const int64_t widths[] = {3, 8, 24, 131};
    const dtypes bytes = {KOPS_I32, one_in(2) ? KOPS_U8 : KOPS_I8, packed_as};
    product p = dense_product(dtype_bytes(packed_as) > 1 ? f32
                              : one_in(3)                ? (dtypes){KOPS_F32, KOPS_F32, packed_as}
                                                         : bytes,
                              (sizes){7, widths[random_in(0, COUNT(widths) - 1)], 13});
    p.packed_as = packed_as;
    p.before_packing = change_settings;
    p.math = one_in(2) ? KOPS_MATH_BF16 : KOPS_MATH_DEFAULT;
    p.configure = use_features;
    check_and_release(p);
}

/* Each subset of the machine's extensions packs for each other. */
HOST_TEST("/gemm/packed/is-right-under-another-context") {
    static const kops_dtype packings[] = {KOPS_F32, KOPS_BF16, KOPS_F16,
                                          KOPS_I8,  KOPS_U8,   KOPS_F64};
    const unsigned all = kops_default_context()->machine->features;
    for (int path = 0; (packing_path = kops_isa_name(path)); path++)
        for (packing_features = 0; packing_features <= all; packing_features++)
            for (product_features = 0; product_features <= all; product_features++)
                if (!((packing_features | product_features) & ~all))
                    EACH(kops_dtype, packed_as, packings) check_other_context(*packed_as);
}

TEST("/gemm/packed/meets-an-a-of-another-kind") {
    static const dtypes all[] = {{KOPS_F32, KOPS_F32, KOPS_I8},
                                 {KOPS_F64, KOPS_F64, KOPS_BF16},
                                 {KOPS_I64, KOPS_I32, KOPS_I8},
                                 {KOPS_F32, KOPS_U8, KOPS_F32}};
    EACH(dtypes, d, all) {
        product p = dense_product(*d, (sizes){5, 75, 19});
        p.packed_as = d->b;
        check_and_release(p);
    }
}
