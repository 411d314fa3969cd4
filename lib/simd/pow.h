/* x^y as e^(y log x). The exponent reaches 745, so the logarithm needs ten more bits than the type
 * has, and is carried as a sum of two numbers. */
#ifndef KOPS_SIMD_POW_H
#define KOPS_SIMD_POW_H

#include "simd/exp.h"

VEC_POLYNOMIAL(pow_series, FIT_POW, 1)

typedef struct pow_pair {
    vec high, low;
} pow_pair;

/* Exact, where a is 0 or at least as large as b. */
KOPS_INLINE pow_pair pow_sum(kops_dtype type, vec a, vec b) {
    const vec high = vec_add(type, a, b);
    const pow_pair sum = {high, vec_add(type, vec_sub(type, a, high), b)};
    return sum;
}

KOPS_INLINE pow_pair pow_product(kops_dtype type, vec a, vec b) {
    const vec high = vec_mul(type, a, b);
    const pow_pair product = {high, vec_fused(type, a, b, vec_neg(type, high))};
    return product;
}

/* s = f / (2 + f), and what its rounding lost. The difference f - 2s is exact. */
KOPS_INLINE pow_pair pow_ratio(kops_dtype type, vec f) {
    const vec inverse = vec_div(type, vec_real(type, 1), vec_add(type, f, vec_real(type, 2)));
    const vec s = vec_mul(type, f, inverse);
    const vec rest = vec_fused_sub(type, s, f, vec_fused_sub(type, s, vec_real(type, 2), f));
    const pow_pair ratio = {s, vec_mul(type, rest, inverse)};
    return ratio;
}

/* Half of log x: e ln 2 / 2 + s + s^3 / 3 + s^5 P(s^2), with x = 2^e (1 + s) / (1 - s). The low
 * part holds that last term, and so is up to 1 / 3000 of the high one. */
KOPS_INLINE pow_pair pow_half_log(kops_dtype type, vec x) {
    vec e;
    const vec f = vec_sub(type, vec_frexp(type, x, &e), vec_real(type, 1));
    const pow_pair s = pow_ratio(type, f), z = pow_product(type, s.high, s.high);
    const pow_pair cube = pow_product(type, s.high, z.high);
    const vec third = VEC_CONSTANT(type, FIT_THIRD_HIGH);
    const vec octaves =
        vec_mul(type, e, vec_typed(type, FIT_LN2_HIGH_F32 / 2, FIT_LN2_HIGH_F64 / 2));
    const pow_pair first = pow_sum(type, octaves, s.high);
    const vec high = vec_fused(type, cube.high, third, first.high);

    /* The small terms. The slope of atanh at s is 1 + z + z^2 + ... */
    vec low = vec_fused(type, e, vec_typed(type, FIT_LN2_LOW_F32 / 2, FIT_LN2_LOW_F64 / 2),
                        vec_add(type, first.low, s.low));
    low = vec_fused(type, s.low, vec_fused(type, z.high, z.high, z.high), low);
    low = vec_fused(type, vec_fused(type, s.high, z.low, cube.low), third, low);
    low = vec_add(type, low, vec_fused(type, cube.high, third, vec_sub(type, first.high, high)));
    const vec series =
        vec_fused(type, z.high, pow_series(type, z.high), VEC_CONSTANT(type, FIT_THIRD_LOW));
    const pow_pair log = {high, vec_fused(type, cube.high, series, low)};
    return log;
}

/* e^(high + low), for a high part within exp_range. */
KOPS_INLINE vec pow_exp(kops_dtype type, pow_pair power) {
    const vec n = exp_reduce(type, vec_add(type, power.high, power.low)).n;
    const vec high = vec_fused_sub(type, n, VEC_CONSTANT(type, FIT_LN2_HIGH), power.high);
    const vec low = vec_fused_sub(type, n, VEC_CONSTANT(type, FIT_LN2_LOW), power.low);
    const vec tail = exp_tail(type, vec_add(type, high, low), low);
    return vec_ldexp(type, vec_add(type, vec_real(type, 1), vec_add(type, high, tail)), n);
}

/* Mends the result for |x| where y log |x| is out of range, and then as C's Annex F says. */
KOPS_INLINE vec pow_special(kops_dtype type, vec x, vec y, vec power, vec result) {
    const vec zero = vec_zero(), one = vec_real(type, 1), inf = vec_real(type, INFINITY);
    const vec size = vec_abs(type, x), end = vec_and(vec_less(type, zero, power), inf);
    result =
        vec_where(type, vec_less_equal(type, exp_range(type), vec_abs(type, power)), end, result);
    result =
        vec_where(type, vec_and(vec_equal(type, size, one), vec_equal(type, y, y)), one, result);

    const vec half = vec_mul(type, y, vec_real(type, 0.5));
    const vec whole = vec_equal(type, vec_rint(type, y), y);
    const vec odd = vec_unless(vec_equal(type, vec_rint(type, half), half), whole);
    result = vec_or(result, vec_and(odd, vec_sign_bit(type, x)));
    /* A set mask is a NaN. */
    result = vec_or(result,
                    vec_unless(vec_or(whole, vec_equal(type, size, inf)), vec_less(type, x, zero)));
    return vec_where(type, vec_or(vec_equal(type, x, one), vec_equal(type, y, zero)), one, result);
}

KOPS_INLINE vec vec_pow(kops_dtype type, vec x, vec y) {
    const pow_pair log = pow_half_log(type, vec_abs(type, x));
    const vec twice = vec_add(type, y, y);
    pow_pair power = pow_product(type, twice, log.high);
    power.low = vec_fused(type, twice, log.low, power.low);
    const vec result = pow_exp(type, power);
    /* One comparison finds a power that is too large or NaN, and a negative x. */
    const vec limit = vec_or(exp_range(type), vec_sign_bit(type, x));
    if (vec_all_less(type, vec_abs(type, power.high), limit)) return result;
    return pow_special(type, x, y, power.high, result);
}

#endif
