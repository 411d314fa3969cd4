/* Dtypes as C++ types, with the library's rules for converting and for wrapping arithmetic. */
#ifndef KOPS_CUDA_ELEMENT_CUH
#define KOPS_CUDA_ELEMENT_CUH

#include "cuda/kernel.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>
#include <string.h>
#include <type_traits>

/* Any byte but 0 is true, which C++'s bool does not allow. */
enum class kops_bool : uint8_t {};

template <class T>
constexpr bool kops_half_type = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

/* As kops_lane_type. */
template <class T> using kops_lane = std::conditional_t<kops_half_type<T>, float, T>;

/* Calls f with a zero of the dtype's C++ type. */
template <class F> KOPS_DEVICE void kops_with_dtype(kops_dtype dtype, F f) {
    switch (dtype) {
    case KOPS_BOOL: return f(kops_bool{});
    case KOPS_U8: return f(uint8_t{});
    case KOPS_I8: return f(int8_t{});
    case KOPS_U16: return f(uint16_t{});
    case KOPS_I16: return f(int16_t{});
    case KOPS_I32: return f(int32_t{});
    case KOPS_I64: return f(int64_t{});
    case KOPS_F16: return f(__half{});
    case KOPS_BF16: return f(__nv_bfloat16{});
    case KOPS_F32: return f(float{});
    default: return f(double{});
    }
}

/* The same on the host, for a compute type, to pick a kernel. */
template <class F> static kops_kernel *kops_with_work(kops_dtype work, F f) {
    if (work == KOPS_I64) return f(int64_t{});
    return work == KOPS_F32 ? f(float{}) : f(double{});
}

/* And for the unsigned integer as wide as a dtype. */
template <class F> static kops_kernel *kops_with_width(kops_dtype dtype, F f) {
    switch (kops_size(dtype)) {
    case 1: return f(uint8_t{});
    case 2: return f(uint16_t{});
    case 4: return f(uint32_t{});
    default: return f(uint64_t{});
    }
}

/* And for a floating dtype. */
template <class F> static kops_kernel *kops_with_floating(kops_dtype dtype, F f) {
    if (kops_is_half(dtype)) return dtype == KOPS_F16 ? f(__half{}) : f(__nv_bfloat16{});
    return dtype == KOPS_F32 ? f(float{}) : f(double{});
}

template <class To, class From> KOPS_DEVICE To kops_saturate(From x) {
    constexpr int bits = 8 * sizeof(To) - std::is_signed_v<To>;
    constexpr To most = To(UINT64_MAX >> (64 - bits)), least = std::is_signed_v<To> ? To(~most) : 0;
    if (x >= From(most)) return most;
    if (x <= From(least)) return least;
    return x == x ? To(rint(x)) : To(0);
}

/* One rounding. Floating to integer saturates with NaN giving 0, and integer to integer wraps. */
template <class To, class From> KOPS_DEVICE To kops_cast(From x) {
    if constexpr (std::is_same_v<From, kops_bool>) {
        return kops_cast<To>(int32_t(x != kops_bool{}));
    } else if constexpr (std::is_same_v<To, From>) {
        return x;
    } else if constexpr (std::is_same_v<From, __half>) {
        return kops_cast<To>(__half2float(x));
    } else if constexpr (std::is_same_v<From, __nv_bfloat16>) {
        return kops_cast<To>(__bfloat162float(x));
    } else if constexpr (std::is_same_v<To, kops_bool>) {
        return kops_bool(x != 0);
    } else if constexpr (std::is_same_v<To, __half>) {
        if constexpr (std::is_same_v<From, double>)
            return __double2half(x);
        else
            return __float2half_rn(float(x)); /* an integer that f32 rounds is past f16's range */
    } else if constexpr (std::is_same_v<To, __nv_bfloat16>) {
        if constexpr (std::is_same_v<From, double>)
            return __double2bfloat16(x);
        else if constexpr (std::is_same_v<From, float>)
            return __float2bfloat16_rn(x);
        else
            return __ll2bfloat16_rn(x);
    } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
        return kops_saturate<To>(x);
    } else {
        return To(x);
    }
}

/* A value that the host stored as T. */
template <class T> KOPS_DEVICE T kops_value_as(kops_value value) {
    T x;
    memcpy(&x, &value, sizeof x);
    return x;
}

/* The type in which T's arithmetic wraps, or is IEEE 754's. */
template <class T>
using kops_arithmetic = std::conditional_t<std::is_floating_point_v<T>, T,
                                           std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;

template <class T> KOPS_DEVICE T kops_plus(T a, T b) {
    return T(kops_arithmetic<T>(a) + kops_arithmetic<T>(b));
}

template <class T> KOPS_DEVICE T kops_minus(T a, T b) {
    return T(kops_arithmetic<T>(a) - kops_arithmetic<T>(b));
}

template <class T> KOPS_DEVICE T kops_times(T a, T b) {
    return T(kops_arithmetic<T>(a) * kops_arithmetic<T>(b));
}

/* a * b + c with one rounding. Nothing else is fused, since nvcc gets --fmad=false. */
template <class T> KOPS_DEVICE T kops_fused(T a, T b, T c) {
    if constexpr (std::is_floating_point_v<T>)
        return fma(a, b, c);
    else
        return kops_plus(kops_times(a, b), c);
}

#endif
