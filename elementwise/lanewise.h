/* What each operation does to a vector, where the vector layer has no function for all of it. Both
 * back ends compile this. Integer lanes may be narrower than int64: they then hold the inputs'
 * values, and the result must be right in as many low bits as they have. */
#ifndef KOPS_ELEMENTWISE_LANEWISE_H
#define KOPS_ELEMENTWISE_LANEWISE_H

#include "elementwise/operations.h"
#include "simd/math.h"

/* ---- Tests, which give masks ----------------------------------------------------------------- */

KOPS_INLINE vec lane_not(kops_dtype type, vec x) {
    return vec_equal(type, x, vec_zero());
}

KOPS_INLINE vec lane_ne(kops_dtype type, vec a, vec b) {
    return vec_not(vec_equal(type, a, b));
}

KOPS_INLINE vec lane_gt(kops_dtype type, vec a, vec b) {
    return vec_less(type, b, a);
}

KOPS_INLINE vec lane_ge(kops_dtype type, vec a, vec b) {
    return vec_less_equal(type, b, a);
}

KOPS_INLINE vec lane_and(kops_dtype type, vec a, vec b) {
    return vec_not(vec_or(lane_not(type, a), lane_not(type, b)));
}

KOPS_INLINE vec lane_or(kops_dtype type, vec a, vec b) {
    return vec_not(vec_and(lane_not(type, a), lane_not(type, b)));
}

KOPS_INLINE vec lane_isfinite(kops_dtype type, vec x) {
    if (!kops_is_floating(type)) return vec_bits(type, UINT64_MAX);
    return vec_less(type, vec_abs(type, x), vec_real(type, INFINITY));
}

KOPS_INLINE vec lane_one(kops_dtype type) {
    return kops_is_floating(type) ? vec_real(type, 1) : vec_bits(type, 1);
}

/* The value of what an operation's function gave. */
KOPS_INLINE vec lane_value(kops_dtype type, unsigned traits, vec result) {
    return traits & KOPS_TESTS ? vec_and(result, lane_one(type)) : result;
}

/* ---- Signs and order ------------------------------------------------------------------------- */

KOPS_INLINE vec lane_neg(kops_dtype type, vec x) {
    return kops_is_floating(type) ? vec_neg(type, x) : vec_sub(type, vec_zero(), x);
}

KOPS_INLINE vec lane_abs(kops_dtype type, vec x) {
    if (kops_is_floating(type)) return vec_abs(type, x);
    const vec negative = vec_less(type, x, vec_zero());
    return vec_sub(type, vec_xor(x, negative), negative);
}

KOPS_INLINE vec lane_sign(kops_dtype type, vec x) {
    if (!kops_is_floating(type))
        return vec_sub(type, vec_less(type, x, vec_zero()), vec_less(type, vec_zero(), x));
    return vec_if_less(type, vec_zero(), vec_abs(type, x), vec_copysign(type, lane_one(type), x),
                       x);
}

KOPS_INLINE vec lane_clamp(kops_dtype type, vec x, vec low, vec high) {
    return vec_minimum(type, vec_maximum(type, x, low), high);
}

KOPS_INLINE vec lane_number_or(kops_dtype type, vec x, vec other) {
    return vec_select(vec_equal(type, x, x), x, other);
}

KOPS_INLINE vec lane_fmin(kops_dtype type, vec a, vec b) {
    return vec_minimum(type, lane_number_or(type, a, b), lane_number_or(type, b, a));
}

KOPS_INLINE vec lane_fmax(kops_dtype type, vec a, vec b) {
    return vec_maximum(type, lane_number_or(type, a, b), lane_number_or(type, b, a));
}

KOPS_INLINE vec lane_relu(kops_dtype type, vec x) {
    return vec_unless(vec_less_equal(type, x, vec_zero()), x);
}

KOPS_INLINE vec lane_where(kops_dtype type, vec condition, vec a, vec b) {
    return vec_where(type, lane_not(type, condition), b, a);
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

KOPS_INLINE vec lane_copy(kops_dtype type, vec x) {
    (void)type;
    return x;
}

KOPS_INLINE vec lane_square(kops_dtype type, vec x) {
    return vec_mul(type, x, x);
}

/* Two steps of a formula in one, and so with two roundings. */
KOPS_INLINE vec lane_add_product(kops_dtype type, vec a, vec b, vec c) {
    return vec_add(type, a, vec_mul(type, b, c));
}

KOPS_INLINE vec lane_sub_product(kops_dtype type, vec a, vec b, vec c) {
    return vec_sub(type, a, vec_mul(type, b, c));
}

#define LANE_ROUNDING(name)                                      \
    KOPS_INLINE vec lane_##name(kops_dtype type, vec x) {        \
        return kops_is_floating(type) ? vec_##name(type, x) : x; \
    }
LANE_ROUNDING(floor)
LANE_ROUNDING(ceil)
LANE_ROUNDING(trunc)
LANE_ROUNDING(rint)

/* An int64 less than 1 away from a / b, where b is not 0. */
KOPS_INLINE vec lane_near_quotient(vec a, vec b) {
    const vec bias = vec_bits(KOPS_I64, (uint64_t)1 << 50);
    const vec biased = vec_or(vec_add(KOPS_I64, a, bias), vec_add(KOPS_I64, b, bias));
    const vec high = vec_and(biased, vec_bits(KOPS_I64, UINT64_MAX << 51));
    if (KOPS_UNLIKELY(vec_any(lane_ne(KOPS_I64, high, vec_zero())))) {
        const vec traps = vec_equal(KOPS_I64, b, vec_bits(KOPS_I64, UINT64_MAX));
        return vec_select(traps, lane_neg(KOPS_I64, a),
                          vec_quotient(a, vec_select(traps, lane_one(KOPS_I64), b)));
    }
    /* Small integers divide as f64, whole vectors at a time. Near this number, the f64 values and
     * their bit patterns both count in ones. */
    const vec grid = vec_real(KOPS_F64, 0x1.8p52);
    const vec quotient = vec_div(KOPS_F64, vec_sub(KOPS_F64, vec_add(KOPS_I64, a, grid), grid),
                                 vec_sub(KOPS_F64, vec_add(KOPS_I64, b, grid), grid));
    return vec_sub(KOPS_I64, vec_add(KOPS_F64, quotient, grid), grid);
}

/* The floor of a / b in int64 lanes, or its remainder. A divisor of 0 gives 0. */
KOPS_INLINE vec lane_divide(vec a, vec b, bool remainder) {
    const vec by_zero = lane_not(KOPS_I64, b);
    b = vec_sub(KOPS_I64, b, by_zero);
    const vec quotient = lane_near_quotient(a, b);
    const vec rest = vec_sub(KOPS_I64, a, vec_mul(KOPS_I64, quotient, b));
    const vec too_high =
        vec_unless(lane_not(KOPS_I64, rest), vec_less(KOPS_I64, vec_xor(rest, b), vec_zero()));
    return remainder ? vec_add(KOPS_I64, rest, vec_and(too_high, b))
                     : vec_unless(by_zero, vec_add(KOPS_I64, quotient, too_high));
}

KOPS_INLINE vec lane_floor_div(kops_dtype type, vec a, vec b) {
    return kops_is_floating(type) ? vec_floor_div(type, a, b) : lane_divide(a, b, false);
}

KOPS_INLINE vec lane_mod(kops_dtype type, vec a, vec b) {
    return kops_is_floating(type) ? vec_mod(type, a, b) : lane_divide(a, b, true);
}

/* ---- Bits ------------------------------------------------------------------------------------ */

KOPS_INLINE vec lane_bit_not(kops_dtype type, vec x) {
    (void)type;
    return vec_not(x);
}

#define LANE_BITS(name)                                              \
    KOPS_INLINE vec lane_bit_##name(kops_dtype type, vec a, vec b) { \
        (void)type;                                                  \
        return vec_##name(a, b);                                     \
    }
LANE_BITS(and)
LANE_BITS(or)
LANE_BITS(xor)

KOPS_INLINE vec lane_shift_within(kops_dtype type, vec x, vec count, bool left) {
    return left ? vec_shift_left_by(type, x, count) : vec_shift_right_by(type, x, count);
}

KOPS_INLINE vec lane_shift(kops_dtype type, vec x, vec count, bool left) {
    const int bits = 8 * (int)kops_size(type);
    const vec last = vec_bits(type, (uint64_t)bits - 1);
    const vec within = lane_not(type, vec_unless(last, count));
    const vec outside = left ? vec_zero() : vec_less(type, x, vec_zero());
    if (bits >= 32)
        return vec_where(type, within, lane_shift_within(type, x, vec_and(count, last), left),
                         outside);
    /* Few processors shift narrow lanes each by its own count, but all shift them by a constant. */
    KOPS_UNROLL
    for (int place = 1; place < bits; place *= 2) {
        const vec by = vec_bits(type, (uint64_t)place);
        x = lane_where(type, vec_and(count, by), lane_shift_within(type, x, by, left), x);
    }
    return vec_where(type, within, x, outside);
}

KOPS_INLINE vec lane_shift_left(kops_dtype type, vec x, vec count) {
    return lane_shift(type, x, count, true);
}

KOPS_INLINE vec lane_shift_right(kops_dtype type, vec x, vec count) {
    return lane_shift(type, x, count, false);
}

#endif
