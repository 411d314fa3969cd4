/* Plain C for the VNNI and BF16 instructions, after their descriptions in the processor manuals.
 * gemm/cpu/instructions.h includes this when the microkernels are built for tests. */
#ifndef TESTS_GEMM_STAND_INS_H
#define TESTS_GEMM_STAND_INS_H

#include "runtime/machine.h"
#include "simd/vec.h"

#if VEC_BYTES == 64
#define GEMM_VNNI KOPS_FEATURE_AVX512_VNNI
#define GEMM_BF16 KOPS_FEATURE_AVX512_BF16
#else
#define GEMM_VNNI KOPS_FEATURE_AVX_VNNI
#endif

/* vpdpbusd */
static inline vec gemm_dot_u8_i8(vec sum, vec u8, vec i8) {
    vec_u32 lanes = (vec_u32)sum;
    for (int i = 0; i < VEC_BYTES; i++)
        lanes[i / 4] += (uint32_t)(((vec_u8)u8)[i] * ((vec_i8)i8)[i]);
    return (vec)lanes;
}

static inline float flushed(float x) {
    return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x;
}

/* vdpbf16ps: the odd pair first, and subnormals count as 0. */
static inline vec gemm_dot_bf16(vec sum, vec a, vec b) {
    for (int shift = 0; shift <= 16; shift += 16) {
        const vec x = (vec)((vec_u32)a << shift & 0xffff0000);
        const vec y = (vec)((vec_u32)b << shift & 0xffff0000);
        for (int i = 0; i < VEC_BYTES / 4; i++)
            sum[i] = flushed(fmaf(flushed(x[i]), flushed(y[i]), flushed(sum[i])));
    }
    return sum;
}

#endif
