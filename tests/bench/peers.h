/* The other libraries. A family describes a solution as steps, and each library that is installed
 * and can take them all enters it. All set-up happens then, outside the timing. */
#ifndef KOPS_BENCH_PEERS_H
#define KOPS_BENCH_PEERS_H

#include "bench.h"

typedef enum step_kind {
    STEP_COPY,
    STEP_ADD, /* a + alpha * b */
    STEP_MUL,
    STEP_BINARY, /* the kops_op op, as is the next */
    STEP_FUNCTION,
    STEP_SUM, /* over the axes where out has extent 1 */
    STEP_MEAN,
    STEP_STATISTIC, /* the kops_reduction op, over the same axes */
    STEP_VARIANCE,
    STEP_DOT,
    STEP_RUNNING_SUM, /* along `axes`, as are the next four */
    STEP_LAYER_NORM,
    STEP_RMS_NORM,
    STEP_SOFTMAX,
    STEP_LOG_SOFTMAX,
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
    unsigned axes;
} bench_step;

/* The platform passes them on to its libraries. */
void bench_offer_steps(bench_problem *p, const bench_step *steps, int count);

static inline void bench_offer(bench_problem *p, bench_step step) {
    bench_offer_steps(p, &step, 1);
}

/* The host's libraries. */
void onednn_offer(bench_problem *p, const bench_step *steps, int count);
void openblas_offer(bench_problem *p, const bench_step *step);
void pytorch_offer(bench_problem *p, const bench_step *steps, int count);
const char *pytorch_version(void);
const char *onednn_version(void);
const char *openblas_version(void);

/* Whether a matrix is stored by columns. */
static inline bool is_transposed(const kops_tensor *x) {
    return x->stride[1] != 1;
}

/* As BLAS has it, or 0 if x is no matrix by rows or by columns. */
static inline int64_t leading_dimension(const kops_tensor *x) {
    if (x->ndim != 2) return 0;
    const int inner = !is_transposed(x);
    if (x->stride[inner] != 1 && x->shape[inner] > 1) return 0;
    if (x->shape[!inner] == 1) return x->shape[inner];
    return x->stride[!inner] >= x->shape[inner] ? x->stride[!inner] : 0;
}

#endif
