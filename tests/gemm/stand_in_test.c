/* Microkernels that this machine may be unable to execute. This program is linked with AVX2's built
 * over stand_ins.h, and with AVX-512's built as plain C of the same width. */
#include "tests/gemm/product.h"

#include "runtime/context.h"

typedef struct microkernel {
    const char *name;
    dtypes dtypes;
    kops_dtype packed_as;
    unsigned features;
    kops_math math;
} microkernel;

static kops_isa isa;
static unsigned features;

static void pretend(kops_context *ctx) {
    shrink_caches(ctx);
    ctx->isa = isa;
    ctx->features = features;
    ctx->engine = KOPS_ENGINE_OWN;
}

static product for_microkernel(const microkernel *kernel, product p) {
    features = kernel->features;
    p.packed_as = kernel->packed_as;
    p.math = kernel->math;
    p.configure = pretend;
    p.best_path_only = true;
    return p;
}

static void check_microkernel(const microkernel *kernel, int64_t tile_cols) {
    static const struct trial {
        sizes sizes;
        layout of_b;
    } trials[] = {{{50, 65, 9}, DENSE},       {{7, 70, 701}, DENSE},     {{2, 290, 37}, DENSE},
                  {{13, 70, 33}, TRANSPOSED}, {{1, 9, 530}, TRANSPOSED}, {{2, 7, 333}, TRANSPOSED},
                  {{3, 6, 4200}, TRANSPOSED}, {{5, 5, 400}, TRANSPOSED}, {{3, 40, 0}, DENSE}};
    const dtypes d = kernel->dtypes;
    check_every_tile(for_microkernel(kernel, (product){0}), d, tile_cols);
    EACH(struct trial, trial, trials) {
        product p = for_microkernel(kernel, product_of(d, trial->sizes, DENSE, DENSE, trial->of_b));
        if (one_in(2)) add_random_terms(&p);
        check_and_release(p);
    }
    const product p = for_microkernel(kernel, dense_product(d, (sizes){50, 64, 8}));
    check_route(&p, kernel->name);
    check_route(&p, kops_isa_names[isa]);
}

static void check_vnni(unsigned feature, int64_t tile_cols) {
    const microkernel all[] = {
        {"u8_i8", {KOPS_I32, KOPS_U8, KOPS_I8}, .features = feature},
        {"i8_u8", {KOPS_I32, KOPS_I8, KOPS_U8}, .features = feature},
        {"i8_i8", {KOPS_I32, KOPS_I8, KOPS_I8}, .features = feature},
        {"u8_i8", {KOPS_I32, KOPS_U8, KOPS_I8}, KOPS_I8, .features = feature},
        {"i8_i8", {KOPS_I64, KOPS_I8, KOPS_I8}, KOPS_I8, .features = feature}};
    EACH(microkernel, kernel, all) check_microkernel(kernel, tile_cols);
}

TEST("/gemm/stand-ins/avx-vnni-is-exact") {
    isa = KOPS_ISA_AVX2;
    if (kops_machine_get()->isas >> isa & 1)
        check_vnni(KOPS_FEATURE_AVX_VNNI, 16);
    else
        g_test_skip("needs AVX2");
}

TEST("/gemm/stand-ins/avx512-vnni-is-exact") {
    isa = KOPS_ISA_AVX512;
    check_vnni(KOPS_FEATURE_AVX512_VNNI, 64);
}

TEST("/gemm/stand-ins/avx512-bf16-runs-only-where-the-math-mode-allows") {
    const unsigned bf16 = KOPS_FEATURE_AVX512_BF16;
    const microkernel all[] = {
        {"bf16_bf16", {KOPS_F32, KOPS_BF16, KOPS_BF16}, 0, bf16, KOPS_MATH_DEFAULT},
        {"bf16_bf16", {KOPS_F32, KOPS_F32, KOPS_F32}, 0, bf16, KOPS_MATH_BF16},
        {"bf16_bf16", {KOPS_F32, KOPS_F32, KOPS_F32}, KOPS_BF16, bf16, KOPS_MATH_BF16},
        {"f32_bf16", {KOPS_F32, KOPS_F32, KOPS_F32}, KOPS_BF16, bf16, KOPS_MATH_DEFAULT},
        {"f32_f32", {KOPS_F32, KOPS_F16, KOPS_F32}, 0, bf16, KOPS_MATH_BF16}};
    isa = KOPS_ISA_AVX512;
    EACH(microkernel, kernel, all) check_microkernel(kernel, 64);
}

TEST("/gemm/stand-ins/avx512-tiles-are-right-without-extensions") {
    static const microkernel all[] = {
        {"f32_f32", {KOPS_F32, KOPS_F32, KOPS_F32}, .packed_as = KOPS_F32},
        {"f64_f64", {KOPS_F64, KOPS_F64, KOPS_F64}, .packed_as = 0},
        {"i64_i64", {KOPS_I64, KOPS_I32, KOPS_I32}, .packed_as = 0},
        {"i16_i16", {KOPS_I32, KOPS_I8, KOPS_I8}, .packed_as = 0},
        {"i16_i8", {KOPS_I32, KOPS_U8, KOPS_I8}, .packed_as = KOPS_I8}};
    isa = KOPS_ISA_AVX512;
    EACH(microkernel, kernel, all) {
        check_microkernel(kernel,
                          kernel->dtypes.c == KOPS_F64 || kernel->dtypes.c == KOPS_I64 ? 32 : 64);
    }
}
