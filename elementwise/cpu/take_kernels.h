/* The host's kernels for kops_take. Indices are i32 or i64. */
#ifndef KOPS_ELEMENTWISE_CPU_TAKE_KERNELS_H
#define KOPS_ELEMENTWISE_CPU_TAKE_KERNELS_H

#include "tile/kernels.h"

/* Each element of out comes from x's element at the same place, moved on by index * step bytes. */
typedef struct kops_take_args {
    kops_block out, x, indices;
    int64_t rows, cols;
    int64_t size, step;
    kops_dtype index_dtype;
    int64_t fetchable; /* rows that exist, later tiles' included; 0 if x is too small to prefetch */
} kops_take_args;

struct kops_take_kernels {
    /* Whether n adjacent indices are all from 0 to extent - 1. */
    bool (*in_range)(kops_dtype dtype, const void *indices, int64_t n, int64_t extent);
    void (*take)(const kops_take_args *args);
};

KOPS_DISPATCH(kops_take_kernels)

KOPS_INLINE int64_t kops_index_at(kops_dtype dtype, const void *p) {
    return dtype == KOPS_I32 ? *(const int32_t *)p : *(const int64_t *)p;
}

#endif
