/* Reductions of one row of n > 0 adjacent floating elements, for kernels to inline. `stored` is a
 * constant, and the work is in kops_lane_type(stored).
 *
 * These are the fast passes alone. Where a result is not finite, or squares are below n times
 * kops_tiny_square, the caller takes the general way, which rescales. */
#ifndef KOPS_REDUCE_CPU_ROWS_H
#define KOPS_REDUCE_CPU_ROWS_H

#include "reduce/cpu/extremes.h"
#include "reduce/cpu/sums.h"

KOPS_INLINE kops_walker row_walker(kops_dtype stored, kops_sum_form form, const void *x) {
    return sum_walker(stored, form, &(kops_reduce_tile){.terms.a.data = (char *)x});
}

KOPS_INLINE double row_value(kops_dtype work, vec_total t) {
    t = vec_total_across(work, t);
    return ((vec_f64)(work == KOPS_F64 ? vec_total_value(t) : t.a))[0];
}

/* The form is KOPS_FORM_PLAIN, KOPS_FORM_MAGNITUDE or KOPS_FORM_SQUARE. */
KOPS_INLINE double kops_row_sum(kops_dtype stored, kops_sum_form form, const void *x, int64_t n) {
    const kops_walker w = row_walker(stored, form, x);
    return row_value(sum_work(&w), sum_row(&w, 0, n).first);
}

/* Of f32 or f64. */
KOPS_INLINE double kops_row_dot(kops_dtype work, const void *a, const void *b, int64_t n) {
    kops_walker w = row_walker(work, KOPS_FORM_TIMES_ARRAY, a);
    w.tile.terms.b.data = (char *)b;
    return row_value(work, sum_row(&w, 0, n).first);
}

/* KOPS_REDUCE_MIN, KOPS_REDUCE_MAX or KOPS_REDUCE_NORM_INF, of f32 or f64. NaN passes on. */
KOPS_INLINE double kops_row_extreme(kops_dtype work, kops_reduce_op op, const void *x, int64_t n) {
    kops_walker w = kops_walker_for(work, 0, &(kops_reduce_tile){.terms.a.data = (char *)x});
    w.flip = vec_bits(work, op == KOPS_REDUCE_MIN ? 0 : kops_top_bit(work));
    w.force = vec_bits(work, op == KOPS_REDUCE_NORM_INF ? kops_top_bit(work) : 0);
    const vec v = vec_xor(extreme_across(&w, extreme_row(&w, 0, n)).a, w.flip);
    return work == KOPS_F32 ? v[0] : ((vec_f64)v)[0];
}

/* The sum of exp(x - maximum). Unless it is NULL, `exps` gets the terms, in the compute type. */
KOPS_INLINE double kops_row_exp_sum(kops_dtype stored, const void *x, int64_t n, double maximum,
                                    void *exps) {
    kops_walker w = row_walker(stored, KOPS_FORM_EXP, x);
    w.centre = vec_real(sum_work(&w), maximum), w.copy = exps;
    return row_value(sum_work(&w), sum_row(&w, 0, n).first);
}

typedef struct kops_row_spread {
    double centre;  /* a value of the compute type */
    double offset;  /* from that to the mean */
    double squares; /* about the mean */
} kops_row_spread;

/* Given the row's mean, as its sum gives it. */
KOPS_INLINE kops_row_spread kops_row_spread_of(kops_dtype stored, const void *x, int64_t n,
                                               double mean) {
    kops_walker w = row_walker(stored, KOPS_FORM_DEVIATION, x);
    const kops_dtype work = sum_work(&w);
    for (bool again = false;; again = true) {
        const double centre = work == KOPS_F32 ? (float)mean : mean;
        w.centre = vec_real(work, centre);
        const sum_running t = sum_row(&w, 0, n);
        const double sum = row_value(work, t.first), squares = row_value(work, t.second);
        const double offset = sum / (double)n, own = squares - sum * offset;
        if (again || !(own < KOPS_CENTRED_SHARE * squares))
            return (kops_row_spread){centre, offset, own < 0 ? 0 : own};
        mean = centre + offset;
    }
}

#endif
