/* The GPU's kernels for scans, and their arguments. */
#ifndef KOPS_REDUCE_CUDA_SCAN_KERNELS_H
#define KOPS_REDUCE_CUDA_SCAN_KERNELS_H

#include "cuda/arguments.h"
#include "reduce/scan_operations.h"

/* A pass, with a thread for each segment. The first three operands are those of its plan. The
 * offsets of the last count the elements of a row that come before a segment. */
typedef struct kops_scan_arguments {
    kops_scan_op op;
    kops_space space;
    kops_gpu_operand x[4];
    int64_t step[2];  /* of x and out */
    int64_t plane[3]; /* of the three arrays */
    int64_t segment;
    int64_t length; /* of a row, less the elements before the segment at index 0 */
    bool along[2];  /* neighbouring threads should move neighbouring steps of x, and of out */
} kops_scan_arguments;

KOPS_FROM_CUDA kops_kernel *kops_scan_kernel(kops_dtype work, bool of_states);

#endif
