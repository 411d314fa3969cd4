/* Runs a map kernel over whole tensors on the host. */
#ifndef KOPS_TILE_MAP_H
#define KOPS_TILE_MAP_H

#include "runtime/parallel.h"
#include "tile/copy.h"
#include "tile/tiling.h"

/* One tile of a call's operands. */
typedef struct kops_map_tile {
    kops_panel out, in[KOPS_MAX_INPUTS];
    int64_t rows, cols;
    bool stream;      /* as in kops_map_args */
    bool from_memory; /* the inputs are too large to be in a cache */
} kops_map_tile;

/* Work that a kernel cannot do alone. Each worker has `bytes` of memory, which `start` prepares. */
typedef struct kops_map_worker {
    const void *context;
    int64_t bytes;
    void (*start)(const void *context, void *memory);
    void (*run)(void *memory, const kops_map_tile *tile);
} kops_map_worker;

/* A kernel or a worker, and the dtypes in which it takes its operands. */
typedef struct kops_map {
    kops_map_fn *kernel;
    kops_value parameter;
    const kops_map_worker *worker; /* if there is no kernel */
    kops_dtype out, in[KOPS_MAX_INPUTS];
    kops_dtype splat[KOPS_MAX_INPUTS]; /* 0 for an input that may not be a splat */
    bool copies;                       /* the kernel only copies bytes */
    int64_t cost;                      /* an element's arithmetic, as bytes moved in that time */
} kops_map;

/* The output is the first of the plan's operands. This may bundle or exchange its axes. A large
 * call is past the caches. */
kops_tiling kops_map_tiling(kops_plan *plan, const kops_map *map, bool is_large, int threads);

/* out has elements. Each input broadcasts to it, and is either apart from it or the same view.
 * Gives 0, or else the bytes of scratch for want of which it did nothing. */
int64_t kops_try_map(kops_call *call, const kops_map *map, const kops_tensor *out,
                     const kops_tensor *const *inputs, int count);

/* The same, where a lack of scratch is a failure. */
static inline kops_status kops_map_host(kops_call *call, const kops_map *map,
                                        const kops_tensor *out, const kops_tensor *const *inputs,
                                        int count) {
    const int64_t lacking = kops_try_map(call, map, out, inputs, count);
    return lacking ? kops_lack_scratch(call, lacking) : KOPS_OK;
}

enum {
    KOPS_UNSHARED_ELEMENTS = 8 << 10,   /* too few for threads, if only moved */
    KOPS_UNPLANNED_ELEMENTS = 512 << 10 /* beside more, a plan costs under 2% */
};

/* Bytes in an element of each array of a row, or 0 where there is none, and a kops_map's cost. */
typedef struct kops_row_sizes {
    uint8_t out, in[KOPS_MAP_INPUTS];
    int32_t cost;
} kops_row_sizes;

bool kops_share_row(const kops_call *call, kops_map_fn *kernel, const kops_map_args *args,
                    kops_row_sizes sizes);

/* Runs a kernel on one row with no plan, unless the row is worth streaming. Says whether it did. */
KOPS_INLINE bool kops_map_row(const kops_call *call, kops_map_fn *kernel, const kops_map_args *args,
                              kops_row_sizes sizes) {
    if (args->cols > KOPS_UNSHARED_ELEMENTS || args->cols * sizes.cost > KOPS_BYTES_PER_WORKER)
        return kops_share_row(call, kernel, args, sizes);
    kernel(args);
    return true;
}

/* Whether a call that touches this many bytes should write its output past the caches. */
static inline bool kops_should_stream(const kops_call *call, int64_t bytes) {
    /* The last quarter holds the program's other data. A small cache gets the benefit of the doubt:
     * a virtual machine reports one where its cores have several, and streaming what would have
     * fitted costs ten times what it gains otherwise. */
    enum { SMALL_CACHE = 40 << 20 };
    const int64_t cache = kops_own_cache(call->ctx->machine);
    return bytes > kops_clamp(SMALL_CACHE, cache / 4 * 3, cache / 2 * 5);
}

#endif
