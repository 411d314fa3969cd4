/* The table of elementwise kernels. */
#ifndef KOPS_ELEMENTWISE_CPU_KERNELS_H
#define KOPS_ELEMENTWISE_CPU_KERNELS_H

#include "elementwise/elementwise.h"
#include "tile/kernels.h"

struct kops_binary_kernels {
    /* Indexed by the dtype that the arrays share: any but bool. Splats and alpha are in that dtype
     * too, except that f16 and bf16 take them as f32, and integers take alpha as int64. */
    kops_map_fn *run[KOPS_BINARY_COUNT][KOPS_DTYPE_END];
};

KOPS_DISPATCH(kops_binary_kernels)

#endif
