/* The plain OpenMP loops that a user would write instead. Each takes a bench_problem. */
#ifndef KOPS_BENCH_LOOPS_H
#define KOPS_BENCH_LOOPS_H

#include "families.h"

run_fn loop_add_i8, loop_add_i64, loop_add_f32, loop_add_f64, loop_add_bf16, loop_add_serial;
run_fn loop_add_row, loop_add_triple, loop_add_transposed, loop_mul_f32;
run_fn loop_copy_u8_f32, loop_copy_f32_bf16, loop_transpose, loop_planes;
run_fn loop_exp, loop_log_f64, loop_gelu, loop_bell, loop_heat;

#ifdef __FLT16_MAX__
run_fn loop_add_f16, loop_scale_f16;
#else
#define loop_add_f16 NULL
#define loop_scale_f16 NULL
#endif

run_fn loop_sum_f32, loop_sum_f64, loop_sum_bf16, loop_sum_u8, loop_sum_serial, loop_dot;
run_fn loop_column_sums, loop_row_means, loop_outer_means;
run_fn loop_norm2, loop_max, loop_row_argmax, loop_row_logsumexp, loop_row_variances;
run_fn loop_running_sums;

run_fn loop_images, loop_images_given, loop_spectrograms;
run_fn loop_layer_norm, loop_rms_norm, loop_softmax;

run_fn loop_gemm_f32, loop_gemm_f64, loop_gemm_u8, loop_gemm_i8;

#endif
