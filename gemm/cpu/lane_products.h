/* How each pair of dtypes is multiplied in vector lanes. */
#ifndef KOPS_GEMM_CPU_LANE_PRODUCTS_H
#define KOPS_GEMM_CPU_LANE_PRODUCTS_H

#include "gemm/cpu/instructions.h"
#include "simd/convert.h"

/* The sums that a microkernel holds in registers. Every field is a constant. */
typedef struct tile {
    kops_dtype A, B;   /* that it reads */
    int group;         /* elements of k in a step */
    int rows, vectors; /* more vectors than a panel has reach into the next panels */
} tile;

/* Macros, since the table of microkernels needs them as constants. */
#define GEMM_SUM_TYPE(A) ((A) == KOPS_BF16 ? KOPS_F32 : (A) < KOPS_I32 ? KOPS_I32 : (A))
#define GEMM_LANES(A) (VEC_BYTES / ((A) == KOPS_I64 || (A) == KOPS_F64 ? 8 : 4))
/* Whether it uses Arm's matrix instructions, whose steps have 8 bytes of each row and column. */
#define GEMM_BY_BLOCK(A, group) ((group) == ((A) == KOPS_BF16 ? 4 : 8))

KOPS_INLINE kops_dtype gemm_sum_type(kops_dtype A) {
    return GEMM_SUM_TYPE(A);
}

/* VNNI takes bytes of unlike signs, and Arm's DotProd of like ones. In the other cases b moves by
 * 128 into the other dtype as it is loaded, and the excess is taken off each row afterwards. */
KOPS_INLINE bool gemm_shifts_b(tile t) {
    return t.A <= KOPS_I8 && !GEMM_BY_BLOCK(t.A, t.group) && (t.A != t.B) == GEMM_ON_ARM;
}

KOPS_INLINE vec gemm_multiply_add(tile t, vec sum, vec a, vec b) {
    switch (t.A) {
#if defined(GEMM_VNNI) || GEMM_ON_ARM
    case KOPS_U8:
    case KOPS_I8:
        return gemm_dot_bytes(t.A, gemm_shifts_b(t) == (t.B == KOPS_I8) ? KOPS_U8 : KOPS_I8, sum, a,
                              b);
#endif
#if defined(GEMM_BF16) || GEMM_ON_ARM
    case KOPS_BF16: return gemm_dot_bf16(sum, a, b);
#endif
    case KOPS_I16: return gemm_dot_i16(sum, a, b);
    case KOPS_F32: return gemm_muladd_f32(sum, a, b);
    case KOPS_F64: return vec_muladd(KOPS_F64, a, b, sum);
    default: return vec_muladd(KOPS_I64, a, b, sum);
    }
}

/* Targets with 16-byte vectors have no masks. Their tails, written out for each row of each tile,
 * would double the size of the microkernels. */
__attribute__((unused)) KOPS_APART vec gemm_load_tail(const void *p, int64_t bytes) {
    return vec_load_bytes(p, bytes);
}

__attribute__((unused)) KOPS_APART void gemm_store_tail(void *p, vec v, int64_t bytes) {
    vec_store_bytes(p, v, bytes);
}

/* vec_load and vec_store, for the unrolled code of microkernels. */
KOPS_INLINE vec gemm_load(kops_dtype type, const char *array, int64_t i, int64_t n) {
    if (VEC_BYTES > 16 || __builtin_constant_p(n)) return vec_load(type, array, i, n);
    return gemm_load_tail(array + i * kops_size(type), n * kops_size(type));
}

KOPS_INLINE void gemm_store(kops_dtype type, char *array, int64_t i, int64_t n, vec v) {
    if (VEC_BYTES > 16 || __builtin_constant_p(n))
        vec_store(type, array, i, n, v);
    else
        gemm_store_tail(array + i * kops_size(type), v, n * kops_size(type));
}

/* n adjacent elements of b, ready to meet as many of a. */
KOPS_INLINE vec gemm_load_run(tile t, const char *b, int64_t n) {
    const vec v = gemm_load(t.B, b, 0, n);
    if (gemm_shifts_b(t)) return (vec)((vec_u8)v + 128);
    if (t.A == KOPS_I16 && t.B == KOPS_I8) return gemm_widen(KOPS_I8, v);
    return t.A == KOPS_F32 && t.B == KOPS_BF16 ? vec_promote(KOPS_BF16, v) : v;
}

/* A step takes two passes where a lane of b holds two elements that must be widened apart. */
KOPS_INLINE int gemm_passes(tile t) {
    return t.A == KOPS_F32 && t.B == KOPS_BF16 ? 2 : 1;
}

/* One vector of a panel's step. */
KOPS_INLINE vec gemm_load_step(tile t, const char *b, int pass) {
    if (gemm_passes(t) == 1) return gemm_load_run(t, b, GEMM_LANES(t.A) * t.group);
    const vec v = vec_load_bytes(b, VEC_BYTES);
    return pass ? gemm_odd_bf16(v) : vec_split_bf16(v, false);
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
