/* Means and variances. Compiled once for each code path.
 *
 * A tile is measured about a guess at its means, and again while it is in the cache if that was too
 * far off. Its moments join the state by Chan's formula. The state also keeps the plain sum, since
 * only that meets the bound of a mean when the spread dwarfs it. */
#include "reduce/cpu/kernels.h"
#include "reduce/cpu/walker.h"

/* The planes of a state, and the spare ones for a tile. Most are the first of a pair. */
enum { SUM = 0, MEAN = 2, SQUARES = 4, COUNT = 6, PLANES };
enum { TILE_SUM = 0, TILE_COUNT = 2, TILE_OFFSETS = 4, TILE_SQUARES = 6, CENTRES = 8, SPARES };

/* The mean of fewer terms strays too far from any guess, so they are summed first. */
enum { GUESSED_DEPTH = 64 };

KOPS_INLINE vec_moments get_moments(kops_states s, int64_t i) {
    return (vec_moments){vec_get_slots(s, COUNT, i), vec_get_pairs(s, MEAN, i),
                         vec_get_pairs(s, SQUARES, i)};
}

KOPS_INLINE void merge_into(kops_states s, int64_t i, vec_pair sum, vec_moments more) {
    const vec_moments m = vec_merge_moments(get_moments(s, i), more);
    vec_set_pairs(s, SUM, i, vec_merge_totals(vec_get_pairs(s, SUM, i), sum));
    vec_set_pairs(s, MEAN, i, m.mean);
    vec_set_pairs(s, SQUARES, i, m.squares);
    vec_set_slots(s, COUNT, i, m.count);
}

KOPS_INLINE int64_t depth_of(const kops_reduce_tile *tile) {
    return tile->by_rows ? tile->cols : tile->rows;
}

/* The terms that the tile has for each state from i on. */
KOPS_INLINE vec tile_count(const kops_reducer *r, const kops_reduce_tile *tile, int64_t i) {
    if (r->task->skip_nan) return vec_get_slots(tile->spare, TILE_COUNT, i);
    const vec depth = vec_real(KOPS_F64, (double)depth_of(tile));
    const int64_t n = kops_min(kops_tile_states(tile) - i, VEC_SLOTS);
    return vec_pad(KOPS_F64, depth, n, vec_zero());
}

/* Moves the centres to the compute type's values nearest to these. Gives the lanes that changed. */
KOPS_INLINE vec move_centres(kops_dtype work, kops_states spare, int64_t i, vec to) {
    const int64_t lanes = VEC_SLOTS;
    const vec old = vec_load_as(KOPS_F64, work, kops_plane(spare, CENTRES), i, lanes);
    to = vec_convert(work, KOPS_F64, to);
    vec_store(work, kops_plane(spare, CENTRES), i, lanes, to);
    return vec_not(vec_equal(KOPS_F64, old, vec_convert(KOPS_F64, work, to)));
}

KOPS_INLINE vec_moments tile_moments(kops_dtype work, const kops_reducer *r,
                                     const kops_reduce_tile *tile, int64_t i) {
    const kops_states spare = tile->spare;
    return vec_moments_of(tile_count(r, tile, i),
                          vec_load_as(KOPS_F64, work, kops_plane(spare, CENTRES), i, VEC_SLOTS),
                          vec_total_value(vec_get_pairs(spare, TILE_OFFSETS, i)),
                          vec_total_value(vec_get_pairs(spare, TILE_SQUARES, i)));
}

/* Even a summed mean can be off by more than the spread. Says whether any centre had to move. */
KOPS_INLINE bool recentre(kops_dtype work, const kops_reducer *r, const kops_reduce_tile *tile) {
    vec moved = vec_zero();
    for (int64_t i = 0; i < kops_tile_states(tile); i += VEC_SLOTS) {
        const vec_moments m = tile_moments(work, r, tile, i);
        const vec squares = vec_get_slots(tile->spare, TILE_SQUARES, i);
        const vec overflowed = vec_equal(KOPS_F64, squares, vec_real(KOPS_F64, INFINITY));
        const vec off = vec_or(vec_is_off_centre(m, squares), overflowed);
        if (!vec_any(off)) continue;
        const vec to = vec_add(KOPS_F64, m.mean.a, vec_and(off, m.mean.b));
        moved = vec_or(moved, move_centres(work, tile->spare, i, to));
    }
    return vec_any(moved);
}

KOPS_INLINE void centre_by_sums(kops_dtype work, const kops_reducer *r,
                                const kops_reduce_tile *tile) {
    const kops_sum_form form = r->task->skip_nan ? KOPS_FORM_NUMBERS : KOPS_FORM_PLAIN;
    kops_reduce_tile pass = *tile;
    pass.states = tile->spare;
    VEC_TARGET(kops_sum_kernels).of[work].add[form](r, &pass);
    for (int64_t i = 0; i < kops_tile_states(tile); i += VEC_SLOTS) {
        const vec count = vec_max(KOPS_F64, tile_count(r, tile, i), vec_real(KOPS_F64, 1));
        const vec sum = vec_get_slots(tile->spare, TILE_SUM, i);
        move_centres(work, tile->spare, i, vec_div(KOPS_F64, sum, count));
    }
}

/* The guess is the mean so far. Where the plain sum is a result it stays 0, which gives that sum.
 */
KOPS_INLINE void centre_by_guess(kops_dtype work, const kops_reducer *r,
                                 const kops_reduce_tile *tile) {
    if (r->task->op == KOPS_REDUCE_MOMENTS && r->task->out[0]) return;
    for (int64_t i = 0; i < kops_tile_states(tile); i += VEC_SLOTS) {
        const vec mean = vec_get_slots(tile->states, MEAN, i);
        const vec used = vec_less(KOPS_F64, vec_zero(), tile_count(r, tile, i));
        move_centres(work, tile->spare, i, vec_and(vec_and(used, vec_is_finite(mean)), mean));
    }
}

KOPS_INLINE void add(kops_dtype work, const kops_reducer *r, const kops_reduce_tile *whole) {
    const bool skip_nan = r->task->skip_nan;
    const kops_reduce_tile tile = *whole;
    const kops_states spare = tile.spare;
    const bool guessed = !skip_nan && depth_of(&tile) >= GUESSED_DEPTH;
    memset(spare.data, 0, (size_t)(SPARES * spare.pitch));
    if (guessed)
        centre_by_guess(work, r, &tile);
    else
        centre_by_sums(work, r, &tile);

    const kops_sum_form form = skip_nan ? KOPS_FORM_NAN_DEVIATION : KOPS_FORM_DEVIATION;
    kops_add_fn *measure = VEC_TARGET(kops_sum_kernels).of[work].add[form];
    kops_reduce_tile pass = tile;
    pass.states = kops_planes_from(spare, TILE_OFFSETS), pass.centres = kops_plane(spare, CENTRES);
    measure(r, &pass);
    /* About any other guess than 0, all that counts of this sum is whether it is finite. */
    if (guessed) memcpy(kops_plane(spare, TILE_SUM), pass.states.data, (size_t)(2 * spare.pitch));
    for (int moves = 1 + guessed; moves && recentre(work, r, &tile); moves--) {
        memset(pass.states.data, 0, (size_t)((CENTRES - TILE_OFFSETS) * spare.pitch));
        measure(r, &pass);
    }
    for (int64_t i = 0; i < kops_tile_states(&tile); i += VEC_SLOTS) {
        merge_into(tile.states, i, vec_get_pairs(spare, TILE_SUM, i),
                   tile_moments(work, r, &tile, i));
    }
}

static void add_f32(const kops_reducer *r, const kops_reduce_tile *tile) {
    add(KOPS_F32, r, tile);
}

static void add_f64(const kops_reducer *r, const kops_reduce_tile *tile) {
    add(KOPS_F64, r, tile);
}

static void merge(const kops_reducer *r, kops_states into, kops_states from, int64_t count) {
    (void)r;
    for (int64_t i = 0; i < count; i += VEC_SLOTS) {
        merge_into(into, i, vec_get_pairs(from, SUM, i), get_moments(from, i));
    }
}

static unsigned finish(const kops_reducer *r, kops_states states, int64_t count, kops_scale scale) {
    const kops_reduce_op op = r->task->op;
    const kops_dtype work = r->task->work;
    const double ddof = r->task->ddof, factor = kops_scale_factor(op, work, scale);
    vec all = vec_zero();
    for (int64_t i = 0; i < count; i += VEC_SLOTS) {
        const vec_moments m = get_moments(states, i);
        const vec_pair sum = vec_get_pairs(states, SUM, i);
        vec results[KOPS_MOST_RESULTS];
        vec_moment_results(op, m, sum, ddof, 1 / factor, results);
        for (int plane = 0; plane < KOPS_MOST_RESULTS; plane++)
            vec_set_slots(states, plane, i, results[plane]);
        all = vec_note_wishes(r, states, i, count, vec_wish_of_moments(work, m, sum), all);
    }
    return vec_all_wishes(all);
}

static void describe(kops_reducer *r) {
    r->clear = kops_clear_to_zero, r->merge = merge, r->finish = finish;
    r->add = r->reads == KOPS_F32 ? add_f32 : add_f64;
    r->planes = PLANES, r->spare_planes = SPARES, r->rereads = true;
    r->gives = KOPS_F64;
}

const struct kops_moment_kernels VEC_TARGET(kops_moment_kernels) = {describe};
