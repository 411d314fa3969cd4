/* Microkernels that this machine may be unable to execute. This program is linked with AVX2's built
 * over stand_ins.h, and with AVX-512's built as plain C of the same width. */
#include "tests/gemm/product.h"

static kops_isa isa;

static void check_vnni(unsigned feature, int64_t tile_cols) {
    const microkernel all[] = {
        {"u8_i8", {KOPS_I32, KOPS_U8, KOPS_I8}, .features = feature},
        {"i8_u8", {KOPS_I32, KOPS_I8, KOPS_U8}, .features = feature},
        {"i8_i8", {KOPS_I32, KOPS_I8, KOPS_I8}, .features = feature},
        {"u8_i8", {KOPS_I32, KOPS_U8, KOPS_I8}, KOPS_I8, .features = feature},
        {"f32_i8x4", {KOPS_F32, KOPS_F32, KOPS_I8}, KOPS_I8, .features = feature},
        {"i8_i8", {KOPS_I64, KOPS_I8, KOPS_I8}, KOPS_I8, .features = feature}};
    EACH(microkernel, kernel, all) check_microkernel(kernel, isa, tile_cols);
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
        {"f32_bf16x2", {KOPS_F32, KOPS_F32, KOPS_F32}, KOPS_BF16, bf16, KOPS_MATH_DEFAULT},
        {"f32_f32", {KOPS_F32, KOPS_F16, KOPS_F32}, 0, bf16, KOPS_MATH_BF16}};
    isa = KOPS_ISA_AVX512;
    EACH(microkernel, kernel, all) check_microkernel(kernel, isa, 64);
}

static void pretend_avx512(kops_context *ctx) {
    ctx->isa = KOPS_ISA_AVX512;
}

TEST("/gemm/stand-ins/avx512-small-products-are-right") {
    for (kops_dtype dtype = KOPS_F32; dtype <= KOPS_F64; dtype++)
        for (int64_t n = 1; n < 100; n += 7)
            for (int64_t m = 1; m <= 13; m += m < 7 ? 1 : 6) {
                product p = dense_product((dtypes){dtype, dtype, dtype}, (sizes){m, n, 5});
                if (one_in(2)) p.beta = 0.5, randomize(&p.x[C], ORDINARY);
                p.configure = pretend_avx512;
                p.best_path_only = true;
                if (m == 13) check_route(&p, "small");
                check_and_release(p);
            }
}

TEST("/gemm/stand-ins/avx512-tiles-are-right-without-extensions") {
    static const microkernel all[] = {
        {"f32_f32", {KOPS_F32, KOPS_F32, KOPS_F32}, .packed_as = KOPS_F32},
        {"f64_f64", {KOPS_F64, KOPS_F64, KOPS_F64}, .packed_as = 0},
        {"f32_f16", {KOPS_F32, KOPS_F32, KOPS_F32}, .packed_as = KOPS_F16},
        {"f32_i8x2", {KOPS_F32, KOPS_F32, KOPS_I8}, .packed_as = KOPS_I8},
        {"i64_i64", {KOPS_I64, KOPS_I32, KOPS_I32}, .packed_as = 0},
        {"i16_i16", {KOPS_I32, KOPS_I8, KOPS_I8}, .packed_as = 0},
        {"i16_i8", {KOPS_I32, KOPS_U8, KOPS_I8}, .packed_as = KOPS_I8}};
    isa = KOPS_ISA_AVX512;
    EACH(microkernel, kernel, all) {
        check_microkernel(kernel, isa,
                          kernel->dtypes.c == KOPS_F64 || kernel->dtypes.c == KOPS_I64 ? 32 : 64);
    }
}
