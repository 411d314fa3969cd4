/* Winograd's inner product, for bytes that are widened to i16. For two steps,
 *
 *     a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
 *
 * The last two terms belong to a row or a column alone, so half of the multiplications become
 * additions, for which processors have more units. The factors fit 16 bits, and 32-bit sums wrap
 * back to the exact value. */
#ifndef KOPS_GEMM_CPU_WINOGRAD_H
#define KOPS_GEMM_CPU_WINOGRAD_H

#include "gemm/cpu/tile.h"

#define HAS_WINOGRAD(A) ((A) == KOPS_I16 && VECTORS == 2) /* wider tiles lack the registers */
enum { PAIR_DEPTH = 4, STEP_BYTES = 4 }; /* elements of k in two steps; bytes of a row in one */

/* b0 b1, summed down each column. */
KOPS_INLINE void find_b_terms(kops_dtype B, const kops_gemm_strip *s) {
    const tile t = {KOPS_I16, B, 2, 1, VECTORS, false};
    const int64_t lanes = vec_lanes(KOPS_I32);
    for (int j = 0; j * lanes < s->cols; j++) {
        vec terms = vec_zero();
        const char *b = s->b;
        for (int64_t pairs = s->depth / PAIR_DEPTH; pairs; pairs--, b += 2 * s->b_step)
            terms = gemm_dot_i16(terms, b_vector(t, b, s->b_pitch, j, 0),
                                 b_vector(t, b + s->b_step, s->b_pitch, j, 0));
        vec_store(KOPS_I32, s->b_terms, j * lanes, lanes, terms);
    }
}

KOPS_INLINE vec add_a_terms(vec terms, vec a) {
    return gemm_dot_i16(terms, a, (vec)((vec_u64)a >> 32));
}

/* a0 a1, summed along each row. */
KOPS_INLINE void find_a_terms(const kops_gemm_strip *s, uint32_t *a_terms) {
    const tile t = {KOPS_I16, KOPS_I16, 2, KOPS_GEMM_WINOGRAD_ROWS, 1, false};
    const int64_t lanes = vec_lanes(KOPS_I16), depth = s->depth & -PAIR_DEPTH;
    vec terms[KOPS_GEMM_WINOGRAD_ROWS] = {0};
    int64_t at = 0;
    for (; at + lanes <= depth; at += lanes) {
        EACH_SUM(t)
        terms[i] = add_a_terms(terms[i], vec_load(t.A, kops_panel_row(s->a, i), at, lanes));
    }
    if (at < depth) {
        EACH_SUM(t)
        terms[i] = add_a_terms(terms[i], vec_load(t.A, kops_panel_row(s->a, i), at, depth - at));
    }
    vec_store(KOPS_I32, a_terms, 0, t.rows, gemm_fold(KOPS_I32, terms));
}

KOPS_INLINE void winograd_step(tile t, vec sums[ROWS][CHAINS], const char *a, int64_t a_pitch,
                               const char *b, int64_t b_step) {
    vec b0[VECTORS] = {0}, b1[VECTORS] = {0};
    KOPS_UNROLL
    for (int j = 0; j < t.vectors; j++) {
        b0[j] = b_vector(t, b, 0, j, 0);
        b1[j] = b_vector(t, b + b_step, 0, j, 0);
    }
    EACH_SUM(t) {
        const vec a0 = vec_splat(KOPS_I32, a + i * a_pitch);
        const vec a1 = vec_splat(KOPS_I32, a + i * a_pitch + STEP_BYTES);
        sums[i][j] =
            gemm_dot_i16(sums[i][j], vec_add(KOPS_I16, a0, b1[j]), vec_add(KOPS_I16, a1, b0[j]));
    }
}

#endif
