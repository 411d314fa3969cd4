/* The GPU's kernels for matrix products, and their arguments. */
#ifndef KOPS_GEMM_CUDA_KERNELS_H
#define KOPS_GEMM_CUDA_KERNELS_H

#include "cuda/arguments.h"
#include "elementwise/operations.h"

enum {
    KOPS_GEMM_STEP_PACKS = 8, /* of each line, in shared memory at a time */
    KOPS_GEMM_TILE_COLS = 64,
    KOPS_GEMM_THREAD_SIDE = 4, /* a thread has a square of sums, unless its tile is thin */
    KOPS_GEMM_THIN_ROWS = 8,   /* a thin tile has these rows, and a column for each thread */
    KOPS_GEMM_FINISH_DEPTH = 4 /* elements of c for each thread */
};

/* A matrix as lines, which in a factor run along k: the rows of a, or the columns of b. */
typedef struct kops_gemm_lines {
    int64_t count;
    int64_t pitch, step; /* bytes from line to line, and along one */
    bool packs;          /* each line is adjacent elements that start on a pack's boundary */
} kops_gemm_lines;

/* x and lines are a, b and the sums. A factor with no data is all ones. A block takes one tile of
 * sums over one slice of k. */
typedef struct kops_gemm_tile_arguments {
    kops_space batches;
    kops_gpu_operand x[3];
    kops_gemm_lines lines[3];
    kops_divisor col_tiles, row_tiles, slices;
    int64_t k, slice_depth, slice_bytes;
} kops_gemm_tile_arguments;

/* Whether the kernel for sums of this dtype reads such a factor. Sums of bytes are i32. */
KOPS_INLINE bool kops_gemm_tiles_read(kops_dtype sum, kops_dtype factor) {
    if (sum == KOPS_I32) return factor == KOPS_U8 || factor == KOPS_I8;
    if (sum == KOPS_F32) return factor == sum || kops_is_half(factor) || factor == KOPS_I8;
    return factor == sum;
}

KOPS_FROM_CUDA kops_kernel *kops_gemm_tile_kernel(kops_dtype sum, bool thin);

/* Copies the bytes of x[1] to the lines of x[0], each XORed with `flip`. What x[1] lacks counts as
 * 0. A thread takes a pack. */
typedef struct kops_gemm_stage_arguments {
    kops_space batches;
    kops_gpu_operand x[2];
    kops_gemm_lines lines[2];
    kops_divisor inner, outer; /* packs and lines; the first is the one that x[1] has closer */
    int64_t k;
    uint8_t flip;
} kops_gemm_stage_arguments;

KOPS_FROM_CUDA kops_kernel *kops_gemm_stage_kernel(void);

/* c = activation(alpha * a_scale * b_scale * (sums + offset - a_zero * b_sums) + beta * c + bias)
 */
typedef enum kops_gemm_term {
    KOPS_TERM_C,
    KOPS_TERM_SUMS,
    KOPS_TERM_BIAS,
    KOPS_TERM_A_SCALE,
    KOPS_TERM_B_SCALE,
    KOPS_TERM_A_ZERO,
    KOPS_TERM_B_SUMS,
    KOPS_TERM_OFFSET,
    KOPS_TERMS
} kops_gemm_term;

/* A term with dtype 0 is absent. Sums and offsets of bytes are i32, and are totalled in int64.
 * 2^spread threads share a pack of the space, and take its elements in turn. */
typedef struct kops_gemm_finish_arguments {
    kops_space space;
    kops_gpu_operand x[KOPS_TERMS];
    int64_t step[KOPS_TERMS]; /* bytes between the elements of a pack */
    int64_t slices, slice_bytes;
    kops_value alpha, beta;
    int spread;
    kops_operation activation; /* KOPS_DO_COPY for none */
    bool bytes, reads_c;
} kops_gemm_finish_arguments;

KOPS_FROM_CUDA kops_kernel *kops_gemm_finish_kernel(kops_dtype work);

/* Whether neighbouring threads should go along a line, and not across lines. */
KOPS_INLINE bool kops_gemm_goes_along(const kops_gemm_lines *lines) {
    return lines->pitch == 0 || kops_abs(lines->step) <= kops_abs(lines->pitch);
}

#endif
