/* Transposes in registers, for the move kernels. `to` has adjacent columns and `from` adjacent
 * rows.
 *
 * Every target can interleave within 16-byte blocks, so the unit of work is a square whose rows are
 * blocks. A vector holds several squares side by side, and the loads or the stores put the blocks
 * in their places, which costs no shuffle. An edge overlaps the step before it. */
#ifndef KOPS_TILE_TRANSPOSE_H
#define KOPS_TILE_TRANSPOSE_H

#include "simd/vec.h"
#include "tile/kernels.h"

enum { KOPS_BLOCK = 16, KOPS_BLOCKS = VEC_BYTES / KOPS_BLOCK };

/* Each block of the vectors is one row of a square of `unit`-byte pieces. Transposes them all. */
KOPS_INLINE void transpose_squares(int64_t unit, vec *v) {
    const int side = (int)(KOPS_BLOCK / unit);
    KOPS_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        vec next[KOPS_BLOCK];
        KOPS_UNROLL
        for (int i = 0; i < side; i++) next[i] = vec_zip(unit, v[i / 2], v[(i + side) / 2], i % 2);
        KOPS_UNROLL
        for (int i = 0; i < side; i++) v[i] = next[i];
    }
}

/* Makes `count` whole vectors, `pitch` bytes apart, from blocks that are `stride` bytes apart.
 * If there is an order, the bytes of each block are first put in it. */
KOPS_INLINE void blocks_to_vectors(int64_t unit, const vec *order, char *to, int64_t pitch,
                                   int64_t count, const char *from, int64_t stride) {
    const int side = (int)(KOPS_BLOCK / unit);
    vec v[KOPS_BLOCK];
    KOPS_UNROLL
    for (int i = 0; i < side; i++, from += stride) {
        v[i] = vec_load_blocks(from, side * stride);
        if (order) v[i] = vec_pick_bytes(v[i], *order);
    }
    transpose_squares(unit, v);
    KOPS_UNROLL
    for (int i = 0; i < side; i++, to += pitch)
        if (i < count) vec_store_bytes(to, v[i], VEC_BYTES);
}

/* The inverse, for vectors of `blocks` blocks. It stores those in rising order. */
KOPS_INLINE void vectors_to_blocks(int64_t unit, const vec *order, int blocks, char *to,
                                   int64_t stride, const char *from, int64_t pitch, int64_t count) {
    const int side = (int)(KOPS_BLOCK / unit);
    vec v[KOPS_BLOCK];
    KOPS_UNROLL
    for (int i = 0; i < side; i++, from += pitch)
        v[i] = i < count ? vec_load_bytes(from, (int64_t)blocks * KOPS_BLOCK) : vec_zero();
    transpose_squares(unit, v);
    KOPS_UNROLL
    for (int i = 0; i < side; i++)
        if (order) v[i] = vec_pick_bytes(v[i], *order);
    KOPS_UNROLL
    for (int block = 0; block < blocks; block++) {
        KOPS_UNROLL
        for (int i = 0; i < side; i++, to += stride) vec_store_block(to, v[i], block);
    }
}

/* ---- Both sides are at least a square's ------------------------------------------------------ */

/* Writes whole vectors. The steps that share a cache line of `to` come together, since a power of
 * two as its pitch would soon evict the line. */
KOPS_INLINE void transpose_wide(int64_t size, kops_block to, kops_block from, int64_t rows,
                                int64_t cols) {
    const int64_t side = KOPS_BLOCK / size, lanes = VEC_BYTES / size, line = KOPS_CACHE_LINE / size;
    for (int64_t band = 0; band < cols; band += line)
        for (int64_t row = 0; row < rows; row += side)
            for (int64_t col = band; col < kops_min(band + line, cols); col += lanes) {
                const int64_t r = kops_min(row, rows - side), c = kops_min(col, cols - lanes);
                blocks_to_vectors(size, NULL, to.data + r * to.row_stride + c * size, to.row_stride,
                                  side, from.data + r * size + c * from.col_stride,
                                  from.col_stride);
            }
}

/* Reads vectors of `blocks` blocks, with the same care for the lines of `from`. Those are more
 * streams than a processor follows, so it fetches the block that comes next along them. */
KOPS_INLINE void transpose_tall(int64_t size, int blocks, kops_block to, kops_block from,
                                int64_t rows, int64_t cols) {
    const int64_t side = KOPS_BLOCK / size, lanes = blocks * side, line = KOPS_CACHE_LINE / size;
    for (int64_t band = 0; band < rows; band += line)
        for (int64_t col = 0; col < cols; col += side)
            for (int64_t row = band; row < kops_min(band + line, rows); row += lanes) {
                const int64_t r = kops_min(row, rows - lanes), c = kops_min(col, cols - side);
                KOPS_UNROLL
                for (int i = 0; i < side; i++)
                    if (row == band)
                        __builtin_prefetch(
                            from.data + (r + rows) * size + (c + i) * from.col_stride, 0, 2);
                vectors_to_blocks(size, NULL, blocks, to.data + r * to.row_stride + c * size,
                                  to.row_stride, from.data + r * size + c * from.col_stride,
                                  from.col_stride, side);
            }
}

/* The block whose lines lie further apart is taken to be the one in memory, and gets the whole
 * vectors. */
KOPS_INLINE void transpose(int64_t size, kops_block to, kops_block from, int64_t rows,
                           int64_t cols) {
    const int64_t lanes = VEC_BYTES / size;
    if (cols >= lanes && (rows < lanes || kops_abs(to.row_stride) >= kops_abs(from.col_stride)))
        transpose_wide(size, to, from, rows, cols);
    else if (rows >= lanes || KOPS_BLOCKS == 1)
        transpose_tall(size, KOPS_BLOCKS, to, from, rows, cols);
    else
        transpose_tall(size, 1, to, from, rows, cols);
}

/* ---- One side is shorter than a square's: a few channels of many pixels ---------------------- */

/* Several pixels may share a block. Ordering its bytes by channel then gives a square of fewer,
 * larger pieces: three channels of u8 take the two rounds of a 4 x 4 square, and not four. */
typedef struct kops_pixels {
    int64_t size, channels, pitch; /* the pitch is from pixel to pixel */
    int64_t together;              /* in a block */
    int64_t spare;                 /* the last pixels, into which a block would reach */
} kops_pixels;

KOPS_INLINE kops_pixels kops_pixels_of(int64_t size, int64_t channels, int64_t pitch) {
    kops_pixels p = {size, channels, pitch, 1, 0};
    while (VEC_HAS_PICK && 2 * p.together * pitch <= KOPS_BLOCK) p.together *= 2;
    const int64_t used = (p.together - 1) * pitch + channels * size;
    while (used + p.spare * pitch < KOPS_BLOCK) p.spare++;
    return p;
}

/* For each byte of a block that is ordered by channel, its place among the pixels. */
KOPS_INLINE void kops_pixel_places(const kops_pixels *p, uint8_t *places) {
    const int by_size = __builtin_ctzll((uint64_t)p->size);
    const int by_unit = __builtin_ctzll((uint64_t)(p->size * p->together));
    const int pitch = (int)p->pitch, within_unit = (1 << by_unit) - 1;
    for (int i = 0; i < KOPS_BLOCK; i++)
        places[i] = (uint8_t)(((i & within_unit) >> by_size) * pitch + (i >> by_unit << by_size) +
                              (i & ((1 << by_size) - 1)));
}

/* These two do `count` pixels, at least a vector's lanes, which have the spare ones after them. */
KOPS_INLINE void split_pixels(int64_t unit, const vec *order, const kops_pixels p, kops_block to,
                              const char *from, int64_t count) {
    const int64_t lanes = VEC_BYTES / p.size;
    for (int64_t next = 0; next < count; next += lanes) {
        const int64_t i = kops_min(next, count - lanes);
        blocks_to_vectors(unit, order, to.data + i * p.size, to.row_stride, p.channels,
                          from + i * p.pitch, p.together * p.pitch);
    }
}

KOPS_INLINE void join_pixels(int64_t unit, const vec *order, const kops_pixels p, char *to,
                             kops_block from, int64_t count) {
    const int64_t lanes = VEC_BYTES / p.size;
    for (int64_t next = 0; next < count; next += lanes) {
        const int64_t i = kops_min(next, count - lanes);
        vectors_to_blocks(unit, order, KOPS_BLOCKS, to + i * p.pitch, p.together * p.pitch,
                          from.data + i * p.size, from.col_stride, p.channels);
    }
}

#endif
