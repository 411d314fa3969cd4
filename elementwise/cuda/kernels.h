/* The GPU's elementwise kernels, and their arguments. */
#ifndef KOPS_ELEMENTWISE_CUDA_KERNELS_H
#define KOPS_ELEMENTWISE_CUDA_KERNELS_H

#include "elementwise/cuda/program.h"

/* For a + alpha * b and a * b on arrays of one dtype. `op` is KOPS_DO_FMA or KOPS_DO_MUL. */
KOPS_FROM_CUDA kops_kernel *kops_binary_kernel(int op, kops_access access, kops_dtype dtype);

/* A thread's elements are a strand: a few packs, or as many single elements, that lie evenly along
 * one row. It finds an operand's strand with one index, and neighbouring threads are on
 * neighbouring memory. A pack is KOPS_PACK_BYTES of the lanes' type. Narrow integers get more
 * packs, so that as many bytes are in flight. */
#define KOPS_STRAND_PACKS(lanes) ((lanes) == KOPS_I32 ? 4 : 2)

enum { KOPS_LONGEST_STRAND = 16 };

typedef struct kops_strand_arguments {
    kops_space space;                      /* of strands */
    kops_divisor strands;                  /* in a row */
    int64_t row;                           /* its elements */
    int packed;                            /* elements in a pack, or else 1 */
    int64_t column[KOPS_LONGEST_STRAND];   /* of each element, from a strand's first; they ascend */
    kops_gpu_operand x[KOPS_MAX_OPERANDS]; /* the output, and then the inputs */
    int64_t step[KOPS_MAX_OPERANDS];       /* bytes from column to column */
    kops_gpu_program program;
} kops_strand_arguments;

/* In a compute type. KOPS_I32 takes one light step, and no slot or literal. */
KOPS_FROM_CUDA kops_kernel *kops_strand_kernel(kops_dtype lanes);

#endif
