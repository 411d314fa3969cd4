/* Runs a map kernel over whole tensors on the host, and the copies that every family needs. */
#ifndef KOPS_TILE_MAP_H
#define KOPS_TILE_MAP_H

#include "tensor/check.h"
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

/* The map that kops_copy runs for these operands. */
kops_map kops_copy_map(kops_isa isa, kops_dtype to, const kops_tensor *from);

/* kops_copy for checked tensors that do not overlap. */
kops_status kops_copy_host(kops_call *call, const kops_tensor *out, const kops_tensor *x);

/* A tensor in scratch with x's shape, order of axes and broadcast axes, and no gaps. */
kops_status kops_scratch_like(kops_call *call, kops_tensor *out, const kops_tensor *x,
                              kops_dtype dtype);

/* Replaces x by a copy in scratch, so that writing an output cannot change it. */
kops_status kops_detach(kops_call *call, kops_tensor *x);

/* Whether a call that touches this many bytes should write its output past the caches. */
static inline bool kops_should_stream(const kops_call *call, int64_t bytes) {
    return bytes > call->ctx->machine->llc;
}

#endif
