/* The GPU's kernels for reductions, and their arguments. */
#ifndef KOPS_REDUCE_CUDA_KERNELS_H
#define KOPS_REDUCE_CUDA_KERNELS_H

#include "cuda/arguments.h"
#include "elementwise/cuda/program.h"
#include "reduce/operations.h"

enum {
    KOPS_REDUCE_DEPTH = 4, /* packs that a thread has in flight, and takes as one tree */
    KOPS_STATE_BYTES = 56  /* the most that a running state takes */
};

/* A block takes a group of `width` packs of outputs, with `sharers` threads on each pack. With few
 * groups, `chunks` blocks share each, and a second launch merges their partial states in order. */
typedef struct kops_reduce_layout {
    kops_reduce_op op;
    bool skip_nan;
    double depth, ddof;
    kops_space kept, reduced;
    bool by_rows; /* neighbouring threads are on one output; otherwise on neighbouring ones */
    int width, sharers;
    int lanes; /* outputs in a pack */
    kops_divisor groups;
    int64_t chunks;
    void *partials;                          /* for each output, one for each chunk */
    kops_gpu_operand out[KOPS_MOST_RESULTS]; /* with no data where not wanted */
    kops_gpu_operand indices;                /* whose offsets are what argmin and argmax give */
} kops_reduce_layout;

typedef struct kops_array_arguments {
    kops_reduce_layout layout;
    kops_gpu_operand x[2];
} kops_array_arguments;

typedef struct kops_formula_arguments {
    kops_reduce_layout layout;
    kops_gpu_operand x[KOPS_MAX_INPUTS];
    kops_gpu_program program;
} kops_formula_arguments;

/* Packs are of a floating dtype; mixed access takes a compute type. A merge kernel takes a
 * kops_reduce_layout, and a warp for each output. */

/* Plain sums and means of x[0], or of x[0] * x[1]. */
KOPS_FROM_CUDA kops_kernel *kops_sum_kernel(kops_access access, kops_dtype dtype, bool product,
                                            bool by_rows);
KOPS_FROM_CUDA kops_kernel *kops_sum_merge_kernel(kops_dtype work);

/* Any reduction but the moments of f64, of x[0] or of a formula. Packs lie along rows. */
KOPS_FROM_CUDA kops_kernel *kops_state_kernel(kops_access access, kops_dtype dtype);
KOPS_FROM_CUDA kops_kernel *kops_formula_state_kernel(kops_dtype work);
KOPS_FROM_CUDA kops_kernel *kops_state_merge_kernel(kops_dtype work);

#endif
