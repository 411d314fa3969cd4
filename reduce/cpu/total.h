/* Running totals in registers, for kernels.
 *
 * Terms first meet in a tree of at most 16, in the compute type: four roundings, and one for a
 * product. The tree's sum then joins a total whose own error is negligible. With the last rounding
 * and a mean's division, that is seven of the eight roundings that 4 epsilon allow. */
#ifndef KOPS_REDUCE_CPU_TOTAL_H
#define KOPS_REDUCE_CPU_TOTAL_H

#include "reduce/cpu/kernels.h"
#include "reduce/states.h"

/* One total for each lane of the compute type. For f32, a and b are the two halves, widened. For
 * f64 they are the high and low parts. int64 uses only a. */
typedef vec_pair vec_total;

/* The total of x alone. */
KOPS_INLINE vec_total vec_total_of(kops_dtype work, vec x) {
    if (work != KOPS_F32) return (vec_total){x, vec_zero()};
    return (vec_total){vec_cast(KOPS_F64, work, x),
                       vec_cast(KOPS_F64, work, vec_swap(x, VEC_BYTES / 2))};
}

KOPS_INLINE vec_total vec_total_add(kops_dtype work, vec_total t, vec x) {
    if (work == KOPS_I64) return (vec_total){vec_add(work, t.a, x), t.b};
    if (work == KOPS_F64) return vec_two_sum(t, x);
    const vec_total wide = vec_total_of(work, x);
    return (vec_total){vec_add(KOPS_F64, t.a, wide.a), vec_add(KOPS_F64, t.b, wide.b)};
}

/* Adds lane j of x to total i + j. */
KOPS_INLINE void vec_add_to_totals(kops_dtype work, kops_totals totals, int64_t i, vec x) {
    double *a = totals.high + i, *b = work == KOPS_F32 ? a + vec_lanes(KOPS_F64) : totals.low + i;
    vec_total t = {vec_load_bytes(a, VEC_BYTES), vec_zero()};
    if (work != KOPS_I64) t.b = vec_load_bytes(b, VEC_BYTES);
    t = vec_total_add(work, t, x);
    vec_store_bytes(a, t.a, VEC_BYTES);
    if (work != KOPS_I64) vec_store_bytes(b, t.b, VEC_BYTES);
}

/* Adds across the lanes. Lane 0 of a gets the total, and for f64 lane 0 of b its low part. */
KOPS_INLINE vec_total vec_total_across(kops_dtype work, vec_total t) {
    if (work == KOPS_F32) t.a = vec_add(KOPS_F64, t.a, t.b);
    KOPS_UNROLL
    for (int bytes = VEC_BYTES / 2; bytes >= 8; bytes /= 2) {
        if (work == KOPS_F64)
            t = vec_two_sum((vec_total){t.a, vec_add(work, t.b, vec_swap(t.b, bytes))},
                            vec_swap(t.a, bytes));
        else
            t.a = vec_add(work == KOPS_F32 ? KOPS_F64 : work, t.a, vec_swap(t.a, bytes));
    }
    return t;
}

/* Adds every lane of t to total i. */
KOPS_INLINE void vec_collapse_into(kops_dtype work, kops_totals totals, int64_t i, vec_total t) {
    t = vec_total_across(work, t);
    if (work == KOPS_I64) {
        vec_store(work, totals.high, i, 1, vec_add(work, t.a, vec_load(work, totals.high, i, 1)));
    } else if (work == KOPS_F32) {
        totals.high[i] += ((vec_f64)t.a)[0];
    } else {
        totals.low[i] += ((vec_f64)t.b)[0];
        kops_add_compensated(&totals.high[i], &totals.low[i], ((vec_f64)t.a)[0]);
    }
}

#endif
