/* What kops_take's host code shares with its GPU kernels. */
#ifndef KOPS_ELEMENTWISE_CUDA_TAKE_KERNELS_H
#define KOPS_ELEMENTWISE_CUDA_TAKE_KERNELS_H

#include "cuda/arguments.h"

typedef struct kops_take_arguments {
    kops_space space;
    kops_gpu_operand x[3]; /* out, the source at index 0, and the indices */
    int64_t step, extent;  /* of the source's indexed axis; the step is in bytes */
} kops_take_arguments;

/* How many packs or elements a thread has in flight. Each waits for its index first. */
enum { KOPS_TAKE_DEPTH = 4 };

/* The dtype is as for kops_copy_kernel. */
KOPS_FROM_CUDA kops_kernel *kops_take_kernel(kops_access access, kops_dtype dtype);

#endif
