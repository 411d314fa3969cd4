/* Counts, any and all, and sums and means of narrow integers. Compiled once for each code path.
 *
 * A state is an int64. Terms meet in the narrowest lanes that hold the sum of 16. */
#include "reduce/cpu/walker.h"

enum { COUNT, SUM };

typedef vec tally_running;

KOPS_INLINE kops_dtype lane_type(const kops_walker *w) {
    if (w->form == COUNT) return w->stored;
    if (kops_size(w->stored) == 1) return KOPS_I16;
    return w->stored == KOPS_I32 ? KOPS_I64 : KOPS_I32;
}

/* A vector of bytes is widened to a pair, which has its even elements and its odd ones. */
KOPS_INLINE bool is_split(const kops_walker *w) {
    return w->form == SUM && kops_size(w->stored) == 1;
}

KOPS_INLINE vec_pair tally_take(const kops_walker *w, int64_t row, int64_t col, int64_t n) {
    const kops_dtype stored = w->stored;
    const vec x = kops_walker_load(w, row, col, n), zero = vec_zero();
    if (w->form == COUNT) {
        const vec is_zero = vec_equal(stored, vec_or(x, w->force), w->force);
        const vec counted = vec_and(vec_xor(is_zero, w->flip), vec_bits(stored, 1));
        return (vec_pair){vec_pad(stored, counted, n, zero), zero};
    }
    if (!is_split(w)) return (vec_pair){vec_cast(lane_type(w), stored, x), zero};
    if (stored == KOPS_U8) return (vec_pair){(vec)((vec_u16)x & 0xff), (vec)((vec_u16)x >> 8)};
    return (vec_pair){(vec)((vec_i16)((vec_u16)x << 8) >> 8), (vec)((vec_i16)x >> 8)};
}

KOPS_INLINE vec_pair tally_join(const kops_walker *w, vec_pair p, vec_pair q) {
    return (vec_pair){vec_add(lane_type(w), p.a, q.a), vec_add(lane_type(w), p.b, q.b)};
}

KOPS_INLINE vec tally_start(const kops_walker *w) {
    (void)w;
    return vec_zero();
}

/* Adds neighbouring lanes until they are 64 bits wide. A bias makes signed lanes unsigned first. */
KOPS_INLINE vec tally_gather(const kops_walker *w, vec so_far, vec_pair p) {
    const kops_dtype type = lane_type(w);
    const int size = (int)kops_size(type);
    const uint64_t bias = w->form == SUM && size < 8 ? kops_top_bit(type) : 0;
    vec_u64 v = (vec_u64)vec_xor(vec_add(type, p.a, p.b), vec_bits(type, bias));
    if (size < 2) v = (v & 0x00ff00ff00ff00ff) + (v >> 8 & 0x00ff00ff00ff00ff);
    if (size < 4) v = (v & 0x0000ffff0000ffff) + (v >> 16 & 0x0000ffff0000ffff);
    if (size < 8) v = (v & 0xffffffff) + (v >> 32);
    return vec_add(KOPS_I64, so_far, (vec)(v - bias * (uint64_t)(8 / size)));
}

KOPS_INLINE void tally_aim(kops_walker *w, int64_t index) {
    (void)w, (void)index;
}

KOPS_INLINE void tally_end_row(const kops_walker *w, int64_t row, vec v) {
    KOPS_UNROLL
    for (int bytes = VEC_BYTES / 2; bytes >= 8; bytes /= 2)
        v = vec_add(KOPS_I64, v, vec_swap(v, bytes));
    ((uint64_t *)kops_plane(w->tile.states, 0))[row] += ((vec_u64)v)[0];
}

KOPS_INLINE void tally_end_columns(const kops_walker *w, int64_t col, int64_t n, vec_pair p) {
    const kops_dtype type = lane_type(w);
    const int64_t slots = VEC_SLOTS;
    _Alignas(VEC_BYTES) char in_order[2 * VEC_BYTES];
    if (is_split(w)) {
        p = (vec_pair){vec_zip(2, p.a, p.b, false), vec_zip(2, p.a, p.b, true)};
        KOPS_UNROLL
        for (int block = 0; block < VEC_BYTES / 16; block++) {
            vec_store_block(&in_order[32 * (int64_t)block], p.a, block);
            vec_store_block(&in_order[32 * (int64_t)block + 16], p.b, block);
        }
    } else {
        vec_store_bytes(in_order, p.a, VEC_BYTES);
    }
    for (int64_t i = 0; i < n; i += slots) {
        vec more = vec_load(type, in_order, i, slots);
        if (kops_size(type) < 4) more = vec_cast(KOPS_I32, type, more);
        if (kops_size(type) < 8) more = vec_cast(KOPS_I64, KOPS_I32, more);
        vec_set_slots(w->tile.states, 0, col + i,
                      vec_add(KOPS_I64, vec_get_slots(w->tile.states, 0, col + i), more));
    }
}

#define WALK(name) tally_##name
#include "reduce/cpu/walk.h"

#define DEFINE_ADD(form, type)                                                             \
    static void add_##form##_##type(const kops_reducer *r, const kops_reduce_tile *tile) { \
        kops_walker w = kops_walker_for(KOPS_##type, form, tile);                          \
        if (!is_split(&w)) w.lanes = vec_lanes(lane_type(&w));                             \
        w.flip = vec_bits(KOPS_##type, r->flip);                                           \
        w.force = vec_bits(KOPS_##type, r->force);                                         \
        tally_tile(&w);                                                                    \
    }
#define EACH_COUNT(X) X(COUNT, U8) X(COUNT, U16) X(COUNT, I32) X(COUNT, I64)
#define EACH_SUM(X) X(SUM, U8) X(SUM, I8) X(SUM, U16) X(SUM, I16) X(SUM, I32)
EACH_COUNT(DEFINE_ADD)
EACH_SUM(DEFINE_ADD)

static void merge(const kops_reducer *r, kops_states into, kops_states from, int64_t count) {
    (void)r;
    for (int64_t i = 0; i < count; i += VEC_SLOTS)
        vec_set_slots(into, 0, i,
                      vec_add(KOPS_I64, vec_get_slots(into, 0, i), vec_get_slots(from, 0, i)));
}

static unsigned finish(const kops_reducer *r, kops_states states, int64_t count, kops_scale scale) {
    const kops_reduce_op op = r->task->op;
    const vec depth = vec_real(KOPS_F64, (double)r->task->depth);
    const vec flip = vec_bits(KOPS_I64, op == KOPS_REDUCE_ALL);
    (void)scale;
    for (int64_t i = 0; i < count; i += VEC_SLOTS) {
        const vec tally = vec_get_slots(states, 0, i);
        vec_set_slots(states, 0, i,
                      op == KOPS_REDUCE_MEAN
                          ? vec_div(KOPS_F64, vec_cast(KOPS_F64, KOPS_I64, tally), depth)
                          : vec_xor(vec_truth(KOPS_I64, tally), flip));
    }
    return 0;
}

#define BY_SIZE(form, type) add_##form##_##type,
#define BY_TYPE(form, type) [KOPS_##type] = add_##form##_##type,
static void describe(kops_reducer *r) {
    static kops_add_fn *const counts[] = {EACH_COUNT(BY_SIZE)}, *const sums[] = {EACH_SUM(BY_TYPE)};
    const kops_reduce_op op = r->task->op;
    const bool counted = op <= KOPS_REDUCE_COUNT || r->reads == KOPS_BOOL;
    r->flip = op == KOPS_REDUCE_ALL ? 0 : UINT64_MAX; /* `all` counts the zeros */
    r->force = kops_is_floating(r->reads) ? kops_top_bit(r->reads) : 0;
    r->stops_early = op == KOPS_REDUCE_ANY || op == KOPS_REDUCE_ALL;
    r->clear = kops_clear_to_zero, r->merge = merge;
    r->add = counted ? counts[kops_ceil_log2(kops_size(r->reads))] : sums[r->reads];
    r->finish = r->stops_early || op == KOPS_REDUCE_MEAN ? finish : NULL;
    r->planes = 1;
    r->gives = op == KOPS_REDUCE_MEAN ? KOPS_F64 : KOPS_I64;
}

const struct kops_tally_kernels VEC_TARGET(kops_tally_kernels) = {describe};
