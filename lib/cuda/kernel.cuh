/* What every kernel file starts from. These files also compile as plain C++, against the tests'
 * stand-in for CUDA, so they launch nothing themselves. */
#ifndef KOPS_CUDA_KERNEL_CUH
#define KOPS_CUDA_KERNEL_CUH

#include "cuda/arguments.h"

#define KOPS_DEVICE static __device__ __forceinline__

/* For functions that take and give values, so that their callers' stay in registers. */
#define KOPS_RARE [[maybe_unused]] static __device__ __noinline__

/* KOPS_KERNEL name(KOPS_ARGUMENTS(type) p). The kernel reads p where the launch put it.
 * Unless told that one block an SM will do, ptxas spills a few registers to fit in one more. */
#define KOPS_KERNEL static __global__ __launch_bounds__(KOPS_MOST_THREADS, 1) void
#define KOPS_ARGUMENTS(type) const __grid_constant__ type

#ifndef KOPS_ENTRY_POINT
#define KOPS_ENTRY_POINT(kernel) reinterpret_cast<const void *>(kernel)
#endif

template <auto kernel> static kops_kernel *kops_kernel_of() {
    static kops_kernel record = {KOPS_ENTRY_POINT(kernel), {}};
    return &record;
}

#endif
