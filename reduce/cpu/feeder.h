/* One worker's supply of terms: reads or evaluates each tile, and hands it to the reducer. */
#ifndef KOPS_REDUCE_CPU_FEEDER_H
#define KOPS_REDUCE_CPU_FEEDER_H

#include "reduce/cpu/reducer.h"
#include "reduce/cpu/sweep.h"

typedef struct kops_feeder {
    const kops_reducer *reducer;
    const kops_sweep *sweep;
    kops_isa isa;
    kops_states spare;
    char *buffer;             /* of KOPS_TILE_BYTES, and free between calls */
    kops_port port;           /* for one array, which may be read in any dtype */
    kops_evaluator evaluator; /* for any other formula */
} kops_feeder;

static inline bool kops_reads_one_array(const kops_reducer *r) {
    return r->task->expr == &kops_expr_identity;
}

/* Cuts a plan into the tiles that suit a reducer, and may bundle its axes. The reducer may change
 * to suit them. */
void kops_feeder_sweep(kops_sweep *sweep, kops_plan *plan, kops_reducer *r, kops_isa isa);

/* `pitch` is that of the states. */
int64_t kops_feeder_bytes(const kops_reducer *r, int64_t pitch);
void kops_feeder_init(kops_feeder *f, const kops_reducer *r, const kops_sweep *sweep, kops_isa isa,
                      int64_t pitch, char *memory);

/* The terms of the tile at a cursor, with no states. */
kops_reduce_tile kops_feeder_tile(kops_feeder *f, const kops_cursor *at);

/* Adds the tile at a cursor to its group's states. */
void kops_feed(kops_feeder *f, const kops_cursor *at, kops_states states, kops_scale scale);

/* After the last tile, merges the states of a folded group into the first of each output's. */
void kops_unfold(const kops_feeder *f, kops_states states);

#endif
