/* The kernel of probe.h. */
#include "cuda/access.cuh"
#include "tests/cuda/probe.h"

KOPS_KERNEL probe(KOPS_ARGUMENTS(probe_arguments) p) {
    int64_t &number = p.numbers[threadIdx.x];
    number = kops_locate<1>(p.space, &p.x, number, 1).offset[0];
}

kops_kernel *probe_kernel() {
    return kops_kernel_of<probe>();
}
