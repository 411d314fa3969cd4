/* cuBLASLt as plain loops on the stand-in for CUDA. It declines what the real one's manual does not
 * offer, and takes every liberty that the caller leaves it: TF32, partial sums in a 16-bit D, a
 * bias after the rounding, and integers that saturate. Its descriptors are in CUBLASLT_ORDER_COL.
 */
#include "tests/gemm/cublaslt.h"

/* ---- Descriptors: each is a table of attributes ---------------------------------------------- */

enum { ATTRIBUTES = 16, LT_A = 0, LT_B, LT_C, LT_D, MATRICES };

typedef struct descriptor {
    const uint8_t *sizes; /* of the attributes that the stand-in knows */
    int64_t at[ATTRIBUTES];
} descriptor;

#define LAYOUT(name) CUBLASLT_MATRIX_LAYOUT_##name
#define OPERATION(name) CUBLASLT_MATMUL_DESC_##name
#define WISH(name) CUBLASLT_MATMUL_PREF_##name

static cublasStatus_t create(void *out, descriptor d) {
    descriptor *made = g_new(descriptor, 1);
    *made = d;
    memcpy(out, &made, sizeof(void *));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *matLayout, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t ld) {
    static const uint8_t sizes[ATTRIBUTES] = {
        [LAYOUT(TYPE)] = 4, [LAYOUT(BATCH_COUNT)] = 4, [LAYOUT(STRIDED_BATCH_OFFSET)] = 8};
    return create(matLayout, (descriptor){sizes,
                                          {[LAYOUT(TYPE)] = type,
                                           [LAYOUT(ROWS)] = (int64_t)rows,
                                           [LAYOUT(COLS)] = (int64_t)cols,
                                           [LAYOUT(LD)] = ld,
                                           [LAYOUT(BATCH_COUNT)] = 1}});
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *matmulDesc,
                                        cublasComputeType_t computeType, cudaDataType_t scaleType) {
    static const uint8_t sizes[ATTRIBUTES] = {[OPERATION(TRANSA)] = 4,
                                              [OPERATION(TRANSB)] = 4,
                                              [OPERATION(EPILOGUE)] = 4,
                                              [OPERATION(BIAS_POINTER)] = 8};
    return create(matmulDesc, (descriptor){sizes,
                                           {[OPERATION(COMPUTE_TYPE)] = computeType,
                                            [OPERATION(SCALE_TYPE)] = scaleType,
                                            [OPERATION(EPILOGUE)] = CUBLASLT_EPILOGUE_DEFAULT}});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *pref) {
    static const uint8_t sizes[ATTRIBUTES] = {[WISH(MAX_WORKSPACE_BYTES)] = 8,
                                              [WISH(REDUCTION_SCHEME_MASK)] = 4,
                                              [WISH(MIN_ALIGNMENT_A_BYTES)] = 4,
                                              [WISH(MIN_ALIGNMENT_B_BYTES)] = 4,
                                              [WISH(MIN_ALIGNMENT_C_BYTES)] = 4,
                                              [WISH(MIN_ALIGNMENT_D_BYTES)] = 4,
                                              [WISH(IMPL_MASK)] = 8};
    descriptor d = {
        sizes,
        {[WISH(REDUCTION_SCHEME_MASK)] = CUBLASLT_REDUCTION_SCHEME_MASK, [WISH(IMPL_MASK)] = -1}};
    for (int i = 0; i < MATRICES; i++) d.at[WISH(MIN_ALIGNMENT_A_BYTES) + i] = 256;
    return create(pref, d);
}

static int64_t *attribute_of(void *target, unsigned attribute, size_t bytes) {
    descriptor *d = target;
    if (attribute >= ATTRIBUTES || d->sizes[attribute] != bytes)
        stand_in_fault("cuBLASLt's stand-in has no attribute %u of %zu bytes", attribute, bytes);
    return &d->at[attribute];
}

static cublasStatus_t set_attribute(void *target, unsigned attribute, const void *from,
                                    size_t bytes) {
    *attribute_of(target, attribute, bytes) =
        bytes == 4 ? *(const int32_t *)from : *(const int64_t *)from;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t get_attribute(void *target, unsigned attribute, void *to, size_t bytes,
                                    size_t *written) {
    memcpy(to, attribute_of(target, attribute, bytes), *written = bytes);
    return CUBLAS_STATUS_SUCCESS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define METHODS(kind, attribute_type)                                                           \
    cublasStatus_t cublasLt##kind##SetAttribute(cublasLt##kind##_t d, attribute_type attribute, \
                                                const void *from, size_t bytes) {               \
        return set_attribute(d, attribute, from, bytes);                                        \
    }                                                                                           \
    cublasStatus_t cublasLt##kind##GetAttribute(cublasLt##kind##_t d, attribute_type attribute, \
                                                void *to, size_t bytes, size_t *written) {      \
        return get_attribute(d, attribute, to, bytes, written);                                 \
    }                                                                                           \
    cublasStatus_t cublasLt##kind##Destroy(cublasLt##kind##_t d) {                              \
        g_free(d);                                                                              \
        return CUBLAS_STATUS_SUCCESS;                                                           \
    }
METHODS(MatrixLayout, cublasLtMatrixLayoutAttribute_t)
METHODS(MatmulDesc, cublasLtMatmulDescAttributes_t)
METHODS(MatmulPreference, cublasLtMatmulPreferenceAttributes_t)
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

/* ---- Problems and their limits --------------------------------------------------------------- */

typedef struct matrix {
    char *data;
    kops_dtype dtype;
    bool transposed;
    int64_t rows, cols, pitch, batches, batch_stride; /* as stored */
} matrix;

/* What the stand-in keeps in a cublasLtMatmulAlgo_t. */
typedef struct algorithm {
    int32_t alignment[MATRICES], workspace;
    bool tf32, sums_through_d;
} algorithm;

typedef struct problem {
    matrix x[MATRICES];
    int64_t m, n, k;
    kops_dtype work;
    const char *bias;
    real alpha, beta;
    algorithm algorithm;
    void *workspace;
} problem;

struct cublasLtContext {
    int device;
};

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle) {
    static struct cublasLtContext contexts[STAND_IN_GPUS];
    int device;
    if (cudaGetDevice(&device)) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (cudaFree(NULL)) return CUBLAS_STATUS_NOT_INITIALIZED; /* which a capture may forbid */
    contexts[device].device = device;
    *lightHandle = &contexts[device];
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasLtGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_EXECUTION_FAILED ? "the function failed to launch on the GPU"
                                                    : "another status";
}

static kops_dtype dtype_of(int64_t type) {
    switch (type) {
    case CUDA_R_8I: return KOPS_I8;
    case CUDA_R_32I: return KOPS_I32;
    case CUDA_R_16F: return KOPS_F16;
    case CUDA_R_16BF: return KOPS_BF16;
    case CUDA_R_32F: return KOPS_F32;
    case CUDA_R_64F: return KOPS_F64;
    default: stand_in_fault("cuBLASLt has no real matrices of type %d", (int)type);
    }
}

static void require(bool condition, const char *rule) {
    if (!condition) stand_in_fault("cuBLASLt needs %s", rule);
}

/* The real one would refuse most of these faults, and the library's fallback would hide them. */
static problem problem_of(const void *operation, const cublasLtMatrixLayout_t *layouts) {
    const int64_t *op = ((const descriptor *)operation)->at;
    problem p = {.work = dtype_of(op[OPERATION(SCALE_TYPE)])};
    if (op[OPERATION(EPILOGUE)] == CUBLASLT_EPILOGUE_BIAS)
        memcpy(&p.bias, &op[OPERATION(BIAS_POINTER)], sizeof p.bias);
    for (int i = 0; i < MATRICES; i++) {
        const int64_t *l = ((const descriptor *)layouts[i])->at;
        const matrix x = p.x[i] =
            (matrix){.dtype = dtype_of(l[LAYOUT(TYPE)]),
                     .transposed = i <= LT_B && op[OPERATION(TRANSA) + i] == CUBLAS_OP_T,
                     .rows = l[LAYOUT(ROWS)],
                     .cols = l[LAYOUT(COLS)],
                     .pitch = l[LAYOUT(LD)],
                     .batches = l[LAYOUT(BATCH_COUNT)],
                     .batch_stride = l[LAYOUT(STRIDED_BATCH_OFFSET)]};
        require(MIN(x.rows, x.cols) > 0 && MAX(x.rows, x.cols) <= INT32_MAX,
                "extents within int32");
        require(x.pitch >= x.rows || (i == LT_C && !x.pitch), "columns that do not overlap");
        require(x.batches == p.x[LT_A].batches && x.batch_stride >= 0, "equal, forward batches");
    }
    const matrix *a = &p.x[LT_A], *b = &p.x[LT_B], *c = &p.x[LT_C], *d = &p.x[LT_D];
    p.m = d->rows, p.n = d->cols, p.k = a->transposed ? a->rows : a->cols;
    require((a->transposed ? a->cols : a->rows) == p.m && c->rows == p.m && c->cols == p.n &&
                (b->transposed ? b->rows : b->cols) == p.n &&
                (b->transposed ? b->cols : b->rows) == p.k,
            "shapes that agree");
    require(a->dtype == b->dtype && c->dtype == d->dtype, "one type for A and B, and for C and D");
    const int64_t compute = p.work == KOPS_I32   ? CUBLAS_COMPUTE_32I
                            : p.work == KOPS_F32 ? CUBLAS_COMPUTE_32F
                                                 : CUBLAS_COMPUTE_64F;
    require(op[OPERATION(COMPUTE_TYPE)] == compute, "the scale type's own compute type");
    return p;
}

static bool is_supported(const problem *p, const algorithm *algo, const stand_in_gpu *gpu) {
    const kops_dtype factor = p->x[LT_A].dtype, result = p->x[LT_D].dtype;
    if (p->x[LT_A].batches > 65535 || (factor == KOPS_BF16 && gpu->major < 8)) return false;
    if (factor == KOPS_F16 || factor == KOPS_BF16)
        return p->work == KOPS_F32 && (result == factor || result == KOPS_F32);
    if (factor != KOPS_I8) return is_floating(factor) && result == factor && p->work == factor;
    for (int i = 0; i < MATRICES; i++)
        if (p->x[i].pitch % 4 || algo->alignment[i] % 4) return false;
    return result == KOPS_I32 && p->work == KOPS_I32 && !p->bias && p->x[LT_A].transposed &&
           !p->x[LT_B].transposed && p->m % 4 == 0 && p->k % 4 == 0;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount) {
    enum { SPLIT_DEPTH = 32, WORKSPACE = 1024 };
    const problem p =
        problem_of(operationDesc, (cublasLtMatrixLayout_t[]){Adesc, Bdesc, Cdesc, Ddesc});
    const int64_t *wish = ((const descriptor *)preference)->at;
    const bool splits = p.k > SPLIT_DEPTH && wish[WISH(MAX_WORKSPACE_BYTES)] >= WORKSPACE;
    algorithm algo = {.workspace = splits ? WORKSPACE : 0,
                      .tf32 = p.x[LT_A].dtype == KOPS_F32 &&
                              (uint64_t)wish[WISH(IMPL_MASK)] &
                                  CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32,
                      .sums_through_d = splits && wish[WISH(REDUCTION_SCHEME_MASK)] &
                                                      ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE};
    for (int i = 0; i < MATRICES; i++)
        algo.alignment[i] = (int32_t)wish[WISH(MIN_ALIGNMENT_A_BYTES) + i];
    require(requestedAlgoCount > 0, "room for an algorithm");
    *returnAlgoCount = is_supported(&p, &algo, &stand_in_gpus[lightHandle->device]);
    if (!*returnAlgoCount) return CUBLAS_STATUS_NOT_SUPPORTED;
    heuristicResultsArray[0] =
        (cublasLtMatmulHeuristicResult_t){.workspaceSize = (size_t)algo.workspace};
    memcpy(&heuristicResultsArray[0].algo, &algo, sizeof algo);
    return CUBLAS_STATUS_SUCCESS;
}

/* ---- Products -------------------------------------------------------------------------------- */

/* Of op(x). */
static char *element_of(const matrix *x, int64_t batch, int64_t row, int64_t col) {
    const int64_t index = x->transposed ? col + row * x->pitch : row + col * x->pitch;
    return x->data + (batch * x->batch_stride + index) * dtype_bytes(x->dtype);
}

/* A factor's values, with k innermost. */
static double *read_factor(const problem *p, int which, int64_t batch) {
    enum { BITS_THAT_TF32_LACKS = 0x1fff };
    const matrix *x = &p->x[which];
    const int64_t lines = which == LT_A ? p->m : p->n;
    double *values = g_new0(double, lines * p->k);
    for (int64_t i = 0; i < lines * p->k; i++) {
        const int64_t line = i / p->k, at = i % p->k;
        uint64_t bits = 0;
        memcpy(&bits,
               which == LT_A ? element_of(x, batch, line, at) : element_of(x, batch, at, line),
               (size_t)dtype_bytes(x->dtype));
        if (p->algorithm.tf32) bits &= ~(uint64_t)BITS_THAT_TF32_LACKS;
        values[i] = (double)load(x->dtype, &bits);
    }
    return values;
}

static real dot(const problem *p, const double *a, const double *b) {
    real sum = 0;
    for (int64_t at = 0; at < p->k; at++) {
        if (at == p->k / 2 && p->algorithm.sums_through_d) sum = rounded(p->x[LT_D].dtype, sum);
        sum += (real)a[at] * b[at];
    }
    return rounded(p->work, sum);
}

static void multiply_batch(const problem *p, int64_t batch) {
    const kops_dtype dtype = p->x[LT_D].dtype;
    double *a = read_factor(p, LT_A, batch);
    double *b = read_factor(p, LT_B, batch);
    for (int64_t col = 0; col < p->n; col++)
        for (int64_t row = 0; row < p->m; row++) {
            real x = p->alpha != 0 ? p->alpha * dot(p, a + row * p->k, b + col * p->k) : 0;
            if (p->beta != 0) x += p->beta * load(dtype, element_of(&p->x[LT_C], batch, row, col));
            if (p->bias) x = rounded(dtype, x) + load(dtype, p->bias + row * dtype_bytes(dtype));
            store(dtype, element_of(&p->x[LT_D], batch, row, col), rounded(p->work, x));
        }
    g_free(a);
    g_free(b);
}

static size_t span_of(const matrix *x) {
    const int64_t last = (x->batches - 1) * x->batch_stride + (x->cols - 1) * x->pitch + x->rows;
    return (size_t)(last * dtype_bytes(x->dtype));
}

static void run_product(const void *data) {
    const problem *p = data;
    const matrix *d = &p->x[LT_D];
    for (int i = 0; i < MATRICES; i++) stand_in_check_memory(p->x[i].data, span_of(&p->x[i]));
    if (p->bias) stand_in_check_memory(p->bias, (size_t)(p->m * dtype_bytes(d->dtype)));
    if (p->algorithm.workspace) stand_in_check_memory(p->workspace, (size_t)p->algorithm.workspace);
    for (int64_t batch = 0; batch < d->batches; batch++) multiply_batch(p, batch);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream) {
    const void *const data[] = {A, B, C, D};
    problem p = problem_of(computeDesc, (cublasLtMatrixLayout_t[]){Adesc, Bdesc, Cdesc, Ddesc});
    int device;
    if (cudaGetDevice(&device)) return CUBLAS_STATUS_EXECUTION_FAILED;
    memcpy(&p.algorithm, algo, sizeof p.algorithm);
    p.alpha = load(p.work, alpha), p.beta = load(p.work, beta), p.workspace = workspace;
    require(device == lightHandle->device, "a handle of the current device");
    require(is_supported(&p, &p.algorithm, &stand_in_gpus[device]),
            "an algorithm for this problem");
    require(workspaceSizeInBytes >= (size_t)p.algorithm.workspace &&
                (uintptr_t)workspace % 256 == 0,
            "the algorithm's workspace, on a boundary of 256 bytes");
    require(p.work != KOPS_I32 || (p.alpha == 1 && (p.beta == 0 || p.beta == 1)),
            "integer factors of 0 or 1");
    require(C != D || p.x[LT_C].pitch == p.x[LT_D].pitch, "one layout for a C that is D");
    for (int i = 0; i < MATRICES; i++) {
        matrix *x = &p.x[i];
        x->data = (char *)data[i];
        const int64_t strides = (x->pitch | x->batch_stride) * dtype_bytes(x->dtype);
        require(((intptr_t)x->data | strides) % p.algorithm.alignment[i] == 0,
                "the alignment that the search was promised");
        require(i > LT_B || x->data + span_of(x) <= (char *)D ||
                    (char *)D + span_of(&p.x[LT_D]) <= x->data,
                "factors that do not overlap D");
    }
    return stand_in_enqueue(stream, run_product, &p, sizeof p) ? CUBLAS_STATUS_EXECUTION_FAILED
                                                               : CUBLAS_STATUS_SUCCESS;
}

void *cublaslt_stand_in(const char *name) {
    /* clang-format off */
#define SYMBOL(f) {"cublasLt" #f, cublasLt##f}
#define SYMBOLS(kind) \
    SYMBOL(kind##Create), SYMBOL(kind##SetAttribute), SYMBOL(kind##GetAttribute), SYMBOL(kind##Destroy)
    /* clang-format on */
    static const struct symbol {
        const char *name;
        void *address;
    } symbols[] = {SYMBOL(Create),           SYMBOL(GetStatusString),
                   SYMBOL(Matmul),           SYMBOL(MatmulAlgoGetHeuristic),
                   SYMBOLS(MatrixLayout),    SYMBOLS(MatmulDesc),
                   SYMBOLS(MatmulPreference)};
    EACH(struct symbol, s, symbols) if (g_str_equal(s->name, name)) return s->address;
    return NULL;
}
