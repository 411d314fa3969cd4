/* Runs a map kernel over whole tensors on the host. */
#ifndef KOPS_TILE_MAP_H
#define KOPS_TILE_MAP_H

#include "tile/copy.h"
#include "tile/tiling.h"

/* A kernel, and the dtypes in which it takes its operands. */
typedef struct kops_map {
    kops_map_fn *kernel;
    kops_value parameter;
    kops_dtype out, in;
    kops_dtype splat; /* 0 if it takes no splats */
} kops_map;

/* out has elements. Each input broadcasts to it, and is either apart from it or the same view. */
kops_status kops_map_host(kops_call *call, const kops_map *map, const kops_tensor *out,
                          const kops_tensor *const *inputs, int count);

enum {
    KOPS_UNSHARED_ELEMENTS = 8 << 10,   /* too few for threads, in any dtype */
    KOPS_UNPLANNED_ELEMENTS = 512 << 10 /* beside more, a plan costs under 2% */
};

bool kops_share_row(const kops_call *call, kops_map_fn *kernel, const kops_map_args *args,
                    kops_dtype out, kops_dtype in);

/* Runs a kernel on one row with no plan, unless the row is worth streaming. Says whether it did. */
KOPS_INLINE bool kops_map_row(const kops_call *call, kops_map_fn *kernel, const kops_map_args *args,
                              kops_dtype out, kops_dtype in) {
    if (args->cols > KOPS_UNSHARED_ELEMENTS) return kops_share_row(call, kernel, args, out, in);
    kernel(args);
    return true;
}

/* Whether a call that touches this many bytes should write its output past the caches. */
static inline bool kops_should_stream(const kops_call *call, int64_t bytes) {
    return bytes > call->ctx->machine->llc;
}

#endif
