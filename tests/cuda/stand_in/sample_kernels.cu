/* The kernels of samples.h. */
#include "cuda/kernel.cuh"
#include "tests/cuda/stand_in/samples.h"

namespace {

__device__ void reverse(int *x, int t, sample which) {
    __shared__ int slots[SAMPLE_THREADS];
    slots[t + (which == PAST_SHARED_ARRAY)] = x[t];
    if (which == WARP_BARRIER_ACROSS_WARPS)
        __syncwarp();
    else if (which != NO_BARRIER_BEFORE_READ)
        __syncthreads();
    x[t] = slots[SAMPLE_THREADS - 1 - t];
    if (which != NO_BARRIER_BEFORE_REUSE) __syncthreads();
    slots[t] = 0;
}

__device__ void shuffle_and_vote(int *x, int t) {
    __shared__ int slots[SAMPLE_THREADS];
    slots[t] = t;
    __syncwarp();
    const int results[] = {slots[t ^ 1],
                           __shfl_down_sync(~0U, t, 3),
                           __shfl_up_sync(~0U, t, 3, 8),
                           __shfl_xor_sync(~0U, t, 5),
                           __shfl_sync(~0U, t, 2, 16),
                           int(__ballot_sync(~0U, t % 4 == 0)),
                           __syncthreads_count(t < 40),
                           __syncthreads_or(t == 63),
                           __syncthreads_and(t != 63)};
    for (int i = 0; i < KOPS_COUNT(results); i++) x[i * SAMPLE_THREADS + t] = results[i];
}

KOPS_KERNEL run_sample(KOPS_ARGUMENTS(sample_arguments) p) {
    __shared__ int fresh[SAMPLE_THREADS];
    const int t = int(threadIdx.x);
    switch (p.which) {
    case PAST_ALLOCATION: p.x[t + 1] = t; break;
    case MISALIGNED_VECTOR:
        *reinterpret_cast<int4 *>(p.x) = *reinterpret_cast<int4 *>(p.x + 6);
        break;
    case BARRIER_OF_SOME:
        if (t) __syncthreads();
        break;
    case TWO_BARRIERS:
        if (t % 2) __syncthreads();
        if (t % 2 == 0) __syncthreads();
        break;
    case SHUFFLE_OF_SOME:
        if (t) p.x[t] = __shfl_down_sync(~0U, t, 1);
        break;
    case READ_FRESH_SHARED: p.x[t] = fresh[t], fresh[t] = 0; break;
    case TAKE_TICKETS: p.x[1 + blockIdx.x * blockDim.x + t] = atomicAdd(p.x, 1); break;
    case SHUFFLE_AND_VOTE: return shuffle_and_vote(p.x, t);
    default: return reverse(p.x, t, p.which);
    }
}

struct oversized {
    char bytes[OVERSIZED_BYTES];
};

KOPS_KERNEL take_too_much(KOPS_ARGUMENTS(oversized)) {
}

} // namespace

kops_kernel *oversized_kernel() {
    return kops_kernel_of<take_too_much>();
}

kops_kernel *sample_kernel() {
    return kops_kernel_of<run_sample>();
}
