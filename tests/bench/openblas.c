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

static CBLAS_TRANSPOSE form(const kops_tensor *x, bool flipped) {
    return is_transposed(x) != flipped ? CblasTrans : CblasNoTrans;
}

static blasint ld(const kops_tensor *x) {
    return (blasint)leading_dimension(x);
}

static blasint step_of(const kops_tensor *vector, int axis) {
    return vector->shape[axis] > 1 ? (blasint)vector->stride[axis] : 1;
}

/* Calls the routine for the step's dtype. */
#define BLAS(s, name, ...) \
    ((s)->out.dtype == KOPS_F32 ? cblas_s##name(__VA_ARGS__) : cblas_d##name(__VA_ARGS__))

static void put(const bench_step *s, double value) {
    if (s->out.dtype == KOPS_F32)
        *(float *)s->out.data = (float)value;
    else
        *(double *)s->out.data = value;
}

static void transpose(void *state) {
    const bench_step *s = state;
    BLAS(s, omatcopy, CblasRowMajor, CblasTrans, extent(&s->out, 1), extent(&s->out, 0), 1,
         s->a.data, ld(&s->a), s->out.data, ld(&s->out));
}

static void dot(void *state) {
    const bench_step *s = state;
    put(s,
        BLAS(s, dot, extent(&s->a, 0), s->a.data, step_of(&s->a, 0), s->b.data, step_of(&s->b, 0)));
}

static void sum(void *state) {
    const bench_step *s = state;
    put(s, BLAS(s, sum, extent(&s->a, 0), s->a.data, step_of(&s->a, 0)));
}

static void norm2(void *state) {
    const bench_step *s = state;
    put(s, BLAS(s, nrm2, extent(&s->a, 0), s->a.data, step_of(&s->a, 0)));
}

/* out = scale * (x or its transpose) @ v + beta * out. */
static void gemv(const bench_step *s, const kops_tensor *x, bool flipped, float scale,
                 const void *v, blasint step, float beta) {
    const int outer = is_transposed(x);
    BLAS(s, gemv, CblasRowMajor, form(x, flipped), extent(x, outer), extent(x, !outer), scale,
         x->data, ld(x), v, step, beta, s->out.data, 1);
}

/* Sums or means along one axis of a matrix, as a product with b, which is all ones. */
static void sum_by_gemv(void *state) {
    const bench_step *s = state;
    const float scale = s->kind == STEP_MEAN ? 1 / (float)s->b.shape[0] : 1;
    gemv(s, &s->a, s->out.shape[0] == 1, scale, s->b.data, 1, 0);
}

static void product(void *state) {
    const bench_step *s = state;
    const blasint m = extent(&s->a, 0), k = extent(&s->a, 1), n = extent(&s->b, 1);
    const float beta = s->bias.data ? 1 : 0;
    const int64_t row_bytes = bench_bytes(&s->bias);
    for (int64_t i = 0; s->bias.data && i < m; i++)
        memcpy((char *)s->out.data + i * row_bytes, s->bias.data, (size_t)row_bytes);
    if (m == 1)
        gemv(s, &s->b, true, 1, s->a.data, step_of(&s->a, 1), beta);
    else if (n == 1)
        gemv(s, &s->a, false, 1, s->b.data, step_of(&s->b, 0), beta);
    else
        BLAS(s, gemm, CblasRowMajor, form(&s->a, false), form(&s->b, false), m, n, k, 1, s->a.data,
             ld(&s->a), s->b.data, ld(&s->b), beta, s->out.data, n);
}

static run_fn *choose(const bench_step *s) {
    const kops_dtype dtype = s->out.dtype;
    if (dtype < KOPS_F32 || s->a.dtype != dtype || (s->b.data && s->b.dtype != dtype)) return NULL;
    const bool vector = s->a.ndim == 1 && s->a.stride[0] > 0, matrix = ld(&s->a);
    const bool one_axis = matrix && bench_count(&s->out) > 1;
    switch (s->kind) {
    case STEP_COPY:
        return matrix && is_transposed(&s->a) && ld(&s->out) && !is_transposed(&s->out) ? transpose
                                                                                        : NULL;
    case STEP_DOT: return vector && s->b.stride[0] > 0 ? dot : NULL;
    case STEP_SUM: return one_axis ? sum_by_gemv : vector ? sum : NULL;
    case STEP_MEAN: return one_axis ? sum_by_gemv : NULL;
    case STEP_STATISTIC: return vector && s->op == KOPS_NORM2 ? norm2 : NULL;
    case STEP_MATMUL:
    case STEP_LINEAR: return matrix && ld(&s->b) ? product : NULL;
    default: return NULL;
    }
}

void openblas_offer(bench_problem *p, const bench_step *step) {
    run_fn *run = choose(step);
    if (!run) return;
    bench_step *kept = bench_alloc(sizeof *kept);
    *kept = *step;
    if (run == sum_by_gemv)
        kept->b = bench_random(step->a.dtype, SHAPE(step->a.shape[step->out.shape[0] != 1]), 1, 1);
    openblas_set_num_threads(kops_get_threads(p->ctx));
    bench_enter(p, OPENBLAS, run, kept);
}
