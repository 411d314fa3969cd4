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
    unsigned uneven;                /* a bit for each bundle along which it has no one stride */
    int64_t stride[KOPS_PLAN_AXES]; /* in bytes */
} kops_operand;

/* Short axes that do not merge, but count as one, so that tiles are large however short the axes
 * are. The first has the extent of them all, and the others are left with 1. */
typedef struct kops_bundle {
    int count;
    int axes[KOPS_MAX_DIMS];
    int64_t extents[KOPS_MAX_DIMS];
    int64_t unit; /* the elements of all axes but the last; a tile takes whole units */
} kops_bundle;

/* Axis 0 is the innermost loop. */
typedef struct kops_plan {
    int ndim, count;
    unsigned reduced; /* a bit for each axis that is summed over */
    int64_t shape[KOPS_PLAN_AXES];
    int bundle_count;
    kops_bundle bundles[2]; /* for a tile's rows and its columns */
    kops_operand operands[KOPS_MAX_OPERANDS];
} kops_plan;

/* Starts a plan over a shape that has elements. `reduced` has bit i for axis i of that shape. */
void kops_plan_begin(kops_plan *plan, int ndim, const int64_t *shape, unsigned reduced);

/* Adds an operand that broadcasts to the shape, and gives its index. Earlier operands have more
 * say in the order of the loops. */
int kops_plan_add(kops_plan *plan, const kops_tensor *x);

/* Drops extents of 1, turns backward axes round, sorts axes by stride, and merges them. */
void kops_plan_finish(kops_plan *plan);

/* Exchanges two axes of a finished plan. */
void kops_plan_swap(kops_plan *plan, int a, int b);

/* Puts an axis of a finished plan outside another, as a bundle. Only ports can follow an operand
 * that this makes uneven. */
void kops_plan_bundle(kops_plan *plan, int axis, int outer);

/* NULL if the axis heads none. */
static inline const kops_bundle *kops_bundle_at(const kops_plan *plan, int axis) {
    for (int i = 0; i < plan->bundle_count; i++)
        if (plan->bundles[i].axes[0] == axis) return &plan->bundles[i];
    return NULL;
}

static inline bool kops_continues(const kops_plan *plan, const kops_operand *x, int inner,
                                  int outer) {
    return x->stride[outer] == x->stride[inner] * plan->shape[inner];
}

/* The axis along which an operand moves least, of those that have several elements and are not in
 * the mask. -1 if there is none. */
int kops_finest_axis(const kops_plan *plan, const kops_operand *x, unsigned except);

/* The finest axis of the first of operands `first` to end - 1 that lies across axis 0, and steps at
 * least `least` bytes along it. 0 if there is none. */
int kops_crossing_axis(const kops_plan *plan, int first, int end, int64_t least);

/* The bytes of cache lines that each element of an operand brings in: more than its own, if it has
 * gaps. */
int64_t kops_fetched_size(const kops_plan *plan, const kops_operand *x);

/* Of a finished plan, without the spare axes. */
static inline int kops_plan_rank(const kops_plan *plan) {
    return plan->ndim - 2;
}

/* What a tile's side along an axis has to be a multiple of. */
static inline int64_t kops_plan_unit(const kops_plan *plan, int axis) {
    const kops_bundle *bundle = kops_bundle_at(plan, axis);
    return bundle ? bundle->unit : 1;
}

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
