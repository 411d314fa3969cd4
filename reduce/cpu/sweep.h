/* Tiles a reduction so that vectors are full, whichever axes are reduced and however short they
 * are.
 *
 * A group is a run of outputs along one kept axis, and its steps are the tiles that feed it.
 * Kernels have two forms: by rows, where each row of a tile adds to its own total, and by columns.
 * Short rows are transposed into columns. A few columns are folded: N x 3 runs as N/16 x 48, into
 * 48 totals. */
#ifndef KOPS_REDUCE_CPU_SWEEP_H
#define KOPS_REDUCE_CPU_SWEEP_H

#include "tile/tiling.h"

enum {
    /* Kernels by columns take this many rows at a time. More would crowd one cache set when the
       pitch is a power of two. */
    KOPS_ROW_BLOCK = 8,
    KOPS_SWEEP_WIDTH = 2048, /* the most totals that a group needs; they stay in L1 */
    KOPS_SWEEP_LANES = 16    /* the most lanes of a compute type on any code path */
};

typedef struct kops_sweep {
    kops_tiling tiling;
    bool by_rows;
    int64_t lanes; /* what a kernel's columns should be a multiple of */
    int64_t fold;  /* totals for each output while a group is summed; a power of two */
    int64_t width; /* totals in a full group */
    unsigned kept; /* the plan's axes that groups run over; steps run over the rest */
    int64_t groups, steps;
    int64_t chunks; /* runs of a group's steps, each of which is a task */
} kops_sweep;

/* First picks the form and the tile's axes. That settles which operands need buffers. */
void kops_sweep_orient(kops_sweep *sweep, const kops_plan *plan);

/* What sets a family of kernels apart. */
typedef struct kops_sweep_needs {
    int64_t lanes;
    int64_t long_row; /* a shorter one costs more to add across its lanes than to transpose */
    bool one_axis;    /* each row has to run along one */
} kops_sweep_needs;

enum { KOPS_LONG_ROW = 32 }; /* for most */

void kops_sweep_orient_for(kops_sweep *sweep, const kops_plan *plan, kops_sweep_needs needs);

/* Rows that would make a small tile, or use a small part of each line of an input that lies across
 * them, may then take other company. Only for kernels that take any reduced axes as one row. */
void kops_sweep_regroup(kops_sweep *sweep, int inputs);

/* May then enlarge small tiles, by bundling axes. Operands from `inputs` on stay even. */
void kops_sweep_bundle(kops_sweep *sweep, kops_plan *plan, int inputs);

/* Then sizes the tiles, to at most `room` elements and `most_cols` columns. */
void kops_sweep_size(kops_sweep *sweep, int64_t room, int64_t most_cols);

/* Last, if the tasks would be uneven among so many workers, adds chunks or shrinks the tiles. */
void kops_sweep_share(kops_sweep *sweep, int64_t workers, int64_t most_chunks);

/* Gives a sweep by columns its former width back, unless these workers need the narrower one. Wide
 * tiles read faster, and the width has no say in the order in which a column's terms join its
 * total. */
void kops_sweep_widen(kops_sweep *sweep, int64_t cols, int64_t workers);

/* The number of outputs in the group at a cursor. */
static inline int64_t kops_group_size(const kops_sweep *sweep, const kops_cursor *at) {
    return sweep->by_rows ? kops_run_count(&sweep->tiling, at) : at->cols;
}

/* An operand that has one element for each output, as one row for the group at a cursor. */
static inline kops_block kops_group_block(const kops_sweep *sweep, const kops_cursor *at,
                                          const kops_operand *operand) {
    const kops_tiling *tiling = &sweep->tiling;
    return (kops_block){operand->data + kops_cursor_offset(at, tiling->plan, operand), 0,
                        operand->stride[sweep->by_rows ? tiling->row_axis : tiling->col_axis]};
}

/* A tile as a kernel takes it: `rows` rows of `cols`, and then one of `rest`. */
typedef struct kops_sweep_shape {
    int64_t rows, cols, rest;
} kops_sweep_shape;

static inline kops_sweep_shape kops_sweep_shape_at(const kops_sweep *sweep, const kops_cursor *at) {
    const kops_tiling *tiling = &sweep->tiling;
    if (sweep->by_rows || !tiling->flat)
        return (kops_sweep_shape){kops_run_count(tiling, at), kops_run_length(tiling, at), 0};
    return (kops_sweep_shape){at->rows >> __builtin_ctzll((uint64_t)sweep->fold), sweep->width,
                              (at->rows & (sweep->fold - 1)) * at->cols};
}

/* A panel of a tile, with the pitch that goes with kops_sweep_shape_at, from `row` on. */
static inline kops_panel kops_sweep_panel(const kops_sweep *sweep, kops_panel panel,
                                          kops_dtype dtype, int64_t row) {
    if (!panel.data) return panel;
    if (sweep->tiling.flat && !panel.splat) panel.pitch = sweep->width * kops_size(dtype);
    panel.data = kops_panel_row(panel, row);
    return panel;
}

#endif
