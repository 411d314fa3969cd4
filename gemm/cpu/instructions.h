/* The instructions that only microkernels use, for each target. All but the first add products of
 * neighbouring narrow elements to 32-bit lanes.
 *
 * Extensions are written as assembly. They then need no compiler flags that could leak into other
 * code, and gcc keeps the sums in place, which it fails to do with the intrinsics. Tests build the
 * microkernels a second time, with plain C in their place. */
#ifndef KOPS_GEMM_CPU_INSTRUCTIONS_H
#define KOPS_GEMM_CPU_INSTRUCTIONS_H

#include "runtime/machine.h"
#include "simd/vec.h"

#if defined(KOPS_TARGET_AVX512) || defined(KOPS_TARGET_AVX2)

/* The i8 elements in the low half of v, as i16. */
KOPS_INLINE vec gemm_widen_i8(vec v) {
    return (vec)MM(cvtepi8_epi16)(X86_LOW(v));
}

KOPS_INLINE vec gemm_dot_i16(vec sum, vec a, vec b) {
    const vec pairs = (vec)MM(madd_epi16)((vec_int)a, (vec_int)b);
    __asm__("vpaddd %1, %0, %0" : "+v"(sum) : "v"(pairs));
    return sum;
}

#else

KOPS_INLINE vec gemm_widen_i8(vec v) {
    return (vec)((vec_i16)vec_zip(1, v, v, false) >> 8);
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

/* A target that has gemm_dot_u8_i8 or gemm_dot_bf16 names the feature that it needs. */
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

#endif
