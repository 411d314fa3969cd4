/* Copies between layouts: transposes in registers, broadcasts and plain strides. Only the size of
 * an element matters here. Compiled once for each code path. */
#include "simd/vec.h"
#include "tile/kernels.h"

enum { BLOCK = 16, BLOCKS = VEC_BYTES / BLOCK };

KOPS_INLINE kops_block flipped(kops_block b) {
    return (kops_block){b.data, b.col_stride, b.row_stride};
}

KOPS_INLINE kops_block offset(kops_block b, int64_t row, int64_t col) {
    b.data += row * b.row_stride + col * b.col_stride;
    return b;
}

KOPS_INLINE void move_elements(int64_t size, kops_block to, kops_block from, int64_t rows,
                               int64_t cols) {
    enum { SHORT = 8 }; /* fewer elements than this do not pay for a loop */
    if (cols < SHORT && rows > cols) {
        const int64_t count = rows;
        to = flipped(to), from = flipped(from), rows = cols, cols = count;
    }
    for (int64_t row = 0; row < rows; row++) {
        char *out = offset(to, row, 0).data;
        const char *in = offset(from, row, 0).data;
#pragma GCC unroll 4
        for (int64_t col = 0; col < cols; col++)
            memcpy(out + col * to.col_stride, in + col * from.col_stride, (size_t)size);
    }
}

/* `to` has adjacent columns, and `from` one element a row. */
KOPS_INLINE void spread(kops_dtype type, kops_block to, kops_block from, int64_t rows,
                        int64_t cols) {
    const int64_t lanes = vec_lanes(type);
    /* In a dense block a whole vector may spill into later rows, which are yet to be written. */
    const bool dense = to.row_stride == cols * kops_size(type);
    for (int64_t row = 0; row < rows; row++) {
        const vec v = vec_splat(type, offset(from, row, 0).data);
        const int64_t room = dense ? (rows - row) * cols : cols;
        char *out = offset(to, row, 0).data;
        int64_t i = 0;
        for (; i < cols && i + lanes <= room; i += lanes) vec_store(type, out, i, lanes, v);
        if (i < cols) vec_store(type, out, i, cols - i, v);
    }
}

/* Each block of the `side` vectors is one row of a square. Transposes all the squares. */
KOPS_INLINE void transpose_squares(int64_t size, vec *v) {
    const int side = (int)(BLOCK / size);
    KOPS_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        vec next[BLOCK];
        KOPS_UNROLL
        for (int i = 0; i < side; i++) next[i] = vec_zip(size, v[i / 2], v[(i + side) / 2], i % 2);
        KOPS_UNROLL
        for (int i = 0; i < side; i++) v[i] = next[i];
    }
}

/* Makes up to a square's side of rows, each one vector long. Reads a whole side of each column. */
KOPS_INLINE void transpose_wide(int64_t size, kops_block to, kops_block from, int64_t rows) {
    const int side = (int)(BLOCK / size);
    vec v[BLOCK];
    KOPS_UNROLL
    for (int i = 0; i < side; i++)
        v[i] = vec_load_blocks(from.data + i * from.col_stride, side * from.col_stride);
    transpose_squares(size, v);
    KOPS_UNROLL
    for (int i = 0; i < side; i++)
        if (i < rows) vec_store_bytes(to.data + i * to.row_stride, v[i], VEC_BYTES);
}

/* Takes up to a square's side of columns, each one vector long. Writes a whole side of each row,
 * in rising order. */
KOPS_INLINE void transpose_tall(int64_t size, kops_block to, kops_block from, int64_t cols) {
    const int side = (int)(BLOCK / size);
    vec v[BLOCK];
    KOPS_UNROLL
    for (int i = 0; i < side; i++)
        v[i] = i < cols ? vec_load_bytes(from.data + i * from.col_stride, VEC_BYTES) : vec_zero();
    transpose_squares(size, v);
    KOPS_UNROLL
    for (int block = 0; block < BLOCKS; block++) {
        KOPS_UNROLL
        for (int i = 0; i < side; i++)
            vec_store_block(to.data + (block * side + i) * to.row_stride, v[i], block);
    }
}

/* `to` has adjacent columns and `from` adjacent rows. Edges overlap the step before them. An axis
 * shorter than a square, such as three channels, borrows from its dense neighbours. */
KOPS_INLINE void transpose(int64_t size, kops_block to, kops_block from, int64_t rows,
                           int64_t cols) {
    const int64_t side = BLOCK / size, lanes = VEC_BYTES / size;
    int64_t row = 0, col = 0;
    if (rows >= side && cols >= lanes) {
        for (; col < cols; col += lanes)
            for (row = 0; row < rows; row += side) {
                const int64_t r = kops_min(row, rows - side), c = kops_min(col, cols - lanes);
                transpose_wide(size, offset(to, r, c), offset(from, r, c), side);
            }
        return;
    }
    if (cols >= side && rows >= lanes) {
        for (; row < rows; row += lanes)
            for (col = 0; col < cols; col += side) {
                const int64_t r = kops_min(row, rows - lanes), c = kops_min(col, cols - side);
                transpose_tall(size, offset(to, r, c), offset(from, r, c), side);
            }
        return;
    }
    if (rows < side && cols >= lanes && from.col_stride == rows * size) {
        for (; (col + lanes - 1) * rows + side <= cols * rows; col += lanes)
            transpose_wide(size, offset(to, 0, col), offset(from, 0, col), rows);
    } else if (cols < side && to.row_stride == cols * size) {
        for (; (row + lanes - 1) * cols + side <= rows * cols; row += lanes)
            transpose_tall(size, offset(to, row, 0), offset(from, row, 0), cols);
    }
    move_elements(size, offset(to, row, col), offset(from, row, col), rows - row, cols - col);
}

KOPS_INLINE void move_as(kops_dtype type, kops_block to, kops_block from, int64_t rows,
                         int64_t cols) {
    const int64_t size = kops_size(type);
    if (to.col_stride != size && to.row_stride == size) {
        const int64_t count = rows;
        to = flipped(to), from = flipped(from), rows = cols, cols = count;
    }
    if (to.col_stride == size && from.col_stride == 0)
        spread(type, to, from, rows, cols);
    else if (to.col_stride == size && from.row_stride == size)
        transpose(size, to, from, rows, cols);
    else
        move_elements(size, to, from, rows, cols);
}

static void move(int64_t size, kops_block to, kops_block from, int64_t rows, int64_t cols) {
    switch (size) {
    case 1: move_as(KOPS_U8, to, from, rows, cols); break;
    case 2: move_as(KOPS_U16, to, from, rows, cols); break;
    case 4: move_as(KOPS_I32, to, from, rows, cols); break;
    default: move_as(KOPS_I64, to, from, rows, cols);
    }
}

const struct kops_move_kernels VEC_TARGET(kops_move_kernels) = {move};
