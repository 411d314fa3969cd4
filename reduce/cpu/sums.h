/* The walk that adds terms of any kops_sum_form to totals. */
#ifndef KOPS_REDUCE_CPU_SUMS_H
#define KOPS_REDUCE_CPU_SUMS_H

#include "reduce/cpu/total.h"
#include "reduce/cpu/walker.h"

typedef struct sum_running {
    vec_total first, second;
} sum_running;

KOPS_INLINE kops_dtype sum_work(const kops_walker *w) {
    return kops_lane_type(w->stored);
}

KOPS_INLINE bool sum_has_second(const kops_walker *w) {
    return w->form >= KOPS_FORM_NUMBERS;
}

/* A whole vector of bf16 is taken as its even elements and its odd ones. */
KOPS_INLINE bool sum_is_split(const kops_walker *w) {
    return w->stored == KOPS_BF16 && (w->form == KOPS_FORM_PLAIN || w->form == KOPS_FORM_SQUARE);
}

KOPS_INLINE kops_walker sum_walker(kops_dtype stored, kops_sum_form form,
                                   const kops_reduce_tile *tile) {
    kops_walker w = kops_walker_for(stored, (int)form, tile);
    if (!sum_is_split(&w)) w.lanes = vec_lanes(sum_work(&w));
    w.heavy = form == KOPS_FORM_EXP || form == KOPS_FORM_NAN_DEVIATION;
    return w;
}

KOPS_INLINE vec_pair sum_take_split(const kops_walker *w, vec x) {
    const vec even = vec_split_bf16(x, false), odd = vec_split_bf16(x, true);
    if (w->form == KOPS_FORM_PLAIN) return (vec_pair){even, odd};
    return (vec_pair){vec_mul(KOPS_F32, even, even), vec_mul(KOPS_F32, odd, odd)};
}

/* A product is never fused with the sum: a formula's steps are rounded as written. */
KOPS_INLINE vec_pair sum_take(const kops_walker *w, int64_t row, int64_t col, int64_t n) {
    const kops_dtype work = sum_work(w);
    const vec zero = vec_zero();
    const kops_panel b = w->tile.terms.b;
    vec x = kops_walker_load(w, row, col, n);
    if (sum_is_split(w)) return sum_take_split(w, x);
    if (w->stored == KOPS_F16) x = vec_cast(KOPS_F32, KOPS_F16, x);
    if (w->stored == KOPS_BF16) x = vec_promote(KOPS_BF16, x);
    const vec is_number = vec_equal(work, x, x);

    switch (w->form) {
    case KOPS_FORM_PLAIN: break;
    case KOPS_FORM_TIMES_ARRAY:
        x = vec_mul(work, x, vec_load(work, kops_panel_row(b, row), col, n));
        break;
    case KOPS_FORM_TIMES_SPLAT: /* an infinite factor turns the zeros past a tail into NaN */
        x = vec_pad(work, vec_mul(work, x, vec_splat(work, kops_panel_row(b, row))), n, zero);
        break;
    case KOPS_FORM_MAGNITUDE:
        x = work == KOPS_I64 ? vec_maximum(KOPS_I64, x, vec_sub(work, zero, x)) : vec_abs(work, x);
        break;
    case KOPS_FORM_SQUARE: x = vec_mul(work, x, x); break;
    case KOPS_FORM_EXP:
        x = vec_pad(work, vec_exp_nonpositive(work, vec_sub(work, x, w->centre)), n, zero);
        if (w->copy) vec_store(work, w->copy, col, n, x);
        break;
    case KOPS_FORM_NUMBERS:
        return (vec_pair){vec_and(is_number, x),
                          vec_pad(work, vec_and(is_number, vec_real(work, 1)), n, zero)};
    default:
        x = vec_pad(work, vec_sub(work, x, w->centre), n, zero);
        if (w->form == KOPS_FORM_NAN_DEVIATION) x = vec_and(is_number, x);
        return (vec_pair){x, vec_mul(work, x, x)};
    }
    return (vec_pair){x, zero};
}

KOPS_INLINE vec_pair sum_join(const kops_walker *w, vec_pair p, vec_pair q) {
    const bool both = sum_has_second(w) || sum_is_split(w);
    return (vec_pair){vec_add(sum_work(w), p.a, q.a), both ? vec_add(sum_work(w), p.b, q.b) : p.b};
}

KOPS_INLINE sum_running sum_start(const kops_walker *w) {
    (void)w;
    return (sum_running){{vec_zero(), vec_zero()}, {vec_zero(), vec_zero()}};
}

KOPS_INLINE sum_running sum_gather(const kops_walker *w, sum_running t, vec_pair p) {
    if (sum_is_split(w)) p.a = vec_add(KOPS_F32, p.a, p.b);
    t.first = vec_total_add(sum_work(w), t.first, p.a);
    if (sum_has_second(w)) t.second = vec_total_add(sum_work(w), t.second, p.b);
    return t;
}

KOPS_INLINE void sum_aim(kops_walker *w, int64_t index) {
    if (w->form < KOPS_FORM_EXP || w->form == KOPS_FORM_NUMBERS) return;
    const kops_dtype work = sum_work(w);
    const char *centre = (const char *)w->tile.centres + index * kops_size(work);
    w->centre = w->by_rows ? vec_splat(work, centre) : vec_load_bytes(centre, VEC_BYTES);
}

KOPS_INLINE kops_totals sum_totals(const kops_walker *w, int plane) {
    return (kops_totals){kops_plane(w->tile.states, plane), kops_plane(w->tile.states, plane + 1)};
}

KOPS_INLINE void sum_end_row(const kops_walker *w, int64_t row, sum_running t) {
    vec_collapse_into(sum_work(w), sum_totals(w, 0), row, t.first);
    if (sum_has_second(w)) vec_collapse_into(sum_work(w), sum_totals(w, 2), row, t.second);
}

KOPS_INLINE void sum_end_columns(const kops_walker *w, int64_t col, int64_t n, vec_pair p) {
    if (sum_is_split(w)) {
        const int64_t half = vec_lanes(KOPS_F32);
        const vec_u32 lane = (vec_u32)vec_lane_numbers(KOPS_I32);
        const vec_u32 zipped = (lane >> 1) + (lane & 1) * (uint32_t)half;
        if (n > half)
            vec_add_to_totals(KOPS_F32, sum_totals(w, 0), col + half,
                              vec_pick2(p.a, p.b, (vec)(zipped + (uint32_t)half / 2)));
        p.a = vec_pick2(p.a, p.b, (vec)zipped);
    }
    vec_add_to_totals(sum_work(w), sum_totals(w, 0), col, p.a);
    if (sum_has_second(w)) vec_add_to_totals(sum_work(w), sum_totals(w, 2), col, p.b);
}

#define WALK(name) sum_##name
#include "reduce/cpu/walk.h"

#endif
