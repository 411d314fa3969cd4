/* The GPU's kernels for arithmetic on two inputs. */
#ifndef KOPS_ELEMENTWISE_CUDA_KERNELS_H
#define KOPS_ELEMENTWISE_CUDA_KERNELS_H

#include "cuda/arguments.h"

/* `op` is a kops_binary_op. Additions take their alpha as the parameter, even if it is 1 or -1. */
KOPS_FROM_CUDA kops_kernel *kops_binary_kernel(int op, kops_access access, kops_dtype dtype);

#endif
