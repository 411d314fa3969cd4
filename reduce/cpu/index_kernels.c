/* Argmax, and argmin as that of the negated terms. Compiled once for each code path.
 *
 * A state is the best value so far, as f64 or int64, and its position. Down columns, a lane holds
 * the number of a row as well. Along a row the best value is found alone, a piece at a time, and
 * looked for only in a piece that wins. Lanes of 8 and 16 bits go only along rows. */
#include "reduce/cpu/extremes.h"

enum { PIECE_BYTES = 8 << 10 }; /* still in L1 when it is searched */
enum { VALUE, POSITION };

KOPS_INLINE kops_dtype wide_type(kops_dtype type) {
    return kops_is_floating(type) ? KOPS_F64 : KOPS_I64;
}

/* What loses to every term. */
KOPS_INLINE vec_pair worst(kops_dtype type) {
    const uint64_t top = kops_top_bit(type);
    return (vec_pair){kops_is_floating(type) ? vec_real(type, -INFINITY) : vec_bits(type, top),
                      vec_bits(type, top - 1)};
}

KOPS_INLINE vec_pair index_take(const kops_walker *w, int64_t row, int64_t col, int64_t n) {
    const vec x = vec_xor(kops_walker_load(w, row, col, n), w->flip);
    return (vec_pair){vec_pad(w->stored, x, n, worst(w->stored).a),
                      vec_bits(w->stored, (uint64_t)row)};
}

KOPS_INLINE vec_pair index_join(const kops_walker *w, vec_pair earlier, vec_pair later) {
    return vec_pair_where(w->stored, vec_beats(w->stored, later.a, earlier.a), later, earlier);
}

KOPS_INLINE void index_aim(kops_walker *w, int64_t index) {
    (void)w, (void)index;
}

/* Offers the low lanes to a vector of states from i on. */
KOPS_INLINE void offer(const kops_walker *w, int64_t i, vec_pair p) {
    const kops_dtype wide = wide_type(w->stored);
    if (w->stored != wide)
        p = (vec_pair){vec_cast(wide, w->stored, p.a), vec_cast(KOPS_I64, KOPS_I32, p.b)};
    p.b = vec_fma(KOPS_I64, p.b, vec_bits(KOPS_I64, (uint64_t)w->tile.step),
                  vec_bits(KOPS_I64, (uint64_t)w->tile.position));
    vec_set_pairs(w->tile.states, VALUE, i,
                  vec_winner(wide, vec_get_pairs(w->tile.states, VALUE, i), p));
}

KOPS_INLINE void index_end_columns(const kops_walker *w, int64_t col, int64_t n, vec_pair p) {
    offer(w, col, p);
    if (w->lanes > VEC_SLOTS && n > VEC_SLOTS)
        offer(w, col + VEC_SLOTS,
              (vec_pair){vec_swap(p.a, VEC_BYTES / 2), vec_swap(p.b, VEC_BYTES / 2)});
}

#define WALK(name) index_##name
#define WALK_COLUMNS_ONLY
#include "reduce/cpu/walk.h"

/* The first of n terms that equals the best of them, or is NaN. It has no branch to mispredict. */
KOPS_INLINE int64_t locate(const kops_walker *w, const char *x, int64_t n, vec best) {
    const kops_dtype type = w->stored, whole = vec_integer_like(type);
    const vec step = vec_bits(whole, (uint64_t)w->lanes), none = vec_greatest_key(whole);
    vec first = none, place = vec_lane_numbers(whole);
    for (int64_t col = 0; col < n; col += w->lanes, place = vec_add(whole, place, step)) {
        const vec v = col + w->lanes <= n ? vec_load(type, x, col, w->lanes)
                                          : vec_load(type, x, col, n - col);
        vec found = vec_where(whole, vec_equal(type, v, best), place, none);
        if (kops_is_floating(type)) found = vec_where(whole, vec_equal(type, v, v), found, place);
        first = vec_minimum(whole, first, found);
    }
    const kops_walker places = {.stored = whole};
    return ((vec_i32)extreme_across(&places, (vec_pair){first, first}).a)[0];
}

/* The same where lanes are too narrow to count the places. */
KOPS_INLINE int64_t search(const kops_walker *w, const char *x, int64_t n, vec best) {
    const kops_dtype type = w->stored;
    int64_t col = 0;
    for (; col + w->lanes < n; col += w->lanes) {
        const vec found = vec_equal(type, vec_load(type, x, col, w->lanes), best);
        if (vec_any(vec_not(vec_equal(KOPS_I32, found, vec_zero())))) break;
    }
    const vec_u64 found =
        (vec_u64)vec_equal(type, vec_load(type, x, col, kops_min(w->lanes, n - col)), best);
    int word = 0;
    while (!found[word]) word++;
    return col + (8 * word + __builtin_ctzll(found[word]) / 8) / kops_size(type);
}

KOPS_INLINE void add_piece(const kops_walker *w, int64_t row, int64_t col, int64_t n) {
    const kops_dtype type = w->stored, wide = wide_type(type);
    const char *x = kops_panel_row(w->tile.terms.a, row) + col * kops_size(type);
    kops_walker least = kops_walker_for(type, 0, &(kops_reduce_tile){.terms.a.data = (char *)x});
    least.flip = vec_xor(w->flip, vec_bits(type, kops_negation(type)));
    const vec term = vec_xor(extreme_across(&least, extreme_row(&least, 0, n)).a, least.flip);

    kops_value *state = (kops_value *)kops_plane(w->tile.states, VALUE) + row;
    int64_t *position = (int64_t *)kops_plane(w->tile.states, POSITION) + row;
    const vec best = vec_convert(wide, type, vec_xor(term, w->flip));
    const vec old = vec_splat(wide, state);
    if (((vec_i64)vec_beats(wide, old, best))[0]) return;
    const bool ties = !((vec_i64)vec_beats(wide, best, old))[0];
    if (ties && *position < w->tile.position + col * w->tile.step) return;

    const vec wanted = vec_splat(type, &term);
    col += kops_size(type) < 4 ? search(w, x, n, wanted) : locate(w, x, n, wanted);
    const int64_t found = w->tile.position + col * w->tile.step;
    if (!ties || found < *position) state->i64 = ((vec_i64)best)[0], *position = found;
}

KOPS_INLINE void add(kops_dtype type, const kops_reducer *r, const kops_reduce_tile *tile) {
    kops_walker w = kops_walker_for(type, 0, tile);
    w.heavy = !kops_is_floating(type), w.flip = vec_bits(type, r->flip);
    if (kops_size(type) >= 4 && !tile->by_rows) {
        index_by_columns(&w);
        return;
    }
    const int64_t piece = PIECE_BYTES / kops_size(type);
    for (int64_t row = 0; row < w.tile.rows; row++)
        for (int64_t col = 0; col < w.tile.cols; col += piece)
            add_piece(&w, row, col, kops_min(piece, w.tile.cols - col));
}

#define DEFINE_ADD(type)                                                          \
    static void add_##type(const kops_reducer *r, const kops_reduce_tile *tile) { \
        add(KOPS_##type, r, tile);                                                \
    }
#define EACH_TYPE(X) X(I8) X(I16) X(I32) X(I64) X(F32) X(F64)
EACH_TYPE(DEFINE_ADD)

static void clear(const kops_reducer *r, kops_states states) {
    const vec_pair none = kops_is_floating(r->reads) ? worst(KOPS_F64) : worst(KOPS_I64);
    vec_fill_plane(states, VALUE, none.a);
    vec_fill_plane(states, POSITION, none.b);
}

static void merge(const kops_reducer *r, kops_states into, kops_states from, int64_t count) {
    const bool floating = kops_is_floating(r->reads);
    for (int64_t i = 0; i < count; i += VEC_SLOTS) {
        const vec_pair p = vec_get_pairs(into, VALUE, i), q = vec_get_pairs(from, VALUE, i);
        vec_set_pairs(into, VALUE, i,
                      floating ? vec_winner(KOPS_F64, p, q) : vec_winner(KOPS_I64, p, q));
    }
}

#define ADD(type) [KOPS_##type] = add_##type,
static void describe(kops_reducer *r) {
    static kops_add_fn *const adds[] = {EACH_TYPE(ADD)};
    const kops_dtype x = r->reads;
    r->flip = kops_key_flip(x, r->task->op == KOPS_REDUCE_ARGMIN);
    r->add = adds[kops_is_floating(x) ? x : kops_whole_key(x)];
    r->clear = clear, r->merge = merge;
    r->planes = 2, r->first_result = POSITION;
    r->gives = KOPS_I64;
}

const struct kops_index_kernels VEC_TARGET(kops_index_kernels) = {describe};
