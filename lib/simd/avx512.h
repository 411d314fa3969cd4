/* The AVX-512 target: F, DQ, BW and VL. portable.h says what each operation does. */
#ifndef KOPS_SIMD_AVX512_H
#define KOPS_SIMD_AVX512_H

#define VEC_TARGET(name) name##_avx512
#define VEC_BYTES 64
#define VEC_REGISTERS 32

#include "simd/lanes.h"

#include <immintrin.h>

#define MM(name) _mm512_##name
#define X86_LOW(v) x86_low_32(v)
#define X86_FROM_LOW(half) ((vec)_mm512_castsi256_si512((__m256i)(half)))
#define X86_BLOCKS(lanes, ...) ((lanes){__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__})
#define X86_ROUND(lanes) _mm512_roundscale_##lanes
#define X86_EXTREME_I64 X86_EXTREME(epi64)
typedef __m512i vec_int;
typedef __m256 x86_half_f32;

KOPS_INLINE __m128i x86_low_16(vec v) {
    return _mm512_castsi512_si128((vec_int)v);
}

KOPS_INLINE __m256i x86_low_32(vec v) {
    return _mm512_castsi512_si256((vec_int)v);
}

KOPS_INLINE __mmask64 avx512_byte_mask(int64_t bytes) {
    return _bzhi_u64(~(uint64_t)0, (unsigned)bytes);
}

KOPS_INLINE vec vec_load_bytes(const void *p, int64_t bytes) {
    if (__builtin_constant_p(bytes)) {
        if (bytes == 64) return _mm512_loadu_ps(p);
        if (bytes == 32) return (vec)_mm512_zextsi256_si512(_mm256_loadu_si256(p));
        if (bytes == 16) return (vec)_mm512_zextsi128_si512(_mm_loadu_si128(p));
        if (bytes == 8) return (vec)_mm512_zextsi128_si512(_mm_loadl_epi64(p));
    }
    return (vec)_mm512_maskz_loadu_epi8(avx512_byte_mask(bytes), p);
}

KOPS_INLINE void vec_store_bytes(void *p, vec v, int64_t bytes) {
    const bool known = __builtin_constant_p(bytes);
    if (known && bytes == 64)
        _mm512_storeu_ps(p, v);
    else if (known && bytes == 32)
        _mm256_storeu_si256(p, x86_low_32(v));
    else if (known && bytes == 16)
        _mm_storeu_si128(p, x86_low_16(v));
    else if (known && bytes == 8)
        _mm_storel_epi64(p, x86_low_16(v));
    else
        _mm512_mask_storeu_epi8(p, avx512_byte_mask(bytes), (vec_int)v);
}

#include "simd/x86.h"

KOPS_INLINE vec vec_load_blocks(const char *p, int64_t stride) {
    vec v = _mm512_castps128_ps512(_mm_loadu_ps((const void *)p));
    v = _mm512_insertf32x4(v, _mm_loadu_ps((const void *)(p + stride)), 1);
    v = _mm512_insertf32x4(v, _mm_loadu_ps((const void *)(p + 2 * stride)), 2);
    return _mm512_insertf32x4(v, _mm_loadu_ps((const void *)(p + 3 * stride)), 3);
}

KOPS_INLINE void vec_store_block(void *p, vec v, int block) {
    switch (block) {
    case 0: _mm_storeu_ps(p, _mm512_castps512_ps128(v)); break;
    case 1: _mm_storeu_ps(p, _mm512_extractf32x4_ps(v, 1)); break;
    case 2: _mm_storeu_ps(p, _mm512_extractf32x4_ps(v, 2)); break;
    default: _mm_storeu_ps(p, _mm512_extractf32x4_ps(v, 3));
    }
}

KOPS_INLINE vec vec_swap(vec v, int bytes) {
    if (bytes == 32) return _mm512_shuffle_f32x4(v, v, 0x4e);
    return bytes == 16 ? _mm512_shuffle_f32x4(v, v, 0xb1) : _mm512_permute_ps(v, 0x4e);
}

KOPS_INLINE vec vec_pick2(vec a, vec b, vec index) {
    return _mm512_permutex2var_ps(a, (vec_int)index, b);
}

KOPS_INLINE vec vec_pick(vec v, vec index) {
    return _mm512_permutexvar_ps((vec_int)index, v);
}

KOPS_INLINE bool vec_any(vec mask) {
    return _mm512_movepi32_mask((vec_int)mask) != 0;
}

/* gcc takes a comparison's mask through a vector register and back unless it is used at once. */
#define VEC_OWN_IF_LESS
KOPS_INLINE vec vec_if_less(kops_dtype type, vec a, vec b, vec then, vec otherwise) {
    if (type == KOPS_F32)
        return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
    return (vec)_mm512_mask_blend_pd(_mm512_cmp_pd_mask((vec_f64)a, (vec_f64)b, _CMP_LT_OQ),
                                     (vec_f64)otherwise, (vec_f64)then);
}

KOPS_INLINE bool vec_all_less(kops_dtype type, vec a, vec b) {
    if (type == KOPS_F32) return !_mm512_cmp_ps_mask(a, b, _CMP_NLT_UQ);
    return !_mm512_cmp_pd_mask((vec_f64)a, (vec_f64)b, _CMP_NLT_UQ);
}

#define VEC_OWN_LDEXP
KOPS_INLINE vec vec_ldexp(kops_dtype type, vec x, vec n) {
    return X86_FLOATING(scalef, x, n);
}

#define VEC_OWN_FREXP
KOPS_INLINE vec vec_frexp(kops_dtype type, vec x, vec *exponent) {
    /* Negative lanes give NaN, and either zero gives +1. */
    enum { SIGN = _MM_MANT_SIGN_zero | _MM_MANT_SIGN_nan };
    if (type == KOPS_F32) {
        const vec m = _mm512_getmant_ps(x, _MM_MANT_NORM_p75_1p5, (int)SIGN);
        *exponent = _mm512_getexp_ps(x) - _mm512_getexp_ps(m);
        return m;
    }
    const vec_f64 m = _mm512_getmant_pd((vec_f64)x, _MM_MANT_NORM_p75_1p5, (int)SIGN);
    *exponent = (vec)(_mm512_getexp_pd((vec_f64)x) - _mm512_getexp_pd(m));
    return (vec)m;
}

KOPS_INLINE vec vec_cast(kops_dtype to, kops_dtype from, vec v) {
    switch (VEC_PAIR(to, from)) {
    case VEC_PAIR(KOPS_U8, KOPS_I32):
        return (vec)_mm512_castsi128_si512(_mm512_cvtepi32_epi8((vec_int)v));
    case VEC_PAIR(KOPS_U16, KOPS_I32): return X86_FROM_LOW(_mm512_cvtepi32_epi16((vec_int)v));
    case VEC_PAIR(KOPS_U8, KOPS_U16): return X86_FROM_LOW(_mm512_cvtepi16_epi8((vec_int)v));
    case VEC_PAIR(KOPS_I32, KOPS_I64): return X86_FROM_LOW(_mm512_cvtepi64_epi32((vec_int)v));
    case VEC_PAIR(KOPS_I64, KOPS_F64): return (vec)_mm512_cvtpd_epi64((vec_f64)v);
    case VEC_PAIR(KOPS_F32, KOPS_I64): return X86_FROM_LOW(_mm512_cvtepi64_ps((vec_int)v));
    default: return x86_cast(to, from, v);
    }
}

#endif
