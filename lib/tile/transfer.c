/* Joins the move and convert kernels into one copy between any dtypes and strides. */
#include "tile/kernels.h"

void kops_convert_rows(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                       kops_block from, int64_t rows, int64_t cols, bool stream) {
    const bool dense = to.row_stride == cols * kops_size(to_dtype) &&
                       from.row_stride == cols * kops_size(from_dtype);
    const kops_map_args args = {.out = {.data = to.data, .pitch = to.row_stride},
                                .in[0] = {.data = from.data, .pitch = from.row_stride},
                                .rows = dense ? 1 : rows,
                                .cols = dense ? rows * cols : cols,
                                .parameter.i64 = from_dtype,
                                .stream = stream};
    kops_convert_kernels_for(isa)->to[to_dtype](&args);
}

static bool has_rows(kops_block x, int64_t size, int64_t cols) {
    return x.col_stride == size || cols == 1;
}

static bool is_dense(kops_block x, int64_t size, int64_t cols) {
    return has_rows(x, size, cols) && x.row_stride == cols * size;
}

/* A conversion happens between the stage and the block that suits it better. */
static void rearrange(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                      kops_block from, int64_t rows, int64_t cols, void *stage) {
    kops_move_fn *move = kops_move_kernels_for(isa)->move;
    const int64_t to_size = kops_size(to_dtype), from_size = kops_size(from_dtype);
    if (to_dtype == from_dtype) {
        move(to_size, to, from, rows, cols);
    } else if (!has_rows(to, to_size, cols) || is_dense(from, from_size, cols)) {
        const kops_block staged = {stage, cols * to_size, to_size};
        kops_convert_rows(isa, to_dtype, staged, from_dtype, from, rows, cols, false);
        move(to_size, to, staged, rows, cols);
    } else {
        const kops_block staged = {stage, cols * from_size, from_size};
        move(from_size, staged, from, rows, cols);
        kops_convert_rows(isa, to_dtype, to, from_dtype, staged, rows, cols, false);
    }
}

void kops_transfer(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                   kops_block from, int64_t rows, int64_t cols, void *stage) {
    if (has_rows(to, kops_size(to_dtype), cols) && has_rows(from, kops_size(from_dtype), cols) &&
        (cols > 1 || rows == 1))
        kops_convert_rows(isa, to_dtype, to, from_dtype, from, rows, cols, false);
    else
        rearrange(isa, to_dtype, to, from_dtype, from, rows, cols, stage);
}

void kops_transfer_tile(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                        kops_block from, int64_t rows, int64_t cols, void *stage) {
    enum { SHORT_ROW = 64, MANY_ROWS = 4 };
    const bool gaps =
        !is_dense(to, kops_size(to_dtype), cols) || !is_dense(from, kops_size(from_dtype), cols);
    if (gaps && cols < SHORT_ROW && rows >= MANY_ROWS)
        rearrange(isa, to_dtype, to, from_dtype, from, rows, cols, stage);
    else
        kops_transfer(isa, to_dtype, to, from_dtype, from, rows, cols, stage);
}
