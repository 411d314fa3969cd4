/* Fused kernels for statistics down columns, which short rows become too. Compiled once for each
 * code path.
 *
 * A strip is one vector of columns. The first pass copies it, since a pitch that is a power of two
 * would not let it stay in the cache, and the others work on the copy. */
#include "normalize/cpu/lanes.h"

/* Each row of a strip is a stream of its own, and they are too many for the processor to follow. */
enum { AHEAD = 4 * KOPS_CACHE_LINE };

/* Copies n columns, and gives their sums or their maxima. */
KOPS_INLINE vec copy_strip(kops_dtype work, bool maximum, const kops_fused_tile *t, int64_t col,
                           int64_t n) {
    vec *strip = (vec *)t->spare, all = vec_real(work, maximum ? -INFINITY : 0);
    const char *x = t->in.data + col * kops_size(work);
    for (int64_t row = 0; row < t->depth; row++, x += t->in.pitch) {
        __builtin_prefetch(x + AHEAD, 0, 2);
        const vec v = strip[row] = vec_load(work, x, 0, n);
        all = maximum ? vec_max(work, all, v) : vec_add(work, all, v);
    }
    return all;
}

/* The sums of a strip's deviations and of their squares, or else of its exponentials. For a softmax
 * those replace the terms, and for a log-softmax their arguments do. */
KOPS_INLINE vec_pair chain_of(kops_dtype work, kops_norm_kind kind, vec *strip, int64_t rows,
                              vec centre) {
    vec_pair sums = {vec_zero(), vec_zero()};
    for (int64_t row = 0; row < rows; row++) {
        vec x = vec_sub(work, strip[row], centre);
        if (kops_is_softmax(kind)) {
            const vec exponential = vec_exp_nonpositive(work, x);
            strip[row] = kind == KOPS_NORM_SOFTMAX ? exponential : x;
            x = exponential;
        }
        sums = (vec_pair){vec_add(work, sums.a, x), vec_muladd(work, x, x, sums.b)};
    }
    return sums;
}

KOPS_INLINE vec_pair strip_sums(kops_dtype work, kops_norm_kind kind, const kops_fused_tile *t,
                                vec centre) {
    vec *strip = (vec *)t->spare;
    if (t->depth <= 2 * KOPS_CHAIN) return chain_of(work, kind, strip, t->depth, centre);
    vec_pair first = {vec_zero(), vec_zero()}, second = first;
    for (int64_t row = 0; row < t->depth; row += KOPS_CHAIN) {
        const vec_pair sums =
            chain_of(work, kind, strip + row, kops_min(KOPS_CHAIN, t->depth - row), centre);
        first = vec_add_chain(work, first, sums.a), second = vec_add_chain(work, second, sums.b);
    }
    return (vec_pair){first.a, second.a};
}

KOPS_INLINE vec weights_at(kops_dtype work, kops_panel panel, int64_t row, int64_t col, int64_t n) {
    const char *p = kops_panel_row(panel, row);
    return panel.splat ? vec_splat(work, p) : vec_load(work, p, col, n);
}

/* Doubtful columns keep their terms, for the rescue to read even if out is in. */
KOPS_INLINE void map_strip(kops_dtype work, const kops_fused_tile *t, int64_t col, int64_t n,
                           vec_line line, vec doubtful) {
    const vec *strip = (const vec *)t->spare;
    for (int64_t row = 0; row < t->depth; row++) {
        const vec y = vec_muladd(work, vec_on_line(work, strip[row], line),
                                 weights_at(work, t->weight, row, col, n),
                                 weights_at(work, t->bias, row, col, n));
        vec_store(work, kops_panel_row(t->out, row), col, n, vec_select(doubtful, strip[row], y));
    }
}

/* Gives the doubtful lanes. */
KOPS_INLINE vec standardize_strip(kops_dtype work, const kops_fused_tile *t, const kops_divisors *d,
                                  bool rms, int64_t col, int64_t n) {
    vec centres = vec_mul(work, copy_strip(work, false, t, col, n), vec_real(work, d->per_term));
    if (rms) centres = vec_zero();
    for (int moves = 0;; moves++) {
        vec_pair sums = strip_sums(work, KOPS_NORM_STANDARD, t, centres);
        if (rms) sums.a = vec_zero();
        const vec measured_from = centres, moved = vec_move_centres(work, d, &centres, sums);
        if (KOPS_UNLIKELY(vec_any(moved)) && moves < KOPS_MOST_MOVES) continue;
        vec doubtful;
        const vec_line line = vec_standard_line(work, d, measured_from, sums, &doubtful);
        doubtful = vec_pad(work, vec_or(doubtful, moved), n, vec_zero());
        map_strip(work, t, col, n, line, doubtful);
        return doubtful;
    }
}

KOPS_INLINE void standardize(kops_dtype work, const kops_fused_tile *tile) {
    const kops_fused_tile t = *tile; /* which no store can alias */
    const kops_divisors d = kops_divisors_for(t.task, t.depth);
    const bool rms = t.task->kind == KOPS_NORM_RMS;
    const int64_t lanes = vec_lanes(work);
    for (int64_t col = 0; col < t.count; col += lanes) {
        const vec doubtful = col + lanes <= t.count
                                 ? standardize_strip(work, &t, &d, rms, col, lanes)
                                 : standardize_strip(work, &t, &d, rms, col, t.count - col);
        if (!KOPS_UNLIKELY(vec_any(doubtful))) continue;
        for (int64_t i = 0; i < lanes; i++)
            if (vec_is_set(work, doubtful, i))
                VEC_TARGET(kops_norm_term_kernels).rescue(tile, col + i);
    }
}

KOPS_INLINE void soften_strip(kops_dtype work, const kops_fused_tile *t, bool logs, bool masked,
                              int64_t col, int64_t n) {
    const kops_norm_kind kind = logs ? KOPS_NORM_LOG_SOFTMAX : KOPS_NORM_SOFTMAX;
    const vec pivots = vec_softmax_pivot(work, copy_strip(work, true, t, col, n));
    const vec_line line =
        vec_softmax_line(work, kind, masked, pivots, strip_sums(work, kind, t, pivots).a);
    const vec *strip = (const vec *)t->spare;
    for (int64_t row = 0; row < t->depth; row++)
        vec_store(work, kops_panel_row(t->out, row), col, n,
                  vec_muladd(work, strip[row], line.factor, line.offset));
}

KOPS_INLINE void soften(kops_dtype work, const kops_fused_tile *tile) {
    const kops_fused_tile t = *tile;
    const bool logs = t.task->kind == KOPS_NORM_LOG_SOFTMAX, masked = t.task->masked;
    const int64_t lanes = vec_lanes(work);
    int64_t col = 0;
    for (; col + lanes <= t.count; col += lanes) soften_strip(work, &t, logs, masked, col, lanes);
    if (col < t.count) soften_strip(work, &t, logs, masked, col, t.count - col);
}

#define DEFINE(type)                                              \
    static void standardize_##type(const kops_fused_tile *tile) { \
        standardize(KOPS_##type, tile);                           \
    }                                                             \
    static void soften_##type(const kops_fused_tile *tile) {      \
        soften(KOPS_##type, tile);                                \
    }
DEFINE(F32)
DEFINE(F64)

const struct kops_norm_column_kernels VEC_TARGET(kops_norm_column_kernels) = {
    {[KOPS_F32] = standardize_F32, standardize_F64}, {[KOPS_F32] = soften_F32, soften_F64}};
