/* Turns plans into kernels' arguments, and launches kernels. */
#ifndef KOPS_CUDA_LAUNCH_H
#define KOPS_CUDA_LAUNCH_H

#include "cuda/arguments.h"
#include "cuda/gpu.h"

/* How a kernel fits the call's GPU. */
typedef struct kops_fit {
    int threads;    /* in a block: a power of two, from a warp to KOPS_MOST_THREADS */
    int64_t blocks; /* of that size, that run at once on all SMs together */
} kops_fit;

kops_status kops_fit_kernel(const kops_call *call, kops_kernel *kernel, kops_fit *fit);

/* The library's only launch. Grids and blocks have one axis, and shared memory is static. A kernel
 * must stride over its work, since it gets fewer blocks than asked where the GPU has a limit. */
kops_status kops_launch(const kops_call *call, const kops_kernel *kernel, int64_t blocks,
                        int threads, const void *arguments);

/* The least power of two that is n or more. */
static inline int64_t kops_power_of_two_from(int64_t n) {
    return (int64_t)1 << kops_ceil_log2(kops_max(n, 1));
}

kops_divisor kops_divisor_of(int64_t value, bool wide);

/* Sets all but the strides, from a plan's operand and the tensor that it was made from. */
void kops_gpu_operand_of(const kops_call *call, kops_gpu_operand *out, const kops_operand *planned,
                         const kops_tensor *x, kops_dtype work);

/* Makes a space of the plan's axes in `mask`, and sets the operands' strides for it from place
 * `first` on. If axis 0 is among them, it goes in packs of `lanes`. */
void kops_space_of(kops_space *space, int first, const kops_plan *plan, unsigned mask,
                   int64_t lanes, kops_gpu_operand *operands);

/* Whether each pack of an operand, along axis 0, is one aligned access or one element. */
bool kops_has_packs(const kops_plan *plan, const kops_operand *operand);

/* The compute type of a converting copy. It holds every value of the source's dtype, so that the
 * store is the only rounding. */
static inline kops_dtype kops_holding_type(kops_dtype from) {
    return kops_is_floating(from) ? kops_lane_type(from) : KOPS_I64;
}

/* A family of map kernels, and the compute type of a call. */
typedef struct kops_gpu_map {
    kops_kernel *(*kernel)(int op, kops_access access, kops_dtype dtype);
    int op;
    kops_dtype work;
    kops_dtype shared; /* that arrays must all have for a kernel of their own; 0 if none will do */
    kops_dtype scalar; /* that such a kernel takes scalars in */
    kops_value parameter;
} kops_gpu_map;

/* As kops_map_host. */
kops_status kops_map_cuda(const kops_call *call, const kops_gpu_map *map, const kops_tensor *out,
                          const kops_tensor *const *inputs, int count);

#endif
