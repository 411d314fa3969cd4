/* The few macros and integer helpers that every file uses. */
#ifndef KOPS_RUNTIME_BASE_H
#define KOPS_RUNTIME_BASE_H

#include "config.h"

#include <kops.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __FAST_MATH__
#error "kops needs IEEE arithmetic: fast-math would delete the compensation in its sums"
#endif

/* For functions whose constant arguments select code. With no optimiser to fold the constants,
 * forced inlining would only multiply every branch. */
#if defined(__CUDACC__)
#define KOPS_INLINE static __host__ __device__ __forceinline__
#elif !defined(__NO_INLINE__)
#define KOPS_INLINE static inline __attribute__((always_inline))
#else
#define KOPS_INLINE static inline
#endif

/* For the general way of a call, whose large stack frame the short way should not pay for. */
#define KOPS_APART static __attribute__((noinline))

/* Unrolls a loop of constant length, which keeps its array of vectors in registers at -O2. */
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define KOPS_UNROLL _Pragma("unroll")
#elif defined(__cplusplus)
#define KOPS_UNROLL
#else
#define KOPS_UNROLL _Pragma("GCC unroll 32")
#endif

#define KOPS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define KOPS_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Returns a failed status to the caller. */
#define KOPS_TRY(expression)                                 \
    do {                                                     \
        const kops_status tried_ = (expression);             \
        if (KOPS_UNLIKELY(tried_ != KOPS_OK)) return tried_; \
    } while (0)

enum { KOPS_CACHE_LINE = 64 };

KOPS_INLINE int64_t kops_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

KOPS_INLINE int64_t kops_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

KOPS_INLINE int64_t kops_clamp(int64_t x, int64_t low, int64_t high) {
    return kops_max(low, kops_min(x, high));
}

KOPS_INLINE int64_t kops_abs(int64_t x) {
    return x < 0 ? -x : x;
}

KOPS_INLINE int64_t kops_ceil_div(int64_t x, int64_t divisor) {
    /* Most quotients in small calls are 0 or 1, and a division would be their largest cost. */
    return x <= divisor ? x > 0 : (x - 1) / divisor + 1;
}

KOPS_INLINE int64_t kops_round_up(int64_t x, int64_t multiple) {
    return (x + multiple - 1) / multiple * multiple;
}

/* The exponent of the least power of two that is n or more. */
static inline int kops_ceil_log2(int64_t n) {
    return n > 1 ? 64 - __builtin_clzll((uint64_t)n - 1) : 0;
}

/* The greatest power of two that is no more than n, which is positive. */
static inline int64_t kops_floor_power_of_two(int64_t n) {
    return (int64_t)1 << (63 - __builtin_clzll((uint64_t)n));
}

/* A product of sizes that stops at INT64_MAX, for costs and for requests that may be absurd. */
static inline int64_t kops_mul_capped(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* Where part `index` starts when `count` items are cut into `parts` nearly equal ones. */
KOPS_INLINE int64_t kops_split(int64_t count, int64_t parts, int64_t index) {
    if (index == 0 || index == parts) return index ? count : 0;
    return count / parts * index + kops_min(index, count % parts);
}

#endif
