/* The target for any processor: 16-byte vectors in plain C. Its comments define what every target
 * supplies. */
#ifndef KOPS_SIMD_PORTABLE_H
#define KOPS_SIMD_PORTABLE_H

#ifdef KOPS_TARGET_WIDE /* for tests: takes AVX-512's place and shapes on any processor */
#define VEC_TARGET(name) name##_avx512
#define VEC_BYTES 64
#define VEC_REGISTERS 32
#else
#define VEC_TARGET(name) name##_portable
#define VEC_BYTES 16
#define VEC_REGISTERS 16
#endif
#define VEC_HAS_PICK 0 /* picks by a variable index go lane by lane */
#define VEC_HAS_FMA 0  /* vec_fused may take some forty operations */

#include "simd/fused.h"
#include "simd/lanes.h"

/* The first `bytes` bytes of a vector. The rest load as 0. */
KOPS_INLINE vec vec_load_bytes(const void *p, int64_t bytes) {
    return lanes_load_bytes(p, bytes);
}

KOPS_INLINE void vec_store_bytes(void *p, vec v, int64_t bytes) {
    memcpy(p, &v, (size_t)bytes);
}

/* A store that may pass the caches by. If `bytes` is a power of two, p is aligned to it. */
KOPS_INLINE void vec_stream_bytes(void *p, vec v, int64_t bytes) {
    vec_store_bytes(p, v, bytes);
}

/* A vector is made of 16-byte blocks. This takes block i from p + i * stride. */
KOPS_INLINE vec vec_load_blocks(const char *p, int64_t stride) {
    vec v;
    for (int64_t i = 0; i < VEC_BYTES / 16; i++) memcpy((char *)&v + 16 * i, p + i * stride, 16);
    return v;
}

KOPS_INLINE void vec_store_block(void *p, vec v, int block) {
    memcpy(p, (const char *)&v + (int64_t)16 * block, 16);
}

/* In each block, interleaves the `size`-byte elements of the low or high halves of a and b. */
KOPS_INLINE vec vec_zip(int64_t size, vec a, vec b, bool high) {
#define PORTABLE_ZIP(lanes, count)                                                              \
    {                                                                                           \
        lanes result;                                                                           \
        KOPS_UNROLL                                                                             \
        for (int i = 0; i < VEC_BYTES / 16 * (count); i++)                                      \
            result[i] =                                                                         \
                ((lanes)(i % 2 ? b : a))[i - i % (count) + (high * (count) + i % (count)) / 2]; \
        return (vec)result;                                                                     \
    }
    switch (size) {
    case 1: PORTABLE_ZIP(vec_u8, 16)
    case 2: PORTABLE_ZIP(vec_u16, 8)
    case 4: PORTABLE_ZIP(vec_u32, 4)
    default: PORTABLE_ZIP(vec_u64, 2)
    }
}

/* Exchanges neighbouring pieces of `bytes` bytes: a power of two from 8 to half a vector. */
KOPS_INLINE vec vec_swap(vec v, int bytes) {
    vec_u64 result;
    KOPS_UNROLL
    for (int i = 0; i < VEC_BYTES / 8; i++) result[i] = ((vec_u64)v)[i ^ bytes / 8];
    return (vec)result;
}

/* Lane i of 32 bits gets lane index[i] of a, or past a's lanes, of b. */
KOPS_INLINE vec vec_pick2(vec a, vec b, vec index) {
    vec_u32 result;
    KOPS_UNROLL
    for (int i = 0; i < VEC_BYTES / 4; i++) {
        const uint32_t from = ((vec_u32)index)[i];
        result[i] = ((vec_u32)(from & VEC_BYTES / 4 ? b : a))[from % (VEC_BYTES / 4)];
    }
    return (vec)result;
}

KOPS_INLINE vec vec_pick(vec v, vec index) {
    return vec_pick2(v, v, index);
}

/* Byte i gets byte index[i] of its own block, or 0 for an index of 128 or more. */
KOPS_INLINE vec vec_pick_bytes(vec v, vec index) {
    vec_u8 result;
    KOPS_UNROLL
    for (int i = 0; i < VEC_BYTES; i++) {
        const uint8_t from = ((vec_u8)index)[i];
        result[i] = from & 128 ? 0 : ((vec_u8)v)[i - i % 16 + from % 16];
    }
    return (vec)result;
}

/* Whether any lane of a mask of 32 or 64 bits is set. */
KOPS_INLINE bool vec_any(vec mask) {
    uint64_t any = 0;
    for (int i = 0; i < VEC_BYTES / 8; i++) any |= ((vec_u64)mask)[i];
    return any != 0;
}

#define PORTABLE_LANEWISE(expression_f32, expression_f64)                     \
    if (type == KOPS_F32) {                                                   \
        vec_f32 result;                                                       \
        KOPS_UNROLL                                                           \
        for (int i = 0; i < VEC_BYTES / 4; i++) result[i] = (expression_f32); \
        return result;                                                        \
    }                                                                         \
    vec_f64 result;                                                           \
    KOPS_UNROLL                                                               \
    for (int i = 0; i < VEC_BYTES / 8; i++) result[i] = (expression_f64);     \
    return (vec)result
#define PORTABLE_F64(v) ((vec_f64)(v))[i]

/* The next four are for floating lanes. */
KOPS_INLINE vec vec_fused(kops_dtype type, vec a, vec b, vec c) {
    if (!FUSED_IN_HARDWARE)
        return type == KOPS_F32 ? fused_f32(a, b, c)
                                : (vec)fused_f64((vec_f64)a, (vec_f64)b, (vec_f64)c);
    PORTABLE_LANEWISE(fmaf(a[i], b[i], c[i]),
                      fma(PORTABLE_F64(a), PORTABLE_F64(b), PORTABLE_F64(c)));
}

KOPS_INLINE vec vec_sqrt(kops_dtype type, vec v) {
    PORTABLE_LANEWISE(sqrtf(v[i]), sqrt(PORTABLE_F64(v)));
}

/* Minimum and maximum give NaN where b is NaN, and are unspecified where only a is. */
KOPS_INLINE vec vec_min(kops_dtype type, vec a, vec b) {
    PORTABLE_LANEWISE(a[i] < b[i] ? a[i] : b[i],
                      PORTABLE_F64(PORTABLE_F64(a) < PORTABLE_F64(b) ? a : b));
}

KOPS_INLINE vec vec_max(kops_dtype type, vec a, vec b) {
    PORTABLE_LANEWISE(a[i] > b[i] ? a[i] : b[i],
                      PORTABLE_F64(PORTABLE_F64(a) > PORTABLE_F64(b) ? a : b));
}

KOPS_INLINE vec portable_from_f16(vec v) {
    const vec_u32 half = (vec_u32)lanes_cast(KOPS_I32, KOPS_U16, v), magnitude = half & 0x7fff;
    /* Scaling corrects the exponent's bias, for subnormals too. */
    const vec_u32 finite = (vec_u32)((vec)(magnitude << 13) * 0x1p112f);
    const vec_u32 special = (vec_u32)((vec_i32)magnitude >= 0x7c00) & 0x7f800000;
    return (vec)(finite | special | (half & 0x8000) << 16);
}

KOPS_INLINE vec portable_to_f16(vec v) {
    const vec_u32 bits = (vec_u32)v & 0x7fffffff;
    const vec magnitude = (vec)bits;
    /* The last place of 0.5 is f16's smallest subnormal, so the sum rounds to that grid. */
    const vec_u32 small = (vec_u32)(magnitude + 0.5f) & 0x7ff;
    const vec_u32 normal = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    const vec_u32 is_small = (vec_u32)(magnitude < 0x1p-14f), fits = (vec_u32)(magnitude < 0x1p16f);
    const vec_u32 special = 0x7c00 | ((vec_u32)((vec_i32)bits > 0x7f800000) & 0x200);
    const vec_u32 half = (is_small & small) | (fits & ~is_small & normal) | (~fits & special);
    return lanes_cast(KOPS_U16, KOPS_I32, (vec)(half | ((vec_u32)v >> 16 & 0x8000)));
}

/* Converts the low lanes as hardware does; simd/convert.h builds the library's rules from this.
 * The pairs are those of lanes_cast, and f16 to and from f32. Integers narrow by truncation.
 * Floating lanes round to even, and must be in range for an integer. */
KOPS_INLINE vec vec_cast(kops_dtype to, kops_dtype from, vec v) {
    if (from == KOPS_F16) return portable_from_f16(v);
    return to == KOPS_F16 ? portable_to_f16(v) : lanes_cast(to, from, v);
}

#endif
