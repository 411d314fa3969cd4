/* Exponentials. Each writes x as n ln 2 + r, with n whole and |r| at most ln 2 / 2. */
#ifndef KOPS_SIMD_EXP_H
#define KOPS_SIMD_EXP_H

#include "simd/polynomials.h"
#include "simd/real.h"

/* Results below the normal range are built this many binades higher, and rounded on the way down.
 */
enum { EXP_HEADROOM = 64 };
#define EXP_LOWERED 0x1p-64

VEC_POLYNOMIAL(exp_series, FIT_EXP, 1)
VEC_POLYNOMIAL(exp_series_lowered, FIT_EXP, EXP_LOWERED)
VEC_POLYNOMIAL(exp_tail_series, FIT_EXP_TAIL, 1)

typedef struct exp_reduced {
    vec n;
    vec field; /* the exponent field of 2^(n + EXP_HEADROOM), in the low bits */
    vec high;  /* x less the most of n ln 2, which is exact */
    vec r;
} exp_reduced;

KOPS_INLINE exp_reduced exp_reduce(kops_dtype type, vec x) {
    const vec rounder = vec_rounder(type, vec_exponent_bias(type) + EXP_HEADROOM);
    exp_reduced p;
    p.field = vec_fused(type, x, VEC_CONSTANT(type, FIT_LOG2_E), rounder);
    p.n = vec_sub(type, p.field, rounder);
    p.high = vec_fused_sub(type, p.n, VEC_CONSTANT(type, FIT_LN2_HIGH), x);
    p.r = vec_fused_sub(type, p.n, VEC_CONSTANT(type, FIT_LN2_LOW), p.high);
    return p;
}

/* e^(high + low) - 1 - high, where low is small. Adding high last spares it a rounding. */
KOPS_INLINE vec exp_tail(kops_dtype type, vec r, vec low) {
    return vec_fused(type, vec_mul(type, r, r), exp_tail_series(type, r), low);
}

/* Past this, e^x is infinite and e^-x is 0. */
KOPS_INLINE vec exp_range(kops_dtype type) {
    return vec_typed(type, 110, 753);
}

KOPS_INLINE vec vec_exp(kops_dtype type, vec x) {
    const exp_reduced p = exp_reduce(type, vec_limit(type, x, exp_range(type)));
    return vec_ldexp(type, exp_series(type, p.r), p.n);
}

/* Here the field is 0, so that nothing smaller costs a slow underflow. */
KOPS_INLINE vec exp_least(kops_dtype type) {
    return vec_real(type, -FIT_LN2_F64 * (vec_exponent_bias(type) + EXP_HEADROOM));
}

/* The same bits as vec_exp at less cost, for x that is at most 0 or is NaN. It holds up to 40. */
KOPS_INLINE vec vec_exp_nonpositive(kops_dtype type, vec x) {
    const exp_reduced p = exp_reduce(type, vec_max(type, exp_least(type), x));
    return vec_mul(type, exp_series_lowered(type, p.r), vec_from_exponent(type, p.field));
}

/* 2^n (e^r - 2^-n), summed from the large terms, whose sum is exact where they cancel. */
KOPS_INLINE vec vec_expm1(kops_dtype type, vec x) {
    const vec flat = vec_typed(type, -20, -40); /* below this the result is -1 */
    const exp_reduced p = exp_reduce(type, vec_min(type, exp_range(type), vec_max(type, flat, x)));
    const vec low = vec_mul(type, p.n, vec_neg(type, VEC_CONSTANT(type, FIT_LN2_LOW)));
    const vec step = vec_power_of_two(type, vec_neg(type, vec_min(type, vec_real(type, 64), p.n)));
    const vec head = vec_add(type, vec_sub(type, vec_real(type, 1), step), p.high);
    const vec y = vec_ldexp(type, vec_add(type, head, exp_tail(type, p.r, low)), p.n);
    return vec_or(y, vec_sign_bit(type, x));
}

#endif
