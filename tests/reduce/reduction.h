/* One description for kops_reduce, kops_dot and kops_expr_reduce, and their oracle. */
#ifndef TESTS_REDUCE_REDUCTION_H
#define TESTS_REDUCE_REDUCTION_H

#include "tests/reduce/oracle.h"

enum { MOST_INPUTS = 16 };

/* Without a formula, one input goes to kops_reduce, and two go to kops_dot. */
typedef struct reduction {
    kops_reduction op;
    const char *formula; /* of a, b, c and so on */
    kops_tensor out, inputs[MOST_INPUTS];
    int count;
    axis_mask axes;
    kops_math math;
    bool best_path_only;
} reduction;

/* These give the output a random layout, and keep or drop its reduced axes at random. */
reduction reduction_of(kops_dtype out, kops_reduction op, kops_tensor x, axis_mask axes);
reduction sum_of(kops_dtype out, kops_tensor x, axis_mask axes);
reduction mean_of(kops_dtype out, kops_tensor x, axis_mask axes);
reduction dot_of(kops_dtype out, kops_tensor a, kops_tensor b, axis_mask axes);
reduction formula_of(kops_dtype out, kops_reduction op, const char *formula,
                     const kops_tensor *inputs, int count, axis_mask axes);

/* Runs the call as a case, against the oracle. */
void check(reduction r);
void check_sum_and_mean(kops_dtype out, kops_tensor x, axis_mask axes);

/* The same against known results, in row-major order, or one that is known for all outputs. */
void check_against(reduction r, const range *expected);
void check_all_are(reduction r, range expected);

/* Those of each output, in row-major order. */
terms *terms_of(const reduction *r, kops_dtype compute);

static const kops_dtype floating_compute_types[] = {KOPS_F32, KOPS_F64};
static const kops_reduction sum_and_mean[] = {KOPS_SUM, KOPS_MEAN};

#endif
