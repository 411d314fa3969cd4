/* Reads a task's terms a tile at a time, as whole panels. The factors of kops_dot stay apart, so
 * that their product can be exact; a formula's steps are all rounded as written. */
#ifndef KOPS_REDUCE_CPU_TERM_READER_H
#define KOPS_REDUCE_CPU_TERM_READER_H

#include "elementwise/cpu/evaluate.h"
#include "reduce/cpu/exact_sums.h"
#include "reduce/reproducible.h"

typedef struct kops_term_reader {
    const kops_reduce_task *task;
    const kops_tiling *tiling;
    kops_port ports[2];
    kops_evaluator evaluator;
    char *spare; /* KOPS_TILE_BYTES for the caller, which the next read may overwrite */
} kops_term_reader;

/* `as_given` reads int64 inputs as they are, and not in the compute type. */
int64_t kops_reader_bytes(const kops_reduce_task *task);
void kops_reader_init(kops_term_reader *reader, const kops_reduce_task *task,
                      const kops_tiling *tiling, kops_isa isa, bool as_given, char *memory);

/* The most elements that a tile may have, or 0 if the terms are read where they lie. */
int64_t kops_reader_room(const kops_reduce_task *task, const kops_tiling *tiling, bool as_given);

/* A flat tile is one row. */
kops_exact_tile kops_read_terms(kops_term_reader *reader, const kops_cursor *at);

/* Stores f64 results in a row of an output. It may change them. */
void kops_store_results(kops_isa isa, kops_dtype dtype, kops_block out, kops_dtype work,
                        double *values, int64_t count, char *stage);

#endif
