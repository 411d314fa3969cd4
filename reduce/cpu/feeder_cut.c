/* Cuts a plan into the tiles that suit a reducer. */
#include "reduce/cpu/feeder.h"

enum {
    DIRECT_ELEMENTS = 32 << 10, /* in a tile that needs no buffer: enough to hide its bookkeeping */
    ENOUGH_TILES = 128,         /* past these, tiles grow, since streams are slow to start */
    MOST_GROWTH = 8,
    SHALLOW_LONG_ROW = 4,    /* those kernels add several rows across their lanes at once */
    INTEGER_LONG_ROW = 8,    /* and such sums have no errors to carry across */
    WIDE_LONG_ROW = 16,      /* extremes of 64 bits have few lanes to cross, and transpose slowly */
    REREAD_BYTES = 32 << 10, /* in such a tile of rows that is read twice, to stay in L1 */
    REREAD_ROWS = 128        /* in a tile of columns, to hide the work on their states */
};

/* The size of the widest element that passes through a buffer, or 0 if none does. */
static int64_t buffered_size(const kops_reducer *r, const kops_tiling *tiling) {
    if (kops_reads_one_array(r))
        return kops_buffered_size(tiling, &tiling->plan->operands[0], r->reads);
    return kops_max(kops_evaluator_buffered_size(r->task->expr, tiling, r->reads),
                    r->takes_products ? 0 : kops_size(r->reads));
}

/* Whether every row of a tile reads the same elements of some input. */
static bool rows_share_input(const kops_sweep *sweep, int inputs) {
    const kops_tiling *tiling = &sweep->tiling;
    if (!sweep->by_rows || tiling->plan->shape[tiling->row_axis] == 1) return false;
    for (int i = 0; i < inputs; i++) {
        const int64_t *stride = tiling->plan->operands[i].stride;
        if (stride[tiling->col_axis] && !stride[tiling->row_axis]) return true;
    }
    return false;
}

static int64_t long_row(const kops_reducer *r, const kops_plan *plan) {
    if (r->task->depth <= r->shallow_row && plan->shape[0] == r->task->depth)
        return SHALLOW_LONG_ROW;
    if (r->reads == KOPS_I64 && r->takes_products) return INTEGER_LONG_ROW;
    return r->task->op <= KOPS_REDUCE_MAX && kops_size(r->reads) == 8 ? WIDE_LONG_ROW
                                                                      : KOPS_LONG_ROW;
}

void kops_feeder_sweep(kops_sweep *sweep, kops_plan *plan, kops_reducer *r, kops_isa isa) {
    const kops_sweep_needs needs = {
        .lanes = kops_max(KOPS_SWEEP_LANES, KOPS_CACHE_LINE / kops_size(r->reads)),
        .long_row = long_row(r, plan),
        .one_axis = kops_gives_index(r->task->op)};
    kops_sweep_orient_for(sweep, plan, needs);
    if (!needs.one_axis) kops_sweep_regroup(sweep, r->task->expr->inputs);
    kops_sweep_bundle(sweep, plan, r->task->expr->inputs);
    if (sweep->by_rows) kops_reducer_suit_rows(r, isa);
    const int64_t size = kops_size(r->reads);
    const int64_t buffered = buffered_size(r, &sweep->tiling);
    const int64_t tiles = kops_plan_extent(plan, KOPS_EVERY_AXIS) / DIRECT_ELEMENTS;
    const int64_t growth = r->rereads ? 1 : kops_clamp(tiles / ENOUGH_TILES, 1, MOST_GROWTH);
    int64_t room = buffered ? KOPS_TILE_BYTES / buffered : growth * DIRECT_ELEMENTS;
    int64_t most_cols = room;
    if (r->rereads && !sweep->by_rows) {
        most_cols = room / kops_min(plan->shape[sweep->tiling.row_axis], REREAD_ROWS);
        most_cols = kops_min(most_cols, KOPS_SWEEP_WIDTH / 2);
    } else if (r->rereads) {
        room = kops_min(room, REREAD_BYTES / size);
    } else if (rows_share_input(sweep, r->task->expr->inputs)) { /* which then stays in L1 */
        most_cols = kops_min(room / 4, KOPS_TILE_BYTES / size);
        if (!buffered) room *= 4;
    }
    kops_sweep_size(sweep, room, most_cols);
}
