/* The kernels of single operations. Any input may be a splat, which for f16 and bf16 is an f32.
 * A test writes bools, and a condition is read as bools. */
#ifndef KOPS_ELEMENTWISE_CPU_KERNELS_H
#define KOPS_ELEMENTWISE_CPU_KERNELS_H

#include "elementwise/operations.h"
#include "tile/kernels.h"

/* Each is indexed by the dtype that the other arrays share, and has NULL where there is none. */
struct kops_light_kernels {
    kops_map_fn *run[KOPS_OPERATIONS][KOPS_DTYPE_END];
};

struct kops_function_kernels {
    kops_map_fn *run[KOPS_OPERATIONS][KOPS_DTYPE_END];
};

KOPS_DISPATCH(kops_light_kernels)
KOPS_DISPATCH(kops_function_kernels)

static inline kops_map_fn *kops_operation_kernel(kops_isa isa, kops_operation op,
                                                 kops_dtype stored) {
    return kops_facts_of(op).cost && !kops_is_half(stored)
               ? kops_function_kernels_for(isa)->run[op][stored]
               : kops_light_kernels_for(isa)->run[op][stored];
}

/* A cost from the table of operations, or a formula's length, as a kops_map takes it. */
static inline int32_t kops_cost_in_bytes(int cost, kops_dtype work) {
    return cost * (int32_t)kops_size(work);
}

#endif
