/* cuBLAS as a peer. It is opened at run time, so that the benchmark starts on a node without it.
 * Its matrices are stored by columns, so it sees the transpose of each that is stored by rows. */
#include "bench.h"

#include <stdio.h>

#if __has_include(<cublasLt.h>)

#include <cublasLt.h>
#include <cublas_v2.h>
#include <dlfcn.h>

enum { WORKSPACE_BYTES = 32 * MI }; /* what NVIDIA advises for Hopper */

static void *library;
static cublasHandle_t handle;
static cublasLtHandle_t lt_handle;

static void *find(const char *name) {
    void *function = dlsym(library, name);
    if (!function) bench_fail(name, "not in cuBLAS");
    return function;
}

static void must(const char *name, cublasStatus_t status) {
    char why[32];
    if (status == CUBLAS_STATUS_SUCCESS) return;
    snprintf(why, sizeof why, "status %d", (int)status);
    bench_fail(name, why);
}

/* A look-up takes far less time than any step that is timed. */
#define TRY(function, ...) ((__typeof__(function) *)find(#function))(__VA_ARGS__)
#define MUST(function, ...) must(#function, TRY(function, __VA_ARGS__))

#define QUOTE(text) #text
#define SONAME(major) "libcublas.so." QUOTE(major)

/* The library brings cuBLASLt with it. */
void cublas_open(void) {
    library = dlopen(SONAME(CUBLAS_VER_MAJOR), RTLD_NOW);
    if (!library) {
        printf("not found (%s)", dlerror());
        return;
    }
    const cublasStatus_t status = TRY(cublasCreate_v2, &handle);
    if (status != CUBLAS_STATUS_SUCCESS) {
        printf("does not start (status %d)", (int)status);
        library = NULL;
        return;
    }
    int version;
    MUST(cublasLtCreate, &lt_handle);
    MUST(cublasGetVersion_v2, handle, &version);
    printf("%d.%d.%d", version / 10000, version / 100 % 100, version % 100);
}

/* The operands of a step, on the GPU. */
typedef struct operands {
    kops_tensor out, a, b;
} operands;

static void run_dot(void *state) {
    const operands *x = state;
    MUST(cublasSetPointerMode_v2, handle, CUBLAS_POINTER_MODE_DEVICE);
    MUST(cublasSdot_v2, handle, (int)x->a.shape[0], x->a.data, 1, x->b.data, 1, x->out.data);
}

/* b holds the weight of each term. */
static void run_weighted_sums(void *state) {
    const operands *x = state;
    const int rows = (int)x->a.shape[0], cols = (int)x->a.shape[1];
    const float one = 1, zero = 0;
    MUST(cublasSetPointerMode_v2, handle, CUBLAS_POINTER_MODE_HOST);
    MUST(cublasSgemv_v2, handle, x->out.shape[0] == 1 ? CUBLAS_OP_N : CUBLAS_OP_T, cols, rows, &one,
         x->a.data, cols, x->b.data, 1, &zero, x->out.data, 1);
}

static bench_entry take_sums(const bench_step *s) {
    const bool dot = s->kind == STEP_DOT;
    if (s->a.dtype != KOPS_F32 || s->out.dtype != KOPS_F32 || s->a.ndim != (dot ? 1 : 2))
        return (bench_entry){0};
    kops_tensor b = s->b;
    if (!dot) {
        const int64_t terms = s->a.shape[s->out.shape[0] != 1];
        const double weight = s->kind == STEP_MEAN ? 1 / (double)terms : 1;
        b = bench_random(KOPS_F32, SHAPE(terms), weight, weight);
    }
    operands *x = bench_alloc(sizeof *x);
    *x = (operands){bench_place(s->out), bench_place(s->a), bench_place(b)};
    return (bench_entry){CUBLAS, dot ? run_dot : run_weighted_sums, x};
}

typedef struct product {
    operands x;
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t out, a, b;
    cublasLtMatmulHeuristicResult_t choice;
    void *workspace;
} product;

static void run_product(void *state) {
    product *p = state;
    static const int32_t integers[] = {0, 1};
    static const float reals[] = {0, 1};
    const bool exact = p->x.out.dtype == KOPS_I32;
    const void *zero = exact ? (const void *)&integers[0] : &reals[0];
    const void *one = exact ? (const void *)&integers[1] : &reals[1];
    MUST(cublasLtMatmul, lt_handle, &p->operation, one, p->x.b.data, &p->b, p->x.a.data, &p->a,
         zero, p->x.out.data, &p->out, p->x.out.data, &p->out, &p->choice.algo, p->workspace,
         WORKSPACE_BYTES, NULL);
}

static void describe(cublasLtMatrixLayout_t layout, const kops_tensor *x) {
    static const cudaDataType types[] = {
        [KOPS_I8] = CUDA_R_8I,     [KOPS_I32] = CUDA_R_32I, [KOPS_F16] = CUDA_R_16F,
        [KOPS_BF16] = CUDA_R_16BF, [KOPS_F16] = CUDA_R_16F, [KOPS_F32] = CUDA_R_32F};
    const int64_t inner = x->shape[!is_transposed(x)], outer = x->shape[is_transposed(x)];
    MUST(cublasLtMatrixLayoutInit_internal, layout, sizeof *layout, types[x->dtype],
         (uint64_t)inner, (uint64_t)outer, inner);
}

#define SET(p, attribute, value)                                                            \
    MUST(cublasLtMatmulDescSetAttribute, &(p)->operation, CUBLASLT_MATMUL_DESC_##attribute, \
         &(value), sizeof(value))

static void describe_operation(product *p, const void *bias) {
    const bool exact = p->x.out.dtype == KOPS_I32;
    MUST(cublasLtMatmulDescInit_internal, &p->operation, sizeof p->operation,
         exact ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, exact ? CUDA_R_32I : CUDA_R_32F);
    const int32_t form = is_transposed(&p->x.b) ? CUBLAS_OP_T : CUBLAS_OP_N;
    SET(p, TRANSA, form);
    if (!bias) return;
    const uint32_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    SET(p, EPILOGUE, epilogue);
    SET(p, BIAS_POINTER, bias);
}

/* out' = b' a', with the algorithm that cuBLAS ranks first. */
static bench_entry take_product(const bench_step *s) {
    if (s->a.dtype != s->b.dtype || s->a.ndim != 2) return (bench_entry){0};
    product *p = bench_alloc(sizeof *p);
    p->x = (operands){bench_place(s->out), bench_place(s->a), bench_place(s->b)};
    describe(&p->out, &s->out), describe(&p->a, &s->a), describe(&p->b, &s->b);
    describe_operation(p, bench_place(s->bias).data);

    cublasLtMatmulPreferenceOpaque_t limits;
    const uint64_t workspace_bytes = WORKSPACE_BYTES;
    MUST(cublasLtMatmulPreferenceInit_internal, &limits, sizeof limits);
    MUST(cublasLtMatmulPreferenceSetAttribute, &limits, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
         &workspace_bytes, sizeof workspace_bytes);
    int found = 0;
    if (TRY(cublasLtMatmulAlgoGetHeuristic, lt_handle, &p->operation, &p->b, &p->a, &p->out,
            &p->out, &limits, 1, &p->choice, &found) != CUBLAS_STATUS_SUCCESS ||
        !found)
        return (bench_entry){0};
    p->workspace = gpu_alloc(WORKSPACE_BYTES);
    return (bench_entry){CUBLAS, run_product, p};
}

bench_entry cublas_take(const bench_step *s) {
    if (!library) return (bench_entry){0};
    switch (s->kind) {
    case STEP_DOT:
    case STEP_SUM:
    case STEP_MEAN: return take_sums(s);
    case STEP_MATMUL:
    case STEP_LINEAR: return take_product(s);
    default: return (bench_entry){0};
    }
}

#else

void cublas_open(void) {
    printf("not in this build");
}

bench_entry cublas_take(const bench_step *step) {
    (void)step;
    return (bench_entry){0};
}

#endif
