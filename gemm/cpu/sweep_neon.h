/* Arm's microkernels, and their loops along k. A broadcast would take a multiplier's turn here, so
 * a is loaded as vectors, and is multiplied by lane or as 2 x 2 blocks. */
#ifndef KOPS_GEMM_CPU_SWEEP_NEON_H
#define KOPS_GEMM_CPU_SWEEP_NEON_H

#include "gemm/cpu/tile.h"

enum { DOT = KOPS_FEATURE_DOTPROD, I8MM = DOT | KOPS_FEATURE_I8MM, BF16 = KOPS_FEATURE_BF16 };

/* Those with an f32 a need no extension, but read weights that were packed for one. */
#define EACH_MICROKERNEL(X)                \
    X(f32_f32, F32, F32, 1, 0)             \
    X(f64_f64, F64, F64, 1, 0)             \
    X(i64_i64, I64, I64, 1, 0)             \
    X(bf16_bf16_mmla, BF16, BF16, 4, BF16) \
    X(f32_bf16x4, F32, BF16, 4, BF16)      \
    X(f32_bf16x2, F32, BF16, 2, 0)         \
    X(f32_bf16, F32, BF16, 1, 0)           \
    X(f32_f16, F32, F16, 1, 0)             \
    X(f32_i8x8, F32, I8, 8, I8MM)          \
    X(f32_i8x4, F32, I8, 4, DOT)           \
    X(f32_i8, F32, I8, 1, 0)               \
    X(i8_i8_mmla, I8, I8, 8, I8MM)         \
    X(u8_i8_mmla, U8, I8, 8, I8MM)         \
    X(i8_u8_mmla, I8, U8, 8, I8MM)         \
    X(u8_u8_mmla, U8, U8, 8, I8MM)         \
    X(i8_i8_dot, I8, I8, 4, DOT)           \
    X(u8_i8_dot, U8, I8, 4, DOT)           \
    X(i8_u8_dot, I8, U8, 4, DOT)           \
    X(u8_u8_dot, U8, U8, 4, DOT)           \
    X(i16_i8, I16, I8, 1, 0)               \
    X(i16_i16, I16, I16, 1, 0)

/* ---- By lane: FMLA, SDOT, UDOT and SMLAL ----------------------------------------------------- */

KOPS_INLINE void multiply_column(tile t, vec sums[ROWS][CHAINS], const vec *of_a, int lane, int j,
                                 vec of_b) {
    KOPS_UNROLL
    for (int i = 0; i < t.rows; i++)
        sums[i][j] = neon_multiply_by_lane(t.A, sums[i][j], of_a[i], lane, of_b);
}

/* A step of bf16 that meets f32, two elements of k at a time. */
KOPS_INLINE void widening_step(tile t, vec sums[ROWS][CHAINS], const vec *of_a, int lane,
                               const char *b, int64_t b_pitch) {
    KOPS_UNROLL
    for (int half = 0; half < t.group / 2; half++, lane += 2) {
        b = gemm_opaque(b); /* loading it again is cheap */
        KOPS_UNROLL
        for (int j = 0; j < t.vectors; j++) {
            const vec pairs = gemm_load_words(t, b + b_offset(t, b_pitch, j), half);
            multiply_column(t, sums, of_a, lane, j, vec_split_bf16(pairs, false));
            multiply_column(t, sums, of_a, lane + 1, j, gemm_odd_bf16(pairs));
        }
    }
}

/* A step of bytes that meet f32. It may be longer than a vector of a. */
KOPS_INLINE void byte_step(tile t, vec sums[ROWS][CHAINS], cursor *at, const kops_gemm_strip *s) {
    KOPS_UNROLL
    for (int word = 0; word < t.group / 4; word++, at->a += VEC_BYTES) {
        vec of_a[ROWS] = {0};
        KOPS_UNROLL
        for (int i = 0; i < t.rows; i++) of_a[i] = neon_load_low(at->a + i * s->a.pitch, VEC_BYTES);
        KOPS_UNROLL
        for (int j = 0; j < t.vectors; j++) {
            const char *b = gemm_opaque(at->b);
            KOPS_UNROLL
            for (int lane = 0; lane < 4; lane++)
                multiply_column(t, sums, of_a, lane, j,
                                b_vector(t, b, s->b_pitch, j, 4 * word + lane));
        }
    }
    next_steps(t, at, s, 1);
}

/* Loads a for some steps, and runs them. */
KOPS_INLINE void lane_steps(tile t, int steps, vec sums[ROWS][CHAINS], cursor *at,
                            const kops_gemm_strip *s) {
    const int64_t a_bytes = steps * t.group * kops_size(t.A);
    vec of_a[ROWS] = {0};
    KOPS_UNROLL
    for (int i = 0; i < t.rows; i++) of_a[i] = neon_load_low(at->a + i * s->a.pitch, a_bytes);
    at->a += a_bytes;
    KOPS_UNROLL
    for (int step = 0; step < steps; step++) {
        if (gemm_passes(t) > 1) {
            widening_step(t, sums, of_a, step * t.group, at->b, s->b_pitch);
        } else {
            KOPS_UNROLL
            for (int j = 0; j < t.vectors; j++)
                multiply_column(t, sums, of_a, step, j, b_vector(t, at->b, s->b_pitch, j, 0));
        }
        next_steps(t, at, s, 1);
        at->b = gemm_opaque(at->b);
    }
}

KOPS_INLINE void sweep_by_lane(tile t, vec sums[ROWS][CHAINS], cursor at,
                               const kops_gemm_strip *s) {
    const int64_t step_bytes = t.group * kops_size(t.A);
    const int run = (int)kops_min(VEC_BYTES / step_bytes, 4);
    /* Only the full tile repays the longer code, and i64 has no vector multiplier to keep busy. */
    if (run > 1 && t.rows == ROWS && t.vectors == VECTORS && t.A != KOPS_I64)
        while (at.end - at.a >= run * step_bytes) lane_steps(t, run, sums, &at, s);
    while (at.a < at.end) lane_steps(t, 1, sums, &at, s);
}

/* ---- By block: BFMMLA, SMMLA, UMMLA and USMMLA ----------------------------------------------- */

/* Two rows of four sums become the block of their first two columns and that of the others, or the
 * other way round. */
KOPS_INLINE void swap_blocks(tile t, vec sums[ROWS][CHAINS], bool to_rows) {
    const int64_t size = neon_block_is_by_columns(t.A, t.B) ? 4 : 8;
    EACH_SUM(t) {
        if (i % 2) continue;
        const vec x = sums[i][j], y = to_rows || i + 1 < t.rows ? sums[i + 1][j] : vec_zero();
        sums[i][j] = size == 4 && to_rows ? gemm_unzip(x, y, false) : vec_zip(size, x, y, false);
        sums[i + 1][j] = size == 4 && to_rows ? gemm_unzip(x, y, true) : vec_zip(size, x, y, true);
    }
}

/* a is as pair_rows leaves it, so the steps of a pair alternate between the places of its rows. */
KOPS_INLINE void sweep_by_block(tile t, vec sums[ROWS][CHAINS], cursor at,
                                const kops_gemm_strip *s) {
    swap_blocks(t, sums, false);
    int64_t hop = s->a.pitch;
    for (int64_t rest = s->depth; rest > 0; rest -= t.group, at.a += hop, hop = VEC_BYTES - hop) {
        vec of_a[ROWS] = {0};
        KOPS_UNROLL
        for (int i = 0; i < t.rows; i += 2)
            of_a[i] = vec_load_bytes(at.a + i * s->a.pitch, VEC_BYTES);
        KOPS_UNROLL
        for (int j = 0; j < t.vectors; j++) {
            const char *p = at.b + b_offset(t, s->b_pitch, j);
            const vec of_b[] = {vec_load_bytes(p, VEC_BYTES),
                                vec_load_bytes(p + VEC_BYTES, VEC_BYTES)};
            KOPS_UNROLL
            for (int i = 0; i < t.rows + t.rows % 2; i++)
                sums[i][j] = neon_multiply_block(t.A, t.B, sums[i][j], of_a[i & -2], of_b[i % 2]);
        }
        next_steps(t, &at, s, 1);
    }
    swap_blocks(t, sums, true);
}

KOPS_INLINE void sweep(tile t, vec sums[ROWS][CHAINS], cursor at, const kops_gemm_strip *s) {
    if (GEMM_BY_BLOCK(t.A, t.group))
        sweep_by_block(t, sums, at, s);
    else if (t.B == KOPS_I8 && gemm_passes(t) > 1)
        while (at.a < at.end) byte_step(t, sums, &at, s);
    else
        sweep_by_lane(t, sums, at, s);
}

/* Bytes `at` to `at + n` of a row, after any rounding to bf16. */
KOPS_INLINE vec load_for_pair(bool rounds, const char *row, int64_t at, int64_t n) {
    if (!rounds) return vec_load_bytes(row + at, n);
    const char *from = row + 2 * at;
    return neon_round_to_bf16(
        vec_load_bytes(from, kops_min(2 * n, VEC_BYTES)),
        2 * n > VEC_BYTES ? vec_load_bytes(from + VEC_BYTES, 2 * n - VEC_BYTES) : vec_zero());
}

KOPS_INLINE void pair_steps(bool rounds, kops_panel to, const char *first, const char *second,
                            int64_t at, int64_t n) {
    const vec x = load_for_pair(rounds, first, at, n), y = load_for_pair(rounds, second, at, n);
    vec_store_bytes(to.data + at, vec_zip(8, x, y, false), VEC_BYTES);
    vec_store_bytes(to.data + to.pitch + at, vec_zip(8, x, y, true), VEC_BYTES);
}

KOPS_INLINE void pair_rows_as(bool rounds, kops_panel to, kops_panel from, int64_t rows,
                              int64_t bytes) {
    for (int64_t row = 0; row < rows; row += 2, to.data += 2 * to.pitch) {
        const char *first = kops_panel_row(from, row);
        const char *second = kops_panel_row(from, kops_min(row + 1, rows - 1));
        int64_t at = 0;
        for (; at + VEC_BYTES <= bytes; at += VEC_BYTES)
            pair_steps(rounds, to, first, second, at, VEC_BYTES);
        if (at < bytes) pair_steps(rounds, to, first, second, at, bytes - at);
    }
}

static void pair_rows(kops_panel to, kops_dtype dtype, kops_panel from, int64_t rows,
                      int64_t cols) {
    if (dtype == KOPS_F32)
        pair_rows_as(true, to, from, rows, cols * kops_size(KOPS_BF16));
    else
        pair_rows_as(false, to, from, rows, cols * kops_size(dtype));
}

#define PAIR_ROWS(A, group) (GEMM_BY_BLOCK(A, group) ? pair_rows : NULL)

#endif
