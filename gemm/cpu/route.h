/* Decides how the host runs a product. Whatever affects the order of a sum is decided here, from
 * the plan, the code path and the caches, and never from the number of threads. */
#ifndef KOPS_GEMM_CPU_ROUTE_H
#define KOPS_GEMM_CPU_ROUTE_H

#include "gemm/cpu/kernels.h"
#include "gemm/plan.h"

/* How the microkernel gets b. */
typedef enum kops_gemm_feed {
    KOPS_FEED_BLOCKS,  /* packed a block at a time */
    KOPS_FEED_PACKED,  /* from kops_pack */
    KOPS_FEED_WIDENED, /* from kops_pack, through `widen` a block at a time */
    KOPS_FEED_ROWS,    /* in place, as panels whose steps are far apart */
    KOPS_FEED_COLUMNS, /* in place, through the microkernel's `dots` */
} kops_gemm_feed;

typedef struct kops_gemm_route {
    const kops_gemm_microkernel *kernel;
    const kops_gemm_microkernel *widener; /* for that feed */
    kops_gemm_feed feed;
    kops_gemm_layout layout;
    bool onednn;
    bool fetches_source; /* of the next block that is to be packed */
    bool a_by_columns;   /* and read so */
    bool revisits_sums;  /* so often that threads would fight over the lines of c */
    /* k is cut into slices whose sums are kept apart, and added in order at the end. */
    int64_t slices, slice_depth;
    int64_t block_depth, block_cols; /* of b, for the caches */
    int64_t cycles;                  /* roughly, on one core */
} kops_gemm_route;

/* May transpose the plan, unless it is for oneDNN. */
void kops_gemm_find_route(const kops_context *ctx, kops_gemm_plan *plan, bool onednn,
                          kops_gemm_route *route);

/* Whether a has to go through the microkernel's `pair_rows`. */
static inline bool kops_gemm_pairs_rows(const kops_gemm_microkernel *kernel, kops_gemm_feed feed) {
    return kernel->pair_rows && feed != KOPS_FEED_COLUMNS;
}

/* Whether the plan asks only for the low 32 bits of an 8-bit product, so that i32 may wrap. */
static inline bool kops_gemm_wraps(const kops_gemm_plan *plan) {
    const kops_dtype c = plan->x[KOPS_GEMM_C].dtype;
    return plan->bytes && plan->work == KOPS_I64 && c >= KOPS_U8 && c <= KOPS_I32 &&
           !plan->activation;
}

#endif
