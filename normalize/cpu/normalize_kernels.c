/* Measures and maps the tiles of a normalization. Compiled once for each code path. */
#include "normalize/cpu/kernels.h"
#include "reduce/cpu/total.h"
#include "simd/convert.h"

/* What selects a version of a kernel. All are constants, but for `bytes` in a careful one. */
typedef struct mode {
    kops_dtype work;
    bool by_rows, careful, bytes;
} mode;

typedef struct coefficients {
    vec pivot, scale, offset, factor, boost;
} coefficients;

/* A row's coefficient in every lane, or those of the columns from `index` on. */
KOPS_INLINE vec load_coefficient(mode m, const char *array, int64_t index) {
    const char *p = array + index * kops_size(m.work);
    return m.by_rows ? vec_splat(m.work, p) : vec_load_bytes(p, VEC_BYTES);
}

KOPS_INLINE coefficients load_coefficients(mode m, const kops_normalize_args *t, int64_t index) {
    return (coefficients){
        load_coefficient(m, t->pivot, index), load_coefficient(m, t->scale, index),
        load_coefficient(m, t->offset, index), load_coefficient(m, t->factor, index),
        load_coefficient(m, t->boost, index)};
}

KOPS_INLINE vec load(mode m, kops_panel panel, int64_t row, int64_t col, int64_t n) {
    return vec_load(m.work, kops_panel_row(panel, row), col, n);
}

KOPS_INLINE vec load_x(mode m, const kops_normalize_args *t, int64_t row, int64_t col, int64_t n) {
    return m.bytes ? vec_load_as(KOPS_F32, KOPS_U8, kops_panel_row(t->in, row), col, n)
                   : load(m, t->in, row, col, n);
}

/* (x - pivot) * scale. Where the difference overflows this is half of it, and `weight` is 2. */
KOPS_INLINE vec careful_deviation(mode m, const kops_normalize_args *t, const coefficients *c,
                                  int64_t row, int64_t col, int64_t n, vec *weight) {
    const kops_dtype w = m.work;
    const vec x = load_x(m, t, row, col, n), half = vec_real(w, 0.5);
    const vec pivot = t->mean.data ? load(m, t->mean, row, col, n) : c->pivot;
    const vec whole = vec_sub(w, x, pivot),
              fits = vec_less(w, vec_abs(w, whole), vec_real(w, INFINITY));
    *weight = vec_select(fits, vec_real(w, 1), vec_real(w, 2));
    return vec_mul(
        w, vec_select(fits, whole, vec_sub(w, vec_mul(w, x, half), vec_mul(w, pivot, half))),
        c->scale);
}

/* ---- Measuring ------------------------------------------------------------------------------- */

enum { TREE = 8 };

typedef struct moments {
    vec sum, squares;
} moments;

KOPS_INLINE vec deviation(mode m, const kops_normalize_args *t, const coefficients *c, int64_t row,
                          int64_t col, int64_t n) {
    vec d, weight;
    if (m.careful) {
        d = careful_deviation(m, t, c, row, col, n, &weight);
        d = vec_mul(m.work, d, weight);
    } else {
        d = vec_sub(m.work, load_x(m, t, row, col, n), c->pivot);
    }
    /* Lanes past a tail must not count. Columns mask their sums instead, once a tree. */
    return m.by_rows && n < vec_lanes(m.work) ? vec_and(d, vec_first(m.work, n)) : d;
}

/* Of `count` vectors, a power of two, along a row or down the rows. */
KOPS_INLINE moments take(mode m, const kops_normalize_args *t, const coefficients *c, int64_t row,
                         int64_t col, int count, int64_t n) {
    const int64_t down = !m.by_rows, along = m.by_rows ? vec_lanes(m.work) : 0;
    vec sums[TREE], squares[TREE];
    KOPS_UNROLL
    for (int i = 0; i < count; i++) {
        const vec d = deviation(m, t, c, row + i * down, col + i * along, n);
        sums[i / 2] = i % 2 ? vec_add(m.work, sums[i / 2], d) : d;
        squares[i / 2] = i % 2 ? vec_muladd(m.work, d, d, squares[i / 2]) : vec_mul(m.work, d, d);
    }
    return (moments){vec_tree(m.work, sums, (count + 1) / 2),
                     vec_tree(m.work, squares, (count + 1) / 2)};
}

/* Adds any count below TREE to `so_far`. Small trees join first, which keeps the depth. */
KOPS_INLINE moments take_rest(mode m, const kops_normalize_args *t, const coefficients *c,
                              int64_t row, int64_t col, int64_t count, int64_t n, moments so_far) {
    KOPS_UNROLL
    for (int size = 1; size < TREE; size *= 2) {
        if (!(count & size)) continue;
        const moments more = take(m, t, c, row, col, size, n);
        so_far = (moments){vec_add(m.work, so_far.sum, more.sum),
                           vec_add(m.work, so_far.squares, more.squares)};
        if (m.by_rows)
            col += size * vec_lanes(m.work);
        else
            row += size;
    }
    return so_far;
}

KOPS_INLINE void measure_row(mode m, const kops_normalize_args *t, int64_t row) {
    const int64_t lanes = vec_lanes(m.work), tail = t->cols & (lanes - 1), end = t->cols - tail;
    const coefficients c = load_coefficients(m, t, row);
    vec_total sum = {vec_zero(), vec_zero()}, squares = sum;
    int64_t col = 0;
    for (; col + TREE * lanes <= end; col += TREE * lanes) {
        const moments block = take(m, t, &c, row, col, TREE, lanes);
        sum = vec_total_add(m.work, sum, block.sum);
        squares = vec_total_add(m.work, squares, block.squares);
    }
    moments rest = tail ? take(m, t, &c, row, end, 1, tail) : (moments){vec_zero(), vec_zero()};
    rest = take_rest(m, t, &c, row, col, (end - col) / lanes, lanes, rest);
    vec_collapse_into(m.work, t->sums, row, vec_total_add(m.work, sum, rest.sum));
    vec_collapse_into(m.work, t->squares, row, vec_total_add(m.work, squares, rest.squares));
}

KOPS_INLINE void measure_columns(mode m, const kops_normalize_args *t, int64_t row, int64_t col,
                                 int64_t n) {
    const coefficients c = load_coefficients(m, t, col);
    const moments none = {vec_zero(), vec_zero()};
    const moments block = row + TREE <= t->rows
                              ? take(m, t, &c, row, col, TREE, n)
                              : take_rest(m, t, &c, row, col, t->rows - row, n, none);
    const vec live = n < vec_lanes(m.work) ? vec_first(m.work, n) : vec_bits(KOPS_I32, UINT32_MAX);
    vec_add_to_totals(m.work, t->sums, col, vec_and(block.sum, live));
    vec_add_to_totals(m.work, t->squares, col, vec_and(block.squares, live));
}

KOPS_INLINE void measure(mode m, const kops_normalize_args *t) {
    const int64_t lanes = vec_lanes(m.work);
    if (m.by_rows) {
        for (int64_t row = 0; row < t->rows; row++) measure_row(m, t, row);
        return;
    }
    for (int64_t row = 0; row < t->rows; row += TREE) {
        int64_t col = 0;
        for (; col + lanes <= t->cols; col += lanes) measure_columns(m, t, row, col, lanes);
        if (col < t->cols) measure_columns(m, t, row, col, t->cols - col);
    }
}

/* ---- Mapping --------------------------------------------------------------------------------- */

typedef struct mapper {
    vec scale, shift, root_epsilon;
    coefficients of_row;
    int64_t phase; /* of the next column within the period */
} mapper;

/* sqrt(a^2 + b^2) with no overflow or underflow on the way. NaN in a passes on. */
KOPS_INLINE vec hypotenuse(kops_dtype w, vec a, vec b) {
    a = vec_abs(w, a);
    const vec swap = vec_less(w, a, b), large = vec_select(swap, b, a),
              small = vec_select(swap, a, b);
    const vec ratio = vec_and(vec_less(w, small, large), vec_div(w, small, large));
    const vec growth = vec_sqrt(w, vec_muladd(w, ratio, ratio, vec_real(w, 1)));
    return vec_mul(w, large, vec_select(vec_equal(w, a, b), vec_real(w, M_SQRT2), growth));
}

KOPS_INLINE vec careful_result(mode m, const kops_normalize_args *t, const mapper *map,
                               const coefficients *c, int64_t row, int64_t col, int64_t n) {
    const kops_dtype w = m.work;
    vec weight, flat = vec_equal(w, c->scale, vec_zero());
    vec z = careful_deviation(m, t, c, row, col, n, &weight);
    z = vec_sub(w, z, vec_div(w, c->offset, weight));
    if (t->spread.data && t->task->is_multiplier) {
        z = vec_mul(w, z, load(m, t->spread, row, col, n));
    } else if (t->spread.data) {
        vec root = load(m, t->spread, row, col, n);
        root = t->task->epsilon > 0 ? hypotenuse(w, root, map->root_epsilon) : vec_abs(w, root);
        flat = vec_equal(w, root, vec_zero()); /* no scale is 0 where a spread is given */
        z = vec_div(w, z, root);
    }
    z = vec_mul(w, vec_mul(w, vec_mul(w, z, c->factor), c->boost), weight);
    return vec_select(flat, map->shift, vec_muladd(w, z, map->scale, map->shift));
}

KOPS_INLINE void apply_step(mode m, const kops_normalize_args *t, mapper *map, int64_t row,
                            int64_t col, int64_t n, bool stream) {
    const kops_dtype w = m.work;
    const coefficients c = m.by_rows ? map->of_row : load_coefficients(m, t, map->phase);
    /* These rows are in cache from being measured, so memory is free to bring the next group. */
    if (m.by_rows)
        __builtin_prefetch(
            kops_panel_row(t->in, row + t->rows) + col * kops_size(m.bytes ? KOPS_U8 : w), 0, 2);
    map->phase += n;
    if (__builtin_expect_with_probability(map->phase >= t->period, 1, 0.01))
        map->phase -= t->period;
    const vec y = m.careful ? careful_result(m, t, map, &c, row, col, n)
                            : vec_muladd(w, vec_sub(w, load_x(m, t, row, col, n), c.pivot),
                                         c.factor, c.offset);
    vec_put(w, kops_panel_row(t->out, row), col, n, y, stream);
}

KOPS_INLINE void apply(mode m, const kops_normalize_args *t) {
    mapper map = {.scale = vec_real(m.work, t->task->scale),
                  .shift = vec_real(m.work, t->task->shift)};
    if (m.careful) map.root_epsilon = vec_real(m.work, sqrt(t->task->epsilon));
    for (int64_t row = 0; row < t->rows; row++) {
        if (m.by_rows) map.of_row = load_coefficients(m, t, row);
        map.phase = 0;
        VEC_FOR_EACH(m.work, kops_panel_row(t->out, row), t->cols, vec_lanes(m.work), t->stream,
                     apply_step, m, t, &map, row);
    }
}

/* A private copy of the arguments stays in registers, since no store can alias it. */
#define RUN(kernel, type, careful, bytes)                       \
    (t.by_rows ? kernel((mode){type, true, careful, bytes}, &t) \
               : kernel((mode){type, false, careful, bytes}, &t))
#define DEFINE(kernel, type)                                       \
    static void kernel##_##type(const kops_normalize_args *args) { \
        const kops_normalize_args t = *args;                       \
        const bool bytes = KOPS_##type == KOPS_F32 && t.bytes;     \
        if (t.careful)                                             \
            RUN(kernel, KOPS_##type, true, bytes);                 \
        else if (bytes)                                            \
            RUN(kernel, KOPS_##type, false, true);                 \
        else                                                       \
            RUN(kernel, KOPS_##type, false, false);                \
    }
DEFINE(measure, F32)
DEFINE(measure, F64)
DEFINE(apply, F32)
DEFINE(apply, F64)

const struct kops_normalize_kernels VEC_TARGET(kops_normalize_kernels) = {
    {[KOPS_F32] = {measure_F32, apply_F32}, [KOPS_F64] = {measure_F64, apply_F64}}};
