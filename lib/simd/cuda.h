/* The target for GPUs, where a thread is a vector of one lane, so that .cu files share the host's
 * operations and functions. nvcc has no vector extension, and a class takes its place.
 *
 * Of portable.h's list it has what works lane by lane: no shuffles, and no simd/convert.h. */
#ifndef KOPS_SIMD_CUDA_H
#define KOPS_SIMD_CUDA_H

#include "tensor/dtype.h"

#include <math.h>
#include <string.h>
#include <type_traits>

#define VEC_BYTES 8
#define VEC_ONE_LANE 1
#define VEC_HAS_FMA 1

#ifdef __CUDACC__
#define VEC_MEMBER __host__ __device__ __forceinline__
#define VEC_RARE [[maybe_unused]] static __host__ __device__ __noinline__
#else
#define VEC_MEMBER inline __attribute__((always_inline))
#endif

template <class T>
using cuda_word =
    std::conditional_t<sizeof(T) == 8, uint64_t,
                       std::conditional_t<sizeof(T) == 4, uint32_t,
                                          std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>;

/* One T in the low bits of a register. Casts keep all the bits, as those of vectors do. */
template <class T> struct cuda_lane {
    uint64_t bits;

    template <class U> VEC_MEMBER explicit operator cuda_lane<U>() const {
        return {bits};
    }
};

using vec_u8 = cuda_lane<uint8_t>;
using vec_i8 = cuda_lane<int8_t>;
using vec_u16 = cuda_lane<uint16_t>;
using vec_i16 = cuda_lane<int16_t>;
using vec_u32 = cuda_lane<uint32_t>;
using vec_i32 = cuda_lane<int32_t>;
using vec_u64 = cuda_lane<uint64_t>;
using vec_i64 = cuda_lane<int64_t>;
using vec_f32 = cuda_lane<float>;
using vec_f64 = cuda_lane<double>;
using vec = vec_f32;

/* The ways in and out: vec_value<float>(vec_exp(vec_type<float>, vec_of(x))). */
template <class T> KOPS_INLINE vec vec_of(T x) {
    return {uint64_t(__builtin_bit_cast(cuda_word<T>, x))};
}

template <class T, class U> KOPS_INLINE T vec_value(cuda_lane<U> v) {
    return __builtin_bit_cast(T, cuda_word<T>(v.bits));
}

/* The dtype of an int32_t, int64_t, float or double. */
template <class T>
constexpr kops_dtype vec_type = std::is_integral_v<T> ? (sizeof(T) == 8 ? KOPS_I64 : KOPS_I32)
                                                      : (sizeof(T) == 8 ? KOPS_F64 : KOPS_F32);

/* ---- The vector extension's operators -------------------------------------------------------- */

/* Narrow integers would be promoted to int, whose product can overflow. */
template <class T> using cuda_wide = std::conditional_t<std::is_same_v<T, uint16_t>, uint32_t, T>;

#define CUDA_OPERATOR(op, result)                                                             \
    template <class T> KOPS_INLINE cuda_lane<T> operator op(cuda_lane<T> a, cuda_lane<T> b) { \
        [[maybe_unused]] const cuda_wide<T> x = vec_value<T>(a), y = vec_value<T>(b);         \
        return {(result)};                                                                    \
    }                                                                                         \
    template <class T>                                                                        \
    KOPS_INLINE cuda_lane<T> operator op(cuda_lane<T> a, std::type_identity_t<T> b) {         \
        return a op cuda_lane<T>{vec_of(b).bits};                                             \
    }                                                                                         \
    template <class T>                                                                        \
    KOPS_INLINE cuda_lane<T> operator op(std::type_identity_t<T> a, cuda_lane<T> b) {         \
        return cuda_lane<T>{vec_of(a).bits} op b;                                             \
    }
#define CUDA_ARITHMETIC(op) CUDA_OPERATOR(op, vec_of(T(x op y)).bits)
#define CUDA_COMPARISON(op) CUDA_OPERATOR(op, cuda_word<T>(x op y ? -1 : 0))
#define CUDA_BITWISE(op) CUDA_OPERATOR(op, a.bits op b.bits)

CUDA_ARITHMETIC(+)
CUDA_ARITHMETIC(-)
CUDA_ARITHMETIC(*)
CUDA_ARITHMETIC(/)
CUDA_ARITHMETIC(<<)
CUDA_ARITHMETIC(>>)
CUDA_COMPARISON(==)
CUDA_COMPARISON(<)
CUDA_COMPARISON(<=)
CUDA_BITWISE(&)
CUDA_BITWISE(|)
CUDA_BITWISE(^)

template <class T> KOPS_INLINE cuda_lane<T> operator~(cuda_lane<T> a) {
    return {~a.bits};
}

template <class T> KOPS_INLINE cuda_lane<T> operator-(cuda_lane<T> a) {
    return {vec_of(T(-vec_value<T>(a))).bits};
}

/* ---- What every target supplies -------------------------------------------------------------- */

KOPS_INLINE vec vec_load_bytes(const void *p, int64_t bytes) {
    vec v = {0};
    memcpy(&v.bits, p, size_t(bytes));
    return v;
}

KOPS_INLINE void vec_store_bytes(void *p, vec v, int64_t bytes) {
    memcpy(p, &v.bits, size_t(bytes));
}

KOPS_INLINE void vec_stream_bytes(void *p, vec v, int64_t bytes) {
    vec_store_bytes(p, v, bytes);
}

KOPS_INLINE bool vec_any(vec mask) {
    return vec_value<uint32_t>(mask) != 0;
}

/* An expression of the lanes X(a), X(b) and so on, in either floating type. */
#define CUDA_FLOATING(expression)                            \
    (type == KOPS_F32 ? vec_of(expression(vec_value<float>)) \
                      : vec_of(expression(vec_value<double>)))

KOPS_INLINE vec vec_fused(kops_dtype type, vec a, vec b, vec c) {
#define CUDA_FUSED(X) fma(X(a), X(b), X(c))
    return CUDA_FLOATING(CUDA_FUSED);
}

KOPS_INLINE vec vec_sqrt(kops_dtype type, vec v) {
#define CUDA_SQRT(X) sqrt(X(v))
    return CUDA_FLOATING(CUDA_SQRT);
}

KOPS_INLINE vec vec_min(kops_dtype type, vec a, vec b) {
#define CUDA_MIN(X) X(a) < X(b) ? X(a) : X(b)
    return CUDA_FLOATING(CUDA_MIN);
}

KOPS_INLINE vec vec_max(kops_dtype type, vec a, vec b) {
#define CUDA_MAX(X) X(a) > X(b) ? X(a) : X(b)
    return CUDA_FLOATING(CUDA_MAX);
}

#define VEC_OWN_ROUND
KOPS_INLINE vec vec_round(kops_dtype type, vec v, vec_rounding way) {
#define CUDA_ROUND(X)                      \
    way == VEC_DOWN          ? floor(X(v)) \
    : way == VEC_UP          ? ceil(X(v))  \
    : way == VEC_TOWARD_ZERO ? trunc(X(v)) \
                             : rint(X(v))
    return CUDA_FLOATING(CUDA_ROUND);
}

#define VEC_OWN_WHERE
KOPS_INLINE vec vec_where(kops_dtype type, vec mask, vec if_set, vec if_clear) {
    const bool set = kops_size(type) < 4 ? vec_value<uint8_t>(mask) : vec_any(mask);
    return {set ? if_set.bits : if_clear.bits};
}

#endif
