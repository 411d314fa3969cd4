/* How each pair of dtypes is multiplied in vector lanes. */
#ifndef KOPS_GEMM_CPU_LANE_PRODUCTS_H
#define KOPS_GEMM_CPU_LANE_PRODUCTS_H

#include "gemm/cpu/instructions.h"
#include "gemm/cpu/kernels.h"
#include "simd/convert.h"

/* The sums that a microkernel holds in registers. Every field is a constant. */
typedef struct tile {
    kops_dtype A, B;   /* that it reads */
    int group;         /* elements of k in a step */
    int rows, vectors; /* more vectors than a panel has reach into the next panels */
    bool emulates_fma; /* on a target that has none */
} tile;

/* Macros, since the table of microkernels needs them as constants. */
#define GEMM_SUM_TYPE(A) ((A) == KOPS_BF16 ? KOPS_F32 : (A) < KOPS_I32 ? KOPS_I32 : (A))
#define GEMM_LANES(A) (VEC_BYTES / ((A) == KOPS_I64 || (A) == KOPS_F64 ? 8 : 4))
/* Whether it uses Arm's matrix instructions, whose steps have 8 bytes of each row and column. */
#define GEMM_BY_BLOCK(A, group) ((A) != KOPS_F32 && (group) == ((A) == KOPS_BF16 ? 4 : 8))

KOPS_INLINE kops_dtype gemm_sum_type(kops_dtype A) {
    return GEMM_SUM_TYPE(A);
}

/* VNNI takes bytes of unlike signs, and Arm's DotProd of like ones. In the other cases b moves by
 * 128 into the other dtype as it is loaded, and the excess is taken off each row afterwards. */
KOPS_INLINE bool gemm_shifts_b(tile t) {
    return t.A <= KOPS_I8 && !GEMM_BY_BLOCK(t.A, t.group) && (t.A != t.B) == GEMM_ON_ARM;
}

/* Whether b is narrow weights, which become f32 as they are loaded. */
#define GEMM_WIDENS(A, B) ((A) == KOPS_F32 && (B) != KOPS_F32)

KOPS_INLINE vec gemm_muladd(kops_dtype type, bool fused, vec a, vec b, vec c) {
    return fused && !VEC_HAS_FMA ? vec_fma(type, a, b, c) : vec_muladd(type, a, b, c);
}

/* The part of a scaling that does not read c. */
KOPS_INLINE vec gemm_scale(kops_dtype type, const kops_gemm_scaling *scaling, vec sum) {
    return vec_mul(type, vec_add(type, sum, vec_zero()), vec_splat(type, &scaling->alpha));
}

KOPS_INLINE vec gemm_multiply_add(tile t, vec sum, vec a, vec b) {
    if (t.emulates_fma) return vec_fma(t.A, a, b, sum);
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
    case KOPS_F32:
    case KOPS_F64: return gemm_add_product(t.A, sum, a, b);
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
    return GEMM_WIDENS(t.A, t.B) ? vec_widen(t.B, v) : v;
}

/* A step takes a pass for each element that a column has in it, where those are widened apart. */
KOPS_INLINE int gemm_passes(tile t) {
    return GEMM_WIDENS(t.A, t.B) ? t.group : 1;
}

/* In each 32-bit lane, a word of a column's part of a step. Two bytes are widened to i16. */
KOPS_INLINE vec gemm_load_words(tile t, const char *b, int word) {
    const int64_t bytes = t.group * kops_size(t.B);
    if (bytes == 2) return gemm_widen(KOPS_I8, vec_load_bytes(b, VEC_BYTES / 2));
    const vec v = vec_load_bytes(b, VEC_BYTES);
    return bytes == 4 ? v : gemm_unzip(v, vec_load_bytes(b + VEC_BYTES, VEC_BYTES), word);
}

/* One vector of a panel's step. */
KOPS_INLINE vec gemm_load_step(tile t, const char *b, int pass) {
    if (gemm_passes(t) == 1) return gemm_load_run(t, b, GEMM_LANES(t.A) * t.group);
    const int per_word = 4 / (int)kops_size(t.B), place = pass % per_word;
    if (t.B == KOPS_BF16 && t.group == 2) return gemm_split_bf16(b, place);
    const vec v = gemm_load_words(t, b, pass / per_word);
    if (t.B == KOPS_BF16) return vec_split_bf16(v, place);
    const vec_i32 bytes = t.group > 2 ? (vec_i32)((vec_u32)v << (24 - 8 * place)) >> 24
                          : place     ? (vec_i32)v >> 16
                                      : (vec_i32)gemm_even_i16(v);
    return vec_cast(KOPS_F32, KOPS_I32, (vec)bytes);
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
