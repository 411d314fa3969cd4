/* The host's kernels for scans, and the two drivers that call them. */
#ifndef KOPS_REDUCE_CPU_SCAN_KERNELS_H
#define KOPS_REDUCE_CPU_SCAN_KERNELS_H

#include "reduce/scan.h"
#include "tile/tiling.h"

/* Rows of adjacent elements, or of states, whose second parts lie `plane` bytes further on. */
typedef struct kops_planes {
    char *data;
    int64_t pitch, plane;
} kops_planes;

/* Each of `lanes` columns is a scan of its own, and takes one step a row. */
typedef struct kops_across_args {
    kops_planes x, out; /* which may be the same; out has no data if the kernel only measures */
    kops_planes states; /* one row, which the kernel advances */
    bool fresh;         /* the states are yet to be written, and start empty */
    int64_t steps, lanes;
} kops_across_args;

typedef void kops_across_fn(const kops_across_args *args);

/* The state of one scan. A part of 4 bytes lies at the start of its word. */
typedef struct kops_lone_state {
    int64_t parts[2];
} kops_lone_state;

/* A row that is scanned along its length goes in pieces that fit a buffer. */
enum { KOPS_SCAN_PIECE = KOPS_TILE_BYTES / 8 };

/* Each row is a scan of its own, or if there is one row, a piece of a scan. */
typedef struct kops_along_args {
    kops_panel x, out; /* which may be the same */
    int64_t rows, cols;
    const kops_lone_state *before; /* of the earlier pieces; NULL if there are none */
} kops_along_args;

typedef void kops_along_fn(const kops_along_args *args);

typedef struct kops_scan_kernel_set {
    kops_across_fn *across, *across_states;
    /* These two are NULL for an operation that would be unsafe or slow that way. */
    kops_along_fn *along;
    /* Joins `before`, which may be NULL, with the total of one whole piece. */
    void (*total)(const char *x, const kops_lone_state *before, kops_lone_state *after);
} kops_scan_kernel_set;

struct kops_scan_kernels {
    kops_scan_kernel_set of[KOPS_SCAN_OPS][KOPS_DTYPE_END];
};

KOPS_DISPATCH(kops_scan_kernels)

bool kops_scan_should_stream(const kops_call *call, const kops_scan_task *task);

/* Puts a row's neighbouring elements in a vector's lanes. */
kops_status kops_scan_along(kops_call *call, const kops_scan_task *task);
/* Puts neighbouring rows or segments there. */
kops_status kops_scan_across(kops_call *call, const kops_scan_task *task);

#endif
