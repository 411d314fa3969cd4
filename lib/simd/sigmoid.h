/* tanh, the logistic function, and the activations that multiply by it. */
#ifndef KOPS_SIMD_SIGMOID_H
#define KOPS_SIMD_SIGMOID_H

#include "simd/exp.h"

VEC_POLYNOMIAL(tanh_series, FIT_TANH, 1)

/* With |x| = n ln 2 / 2 + r, w = 2^-n and t = tanh r, the addition formula gives
 * (a + c t) / (c + a t) for a = 1 - w and c = 1 + w. That would cost over 2 ULP, so the estimate
 * a^2 is taken out first, and the division only corrects it. */
KOPS_INLINE vec vec_tanh(kops_dtype type, vec x) {
    const vec one = vec_real(type, 1), rounder = vec_rounder(type, vec_exponent_bias(type));
    const vec size = vec_min(type, vec_typed(type, 10, 20), vec_abs(type, x));
    const vec field = vec_fused(type, size, vec_real(type, -2 * FIT_LOG2_E_F64), rounder);
    const vec minus_n = vec_sub(type, field, rounder);
    const vec r = vec_fused(type, minus_n, vec_real(type, FIT_LN2_F64 / 2), size);
    const vec z = vec_mul(type, r, r), cube = vec_mul(type, r, z), series = tanh_series(type, z);
    /* f32 happens to hold ln 2 closely enough. */
    const vec rest = vec_mul(type, minus_n, vec_real(type, FIT_LN2_REST_F64 / 2));
    const vec t = type == KOPS_F32 ? vec_fused(type, cube, series, r)
                                   : vec_add(type, r, vec_fused(type, cube, series, rest));

    const vec w = vec_from_exponent(type, field);
    const vec a = vec_sub(type, one, w), c = vec_add(type, one, w), estimate = vec_mul(type, a, a);
    const vec above = vec_fused(type, vec_fused_sub(type, estimate, a, c), t,
                                vec_fused_sub(type, estimate, w, vec_sub(type, a, estimate)));
    const vec y = vec_add(type, estimate, vec_div(type, above, vec_fused(type, a, t, c)));
    return vec_or(y, vec_sign_bit(type, x));
}

/* factor / (1 + e^-u), given the sign of u and the reduction of -|u|. The factor goes in before
 * the power of two comes down, so that a subnormal exponential costs no precision. */
KOPS_INLINE vec sigmoid_gate(kops_dtype type, vec factor, vec sign, exp_reduced p) {
    const vec series = exp_series_lowered(type, p.r), scale = vec_from_exponent(type, p.field);
    const vec tail = vec_mul(type, vec_mul(type, factor, scale), series);
    return vec_div(type, vec_if_less(type, sign, vec_zero(), tail, factor),
                   vec_fused(type, series, scale, vec_real(type, 1)));
}

KOPS_INLINE exp_reduced sigmoid_reduce(kops_dtype type, vec u) {
    return exp_reduce(type, vec_max(type, exp_least(type), vec_or(u, vec_real(type, -0.0))));
}

KOPS_INLINE vec vec_sigmoid(kops_dtype type, vec x) {
    return sigmoid_gate(type, vec_real(type, 1), x, sigmoid_reduce(type, x));
}

KOPS_INLINE vec vec_silu(kops_dtype type, vec x) {
    return sigmoid_gate(type, vec_max(type, exp_least(type), x), x, sigmoid_reduce(type, x));
}

/* (1 + tanh(u / 2)) / 2 is the logistic function of u. What the last product of u rounds away
 * matters in the far tail, and goes back into r. */
KOPS_INLINE vec vec_gelu_tanh(kops_dtype type, vec x) {
    const vec flat = vec_real(type, -30), t = vec_max(type, flat, vec_or(x, vec_real(type, -0.0)));
    const vec slope = vec_fused(type, vec_mul(type, t, t), VEC_CONSTANT(type, FIT_GELU_CUBIC),
                                VEC_CONSTANT(type, FIT_GELU_LINEAR));
    const vec u = vec_mul(type, t, slope), lost = vec_fused(type, t, slope, vec_neg(type, u));
    exp_reduced p = exp_reduce(type, vec_max(type, exp_least(type), u));
    p.r = vec_add(type, p.high, vec_fused_sub(type, p.n, VEC_CONSTANT(type, FIT_LN2_LOW), lost));
    return sigmoid_gate(type, vec_max(type, flat, x), x, p);
}

#endif
