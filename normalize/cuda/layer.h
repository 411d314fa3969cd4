/* The GPU's kernels for one sample of any kind, and their arguments. */
#ifndef KOPS_NORMALIZE_CUDA_LAYER_H
#define KOPS_NORMALIZE_CUDA_LAYER_H

#include "normalize/cuda/ragged.h"

/* These follow the operands of a sample's plan. */
enum { KOPS_LAYER_ADDEND = KOPS_SAMPLE_OPERANDS, KOPS_LAYER_SUM, KOPS_LAYER_OPERANDS };

enum { KOPS_LAYER_DEPTH = 4 }; /* packs that a thread has in flight */

typedef enum kops_layer_job {
    KOPS_LAYER_FUSED, /* measures a tile, which has whole statistics, and maps it from the cache */
    KOPS_LAYER_TERMS, /* only stores the sum */
    KOPS_LAYER_MAP    /* by a table of statistics, or by given ones */
} kops_layer_job;

/* A block takes a tile of `width` statistics and `chunk` packs of each, `sharers` threads to one.
 */
typedef struct kops_layer_arguments {
    kops_normalization task; /* whose pointers only tell a kernel what there is */
    kops_layer_job job;
    kops_space kept, reduced;
    bool by_rows; /* neighbouring threads are on one statistic */
    bool selects, spread_varies;
    int width, sharers;
    int64_t groups, chunks, chunk;
    double depth;
    const union kops_record *records; /* at the offsets of the index; NULL if all is given */
    kops_gpu_operand x[KOPS_LAYER_OPERANDS];
} kops_layer_arguments;

/* A thread turns the findings of one statistic's `parts` records into its summary. */
typedef struct kops_summary_arguments {
    kops_normalization task;
    union kops_record *records;
    int64_t count, parts;
    double depth;            /* of a record */
    union kops_record *pool; /* if not NULL, takes the summaries in */
    bool first;              /* the pool holds nothing yet */
    double *saved;           /* if not NULL, gets all means and then all stddevs */
} kops_summary_arguments;

/* Packs lie along rows, are of a floating dtype, and allow no given statistics. */
KOPS_FROM_CUDA kops_kernel *kops_layer_kernel(kops_access access, kops_dtype dtype);
KOPS_FROM_CUDA kops_kernel *kops_summary_kernel(void);

#endif
