/* A kernel that shows what the kernels' index arithmetic makes of one index. */
#ifndef TESTS_CUDA_PROBE_H
#define TESTS_CUDA_PROBE_H

#include "cuda/arguments.h"

typedef struct probe_arguments {
    kops_space space;
    kops_gpu_operand x;
    int64_t *numbers; /* one for each thread: an index, which becomes its offset in x */
} probe_arguments;

KOPS_FROM_CUDA kops_kernel *probe_kernel(void);

#endif
