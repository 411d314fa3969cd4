/* What the AVX2 and AVX-512 targets spell alike. Each first defines MM(name) as the intrinsic of
 * its own width, vec_int as its integer register, X86_LOW and X86_FROM_LOW for half of one,
 * X86_BLOCKS to repeat 16 bytes, X86_ROUND for its rounding intrinsic, and X86_EXTREME_I64. */
#ifndef KOPS_SIMD_X86_H
#define KOPS_SIMD_X86_H

#define VEC_HAS_FMA 1

#define X86_FLOATING(name, a, b) \
    (type == KOPS_F32 ? (vec)MM(name##_ps)(a, b) : (vec)MM(name##_pd)((vec_f64)(a), (vec_f64)(b)))

KOPS_INLINE vec vec_fused(kops_dtype type, vec a, vec b, vec c) {
    if (type == KOPS_F32) return MM(fmadd_ps)(a, b, c);
    return (vec)MM(fmadd_pd)((vec_f64)a, (vec_f64)b, (vec_f64)c);
}

/* gcc folds a negation into an fma only if nothing else uses it. */
#define VEC_OWN_FUSED_SUB
KOPS_INLINE vec vec_fused_sub(kops_dtype type, vec a, vec b, vec c) {
    if (type == KOPS_F32) return MM(fnmadd_ps)(a, b, c);
    return (vec)MM(fnmadd_pd)((vec_f64)a, (vec_f64)b, (vec_f64)c);
}

KOPS_INLINE vec vec_sqrt(kops_dtype type, vec v) {
    return type == KOPS_F32 ? (vec)MM(sqrt_ps)(v) : (vec)MM(sqrt_pd)((vec_f64)v);
}

KOPS_INLINE vec vec_min(kops_dtype type, vec a, vec b) {
    return X86_FLOATING(min, a, b);
}

KOPS_INLINE vec vec_max(kops_dtype type, vec a, vec b) {
    return X86_FLOATING(max, a, b);
}

#define X86_EXTREME(lanes)                                 \
    (vec)(larger ? MM(max_##lanes)((vec_int)a, (vec_int)b) \
                 : MM(min_##lanes)((vec_int)a, (vec_int)b))

#define VEC_OWN_EXTREME
KOPS_INLINE vec vec_extreme(kops_dtype type, vec a, vec b, bool larger) {
    switch (type) {
    case KOPS_I8: return X86_EXTREME(epi8);
    case KOPS_U16: return X86_EXTREME(epu16);
    case KOPS_I16: return X86_EXTREME(epi16);
    case KOPS_I32: return X86_EXTREME(epi32);
    case KOPS_I64: return X86_EXTREME_I64;
    default: return X86_EXTREME(epu8);
    }
}

/* The rounding mode must be a literal even when nothing is inlined. */
#define X86_ROUNDED(mode)                                                 \
    (type == KOPS_F32 ? (vec)X86_ROUND(ps)(v, (mode) | _MM_FROUND_NO_EXC) \
                      : (vec)X86_ROUND(pd)((vec_f64)v, (mode) | _MM_FROUND_NO_EXC))

#define VEC_OWN_ROUND
KOPS_INLINE vec vec_round(kops_dtype type, vec v, vec_rounding way) {
    switch (way) {
    case VEC_DOWN: return X86_ROUNDED(_MM_FROUND_TO_NEG_INF);
    case VEC_UP: return X86_ROUNDED(_MM_FROUND_TO_POS_INF);
    case VEC_TOWARD_ZERO: return X86_ROUNDED(_MM_FROUND_TO_ZERO);
    default: return X86_ROUNDED(_MM_FROUND_TO_NEAREST_INT);
    }
}

#define VEC_OWN_EITHER
KOPS_INLINE vec vec_either(kops_dtype type, vec index, double even, double odd) {
    if (type == KOPS_F32) {
        const float a = (float)even, b = (float)odd;
        return MM(permutevar_ps)(X86_BLOCKS(vec_f32, a, b, a, b), (vec_int)index);
    }
    /* This instruction reads bit 1. */
    return (vec)MM(permutevar_pd)(X86_BLOCKS(vec_f64, even, odd), (vec_int)((vec_u64)index << 1));
}

#define X86_ZIP(bits)                                           \
    (vec)(high ? MM(unpackhi_epi##bits)((vec_int)a, (vec_int)b) \
               : MM(unpacklo_epi##bits)((vec_int)a, (vec_int)b))

KOPS_INLINE vec vec_zip(int64_t size, vec a, vec b, bool high) {
    switch (size) {
    case 1: return X86_ZIP(8);
    case 2: return X86_ZIP(16);
    case 4: return X86_ZIP(32);
    default: return X86_ZIP(64);
    }
}

KOPS_INLINE vec vec_pick_bytes(vec v, vec index) {
    return (vec)MM(shuffle_epi8)((vec_int)v, (vec_int)index);
}

/* An edge of a run, word by word. A plain store would fetch a line that the rest is streamed to. */
#define VEC_OWN_STREAM_EDGE
static __attribute__((noinline, unused)) void vec_stream_edge(char *p, vec v, int64_t bytes) {
    if (((uintptr_t)p | (uintptr_t)bytes) % 4) {
        vec_store_bytes(p, v, bytes);
        return;
    }
    for (int64_t i = 0; i < bytes / 4; i++) _mm_stream_si32((int *)p + i, ((vec_i32)v)[i]);
}

KOPS_INLINE void vec_stream_bytes(void *p, vec v, int64_t bytes) {
    if (!__builtin_constant_p(bytes))
        vec_stream_edge(p, v, bytes);
    else if (bytes == VEC_BYTES)
        MM(stream_ps)(p, v);
    else if (bytes == 32)
        _mm256_stream_si256(p, x86_low_32(v));
    else if (bytes == 16)
        _mm_stream_si128(p, x86_low_16(v));
    else
        vec_store_bytes(p, v, bytes);
}

/* The casts that both targets have; the plain-C form does the rest. */
KOPS_INLINE vec x86_cast(kops_dtype to, kops_dtype from, vec v) {
    switch (VEC_PAIR(to, from)) {
    case VEC_PAIR(KOPS_I32, KOPS_U8): return (vec)MM(cvtepu8_epi32)(x86_low_16(v));
    case VEC_PAIR(KOPS_I32, KOPS_I8): return (vec)MM(cvtepi8_epi32)(x86_low_16(v));
    case VEC_PAIR(KOPS_I32, KOPS_U16): return (vec)MM(cvtepu16_epi32)(X86_LOW(v));
    case VEC_PAIR(KOPS_I32, KOPS_I16): return (vec)MM(cvtepi16_epi32)(X86_LOW(v));
    case VEC_PAIR(KOPS_I32, KOPS_F32): return (vec)MM(cvtps_epi32)(v);
    case VEC_PAIR(KOPS_I32, KOPS_F64): return X86_FROM_LOW(MM(cvtpd_epi32)((vec_f64)v));
    case VEC_PAIR(KOPS_U16, KOPS_U8): return (vec)MM(cvtepu8_epi16)(X86_LOW(v));
    case VEC_PAIR(KOPS_I64, KOPS_I32): return (vec)MM(cvtepi32_epi64)(X86_LOW(v));
    case VEC_PAIR(KOPS_F16, KOPS_F32):
        return X86_FROM_LOW(MM(cvtps_ph)(v, _MM_FROUND_TO_NEAREST_INT));
    case VEC_PAIR(KOPS_F32, KOPS_F16): return MM(cvtph_ps)(X86_LOW(v));
    case VEC_PAIR(KOPS_F32, KOPS_F64): return X86_FROM_LOW(MM(cvtpd_ps)((vec_f64)v));
    case VEC_PAIR(KOPS_F64, KOPS_I32): return (vec)MM(cvtepi32_pd)(X86_LOW(v));
    case VEC_PAIR(KOPS_F64, KOPS_F32): return (vec)MM(cvtps_pd)((x86_half_f32)X86_LOW(v));
    default: return lanes_cast(to, from, v);
    }
}

#endif
