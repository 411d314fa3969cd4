/* The arithmetic around the exact sums of a reproducible reduction: what each pass makes of a term,
 * and of its sum. The host's kernels and GPUs share it, and so have the same bits. */
#ifndef KOPS_REDUCE_FORMULAS_H
#define KOPS_REDUCE_FORMULAS_H

#include "reduce/limbs.h"
#include "reduce/states.h"

/* What is known of an output so far, in f64. The results are those of operations.h; before the last
 * pass, they are the mean's two parts or the greatest term. */
typedef struct vec_findings {
    vec count, result[KOPS_MOST_RESULTS];
} vec_findings;

/* ---- Terms ----------------------------------------------------------------------------------- */

/* For the passes whose terms stay in the compute type, as x and `greatest` are. */
KOPS_INLINE vec vec_pass_term(kops_pass pass, kops_dtype work, vec x, vec greatest, double coarse) {
    if (pass == KOPS_PASS_COUNT) return vec_and(vec_equal(work, x, x), vec_real(work, 1));
    if (pass == KOPS_PASS_NUMBERS) return vec_and(vec_equal(work, x, x), x);
    if (pass == KOPS_PASS_MAGNITUDES) return vec_abs(work, x);
    /* Exponentials span all binades, but the sum is 1 or more, so their low bits can go. */
    const vec power = vec_exp(work, vec_sub(work, x, greatest)), grid = vec_real(work, coarse);
    return vec_if_less(work, power, grid, vec_sub(work, vec_add(work, power, grid), grid), power);
}

/* Deviations from a mean this large could overflow, so they are halved. */
KOPS_INLINE vec vec_deviation_scale(vec mean) {
    const kops_dtype t = KOPS_F64;
    return vec_if_less(t, vec_abs(t, mean), vec_real(t, 0x1p960), vec_real(t, 1), vec_real(t, 0.5));
}

/* x is in f64. For f64 work this is the deviation, to be squared exactly. For f32 work it is the
 * square, which f64 holds well enough. */
KOPS_INLINE vec vec_deviation_term(kops_dtype work, bool skip_nan, vec x, vec high, vec low) {
    const kops_dtype t = KOPS_F64;
    const vec keep = skip_nan ? vec_equal(t, x, x) : vec_bits(KOPS_I64, UINT64_MAX);
    if (work == KOPS_F64) {
        const vec scale = vec_deviation_scale(high);
        x = vec_mul(t, x, scale), high = vec_mul(t, high, scale), low = vec_mul(t, low, scale);
    }
    const vec deviation = vec_and(keep, vec_sub(t, vec_sub(t, x, high), low));
    return work == KOPS_F64 ? deviation : vec_mul(t, deviation, deviation);
}

/* ---- Sums ------------------------------------------------------------------------------------ */

KOPS_INLINE vec vec_scaled_quotient(vec value, vec root, vec divisor) {
    return vec_mul(KOPS_F64, vec_mul(KOPS_F64, vec_div(KOPS_F64, value, divisor), root), root);
}

/* The high part becomes the nearest f64 to the mean. No term is then nearer than the low part is
 * large, so the low part's own error cannot spoil a deviation. */
KOPS_INLINE void vec_refine_mean(vec_findings *f, vec correction) {
    const vec finite = vec_is_bounded(f->result[0]);
    f->result[1] = vec_and(finite, vec_absorb(&f->result[0], vec_and(finite, correction)));
}

KOPS_INLINE void vec_find_spread(const kops_recipe *recipe, vec_findings *f, vec value, vec root) {
    const kops_dtype t = KOPS_F64;
    const vec divisor = vec_sub(t, f->count, vec_real(t, recipe->ddof));
    const vec defined = vec_and(vec_less(t, vec_zero(), divisor), vec_is_nonzero(f->count));
    root = vec_div(t, root, vec_deviation_scale(f->result[0]));
    if (recipe->op == KOPS_REDUCE_MOMENTS) {
        f->result[1] =
            vec_select(defined, vec_scaled_quotient(value, root, divisor), vec_real(t, NAN));
        return;
    }
    const vec deviation = vec_mul(t, vec_div(t, vec_sqrt(t, value), vec_sqrt(t, divisor)), root);
    f->result[2] = vec_select(defined, deviation, vec_real(t, NAN));
}

/* Takes in a pass's outcome, which is value * root * root. */
KOPS_INLINE void vec_conclude(const kops_recipe *recipe, kops_pass pass, vec_findings *f, vec value,
                              vec root) {
    const kops_dtype t = KOPS_F64;
    const bool logarithm = recipe->op == KOPS_REDUCE_LOGSUMEXP;
    switch (pass) {
    case KOPS_PASS_COUNT: f->count = value; break;
    case KOPS_PASS_SQUARES: f->result[0] = vec_mul(t, vec_sqrt(t, value), root); break;
    case KOPS_PASS_REMAINDER: vec_refine_mean(f, vec_scaled_quotient(value, root, f->count)); break;
    case KOPS_PASS_DEVIATIONS: vec_find_spread(recipe, f, value, root); break;
    case KOPS_PASS_GREATEST:
        /* A logsumexp that is not finite comes out right with no shift. */
        f->result[0] = logarithm ? vec_and(vec_is_bounded(value), value) : value;
        break;
    case KOPS_PASS_EXPONENTIALS:
        f->result[1] = value;
        if (logarithm) f->result[0] = vec_add(t, f->result[0], vec_log(t, value));
        break;
    default:
        f->result[0] =
            kops_always_floating(recipe->op) ? vec_scaled_quotient(value, root, f->count) : value;
    }
}

#endif
