/* The arithmetic of reductions' states, over the vector layer, for the host and GPUs alike. Lanes
 * are f64 unless a type is given. */
#ifndef KOPS_REDUCE_STATES_H
#define KOPS_REDUCE_STATES_H

#include "reduce/range.h"
#include "simd/math.h"

typedef struct vec_pair {
    vec a, b;
} vec_pair;

KOPS_INLINE vec_pair vec_pair_of(vec a, vec b) {
    const vec_pair pair = {a, b};
    return pair;
}

/* ---- Totals in two parts: a sum, and its rounding errors --------------------------------------
 */

/* Knuth's two-sum finds the error with no branch. */
KOPS_INLINE vec_pair vec_two_sum(vec_pair t, vec x) {
    const vec sum = vec_add(KOPS_F64, t.a, x), part = vec_sub(KOPS_F64, sum, t.a);
    const vec error = vec_add(KOPS_F64, vec_sub(KOPS_F64, t.a, vec_sub(KOPS_F64, sum, part)),
                              vec_sub(KOPS_F64, x, part));
    return vec_pair_of(sum, vec_add(KOPS_F64, t.b, error));
}

KOPS_INLINE vec_pair vec_merge_totals(vec_pair t, vec_pair other) {
    return vec_two_sum(vec_pair_of(t.a, vec_add(KOPS_F64, t.b, other.b)), other.a);
}

KOPS_INLINE vec vec_is_finite(vec v) {
    return vec_less(KOPS_F64, vec_abs(KOPS_F64, v), vec_real(KOPS_F64, INFINITY));
}

/* Once a total is infinite its errors are NaN, and must be left out. */
KOPS_INLINE vec vec_total_value(vec_pair t) {
    return vec_add(KOPS_F64, t.a, vec_and(vec_is_finite(t.b), t.b));
}

/* The kops_scale to try, in lanes of int64, for a total that may have overflowed. */
KOPS_INLINE vec vec_wish_of_sum(vec_pair t) {
    return vec_unless(vec_is_finite(vec_add(KOPS_F64, t.a, t.b)), vec_bits(KOPS_I64, KOPS_SHRUNK));
}

/* The same for a sum of `count` squares that may have underflowed. */
KOPS_INLINE vec vec_wish_of_squares(kops_dtype work, vec squares, vec count) {
    const vec least = vec_mul(KOPS_F64, count, vec_real(KOPS_F64, kops_tiny_square(work)));
    return vec_and(vec_less(KOPS_F64, squares, least), vec_bits(KOPS_I64, KOPS_GROWN));
}

/* ---- Moments ----------------------------------------------------------------------------------
 */

typedef struct vec_moments {
    vec count;
    vec_pair mean;    /* in two parts, since it may dwarf the spread */
    vec_pair squares; /* of the deviations from that */
} vec_moments;

/* From the sums of `count` deviations from a centre, and of their squares. */
KOPS_INLINE vec_moments vec_moments_of(vec count, vec centre, vec sum, vec squares) {
    const vec offset = vec_div(KOPS_F64, sum, vec_max(KOPS_F64, count, vec_real(KOPS_F64, 1)));
    const vec own = vec_sub(KOPS_F64, squares, vec_mul(KOPS_F64, sum, offset));
    const vec_moments m = {count, {centre, offset}, {own, vec_zero()}};
    return m;
}

/* Taking the offset's share from the squares magnifies their error. If less than this is left, the
 * terms are measured again, from the value nearest their mean, which leaves half or more. */
#define KOPS_CENTRED_SHARE 0.75

KOPS_INLINE vec vec_is_off_centre(vec_moments m, vec squares) {
    return vec_less(KOPS_F64, m.squares.a,
                    vec_mul(KOPS_F64, squares, vec_real(KOPS_F64, KOPS_CENTRED_SHARE)));
}

/* Chan's formula. Either count may be 0, if that side's other fields are too. */
KOPS_INLINE vec_moments vec_merge_moments(vec_moments m, vec_moments other) {
    const kops_dtype t = KOPS_F64;
    const vec count = vec_add(t, m.count, other.count), empty = vec_equal(t, m.count, vec_zero());
    const vec share = vec_div(t, other.count, vec_max(t, count, vec_real(t, 1)));
    const vec high = vec_where(t, empty, other.mean.a, m.mean.a);
    const vec low = vec_where(t, empty, other.mean.b, m.mean.b);
    const vec delta = vec_add(t, vec_sub(t, other.mean.a, high), vec_sub(t, other.mean.b, low));
    const vec move = vec_mul(t, delta, share);
    const vec between = vec_mul(t, vec_mul(t, move, m.count), delta);
    const vec_moments merged = {
        count, vec_two_sum(vec_pair_of(high, vec_zero()), vec_add(t, low, move)),
        vec_merge_totals(m.squares,
                         vec_pair_of(vec_add(t, other.squares.a, between), other.squares.b))};
    return merged;
}

/* NaN where the count is 0, or does not exceed ddof. */
KOPS_INLINE vec vec_variance(vec_moments m, double ddof) {
    const vec freedom = vec_sub(KOPS_F64, m.count, vec_real(KOPS_F64, ddof));
    const vec squares = vec_total_value(m.squares), zero = vec_zero();
    const vec kept = vec_unless(vec_less(KOPS_F64, squares, zero), squares);
    return vec_if_less(KOPS_F64, zero, vec_min(KOPS_F64, freedom, m.count),
                       vec_div(KOPS_F64, kept, freedom), vec_real(KOPS_F64, NAN));
}

/* The results of KOPS_REDUCE_MOMENTS or KOPS_REDUCE_SPREAD, given the terms' plain sum as well, and
 * the inverse of their scale. */
KOPS_INLINE void vec_moment_results(kops_reduce_op op, vec_moments m, vec_pair sum, double ddof,
                                    double unscale, vec *results) {
    const kops_dtype t = KOPS_F64;
    const vec unit = vec_real(t, unscale), variance = vec_variance(m, ddof);
    if (op == KOPS_REDUCE_SPREAD) {
        /* Merging makes NaN of an infinite mean, but the sum keeps it. */
        const vec finite = vec_is_finite(sum.a);
        results[0] = vec_where(t, finite, vec_mul(t, m.mean.a, unit), sum.a);
        results[1] = vec_and(finite, vec_mul(t, m.mean.b, unit));
        results[2] = vec_mul(t, vec_sqrt(t, variance), unit);
    } else {
        results[0] = vec_mul(t, vec_div(t, vec_total_value(sum), m.count), unit);
        results[1] = vec_mul(t, vec_mul(t, variance, unit), unit), results[2] = vec_zero();
    }
}

KOPS_INLINE vec vec_wish_of_moments(kops_dtype work, vec_moments m, vec_pair sum) {
    const vec shrink = vec_or(vec_wish_of_sum(sum), vec_wish_of_sum(m.squares));
    const vec fine =
        vec_less(KOPS_F64, vec_abs(KOPS_F64, m.mean.a), vec_real(KOPS_F64, kops_coarse_mean(work)));
    const vec grow = vec_and(fine, vec_wish_of_squares(work, m.squares.a, m.count));
    return vec_where(KOPS_I64, vec_equal(KOPS_I64, shrink, vec_zero()), grow, shrink);
}

/* ---- Sums of exponentials ---------------------------------------------------------------------
 */

/* The reference is a term within 1 of the maximum. Since it rises only in steps of 1 or more, the
 * errors of rescaling the sum die away, even if the terms rise for ever. */
typedef struct vec_exponentials {
    vec_pair sum; /* of exp(x - reference) */
    vec reference, maximum;
} vec_exponentials;

/* The reference before any term: finite, so that terms of -inf give 0. */
KOPS_INLINE double kops_first_reference(kops_dtype work) {
    return work == KOPS_F32 ? -0x1.fffffep127 : -0x1.fffffffffffffp1023;
}

KOPS_INLINE vec_pair vec_rescale(vec_pair sum, vec from, vec to) {
    const vec factor = vec_exp(KOPS_F64, vec_sub(KOPS_F64, from, to));
    return vec_pair_of(vec_mul(KOPS_F64, sum.a, factor), vec_mul(KOPS_F64, sum.b, factor));
}

/* Makes ready for terms of up to `top`. */
KOPS_INLINE vec_exponentials vec_raise(vec_exponentials e, vec top) {
    const vec rises =
        vec_less(KOPS_F64, vec_add(KOPS_F64, e.reference, vec_real(KOPS_F64, 1)), top);
    const vec reference = vec_where(KOPS_F64, rises, top, e.reference);
    if (vec_any(vec_unless(vec_equal(KOPS_F64, e.sum.a, vec_zero()), rises)))
        e.sum = vec_rescale(e.sum, e.reference, reference);
    e.reference = reference;
    e.maximum = vec_maximum(KOPS_F64, e.maximum, top);
    return e;
}

KOPS_INLINE vec_exponentials vec_merge_exponentials(vec_exponentials e, vec_exponentials other) {
    e = vec_raise(e, other.maximum);
    e.sum = vec_merge_totals(e.sum, vec_rescale(other.sum, other.reference, e.reference));
    return e;
}

KOPS_INLINE vec vec_logsumexp(vec_exponentials e) {
    const vec result = vec_add(KOPS_F64, e.reference, vec_log(KOPS_F64, vec_total_value(e.sum)));
    return vec_where(KOPS_F64, vec_is_finite(e.maximum), result, e.maximum);
}

/* The sum of exp(x - maximum). */
KOPS_INLINE vec vec_softmax_sum(vec_exponentials e) {
    const vec sum = vec_total_value(vec_rescale(e.sum, e.reference, e.maximum));
    return vec_where(KOPS_F64, vec_is_finite(e.maximum), sum, vec_real(KOPS_F64, NAN));
}

/* ---- Products, as a mantissa and an exponent in f64 ------------------------------------------ */

/* Gives x's mantissa, and adds its exponent to another. Zero, infinities and NaN stay. */
KOPS_INLINE vec vec_split_off(vec x, vec *exponent, bool may_be_subnormal) {
    const kops_dtype t = KOPS_F64;
    if (may_be_subnormal) {
        const vec tiny = vec_less(t, vec_abs(t, x), vec_real(t, 0x1p-1022));
        x = vec_mul(t, x, vec_where(t, tiny, vec_real(t, 0x1p64), vec_real(t, 1)));
        *exponent = vec_sub(t, *exponent, vec_and(tiny, vec_real(t, 64)));
    }
    const vec inf = vec_real(t, INFINITY), field = vec_and(x, inf);
    const vec biased = vec_or(vec_shift_right(t, field, 52), vec_rounder(t, 0));
    *exponent = vec_add(t, *exponent, vec_sub(t, biased, vec_rounder(t, 1023)));
    const vec ordinary = vec_and(vec_less(t, vec_zero(), field), vec_less(t, field, inf));
    return vec_where(t, ordinary, vec_or(vec_unless(inf, x), vec_real(t, 1)), x);
}

typedef vec_pair vec_product;

KOPS_INLINE vec_product vec_product_of_nothing(void) {
    return vec_pair_of(vec_real(KOPS_F64, 1), vec_zero());
}

KOPS_INLINE vec_product vec_merge_products(vec_product p, vec_product q) {
    vec exponent = vec_add(KOPS_F64, p.b, q.b);
    const vec mantissa = vec_split_off(vec_mul(KOPS_F64, p.a, q.a), &exponent, false);
    return vec_pair_of(mantissa, exponent);
}

KOPS_INLINE vec vec_product_value(vec mantissa, vec exponent) {
    const vec limit = vec_real(KOPS_F64, 1100); /* past this, the value is 0 or infinite */
    return vec_ldexp(KOPS_F64, mantissa, vec_limit(KOPS_F64, exponent, limit));
}

/* ---- Indices: pairs of a value of some type, and its position as an integer as wide -----------
 */

/* Whether a is greater than b, where NaN is the greatest. */
KOPS_INLINE vec vec_beats(kops_dtype type, vec a, vec b) {
    if (!kops_is_floating(type)) return vec_less(type, b, a);
    return vec_unless(vec_less_equal(type, a, b), vec_equal(type, b, b));
}

KOPS_INLINE vec_pair vec_pair_where(kops_dtype type, vec mask, vec_pair set, vec_pair clear) {
    return vec_pair_of(vec_where(type, mask, set.a, clear.a),
                       vec_where(type, mask, set.b, clear.b));
}

/* The greater value, or of equal ones the first. */
KOPS_INLINE vec_pair vec_winner(kops_dtype type, vec_pair p, vec_pair q) {
    const vec earlier = vec_less(kops_size(type) == 8 ? KOPS_I64 : KOPS_I32, q.b, p.b);
    const vec wins =
        vec_or(vec_beats(type, q.a, p.a), vec_unless(vec_beats(type, p.a, q.a), earlier));
    return vec_pair_where(type, wins, q, p);
}

#endif
