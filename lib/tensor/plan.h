/* The loop planner: reduces any shapes and strides to the fewest, best ordered loops. It serves
 * every family, and knows no device. */
#ifndef KOPS_TENSOR_PLAN_H
#define KOPS_TENSOR_PLAN_H

#include "tensor/dtype.h"

enum {
    KOPS_MAX_INPUTS = 16,
    KOPS_MAX_OPERANDS = KOPS_MAX_INPUTS + 2, /* an output, and the indices that argmax gives */
    /* A finished plan ends in a spare kept axis and a spare reduced one, both of extent 1, so that
     * a tile can always have one of each. */
    KOPS_PLAN_AXES = KOPS_MAX_DIMS + 2
};

typedef struct kops_operand {
    char *data;
    kops_dtype dtype;
    int64_t stride[KOPS_PLAN_AXES]; /* in bytes */
} kops_operand;

/* Axis 0 is the innermost loop. */
typedef struct kops_plan {
    int ndim, count;
    unsigned reduced; /* a bit for each axis that is summed over */
    int64_t shape[KOPS_PLAN_AXES];
    kops_operand operands[KOPS_MAX_OPERANDS];
} kops_plan;

/* Starts a plan over a shape that has elements. `reduced` has bit i for axis i of that shape. */
void kops_plan_begin(kops_plan *plan, int ndim, const int64_t *shape, unsigned reduced);

/* Adds an operand that broadcasts to the shape, and gives its index. Earlier operands have more
 * say in the order of the loops. */
int kops_plan_add(kops_plan *plan, const kops_tensor *x);

/* Drops extents of 1, turns backward axes round, sorts axes by stride, and merges them. */
void kops_plan_finish(kops_plan *plan);

static inline bool kops_plan_reduces(const kops_plan *plan, int axis) {
    return plan->reduced >> axis & 1;
}

/* The product of the extents of the axes in mask. */
static inline int64_t kops_plan_extent(const kops_plan *plan, unsigned mask) {
    int64_t product = 1;
    for (int axis = 0; axis < plan->ndim; axis++)
        if (mask >> axis & 1) product *= plan->shape[axis];
    return product;
}

#endif
