/* Evaluates a formula a tile at a time, for a consumer that takes each tile while it is in L1. */
#ifndef KOPS_ELEMENTWISE_CPU_EVALUATE_H
#define KOPS_ELEMENTWISE_CPU_EVALUATE_H

#include "elementwise/expr.h"
#include "tile/tiling.h"

/* A tile of a formula's values. If it is only a product, the multiplication is left to the
 * consumer, which spares it a buffer. `a` is never a splat, and b.data is NULL if there is no such
 * multiplication. */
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
    char *spare; /* the buffer for a tile of values */
    struct kops_interpreter *interpreter;
    bool started; /* the interpreter is, which a mere product never needs */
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
