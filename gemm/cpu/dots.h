/* The form of a microkernel for a b that is stored by columns: dot products, with lanes along k. */
#ifndef KOPS_GEMM_CPU_DOTS_H
#define KOPS_GEMM_CPU_DOTS_H

#include "gemm/cpu/tile.h"

enum { DOT_ROWS = VEC_REGISTERS == 16 ? 3 : 4, DOT_COLS = KOPS_GEMM_DOT_COLS };

/* Three rows fill 16 registers, and leave none for a product on its way to a sum. */
KOPS_INLINE int dot_rows(tile t) {
    return DOT_ROWS == 3 && !(VEC_HAS_FMA && t.A >= KOPS_F32) ? 2 : DOT_ROWS;
}

KOPS_INLINE void dot_step(tile t, vec sums[DOT_ROWS][DOT_COLS], kops_panel a,
                          const char *const *columns, int64_t at, int64_t n) {
    vec of_a[DOT_ROWS] = {0};
    KOPS_UNROLL
    for (int i = 0; i < t.rows; i++) of_a[i] = gemm_load(t.A, kops_panel_row(a, i), at, n);
    KOPS_UNROLL
    for (int j = 0; j < DOT_COLS; j++) {
        const vec of_b = gemm_load_run(t, columns[j] + at * kops_size(t.B), n);
        KOPS_UNROLL
        for (int i = 0; i < t.rows; i++)
            sums[i][j] = gemm_multiply_add(t, sums[i][j], of_a[i], of_b);
    }
}

/* The low n lanes of each row's vector go to the strip's sums, from `out` on. */
KOPS_INLINE void dot_store(tile t, const kops_gemm_strip *s, kops_panel out, int64_t n, vec *rows) {
    const kops_dtype type = gemm_sum_type(t.A);
    const tile column = resized(t, t.rows, 1);
    if (s->resume) {
        EACH_SUM(column)
        rows[i] = vec_add(type, rows[i], gemm_load(type, kops_panel_row(out, i), 0, n));
    }
    if (kops_is_floating(type) && s->scaling.applies) {
        EACH_SUM(column) rows[i] = gemm_scale(type, &s->scaling, rows[i]);
        if (s->scaling.adds_old) {
            const vec beta = vec_splat(type, &s->scaling.beta);
            EACH_SUM(column)
            rows[i] =
                vec_muladd(type, beta, gemm_load(type, kops_panel_row(out, i), 0, n), rows[i]);
        }
    }
    EACH_SUM(column) gemm_store(type, kops_panel_row(out, i), 0, n, rows[i]);
}

/* Copies a tile's sums, of 4 or 8 bytes, between places where its columns are so far apart. */
KOPS_APART void dot_move(int64_t size, kops_block to, kops_block from, int rows) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < DOT_COLS; j++)
            memcpy(kops_block_at(to, i, j).data, kops_block_at(from, i, j).data, size == 4 ? 4 : 8);
}

/* The tile's columns are `spacing` apart. */
KOPS_INLINE void dot_run(tile t, const kops_gemm_strip *s, int64_t row, int64_t col,
                         int64_t spacing) {
    const kops_dtype type = gemm_sum_type(t.A);
    const kops_panel a = {.data = kops_panel_row(s->a, row), .pitch = s->a.pitch};
    const char *columns[DOT_COLS]; /* the last one stands in for any that are missing */
    KOPS_UNROLL
    for (int j = 0; j < DOT_COLS; j++)
        columns[j] = s->b + kops_min(col + j * spacing, s->cols - 1) * s->b_pitch;

    vec sums[DOT_ROWS][DOT_COLS];
    EACH_SUM(t) sums[i][j] = vec_zero();
    const int64_t run = vec_lanes(t.A);
    int64_t at = 0;
    for (; GEMM_GOES_ON(at + run <= s->depth); at += run) dot_step(t, sums, a, columns, at, run);
    if (at < s->depth) dot_step(t, sums, a, columns, at, s->depth - at);

    const int64_t size = kops_size(type);
    int64_t adjacent[DOT_ROWS][DOT_COLS];
    const kops_block own = {kops_panel_row(s->sums, row) + col * size, s->sums.pitch,
                            spacing * size};
    const kops_block place =
        spacing > 1 ? (kops_block){(char *)adjacent, sizeof *adjacent, size} : own;
    if (spacing > 1 && (s->resume || s->scaling.adds_old)) dot_move(size, place, own, t.rows);
    const int folded = 16 / (int)kops_size(type);
    KOPS_UNROLL
    for (int first = 0; first < DOT_COLS; first += folded) {
        vec rows[DOT_ROWS] = {0};
        EACH_SUM(resized(t, t.rows, 1)) rows[i] = gemm_fold(type, &sums[i][first]);
        const int64_t rest = s->cols - col - first;
        const kops_panel out = {.data = place.data + first * size, .pitch = place.row_stride};
        if (rest >= folded)
            dot_store(t, s, out, folded, rows);
        else if (rest > 0)
            dot_store(t, s, out, rest, rows);
    }
    if (spacing > 1) dot_move(size, own, place, t.rows);
}

/* Few rows wait for memory, which follows a few long streams far better than many short ones. So
 * their tiles take one column from each quarter of the strip. */
KOPS_INLINE int64_t dot_spacing(tile t, const kops_gemm_strip *s) {
    enum { FEW_ROWS = 4, LONG_COLUMN = 512, LARGE_STRIP = 64 << 10 }; /* the last two in bytes */
    const int64_t bytes = s->depth * kops_size(t.B);
    const bool pays = s->rows <= FEW_ROWS && bytes >= LONG_COLUMN && s->cols * bytes >= LARGE_STRIP;
    return pays ? s->cols / DOT_COLS : 0;
}

KOPS_INLINE void dots(tile t, const kops_gemm_strip *s) {
    const int most = dot_rows(t);
    const int64_t spaced = dot_spacing(t, s);
    for (int64_t index = 0; index * DOT_COLS < s->cols; index++) {
        const int64_t col = index < spaced ? index : index * DOT_COLS;
        const int64_t spacing = index < spaced ? spaced : 1;
        int64_t row = 0;
        /* A last row alone would leave the multipliers idle, so it shares with the tile before. */
        for (; row + most <= s->rows && (most == 2 || row + most + 1 != s->rows); row += most)
            dot_run(resized(t, most, DOT_COLS), s, row, col, spacing);
        if (most > 3 && (s->rows - row) % 2 && s->rows - row > 1)
            dot_run(resized(t, 3, DOT_COLS), s, row, col, spacing), row += 3;
        for (; most > 2 && row + 2 <= s->rows; row += 2)
            dot_run(resized(t, 2, DOT_COLS), s, row, col, spacing);
        if (row < s->rows) dot_run(resized(t, 1, DOT_COLS), s, row, col, spacing);
    }
}

#endif
