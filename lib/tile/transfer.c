/* Joins the move and convert kernels into one copy between any dtypes and strides. */
#include "tile/kernels.h"

static void convert_rows(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                         kops_block from, int64_t rows, int64_t cols) {
    const bool dense = to.row_stride == cols * kops_size(to_dtype) &&
                       from.row_stride == cols * kops_size(from_dtype);
    const kops_map_args args = {.out = {.data = to.data, .pitch = to.row_stride},
                                .in[0] = {.data = from.data, .pitch = from.row_stride},
                                .rows = dense ? 1 : rows,
                                .cols = dense ? rows * cols : cols,
                                .parameter.i64 = from_dtype};
    kops_convert_kernels_for(isa)->to[to_dtype](&args);
}

void kops_transfer(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                   kops_block from, int64_t rows, int64_t cols, void *stage) {
    kops_move_fn *move = kops_move_kernels_for(isa)->move;
    const int64_t to_size = kops_size(to_dtype), from_size = kops_size(from_dtype);
    const bool to_rows = to.col_stride == to_size || cols == 1;
    const bool from_rows = from.col_stride == from_size || cols == 1;

    if (to_rows && from_rows && (cols > 1 || rows == 1)) {
        convert_rows(isa, to_dtype, to, from_dtype, from, rows, cols);
    } else if (to_dtype == from_dtype) {
        move(to_size, to, from, rows, cols);
    } else if (!to_rows) {
        const kops_block staged = {stage, cols * to_size, to_size};
        convert_rows(isa, to_dtype, staged, from_dtype, from, rows, cols);
        move(to_size, to, staged, rows, cols);
    } else {
        const kops_block staged = {stage, cols * from_size, from_size};
        move(from_size, staged, from, rows, cols);
        convert_rows(isa, to_dtype, to, from_dtype, staged, rows, cols);
    }
}
