/* What make bench-gpu times. Rows that are bound by memory move at least 256 MiB, which is five
 * times an H100's L2. */
#include "tests/bench/families.h"

static const bench_row elementwise[] = {
    {"add f32 16", prepare_add, NULL, KOPS_F32, .shape = {16}, TINY},
    {"add f32 64M", prepare_add, NULL, KOPS_F32, .shape = {64 * MI}},
    {"add alpha f16 128M", prepare_add, NULL, KOPS_F16, .shape = {128 * MI}, ALPHA},
    {"add bf16 128M", prepare_add, NULL, KOPS_BF16, .shape = {128 * MI}},
    {"add i8 256M", prepare_add, NULL, KOPS_I8, .shape = {256 * MI}},
    {"add scalar f32 64M", prepare_add, NULL, KOPS_F32, .shape = {64 * MI}, SCALAR},
    {"add row f32 8192x8192", prepare_add, NULL, KOPS_F32, .shape = {8 * KI, 8 * KI}, ROW},
    {"add f16 to f32 64M", prepare_add, NULL, KOPS_F16, .shape = {64 * MI}, .out_dtype = KOPS_F32},
    {"mul f32 64M", prepare_mul, NULL, KOPS_F32, .shape = {64 * MI}},
    {"mul bf16 128M", prepare_mul, NULL, KOPS_BF16, .shape = {128 * MI}},
    {"mul i8 256M", prepare_mul, NULL, KOPS_I8, .shape = {256 * MI}},
    {"mul scalar f16 128M", prepare_mul, NULL, KOPS_F16, .shape = {128 * MI}, SCALAR},
    {"mul scalar i8 256M", prepare_mul, NULL, KOPS_I8, .shape = {256 * MI}, SCALAR},
    {"copy f32 64M", prepare_copy, NULL, KOPS_F32, .shape = {64 * MI}},
    {"copy f16 128M", prepare_copy, NULL, KOPS_F16, .shape = {128 * MI}},
    {"copy i8 256M", prepare_copy, NULL, KOPS_I8, .shape = {256 * MI}},
    {"copy u8 to f32 64M", prepare_copy, NULL, KOPS_U8, .shape = {64 * MI}, .out_dtype = KOPS_F32},
    {"copy f32 to bf16 64M", prepare_copy, NULL, KOPS_F32, .shape = {64 * MI},
     .out_dtype = KOPS_BF16},
    {"copy transposed f32 8192x8192", prepare_copy, NULL, KOPS_F32, .shape = {8 * KI, 8 * KI},
     TRANSPOSED},
};

static const bench_row reduce[] = {
    {"sum f32 16", prepare_sum, NULL, KOPS_F32, .shape = {16}, TINY},
    {"sum f32 128M", prepare_sum, NULL, KOPS_F32, .shape = {128 * MI}},
    {"sum f64 64M", prepare_sum, NULL, KOPS_F64, .shape = {64 * MI}},
    {"sum bf16 to f32 128M", prepare_sum, NULL, KOPS_BF16, .shape = {128 * MI},
     .out_dtype = KOPS_F32},
    {"sum u8 to i64 256M", prepare_sum, NULL, KOPS_U8, .shape = {256 * MI}, .out_dtype = KOPS_I64},
    {"column sums f32 16384x8192", prepare_sum, NULL, KOPS_F32, .shape = {16 * KI, 8 * KI}},
    {"column sums f32 32Mx3", prepare_sum, NULL, KOPS_F32, .shape = {32 * MI, 3}},
    {"row sums f32 16384x8192", prepare_sum, NULL, KOPS_F32, .shape = {16 * KI, 8 * KI},
     ALONG_ROWS},
    {"row means f32 1Mx128", prepare_sum, NULL, KOPS_F32, .shape = {MI, 128}, ROW_MEANS},
    {"dot f32 64M", prepare_dot, NULL, KOPS_F32, .shape = {64 * MI}},
    {"outer product's row means 16384x16384", prepare_outer, NULL, KOPS_F32,
     .shape = {16 * KI, 16 * KI}, ROW_MEANS},
};

static const bench_row normalize[] = {
    {"256 u8 images", prepare_ragged, NULL, KOPS_U8, .shape = {256, 375 * 500, 3}},
    {"256 u8 images, given statistics", prepare_ragged, NULL, KOPS_U8, .shape = {256, 375 * 500, 3},
     GIVEN},
    {"1024 f32 spectrograms of 80 bands", prepare_ragged, NULL, KOPS_F32, .shape = {KI, 1000, 80},
     BY_BAND},
};

static const bench_row gemm[] = {
    {"i8 8192x8192x8192", prepare_product, NULL, KOPS_I8, .shape = {8 * KI, 8 * KI, 8 * KI}},
    {"i8 transposed 8192x8192x8192", prepare_product, NULL, KOPS_I8,
     .shape = {8 * KI, 8 * KI, 8 * KI}, TRANSPOSED},
    {"i8 packed 4096x4096x4096", prepare_product, NULL, KOPS_I8, .shape = {4 * KI, 4 * KI, 4 * KI},
     PACKED},
    {"u8 packed 4096x4096x4096", prepare_product, NULL, KOPS_U8, .shape = {4 * KI, 4 * KI, 4 * KI},
     PACKED},
    {"f32 4096x4096x4096", prepare_product, NULL, KOPS_F32, .shape = {4 * KI, 4 * KI, 4 * KI}},
    {"f32 packed 4096x4096x4096", prepare_product, NULL, KOPS_F32,
     .shape = {4 * KI, 4 * KI, 4 * KI}, PACKED},
    {"f32 packed 8x8192x8192", prepare_product, NULL, KOPS_F32, .shape = {8, 8 * KI, 8 * KI},
     PACKED},
    {"f32 packed as bf16 8x16384x8192", prepare_product, NULL, KOPS_F32,
     .shape = {8, 16 * KI, 8 * KI}, PACKED | BF16_WEIGHTS},
    {"bf16 packed 4096x8192x8192", prepare_product, NULL, KOPS_BF16,
     .shape = {4 * KI, 8 * KI, 8 * KI}, PACKED},
    {"bf16 math packed 4096x8192x8192", prepare_product, NULL, KOPS_F32,
     .shape = {4 * KI, 8 * KI, 8 * KI}, PACKED | BF16_WEIGHTS | BF16_MATH},
};

const bench_family bench_families[] = {{"elementwise", elementwise, COUNT(elementwise)},
                                       {"reduce", reduce, COUNT(reduce)},
                                       {"normalize", normalize, COUNT(normalize)},
                                       {"gemm", gemm, COUNT(gemm)},
                                       {0}};
