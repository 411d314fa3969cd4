/* The GPU's kernels for a ragged batch, and the table of samples that they work from.
 *
 * A block takes one tile: `width` statistics of one sample, and a chunk of the elements of each. If
 * that is all their elements, one pass measures the tile and maps it while it is in cache.
 * Otherwise a first pass leaves a partial statistic for each chunk, and a second merges them. */
#ifndef KOPS_NORMALIZE_CUDA_RAGGED_H
#define KOPS_NORMALIZE_CUDA_RAGGED_H

#include "cuda/arguments.h"
#include "normalize/statistic.h"

enum {
    KOPS_TILE_THREADS = 128, /* at most; small blocks fill the waits at each other's barriers */
    KOPS_TILE_LANES = 4,     /* elements in a pack */
    KOPS_MOST_SHARE = 256,   /* elements of a tile for each thread */
    KOPS_SAMPLE_ARRAYS = KOPS_SAMPLE_INDEX,
    KOPS_NEAR_SAMPLES = 8, /* that travel with the launch */
    KOPS_NEAR_AXES = 8
};

/* The launches of a call, in order. A sample is read by packs or by elements, and has no tiles in
 * the other kind's passes. */
typedef enum kops_pass {
    KOPS_MEASURE_PACKS,
    KOPS_MEASURE_ELEMENTS,
    KOPS_MERGE_PARTIALS,
    KOPS_MAP_PACKS,
    KOPS_MAP_ELEMENTS,
    KOPS_PASSES
} kops_pass;

typedef struct kops_inner_axis {
    kops_divisor extent;
    int64_t stride[KOPS_SAMPLE_ARRAYS];
} kops_inner_axis;

/* A sample's kept axes, or its reduced ones. Most merge into one, and need no inner axes. */
typedef struct kops_side {
    int64_t count;                      /* of indices */
    int64_t stride[KOPS_SAMPLE_ARRAYS]; /* of the outermost axis, in bytes */
} kops_side;

typedef struct kops_gpu_sample {
    int64_t first_tile[KOPS_PASSES];
    union {
        char *data;
        kops_value value; /* in the compute type, where the dtype is 0 */
    } x[KOPS_SAMPLE_ARRAYS];
    kops_side kept, reduced;
    int64_t chunk;         /* reduced indices in a tile */
    int64_t first_partial; /* each chunk has one for each statistic; -1 if there are none */
    int64_t first_axis;    /* of its inner ones: the kept, and then the reduced */
    uint8_t dtype[KOPS_SAMPLE_ARRAYS];
    uint8_t kept_axes, reduced_axes; /* inner ones */
    uint8_t width;
    uint8_t sharers;   /* threads on each statistic, or for packs of columns on all */
    uint8_t followers; /* next samples of a pool, which its tiles measure too */
    bool by_rows;      /* neighbouring threads are on one statistic */
    bool mean_varies, spread_varies;
} kops_gpu_sample;

typedef struct kops_normalize_arguments {
    kops_normalization task; /* whose batches' descriptors are out of a kernel's reach */
    kops_pass pass;
    int64_t tiles;            /* in this pass */
    int64_t count;            /* of samples, which all have elements */
    kops_statistic *partials; /* merged ones replace those of the first chunk */
    int64_t pool_chunks;      /* of all samples together; 0 with no pool */

    const kops_gpu_sample *far_samples; /* in device memory; NULL if the table is in this struct */
    const kops_inner_axis *far_axes;
    kops_gpu_sample near_samples[KOPS_NEAR_SAMPLES];
    kops_inner_axis near_axes[KOPS_NEAR_AXES];
} kops_normalize_arguments;

/* Statistics in a tile of the merging pass, where each thread should have a few partials. */
KOPS_INLINE int kops_merging_width(int64_t chunks, int threads) {
    return threads / (int)kops_clamp(chunks / 4, 1, threads);
}

/* For f32 work with f32 outputs. NULL if inputs of this dtype are not read by packs. */
KOPS_FROM_CUDA kops_kernel *kops_normalize_packs_kernel(kops_dtype in);
KOPS_FROM_CUDA kops_kernel *kops_normalize_elements_kernel(kops_dtype work);
KOPS_FROM_CUDA kops_kernel *kops_merge_partials_kernel(void);

#endif
