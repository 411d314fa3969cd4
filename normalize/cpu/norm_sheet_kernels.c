/* The fused kernel for deep columns, of which a few adjacent ones may share a statistic, as the
 * channels of a group do. Compiled once for each code path.
 *
 * A sheet is read where it lies, a few rows at a time, first to measure it and then to map it. What
 * each column has gathered waits in planes. No result depends on the sheet's width. */
#include "normalize/cpu/lanes.h"
#include "reduce/cpu/short_calls.h"

/* The sums are of deviations and of their squares. Once they are settled, lines take their place.
 */
enum { CENTRE, SUM, SUM_ERROR, SQUARES, SQUARES_ERROR, PLANES };
enum { FACTOR = SUM, OFFSET = SQUARES, DOUBT = SUM_ERROR };
_Static_assert(PLANES == (int)KOPS_SHEET_PLANES, "the spare memory has room for the planes");

/* The mean of so many terms is nearly always close enough to measure from. */
enum { SAMPLE = 32 };

typedef struct sheet {
    kops_fused_tile t;
    kops_states planes;
} sheet;

KOPS_INLINE vec get(kops_dtype work, const sheet *s, int plane, int64_t col) {
    return vec_load(work, kops_plane(s->planes, plane), col, vec_lanes(work));
}

KOPS_INLINE void set(kops_dtype work, const sheet *s, int plane, int64_t col, vec v) {
    vec_store(work, kops_plane(s->planes, plane), col, vec_lanes(work), v);
}

/* ---- Measuring ------------------------------------------------------------------------------- */

KOPS_INLINE void add_to_plane(kops_dtype work, const sheet *s, int plane, int64_t col, vec x) {
    const vec_pair total =
        vec_add_chain(work, (vec_pair){get(work, s, plane, col), get(work, s, plane + 1, col)}, x);
    set(work, s, plane, col, total.a), set(work, s, plane + 1, col, total.b);
}

KOPS_INLINE void add_chain(kops_dtype stored, const sheet *s, kops_panel x, int64_t rows,
                           int64_t col, int64_t n) {
    const kops_dtype work = kops_lane_type(stored);
    const vec centre = get(work, s, CENTRE, col);
    vec sum = vec_zero(), squares = vec_zero();
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; row++) {
        const vec d = vec_sub(work, vec_read(stored, kops_panel_row(x, row), col, n), centre);
        sum = vec_add(work, sum, d), squares = vec_muladd(work, d, d, squares);
    }
    add_to_plane(work, s, SUM, col, sum), add_to_plane(work, s, SQUARES, col, squares);
}

/* Gives each column the sum of all that share its statistic. */
KOPS_INLINE void pool_parts(kops_dtype work, const sheet *s, int plane) {
    const kops_row_kernels_of_type *row = &VEC_TARGET(kops_row_kernels).of[work == KOPS_F64];
    void *sums = kops_plane(s->planes, plane);
    for (int64_t first = 0; first < s->t.count && s->t.parts > 1; first += s->t.parts) {
        double sum = 0;
        if (s->t.parts > KOPS_CHAIN)
            sum = row->sum((char *)sums + first * kops_size(work), s->t.parts);
        else
            for (int64_t i = 0; i < s->t.parts; i++) sum += kops_get_real(work, sums, first + i);
        for (int64_t i = 0; i < s->t.parts; i++) kops_set_real(work, sums, first + i, sum);
    }
}

/* A chain's rows are far apart, so that each is a long stream. */
KOPS_INLINE void measure(kops_dtype stored, const sheet *s, kops_panel x, int64_t rows) {
    const kops_dtype work = kops_lane_type(stored);
    const int64_t lanes = vec_lanes(work), cols = s->t.count;
    memset(kops_plane(s->planes, SUM), 0, (size_t)((PLANES - SUM) * s->planes.pitch));
    const int64_t chains = kops_ceil_div(rows, KOPS_CHAIN);
    for (int64_t first = 0; first < chains; first++) {
        const kops_panel chain = {kops_panel_row(x, first), chains * x.pitch, false};
        const int64_t count = kops_ceil_div(rows - first, chains);
        int64_t col = 0;
        if (count == KOPS_CHAIN)
            for (; col + lanes <= cols; col += lanes)
                add_chain(stored, s, chain, KOPS_CHAIN, col, lanes);
        for (; col + lanes <= cols; col += lanes) add_chain(stored, s, chain, count, col, lanes);
        if (col < cols) add_chain(stored, s, chain, count, col, cols - col);
    }
    pool_parts(work, s, SUM), pool_parts(work, s, SQUARES);
}

KOPS_INLINE vec_pair sums_at(kops_dtype work, const sheet *s, int64_t col) {
    const bool rms = s->t.task->kind == KOPS_NORM_RMS;
    return (vec_pair){rms ? vec_zero() : get(work, s, SUM, col), get(work, s, SQUARES, col)};
}

/* Says whether any centre is too far from its mean, and if `moves`, mends those. */
KOPS_INLINE bool recentre(kops_dtype work, const sheet *s, const kops_divisors *d, bool moves) {
    vec any = vec_zero();
    for (int64_t col = 0; col < s->t.count; col += vec_lanes(work)) {
        vec centres = get(work, s, CENTRE, col);
        const vec moved = vec_move_centres(work, d, &centres, sums_at(work, s, col));
        if (moves) set(work, s, CENTRE, col, centres);
        set(work, s, DOUBT, col, moved);
        any = vec_or(any,
                     vec_and(moved, vec_first(work, kops_min(vec_lanes(work), s->t.count - col))));
    }
    return vec_any(any);
}

/* Leaves a line for each column, and says whether any is doubtful. The first pass takes a sample of
 * the rows, and each later one all of them. */
KOPS_INLINE bool find_lines(kops_dtype stored, const sheet *s) {
    const kops_dtype work = kops_lane_type(stored);
    const kops_fused_tile *t = &s->t;
    const int64_t sample =
        kops_min(kops_round_up(kops_ceil_div(SAMPLE, t->parts), KOPS_CHAIN), t->depth);
    kops_divisors d;
    memset(kops_plane(s->planes, CENTRE), 0, (size_t)s->planes.pitch);
    for (int pass = t->task->kind == KOPS_NORM_RMS;; pass++) {
        const int64_t rows = pass ? t->depth : sample;
        d = kops_divisors_for(t->task, rows * t->parts);
        measure(stored, s, (kops_panel){t->in.data, t->depth / rows * t->in.pitch, false}, rows);
        const bool again = pass <= KOPS_MOST_MOVES;
        if (!(recentre(work, s, &d, again) && again) && pass) break;
    }
    vec any = vec_zero();
    for (int64_t col = 0; col < t->count; col += vec_lanes(work)) {
        vec doubtful;
        const vec_line line = vec_standard_line(work, &d, get(work, s, CENTRE, col),
                                                sums_at(work, s, col), &doubtful);
        doubtful = vec_or(doubtful, get(work, s, DOUBT, col));
        set(work, s, FACTOR, col, line.factor), set(work, s, OFFSET, col, line.offset);
        set(work, s, DOUBT, col, doubtful);
        any = vec_or(any, doubtful);
    }
    return vec_any(any);
}

/* ---- Mapping --------------------------------------------------------------------------------- */

KOPS_INLINE void map_step(kops_dtype stored, const sheet *s, const kops_row_map *m, int64_t i,
                          int64_t n, bool stream) {
    const kops_dtype work = kops_lane_type(stored);
    const vec_line line = {get(work, s, CENTRE, i), get(work, s, FACTOR, i),
                           get(work, s, OFFSET, i)};
    kops_map_terms(stored, m, line, i, n, stream);
}

KOPS_INLINE void map_columns(kops_dtype stored, sheet s, int64_t first, int64_t count) {
    const kops_dtype work = kops_lane_type(stored);
    const kops_fused_tile *t = &s.t;
    const int64_t skipped = first * kops_size(work);
    s.planes.data += skipped;
    for (int64_t row = 0; row < t->depth; row++) {
        vec splats[2];
        const kops_row_map m = kops_row_map_at(
            stored, t, row, first, kops_panel_row(t->weight, row) + !t->weight.splat * skipped,
            kops_panel_row(t->bias, row) + !t->bias.splat * skipped, splats);
        VEC_FOR_EACH(stored, m.out, count, vec_lanes(work), t->stream,
                     vec_chases(m.x, m.out, t->stream), map_step, stored, &s, &m);
    }
}

KOPS_INLINE bool is_doubtful(kops_dtype work, const sheet *s, int64_t col) {
    return vec_is_set(work, get(work, s, DOUBT, col), 0);
}

KOPS_INLINE void standardize(kops_dtype stored, const kops_fused_tile *tile) {
    const kops_dtype work = kops_lane_type(stored);
    const sheet s = {*tile,
                     {tile->spare + 2 * kops_terms_bytes(tile),
                      kops_states_pitch(tile->count, kops_size(work))}};
    const bool any_doubt = find_lines(stored, &s);
    for (int64_t first = 0, end; first < s.t.count; first = end + s.t.parts) {
        end = any_doubt ? first : s.t.count;
        while (end < s.t.count && !is_doubtful(work, &s, end)) end += s.t.parts;
        if (end > first) map_columns(stored, s, first, end - first);
        if (end < s.t.count) VEC_TARGET(kops_norm_term_kernels).rescue(tile, end);
    }
}

#define DEFINE(type)                                              \
    static void standardize_##type(const kops_fused_tile *tile) { \
        standardize(KOPS_##type, tile);                           \
    }
DEFINE(F16)
DEFINE(BF16)
DEFINE(F32)
DEFINE(F64)

const struct kops_norm_sheet_kernels VEC_TARGET(kops_norm_sheet_kernels) = {
    {[KOPS_F16] = standardize_F16, standardize_BF16, standardize_F32, standardize_F64}};
