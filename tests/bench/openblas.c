/* OpenBLAS as a contestant, for steps that one or two of its calls can do. */
#include "peers.h"

#include <cblas.h>
#include <stdio.h>
#include <string.h>

const char *openblas_version(void) {
    static char text[128];
    char number[32] = "?";
    sscanf(openblas_get_config(), "OpenBLAS %31s", number);
    snprintf(text, sizeof text, "%s, with its %s kernels", number, openblas_get_corename());
    return text;
}

static blasint extent(const kops_tensor *x, int axis) {
    return (blasint)x->shape[axis];
}

static void transpose(void *state) {
    const bench_step *s = state;
    const blasint rows = extent(&s->out, 0), cols = extent(&s->out, 1);
    cblas_somatcopy(CblasRowMajor, CblasTrans, cols, rows, 1, s->a.data, rows, s->out.data, cols);
}

static void dot(void *state) {
    const bench_step *s = state;
    *(float *)s->out.data = cblas_sdot(extent(&s->a, 0), s->a.data, 1, s->b.data, 1);
}

static void sum(void *state) {
    const bench_step *s = state;
    *(float *)s->out.data = cblas_ssum(extent(&s->a, 0), s->a.data, 1);
}

static void norm2(void *state) {
    const bench_step *s = state;
    *(float *)s->out.data = cblas_snrm2(extent(&s->a, 0), s->a.data, 1);
}

/* Sums or means along one axis of a matrix, as a product with b, which is all ones. */
static void sum_by_gemv(void *state) {
    const bench_step *s = state;
    const blasint rows = extent(&s->a, 0), cols = extent(&s->a, 1);
    const float scale = s->kind == STEP_MEAN ? 1 / (float)s->b.shape[0] : 1;
    cblas_sgemv(CblasRowMajor, s->out.shape[0] == 1 ? CblasTrans : CblasNoTrans, rows, cols, scale,
                s->a.data, cols, s->b.data, 1, 0, s->out.data, 1);
}

static void product(void *state) {
    const bench_step *s = state;
    const blasint m = extent(&s->a, 0), k = extent(&s->a, 1), n = extent(&s->b, 1);
    const bool by_columns = is_transposed(&s->b);
    const float beta = s->bias.data ? 1 : 0;
    float *c = s->out.data;
    for (int64_t i = 0; s->bias.data && i < m; i++)
        memcpy(c + i * n, s->bias.data, (size_t)n * sizeof *c);
    if (m == 1)
        cblas_sgemv(by_columns ? CblasColMajor : CblasRowMajor, CblasTrans, k, n, 1, s->b.data,
                    by_columns ? k : n, s->a.data, 1, beta, c, 1);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, by_columns ? CblasTrans : CblasNoTrans, m, n, k, 1,
                    s->a.data, k, s->b.data, by_columns ? k : n, beta, c, n);
}

static void product_f64(void *state) {
    const bench_step *s = state;
    const blasint m = extent(&s->a, 0), k = extent(&s->a, 1), n = extent(&s->b, 1);
    const bool by_columns = is_transposed(&s->b);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, by_columns ? CblasTrans : CblasNoTrans, m, n, k, 1,
                s->a.data, k, s->b.data, by_columns ? k : n, 0, s->out.data, n);
}

static run_fn *choose(const bench_step *s) {
    if (s->kind == STEP_MATMUL && s->a.dtype == KOPS_F64) return product_f64;
    if (s->out.dtype != KOPS_F32 || s->a.dtype != KOPS_F32) return NULL;
    if (s->b.data && s->b.dtype != KOPS_F32) return NULL;
    const bool matrix = s->a.ndim == 2;
    switch (s->kind) {
    case STEP_COPY: return matrix && is_transposed(&s->a) ? transpose : NULL;
    case STEP_DOT: return matrix ? NULL : dot;
    case STEP_SUM: return matrix ? sum_by_gemv : sum;
    case STEP_MEAN: return matrix ? sum_by_gemv : NULL;
    case STEP_STATISTIC: return !matrix && s->op == KOPS_NORM2 ? norm2 : NULL;
    case STEP_MATMUL:
    case STEP_LINEAR: return product;
    default: return NULL;
    }
}

void openblas_offer(bench_problem *p, const bench_step *step) {
    run_fn *run = choose(step);
    if (!run) return;
    bench_step *kept = bench_alloc(sizeof *kept);
    *kept = *step;
    if (run == sum_by_gemv)
        kept->b = bench_random(KOPS_F32, SHAPE(step->a.shape[step->out.shape[0] != 1]), 1, 1);
    openblas_set_num_threads(kops_get_threads(p->ctx));
    bench_enter(p, OPENBLAS, run, kept);
}
