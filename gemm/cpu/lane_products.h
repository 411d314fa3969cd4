/* How each pair of dtypes is multiplied in vector lanes. A and B are the dtypes that a microkernel
 * reads, and are constants. */
#ifndef KOPS_GEMM_CPU_LANE_PRODUCTS_H
#define KOPS_GEMM_CPU_LANE_PRODUCTS_H

#include "gemm/cpu/instructions.h"
#include "simd/convert.h"

/* Macros, since the table of microkernels needs them as constants. */
#define GEMM_SUM_TYPE(A) ((A) == KOPS_BF16 ? KOPS_F32 : (A) < KOPS_I32 ? KOPS_I32 : (A))
#define GEMM_LANES(A) (VEC_BYTES / ((A) == KOPS_I64 || (A) == KOPS_F64 ? 8 : 4))
#define GEMM_GROUP(A, B) ((A) <= KOPS_I8 ? 4 : (A) == KOPS_I16 || (B) == KOPS_BF16 ? 2 : 1)

KOPS_INLINE kops_dtype gemm_sum_type(kops_dtype A) {
    return GEMM_SUM_TYPE(A);
}

/* VNNI takes one unsigned factor. If both are signed, 128 is added to b as it is loaded, and 128
 * times the sum of a's row is taken off afterwards. */
KOPS_INLINE bool gemm_shifts_b(kops_dtype A, kops_dtype B) {
    return A == KOPS_I8 && B == KOPS_I8;
}

KOPS_INLINE vec gemm_shifted(vec v) {
    return (vec)((vec_u8)v + 128);
}

KOPS_INLINE vec gemm_multiply_add(kops_dtype A, vec sum, vec a, vec b) {
    switch (A) {
#ifdef GEMM_VNNI
    case KOPS_U8: return gemm_dot_u8_i8(sum, a, b);
    case KOPS_I8: return gemm_dot_u8_i8(sum, b, a);
#endif
#ifdef GEMM_BF16
    case KOPS_BF16: return gemm_dot_bf16(sum, a, b);
#endif
    case KOPS_I16: return gemm_dot_i16(sum, a, b);
    case KOPS_F32: return gemm_muladd_f32(sum, a, b);
    case KOPS_F64: return vec_muladd(KOPS_F64, a, b, sum);
    default: return vec_muladd(KOPS_I64, a, b, sum);
    }
}

/* n adjacent elements of b, ready to meet as many of a. */
KOPS_INLINE vec gemm_load_run(kops_dtype A, kops_dtype B, const char *b, int64_t n) {
    const vec v = vec_load(B, b, 0, n);
    if (gemm_shifts_b(A, B)) return gemm_shifted(v);
    if (A == KOPS_I16 && B == KOPS_I8) return gemm_widen(KOPS_I8, v);
    return A == KOPS_F32 && B == KOPS_BF16 ? vec_promote(KOPS_BF16, v) : v;
}

/* A step takes two passes where a lane of b holds two elements that must be widened apart. */
KOPS_INLINE int gemm_passes(kops_dtype A, kops_dtype B) {
    return A == KOPS_F32 && B == KOPS_BF16 ? 2 : 1;
}

/* One vector of a panel's step. */
KOPS_INLINE vec gemm_load_step(kops_dtype A, kops_dtype B, const char *b, int pass) {
    if (A == KOPS_I16 && B == KOPS_I8) return gemm_widen(KOPS_I8, vec_load_bytes(b, VEC_BYTES / 2));
    const vec v = vec_load_bytes(b, VEC_BYTES);
    if (gemm_passes(A, B) == 2) return pass ? gemm_odd_bf16(v) : vec_split_bf16(v, false);
    return gemm_shifts_b(A, B) ? gemm_shifted(v) : v;
}

/* In each of the low lanes, up to 16 bytes of them, the sum of all lanes of one of the vectors. */
KOPS_INLINE vec gemm_fold(kops_dtype type, const vec *v) {
    const int64_t size = kops_size(type);
    vec sums = vec_add(type, vec_zip(size, v[0], v[1], false), vec_zip(size, v[0], v[1], true));
    if (size == 4) {
        const vec more = vec_add(type, vec_zip(4, v[2], v[3], false), vec_zip(4, v[2], v[3], true));
        sums = vec_add(type, vec_zip(8, sums, more, false), vec_zip(8, sums, more, true));
    }
    KOPS_UNROLL
    for (int bytes = 16; bytes < VEC_BYTES; bytes *= 2)
        sums = vec_add(type, sums, vec_swap(sums, bytes));
    return sums;
}

#endif
