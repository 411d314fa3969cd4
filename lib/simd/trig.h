/* Sine, cosine and the angle of a point. */
#ifndef KOPS_SIMD_TRIG_H
#define KOPS_SIMD_TRIG_H

#include "simd/polynomials.h"
#include "simd/real.h"

/* ---- Sine and cosine ------------------------------------------------------------------------- */

/* An angle as so many quarter turns, in the low bits of `quadrant`, and r of about pi / 4 at most.
 */
typedef struct trig_reduced {
    vec quadrant, r;
} trig_reduced;

/* Up to here, three parts of pi / 2 are enough. */
KOPS_INLINE double trig_near(kops_dtype type) {
    return type == KOPS_F32 ? 0x1p17 : 0x1p44;
}

/* Payne and Hanek's reduction of a large finite x: only 192 bits of 1 / (2 pi) bear on the
 * fraction of a turn. No double is within 2^-62 of a quarter turn, so 128 bits of that are enough.
 */
KOPS_INLINE double trig_reduce_exactly(double x, unsigned *quadrant) {
    static const uint64_t turns[] = {FIT_TURNS};
    uint64_t bits;
    memcpy(&bits, &x, sizeof x);
    const uint64_t whole = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
    const unsigned first = (unsigned)(bits >> 52) - 1075 + 64, shift = first % 64;
    __uint128_t part[3];
    for (unsigned i = 0; i < 3; i++) {
        const uint64_t *word = &turns[first / 64 + i];
        part[i] = (__uint128_t)whole * (word[0] << shift | word[1] >> 1 >> (63 - shift));
    }
    const __uint128_t turn = (part[0] << 64) + part[1] + (part[2] >> 64);
    *quadrant = (unsigned)((turn >> 125) + 1) >> 1;

    /* The signed rest of a quarter turn, in three exact pieces. */
    const double high = (double)((int64_t)(turn >> 62) >> 11) * 0x1p-53;
    const double middle = (double)((uint64_t)(turn >> 9) >> 11) * 0x1p-106;
    const double low = (double)((uint64_t)turn & 0xfffff) * 0x1p-126;
    const double sum = high + middle, rest = high - sum + middle + low;
    return fma(sum, FIT_HALF_PI_HIGH_F64,
               sum * FIT_HALF_PI_MIDDLE_F64 + rest * FIT_HALF_PI_HIGH_F64);
}

VEC_RARE trig_reduced trig_reduce_far(kops_dtype type, vec size, vec quadrant, vec r, int ahead) {
    const vec_array sizes = {size};
    vec_array quadrants = {quadrant}, rs = {r};
    for (int64_t i = 0; i < vec_lanes(type); i++) {
        const double x = vec_get(type, &sizes, i);
        if (!(x >= trig_near(type) && x < INFINITY)) continue;
        unsigned n;
        vec_set(type, &rs, i, trig_reduce_exactly(x, &n));
        vec_set(type, &quadrants, i, (type == KOPS_F32 ? 0x1p23 : 0x1p52) + n + ahead);
    }
    const trig_reduced p = {quadrants.all, rs.all};
    return p;
}

/* Reduces an angle that is not negative, plus `ahead` quarter turns. The first step is exact, and
 * the last changes r only where sin r is r itself, so r is as good as rounded once. */
KOPS_INLINE trig_reduced trig_reduce(kops_dtype type, vec size, int ahead) {
    const vec rounder = vec_rounder(type, ahead);
    trig_reduced p;
    p.quadrant = vec_fused(type, size, VEC_CONSTANT(type, FIT_QUADRANTS), rounder);
    const vec n = vec_sub(type, p.quadrant, rounder);
    p.r = vec_fused_sub(type, n, VEC_CONSTANT(type, FIT_HALF_PI_HIGH), size);
    p.r = vec_fused_sub(type, n, VEC_CONSTANT(type, FIT_HALF_PI_MIDDLE), p.r);
    p.r = vec_fused_sub(type, n, VEC_CONSTANT(type, FIT_HALF_PI_LOW), p.r);
    if (KOPS_UNLIKELY(!vec_all_less(type, size, vec_real(type, trig_near(type)))))
        p = trig_reduce_far(type, size, p.quadrant, p.r, ahead);
    return p;
}

/* Each lane takes the coefficients of one polynomial or the other, by the low bit of `which`. */
KOPS_INLINE vec trig_horner(kops_dtype type, vec z, vec which, const double *even,
                            const double *odd, int count) {
    vec sum = vec_either(type, which, even[count - 1], odd[count - 1]);
    KOPS_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = vec_fused(type, sum, z, vec_either(type, which, even[i], odd[i]));
    return sum;
}

/* r + r z S(z) in even quadrants and 1 + z C(z) in odd ones, negated in the second half turn. */
KOPS_INLINE vec trig_sine(kops_dtype type, trig_reduced p) {
    static const double sin32[] = {FIT_SIN_F32}, cos32[KOPS_COUNT(sin32)] = {FIT_COS_F32};
    static const double sin64[] = {FIT_SIN_F64}, cos64[KOPS_COUNT(sin64)] = {FIT_COS_F64};
    const vec z = vec_mul(type, p.r, p.r);
    const vec series = type == KOPS_F32
                           ? trig_horner(KOPS_F32, z, p.quadrant, sin32, cos32, KOPS_COUNT(sin32))
                           : trig_horner(KOPS_F64, z, p.quadrant, sin64, cos64, KOPS_COUNT(sin64));
    const vec lead = vec_fused(type, p.r, vec_either(type, p.quadrant, 1, 0),
                               vec_either(type, p.quadrant, 0, 1));
    const vec half_turn = vec_shift_left(type, p.quadrant, type == KOPS_F32 ? 30 : 62);
    return vec_xor(vec_fused(type, vec_mul(type, lead, z), series, lead),
                   vec_sign_bit(type, half_turn));
}

KOPS_INLINE vec vec_sin(kops_dtype type, vec x) {
    return vec_xor(trig_sine(type, trig_reduce(type, vec_abs(type, x), 0)), vec_sign_bit(type, x));
}

KOPS_INLINE vec vec_cos(kops_dtype type, vec x) {
    return trig_sine(type, trig_reduce(type, vec_abs(type, x), 1));
}

/* ---- Arctangent ------------------------------------------------------------------------------ */

VEC_POLYNOMIAL(atan_series, FIT_ATAN, 1)

/* The angle is so many eighths of a turn plus atan t, with |t| at most 1/2. */
KOPS_INLINE vec vec_atan2(kops_dtype type, vec y, vec x) {
    const vec one = vec_real(type, 1), rise = vec_abs(type, y), run = vec_abs(type, x);
    const vec steep = vec_less(type, run, rise), flip = vec_real(type, -0.0);
    const vec small = vec_where(type, steep, run, rise), large = vec_where(type, steep, rise, run);

    /* Near the diagonal, t = (small - large) / (small + large). The difference is exact, and a
     * factor keeps the sum finite. Two zeros or two infinities have t = 0. */
    const vec diagonal = vec_or(vec_less(type, large, vec_add(type, small, small)),
                                vec_equal(type, small, vec_real(type, INFINITY)));
    const vec factor = vec_if_less(type, one, large, vec_real(type, 0.5), one);
    const vec a = vec_mul(type, small, factor), b = vec_mul(type, large, factor);
    vec t = vec_div(type, vec_where(type, diagonal, vec_sub(type, a, b), small),
                    vec_where(type, diagonal, vec_add(type, a, b), large));
    t = vec_unless(vec_equal(type, small, large), t);

    /* Reflections about the diagonal and about the y axis. */
    const vec left = vec_sign_bit(type, x), turn = vec_and(steep, flip);
    vec eighths =
        vec_add(type, vec_and(steep, vec_real(type, 2)), vec_xor(vec_and(diagonal, one), turn));
    eighths = vec_add(type, vec_sub(type, vec_real(type, 2), vec_or(vec_real(type, 2), left)),
                      vec_xor(eighths, left));
    t = vec_xor(t, vec_xor(turn, left));

    const vec z = vec_mul(type, t, t);
    const vec base = vec_mul(type, eighths, VEC_CONSTANT(type, FIT_QUARTER_PI_HIGH));
    const vec sum = vec_add(type, base, t), lost = vec_add(type, vec_sub(type, base, sum), t);
    const vec low = vec_fused(type, eighths, VEC_CONSTANT(type, FIT_QUARTER_PI_LOW), lost);
    const vec tail = vec_fused(type, vec_mul(type, t, z), atan_series(type, z), low);
    return vec_copysign(type, vec_add(type, sum, tail), y);
}

#endif
