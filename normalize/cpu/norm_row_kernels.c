/* Fused kernels for statistics along rows. Compiled once for each code path.
 *
 * Rows go in batches, with a lane for each row's statistic, so that roots and divisions are done a
 * vector at a time. A batch is measured, and mapped while it is in the cache. Meanwhile the next
 * one is fetched from memory. */
#include "normalize/cpu/lanes.h"
#include "reduce/cpu/across.h"

KOPS_INLINE int64_t batch_for(kops_dtype work, int64_t depth) {
    const int64_t lanes = vec_lanes(work);
    if (depth * kops_size(work) * lanes <= KOPS_BATCH_BYTES) return lanes;
    return kops_max(KOPS_BATCH_BYTES / kops_round_up(depth * kops_size(work), VEC_BYTES), 1);
}

/* Only the first `count` rows exist. The other lanes get what lane 0 does. */
#define DEFINE_ACROSS(name, type, maximum)                                          \
    KOPS_APART vec name(vec *rows, int64_t count) {                                 \
        for (int64_t i = count; i < vec_lanes(KOPS_##type); i++) rows[i] = rows[0]; \
        return vec_across(KOPS_##type, maximum, rows);                              \
    }
DEFINE_ACROSS(sums_f32, F32, false)
DEFINE_ACROSS(sums_f64, F64, false)
DEFINE_ACROSS(maxima_f32, F32, true)
DEFINE_ACROSS(maxima_f64, F64, true)

KOPS_INLINE vec sums_of(kops_dtype work, vec *rows, int64_t count) {
    return work == KOPS_F32 ? sums_f32(rows, count) : sums_f64(rows, count);
}

/* Lanes whose sum is the total's. */
KOPS_INLINE vec lanes_of(kops_dtype work, vec_total t) {
    if (work == KOPS_F64) return vec_total_value(t);
    const vec halves = vec_cast(KOPS_F32, KOPS_F64, vec_add(KOPS_F64, t.a, t.b));
    return vec_pad(KOPS_F32, halves, VEC_SLOTS, vec_zero());
}

/* ---- Standardizing --------------------------------------------------------------------------- */

enum { CHAINS = 4, LINKS = 4 }; /* of a block, whose sums then join a careful total */

/* The sum goes through a multiplier, since some cores have more of those than adders to spare. */
KOPS_INLINE vec_pair add_term(kops_dtype work, bool rms, vec_pair sums, vec x, vec centre) {
    if (rms) return (vec_pair){sums.a, vec_muladd(work, x, x, sums.b)};
    x = vec_sub(work, x, centre);
    return (vec_pair){vec_muladd(work, x, vec_real(work, 1), sums.a),
                      vec_muladd(work, x, x, sums.b)};
}

/* Whole vectors of bf16 are taken as their even elements and their odd ones. */
KOPS_INLINE vec chain_term(kops_dtype stored, const char *x, int64_t col, int chain) {
    const int64_t lanes = vec_lanes(kops_lane_type(stored));
    if (stored != KOPS_BF16) return vec_read(stored, x, col + chain * lanes, lanes);
    return vec_split_bf16(vec_load(stored, x, col + (chain & -2) * lanes, 2 * lanes), chain & 1);
}

KOPS_INLINE vec_pair measure_block(kops_dtype stored, bool rms, const char *x, int64_t col,
                                   int64_t end, vec centre) {
    const kops_dtype work = kops_lane_type(stored);
    vec_pair c[CHAINS] = {0};
    for (; col < end; col += CHAINS * vec_lanes(work)) {
        KOPS_UNROLL
        for (int i = 0; i < CHAINS; i++)
            c[i] = add_term(work, rms, c[i], chain_term(stored, x, col, i), centre);
    }
    return (vec_pair){vec_add(work, vec_add(work, c[0].a, c[1].a), vec_add(work, c[2].a, c[3].a)),
                      vec_add(work, vec_add(work, c[0].b, c[1].b), vec_add(work, c[2].b, c[3].b))};
}

/* Lanes of a row's deviations from a centre, and of their squares. */
KOPS_INLINE vec_pair measure_row(kops_dtype stored, const char *x, int64_t depth, vec centre,
                                 bool rms) {
    const kops_dtype work = kops_lane_type(stored);
    const int64_t lanes = vec_lanes(work), block = CHAINS * LINKS * lanes;
    const int64_t blocked = depth > KOPS_CHAIN * lanes ? depth & -CHAINS * lanes : 0;
    vec_pair rest = {vec_zero(), vec_zero()};
    int64_t col = blocked;
    for (; col + lanes <= depth; col += lanes)
        rest = add_term(work, rms, rest, vec_read(stored, x, col, lanes), centre);
    if (col < depth)
        rest = add_term(work, rms, rest,
                        vec_pad(work, vec_read(stored, x, col, depth - col), depth - col, centre),
                        centre);
    vec_pair sum = {rest.a, vec_zero()}, squares = {rest.b, vec_zero()};
    for (col = 0; col < blocked; col += block) {
        const vec_pair more =
            measure_block(stored, rms, x, col, kops_min(col + block, blocked), centre);
        sum = vec_add_chain(work, sum, more.a), squares = vec_add_chain(work, squares, more.b);
    }
    return (vec_pair){sum.a, squares.a};
}

/* Most rows have a mean well within their spread, and a centre of 0 settles them in one pass. */
KOPS_INLINE vec_line measure_rows(kops_dtype stored, const kops_fused_tile *t,
                                  const kops_divisors *d, int64_t first, int64_t count,
                                  vec *doubtful) {
    const kops_dtype work = kops_lane_type(stored);
    const bool rms = t->task->kind == KOPS_NORM_RMS;
    vec centres = vec_zero(), moved = vec_not(vec_zero()), offsets[VEC_MOST_LANES],
        squares[VEC_MOST_LANES];
    for (int moves = 0;; moves++) {
        for (int64_t i = 0; i < count; i++) {
            if (moves && !vec_is_set(work, moved, i)) continue;
            const char *x = kops_panel_row(t->in, first + i);
            const vec_pair p =
                rms ? measure_row(stored, x, t->depth, vec_zero(), true)
                    : measure_row(stored, x, t->depth, vec_lane(work, &centres, i), false);
            offsets[i] = p.a, squares[i] = p.b;
        }
        const vec_pair sums = {rms ? vec_zero() : sums_of(work, offsets, count),
                               sums_of(work, squares, count)};
        const vec measured_from = centres;
        moved = vec_move_centres(work, d, &centres, sums);
        if (vec_any(moved) && moves < KOPS_MOST_MOVES) continue;
        const vec_line line = vec_standard_line(work, d, measured_from, sums, doubtful);
        *doubtful = vec_or(*doubtful, moved);
        return line;
    }
}

KOPS_INLINE void map_step(kops_dtype stored, const kops_row_map *m, int64_t ahead, vec_line line,
                          int64_t i, int64_t n, bool stream) {
    __builtin_prefetch(m->x + ahead + i * kops_size(stored), 0, 2);
    kops_map_terms(stored, m, line, i, n, stream);
}

KOPS_INLINE void map_row(kops_dtype stored, const kops_fused_tile *t, int64_t row, int64_t ahead,
                         vec_line line) {
    const char *weight = kops_panel_row(t->weight, row), *bias = kops_panel_row(t->bias, row);
    for (int64_t col = 0; col < t->depth;
         col += t->run, weight += t->weight_step, bias += t->bias_step) {
        vec splats[2];
        const kops_row_map m = kops_row_map_at(stored, t, row, col, weight, bias, splats);
        const bool backwards = vec_chases(m.x, m.out, t->stream);
        VEC_FOR_EACH(stored, m.out, t->run, vec_lanes(kops_lane_type(stored)), t->stream, backwards,
                     map_step, stored, &m, ahead, line);
    }
}

KOPS_INLINE void standardize(kops_dtype stored, const kops_fused_tile *tile) {
    const kops_dtype work = kops_lane_type(stored);
    const kops_fused_tile t = *tile; /* which no store can alias */
    const kops_divisors d = kops_divisors_for(t.task, t.depth);
    const int64_t batch = batch_for(work, t.depth);
    for (int64_t first = 0; first < t.count; first += batch) {
        const int64_t count = kops_min(batch, t.count - first);
        vec doubtful;
        const vec_line lines = measure_rows(stored, &t, &d, first, count, &doubtful);
        const bool any_doubt = vec_any(doubtful);
        for (int64_t i = 0; i < count; i++) {
            if (KOPS_UNLIKELY(any_doubt) && vec_is_set(work, doubtful, i))
                VEC_TARGET(kops_norm_term_kernels).rescue(tile, first + i);
            else
                map_row(stored, &t, first + i, count * t.in.pitch,
                        (vec_line){vec_lane(work, &lines.pivot, i),
                                   vec_lane(work, &lines.factor, i),
                                   vec_lane(work, &lines.offset, i)});
        }
    }
}

/* ---- Softmax --------------------------------------------------------------------------------- */

/* A NaN may be missed here, but its exponential reaches the sum. */
KOPS_INLINE vec row_maxima(kops_dtype stored, const char *x, int64_t depth) {
    const kops_dtype work = kops_lane_type(stored);
    const int64_t lanes = vec_lanes(work);
    if (depth < lanes)
        return vec_pad(work, vec_read(stored, x, 0, depth), depth, vec_real(work, -INFINITY));
    vec top[CHAINS];
    KOPS_UNROLL
    for (int i = 0; i < CHAINS; i++) top[i] = vec_read(stored, x, depth - lanes, lanes);
    int64_t col = 0;
    for (; col + CHAINS * lanes <= depth; col += CHAINS * lanes) {
        KOPS_UNROLL
        for (int i = 0; i < CHAINS; i++)
            top[i] = vec_max(work, top[i], vec_read(stored, x, col + i * lanes, lanes));
    }
    for (; col + lanes < depth; col += lanes)
        top[0] = vec_max(work, top[0], vec_read(stored, x, col, lanes));
    return vec_max(work, vec_max(work, top[0], top[1]), vec_max(work, top[2], top[3]));
}

typedef struct row_exps {
    vec pivot;
    const char *x, *next;
    char *kept; /* whole vectors of exponentials, or for the log-softmax of their arguments */
    bool logs;
} row_exps;

KOPS_INLINE vec exp_step(kops_dtype stored, const row_exps *e, int64_t i, int64_t n) {
    const kops_dtype work = kops_lane_type(stored);
    __builtin_prefetch(e->next + i * kops_size(stored), 0, 2);
    const vec argument = vec_pad(work, vec_sub(work, vec_read(stored, e->x, i, n), e->pivot), n,
                                 vec_real(work, -INFINITY));
    const vec exponential = vec_exp_nonpositive(work, argument);
    vec_store(work, e->kept, i, vec_lanes(work), e->logs ? argument : exponential);
    return exponential;
}

/* Lanes of the sum of a row's exponentials. */
KOPS_INLINE vec row_exponentials(kops_dtype stored, const row_exps *e, int64_t depth) {
    const kops_dtype work = kops_lane_type(stored);
    const int64_t lanes = vec_lanes(work), whole = depth & -lanes;
    vec sum = whole < depth ? exp_step(stored, e, whole, depth - whole) : vec_zero();
    vec_total total = {vec_zero(), vec_zero()};
    for (int64_t col = 0;; total = vec_total_add(work, total, sum), sum = vec_zero()) {
        for (const int64_t end = kops_min(col + KOPS_CHAIN * lanes, whole); col < end; col += lanes)
            sum = vec_add(work, sum, exp_step(stored, e, col, lanes));
        if (col == whole) break;
    }
    return whole <= KOPS_CHAIN * lanes ? sum : lanes_of(work, vec_total_add(work, total, sum));
}

KOPS_INLINE void finish_step(kops_dtype stored, char *out, const char *kept, vec factor, vec offset,
                             int64_t i, int64_t n, bool stream) {
    const kops_dtype work = kops_lane_type(stored);
    vec_write(stored, out, i, n, vec_muladd(work, vec_load(work, kept, i, n), factor, offset),
              stream);
}

KOPS_INLINE void soften(kops_dtype stored, const kops_fused_tile *tile) {
    const kops_dtype work = kops_lane_type(stored);
    const kops_fused_tile t = *tile;
    const kops_norm_kind kind = t.task->kind;
    const int64_t batch = batch_for(work, t.depth);
    const int64_t pitch = kops_round_up(t.depth * kops_size(work), VEC_BYTES);
    for (int64_t first = 0; first < t.count; first += batch) {
        const int64_t count = kops_min(batch, t.count - first);
        vec rows[VEC_MOST_LANES];
        for (int64_t i = 0; i < count; i++)
            rows[i] = row_maxima(stored, kops_panel_row(t.in, first + i), t.depth);
        const vec pivots = vec_softmax_pivot(work, work == KOPS_F32 ? maxima_f32(rows, count)
                                                                    : maxima_f64(rows, count));
        for (int64_t i = 0; i < count; i++) {
            const char *x = kops_panel_row(t.in, first + i);
            const row_exps e = {vec_lane(work, &pivots, i), x, x + count * t.in.pitch,
                                t.spare + i * pitch, kind == KOPS_NORM_LOG_SOFTMAX};
            rows[i] = row_exponentials(stored, &e, t.depth);
        }
        const vec_line lines =
            vec_softmax_line(work, kind, t.task->masked, pivots, sums_of(work, rows, count));
        for (int64_t i = 0; i < count; i++) {
            char *out = kops_panel_row(t.out, first + i);
            const vec factor = vec_lane(work, &lines.factor, i);
            const vec offset = vec_lane(work, &lines.offset, i);
            VEC_FOR_EACH(stored, out, t.depth, vec_lanes(work), t.stream, false, finish_step,
                         stored, out, t.spare + i * pitch, factor, offset);
        }
    }
}

#define DEFINE(type)                                              \
    static void standardize_##type(const kops_fused_tile *tile) { \
        standardize(KOPS_##type, tile);                           \
    }                                                             \
    static void soften_##type(const kops_fused_tile *tile) {      \
        soften(KOPS_##type, tile);                                \
    }
DEFINE(F16)
DEFINE(BF16)
DEFINE(F32)
DEFINE(F64)

#define EACH(name) \
    { [KOPS_F16] = name##_F16, name##_BF16, name##_F32, name##_F64 }
const struct kops_norm_row_kernels VEC_TARGET(kops_norm_row_kernels) = {EACH(standardize),
                                                                        EACH(soften)};
