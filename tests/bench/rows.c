/* What make bench times. */
#include "families.h"
#include "loops.h"

static const bench_row elementwise[] = {
    {"add f32 16", prepare_add, loop_add_serial, KOPS_F32, .shape = {16}, TINY},
    {"add f32 16, one thread", prepare_add, loop_add_serial, KOPS_F32, .shape = {16}, TINY,
     .threads = 1},
    {"add f32 64K", prepare_add, loop_add_f32, KOPS_F32, .shape = {64 * KI}},
    {"add f32 16M", prepare_add, loop_add_f32, KOPS_F32, .shape = {16 * MI}},
    {"add f64 1M", prepare_add, loop_add_f64, KOPS_F64, .shape = {MI}},
    {"add alpha f16 16M", prepare_add, loop_add_f16, KOPS_F16, .shape = {16 * MI}, ALPHA},
    {"add alpha bf16 1M", prepare_add, loop_add_bf16, KOPS_BF16, .shape = {MI}, ALPHA},
    {"add i8 16M", prepare_add, loop_add_i8, KOPS_I8, .shape = {16 * MI}},
    {"add i64 4M", prepare_add, loop_add_i64, KOPS_I64, .shape = {4 * MI}},
    {"add row f32 1024x1024", prepare_add, loop_add_row, KOPS_F32, .shape = {KI, KI}, ROW},
    {"add row f32 1Mx3", prepare_add, loop_add_triple, KOPS_F32, .shape = {MI, 3}, ROW},
    {"add transposed f32 2000x2000", prepare_add, loop_add_transposed, KOPS_F32,
     .shape = {2000, 2000}, TRANSPOSED},
    {"mul f32 1M", prepare_mul, loop_mul_f32, KOPS_F32, .shape = {MI}},
    {"mul scalar f16 4M", prepare_mul, loop_scale_f16, KOPS_F16, .shape = {4 * MI}, SCALAR},
    {"copy u8 to f32 4M", prepare_copy, loop_copy_u8_f32, KOPS_U8, .shape = {4 * MI},
     .out_dtype = KOPS_F32},
    {"copy f32 to bf16 4M", prepare_copy, loop_copy_f32_bf16, KOPS_F32, .shape = {4 * MI},
     .out_dtype = KOPS_BF16},
    {"copy transposed f32 4096x4096", prepare_copy, loop_transpose, KOPS_F32,
     .shape = {4 * KI, 4 * KI}, TRANSPOSED},
};

static const bench_row normalize[] = {
    {"32 u8 images", prepare_ragged, loop_images, KOPS_U8, .shape = {32, 375 * 500, 3}},
    {"32 u8 images, given statistics", prepare_ragged, loop_images_given, KOPS_U8,
     .shape = {32, 375 * 500, 3}, GIVEN},
    {"256 u8 thumbnails", prepare_ragged, loop_images, KOPS_U8, .shape = {256, 32 * 32, 3}},
    {"64 f32 spectrograms of 80 bands", prepare_ragged, loop_spectrograms, KOPS_F32,
     .shape = {64, 1000, 80}, BY_BAND},
    {"256 f32 clips of 40 bands", prepare_ragged, loop_spectrograms, KOPS_F32,
     .shape = {256, 50, 40}, BY_BAND},
};

static const bench_row reduce[] = {
    {"sum f32 16", prepare_sum, loop_sum_serial, KOPS_F32, .shape = {16}, TINY},
    {"sum f32 16, one thread", prepare_sum, loop_sum_serial, KOPS_F32, .shape = {16}, TINY,
     .threads = 1},
    {"sum f32 256K", prepare_sum, loop_sum_f32, KOPS_F32, .shape = {256 * KI}},
    {"sum f32 32M", prepare_sum, loop_sum_f32, KOPS_F32, .shape = {32 * MI}},
    {"sum f64 16M", prepare_sum, loop_sum_f64, KOPS_F64, .shape = {16 * MI}},
    {"sum bf16 to f32 4M", prepare_sum, loop_sum_bf16, KOPS_BF16, .shape = {4 * MI},
     .out_dtype = KOPS_F32},
    {"sum u8 to i64 16M", prepare_sum, loop_sum_u8, KOPS_U8, .shape = {16 * MI},
     .out_dtype = KOPS_I64},
    {"column sums f32 4096x4096", prepare_sum, loop_column_sums, KOPS_F32,
     .shape = {4 * KI, 4 * KI}},
    {"column sums f32 4Mx2", prepare_sum, loop_column_sums, KOPS_F32, .shape = {4 * MI, 2}},
    {"row means f32 4096x1024", prepare_sum, loop_row_means, KOPS_F32, .shape = {4 * KI, KI},
     ROW_MEANS},
    {"row means f32 256Kx10", prepare_sum, loop_row_means, KOPS_F32, .shape = {256 * KI, 10},
     ROW_MEANS},
    {"dot f32 1M", prepare_dot, loop_dot, KOPS_F32, .shape = {MI}},
    {"outer product's row means 8192x8192", prepare_outer, loop_outer_means, KOPS_F32,
     .shape = {8 * KI, 8 * KI}, ROW_MEANS},
};

static const bench_row gemm[] = {
    {"i8 1024x1024x1024", prepare_product, loop_gemm_i8, KOPS_I8, .shape = {KI, KI, KI}},
    {"u8 256x256x256", prepare_product, loop_gemm_u8, KOPS_U8, .shape = {256, 256, 256}},
    {"i8 transposed 32x4096x4096", prepare_product, loop_gemm_i8, KOPS_I8,
     .shape = {32, 4 * KI, 4 * KI}, TRANSPOSED},
    {"u8 packed 128x768x768", prepare_product, loop_gemm_u8, KOPS_U8, .shape = {128, 768, 768},
     PACKED},
    {"f32 64x64x64", prepare_product, loop_gemm_f32, KOPS_F32, .shape = {64, 64, 64}},
    {"f32 1024x1024x1024", prepare_product, loop_gemm_f32, KOPS_F32, .shape = {KI, KI, KI}},
    {"f32 packed 128x768x768", prepare_product, loop_gemm_f32, KOPS_F32, .shape = {128, 768, 768},
     PACKED},
    {"f32 packed 1x4096x4096", prepare_product, loop_gemm_f32, KOPS_F32,
     .shape = {1, 4 * KI, 4 * KI}, PACKED},
    {"f32 packed as bf16 8x4096x4096", prepare_product, loop_gemm_f32, KOPS_F32,
     .shape = {8, 4 * KI, 4 * KI}, PACKED | BF16_WEIGHTS},
    {"bf16 math packed 128x768x768", prepare_product, loop_gemm_f32, KOPS_F32,
     .shape = {128, 768, 768}, PACKED | BF16_WEIGHTS | BF16_MATH},
    {"bf16 math packed 1x4096x4096", prepare_product, loop_gemm_f32, KOPS_F32,
     .shape = {1, 4 * KI, 4 * KI}, PACKED | BF16_WEIGHTS | BF16_MATH},
};

const bench_family bench_families[] = {{"elementwise", elementwise, COUNT(elementwise)},
                                       {"normalize", normalize, COUNT(normalize)},
                                       {"reduce", reduce, COUNT(reduce)},
                                       {"gemm", gemm, COUNT(gemm)},
                                       {0}};
