/* Min, max and the largest magnitude, in the terms' own dtype. Compiled once for each code path.
 *
 * A state is the least key so far. kops_minmax has a second plane, for the negated terms. */
#include "reduce/cpu/extremes.h"

#define FORM_ONE 0
#define FORM_FORCED KOPS_EXTREME_FORCED
#define FORM_BOTH KOPS_EXTREME_BOTH
#define FORM_ORDERED KOPS_EXTREME_ORDERED
#define FORM_ORDERED_BOTH (KOPS_EXTREME_ORDERED | KOPS_EXTREME_BOTH)

#define DEFINE_ADD(form, type)                                                             \
    static void add_##form##_##type(const kops_reducer *r, const kops_reduce_tile *tile) { \
        kops_walker w = kops_walker_for(KOPS_##type, FORM_##form, tile);                   \
        w.heavy = FORM_##form & FORM_ORDERED_BOTH;                                         \
        w.flip = vec_bits(KOPS_##type, r->flip);                                           \
        w.force = vec_bits(KOPS_##type, FORM_##form == FORM_ONE ? 0 : r->force);           \
        w.offset = vec_bits(KOPS_##type, r->offset);                                       \
        extreme_tile(&w);                                                                  \
    }
#define EACH_TYPE(X, form) \
    X(form, I8) X(form, I16) X(form, I32) X(form, I64) X(form, F32) X(form, F64)
#define EACH_ADD(X)    \
    EACH_TYPE(X, ONE)  \
    EACH_TYPE(X, BOTH) \
    X(FORCED, F32)     \
    X(FORCED, F64) X(ORDERED, I16) X(ORDERED, I32) X(ORDERED, I64) X(ORDERED_BOTH, I16)
EACH_ADD(DEFINE_ADD)

static bool is_ordered(const kops_reducer *r) {
    return kops_is_half(r->reads) || (kops_is_floating(r->reads) && r->task->skip_nan);
}

static kops_dtype key_type(const kops_reducer *r) {
    return kops_is_floating(r->reads) && !is_ordered(r) ? r->reads : kops_whole_key(r->reads);
}

/* Calls step(type, ...) with the key's type as a constant. */
#define WITH_KEY_TYPE(r, step, ...)                    \
    switch (key_type(r)) {                             \
    case KOPS_I8: step(KOPS_I8, __VA_ARGS__); break;   \
    case KOPS_I16: step(KOPS_I16, __VA_ARGS__); break; \
    case KOPS_I32: step(KOPS_I32, __VA_ARGS__); break; \
    case KOPS_I64: step(KOPS_I64, __VA_ARGS__); break; \
    case KOPS_F32: step(KOPS_F32, __VA_ARGS__); break; \
    default: step(KOPS_F64, __VA_ARGS__);              \
    }

KOPS_INLINE void clear_plane(kops_dtype type, kops_states states, int plane) {
    vec_fill_plane(states, plane, vec_greatest_key(type));
}

static void clear(const kops_reducer *r, kops_states states) {
    for (int plane = 0; plane < r->planes; plane++) WITH_KEY_TYPE(r, clear_plane, states, plane)
}

KOPS_INLINE void merge_plane(kops_dtype type, void *into, const void *from, int64_t count) {
    const int64_t lanes = vec_lanes(type);
    for (int64_t i = 0; i < count; i += lanes) {
        const vec old = vec_load(type, into, i, lanes);
        vec_store(type, into, i, lanes, vec_minimum(type, old, vec_load(type, from, i, lanes)));
    }
}

static void merge(const kops_reducer *r, kops_states into, kops_states from, int64_t count) {
    for (int plane = 0; plane < r->planes; plane++)
        WITH_KEY_TYPE(r, merge_plane, kops_plane(into, plane), kops_plane(from, plane), count)
}

KOPS_INLINE void finish_plane(kops_dtype type, const kops_reducer *r, void *keys, int64_t count,
                              uint64_t flip) {
    const int64_t lanes = vec_lanes(type);
    const bool ordered = !kops_is_floating(type) && is_ordered(r), truth = r->reads == KOPS_BOOL;
    const vec offset = vec_bits(type, r->offset), flips = vec_bits(type, flip);
    for (int64_t i = 0; i < count; i += lanes) {
        vec v = vec_load(type, keys, i, lanes);
        if (ordered) v = vec_order_bits(type, vec_sub(type, v, offset));
        v = vec_xor(v, flips);
        vec_store(type, keys, i, lanes, type == KOPS_I8 && truth ? vec_truth(type, v) : v);
    }
}

/* Of signed integers, from the least and the greatest. That of INT64_MIN wraps to itself. */
static void finish_magnitudes(kops_states states, int64_t count) {
    uint64_t *least = kops_plane(states, 0);
    const uint64_t *greatest = kops_plane(states, 1);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t below = least[i] >> 63 ? -least[i] : 0;
        least[i] = greatest[i] >> 63 || below > greatest[i] ? below : greatest[i];
    }
}

static unsigned finish(const kops_reducer *r, kops_states states, int64_t count, kops_scale scale) {
    (void)scale;
    for (int plane = 0; plane < r->planes; plane++)
        WITH_KEY_TYPE(r, finish_plane, r, kops_plane(states, plane), count,
                      r->flip ^ (plane ? kops_negation(r->reads) : 0))
    if (r->planes > kops_result_count(r->task->op)) finish_magnitudes(states, count);
    return 0;
}

/* The number of NaNs of one sign. */
static uint64_t nan_count(kops_dtype dtype) {
    static const int8_t fraction_bits[KOPS_DTYPE_END] = {
        [KOPS_F16] = 10, [KOPS_BF16] = 7, [KOPS_F32] = 23, [KOPS_F64] = 52};
    return ((uint64_t)1 << fraction_bits[dtype]) - 1;
}

#define ADD(form, type) [FORM_##form][KOPS_##type] = add_##form##_##type,
static void describe(kops_reducer *r) {
    static kops_add_fn *const adds[][KOPS_DTYPE_END] = {EACH_ADD(ADD)};
    const kops_dtype x = r->reads;
    const kops_reduce_op op = r->task->op;
    const bool both = op == KOPS_REDUCE_MINMAX || (op == KOPS_REDUCE_NORM_INF && x == KOPS_I64);
    r->flip = kops_key_flip(x, op != KOPS_REDUCE_MIN && !both);
    r->force = op == KOPS_REDUCE_NORM_INF ? kops_top_bit(x) : 0;
    r->offset = r->task->skip_nan ? -nan_count(x) : nan_count(x);

    r->clear = clear, r->merge = merge, r->finish = finish;
    const int form = (is_ordered(r) ? FORM_ORDERED : 0) | (both ? FORM_BOTH : 0);
    r->add = adds[r->force && kops_is_floating(key_type(r)) ? FORM_FORCED : form][key_type(r)];
    r->planes = both ? 2 : 1;
    r->slot = (int)kops_size(x);
    r->gives = x;
}

const struct kops_extreme_kernels VEC_TARGET(kops_extreme_kernels) = {describe};
