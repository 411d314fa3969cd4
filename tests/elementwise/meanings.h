/* What each kops_op means, one value at a time, from the header's words and the C library. */
#ifndef TESTS_ELEMENTWISE_MEANINGS_H
#define TESTS_ELEMENTWISE_MEANINGS_H

#include "tests/support/support.h"

typedef struct meaning {
    kops_op op;
    int binding; /* of the symbol: higher is tighter */
    const char *name;
    const char *symbol; /* in formulas, if it has one */
} meaning;

extern const meaning meanings[58];

int inputs_of(kops_op op);
bool is_always_floating(kops_op op);
bool is_bitwise(kops_op op);
/* Whether result_of gives the one right answer, and not a value for the result to be close to. */
bool is_exact(kops_op op, kops_dtype work);

/* x has the compute type's values, but for a condition. */
real result_of(kops_op op, kops_dtype work, const real *x);

/* kops_unary, kops_binary or kops_ternary, on an output and then the inputs. */
kops_status call_op(kops_context *ctx, kops_op op, const kops_tensor *x);

#endif
