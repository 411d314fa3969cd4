/* What the walks of walk.h carry, and helpers that all families of kernels share. */
#ifndef KOPS_REDUCE_CPU_WALKER_H
#define KOPS_REDUCE_CPU_WALKER_H

#include "reduce/cpu/reducer.h"
#include "reduce/cpu/sweep.h"
#include "reduce/states.h"
#include "simd/convert.h"

/* One core reads faster from memory when it follows two streams at once. So long runs are braided:
 * cut into strands that advance together. More or shorter strands are slower on Zen 5. */
enum { KOPS_STRANDS = 2, KOPS_BRAID_BYTES = 64 << 10 };

enum { VEC_SLOTS = VEC_BYTES / 8 }; /* lanes of f64 or int64 */

typedef struct kops_walker {
    vec centre, flip, force, offset;

    /* These are constants wherever a kernel is instantiated. */
    kops_dtype stored;
    int form;      /* the family's own */
    int64_t lanes; /* elements in one take */
    bool heavy;    /* a term costs so much that unrolling gains nothing */
    bool by_rows;

    kops_reduce_tile tile;
    void *copy; /* if not NULL, gets a row's exponentials */
} kops_walker;

/* For a family whose `lanes` are a whole vector of the stored dtype. */
KOPS_INLINE kops_walker kops_walker_for(kops_dtype stored, int form, const kops_reduce_tile *tile) {
    return (kops_walker){.stored = stored, .form = form, .lanes = vec_lanes(stored), .tile = *tile};
}

/* The takes that a strand of a row gives at a time. */
KOPS_INLINE int kops_turn(const kops_walker *w) {
    return w->heavy ? 2 : 8;
}

/* Whether the arithmetic is faster than one stream from memory. */
KOPS_INLINE bool kops_outruns_a_stream(const kops_walker *w) {
    return !w->heavy && VEC_BYTES > 16;
}

KOPS_INLINE bool kops_is_braided(const kops_walker *w, int64_t cols) {
    return cols * kops_size(w->stored) >= KOPS_BRAID_BYTES;
}

KOPS_INLINE vec kops_walker_load(const kops_walker *w, int64_t row, int64_t col, int64_t n) {
    return vec_load(w->stored, kops_panel_row(w->tile.terms.a, row), col, n);
}

/* v in its first n lanes, and `rest` in the others. */
KOPS_INLINE vec vec_pad(kops_dtype type, vec v, int64_t n, vec rest) {
    static const int64_t ramp[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    if (__builtin_constant_p(n) && n == vec_lanes(type)) return v;
    const char *zeros = (const char *)&ramp[8];
    return vec_select(vec_load_bytes(zeros - n * kops_size(type), VEC_BYTES), v, rest);
}

/* 0, 1, 2 and so on, in lanes of i32 or i64. */
KOPS_INLINE vec vec_lane_numbers(kops_dtype type) {
    static const int32_t narrow[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static const int64_t wide[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vec_load_bytes(type == KOPS_I32 ? (const void *)narrow : wide, VEC_BYTES);
}

/* Brings the piece of `bytes` bytes that follows the first to the front. */
KOPS_INLINE vec vec_next_piece(vec v, int bytes) {
    return bytes >= 8 ? vec_swap(v, bytes) : (vec)((vec_u64)v >> 8 * bytes);
}

/* A whole vector of a plane's slots of 8 bytes. */
KOPS_INLINE vec vec_get_slots(kops_states states, int plane, int64_t i) {
    return vec_load(KOPS_F64, kops_plane(states, plane), i, VEC_SLOTS);
}

KOPS_INLINE void vec_set_slots(kops_states states, int plane, int64_t i, vec v) {
    vec_store(KOPS_F64, kops_plane(states, plane), i, VEC_SLOTS, v);
}

/* The same for two planes together. */
KOPS_INLINE vec_pair vec_get_pairs(kops_states states, int plane, int64_t i) {
    return (vec_pair){vec_get_slots(states, plane, i), vec_get_slots(states, plane + 1, i)};
}

KOPS_INLINE void vec_set_pairs(kops_states states, int plane, int64_t i, vec_pair v) {
    vec_set_slots(states, plane, i, v.a);
    vec_set_slots(states, plane + 1, i, v.b);
}

KOPS_INLINE void vec_fill_plane(kops_states states, int plane, vec v) {
    for (int64_t i = 0; i < states.pitch / 8; i += VEC_SLOTS) vec_set_slots(states, plane, i, v);
}

/* Notes the scales that the outputs from i on want, and adds them to those so far. */
KOPS_INLINE vec vec_note_wishes(const kops_reducer *r, kops_states states, int64_t i, int64_t count,
                                vec wishes, vec so_far) {
    vec_set_slots(states, r->planes - 1, i, wishes);
    if (count - i < VEC_SLOTS) wishes = vec_pad(KOPS_I64, wishes, count - i, vec_zero());
    return vec_or(so_far, wishes);
}

KOPS_INLINE unsigned vec_all_wishes(vec wishes) {
    KOPS_UNROLL
    for (int bytes = VEC_BYTES / 2; bytes >= 8; bytes /= 2)
        wishes = vec_or(wishes, vec_swap(wishes, bytes));
    return ((vec_u32)wishes)[0];
}

#endif
