/* The portable target's fused multiply-add. On a processor without one, libm's takes about 70 ns a
 * lane, and a function such as exp makes a dozen calls. These give the same bits from plain
 * arithmetic on whole vectors. */
#ifndef KOPS_SIMD_FUSED_H
#define KOPS_SIMD_FUSED_H

#include "simd/lanes.h"

#if defined(FP_FAST_FMA) && defined(FP_FAST_FMAF)
enum { FUSED_IN_HARDWARE = 1 };
#else
enum { FUSED_IN_HARDWARE = 0 };
#endif

/* What rounding took from sum = a + b. */
KOPS_INLINE vec_f64 fused_lost(vec_f64 a, vec_f64 b, vec_f64 sum) {
    const vec_f64 b_taken = sum - a;
    return (a - (sum - b_taken)) + (b - b_taken);
}

KOPS_INLINE vec_f64 fused_abs(vec_f64 x) {
    return (vec_f64)((vec_u64)x & INT64_MAX);
}

/* The product is exact in f64. An inexact sum is cut toward zero and made odd, after which
 * rounding to f32 acts as a single rounding would. */
KOPS_INLINE vec_f64 fused_to_odd(vec_f64 a, vec_f64 b, vec_f64 c) {
    const vec_f64 product = a * b, sum = product + c, lost = fused_lost(product, c, sum);
    const vec_u64 inexact = (vec_u64)(fused_abs(lost) > 0) >> 63;
    const vec_u64 too_far = ((vec_u64)sum ^ (vec_u64)lost) >> 63 & inexact;
    return (vec_f64)(((vec_u64)sum - too_far) | inexact);
}

static __attribute__((noinline, const, unused)) vec_f32 fused_f32(vec_f32 a, vec_f32 b, vec_f32 c) {
    typedef union {
        double all __attribute__((vector_size(2 * VEC_BYTES)));
        vec_f64 half[2];
    } widened;
#define FUSED_WIDEN(v) {__builtin_convertvector(v, __typeof__(x.all))}
    widened x = FUSED_WIDEN(a);
    const widened y = FUSED_WIDEN(b), z = FUSED_WIDEN(c);
    x.half[0] = fused_to_odd(x.half[0], y.half[0], z.half[0]);
    x.half[1] = fused_to_odd(x.half[1], y.half[1], z.half[1]);
    return __builtin_convertvector(x.all, vec_f32);
}

/* The leading 26 bits, whose products are exact. */
KOPS_INLINE vec_f64 fused_high_half(vec_f64 x) {
    return (vec_f64)(((vec_u64)x + (1 << 26)) & ~(((uint64_t)1 << 27) - 1));
}

/* Dekker's exact product and an exact sum leave the result as three numbers. Adding the two small
 * ones first misleads the last rounding only if it rounds them onto a tie, and then their sum has
 * at most two bits. Such lanes go to libm, as do those that overflow or might underflow. */
static __attribute__((noinline, const, unused)) vec_f64 fused_f64(vec_f64 a, vec_f64 b, vec_f64 c) {
    const vec_f64 a1 = fused_high_half(a), a0 = a - a1, b1 = fused_high_half(b), b0 = b - b1;
    const vec_f64 product = a * b, sum = product + c;
    const vec_f64 first = a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0;
    const vec_f64 second = fused_lost(product, c, sum), rest = first + second;
    /* Subtracting +0 keeps the sign of a zero sum. */
    vec_f64 result = sum - (0 - rest);

    const vec_f64 leading = (vec_f64)((vec_u64)rest >> 51 << 51);
    const vec_i64 tie = (leading == rest) & (first != 0) & (second != 0);
    const vec_i64 tiny = (fused_abs(product) < 0x1p-960) & (a != 0) & (b != 0);
    const vec_i64 doubtful = tie | tiny | ~(fused_abs(result) < INFINITY);
    for (int i = 0; i < VEC_BYTES / 8; i++)
        if (KOPS_UNLIKELY(doubtful[i])) result[i] = fma(a[i], b[i], c[i]);
    return result;
}

#endif
