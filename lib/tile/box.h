/* Copies between a dense buffer and a part of an array that has more axes than a block. */
#ifndef KOPS_TILE_BOX_H
#define KOPS_TILE_BOX_H

#include "tile/kernels.h"

/* Axis 0 is the buffer's fastest. */
typedef struct kops_box {
    char *data;
    kops_dtype dtype;
    int ndim;
    int64_t shape[KOPS_MAX_DIMS], stride[KOPS_MAX_DIMS]; /* in bytes */
} kops_box;

/* Adds an axis outside those that it has. */
static inline void kops_box_extend(kops_box *box, int64_t extent, int64_t stride) {
    const int last = box->ndim - 1;
    if (extent == 1) return;
    if (last >= 0 && stride == box->stride[last] * box->shape[last])
        box->shape[last] *= extent;
    else
        box->shape[box->ndim] = extent, box->stride[box->ndim++] = stride;
}

/* The stage has room for the box in its own dtype. */
void kops_gather_box(kops_isa isa, kops_dtype dtype, char *buffer, const kops_box *box,
                     char *stage);
void kops_scatter_box(kops_isa isa, const kops_box *box, kops_dtype dtype, char *buffer,
                      char *stage);

#endif
