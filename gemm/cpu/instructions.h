/* The instructions that only microkernels use, for each target. A gemm_dot adds the products of
 * neighbouring narrow elements to 32-bit lanes.
 *
 * Whatever adds to a sum is written as assembly. gcc then keeps the sums in place, where with
 * intrinsics it spills them, and extensions need no flags that could leak into other code. Tests
 * build the microkernels a second time, with plain C for the extensions. */
#ifndef KOPS_GEMM_CPU_INSTRUCTIONS_H
#define KOPS_GEMM_CPU_INSTRUCTIONS_H

#include "runtime/machine.h"
#include "simd/convert.h"

#ifdef KOPS_TARGET_NEON
#define GEMM_ON_ARM 1
#define GEMM_SWEEP "gemm/cpu/sweep_neon.h"
#else
#define GEMM_ON_ARM 0
#define GEMM_SWEEP "gemm/cpu/sweep_splat.h"
#endif

#if defined(KOPS_TARGET_NEON)

#include "gemm/cpu/instructions_neon.h"

#elif defined(KOPS_TARGET_AVX512) || defined(KOPS_TARGET_AVX2)

/* The u8 or i8 elements in the low half of v, as i16. */
KOPS_INLINE vec gemm_widen(kops_dtype from, vec v) {
    return (vec)(from == KOPS_I8 ? MM(cvtepi8_epi16)(X86_LOW(v)) : MM(cvtepu8_epi16)(X86_LOW(v)));
}

/* The even or the odd bf16 elements of a vector in memory, as f32. A full tile leaves one register,
 * for the mask, and compilers would spend it on the load. */
KOPS_INLINE vec gemm_split_bf16(const char *p, bool odd) {
    typedef char bytes[VEC_BYTES];
    vec v;
    if (odd)
        __asm__("vandps %2, %1, %0"
                : "=v"(v)
                : "v"(vec_bits(KOPS_I32, 0xffff0000)), "m"(*(const bytes *)p));
    else
        __asm__("vmovups %1, %0; vpslld $16, %0, %0" : "=v"(v) : "m"(*(const bytes *)p));
    return v;
}

/* The even i16 elements of v, as i32. Two shifts would queue for one unit on some cores. */
KOPS_INLINE vec gemm_even_i16(vec v) {
    __extension__ static const _Alignas(VEC_BYTES)
        uint32_t ones[] = {[0 ... VEC_BYTES / 4 - 1] = 1};
    __asm__("vpmaddwd %1, %0, %0" : "+v"(v) : "m"(ones));
    return v;
}

KOPS_INLINE vec gemm_add_product(kops_dtype type, vec sum, vec a, vec b) {
    if (type == KOPS_F32)
        __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    else
        __asm__("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

KOPS_INLINE vec gemm_dot_i16(vec sum, vec a, vec b) {
    const vec pairs = (vec)MM(madd_epi16)((vec_int)a, (vec_int)b);
    __asm__("vpaddd %1, %0, %0" : "+v"(sum) : "v"(pairs));
    return sum;
}

#else

KOPS_INLINE vec gemm_widen(kops_dtype from, vec v) {
    vec_u64 spread = (vec_u64)v; /* vec_zip reads the low half of each 16 bytes */
    KOPS_UNROLL
    for (int i = 1; i < VEC_BYTES / 16; i++) spread[2 * i] = ((vec_u64)v)[i];
    const vec twice = vec_zip(1, (vec)spread, (vec)spread, false);
    return from == KOPS_I8 ? (vec)((vec_i16)twice >> 8) : (vec)((vec_u16)twice >> 8);
}

KOPS_INLINE vec gemm_split_bf16(const char *p, bool odd) {
    return vec_split_bf16(vec_load_bytes(p, VEC_BYTES), odd);
}

KOPS_INLINE vec gemm_add_product(kops_dtype type, vec sum, vec a, vec b) {
    return vec_muladd(type, a, b, sum);
}

KOPS_INLINE vec gemm_dot_i16(vec sum, vec a, vec b) {
#if defined(__SSE2__) && !defined(KOPS_GEMM_STAND_INS)
    __asm__("pmaddwd %1, %0" : "+x"(b) : "x"(a));
    return vec_add(KOPS_I32, sum, b);
#else
    const vec_i32 low = ((vec_i32)((vec_u32)a << 16) >> 16) * ((vec_i32)((vec_u32)b << 16) >> 16);
    const vec_i32 high = ((vec_i32)a >> 16) * ((vec_i32)b >> 16);
    return vec_add(KOPS_I32, sum, (vec)(low + high));
#endif
}

#endif

#if !defined(KOPS_TARGET_AVX512) && !defined(KOPS_TARGET_AVX2)
KOPS_INLINE vec gemm_even_i16(vec v) {
    return (vec)((vec_i32)((vec_u32)v << 16) >> 16);
}
#endif

/* Keeps the compiler from holding what it could derive from p in registers, which would spill. */
KOPS_INLINE const char *gemm_opaque(const char *p) {
    __asm__ volatile("" : "+r"(p));
    return p;
}

/* The even or the odd 32-bit lanes of x, and then those of y. Only Arm's layouts call for it. */
KOPS_INLINE vec gemm_unzip(vec x, vec y, bool odd) {
#if GEMM_ON_ARM
    return odd ? vuzp2q_f32(x, y) : vuzp1q_f32(x, y);
#else
    (void)x, (void)y, (void)odd;
    __builtin_unreachable();
#endif
}

/* An x86 target that has gemm_dot_u8_i8 or gemm_dot_bf16 names the feature that it needs. */
#if defined(KOPS_GEMM_STAND_INS)

#include "tests/gemm/stand_ins.h"

#elif defined(KOPS_TARGET_AVX512)

#define GEMM_VNNI KOPS_FEATURE_AVX512_VNNI
#define GEMM_BF16 KOPS_FEATURE_AVX512_BF16

KOPS_INLINE vec gemm_dot_u8_i8(vec sum, vec u8, vec i8) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(u8), "v"(i8));
    return sum;
}

KOPS_INLINE vec gemm_dot_bf16(vec sum, vec a, vec b) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#elif defined(KOPS_TARGET_AVX2)

#define GEMM_VNNI KOPS_FEATURE_AVX_VNNI

KOPS_INLINE vec gemm_dot_u8_i8(vec sum, vec u8, vec i8) {
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(u8), "x"(i8));
    return sum;
}

#endif

#ifdef GEMM_VNNI
/* A and B differ. */
KOPS_INLINE vec gemm_dot_bytes(kops_dtype A, kops_dtype B, vec sum, vec a, vec b) {
    return A == KOPS_U8 && B == KOPS_I8 ? gemm_dot_u8_i8(sum, a, b) : gemm_dot_u8_i8(sum, b, a);
}
#endif

#endif
