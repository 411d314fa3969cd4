/* The GPU's kernels for sums, and their arguments. */
#ifndef KOPS_REDUCE_CUDA_KERNELS_H
#define KOPS_REDUCE_CUDA_KERNELS_H

#include "cuda/arguments.h"
#include "elementwise/operations.h"

enum {
    KOPS_SUM_DEPTH = 4,     /* packs that a thread has in flight, and adds as one tree */
    KOPS_SHALLOW_STACK = 8, /* formulas that need more get a kernel with less in flight */
    KOPS_NEAR_STEPS = 32,   /* that travel with the launch */
    KOPS_TOTAL_BYTES = 32   /* the most that a running total takes */
};

/* A block takes a group of `width` packs of outputs, with `sharers` threads on each pack. With few
 * groups, `chunks` blocks share each, and a second launch merges their partial totals in order. */
typedef struct kops_sum_layout {
    kops_space kept, reduced;
    bool by_rows; /* neighbouring threads are on one output; otherwise on neighbouring ones */
    int width, sharers;
    int lanes; /* outputs in a pack */
    kops_divisor groups;
    int64_t chunks;
    void *partials; /* for each output, one for each chunk */
    double divisor;
    kops_gpu_operand out;
} kops_sum_layout;

typedef struct kops_sum_arguments {
    kops_sum_layout layout;
    kops_gpu_operand x[2];
} kops_sum_arguments;

typedef struct kops_gpu_step {
    kops_step_kind kind;
    int which; /* input, or kops_binary_op */
    kops_value literal;
} kops_gpu_step;

typedef struct kops_formula_arguments {
    kops_sum_layout layout;
    kops_gpu_operand x[KOPS_MAX_INPUTS];
    int length;
    const kops_gpu_step *far; /* in device memory; NULL if the steps fit in `near` */
    kops_gpu_step near[KOPS_NEAR_STEPS];
} kops_formula_arguments;

/* Sums x[0], or x[0] * x[1]. Packs are of a floating dtype; mixed access takes a compute type. */
KOPS_FROM_CUDA kops_kernel *kops_sum_kernel(kops_access access, kops_dtype dtype, bool product,
                                            bool by_rows);
KOPS_FROM_CUDA kops_kernel *kops_formula_sum_kernel(kops_dtype work, bool deep);
/* Takes a kops_sum_layout, and a warp for each output. */
KOPS_FROM_CUDA kops_kernel *kops_merge_kernel(kops_dtype work);

#endif
