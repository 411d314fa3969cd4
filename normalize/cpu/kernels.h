/* The table of normalization kernels. Each takes one tile, in the compute type. */
#ifndef KOPS_NORMALIZE_CPU_KERNELS_H
#define KOPS_NORMALIZE_CPU_KERNELS_H

#include "normalize/normalize.h"
#include "reduce/cpu/kernels.h"

typedef struct kops_normalize_args {
    const kops_normalization *task;
    kops_panel in, out;
    kops_panel mean, spread; /* data is NULL unless it is given, and varies within a group */
    int64_t rows, cols;
    bool by_rows;
    /* A coefficient for each row, or for each column. Columns repeat after `period`, which is a
     * vector or more, and the arrays run on for a vector past it. */
    char *pivot, *scale, *offset, *factor, *boost;
    int64_t period;
    bool bytes; /* `in` is u8, and the compute type f32 */
    /* Without care every scale is 1, nothing overflows, there is no mean or spread, and the output
     * is (x - pivot) * factor + offset. */
    bool careful;
    bool stream;
    kops_totals sums, squares;
} kops_normalize_args;

typedef struct kops_normalize_kernels_of_type {
    void (*measure)(const kops_normalize_args *args); /* adds to sums and squares */
    void (*apply)(const kops_normalize_args *args);   /* writes out */
} kops_normalize_kernels_of_type;

struct kops_normalize_kernels {
    kops_normalize_kernels_of_type of[KOPS_DTYPE_END]; /* by compute type */
};

KOPS_DISPATCH(kops_normalize_kernels)

#endif
