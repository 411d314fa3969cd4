/* The problems that a row may prepare, and the flags that vary them. */
#ifndef KOPS_BENCH_FAMILIES_H
#define KOPS_BENCH_FAMILIES_H

#include "bench.h"

enum {
    TINY = 1 << 0,       /* the time is all overhead */
    TRANSPOSED = 1 << 1, /* a, or in a product b, is stored by columns */

    ALPHA = 1 << 2,  /* alpha is not 1 */
    SCALAR = 1 << 3, /* b is alpha itself */
    ROW = 1 << 4,    /* b is one row, broadcast */

    BY_BAND = 1 << 5, /* samples are bands x frames, where others are pixels x channels */
    GIVEN = 1 << 6,   /* one mean and stddev serve the batch */

    ALONG_ROWS = 1 << 7, /* reduces axis 1, where others reduce axis 0 */
    MEAN = 1 << 8,
    ROW_MEANS = ALONG_ROWS | MEAN,

    PACKED = 1 << 9,        /* every library may lay b out beforehand; floating rows get a bias */
    BF16_WEIGHTS = 1 << 10, /* b is packed as bf16 */
    BF16_MATH = 1 << 11,    /* a may be rounded to bf16 too */

    I8_WEIGHTS = 1 << 12, /* b is packed as i8, with a scale for each column */

    REPRODUCIBLE = 1 << 13, /* kops runs in that mode, and the others as they always do */
    LOGARITHM = 1 << 14     /* of the softmax */
};

prepare_fn prepare_add, prepare_mul, prepare_binary, prepare_copy;
prepare_fn prepare_function, prepare_bell, prepare_heat;
prepare_fn prepare_sum, prepare_dot, prepare_outer, prepare_statistic, prepare_variance;
prepare_fn prepare_running_sum;
prepare_fn prepare_ragged;
prepare_fn prepare_layer_norm, prepare_rms_norm, prepare_group_norm, prepare_softmax;
prepare_fn prepare_product;

typedef struct bench_moments {
    double mean, stddev;
    double reach; /* the greatest distance from the mean */
} bench_moments;

/* The `extra` of a normalize problem. Samples are matrices, which lie end to end in a and out. */
typedef struct ragged_batch {
    kops_batch in, out;
    int axis;
    kops_tensor mean, stddev; /* f32, if given */
    bench_moments *moments;   /* the true ones, for each sample and kept index */
    struct {
        kops_batch in, out;
        kops_normalize_options options;
    } placed;
} ragged_batch;

#endif
