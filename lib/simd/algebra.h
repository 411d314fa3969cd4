/* The functions that take only arithmetic and square roots. */
#ifndef KOPS_SIMD_ALGEBRA_H
#define KOPS_SIMD_ALGEBRA_H

#include "simd/real.h"

#include <float.h>

KOPS_INLINE vec vec_reciprocal(kops_dtype type, vec x) {
    return vec_div(type, vec_real(type, 1), x);
}

KOPS_INLINE vec vec_rsqrt(kops_dtype type, vec x) {
    return vec_reciprocal(type, vec_sqrt(type, x));
}

/* Scales by the larger side's power of two, which is kept where its inverse is normal too. */
KOPS_INLINE vec vec_hypot(kops_dtype type, vec x, vec y) {
    const vec inf = vec_real(type, INFINITY);
    vec up = vec_max(type, vec_and(x, inf), vec_and(y, inf));
    up = vec_min(type, vec_typed(type, 0x1p126, 0x1p1022),
                 vec_max(type, vec_typed(type, FLT_MIN, DBL_MIN), up));
    const vec down = vec_sub_bits(type, vec_typed(type, 0x1p127, 0x1p1023), up);
    const vec a = vec_mul(type, x, down), b = vec_mul(type, y, down);
    /* The larger square goes in unrounded, so the order of the sides does not matter. */
    const vec first = vec_less(type, vec_abs(type, a), vec_abs(type, b));
    const vec small = vec_where(type, first, a, b), large = vec_where(type, first, b, a);
    const vec root = vec_sqrt(type, vec_fused(type, large, large, vec_mul(type, small, small)));
    /* An infinite side outweighs even NaN. */
    const vec endless =
        vec_or(vec_equal(type, vec_abs(type, x), inf), vec_equal(type, vec_abs(type, y), inf));
    return vec_where(type, endless, inf, vec_mul(type, root, up));
}

/* (a - c a) + c b, which cannot overflow between the ends. An infinite a needs the product. */
KOPS_INLINE vec vec_lerp(kops_dtype type, vec a, vec b, vec c) {
    const vec one = vec_real(type, 1);
    const vec kept =
        vec_if_less(type, vec_abs(type, a), vec_real(type, INFINITY), vec_fused_sub(type, c, a, a),
                    vec_mul(type, a, vec_sub(type, one, c)));
    const vec y = vec_where(type, vec_equal(type, c, one), b, vec_fused(type, c, b, kept));
    return vec_where(type, vec_equal(type, c, vec_zero()), a, y);
}

/* ---- Division with a remainder that has the divisor's sign ----------------------------------- */

/* a - q b with one rounding, also for an infinite b and a q of 0. */
KOPS_INLINE vec algebra_rest(kops_dtype type, vec a, vec b, vec q) {
    return vec_fused_sub(type, q, vec_limit(type, b, vec_typed(type, FLT_MAX, DBL_MAX)), a);
}

/* The floor of the exact quotient: the rounded one may have reached the next whole number. As in
 * NumPy, an infinite a gives NaN unless b is 0. */
KOPS_INLINE vec vec_floor_div(kops_dtype type, vec a, vec b) {
    const vec zero = vec_zero(), q = vec_floor(type, vec_div(type, a, b));
    const vec over =
        vec_less(type, vec_xor(algebra_rest(type, a, b, q), vec_sign_bit(type, b)), zero);
    const vec invalid = vec_unless(vec_equal(type, b, zero),
                                   vec_equal(type, vec_abs(type, a), vec_real(type, INFINITY)));
    return vec_or(vec_sub(type, q, vec_and(over, vec_real(type, 1))), invalid);
}

VEC_RARE vec algebra_long_remainder(kops_dtype type, vec a, vec b) {
    vec_array x = {a};
    const vec_array y = {b};
    for (int64_t i = 0; i < vec_lanes(type); i++)
        vec_set(type, &x, i, fmod(vec_get(type, &x, i), vec_get(type, &y, i)));
    return x.all;
}

/* While the quotient's whole part is exact or one too large, so is the remainder's one step. */
KOPS_INLINE vec vec_mod(kops_dtype type, vec a, vec b) {
    const vec zero = vec_zero(), size = vec_abs(type, a), step = vec_abs(type, b);
    const vec q = vec_trunc(type, vec_div(type, size, step));
    vec r = algebra_rest(type, size, step, q);
    r = vec_if_less(type, r, zero, vec_add(type, r, step), r);
    if (KOPS_UNLIKELY(!vec_all_less(type, q, vec_typed(type, 0x1p24, 0x1p53))))
        r = algebra_long_remainder(type, size, step);
    const vec opposed = vec_less(type, vec_or(r, vec_sign_bit(type, vec_xor(a, b))), zero);
    return vec_copysign(type, vec_where(type, opposed, vec_sub(type, step, r), r), b);
}

#endif
