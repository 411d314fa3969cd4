/* Exact operations on lanes of f32 or f64: signs, choices, rounding, exponents and polynomials. */
#ifndef KOPS_SIMD_REAL_H
#define KOPS_SIMD_REAL_H

#include "simd/vec.h"

/* ---- The format ------------------------------------------------------------------------------ */

/* A constant that differs between the types. */
KOPS_INLINE vec vec_typed(kops_dtype type, double f32, double f64) {
    return vec_real(type, type == KOPS_F32 ? f32 : f64);
}

KOPS_INLINE unsigned vec_fraction_bits(kops_dtype type) {
    return type == KOPS_F32 ? 23 : 52;
}

KOPS_INLINE int vec_exponent_bias(kops_dtype type) {
    return type == KOPS_F32 ? 127 : 1023;
}

/* Adding this rounds a smaller number to a whole one, and leaves that plus `offset` in the low
 * bits as an integer. Subtracting it again gives the whole number. */
KOPS_INLINE vec vec_rounder(kops_dtype type, int offset) {
    return vec_typed(type, 0x1.8p23 + offset, 0x1.8p52 + offset);
}

/* Arithmetic on the bits of floating lanes. */
KOPS_INLINE vec vec_add_bits(kops_dtype type, vec a, vec b) {
    return type == KOPS_F32 ? (vec)((vec_u32)a + (vec_u32)b) : (vec)((vec_u64)a + (vec_u64)b);
}

KOPS_INLINE vec vec_sub_bits(kops_dtype type, vec a, vec b) {
    return type == KOPS_F32 ? (vec)((vec_u32)a - (vec_u32)b) : (vec)((vec_u64)a - (vec_u64)b);
}

/* For rare ways that go lane by lane. */
typedef union vec_array {
    vec all;
    float f32[VEC_BYTES / 4];
    double f64[VEC_BYTES / 8];
} vec_array;

KOPS_INLINE double vec_get(kops_dtype type, const vec_array *array, int64_t i) {
    return type == KOPS_F32 ? array->f32[i] : array->f64[i];
}

KOPS_INLINE void vec_set(kops_dtype type, vec_array *array, int64_t i, double x) {
    if (type == KOPS_F32)
        array->f32[i] = (float)x;
    else
        array->f64[i] = x;
}

/* ---- Signs ----------------------------------------------------------------------------------- */

/* -0 or +0. */
KOPS_INLINE vec vec_sign_bit(kops_dtype type, vec v) {
    return vec_and(v, vec_real(type, -0.0));
}

KOPS_INLINE vec vec_neg(kops_dtype type, vec v) {
    return type == KOPS_F32 ? -v : (vec) - (vec_f64)v;
}

KOPS_INLINE vec vec_copysign(kops_dtype type, vec magnitude, vec sign) {
    return vec_select(vec_real(type, -0.0), sign, magnitude);
}

#ifndef VEC_OWN_FUSED_SUB
/* c - a * b, with one rounding. */
KOPS_INLINE vec vec_fused_sub(kops_dtype type, vec a, vec b, vec c) {
    return vec_fused(type, a, vec_neg(type, b), c);
}
#endif

/* ---- Choices --------------------------------------------------------------------------------- */

#ifndef VEC_OWN_IF_LESS
/* a < b ? then : otherwise. */
KOPS_INLINE vec vec_if_less(kops_dtype type, vec a, vec b, vec then, vec otherwise) {
    return vec_where(type, vec_less(type, a, b), then, otherwise);
}

KOPS_INLINE bool vec_all_less(kops_dtype type, vec a, vec b) {
    return !vec_any(vec_not(vec_less(type, a, b)));
}
#endif

#ifndef VEC_OWN_EITHER
/* One of two constants, by the lowest bit of each lane of `index`. */
KOPS_INLINE vec vec_either(kops_dtype type, vec index, double even, double odd) {
    const vec is_odd = vec_sub_bits(type, vec_zero(), vec_and(index, vec_bits(type, 1)));
    return vec_where(type, is_odd, vec_real(type, odd), vec_real(type, even));
}
#endif

KOPS_INLINE vec vec_is_nan(kops_dtype type, vec v) {
    return vec_not(vec_equal(type, v, v));
}

/* v within -limit to limit. NaN passes on. */
KOPS_INLINE vec vec_limit(kops_dtype type, vec v, vec limit) {
    return vec_min(type, limit, vec_max(type, vec_neg(type, limit), v));
}

#ifndef VEC_OWN_EXTREME
/* The larger or the smaller of integer lanes. */
KOPS_INLINE vec vec_extreme(kops_dtype type, vec a, vec b, bool larger) {
    return vec_where(type, vec_less(type, a, b), larger ? b : a, larger ? a : b);
}
#endif

#ifndef VEC_OWN_MINIMUM
/* These two also take integer lanes. NaN passes on, and -0 is below +0. Taken both ways round, the
 * plain operations differ only where one gives NaN or the other zero. */
KOPS_INLINE vec vec_minimum(kops_dtype type, vec a, vec b) {
    if (!kops_is_floating(type)) return vec_extreme(type, a, b, false);
    return vec_or(vec_min(type, a, b), vec_min(type, b, a));
}

KOPS_INLINE vec vec_maximum(kops_dtype type, vec a, vec b) {
    if (!kops_is_floating(type)) return vec_extreme(type, a, b, true);
    const vec one = vec_max(type, a, b), other = vec_max(type, b, a);
    return vec_xor(vec_or(one, other), vec_sign_bit(type, vec_xor(one, other)));
}
#endif

/* ---- Rounding to whole numbers --------------------------------------------------------------- */

#ifndef VEC_OWN_ROUND
KOPS_INLINE vec vec_round(kops_dtype type, vec v, vec_rounding way) {
    const vec size = vec_abs(type, v), one = vec_real(type, 1);
    const vec whole_from = vec_typed(type, 0x1p23, 0x1p52);
    const vec rounded = vec_sub(type, vec_add(type, size, whole_from), whole_from);
    vec n = vec_if_less(type, size, whole_from, rounded, size);
    if (way == VEC_TOWARD_ZERO) n = vec_sub(type, n, vec_and(vec_less(type, size, n), one));
    n = vec_copysign(type, n, v);
    if (way == VEC_DOWN) n = vec_sub(type, n, vec_and(vec_less(type, v, n), one));
    if (way == VEC_UP)
        n = vec_copysign(type, vec_add(type, n, vec_and(vec_less(type, n, v), one)), v);
    return n;
}
#endif

KOPS_INLINE vec vec_floor(kops_dtype type, vec v) {
    return vec_round(type, v, VEC_DOWN);
}

KOPS_INLINE vec vec_ceil(kops_dtype type, vec v) {
    return vec_round(type, v, VEC_UP);
}

KOPS_INLINE vec vec_trunc(kops_dtype type, vec v) {
    return vec_round(type, v, VEC_TOWARD_ZERO);
}

KOPS_INLINE vec vec_rint(kops_dtype type, vec v) {
    return vec_round(type, v, VEC_NEAREST);
}

/* ---- Exponents ------------------------------------------------------------------------------- */

/* The power of two whose exponent field is in the low bits of each lane. */
KOPS_INLINE vec vec_from_exponent(kops_dtype type, vec field) {
    return vec_shift_left(type, field, vec_fraction_bits(type));
}

/* 2^n, for a whole n that makes it a normal number. */
KOPS_INLINE vec vec_power_of_two(kops_dtype type, vec n) {
    return vec_from_exponent(type, vec_add(type, n, vec_rounder(type, vec_exponent_bias(type))));
}

#ifndef VEC_OWN_LDEXP
/* x * 2^n, rounded once. n is whole, 2^(n/2) is a normal number, and x times that is one too unless
 * the result is 0 or infinite. Where n is NaN, x must be. */
KOPS_INLINE vec vec_ldexp(kops_dtype type, vec x, vec n) {
    const vec fields = vec_add(type, n, vec_rounder(type, 2 * vec_exponent_bias(type)));
    const vec half = vec_shift_right(type, fields, 1), rest = vec_sub_bits(type, fields, half);
    return vec_mul(type, vec_mul(type, x, vec_from_exponent(type, half)),
                   vec_from_exponent(type, rest));
}
#endif

#ifndef VEC_OWN_FREXP
KOPS_INLINE vec real_frexp_normal(kops_dtype type, vec x, vec *exponent) {
    /* Adding half a binade carries into the exponent field from 1.5 on. */
    const vec carried =
        vec_add_bits(type, x, vec_bits(type, 1ULL << (vec_fraction_bits(type) - 1)));
    const vec field = vec_shift_right(type, carried, vec_fraction_bits(type));
    *exponent = vec_sub(type, vec_or(field, vec_rounder(type, 0)),
                        vec_rounder(type, vec_exponent_bias(type)));
    return vec_sub_bits(type, vec_add_bits(type, x, vec_real(type, 1)),
                        vec_from_exponent(type, field));
}

/* Splits x into m * 2^exponent, with m in [0.75, 1.5). The exponent is -inf for a zero, inf for
 * inf, and NaN for NaN and below zero; m is then NaN if the exponent is, or else finite. */
KOPS_INLINE vec vec_frexp(kops_dtype type, vec x, vec *exponent) {
    const vec least = vec_typed(type, 0x1p-126, 0x1p-1022), inf = vec_real(type, INFINITY);
    const vec ordinary = vec_and(vec_less_equal(type, least, x), vec_less(type, x, inf));
    if (!KOPS_UNLIKELY(vec_any(vec_not(ordinary)))) return real_frexp_normal(type, x, exponent);

    const vec zero = vec_zero(), tiny = vec_less(type, x, least);
    const vec scaled = vec_where(type, tiny, vec_mul(type, x, vec_real(type, 0x1p64)), x);
    const vec m = real_frexp_normal(type, scaled, exponent);
    const vec invalid = vec_not(vec_less_equal(type, zero, x)); /* a set mask is a NaN */
    vec e = vec_sub(type, *exponent, vec_and(tiny, vec_real(type, 64)));
    e = vec_if_less(type, zero, x, vec_if_less(type, x, inf, e, inf), vec_neg(type, inf));
    *exponent = vec_or(e, invalid);
    return vec_or(m, invalid);
}
#endif

/* ---- Polynomials ----------------------------------------------------------------------------- */

/* c[0] + c[1] x + ..., times `scale`, which is a power of two and so changes no rounding. */
KOPS_INLINE vec vec_horner(kops_dtype type, vec x, const double *c, int count, double scale) {
    /* A long chain would leave the processor waiting, so its high terms go in pairs. The low ones
     * decide the rounding error. */
    enum { LONG = 8, LOW_TERMS = 2 };
    int i = count - 1;
    vec sum = vec_real(type, c[i--] * scale);
    if (count >= LONG) {
        const vec square = vec_mul(type, x, x);
        if ((count - LOW_TERMS) % 2 == 0)
            sum = vec_fused(type, sum, x, vec_real(type, c[i--] * scale));
        KOPS_UNROLL
        for (; i > LOW_TERMS; i -= 2) {
            const vec pair =
                vec_fused(type, vec_real(type, c[i] * scale), x, vec_real(type, c[i - 1] * scale));
            sum = vec_fused(type, sum, square, pair);
        }
    }
    KOPS_UNROLL
    for (; i >= 0; i--) sum = vec_fused(type, sum, x, vec_real(type, c[i] * scale));
    return sum;
}

/* Defines name(type, x), the polynomial of one of simd/polynomials.h's lists. */
#define VEC_POLYNOMIAL(name, list, scale)                                                  \
    KOPS_INLINE vec name(kops_dtype type, vec x) {                                         \
        static const double f32[] = {list##_F32}, f64[] = {list##_F64};                    \
        if (type == KOPS_F32) return vec_horner(KOPS_F32, x, f32, KOPS_COUNT(f32), scale); \
        return vec_horner(KOPS_F64, x, f64, KOPS_COUNT(f64), scale);                       \
    }

/* One of simd/polynomials.h's single numbers. */
#define VEC_CONSTANT(type, name) vec_typed(type, name##_F32, name##_F64)

#endif
