/* The AVX2 target, with FMA and F16C. portable.h says what each operation does. */
#ifndef KOPS_SIMD_AVX2_H
#define KOPS_SIMD_AVX2_H

#define VEC_TARGET(name) name##_avx2
#define VEC_BYTES 32
#define VEC_REGISTERS 16

#include "simd/lanes.h"

#include <immintrin.h>

#define MM(name) _mm256_##name
#define X86_LOW(v) x86_low_16(v)
#define X86_FROM_LOW(half) ((vec)_mm256_castsi128_si256((__m128i)(half)))
#define X86_BLOCKS(lanes, ...) ((lanes){__VA_ARGS__, __VA_ARGS__})
#define X86_ROUND(lanes) _mm256_round_##lanes
#define X86_EXTREME_I64 \
    _mm256_blendv_ps(larger ? a : b, larger ? b : a, (vec)((vec_i64)a < (vec_i64)b))
typedef __m256i vec_int;
typedef __m128 x86_half_f32;

KOPS_INLINE __m128i x86_low_16(vec v) {
    return _mm256_castsi256_si128((vec_int)v);
}

KOPS_INLINE __m256i x86_low_32(vec v) {
    return (vec_int)v;
}

KOPS_INLINE vec_int avx2_word_mask(int64_t bytes) {
    return (vec_int)((vec_i32){0, 4, 8, 12, 16, 20, 24, 28} < (int32_t)bytes);
}

/* AVX2 masks only 32-bit lanes, so other lengths go through memory. */
KOPS_INLINE vec vec_load_bytes(const void *p, int64_t bytes) {
    if (__builtin_constant_p(bytes)) {
        if (bytes == 32) return _mm256_loadu_ps(p);
        if (bytes == 16) return (vec)_mm256_zextsi128_si256(_mm_loadu_si128(p));
        if (bytes == 8) return (vec)_mm256_zextsi128_si256(_mm_loadl_epi64(p));
        if (bytes == 4) return (vec)_mm256_zextsi128_si256(_mm_loadu_si32(p));
    }
    return bytes % 4 ? lanes_load_bytes(p, bytes)
                     : (vec)_mm256_maskload_ps(p, avx2_word_mask(bytes));
}

KOPS_INLINE void vec_store_bytes(void *p, vec v, int64_t bytes) {
    const bool known = __builtin_constant_p(bytes);
    if (known && bytes == 32) {
        _mm256_storeu_ps(p, v);
    } else if (known && bytes <= 16) {
        const __m128i low = x86_low_16(v);
        memcpy(p, &low, (size_t)bytes);
    } else if (bytes % 4 == 0) {
        _mm256_maskstore_ps(p, avx2_word_mask(bytes), v);
    } else {
        const vec copy = v;
        memcpy(p, &copy, (size_t)bytes);
    }
}

#include "simd/x86.h"

KOPS_INLINE vec vec_load_blocks(const char *p, int64_t stride) {
    return (vec)_mm256_loadu2_m128i((const void *)(p + stride), (const void *)p);
}

KOPS_INLINE void vec_store_block(void *p, vec v, int block) {
    _mm_storeu_ps(p, block ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v));
}

KOPS_INLINE vec vec_swap(vec v, int bytes) {
    return bytes == 16 ? _mm256_permute2f128_ps(v, v, 1) : _mm256_permute_ps(v, 0x4e);
}

KOPS_INLINE bool vec_any(vec mask) {
    return _mm256_movemask_ps(mask) != 0;
}

KOPS_INLINE vec vec_pick(vec v, vec index) {
    return (vec)_mm256_permutevar8x32_epi32((vec_int)v, (vec_int)index);
}

KOPS_INLINE vec vec_pick2(vec a, vec b, vec index) {
    return _mm256_blendv_ps(vec_pick(a, index), vec_pick(b, index), (vec)((vec_u32)index << 28));
}

/* Narrowing gathers the low parts within each block, and then joins the blocks. */
KOPS_INLINE vec vec_cast(kops_dtype to, kops_dtype from, vec v) {
    switch (VEC_PAIR(to, from)) {
    case VEC_PAIR(KOPS_U8, KOPS_I32):
        return vec_pick(vec_pick_bytes(v, (vec)_mm256_set1_epi32(0x0c080400)),
                        (vec)(vec_i32){0, 4});
    case VEC_PAIR(KOPS_U16, KOPS_I32):
        return vec_pick(vec_pick_bytes(v, (vec)_mm256_set1_epi64x(0x0d0c090805040100)),
                        (vec)(vec_i32){0, 1, 4, 5});
    case VEC_PAIR(KOPS_U8, KOPS_U16):
        return vec_pick(vec_pick_bytes(v, (vec)_mm256_set1_epi64x(0x0e0c0a0806040200)),
                        (vec)(vec_i32){0, 1, 4, 5});
    case VEC_PAIR(KOPS_I32, KOPS_I64): return vec_pick(v, (vec)(vec_i32){0, 2, 4, 6});
    default: return x86_cast(to, from, v);
    }
}

#endif
