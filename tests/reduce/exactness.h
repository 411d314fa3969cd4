/* What the tests of exact sums and of reproducible mode share. */
#ifndef TESTS_REDUCE_EXACTNESS_H
#define TESTS_REDUCE_EXACTNESS_H

#include "tests/reduce/bignum.h"
#include "tests/reduce/groups.h"

static const kops_dtype real_types[] = {KOPS_F32, KOPS_F64};

/* Random signs and significands, times powers of two from 2^least to 2^most. */
kops_tensor scattered(kops_dtype dtype, shape s, layout l, int least, int most);

/* The exact sum of a, or of a * b, for each group of a's shape. b may be NULL, and broadcasts. */
const bignum *exact_sums(const kops_tensor *a, const kops_tensor *b, axis_mask axes);

typedef enum call_kind { REDUCE, DOT, MOMENTS, NAN_MOMENTS } call_kind;

/* A call in reproducible mode. With a formula of a and b, REDUCE goes to kops_expr_reduce. */
typedef struct fixed_call {
    call_kind kind;
    kops_reduction op;
    double ddof;
    const char *formula;
    kops_tensor a, b; /* b has dtype 0 if there is none, and broadcasts to a */
    axis_mask axes;
} fixed_call;

static inline int results_of(const fixed_call *c) {
    return c->kind >= MOMENTS ? 2 : 1;
}

/* Runs it as a case, into outputs of a random layout. They must hold just these values: for
 * moments, all the means and then all the variances. */
void check_bits(fixed_call c, kops_dtype out, const real *expected);

/* A sum or a dot product must be exact_sums, rounded to `work`, and then stored. */
void check_exact(kops_dtype out, kops_dtype work, kops_tensor a, const kops_tensor *b,
                 axis_mask axes);

/* Adds a, or a * b, to totals that already hold something, and compares every word. It ends with
 * release_all. */
void check_words(kops_tensor a, const kops_tensor *b, axis_mask axes);

/* The results on the host's portable path, with one thread, for a call that reduces all axes. */
void compute_alone(fixed_call c, kops_dtype out, real *results);

extern const kops_team team_of_one; /* for global reductions */

#endif
