/* Logarithms. Each writes x as (1 + f) 2^e, and uses log(1 + f) = 2 atanh(s) for s = f / (2 + f).
 */
#ifndef KOPS_SIMD_LOG_H
#define KOPS_SIMD_LOG_H

#include "simd/polynomials.h"
#include "simd/real.h"

VEC_POLYNOMIAL(log_series, FIT_LOG, 1)

/* e ln 2 + log(1 + f). Since 2s = f - sf, the rounding of s touches only a small term. */
KOPS_INLINE vec log_of_parts(kops_dtype type, vec f, vec e) {
    const vec s = vec_div(type, f, vec_add(type, f, vec_real(type, 2))), z = vec_mul(type, s, s);
    const vec y = vec_fused_sub(type, s, vec_fused_sub(type, z, log_series(type, z), f), f);
    /* Both parts of ln 2 are positive, so an infinite e passes through. */
    return vec_fused(type, e, VEC_CONSTANT(type, FIT_LN2_HIGH),
                     vec_fused(type, e, VEC_CONSTANT(type, FIT_LN2_LOW), y));
}

KOPS_INLINE vec vec_log(kops_dtype type, vec x) {
    vec e;
    const vec m = vec_frexp(type, x, &e);
    return log_of_parts(type, vec_sub(type, m, vec_real(type, 1)), e);
}

/* Puts back into f what 1 + x rounded away. Once x is large, that no longer shows. */
KOPS_INLINE vec vec_log1p(kops_dtype type, vec x) {
    const vec one = vec_real(type, 1), small = vec_min(type, vec_typed(type, 0x1p23, 0x1p52), x);
    const vec lost = vec_sub(type, small, vec_sub(type, vec_add(type, small, one), one));
    vec e;
    const vec m = vec_frexp(type, vec_add(type, x, one), &e);
    const vec scale = vec_power_of_two(type, vec_neg(type, vec_limit(type, e, vec_real(type, 64))));
    const vec f = vec_fused(type, lost, scale, vec_sub(type, m, one));
    return vec_or(log_of_parts(type, f, e), vec_sign_bit(type, x));
}

#endif
