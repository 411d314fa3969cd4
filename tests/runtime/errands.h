/* Every public call that computes, with operands drawn so that it takes its less usual ways too.
 * They are for tests that compare a call with itself in other conditions, and so have no oracle. */
#ifndef TESTS_RUNTIME_ERRANDS_H
#define TESTS_RUNTIME_ERRANDS_H

#include "tests/support/support.h"

typedef struct errand errand;

typedef struct errand_kind {
    const char *name;
    void (*draw)(errand *e);
    kops_status (*call)(kops_context *ctx, const errand *e);
} errand_kind;

struct errand {
    const errand_kind *kind;
    kops_tensor out[4], in[6]; /* those with dtype 0 are absent */
    kops_math math;            /* for the caller to set */
    kops_axes axes;
    int choice; /* picks an operation or an option */
};

extern const errand_kind errand_kinds[26];

/* The first input has about this many elements. */
errand draw_errand(const errand_kind *kind, int64_t elements);
const char *describe_errand(const errand *e);
#define EACH_OUTPUT(x, e) EACH(kops_tensor, x, (e)->out) if (x->dtype) /* NOLINT */

/* With the errand's math mode, on the best code path under test. */
kops_context *context_for(const errand *e, int threads);

/* Gives the bytes around and in the outputs, and puts back those that save_blocks saw. */
GBytes *take_results(const errand *e);
/* Runs the errand, which must succeed, between save_blocks and take_results. */
GBytes *results_of(const errand *e, int threads);
/* Whether take_results gives these. */
bool leaves_results(const errand *e, GBytes *wanted);

#endif
