/* Which microkernel each product gets from the processor at hand, and that it is right. */
#include "tests/gemm/product.h"

enum { DOT = KOPS_FEATURE_DOTPROD, I8MM = KOPS_FEATURE_I8MM, BF16 = KOPS_FEATURE_BF16 };

static const dtypes f32 = {KOPS_F32, KOPS_F32, KOPS_F32}, bf16 = {KOPS_F32, KOPS_BF16, KOPS_BF16};
static const dtypes i8_i8 = {KOPS_I32, KOPS_I8, KOPS_I8}, u8_i8 = {KOPS_I32, KOPS_U8, KOPS_I8};
static const dtypes i8_u8 = {KOPS_I32, KOPS_I8, KOPS_U8}, u8_u8 = {KOPS_I64, KOPS_U8, KOPS_U8};
static const dtypes f32_i8 = {KOPS_F32, KOPS_F32, KOPS_I8};

/* For microkernels that need `features`, and give way to others where there is any of `better`. The
 * full tier hides those, and the small one leaves that case to a processor without them. */
static void check_on(kops_isa isa, unsigned features, unsigned better, const microkernel *all,
                     int count) {
    const kops_machine *machine = kops_machine_get();
    if (!(machine->isas >> isa & 1) || features & ~machine->features ||
        (machine->features & better && small_tier())) {
        g_test_skip("not for this processor");
        return;
    }
    for (int i = 0; i < count; i++) {
        microkernel kernel = all[i];
        kernel.features = machine->features & ~better;
        check_microkernel(&kernel, isa, isa == KOPS_ISA_AVX512 ? 64 : 16);
    }
}

HOST_TEST("/gemm/microkernels/neon-multiplies-by-lane") {
    const microkernel all[] = {{"f32_f32", f32, .packed_as = 0},
                               {"f32_f32", f32, KOPS_F32, .math = KOPS_MATH_BF16},
                               {"f64_f64", {KOPS_F64, KOPS_F64, KOPS_F64}, .packed_as = 0},
                               {"f32_f16", f32, KOPS_F16, .math = KOPS_MATH_DEFAULT},
                               {"i64_i64", {KOPS_I64, KOPS_I32, KOPS_I32}, .packed_as = 0}};
    check_on(KOPS_ISA_NEON, 0, 0, all, COUNT(all));
}

HOST_TEST("/gemm/microkernels/neon-with-bf16-uses-bfmmla-where-the-math-mode-allows") {
    const microkernel all[] = {{"bf16_bf16_mmla", f32, KOPS_BF16, .math = KOPS_MATH_BF16},
                               {"bf16_bf16_mmla", f32, .math = KOPS_MATH_BF16},
                               {"bf16_bf16_mmla", bf16, .math = KOPS_MATH_DEFAULT},
                               {"f32_bf16x4", f32, KOPS_BF16, .math = KOPS_MATH_DEFAULT}};
    check_on(KOPS_ISA_NEON, BF16, 0, all, COUNT(all));
}

HOST_TEST("/gemm/microkernels/neon-without-bf16-widens-the-weights") {
    const microkernel all[] = {{"f32_bf16x2", f32, KOPS_BF16, .math = KOPS_MATH_BF16}};
    check_on(KOPS_ISA_NEON, 0, BF16, all, COUNT(all));
}

HOST_TEST("/gemm/microkernels/neon-with-i8mm-uses-it-for-any-signs") {
    const microkernel all[] = {
        {"i8_i8_mmla", i8_i8, .packed_as = 0},       {"u8_i8_mmla", u8_i8, .packed_as = 0},
        {"u8_i8_mmla", u8_i8, .packed_as = KOPS_I8}, {"i8_u8_mmla", i8_u8, .packed_as = KOPS_U8},
        {"u8_u8_mmla", u8_u8, .packed_as = 0},       {"f32_i8x8", f32_i8, .packed_as = KOPS_I8}};
    check_on(KOPS_ISA_NEON, DOT | I8MM, 0, all, COUNT(all));
}

HOST_TEST("/gemm/microkernels/neon-with-dotprod-uses-it-for-any-signs") {
    const microkernel all[] = {
        {"i8_i8_dot", i8_i8, .packed_as = 0},       {"u8_i8_dot", u8_i8, .packed_as = 0},
        {"u8_i8_dot", u8_i8, .packed_as = KOPS_I8}, {"i8_u8_dot", i8_u8, .packed_as = KOPS_U8},
        {"u8_u8_dot", u8_u8, .packed_as = 0},       {"f32_i8x4", f32_i8, .packed_as = KOPS_I8}};
    check_on(KOPS_ISA_NEON, DOT, I8MM, all, COUNT(all));
}

HOST_TEST("/gemm/microkernels/neon-without-dotprod-widens-bytes") {
    const microkernel all[] = {{"i16_i16", i8_i8, .packed_as = 0},
                               {"i16_i16", u8_u8, .packed_as = 0},
                               {"f32_i8", f32_i8, .packed_as = KOPS_I8},
                               {"i16_i8", u8_i8, .packed_as = KOPS_I8}};
    check_on(KOPS_ISA_NEON, 0, DOT, all, COUNT(all));
}

static void check_vnni(kops_isa isa, unsigned feature) {
    const microkernel all[] = {{"i8_i8", i8_i8, .packed_as = 0},
                               {"u8_i8", u8_i8, .packed_as = KOPS_I8},
                               {"i8_u8", i8_u8, .packed_as = 0},
                               {"f32_i8x4", f32_i8, .packed_as = KOPS_I8}};
    check_on(isa, feature, 0, all, COUNT(all));
}

HOST_TEST("/gemm/microkernels/avx2-with-avx-vnni-uses-it") {
    check_vnni(KOPS_ISA_AVX2, KOPS_FEATURE_AVX_VNNI);
}

HOST_TEST("/gemm/microkernels/avx2-without-avx-vnni-widens-bytes") {
    const microkernel all[] = {{"i16_i16", i8_i8, .packed_as = 0},
                               {"i16_i8", u8_i8, .packed_as = KOPS_I8},
                               {"f32_i8x2", f32_i8, .packed_as = KOPS_I8}};
    check_on(KOPS_ISA_AVX2, 0, KOPS_FEATURE_AVX_VNNI, all, COUNT(all));
}

HOST_TEST("/gemm/microkernels/avx512-with-vnni-uses-it") {
    check_vnni(KOPS_ISA_AVX512, KOPS_FEATURE_AVX512_VNNI);
}

HOST_TEST("/gemm/microkernels/avx512-with-bf16-uses-it-where-the-math-mode-allows") {
    const microkernel all[] = {{"bf16_bf16", f32, KOPS_BF16, .math = KOPS_MATH_BF16},
                               {"bf16_bf16", bf16, .math = KOPS_MATH_DEFAULT},
                               {"f32_bf16x2", f32, KOPS_BF16, .math = KOPS_MATH_DEFAULT}};
    check_on(KOPS_ISA_AVX512, KOPS_FEATURE_AVX512_BF16, 0, all, COUNT(all));
}
