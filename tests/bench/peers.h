/* The other libraries. A family describes a solution as steps, and each library that is installed
 * and can take them all enters it. All set-up happens then, outside the timing. */
#ifndef KOPS_BENCH_PEERS_H
#define KOPS_BENCH_PEERS_H

#include "bench.h"

typedef enum step_kind {
    STEP_COPY,
    STEP_ADD, /* a + alpha * b */
    STEP_MUL,
    STEP_FUNCTION, /* the kops_op op */
    STEP_SUM,      /* over the axes where out has extent 1 */
    STEP_MEAN,
    STEP_STATISTIC, /* the kops_reduction op, over the same axes */
    STEP_DOT,
    STEP_LAYER_NORM, /* each row of a matrix */
    STEP_RMS_NORM,
    STEP_SOFTMAX,
    STEP_BATCH_NORM, /* each column of a matrix */
    STEP_MATMUL,     /* a @ b + bias */
    STEP_LINEAR      /* the same, and the library may lay b out beforehand */
} step_kind;

/* The operands of a step have one rank, and those that it lacks are all zero. */
typedef struct bench_step {
    step_kind kind;
    kops_tensor out, a, b, bias;
    double alpha;
    int op;
} bench_step;

/* The platform passes them on to its libraries. */
void bench_offer_steps(bench_problem *p, const bench_step *steps, int count);

static inline void bench_offer(bench_problem *p, bench_step step) {
    bench_offer_steps(p, &step, 1);
}

/* The host's libraries. */
void onednn_offer(bench_problem *p, const bench_step *steps, int count);
void openblas_offer(bench_problem *p, const bench_step *step);
const char *onednn_version(void);
const char *openblas_version(void);

/* Whether a matrix is stored by columns. */
static inline bool is_transposed(const kops_tensor *x) {
    return x->stride[1] != 1;
}

#endif
