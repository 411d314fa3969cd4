/* Whole reductions of one short row, for the short way. Compiled once for each code path. */
#include "reduce/cpu/rows.h"
#include "reduce/cpu/short_calls.h"

/* NaN sends the call the general way. */
KOPS_INLINE double if_finite(double x) {
    return __builtin_isfinite(x) ? x : NAN;
}

KOPS_INLINE bool may_have_underflowed(kops_dtype work, double squares, int64_t n) {
    return squares < (double)n * kops_tiny_square(work);
}

KOPS_INLINE double norm2(kops_dtype work, const void *x, int64_t n) {
    const double squares = if_finite(kops_row_sum(work, KOPS_FORM_SQUARE, x, n));
    return may_have_underflowed(work, squares, n) ? NAN : sqrt(squares);
}

KOPS_INLINE double logsumexp(kops_dtype work, const void *x, int64_t n, double maximum) {
    const vec sum = vec_real(KOPS_F64, kops_row_exp_sum(work, x, n, maximum, NULL));
    return if_finite(maximum) + ((vec_f64)vec_log(KOPS_F64, sum))[0];
}

KOPS_INLINE double squares_about(kops_dtype work, const void *x, int64_t n, double mean) {
    const double squares = if_finite(kops_row_spread_of(work, x, n, mean).squares);
    const bool fine = fabs(mean) < kops_coarse_mean(work);
    return fine && may_have_underflowed(work, squares, n) ? NAN : squares;
}

#define DEFINE_ROWS(type)                                                           \
    static double sum_##type(const void *x, int64_t n) {                            \
        return if_finite(kops_row_sum(KOPS_##type, KOPS_FORM_PLAIN, x, n));         \
    }                                                                               \
    static double dot_##type(const void *a, const void *b, int64_t n) {             \
        return if_finite(kops_row_dot(KOPS_##type, a, b, n));                       \
    }                                                                               \
    static double norm2_##type(const void *x, int64_t n) {                          \
        return norm2(KOPS_##type, x, n);                                            \
    }                                                                               \
    KOPS_APART double extreme_##type(kops_reduce_op op, const void *x, int64_t n) { \
        return kops_row_extreme(KOPS_##type, op, x, n);                             \
    }                                                                               \
    static double logsumexp_##type(const void *x, int64_t n) {                      \
        return logsumexp(KOPS_##type, x, n, extreme_##type(KOPS_REDUCE_MAX, x, n)); \
    }                                                                               \
    static double squares_##type(const void *x, int64_t n, double mean) {           \
        return squares_about(KOPS_##type, x, n, mean);                              \
    }
DEFINE_ROWS(F32)
DEFINE_ROWS(F64)

#define ROWS(type) \
    { sum_##type, dot_##type, norm2_##type, extreme_##type, logsumexp_##type, squares_##type }
const struct kops_row_kernels VEC_TARGET(kops_row_kernels) = {{ROWS(F32), ROWS(F64)}};
