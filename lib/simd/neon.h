/* The NEON target, which every 64-bit Arm processor has. portable.h says what each operation
 * does. */
#ifndef KOPS_SIMD_NEON_H
#define KOPS_SIMD_NEON_H

#define VEC_TARGET(name) name##_neon
#define VEC_BYTES 16
#define VEC_REGISTERS 32
#define VEC_HAS_FMA 1

#include "simd/lanes.h"

#include <arm_neon.h>

/* ---- Memory. NEON has no masks, so a tail moves as one piece for each bit of its length. ----- */

/* Shifts `word` up, and puts the `size` bytes at p below it. */
KOPS_INLINE uint64_t neon_prepend(uint64_t word, const char *p, size_t size) {
    uint32_t piece = 0;
    memcpy(&piece, p, size);
    return word << 8 * size | piece;
}

/* Stores the low `size` bytes of `word`, and returns the rest. */
KOPS_INLINE uint64_t neon_peel(uint64_t word, char *p, size_t size) {
    const uint32_t piece = (uint32_t)word;
    memcpy(p, &piece, size);
    return word >> 8 * size;
}

KOPS_INLINE vec vec_load_bytes(const void *p, int64_t bytes) {
    const char *from = p;
    if (bytes == 16) return (vec)vld1q_u8(p);
    uint64_t rest = 0;
    if (bytes & 1) rest = neon_prepend(rest, from + (bytes & 14), 1);
    if (bytes & 2) rest = neon_prepend(rest, from + (bytes & 12), 2);
    if (bytes & 4) rest = neon_prepend(rest, from + (bytes & 8), 4);
    if (bytes & 8) return (vec)vcombine_u8(vld1_u8(p), vcreate_u8(rest));
    return (vec)vcombine_u8(vcreate_u8(rest), vcreate_u8(0));
}

KOPS_INLINE void vec_store_bytes(void *p, vec v, int64_t bytes) {
    char *to = p;
    if (bytes == 16) {
        vst1q_u8(p, (uint8x16_t)v);
    } else if (__builtin_constant_p(bytes) && bytes == 4) {
        const float first = v[0]; /* which stays in its vector register */
        memcpy(p, &first, sizeof first);
    } else {
        if (bytes & 8) vst1_u8(p, vget_low_u8((uint8x16_t)v));
        uint64_t rest = bytes & 8 ? ((vec_u64)v)[1] : ((vec_u64)v)[0];
        if (bytes & 4) rest = neon_peel(rest, to + (bytes & 8), 4);
        if (bytes & 2) rest = neon_peel(rest, to + (bytes & 12), 2);
        if (bytes & 1) neon_peel(rest, to + (bytes & 14), 1);
    }
}

/* Arm cores notice runs of whole-line stores, and pass the caches by of their own accord. */
KOPS_INLINE void vec_stream_bytes(void *p, vec v, int64_t bytes) {
    vec_store_bytes(p, v, bytes);
}

KOPS_INLINE vec vec_load_blocks(const char *p, int64_t stride) {
    (void)stride;
    return vec_load_bytes(p, VEC_BYTES);
}

KOPS_INLINE void vec_store_block(void *p, vec v, int block) {
    (void)block;
    vec_store_bytes(p, v, VEC_BYTES);
}

/* ---- Permutations ---------------------------------------------------------------------------- */

#define NEON_ZIP(bits, lanes)                                                             \
    (vec)(high ? vzip2q_u##bits((uint##bits##x##lanes##_t)a, (uint##bits##x##lanes##_t)b) \
               : vzip1q_u##bits((uint##bits##x##lanes##_t)a, (uint##bits##x##lanes##_t)b))

KOPS_INLINE vec vec_zip(int64_t size, vec a, vec b, bool high) {
    switch (size) {
    case 1: return NEON_ZIP(8, 16);
    case 2: return NEON_ZIP(16, 8);
    case 4: return NEON_ZIP(32, 4);
    default: return NEON_ZIP(64, 2);
    }
}

KOPS_INLINE vec vec_swap(vec v, int bytes) {
    (void)bytes;
    return vextq_f32(v, v, 2);
}

/* The indices of the four bytes of each 32-bit lane, among `lanes` of those. */
KOPS_INLINE uint8x16_t neon_byte_indices(vec index, uint32_t lanes) {
    return (uint8x16_t)(((vec_u32)index & (lanes - 1)) * 0x04040404 + 0x03020100);
}

KOPS_INLINE vec vec_pick2(vec a, vec b, vec index) {
    const uint8x16x2_t table = {{(uint8x16_t)a, (uint8x16_t)b}};
    return (vec)vqtbl2q_u8(table, neon_byte_indices(index, 8));
}

KOPS_INLINE vec vec_pick(vec v, vec index) {
    return (vec)vqtbl1q_u8((uint8x16_t)v, neon_byte_indices(index, 4));
}

KOPS_INLINE vec vec_pick_bytes(vec v, vec index) {
    return (vec)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)((vec_u8)index & 0x8f));
}

KOPS_INLINE bool vec_any(vec mask) {
    return ((vec_u64)vpmaxq_u32((uint32x4_t)mask, (uint32x4_t)mask))[0] != 0;
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

#define NEON_UNARY(name, v) (type == KOPS_F32 ? (vec)name##_f32(v) : (vec)name##_f64((vec_f64)(v)))
#define NEON_BINARY(name, a, b) \
    (type == KOPS_F32 ? (vec)name##_f32(a, b) : (vec)name##_f64((vec_f64)(a), (vec_f64)(b)))

KOPS_INLINE vec vec_fused(kops_dtype type, vec a, vec b, vec c) {
    if (type == KOPS_F32) return vfmaq_f32(c, a, b);
    return (vec)vfmaq_f64((vec_f64)c, (vec_f64)a, (vec_f64)b);
}

#define VEC_OWN_FUSED_SUB
KOPS_INLINE vec vec_fused_sub(kops_dtype type, vec a, vec b, vec c) {
    if (type == KOPS_F32) return vfmsq_f32(c, a, b);
    return (vec)vfmsq_f64((vec_f64)c, (vec_f64)a, (vec_f64)b);
}

KOPS_INLINE vec vec_sqrt(kops_dtype type, vec v) {
    return NEON_UNARY(vsqrtq, v);
}

KOPS_INLINE vec vec_min(kops_dtype type, vec a, vec b) {
    return NEON_BINARY(vminq, a, b);
}

KOPS_INLINE vec vec_max(kops_dtype type, vec a, vec b) {
    return NEON_BINARY(vmaxq, a, b);
}

#define VEC_OWN_ROUND
KOPS_INLINE vec vec_round(kops_dtype type, vec v, vec_rounding way) {
    switch (way) {
    case VEC_DOWN: return NEON_UNARY(vrndmq, v);
    case VEC_UP: return NEON_UNARY(vrndpq, v);
    case VEC_TOWARD_ZERO: return NEON_UNARY(vrndq, v);
    default: return NEON_UNARY(vrndnq, v);
    }
}

#define VEC_OWN_WHERE
KOPS_INLINE vec vec_where(kops_dtype type, vec mask, vec if_set, vec if_clear) {
    (void)type;
    return vbslq_f32((uint32x4_t)mask, if_set, if_clear);
}

#define NEON_EXTREME(suffix, lanes) \
    (vec)(larger ? vmaxq_##suffix((lanes)a, (lanes)b) : vminq_##suffix((lanes)a, (lanes)b))

/* Floating lanes too: FMIN and FMAX pass NaN on, and put -0 below +0. */
#define VEC_OWN_EXTREME
KOPS_INLINE vec vec_extreme(kops_dtype type, vec a, vec b, bool larger) {
    switch (type) {
    case KOPS_F32: return NEON_EXTREME(f32, float32x4_t);
    case KOPS_F64: return NEON_EXTREME(f64, float64x2_t);
    case KOPS_I8: return NEON_EXTREME(s8, int8x16_t);
    case KOPS_U16: return NEON_EXTREME(u16, uint16x8_t);
    case KOPS_I16: return NEON_EXTREME(s16, int16x8_t);
    case KOPS_I32: return NEON_EXTREME(s32, int32x4_t);
    case KOPS_I64:
        return vec_where(type, (vec)((vec_i64)a < (vec_i64)b), larger ? b : a, larger ? a : b);
    default: return NEON_EXTREME(u8, uint8x16_t);
    }
}

#define VEC_OWN_MINIMUM
KOPS_INLINE vec vec_minimum(kops_dtype type, vec a, vec b) {
    return vec_extreme(type, a, b, false);
}

KOPS_INLINE vec vec_maximum(kops_dtype type, vec a, vec b) {
    return vec_extreme(type, a, b, true);
}

/* ---- Casts ----------------------------------------------------------------------------------- */

/* Doubles the width of the low integer lanes. */
KOPS_INLINE vec neon_widen(kops_dtype from, vec v) {
    switch (from) {
    case KOPS_U8: return (vec)vmovl_u8(vget_low_u8((uint8x16_t)v));
    case KOPS_I8: return (vec)vmovl_s8(vget_low_s8((int8x16_t)v));
    case KOPS_U16: return (vec)vmovl_u16(vget_low_u16((uint16x8_t)v));
    case KOPS_I16: return (vec)vmovl_s16(vget_low_s16((int16x8_t)v));
    default: return (vec)vmovl_s32(vget_low_s32((int32x4_t)v));
    }
}

/* The low halves of lanes of `size` bytes. */
KOPS_INLINE vec neon_narrow(int64_t size, vec v) {
    switch (size) {
    case 2: return (vec)vuzp1q_u8((uint8x16_t)v, (uint8x16_t)v);
    case 4: return (vec)vuzp1q_u16((uint16x8_t)v, (uint16x8_t)v);
    default: return vuzp1q_f32(v, v);
    }
}

KOPS_INLINE vec neon_from_low(float32x2_t low) {
    return vcombine_f32(low, vdup_n_f32(0));
}

KOPS_INLINE vec vec_cast(kops_dtype to, kops_dtype from, vec v) {
    switch (VEC_PAIR(to, from)) {
    case VEC_PAIR(KOPS_I32, KOPS_U8): return neon_widen(KOPS_U16, neon_widen(KOPS_U8, v));
    case VEC_PAIR(KOPS_I32, KOPS_I8): return neon_widen(KOPS_I16, neon_widen(KOPS_I8, v));
    case VEC_PAIR(KOPS_I32, KOPS_U16): return neon_widen(KOPS_U16, v);
    case VEC_PAIR(KOPS_I32, KOPS_I16): return neon_widen(KOPS_I16, v);
    case VEC_PAIR(KOPS_I32, KOPS_I64): return neon_narrow(8, v);
    case VEC_PAIR(KOPS_I32, KOPS_F32): return (vec)vcvtnq_s32_f32(v);
    case VEC_PAIR(KOPS_I32, KOPS_F64): return neon_narrow(8, (vec)vcvtnq_s64_f64((vec_f64)v));
    case VEC_PAIR(KOPS_U8, KOPS_I32): return neon_narrow(2, neon_narrow(4, v));
    case VEC_PAIR(KOPS_U16, KOPS_I32): return neon_narrow(4, v);
    case VEC_PAIR(KOPS_U8, KOPS_U16): return neon_narrow(2, v);
    case VEC_PAIR(KOPS_U16, KOPS_U8): return neon_widen(KOPS_U8, v);
    case VEC_PAIR(KOPS_I64, KOPS_I32): return neon_widen(KOPS_I32, v);
    case VEC_PAIR(KOPS_I64, KOPS_F64): return (vec)vcvtnq_s64_f64((vec_f64)v);
    case VEC_PAIR(KOPS_F16, KOPS_F32): return neon_from_low((float32x2_t)vcvt_f16_f32(v));
    case VEC_PAIR(KOPS_F32, KOPS_F16): return vcvt_f32_f16((float16x4_t)vget_low_f32(v));
    case VEC_PAIR(KOPS_F32, KOPS_I32): return vcvtq_f32_s32((int32x4_t)v);
    /* Lane by lane, since a way through f64 would round twice. */
    case VEC_PAIR(KOPS_F32, KOPS_I64): return (vec){(float)((vec_i64)v)[0], (float)((vec_i64)v)[1]};
    case VEC_PAIR(KOPS_F32, KOPS_F64): return neon_from_low(vcvt_f32_f64((vec_f64)v));
    case VEC_PAIR(KOPS_F64, KOPS_I32):
        return (vec)vcvtq_f64_s64((int64x2_t)neon_widen(KOPS_I32, v));
    case VEC_PAIR(KOPS_F64, KOPS_I64): return (vec)vcvtq_f64_s64((int64x2_t)v);
    default: return (vec)vcvt_f64_f32(vget_low_f32(v));
    }
}

#endif
