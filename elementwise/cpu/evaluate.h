/* Evaluates a formula a tile at a time, with every intermediate in L1. */
#ifndef KOPS_ELEMENTWISE_CPU_EVALUATE_H
#define KOPS_ELEMENTWISE_CPU_EVALUATE_H

#include "elementwise/expr.h"
#include "tile/tiling.h"

/* A tile of a formula's values, with a last multiplication left to the consumer, which spares it a
 * buffer.
 * `a` is never a splat, and b.data is NULL if there is no such multiplication. */
typedef struct kops_terms {
    kops_panel a, b;
} kops_terms;

/* One worker's state. The formula's inputs are the plan's first operands. */
typedef struct kops_evaluator {
    const kops_expr *expr;
    const kops_tiling *tiling;
    kops_isa isa;
    kops_dtype work;
    kops_port ports[KOPS_MAX_INPUTS];
    char *buffers[KOPS_EXPR_DEPTH], *spare; /* one for each place on the stack, and one to write */
} kops_evaluator;

int64_t kops_evaluator_bytes(const kops_expr *expr);
void kops_evaluator_init(kops_evaluator *e, const kops_expr *expr, const kops_tiling *tiling,
                         kops_isa isa, kops_dtype work, char *memory);

/* The size of the widest element that passes through a buffer, or 0 if none does. */
int64_t kops_evaluator_buffered_size(const kops_expr *expr, const kops_tiling *tiling,
                                     kops_dtype work);

/* A flat tile's panels are one row. They last until the next call. */
kops_terms kops_evaluate(kops_evaluator *e, const kops_cursor *at);

/* The formula's values, each rounded as written, times a factor. This always uses buffers. */
kops_terms kops_evaluate_times(kops_evaluator *e, const kops_cursor *at, const kops_number *factor);

#endif
