/* Included ahead of a .cu file, this makes it plain C++ that runs on the stand-in. */
#ifndef TESTS_CUDA_STAND_IN_PRELUDE_H
#define TESTS_CUDA_STAND_IN_PRELUDE_H

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's */

#include "tests/cuda/stand_in/kernel.h"

#include <bit>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>
#include <string.h>
#include <type_traits>

/* One block runs at a time, and all its threads on one thread of the host's. */
#undef __shared__
#define __shared__ thread_local
#define __launch_bounds__(...)
#define __noinline__ __attribute__((noinline))
#define KOPS_ENTRY_POINT(kernel) (&stand_in::entry_of<kernel>)

namespace stand_in {

template <auto kernel, class Arguments>
__attribute__((no_sanitize("thread"))) void run_kernel(const void *arguments) {
    kernel(*static_cast<const Arguments *>(arguments));
}

template <auto kernel, class Arguments> constexpr entry_point describe(void (*)(Arguments)) {
    return {__PRETTY_FUNCTION__, sizeof(Arguments), run_kernel<kernel, Arguments>};
}

template <auto kernel> constexpr entry_point entry_of = describe<kernel>(kernel);

inline int lane() {
    return int(here.thread.x) % warp_size;
}

/* A lane whose source is outside its segment of `width` lanes keeps its own value. */
template <class T> T shuffle(unsigned mask, T value, int source, int width) {
    static_assert(sizeof value <= sizeof(uint64_t));
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = meet_warp(meeting::shuffle, mask, bits,
                     unsigned(source ^ lane()) < unsigned(width) ? source : lane());
    __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof value);
    return value;
}

/* No other thread runs until this one waits, so any update is atomic. */
template <class T>
__attribute__((noinline, no_sanitize("thread"))) T update(T *p, T operand, T (*f)(T, T)) {
    static_assert(std::is_integral_v<T>, "floating atomics would make results vary");
    check_access(p, sizeof *p, access::atomic);
    const T old = *p;
    *p = f(old, operand);
    return old;
}

/* The compiler turns other copies into loads and stores, which it reports. */
__forceinline__ void *checked_memcpy(void *to, const void *from, size_t bytes) {
    if (!__builtin_constant_p(bytes) || bytes > 16 || bytes & (bytes - 1))
        check_access(from, bytes, access::read), check_access(to, bytes, access::write);
    return __builtin_memcpy(to, from, bytes);
}

} // namespace stand_in

#define memcpy stand_in::checked_memcpy

/* ---- Threads together ------------------------------------------------------------------------ */

inline constexpr const uint3 &threadIdx = stand_in::here.thread, &blockIdx = stand_in::here.block;
inline constexpr const uint3 &blockDim = stand_in::here.threads, &gridDim = stand_in::here.blocks;
constexpr int warpSize = stand_in::warp_size;

inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
    return stand_in::meet_block(vote, line);
}
inline void __syncthreads(int line = __builtin_LINE()) {
    __syncthreads_count(0, line);
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
    return __syncthreads_count(vote, line) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
    return __syncthreads_count(!vote, line) == 0;
}
inline void __syncwarp(unsigned mask = ~0U) {
    stand_in::meet_warp(stand_in::meeting::sync, mask, 0, 0);
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    return unsigned(stand_in::meet_warp(stand_in::meeting::ballot, mask, vote != 0, 0));
}
inline int __any_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, !vote) == 0;
}

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
    return stand_in::shuffle(mask, value, (stand_in::lane() & -width) + (source & (width - 1)),
                             width);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = warpSize) {
    return stand_in::shuffle(mask, value, stand_in::lane() - int(by % warpSize), width);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = warpSize) {
    return stand_in::shuffle(mask, value, stand_in::lane() + int(by % warpSize), width);
}
/* This one may also read earlier segments. */
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flips, int width = warpSize) {
    const int own = stand_in::lane(), source = own ^ (flips % warpSize);
    return stand_in::shuffle(mask, value, source, source < own ? warpSize : width);
}

inline void __threadfence() {
}
inline void __threadfence_block() {
}

#define STAND_IN_ATOMIC(name, result)                                                      \
    template <class T> T name(T *p, std::type_identity_t<T> operand) {                     \
        return stand_in::update<T>(p, operand,                                             \
                                   []([[maybe_unused]] T old, T x) { return T(result); }); \
    }
STAND_IN_ATOMIC(atomicAdd, uint64_t(old) + uint64_t(x))
STAND_IN_ATOMIC(atomicSub, uint64_t(old) - uint64_t(x))
STAND_IN_ATOMIC(atomicMin, x < old ? x : old)
STAND_IN_ATOMIC(atomicMax, x > old ? x : old)
STAND_IN_ATOMIC(atomicAnd, (old & x))
STAND_IN_ATOMIC(atomicOr, old | x)
STAND_IN_ATOMIC(atomicXor, old ^ x)
STAND_IN_ATOMIC(atomicInc, old >= x ? 0 : old + 1)
STAND_IN_ATOMIC(atomicExch, x)

template <class T> T atomicCAS(T *p, std::type_identity_t<T> expected, std::type_identity_t<T> x) {
    const T old = atomicOr(p, 0);
    return old == expected ? atomicExch(p, x) : old;
}

/* ---- Threads alone --------------------------------------------------------------------------- */

template <class T> T __ldg(const T *p) {
    return *p;
}
template <class T> T __ldcg(const T *p) {
    return *p;
}
template <class T> T __ldcs(const T *p) {
    return *p;
}
template <class T> void __stcs(T *p, T value) {
    *p = value;
}

template <class T> T min(T a, T b) requires std::is_integral_v<T> {
    return b < a ? b : a;
}
template <class T> T max(T a, T b) requires std::is_integral_v<T> {
    return b > a ? b : a;
}

inline uint32_t __umulhi(uint32_t a, uint32_t b) {
    return uint32_t(uint64_t(a) * b >> 32);
}
inline uint64_t __umul64hi(uint64_t a, uint64_t b) {
    return uint64_t(__uint128_t(a) * b >> 64);
}
inline int __popc(unsigned x) {
    return std::popcount(x);
}
inline int __clz(int x) {
    return std::countl_zero(unsigned(x));
}
inline int __clzll(long long x) {
    return std::countl_zero(uint64_t(x));
}
inline int __ffs(int x) {
    return __builtin_ffs(x);
}

template <class T> T __dp4a(T a, T b, T c) requires(sizeof(T) == 4) {
    using byte = std::conditional_t<std::is_signed_v<T>, int8_t, uint8_t>;
    auto sum = uint32_t(c);
    for (int shift = 0; shift < 32; shift += 8)
        sum += uint32_t(byte(a >> shift) * byte(b >> shift));
    return T(sum);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
    const uint64_t bytes = uint64_t(high) << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(bytes >> 8 * (picks >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline float __int_as_float(int x) {
    return std::bit_cast<float>(x);
}
inline float __uint_as_float(unsigned x) {
    return std::bit_cast<float>(x);
}
inline int __float_as_int(float x) {
    return std::bit_cast<int>(x);
}
inline unsigned __float_as_uint(float x) {
    return std::bit_cast<unsigned>(x);
}
inline double __longlong_as_double(long long x) {
    return std::bit_cast<double>(x);
}
inline long long __double_as_longlong(double x) {
    return std::bit_cast<long long>(x);
}

/* NOLINTEND(bugprone-reserved-identifier) */

#endif
