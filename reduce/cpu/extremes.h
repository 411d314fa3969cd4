/* The walk that finds the least of its terms' keys. A key is the term with some bits flipped and
 * some forced on, so one kernel gives a minimum, a maximum or a largest magnitude, with or without
 * a sign.
 *
 * Floating values that the lanes have no arithmetic for are ordered as integers. An offset then
 * wraps the NaNs of both signs round to one end: the bottom to pass them on, or the top to leave
 * them out. */
#ifndef KOPS_REDUCE_CPU_EXTREMES_H
#define KOPS_REDUCE_CPU_EXTREMES_H

#include "reduce/cpu/walker.h"

/* A form is a set of these. With BOTH, a second key is that of the negated term. FORCED only
 * sets floating lanes that have bits to force apart from those that can do without. */
enum { KOPS_EXTREME_ORDERED = 1, KOPS_EXTREME_BOTH = 2, KOPS_EXTREME_FORCED = 4 };

typedef vec_pair extreme_running;

/* The signed lanes of a dtype's size. */
KOPS_INLINE kops_dtype kops_whole_key(kops_dtype x) {
    return kops_size(x) == 1 ? KOPS_I8 : kops_size(x) == 2 ? KOPS_I16 : vec_integer_like(x);
}

/* The bits to flip for keys that are in the order of the terms, or in the reverse of it. */
KOPS_INLINE uint64_t kops_key_flip(kops_dtype x, bool reversed) {
    return (kops_is_unsigned(x) ? kops_top_bit(x) : 0) ^ (reversed ? kops_negation(x) : 0);
}

/* Between the bits of floating values and signed integers in the same order, either way. */
KOPS_INLINE vec vec_order_bits(kops_dtype whole, vec v) {
    const vec negative = vec_less(whole, v, vec_zero());
    return vec_xor(v, vec_and(negative, vec_bits(whole, kops_top_bit(whole) - 1)));
}

KOPS_INLINE vec vec_greatest_key(kops_dtype type) {
    return kops_is_floating(type) ? vec_real(type, INFINITY)
                                  : vec_bits(type, kops_top_bit(type) - 1);
}

KOPS_INLINE vec_pair extreme_take(const kops_walker *w, int64_t row, int64_t col, int64_t n) {
    const kops_dtype type = w->stored;
    const bool floating = kops_is_floating(type), ordered = w->form & KOPS_EXTREME_ORDERED;
    const bool both = w->form & KOPS_EXTREME_BOTH;
    vec x = kops_walker_load(w, row, col, n);
    if (!both || !(floating || ordered)) x = vec_xor(x, w->flip);
    if (!both && (floating || ordered)) x = vec_or(x, w->force);
    if (ordered) x = vec_order_bits(type, x);
    vec_pair keys = {x, floating ? vec_neg(type, x) : vec_not(x)};
    if (ordered) keys = (vec_pair){vec_add(type, x, w->offset), vec_add(type, keys.b, w->offset)};
    return (vec_pair){vec_pad(type, keys.a, n, vec_greatest_key(type)),
                      vec_pad(type, keys.b, n, vec_greatest_key(type))};
}

KOPS_INLINE vec_pair extreme_join(const kops_walker *w, vec_pair p, vec_pair q) {
    return (vec_pair){vec_minimum(w->stored, p.a, q.a),
                      w->form & KOPS_EXTREME_BOTH ? vec_minimum(w->stored, p.b, q.b) : vec_zero()};
}

KOPS_INLINE vec_pair extreme_start(const kops_walker *w) {
    return (vec_pair){vec_greatest_key(w->stored), vec_greatest_key(w->stored)};
}

KOPS_INLINE vec_pair extreme_gather(const kops_walker *w, vec_pair p, vec_pair q) {
    return extreme_join(w, p, q);
}

KOPS_INLINE void extreme_aim(kops_walker *w, int64_t index) {
    (void)w, (void)index;
}

/* Lane 0 gets the least of all lanes. */
KOPS_INLINE vec_pair extreme_across(const kops_walker *w, vec_pair p) {
    KOPS_UNROLL
    for (int bytes = VEC_BYTES / 2; bytes >= 1; bytes /= 2)
        if (bytes >= kops_size(w->stored))
            p = extreme_join(w, p,
                             (vec_pair){vec_next_piece(p.a, bytes), vec_next_piece(p.b, bytes)});
    return p;
}

KOPS_INLINE void extreme_end_row(const kops_walker *w, int64_t row, vec_pair p) {
    const int64_t size = kops_size(w->stored);
    char *a = (char *)kops_plane(w->tile.states, 0) + row * size, *b = a + w->tile.states.pitch;
    const bool both = w->form & KOPS_EXTREME_BOTH;
    const vec_pair old = {vec_splat(w->stored, a), both ? vec_splat(w->stored, b) : vec_zero()};
    p = extreme_across(w, extreme_join(w, old, p));
    const uint64_t first = ((vec_u64)p.a)[0], second = ((vec_u64)p.b)[0];
    memcpy(a, &first, (size_t)size);
    if (both) memcpy(b, &second, (size_t)size);
}

KOPS_INLINE void extreme_end_columns(const kops_walker *w, int64_t col, int64_t n, vec_pair p) {
    (void)n;
    KOPS_UNROLL
    for (int plane = 0; plane < 2; plane++) {
        if (plane && !(w->form & KOPS_EXTREME_BOTH)) break;
        void *keys = kops_plane(w->tile.states, plane);
        const vec old = vec_load(w->stored, keys, col, w->lanes);
        vec_store(w->stored, keys, col, w->lanes, vec_minimum(w->stored, old, plane ? p.b : p.a));
    }
}

#define WALK(name) extreme_##name
#include "reduce/cpu/walk.h"

#endif
