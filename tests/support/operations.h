/* Every operation behind one signature, for the rules that hold across the library. */
#ifndef TESTS_SUPPORT_OPERATIONS_H
#define TESTS_SUPPORT_OPERATIONS_H

#include "tests/support/array.h"

typedef struct operation {
    const char *name;
    const char *operands[3]; /* as messages name them, the output first; the last may be NULL */
    enum { SAME_SHAPES, COLUMN_SUMS, MATRIX_PRODUCT } form;
    kops_status (*call)(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                        const kops_tensor *b);
} operation;

extern const operation operations[21];

#define EACH_OPERAND(i, op) for (int i = 0; i < 3 && (op)->operands[i]; i++) /* NOLINT */

/* An operation and dense operands that suit it. */
typedef struct workload {
    const operation *op;
    kops_tensor x[3];
} workload;

/* At this size, each operation has work for at least two threads. */
enum { THREADED_SIZE = 260 };

/* The largest operand is n x n. */
workload new_workload(const operation *op, kops_dtype dtype, int64_t n, values kind);
workload with_new_output(workload w);
kops_status run_workload(kops_context *ctx, const workload *w);
bool same_output_bits(const workload *a, const workload *b);

#endif
