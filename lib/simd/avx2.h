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

KOPS_INLINE vec_i32 avx2_word_places(void) {
    return (vec_i32){0, 4, 8, 12, 16, 20, 24, 28};
}

/* AVX2 masks only 32-bit lanes. The bytes of a last, partial one come singly. */
KOPS_INLINE vec vec_load_bytes(const void *p, int64_t bytes) {
    if (__builtin_constant_p(bytes)) {
        if (bytes == 32) return _mm256_loadu_ps(p);
        if (bytes == 16) return (vec)_mm256_zextsi128_si256(_mm_loadu_si128(p));
        if (bytes == 8) return (vec)_mm256_zextsi128_si256(_mm_loadl_epi64(p));
        if (bytes == 4) return (vec)_mm256_zextsi128_si256(_mm_loadu_si32(p));
    }
    const int64_t whole = bytes & -4;
    const vec words = _mm256_maskload_ps(p, (vec_int)(avx2_word_places() < (int32_t)whole));
    if (!(bytes & 3)) return words;
    const uint8_t *rest = (const uint8_t *)p + whole;
    uint16_t pair = 0;
    if (bytes & 2) memcpy(&pair, rest, 2);
    const int32_t last = bytes & 1 ? pair | rest[bytes & 2] << 8 * (bytes & 2) : pair;
    return (vec)((vec_i32)words | ((avx2_word_places() == (int32_t)whole) & last));
}

/* In pieces, since a masked store takes AMD's cores some 40 operations. */
KOPS_INLINE void vec_store_bytes(void *p, vec v, int64_t bytes) {
    char *to = p;
    __m128i rest = x86_low_16(v);
    if (bytes == 32) {
        _mm256_storeu_ps(p, v);
        return;
    }
    if (bytes & 16)
        _mm_storeu_si128(p, rest), rest = _mm256_extracti128_si256((vec_int)v, 1), to += 16;
    if (bytes & 8) _mm_storel_epi64((void *)to, rest), rest = _mm_srli_si128(rest, 8), to += 8;
    if (bytes & 4) _mm_storeu_si32(to, rest), rest = _mm_srli_epi64(rest, 32), to += 4;
    if (bytes & 2) _mm_storeu_si16(to, rest), rest = _mm_srli_epi64(rest, 16), to += 2;
    if (bytes & 1) *to = (char)_mm_cvtsi128_si32(rest);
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

/* There is no such instruction. Near 1.5 * 2^52, the f64 values and their bits both count in ones.
 */
KOPS_INLINE vec avx2_round_to_i64(vec v) {
    const vec_f64 x = (vec_f64)v, grid = _mm256_set1_pd(0x1.8p52);
    if (_mm256_movemask_pd((vec_f64)(x * x >= 0x1p100))) return lanes_cast(KOPS_I64, KOPS_F64, v);
    return (vec)((vec_i64)(x + grid) - (vec_i64)grid);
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
    case VEC_PAIR(KOPS_I64, KOPS_F64): return avx2_round_to_i64(v);
    default: return x86_cast(to, from, v);
    }
}

#endif
