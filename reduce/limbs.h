/* Exact sums in three f64 limbs a lane, for the host's kernels and for GPUs. That is enough for
 * most data. Each addition says what it could not take, which then goes to a wide accumulator. */
#ifndef KOPS_REDUCE_LIMBS_H
#define KOPS_REDUCE_LIMBS_H

#include "reduce/passes.h"
#include "simd/real.h"

/* Each limb collects the rounding errors of the one before. They start as +0, and stay finite. */
typedef struct vec_limbs {
    vec limb[KOPS_LIMBS];
} vec_limbs;

/* Adds x to a sum, and gives the rounding error: Knuth's two-sum. Overflow makes it NaN. */
KOPS_INLINE vec vec_absorb(vec *sum, vec x) {
    const vec old = *sum;
    *sum = vec_add(KOPS_F64, old, x);
    const vec part = vec_sub(KOPS_F64, *sum, old);
    return vec_add(KOPS_F64, vec_sub(KOPS_F64, old, vec_sub(KOPS_F64, *sum, part)),
                   vec_sub(KOPS_F64, x, part));
}

/* Adds x through limbs `first` to `end` - 1, and gives what is left of it. Leftovers may be joined
 * with vec_or, and vec_any_left then tests them all. */
KOPS_INLINE vec vec_limbs_add(vec_limbs *s, vec x, int first, int end) {
    KOPS_UNROLL
    for (int i = first; i < end; i++) x = vec_absorb(&s->limb[i], x);
    return x;
}

KOPS_INLINE vec vec_is_nonzero(vec x) {
    return vec_not(vec_equal(KOPS_F64, x, vec_zero()));
}

KOPS_INLINE bool vec_any_left(vec left) {
    return vec_any(vec_is_nonzero(left));
}

KOPS_INLINE vec vec_is_bounded(vec x) {
    return vec_less(KOPS_F64, vec_abs(KOPS_F64, x), vec_real(KOPS_F64, INFINITY));
}

/* The leading 26 bits of x, by Veltkamp's split. */
KOPS_INLINE vec vec_leading_half(vec x) {
    const vec scaled = vec_mul(KOPS_F64, x, vec_real(KOPS_F64, 0x1p27 + 1));
    return vec_sub(KOPS_F64, scaled, vec_sub(KOPS_F64, scaled, x));
}

/* a * b less its rounded value. It is exact or not finite, if that is KOPS_LEAST_PRODUCT or more.
 */
KOPS_INLINE vec vec_product_error(vec a, vec b, vec product) {
    const kops_dtype t = KOPS_F64;
    const vec minus = vec_neg(t, product);
    if (VEC_HAS_FMA) return vec_fma(t, a, b, minus);
    /* Dekker's four partial products cost less than one call of fma. */
    const vec a1 = vec_leading_half(a), a2 = vec_sub(t, a, a1);
    const vec b1 = vec_leading_half(b), b2 = vec_sub(t, b, b1);
    vec error = vec_add(t, minus, vec_mul(t, a1, b1));
    error = vec_add(t, vec_add(t, error, vec_mul(t, a1, b2)), vec_mul(t, a2, b1));
    return vec_add(t, error, vec_mul(t, a2, b2));
}

#define KOPS_LEAST_PRODUCT 0x1p-960

/* A leftover wherever a * b may have lost bits to underflow. */
KOPS_INLINE vec vec_product_underflow(vec a, vec b, vec product) {
    const kops_dtype t = KOPS_F64;
    return vec_and(vec_less(t, vec_abs(t, product), vec_real(t, KOPS_LEAST_PRODUCT)),
                   vec_min(t, vec_abs(t, a), vec_abs(t, b)));
}

/* Adds a * b, and gives a leftover. */
KOPS_INLINE vec vec_limbs_add_product(vec_limbs *s, vec a, vec b) {
    const vec product = vec_mul(KOPS_F64, a, b);
    const vec left =
        vec_or(vec_product_underflow(a, b, product), vec_limbs_add(s, product, 0, KOPS_LIMBS));
    return vec_or(left, vec_limbs_add(s, vec_product_error(a, b, product), 1, KOPS_LIMBS));
}

/* a + b, rounded to odd. */
KOPS_INLINE vec vec_add_to_odd(vec a, vec b) {
    const vec error = vec_absorb(&a, b);
    const vec odd = vec_and(vec_is_nonzero(error), vec_bits(KOPS_I64, 1));
    const vec too_large = vec_shift_right(KOPS_F64, vec_xor(a, error), 63);
    return vec_or(vec_sub(KOPS_I64, a, vec_and(too_large, odd)), odd);
}

/* The sum of the limbs with one rounding, by Boldo and Melquiond's method. `overflow` is set where
 * that fails, and only a wide accumulator can tell. */
KOPS_INLINE vec vec_limbs_round(vec_limbs s, bool to_odd, vec *overflow) {
    const vec least = vec_absorb(&s.limb[1], s.limb[2]);
    const vec middle = vec_absorb(&s.limb[0], s.limb[1]);
    const vec tail = vec_add_to_odd(middle, least);
    const vec check = vec_add(KOPS_F64, s.limb[0], vec_add(KOPS_F64, middle, least));
    *overflow = vec_not(vec_less(KOPS_F64, vec_abs(KOPS_F64, check), vec_real(KOPS_F64, 0x1p1023)));
    return to_odd ? vec_add_to_odd(s.limb[0], tail) : vec_add(KOPS_F64, s.limb[0], tail);
}

#endif
