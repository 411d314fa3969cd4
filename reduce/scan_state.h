/* The running state of each scan, over the vector layer, so that the host and GPUs get the same
 * bits. Elements come in, and values go out, in the state's type.
 *
 *   Scan                 a                      b                             Value
 *   sum of f32           the sum, in f64                                      a
 *   sum of f64           the rounded sum        by how much that is too high  a - b
 *   floating product     about 1 in magnitude   an exponent                   a * 2^b
 *   logsumexp            the largest element    exp(x - a) over the others    a + log1p(b)
 *   the rest             the result                                           a
 *
 * A product of f32 is in f64 too, since its exponent can pass the integers that f32 holds.
 */
#ifndef KOPS_REDUCE_SCAN_STATE_H
#define KOPS_REDUCE_SCAN_STATE_H

#include "reduce/scan_operations.h"
#include "simd/math.h"

typedef struct vec_state {
    vec a, b;
} vec_state;

/* ---- Plain values ---------------------------------------------------------------------------- */

KOPS_INLINE vec vec_identity(kops_scan_op op, kops_dtype type) {
    if (type == KOPS_I64) {
        if (op == KOPS_SCAN_SUM || op == KOPS_SCAN_PROD) return vec_bits(type, op != KOPS_SCAN_SUM);
        return vec_bits(type, (uint64_t)(op == KOPS_SCAN_MIN ? INT64_MAX : INT64_MIN));
    }
    if (op == KOPS_SCAN_SUM) return vec_real(type, -0.0); /* +0 would turn a sum of -0 into +0 */
    if (op == KOPS_SCAN_PROD) return vec_real(type, 1);
    return vec_real(type, op == KOPS_SCAN_MIN ? HUGE_VAL : -HUGE_VAL);
}

/* For all but logsumexp. */
KOPS_INLINE vec vec_combine(kops_scan_op op, kops_dtype type, vec x, vec y) {
    if (op == KOPS_SCAN_SUM) return vec_add(type, x, y);
    if (op == KOPS_SCAN_PROD) return vec_mul(type, x, y);
    return op == KOPS_SCAN_MIN ? vec_minimum(type, x, y) : vec_maximum(type, x, y);
}

/* ---- States of two parts --------------------------------------------------------------------- */

/* Knuth's two-sum. The error is negated, so that subtracting a +0 keeps the sign of a zero. */
KOPS_INLINE vec_state scan_add(vec_state s, vec x) {
    const kops_dtype type = KOPS_F64;
    const vec sum = vec_add(type, s.a, x), part = vec_sub(type, sum, s.a);
    const vec excess =
        vec_add(type, vec_sub(type, vec_sub(type, sum, part), s.a), vec_sub(type, part, x));
    const vec_state result = {sum, vec_add(type, s.b, excess)};
    return result;
}

/* A zero has the exponent -inf, and an infinity inf, so that their product has NaN. */
KOPS_INLINE vec_state scan_split(kops_dtype type, vec x) {
    vec_state s;
    s.a = vec_or(vec_frexp(type, vec_abs(type, x), &s.b), vec_sign_bit(type, x));
    return s;
}

KOPS_INLINE vec_state scan_multiply(kops_dtype type, vec_state s, vec_state t) {
    vec_state product = scan_split(type, vec_mul(type, s.a, t.a));
    product.b = vec_add(type, product.b, vec_add(type, s.b, t.b));
    return product;
}

/* Equal infinities have no difference, but count as equal. */
KOPS_INLINE vec_state scan_log_add(kops_dtype type, vec_state s, vec_state t) {
    const vec gap = vec_unless(vec_equal(type, s.a, t.a), vec_sub(type, s.a, t.a));
    const vec scale = vec_exp_nonpositive(type, vec_or(gap, vec_real(type, -0.0)));
    const vec lesser = vec_add(type, vec_if_less(type, s.a, t.a, s.b, t.b), vec_real(type, 1));
    const vec_state result = {
        vec_if_less(type, s.a, t.a, t.a, s.a),
        vec_add(type, vec_if_less(type, s.a, t.a, t.b, s.b), vec_mul(type, lesser, scale))};
    return result;
}

/* ---- Any state ------------------------------------------------------------------------------- */

KOPS_INLINE vec_state vec_state_empty(kops_scan_op op, kops_dtype work) {
    const vec_state s = {vec_identity(op, kops_state_type(op, work)), vec_zero()};
    return s;
}

KOPS_INLINE vec_state vec_state_join(kops_scan_op op, kops_dtype work, vec_state s, vec_state t) {
    if (kops_state_parts(op, work) == 1) {
        s.a = vec_combine(op, kops_state_type(op, work), s.a, t.a);
        return s;
    }
    if (op == KOPS_SCAN_PROD) return scan_multiply(KOPS_F64, s, t);
    if (op == KOPS_SCAN_LOGSUMEXP) return scan_log_add(work, s, t);
    s.b = vec_add(work, s.b, t.b);
    return scan_add(s, t.a);
}

KOPS_INLINE vec_state vec_state_step(kops_scan_op op, kops_dtype work, vec_state s, vec x) {
    if (op == KOPS_SCAN_SUM && work == KOPS_F64) return scan_add(s, x);
    vec_state t = {x, vec_zero()};
    if (op == KOPS_SCAN_PROD && work == KOPS_F64) t = scan_split(work, x);
    return vec_state_join(op, work, s, t);
}

KOPS_INLINE vec vec_state_value(kops_scan_op op, kops_dtype work, vec_state s) {
    if (kops_state_parts(op, work) == 1) return s.a;
    if (op == KOPS_SCAN_LOGSUMEXP) return vec_add(work, s.a, vec_log1p(work, s.b));
    const kops_dtype type = KOPS_F64;
    const vec invalid = vec_is_nan(type, s.b);
    /* Once a sum is infinite its error is NaN, and must be left out. */
    if (op == KOPS_SCAN_SUM) return vec_sub(type, s.a, vec_unless(invalid, s.b));
    return vec_ldexp(type, vec_or(s.a, invalid), vec_limit(type, s.b, vec_real(type, 1200)));
}

#endif
