/* The arithmetic that kernels do on terms and results, over the vector layer, for the host and GPUs
 * alike. Lanes are of the compute type. Only vec_on_line may round differently between targets. */
#ifndef KOPS_NORMALIZE_LINES_H
#define KOPS_NORMALIZE_LINES_H

#include "normalize/statistic.h"
#include "reduce/states.h"

/* x * gain + addend. If `selects`, the addend is 1 to keep the product and 0 to give -inf. */
KOPS_INLINE vec vec_term(kops_dtype w, vec x, vec gain, vec addend, bool selects) {
    x = vec_mul(w, x, gain);
    if (selects) return vec_if_less(w, vec_zero(), addend, x, vec_real(w, -HUGE_VAL));
    return vec_add(w, x, addend);
}

/* ---- Ordinary data: z = (x - pivot) * factor + offset ---------------------------------------- */

typedef struct vec_line {
    vec pivot, factor, offset;
} vec_line;

KOPS_INLINE vec vec_on_line(kops_dtype w, vec x, vec_line line) {
    return vec_muladd(w, vec_sub(w, x, line.pivot), line.factor, line.offset);
}

/* What all statistics of a fused kernel share. */
typedef struct kops_divisors {
    double per_term, per_freedom; /* 1 / n, and 1 / (n - ddof), which is near it */
    double least_squares;         /* a sum below this may have lost bits to underflow */
    double epsilon;
} kops_divisors;

KOPS_INLINE kops_divisors kops_divisors_for(const kops_normalization *task, int64_t depth) {
    const double n = (double)depth;
    return (kops_divisors){1 / n, 1 / (n - task->ddof), n * kops_tiny_square(task->work),
                           task->epsilon};
}

/* In these, `sums` are those of the deviations from a centre, and of their squares. */
KOPS_INLINE vec vec_own_squares(kops_dtype w, const kops_divisors *d, vec_pair sums) {
    return vec_sub(w, sums.b, vec_mul(w, sums.a, vec_mul(w, sums.a, vec_real(w, d->per_term))));
}

/* The centre again, or where it was too far from the mean a better one, to measure anew from. */
KOPS_INLINE vec vec_better_centre(kops_dtype w, const kops_divisors *d, vec centre, vec_pair sums) {
    return vec_if_less(w, vec_own_squares(w, d, sums),
                       vec_mul(w, sums.b, vec_real(w, KOPS_CENTRED_SHARE)),
                       vec_add(w, centre, vec_mul(w, sums.a, vec_real(w, d->per_term))), centre);
}

/* `doubtful` gets the lanes that may have left the range, which need careful coefficients. */
KOPS_INLINE vec_line vec_standard_line(kops_dtype w, const kops_divisors *d, vec centre,
                                       vec_pair sums, vec *doubtful) {
    const vec zero = vec_zero(), epsilon = vec_real(w, d->epsilon);
    const vec square =
        vec_add(w, vec_mul(w, vec_own_squares(w, d, sums), vec_real(w, d->per_freedom)), epsilon);
    /* Tiny squares do no harm if the centre is the mean, and epsilon hides them or they are 0. */
    const vec hidden = vec_or(vec_less(w, vec_real(w, kops_tiny_square(w)), epsilon),
                              vec_less(w, vec_real(w, kops_coarse_mean(w)), vec_abs(w, centre)));
    const vec sound = vec_or(vec_less(w, vec_real(w, d->least_squares), sums.b),
                             vec_and(hidden, vec_equal(w, sums.a, zero)));
    *doubtful = vec_not(vec_and(sound, vec_less(w, square, vec_real(w, INFINITY))));

    const vec inverse = vec_div(w, vec_real(w, 1), vec_sqrt(w, square));
    const vec factor = vec_if_less(w, zero, square, inverse, zero);
    const vec_line line = {centre, factor,
                           vec_mul(w, vec_mul(w, sums.a, vec_real(w, -d->per_term)), factor)};
    return line;
}

/* ---- Softmax --------------------------------------------------------------------------------- */

/* What exponentials are taken about. Being finite, it lets terms of -inf give 0. */
KOPS_INLINE vec vec_softmax_pivot(kops_dtype w, vec maximum) {
    return vec_max(w, vec_real(w, kops_first_reference(w)), maximum);
}

/* The line for exp(x - pivot), or for the log-softmax x - pivot. A sum of 0 gives NaN either way,
 * unless it is masked. */
KOPS_INLINE vec_line vec_softmax_line(kops_dtype w, kops_norm_kind kind, bool masked, vec pivot,
                                      vec sum) {
    const vec zero = vec_zero(), one = vec_real(w, 1);
    vec_line line = {pivot, one, zero};
    if (kind == KOPS_NORM_LOG_SOFTMAX)
        line.offset = vec_neg(w, vec_log(w, sum));
    else
        line.factor = vec_div(w, one, masked ? vec_max(w, one, sum) : sum);
    return line;
}

/* ---- Any data -------------------------------------------------------------------------------- */

/* As kops_coefficients. */
typedef struct vec_coefficients {
    vec pivot, scale, offset, factor, boost;
} vec_coefficients;

KOPS_INLINE vec_coefficients vec_coefficients_of(kops_dtype w, kops_coefficients c) {
    const vec_coefficients v = {vec_real(w, c.pivot), vec_real(w, c.scale), vec_real(w, c.offset),
                                vec_real(w, c.factor), vec_real(w, c.boost)};
    return v;
}

/* sqrt(a^2 + b^2) with no overflow or underflow on the way. NaN in a passes on. */
KOPS_INLINE vec vec_root_with(kops_dtype w, vec a, vec b) {
    a = vec_abs(w, a);
    const vec large = vec_if_less(w, a, b, b, a), small = vec_if_less(w, a, b, a, b);
    const vec ratio = vec_if_less(w, small, large, vec_div(w, small, large), vec_real(w, 1));
    return vec_mul(w, large, vec_sqrt(w, vec_add(w, vec_mul(w, ratio, ratio), vec_real(w, 1))));
}

/* The result for x. `spread` counts only if each element has its own. */
KOPS_INLINE vec vec_careful_result(kops_dtype w, const kops_normalization *task, vec x,
                                   vec_coefficients c, bool own_spread, vec spread, vec weight,
                                   vec bias) {
    const vec zero = vec_zero(), one = vec_real(w, 1), inf = vec_real(w, INFINITY);
    /* Where the difference overflows, the work goes on with half of it. */
    const vec size = vec_abs(w, vec_sub(w, x, c.pivot));
    const vec share = vec_if_less(w, size, inf, one, vec_real(w, 0.5));
    vec z = vec_sub(w, vec_mul(w, x, share), vec_mul(w, c.pivot, share));
    z = vec_sub(w, vec_mul(w, z, c.scale), vec_mul(w, c.offset, share));
    vec flat = vec_equal(w, c.scale, zero);
    if (own_spread && task->is_multiplier) {
        z = vec_mul(w, z, spread);
    } else if (own_spread) {
        const vec root = task->epsilon > 0
                             ? vec_root_with(w, spread, vec_real(w, sqrt(task->epsilon)))
                             : vec_abs(w, spread);
        flat = vec_equal(w, root, zero);
        z = vec_div(w, z, root);
    }
    z = vec_mul(w, vec_mul(w, z, c.factor), c.boost);
    z = vec_mul(w, z, vec_if_less(w, size, inf, one, vec_real(w, 2)));
    return vec_where(w, flat, bias, vec_add(w, vec_mul(w, z, weight), bias));
}

/* The power of two that brings terms of up to this size near 1. */
KOPS_INLINE double kops_unit_scale(kops_dtype work, double size) {
    const int top = kops_range_of(work).top;
    return isfinite(size) ? ldexp(1.0, (int)kops_clamp(-kops_exponent(logb(size)), -top, top)) : 1;
}

#endif
