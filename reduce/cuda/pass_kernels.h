/* The GPU's kernels for exact sums and reproducible reductions, and their arguments. */
#ifndef KOPS_REDUCE_CUDA_PASS_KERNELS_H
#define KOPS_REDUCE_CUDA_PASS_KERNELS_H

#include "elementwise/cuda/program.h"
#include "reduce/passes.h"

/* What a thread has made of its terms in one pass. A sum is its limbs, and `wide` if that is set. A
 * maximum is limb 0. A product is a mantissa and an exponent in limbs 0 and 1. */
typedef struct kops_outcome {
    double limb[KOPS_LIMBS];
    kops_wide *wide;
} kops_outcome;

enum { KOPS_FINDINGS_BYTES = (1 + KOPS_MOST_RESULTS) * sizeof(double) };

/* A block takes a group of `width` outputs through all passes, with `sharers` threads on each.
 * Where `chunks` blocks share a group, each pass is two launches, and the second merges them. */
typedef struct kops_pass_arguments {
    kops_recipe recipe;
    int pass;         /* the index of the one to run, if there are chunks */
    bool by_rows;     /* neighbouring threads are on one output; otherwise on neighbouring ones */
    bool into_totals; /* the output is the first word of each kops_exact */
    int width, sharers;
    int64_t groups, chunks, chunk_length;
    kops_wide *wides;       /* one for each thread of each block that may run; rarely touched */
    kops_outcome *partials; /* for each output, one for each chunk */
    void *findings;         /* for each output, from launch to launch */
    kops_space kept, reduced;
    int inputs;
    kops_gpu_operand x[KOPS_MAX_OPERANDS]; /* the inputs, and then the results */
    kops_gpu_program program;
} kops_pass_arguments;

/* Without a formula, the terms are x[0], or the exact x[0] * x[1]. */
KOPS_FROM_CUDA kops_kernel *kops_pass_kernel(kops_dtype work, bool formula);
/* Merges the chunks of one pass. It needs wide accumulators apart from theirs. */
KOPS_FROM_CUDA kops_kernel *kops_pass_merge_kernel(void);

#endif
