/* Packing: the one place where products convert dtypes and gather strides. */
#include "gemm/cpu/pack.h"

#include <string.h>

static bool widens(kops_dtype to, kops_dtype from) {
    return to == KOPS_I16 && (from == KOPS_U8 || from == KOPS_I8);
}

void kops_gemm_copy(kops_isa isa, kops_gemm_matrix to, kops_gemm_matrix from, int64_t rows,
                    int64_t cols, kops_gemm_stage *stage) {
    enum { SIDE = 64 }; /* columns enough for a transposition in whole vectors */
    const bool adjacent = to.at.col_stride == kops_size(to.dtype) &&
                          from.at.col_stride == kops_size(from.dtype) && cols > 1;
    if (adjacent && widens(to.dtype, from.dtype)) {
        kops_gemm_block_kernels_for(isa)->widen(kops_gemm_panel(to), from.dtype,
                                                kops_gemm_panel(from), rows, cols);
        return;
    }
    /* Fewer rows leave room for more columns. */
    const int64_t col_step =
        adjacent ? cols : kops_max(KOPS_GEMM_STAGE >> kops_ceil_log2(rows), SIDE);
    const int64_t row_step = adjacent || to.dtype == from.dtype ? rows : KOPS_GEMM_STAGE / SIDE;
    for (int64_t col = 0; col < cols; col += col_step)
        for (int64_t row = 0; row < rows; row += row_step)
            kops_transfer(isa, to.dtype, kops_gemm_corner(to, row, col).at, from.dtype,
                          kops_gemm_corner(from, row, col).at, kops_min(row_step, rows - row),
                          kops_min(col_step, cols - col), stage->transfer);
}

void kops_gemm_pack_rows(kops_isa isa, kops_gemm_matrix to, int64_t group, kops_gemm_matrix from,
                         int64_t rows, int64_t cols, kops_gemm_stage *stage) {
    kops_gemm_copy(isa, to, from, rows, cols, stage);
    const int64_t padding = (-cols & (group - 1)) * kops_size(to.dtype);
    for (int64_t row = 0; padding && row < rows; row++)
        memset(kops_gemm_corner(to, row, cols).at.data, 0, (size_t)padding);
}

static bool has_rows(kops_gemm_matrix x, int64_t cols) {
    return x.at.col_stride == kops_size(x.dtype) || cols == 1;
}

void kops_gemm_pack_pairs(kops_isa isa, kops_gemm_matrix to, const kops_gemm_microkernel *kernel,
                          kops_gemm_matrix from, int64_t rows, int64_t cols,
                          kops_gemm_stage *stage) {
    if (!has_rows(from, cols) || (from.dtype != to.dtype && from.dtype != KOPS_F32)) {
        kops_gemm_copy(isa, to, from, rows, cols, stage);
        from = to;
    }
    kernel->pair_rows(kops_gemm_panel(to), from.dtype, kops_gemm_panel(from), rows, cols);
}

/* For a source that is stored by rows, or that becomes so a few rows at a time. */
static void weave_rows(kops_isa isa, const kops_gemm_panels *to, kops_gemm_matrix from,
                       int64_t depth, int64_t cols, kops_gemm_stage *stage) {
    const int64_t size = kops_size(to->dtype), width = to->layout.width;
    const bool ready =
        has_rows(from, cols) && (from.dtype == to->dtype || widens(to->dtype, from.dtype));
    const int64_t row_step = ready ? depth : KOPS_GEMM_STAGED_ROWS;
    const int64_t room = (int64_t)sizeof *stage->tile / KOPS_GEMM_STAGED_ROWS / size;
    const int64_t col_step = ready ? cols : room / width * width;
    for (int64_t row = 0; row < depth; row += row_step)
        for (int64_t col = 0; col < cols; col += col_step) {
            kops_gemm_weave weave = {.to = to->data + row * width * size,
                                     .to_pitch = to->pitch,
                                     .width = width,
                                     .group = to->layout.group,
                                     .size = size,
                                     .dtype = ready ? from.dtype : to->dtype,
                                     .from = kops_gemm_panel(from),
                                     .rows = kops_min(row_step, depth - row),
                                     .cols = kops_min(col_step, cols - col)};
            if (!ready) {
                const kops_gemm_matrix staged = kops_gemm_rows(to->dtype, stage->tile, room * size);
                kops_gemm_copy(isa, staged, kops_gemm_corner(from, row, col), weave.rows,
                               weave.cols, stage);
                weave.from = kops_gemm_panel(staged);
                weave.to += col / width * to->pitch;
            }
            kops_gemm_block_kernels_for(isa)->weave(&weave);
        }
}

/* Fills one panel from a source whose rows are the panel's columns. Each group moves as a word. */
static void turn_columns(kops_isa isa, const kops_gemm_panels *to, char *panel,
                         kops_gemm_matrix columns, int64_t depth, int64_t cols,
                         kops_gemm_stage *stage) {
    const int64_t size = kops_size(to->dtype), width = to->layout.width, group = to->layout.group;
    const int64_t word = group * size, padding = -cols & (to->lanes - 1);
    const int64_t ready =
        columns.dtype == to->dtype && has_rows(columns, depth) ? depth & -group : 0;
    for (int64_t at = 0, count; at < depth; at += count) {
        kops_gemm_matrix source = kops_gemm_corner(columns, 0, at);
        count = ready;
        if (at >= ready) {
            const int64_t room = (int64_t)sizeof *stage->tile / width / size & -group;
            count = kops_min(room, depth - at);
            const kops_gemm_matrix staged = kops_gemm_rows(to->dtype, stage->tile, room * size);
            kops_gemm_pack_rows(isa, staged, group, source, cols, count, stage);
            source = staged;
        }
        const kops_block steps = {panel + at * width * size, width * word, word};
        const int64_t step_count = (count + group - 1) >> __builtin_ctzll((uint64_t)group);
        if (padding) memset(steps.data, 0, (size_t)(step_count * steps.row_stride));
        kops_move_kernels_for(isa)->move(word, steps,
                                         (kops_block){source.at.data, word, source.at.row_stride},
                                         step_count, cols);
    }
}

void kops_gemm_pack_panels(kops_isa isa, const kops_gemm_panels *to, kops_gemm_matrix from,
                           int64_t depth, int64_t cols, kops_gemm_stage *stage) {
    /* A few steps do not repay a transposition for each panel. */
    if (depth <= KOPS_GEMM_STAGED_ROWS || kops_abs(from.at.row_stride) != kops_size(from.dtype) ||
        from.at.col_stride == kops_size(from.dtype)) {
        weave_rows(isa, to, from, depth, cols, stage);
        return;
    }
    const kops_gemm_matrix columns = {from.dtype,
                                      {from.at.data, from.at.col_stride, from.at.row_stride}};
    char *panel = to->data;
    for (int64_t col = 0; col < cols; col += to->layout.width, panel += to->pitch)
        turn_columns(isa, to, panel, kops_gemm_corner(columns, col, 0), depth,
                     kops_min(to->layout.width, cols - col), stage);
}
