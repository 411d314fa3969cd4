/* The vector work on either side of a microkernel: laying b out in panels, and the arithmetic of
 * the epilogue. Compiled once for each code path. */
#include "gemm/cpu/kernels.h"
#include "simd/convert.h"

/* ---- Weave. Only the size of `type` matters. ------------------------------------------------- */

/* One vector of a step: n columns from `count` rows, each column's elements side by side. */
KOPS_INLINE void weave_vector(kops_dtype type, int group, char *to, const char *from, int64_t pitch,
                              int64_t count, int64_t n) {
    const int64_t size = kops_size(type);
    vec v = vec_load(type, from, 0, n);
    if (group > 1) v = vec_promote(type, v);
    KOPS_UNROLL
    for (int i = 1; i < group; i++) {
        if (i >= count) break;
        const vec_u32 next = (vec_u32)vec_promote(type, vec_load(type, from + i * pitch, 0, n));
        v = vec_or(v, (vec)(next << (uint32_t)(8 * size * i)));
    }
    if (group * size == 2)
        vec_store_bytes(to, vec_wrap(KOPS_U16, KOPS_I32, v), VEC_BYTES / 2);
    else
        vec_store_bytes(to, v, VEC_BYTES);
}

KOPS_INLINE void weave_step(kops_dtype type, int group, const kops_gemm_weave *w, int64_t row,
                            int64_t count) {
    const int64_t size = kops_size(type), lanes = VEC_BYTES / kops_max(size, 4);
    const int64_t width = w->width, cols = w->cols, pitch = w->from.pitch, to_pitch = w->to_pitch;
    const char *from = kops_panel_row(w->from, row);
    char *panel = w->to + row * width * size;
    for (int64_t col = 0; col < cols; panel += to_pitch) {
        const int64_t stop = kops_min(col + width, cols);
        char *to = panel;
        for (; col + lanes <= stop; col += lanes, to += lanes * group * size)
            weave_vector(type, group, to, from + col * size, pitch, count, lanes);
        if (col < stop) weave_vector(type, group, to, from + col * size, pitch, count, stop - col);
        col = stop;
    }
}

KOPS_INLINE void weave_as(kops_dtype type, int group, const kops_gemm_weave *w) {
    int64_t row = 0;
    for (; row + group <= w->rows; row += group) weave_step(type, group, w, row, group);
    if (row < w->rows) weave_step(type, group, w, row, w->rows - row);
}

static void weave(const kops_gemm_weave *w) {
    switch (w->size) {
    case 1: w->group == 4 ? weave_as(KOPS_U8, 4, w) : weave_as(KOPS_U8, 2, w); break;
    case 2: weave_as(KOPS_U16, 2, w); break;
    case 4: weave_as(KOPS_I32, 1, w); break;
    default: weave_as(KOPS_I64, 1, w);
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
    if (t->y.data) v = vec_muladd(type, factor(type, t->beta), term(type, t->y, row, col, n), v);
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

const struct kops_gemm_block_kernels VEC_TARGET(kops_gemm_block_kernels) = {weave, combine};
