/* The tile of sums that a microkernel holds in registers, and how it finds its vectors of b. */
#ifndef KOPS_GEMM_CPU_TILE_H
#define KOPS_GEMM_CPU_TILE_H

#include "gemm/cpu/kernels.h"
#include "gemm/cpu/lane_products.h"

enum {
    /* A tile's sums take three quarters of the registers, and a step of b most of the rest. */
    ROWS = KOPS_GEMM_MOST_ROWS,
    VECTORS = VEC_REGISTERS / 8,
    CHAINS = 8 /* independent sums that keep two multipliers of latency 4 busy */
};

KOPS_INLINE tile resized(tile t, int rows, int vectors) {
    return (tile){t.A, t.B, t.group, rows, vectors, t.emulates_fma};
}

#define EACH_SUM(t)                                \
    KOPS_UNROLL                                    \
    for (int i = 0; i < (t).rows; i++) KOPS_UNROLL \
    for (int j = 0; j < (t).vectors; j++)

/* Bytes from a step of b to its vector j, with panels `pitch` apart. */
KOPS_INLINE int64_t b_offset(tile t, int64_t pitch, int j) {
    return j / VECTORS * pitch + j % VECTORS * (GEMM_LANES(t.A) * t.group * kops_size(t.B));
}

KOPS_INLINE vec b_vector(tile t, const char *step, int64_t pitch, int j, int pass) {
    return gemm_load_step(t, step + b_offset(t, pitch, j), pass);
}

/* The condition of a loop along k. Left to guess, gcc would give its registers to outer loops. */
#define GEMM_GOES_ON(condition) __builtin_expect_with_probability(condition, 1, 0.999)

/* Arm loads a as vectors, and elsewhere narrow elements come in groups. */
#define GEMM_STRIDES_A(A, group) (!GEMM_ON_ARM && (A) >= KOPS_F32 && (group) == 1)

KOPS_INLINE int64_t a_step_of(tile t, const kops_gemm_strip *s) {
    return GEMM_STRIDES_A(t.A, t.group) ? s->a_step : kops_size(t.A);
}

/* How far along k a tile has come. `end` is that of its first row of a. */
typedef struct cursor {
    const char *a, *end, *b, *ahead;
} cursor;

/* Moves on in b, and asks for each cache line of a step that lies ahead. */
KOPS_INLINE void next_steps(tile t, cursor *at, const kops_gemm_strip *s, int steps) {
    at->b += steps * s->b_step;
    KOPS_UNROLL
    for (int j = 0; j < t.vectors; j++)
        if (b_offset(t, 0, j) % KOPS_CACHE_LINE == 0)
            __builtin_prefetch(at->ahead + b_offset(t, s->ahead_pitch, j), 0, 2);
    at->ahead += steps * s->ahead_step;
}

#endif
