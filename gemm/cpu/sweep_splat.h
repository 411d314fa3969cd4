/* The microkernels of x86 and of the portable path, and their loop along k. Each element of a is
 * broadcast as it is loaded. */
#ifndef KOPS_GEMM_CPU_SWEEP_SPLAT_H
#define KOPS_GEMM_CPU_SWEEP_SPLAT_H

#include "gemm/cpu/tile.h"

#ifdef GEMM_VNNI
#define EACH_VNNI(X)               \
    X(u8_i8, U8, I8, 4, GEMM_VNNI) \
    X(i8_u8, I8, U8, 4, GEMM_VNNI) X(i8_i8, I8, I8, 4, GEMM_VNNI) X(f32_i8x4, F32, I8, 4, GEMM_VNNI)
#else
#define EACH_VNNI(X)
#endif

#ifdef GEMM_BF16
#define EACH_BF16(X) X(bf16_bf16, BF16, BF16, 2, GEMM_BF16)
#else
#define EACH_BF16(X)
#endif

#define EACH_MICROKERNEL(X)        \
    X(f32_f32, F32, F32, 1, 0)     \
    X(f32_f16, F32, F16, 1, 0)     \
    X(f32_bf16x2, F32, BF16, 2, 0) \
    X(f32_bf16, F32, BF16, 1, 0)   \
    X(f32_i8x2, F32, I8, 2, 0)     \
    X(f32_i8, F32, I8, 1, 0)       \
    X(f64_f64, F64, F64, 1, 0)     \
    X(i16_i8, I16, I8, 2, 0)       \
    X(i16_i16, I16, I16, 2, 0) X(i64_i64, I64, I64, 1, 0) EACH_VNNI(X) EACH_BF16(X)

#define PAIR_ROWS(A, group) NULL

/* Two pointers and a pitch reach all rows of a, where gcc would keep an offset for each. */
enum { ROWS_PER_POINTER = 3 };

KOPS_INLINE void splat_pass(tile t, int pass, vec sums[ROWS][CHAINS], const char **a,
                            int64_t a_pitch, const char *b, int64_t b_pitch) {
    const kops_dtype type = gemm_sum_type(t.A);
    vec of_b[CHAINS] = {0};
    KOPS_UNROLL
    for (int j = 0; j < t.vectors; j++) of_b[j] = b_vector(t, b, b_pitch, j, pass);
    KOPS_UNROLL
    for (int i = 0; i < t.rows; i++) {
        const vec of_a = vec_splat(type, a[i / ROWS_PER_POINTER] + i % ROWS_PER_POINTER * a_pitch);
        KOPS_UNROLL
        for (int j = 0; j < t.vectors; j++)
            sums[i][j] = gemm_multiply_add(t, sums[i][j], of_a, of_b[j]);
    }
}

KOPS_INLINE void sweep(tile t, vec sums[ROWS][CHAINS], cursor at, const kops_gemm_strip *s) {
    const char *a[] = {at.a,
                       t.rows > ROWS_PER_POINTER ? at.a + ROWS_PER_POINTER * s->a.pitch : NULL};
    const int64_t pass_bytes = a_step_of(t, s) * (t.group / gemm_passes(t));
    while (GEMM_GOES_ON(a[0] < at.end)) {
        KOPS_UNROLL
        for (int pass = 0; pass < gemm_passes(t); pass++) {
            /* A tile of many rows has no registers to keep b from one pass to the next. */
            if (pass && t.rows >= ROWS - 1) at.b = gemm_opaque(at.b);
            splat_pass(t, pass, sums, a, s->a.pitch, at.b, s->b_pitch);
            KOPS_UNROLL
            for (int i = 0; i * ROWS_PER_POINTER < t.rows; i++)
                a[i] = gemm_opaque(a[i] + pass_bytes);
        }
        next_steps(t, &at, s, 1);
    }
}

#endif
