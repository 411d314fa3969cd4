/* The vector work on either side of a microkernel: widening bytes, laying b out in panels, and the
 * arithmetic of the epilogue. Compiled once for each code path. */
#include "gemm/cpu/kernels.h"
#include "gemm/cpu/lane_products.h"

/* ---- Widen. The general conversion passes through 32-bit lanes, at a fraction of the speed. -- */

KOPS_INLINE void widen_row(kops_dtype dtype, char *to, const char *from, int64_t cols) {
    const int64_t lanes = vec_lanes(KOPS_I16);
    int64_t col = 0;
#pragma GCC unroll 4
    for (; col + lanes <= cols; col += lanes)
        vec_store(KOPS_I16, to, col, lanes, gemm_widen(dtype, vec_load(dtype, from, col, lanes)));
    const int64_t n = cols - col;
    if (n) vec_store(KOPS_I16, to, col, n, gemm_widen(dtype, vec_load(dtype, from, col, n)));
}

static void widen(kops_panel to, kops_dtype dtype, kops_panel from, int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; row++)
        if (dtype == KOPS_I8)
            widen_row(KOPS_I8, kops_panel_row(to, row), kops_panel_row(from, row), cols);
        else
            widen_row(KOPS_U8, kops_panel_row(to, row), kops_panel_row(from, row), cols);
}

/* ---- Weave. Unless `size` widens the elements, only the size of `type` matters. -------------- */

/* Elements of k in a step: the most, and where bytes are widened to i16. */
enum { MOST_GROUP = GEMM_ON_ARM ? 8 : 4, WIDENED_GROUP = GEMM_ON_ARM ? 1 : 2 };

/* One vector of a step: n columns from `count` rows, each column's elements side by side. */
KOPS_INLINE void weave_vector(kops_dtype type, int64_t size, int group, char *to, const char *from,
                              int64_t pitch, int64_t count, int64_t n) {
    vec v = vec_load(type, from, 0, n);
    if (size < 4) v = vec_promote(type, v);
    if (type == KOPS_I8) v = vec_and(v, vec_bits(KOPS_I32, UINT16_MAX));
    KOPS_UNROLL
    for (int i = 1; i < group; i++) {
        if (i >= count) break;
        const vec_u32 next = (vec_u32)vec_promote(type, vec_load(type, from + i * pitch, 0, n));
        v = vec_or(v, (vec)(next << (uint32_t)(8 * size * i)));
    }
    const int64_t word = kops_min(group * size, 4);
    if (word < 4) v = vec_wrap(word == 1 ? KOPS_U8 : KOPS_U16, KOPS_I32, v);
    vec_store_bytes(to, v, VEC_BYTES / 4 * word);
}

/* The same for a whole vector of each row, where that is one block. Rounds of zips interleave the
 * rows. */
KOPS_INLINE void weave_block(kops_dtype type, int64_t size, int group, char *to, const char *from,
                             int64_t pitch, int64_t count, int64_t n) {
    vec v[MOST_GROUP] = {0}, zipped[MOST_GROUP] = {0};
    KOPS_UNROLL
    for (int i = 0; i < group; i++) {
        if (i < count) v[i] = vec_load(type, from + i * pitch, 0, n);
        if (kops_size(type) < size) v[i] = gemm_widen(type, v[i]);
    }
    KOPS_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)group); round++) {
        KOPS_UNROLL
        for (int i = 0; i < group; i++)
            zipped[i] = vec_zip(size, v[i / 2], v[(group + i) / 2], i % 2);
        KOPS_UNROLL
        for (int i = 0; i < group; i++) v[i] = zipped[i];
    }
    const int64_t bytes = ((n + 3) & -4) * group * size;
    KOPS_UNROLL
    for (int64_t i = 0; i < group; i++)
        if (i * VEC_BYTES < bytes)
            vec_store_bytes(to + i * VEC_BYTES, v[i], kops_min(bytes - i * VEC_BYTES, VEC_BYTES));
}

/* Arm would need two instructions to widen each four bytes to 32-bit lanes. */
KOPS_INLINE bool weaves_blocks(int64_t size) {
    return GEMM_ON_ARM && size < 4;
}

KOPS_INLINE void weave_columns(kops_dtype type, int64_t size, int group, char *to, const char *from,
                               int64_t pitch, int64_t count, int64_t n) {
    if (weaves_blocks(size))
        weave_block(type, size, group, to, from, pitch, count, n);
    else
        weave_vector(type, size, group, to, from, pitch, count, n);
}

KOPS_INLINE void weave_step(kops_dtype type, int64_t size, int group, const kops_gemm_weave *w,
                            int64_t row, int64_t count) {
    enum { ROWS_AHEAD = 4 }; /* pieces of rows are too short for the processor's own prefetching */
    const int64_t unit = kops_size(type);
    const int64_t lanes = VEC_BYTES / (weaves_blocks(size) ? size : kops_max(size, 4));
    const int64_t width = w->width, cols = w->cols, pitch = w->from.pitch, to_pitch = w->to_pitch;
    const char *from = kops_panel_row(w->from, row);
    char *panel = w->to + row * width * size;
    for (int64_t col = 0; col < cols; panel += to_pitch) {
        const int64_t stop = kops_min(col + width, cols);
        char *to = panel;
        KOPS_UNROLL
        for (int i = 0; i < group; i++)
            __builtin_prefetch(from + (ROWS_AHEAD + i) * pitch + col * unit, 0, 2);
        for (; col + lanes <= stop; col += lanes, to += lanes * group * size)
            weave_columns(type, size, group, to, from + col * unit, pitch, count, lanes);
        if (col < stop)
            weave_columns(type, size, group, to, from + col * unit, pitch, count, stop - col);
        col = stop;
    }
}

KOPS_INLINE void weave_as(kops_dtype type, int64_t size, int group, const kops_gemm_weave *w) {
    int64_t row = 0;
    for (; row + group <= w->rows; row += group) weave_step(type, size, group, w, row, group);
    if (row < w->rows) weave_step(type, size, group, w, row, w->rows - row);
}

static void weave_bytes(const kops_gemm_weave *w) {
    if (GEMM_ON_ARM && w->group == 8)
        weave_as(KOPS_U8, 1, 8, w);
    else if (w->group == 4)
        weave_as(KOPS_U8, 1, 4, w);
    else if (!GEMM_ON_ARM && w->group == 2)
        weave_as(KOPS_U8, 1, 2, w);
    else
        weave_as(KOPS_U8, 1, 1, w);
}

static void weave_halves(const kops_gemm_weave *w) {
    if (w->dtype == KOPS_I8)
        weave_as(KOPS_I8, 2, WIDENED_GROUP, w);
    else if (w->dtype == KOPS_U8)
        weave_as(KOPS_U8, 2, WIDENED_GROUP, w);
    else if (GEMM_ON_ARM && w->group == 4)
        weave_as(KOPS_U16, 2, 4, w);
    else if (w->group == 1)
        weave_as(KOPS_U16, 2, 1, w);
    else
        weave_as(KOPS_U16, 2, 2, w);
}

static void weave(const kops_gemm_weave *w) {
    switch (w->size) {
    case 1: weave_bytes(w); break;
    case 2: weave_halves(w); break;
    case 4: weave_as(KOPS_I32, 4, 1, w); break;
    default: weave_as(KOPS_I64, 8, 1, w);
    }
}

/* ---- Combine --------------------------------------------------------------------------------- */

KOPS_INLINE vec term(kops_dtype type, kops_panel panel, int64_t row, int64_t col, int64_t n) {
    const char *p = kops_panel_row(panel, row);
    return panel.splat ? vec_splat(type, p) : vec_load(type, p, col, n);
}

KOPS_INLINE vec factor(kops_dtype type, kops_value value) {
    return kops_is_floating(type) ? vec_splat(type, &value) : vec_bits(type, (uint64_t)value.i64);
}

KOPS_INLINE void combine_step(kops_dtype type, const kops_gemm_terms *t, int64_t row, int64_t col,
                              int64_t n) {
    vec v = term(type, t->x, row, col, n);
    KOPS_UNROLL
    for (int i = 0; i < KOPS_COUNT(t->scales); i++)
        if (t->scales[i].data) v = vec_mul(type, v, term(type, t->scales[i], row, col, n));
    v = vec_mul(type, v, factor(type, t->alpha));
    if (t->y.data)
        v = gemm_muladd(type, t->fused, factor(type, t->beta), term(type, t->y, row, col, n), v);
    if (t->bias.data) v = vec_add(type, v, term(type, t->bias, row, col, n));
    vec_store(type, kops_panel_row(t->out, row), col, n, v);
}

KOPS_INLINE void combine_as(kops_dtype type, const kops_gemm_terms *terms) {
    const kops_gemm_terms t = *terms; /* which no store can then change */
    const int64_t lanes = vec_lanes(type);
    for (int64_t row = 0; row < t.rows; row++) {
        int64_t col = 0;
        for (; col + lanes <= t.cols; col += lanes) combine_step(type, &t, row, col, lanes);
        if (col < t.cols) combine_step(type, &t, row, col, t.cols - col);
    }
}

static void combine(kops_dtype type, const kops_gemm_terms *terms) {
    switch (type) {
    case KOPS_I32: combine_as(KOPS_I32, terms); break;
    case KOPS_I64: combine_as(KOPS_I64, terms); break;
    case KOPS_F32: combine_as(KOPS_F32, terms); break;
    default: combine_as(KOPS_F64, terms);
    }
}

const struct kops_gemm_block_kernels VEC_TARGET(kops_gemm_block_kernels) = {widen, weave, combine};
