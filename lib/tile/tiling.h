/* Walks a plan in two-dimensional tiles, and presents each operand's part of a tile as a panel in
 * the dtype that a kernel wants. This is how one kernel serves every dtype and every stride. */
#ifndef KOPS_TILE_TILING_H
#define KOPS_TILE_TILING_H

#include "tensor/plan.h"
#include "tile/kernels.h"

/* A buffer for one operand's part of a tile. A few must fit in L1 together. */
enum { KOPS_TILE_BYTES = 16 << 10 };

/* A tile of fewer elements is mostly bookkeeping. Any buffer holds one. */
enum { KOPS_SMALL_TILE = 512 };

#define KOPS_EVERY_AXIS (~0u)

typedef struct kops_tiling {
    const kops_plan *plan;
    int row_axis, col_axis;
    int64_t rows, cols; /* of a full tile */
    bool flat;          /* rows are short, so panels are made dense and run as one long row */
    bool crowded; /* rows would evict each other from a cache, so only splats stay where they lie */
} kops_tiling;

/* The place of one tile. */
typedef struct kops_cursor {
    int64_t index[KOPS_PLAN_AXES];
    int64_t rows, cols; /* fewer than a full tile's at an edge */
} kops_cursor;

static inline int64_t kops_tile_step(const kops_tiling *tiling, int axis) {
    if (axis == tiling->col_axis) return tiling->cols;
    return axis == tiling->row_axis ? tiling->rows : 1;
}

/* The rows that a kernel sees in a tile, and their length. */
static inline int64_t kops_run_count(const kops_tiling *tiling, const kops_cursor *at) {
    return tiling->flat ? 1 : at->rows;
}

static inline int64_t kops_run_length(const kops_tiling *tiling, const kops_cursor *at) {
    return tiling->flat ? at->rows * at->cols : at->cols;
}

/* Makes a tile's sides whole units of their bundles. It grows only if it was less than one of each.
 */
void kops_fit_bundles(kops_tiling *tiling);

/* The number of tiles across the axes in mask. */
int64_t kops_tile_count(const kops_tiling *tiling, unsigned mask);

/* Moves along the axes in mask, inner ones fastest, and leaves the others as they are. A new cursor
 * is all zero. After the last tile, kops_cursor_next returns to the first. */
void kops_cursor_seek(kops_cursor *at, const kops_tiling *tiling, unsigned mask, int64_t tile);
void kops_cursor_next(kops_cursor *at, const kops_tiling *tiling, unsigned mask);

static inline int64_t kops_cursor_offset(const kops_cursor *at, const kops_plan *plan,
                                         const kops_operand *operand) {
    int64_t offset = 0;
    for (int axis = 0; axis < plan->ndim; axis++) offset += at->index[axis] * operand->stride[axis];
    return offset;
}

/* An even operand's part of a tile, where it lies. */
static inline kops_block kops_tile_of(const kops_tiling *tiling, const kops_operand *operand,
                                      const kops_cursor *at) {
    return (kops_block){operand->data + kops_cursor_offset(at, tiling->plan, operand),
                        operand->stride[tiling->row_axis], operand->stride[tiling->col_axis]};
}

/* One worker's access to one operand. */
typedef struct kops_port {
    const kops_tiling *tiling;
    const kops_operand *operand;
    kops_isa isa;
    kops_dtype dtype;       /* of the panels that the kernel takes */
    kops_dtype splat_dtype; /* of splats; 0 if the kernel takes none */
    char *buffer, *stage;   /* KOPS_TILE_BYTES each; ports may share a stage */
    /* What the buffer holds, so that a broadcast operand is loaded once. */
    const char *held;
    int64_t held_rows, held_cols;
} kops_port;

/* Whether kernels can use the operand where it lies, so that its tiles may be of any size. */
bool kops_is_direct(const kops_tiling *tiling, const kops_operand *operand, kops_dtype dtype);

/* The size of the wider of the elements that a port stages and holds, or 0 if it is direct. */
static inline int64_t kops_buffered_size(const kops_tiling *tiling, const kops_operand *operand,
                                         kops_dtype dtype) {
    if (kops_is_direct(tiling, operand, dtype)) return 0;
    return kops_max(kops_size(dtype), kops_size(operand->dtype));
}

static inline bool kops_is_constant(const kops_operand *operand, int axis) {
    return !operand->stride[axis] && !(operand->uneven >> axis & 1);
}

/* Whether the operand is one value along each row that a kernel sees. */
static inline bool kops_is_splat(const kops_tiling *tiling, const kops_operand *operand) {
    return kops_is_constant(operand, tiling->col_axis) &&
           (!tiling->flat || kops_is_constant(operand, tiling->row_axis));
}

kops_panel kops_port_read(kops_port *port, const kops_cursor *at);

/* The tile where it lies, for an operand that is direct in its own dtype. */
kops_panel kops_direct_panel(const kops_port *port, const kops_cursor *at);

/* Where a kernel should write this tile. kops_port_commit then delivers it. */
kops_panel kops_port_target(const kops_port *port, const kops_cursor *at);
void kops_port_commit(const kops_port *port, const kops_cursor *at, kops_panel target);

#endif
