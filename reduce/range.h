/* How reductions keep within the range of the compute type. A fast pass takes terms as they are.
 * Where its result shows that it may have overflowed or underflowed, it is done again with every
 * term scaled by a power of two. */
#ifndef KOPS_REDUCE_RANGE_H
#define KOPS_REDUCE_RANGE_H

#include "reduce/operations.h"

/* Each is a bit, so that they make sets. */
typedef enum kops_scale { KOPS_AS_THEY_ARE, KOPS_SHRUNK, KOPS_GROWN } kops_scale;

/* Shrunk, no sum of terms or of their squares overflows. Grown, the square of a subnormal is
 * normal. */
KOPS_INLINE double kops_scale_factor(kops_reduce_op op, kops_dtype work, kops_scale scale) {
    if (scale == KOPS_AS_THEY_ARE) return 1;
    if (scale == KOPS_GROWN) return work == KOPS_F32 ? 0x1p90 : 0x1p600;
    return work == KOPS_F32 || op <= KOPS_REDUCE_MEAN ? 0x1p-70 : 0x1p-560;
}

/* A mean square below this may have lost bits to underflow. */
KOPS_INLINE double kops_tiny_square(kops_dtype work) {
    return work == KOPS_F32 ? 0x1p-120 : 0x1p-1016;
}

/* Around a mean this large, no deviation but 0 has so small a square. */
KOPS_INLINE double kops_coarse_mean(kops_dtype work) {
    return work == KOPS_F32 ? 0x1p-20 : 0x1p-420;
}

#endif
