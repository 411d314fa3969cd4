/* What the tests of floating functions share: true values, bounds, and inputs that find faults. */
#ifndef TESTS_ELEMENTWISE_FUNCTIONS_H
#define TESTS_ELEMENTWISE_FUNCTIONS_H

#include "tests/elementwise/meanings.h"

/* Each operation whose floating result takes more than one instruction on some target. */
#define EACH_FUNCTION(f) EACH(meaning, f, meanings) if (is_function((f)->op))
bool is_function(kops_op op);

extern const kops_dtype both_types[2];

real true_value(kops_op op, const real *x);
/* The header's bound is bound_of(op) units. A unit is one ULP of the true value, except for lerp
 * and for the gelus below zero. */
real bound_of(kops_op op);
real unit_of(kops_op op, kops_dtype work, const real *x, real value);
/* What an output of this dtype may hold. */
range allowed_for(kops_op op, kops_dtype dtype, kops_dtype work, const real *x);

/* An output and its inputs, all dense vectors of one dtype. */
typedef struct function_call {
    const meaning *f;
    kops_tensor x[4];
} function_call;

function_call blank_call(const meaning *f, kops_dtype dtype, int64_t n);
/* Inputs from all binades and from each hard range. One seed gives the same on every machine. */
function_call drawn_call(const meaning *f, kops_dtype dtype, int64_t n, uint32_t seed);
void inputs_at(const function_call *call, int64_t index, real *x);

/* Runs the call everywhere, as run_case does. */
void run_call(const function_call *call, const range *expected);

#endif
