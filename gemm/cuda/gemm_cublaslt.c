/* Opens cuBLASLt, asks it for algorithms that keep the contract, and runs them. It is column-major,
 * so it computes c' = b' @ a': its A is b, and its B is a. */
#include "cuda/arguments.h"
#include "cuda/runtime.h"
#include "gemm/cuda/cublaslt.h"

#if !__has_include(<cublasLt.h>)
#error "a build with CUDA needs cublasLt.h: install cuBLAS's headers, or configure --without-cuda"
#endif

#include <cublasLt.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* ---- The library ----------------------------------------------------------------------------- */

#define QUOTE(text) #text
#define FILE_NAME(major) "libcublasLt.so." QUOTE(major)

/* clang-format off */
#define EACH_FUNCTION(X) \
    X(Create) X(GetStatusString) X(Matmul) X(MatmulAlgoGetHeuristic) \
    X(MatmulDescCreate) X(MatmulDescSetAttribute) X(MatmulDescDestroy) \
    X(MatrixLayoutCreate) X(MatrixLayoutSetAttribute) X(MatrixLayoutDestroy) \
    X(MatmulPreferenceCreate) X(MatmulPreferenceSetAttribute) X(MatmulPreferenceDestroy)
/* clang-format on */

#define MEMBER(name) __typeof__(cublasLt##name) *(name);
static struct {
    EACH_FUNCTION(MEMBER)
    bool is_open;
} lt;

static void open_library(void) {
    /* The runtime is linked statically, so the toolkit may well not be on the loader's path. */
    void *library = dlopen(FILE_NAME(CUBLAS_VER_MAJOR), RTLD_LAZY);
    if (!library) library = dlopen(KOPS_CUDA_LIBDIR "/" FILE_NAME(CUBLAS_VER_MAJOR), RTLD_LAZY);
    if (!library) return;
    lt.is_open = true;
#define FIND(name) lt.is_open &= (*(void **)&lt.name = dlsym(library, "cublasLt" #name)) != NULL;
    EACH_FUNCTION(FIND)
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  /* for new handles, and for `choices` */
static _Atomic(cublasLtHandle_t) handles[KOPS_MOST_GPUS]; /* which threads may share */

bool kops_lt_is_ready(const kops_call *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    _Atomic(cublasLtHandle_t) *slot = &handles[call->gpu->ordinal];
    if (*slot) return true;
    pthread_once(&once, open_library);
    cublasLtHandle_t handle;
    pthread_mutex_lock(&lock);
    if (lt.is_open && !*slot && lt.Create(&handle) == CUBLAS_STATUS_SUCCESS) *slot = handle;
    pthread_mutex_unlock(&lock);
    if (!*slot && call->ctx->verbose) kops_log_note(" no cuBLASLt,");
    return *slot != NULL;
}

/* ---- Descriptors ----------------------------------------------------------------------------- */

enum { LT_A, LT_B, LT_C, LT_D, MATRICES };

typedef struct layout {
    int64_t type, transposed, rows, cols, pitch, batch_stride, alignment;
} layout;

/* All that the choice of an algorithm depends on. It has no padding, so that memcmp compares it. */
typedef struct problem {
    int64_t gpu, batches, work, bias_alignment; /* which is 0 with no bias */
    layout x[MATRICES];
} problem;

typedef struct descriptors {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t x[MATRICES];
} descriptors;

static const cudaDataType types[] = {
    [KOPS_I8] = CUDA_R_8I,     [KOPS_I32] = CUDA_R_32I, [KOPS_F16] = CUDA_R_16F,
    [KOPS_BF16] = CUDA_R_16BF, [KOPS_F32] = CUDA_R_32F, [KOPS_F64] = CUDA_R_64F};

/* Addresses past a pack's boundary would change the algorithm, and so the bits, for no gain. */
static int64_t alignment_of(uintptr_t addresses) {
    return (int64_t)1 << __builtin_ctzll(addresses | KOPS_PACK_BYTES);
}

static layout layout_of(const kops_lt_matrix *x, kops_dtype dtype, int64_t rows, int64_t cols) {
    const int64_t strides = (x->pitch | x->batch_stride) * kops_size(dtype);
    return (layout){.type = types[dtype],
                    .transposed = x->by_columns,
                    .rows = x->by_columns ? rows : cols,
                    .cols = x->by_columns ? cols : rows,
                    .pitch = x->pitch,
                    .batch_stride = x->batch_stride,
                    .alignment = alignment_of((uintptr_t)x->data | (uintptr_t)strides)};
}

/* These give whether they failed. */
#define SET(kind, target, attribute, type, value) \
    (lt.kind##SetAttribute(target, CUBLASLT_##attribute, &(type){(type)(value)}, sizeof(type)) != 0)

static bool describe_layout(cublasLtMatrixLayout_t *out, const layout *l, int64_t batches) {
    if (lt.MatrixLayoutCreate(out, (cudaDataType)l->type, (uint64_t)l->rows, (uint64_t)l->cols,
                              l->pitch))
        return true;
    return batches > 1 &&
           (SET(MatrixLayout, *out, MATRIX_LAYOUT_BATCH_COUNT, int32_t, batches) ||
            SET(MatrixLayout, *out, MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t, l->batch_stride));
}

static bool describe(descriptors *d, const problem *q, const void *bias) {
    const cublasComputeType_t compute = q->work == KOPS_I32   ? CUBLAS_COMPUTE_32I
                                        : q->work == KOPS_F32 ? CUBLAS_COMPUTE_32F
                                                              : CUBLAS_COMPUTE_64F;
    if (lt.MatmulDescCreate(&d->operation, compute, types[q->work])) return true;
    for (int i = 0; i < MATRICES; i++)
        if (describe_layout(&d->x[i], &q->x[i], q->batches)) return true;
    if (q->x[LT_A].transposed &&
        SET(MatmulDesc, d->operation, MATMUL_DESC_TRANSA, int32_t, CUBLAS_OP_T))
        return true;
    if (q->x[LT_B].transposed &&
        SET(MatmulDesc, d->operation, MATMUL_DESC_TRANSB, int32_t, CUBLAS_OP_T))
        return true;
    return bias &&
           (SET(MatmulDesc, d->operation, MATMUL_DESC_EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS) ||
            SET(MatmulDesc, d->operation, MATMUL_DESC_BIAS_POINTER, const void *, bias));
}

static void release(const descriptors *d) {
    if (d->operation) lt.MatmulDescDestroy(d->operation);
    for (int i = 0; i < MATRICES; i++)
        if (d->x[i]) lt.MatrixLayoutDestroy(d->x[i]);
}

/* ---- Algorithms ------------------------------------------------------------------------------ */

enum {
    MOST_WORKSPACE = 32 << 20, /* which NVIDIA recommends from Hopper on */
    CHOICES = 64
};

/* The environment can make TF32 or an emulation cuBLAS's default, so the search rules them out. */
static uint64_t allowed_arithmetic(const problem *q) {
    uint64_t banned =
        CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32 | CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_16F;
    if (q->x[LT_A].type == CUDA_R_32F || q->x[LT_A].type == CUDA_R_64F)
        banned |= CUBLASLT_NUMERICAL_IMPL_FLAGS_HMMA | CUBLASLT_NUMERICAL_IMPL_FLAGS_IMMA;
    return ~banned;
}

static bool prefer(cublasLtMatmulPreference_t wishes, const problem *q) {
    /* Partial sums may pass through c only if it has their type. */
    const uint32_t reductions = q->x[LT_D].type == types[q->work]
                                    ? CUBLASLT_REDUCTION_SCHEME_MASK
                                    : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    for (int i = 0; i < MATRICES; i++)
        if (SET(MatmulPreference, wishes, MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, uint32_t,
                q->x[i].alignment))
            return true;
    return SET(MatmulPreference, wishes, MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t,
               MOST_WORKSPACE) ||
           SET(MatmulPreference, wishes, MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t, reductions) ||
           SET(MatmulPreference, wishes, MATMUL_PREF_IMPL_MASK, uint64_t, allowed_arithmetic(q));
}

/* Tells whether it got an answer, which may be that there is no algorithm. */
static bool search(const problem *q, const descriptors *d, cublasLtMatmulHeuristicResult_t *best) {
    cublasLtMatmulPreference_t wishes;
    if (lt.MatmulPreferenceCreate(&wishes)) return false;
    int count = 0;
    cublasStatus_t status = CUBLAS_STATUS_INVALID_VALUE;
    if (!prefer(wishes, q))
        status = lt.MatmulAlgoGetHeuristic(handles[q->gpu], d->operation, d->x[LT_A], d->x[LT_B],
                                           d->x[LT_C], d->x[LT_D], wishes, 1, best, &count);
    lt.MatmulPreferenceDestroy(wishes);
    if (status || !count)
        *best = (cublasLtMatmulHeuristicResult_t){.state = CUBLAS_STATUS_NOT_SUPPORTED};
    return status == CUBLAS_STATUS_SUCCESS || status == CUBLAS_STATUS_NOT_SUPPORTED;
}

/* A search costs several launches' time, so recent answers are kept. No timing enters into them. */
static bool choose(const problem *q, const descriptors *d, cublasLtMatmulHeuristicResult_t *best) {
    static struct choice {
        problem problem;
        cublasLtMatmulHeuristicResult_t best;
    } choices[CHOICES];
    static unsigned made;

    bool known = false;
    pthread_mutex_lock(&lock);
    for (unsigned age = 1; age <= CHOICES && !known; age++) {
        const struct choice *old = &choices[(made - age) % CHOICES];
        known = memcmp(&old->problem, q, sizeof *q) == 0;
        if (known) *best = old->best;
    }
    pthread_mutex_unlock(&lock);
    if (known) return true;

    if (!search(q, d, best)) return false;
    pthread_mutex_lock(&lock);
    choices[made++ % CHOICES] = (struct choice){*q, *best};
    pthread_mutex_unlock(&lock);
    return true;
}

/* ---- Products -------------------------------------------------------------------------------- */

typedef union scalar {
    int32_t i32;
    kops_value floating;
} scalar;

static scalar scalar_of(kops_dtype work, double x) {
    return work == KOPS_I32 ? (scalar){.i32 = (int32_t)x}
                            : (scalar){.floating = kops_value_of(work, x)};
}

static kops_status run(kops_call *call, const kops_lt_product *p, const problem *q,
                       const descriptors *d, const void *addend, bool *done) {
    cublasLtMatmulHeuristicResult_t best;
    if (!choose(q, d, &best) || best.state != CUBLAS_STATUS_SUCCESS) return KOPS_OK;
    void *workspace = NULL;
    if (best.workspaceSize)
        KOPS_TRY(kops_gpu_scratch(call, (int64_t)best.workspaceSize, &workspace));
    const scalar alpha = scalar_of((kops_dtype)q->work, p->alpha);
    const scalar beta = scalar_of((kops_dtype)q->work, addend == p->c.data ? p->beta : 1);
    const cublasStatus_t status =
        lt.Matmul(handles[q->gpu], d->operation, &alpha, p->b.data, d->x[LT_A], p->a.data,
                  d->x[LT_B], &beta, addend, d->x[LT_C], p->c.data, d->x[LT_D], &best.algo,
                  workspace, best.workspaceSize, kops_stream(call));
    *done = status == CUBLAS_STATUS_SUCCESS;
    /* After any other failure, c may be half written. */
    if (*done || status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE ||
        status == CUBLAS_STATUS_ARCH_MISMATCH)
        return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_DEVICE, "cublasLtMatmul failed: %s",
                     lt.GetStatusString(status));
}

kops_status kops_lt_multiply(kops_call *call, const kops_lt_product *p, bool *done) {
    /* Integers have no epilogue, and nothing promises that it comes before the rounding to 16 bits.
     * There the row takes the place of the old c, with a pitch of 0. */
    const void *bias = p->result == KOPS_F32 || p->result == KOPS_F64 ? p->row : NULL;
    const kops_lt_matrix addend = p->row && !bias ? (kops_lt_matrix){.data = p->row} : p->c;
    const problem q = {.gpu = call->gpu->ordinal,
                       .batches = p->batches,
                       .work = kops_lane_type(p->result),
                       .bias_alignment = bias ? alignment_of((uintptr_t)bias) : 0,
                       .x = {[LT_A] = layout_of(&p->b, p->factor, p->k, p->n),
                             [LT_B] = layout_of(&p->a, p->factor, p->m, p->k),
                             [LT_C] = layout_of(&addend, p->result, p->m, p->n),
                             [LT_D] = layout_of(&p->c, p->result, p->m, p->n)}};
    descriptors d = {0};
    *done = false;
    const kops_status status =
        describe(&d, &q, bias) ? KOPS_OK : run(call, p, &q, &d, addend.data, done);
    release(&d);
    if (KOPS_UNLIKELY(call->ctx->verbose))
        kops_log_note(" cuBLASLt %s%s,", *done ? "" : "declined ", kops_dtype_name(p->factor));
    return status;
}
