/* The error function and gelu. The logarithm of a Gaussian's tail is close to a parabola, so one
 * fit of it serves the whole range, and no lane needs a second method. */
#ifndef KOPS_SIMD_ERF_H
#define KOPS_SIMD_ERF_H

#include "simd/exp.h"

VEC_POLYNOMIAL(erf_series, FIT_ERF, 1)
VEC_POLYNOMIAL(gelu_above, FIT_GELU, 1)
VEC_POLYNOMIAL(gelu_below, FIT_GELU_BELOW, 1)
VEC_POLYNOMIAL(exp2_series_lowered, FIT_EXP2, EXP_LOWERED)

/* 1 - e^-(t + t S(t)) for t = |x|. As in vec_expm1, the exact part of r is kept apart. */
KOPS_INLINE vec vec_erf(kops_dtype type, vec x) {
    const vec size = vec_min(type, vec_typed(type, 4, 6), vec_abs(type, x));
    const vec rounder = vec_rounder(type, vec_exponent_bias(type));
    const vec low = vec_mul(type, size, erf_series(type, size));
    const vec field =
        vec_fused_sub(type, vec_add(type, size, low), VEC_CONSTANT(type, FIT_LOG2_E), rounder);
    const vec high =
        vec_fused(type, vec_sub(type, field, rounder), VEC_CONSTANT(type, FIT_LN2), size);
    const vec r = vec_neg(type, vec_add(type, high, low)), scale = vec_from_exponent(type, field);
    const vec fall = vec_sub(type, high, exp_tail(type, r, vec_neg(type, low))); /* 1 - e^r */
    const vec y = vec_fused(type, scale, fall, vec_sub(type, vec_real(type, 1), scale));
    return vec_or(y, vec_sign_bit(type, x));
}

/* max(x, 0) - t Phi(-t) for t = |x|, where Phi(-t) = 2^(-1 - t q). */
KOPS_INLINE vec vec_gelu(kops_dtype type, vec x) {
    const vec t = vec_min(type, vec_typed(type, 14.5, 38.625), vec_abs(type, x));
    const vec q = vec_fused(type, t, vec_real(type, FIT_LOG2_E_F64 / 2),
                            vec_div(type, gelu_above(type, t), gelu_below(type, t)));
    const vec rounder = vec_rounder(type, vec_exponent_bias(type) + EXP_HEADROOM - 1);
    const vec field = vec_fused_sub(type, t, q, rounder);
    const vec r = vec_fused_sub(type, t, q, vec_sub(type, rounder, field));
    return vec_fused_sub(type, vec_mul(type, t, vec_from_exponent(type, field)),
                         exp2_series_lowered(type, r), vec_max(type, vec_real(type, -0.0), x));
}

#endif
