/* Stands between the library and cuBLASLt, to count its products and to make it fail. */
#include "tests/gemm/cublaslt.h"

#include <dlfcn.h>

cublaslt_spy spy;
static bool taken_away;

__attribute__((constructor)) static void read_setting(void) {
    const char *setting = g_getenv("KOPS_TEST_CUBLASLT");
    taken_away = setting && *setting;
    if (!taken_away) return;
    if (g_ascii_strcasecmp(setting, "absent") == 0)
        spy.absent = true;
    else if (g_ascii_strcasecmp(setting, "declining") == 0)
        spy.product_fails = CUBLAS_STATUS_NOT_SUPPORTED;
    else
        g_error("KOPS_TEST_CUBLASLT is \"%s\", which is not absent or declining", setting);
}

bool lacks_cublaslt(void) {
    if (taken_away) g_test_skip("KOPS_TEST_CUBLASLT is set");
    return taken_away;
}

static __typeof__(cublasLtMatmul) *matmul;
static __typeof__(cublasLtMatmulAlgoGetHeuristic) *get_heuristic;
static __typeof__(cublasLtMatrixLayoutGetAttribute) *get_layout;
static __typeof__(cublasLtMatmulDescGetAttribute) *get_operation;

static cublasStatus_t spy_on_search(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                    cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                    cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                    cublasLtMatmulPreference_t wishes, int most,
                                    cublasLtMatmulHeuristicResult_t *results, int *count) {
    spy.searches++;
    if (spy.search_fails) return spy.search_fails;
    return get_heuristic(handle, operation, a, b, c, d, wishes, most, results, count);
}

static cublasStatus_t spy_on_product(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                     const void *alpha, const void *a, cublasLtMatrixLayout_t of_a,
                                     const void *b, cublasLtMatrixLayout_t of_b, const void *beta,
                                     const void *c, cublasLtMatrixLayout_t of_c, void *d,
                                     cublasLtMatrixLayout_t of_d, const cublasLtMatmulAlgo_t *algo,
                                     void *workspace, size_t bytes, cudaStream_t stream) {
    uint32_t type = 0, epilogue = 0;
    size_t written;
    g_assert_false(get_layout(of_a, CUBLASLT_MATRIX_LAYOUT_TYPE, &type, sizeof type, &written));
    g_assert_false(get_operation(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                 sizeof epilogue, &written));
    const bool row = c != d || epilogue == CUBLASLT_EPILOGUE_BIAS;
    if (spy.product_fails) return spy.product_fails;
    if (spy.row_fails && row) return spy.row_fails;
    const cublasStatus_t status = matmul(handle, operation, alpha, a, of_a, b, of_b, beta, c, of_c,
                                         d, of_d, algo, workspace, bytes, stream);
    spy.products += status == CUBLAS_STATUS_SUCCESS;
    spy.factor = (cudaDataType)type;
    spy.wrote_a_row = row;
    return status;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(dlopen) __real_dlopen;
__typeof__(dlsym) __real_dlsym;

static void *opened;

void *open_real_cublaslt(void) {
    void *library = __real_dlopen(spy.file, RTLD_LAZY);
    return library ? library : __real_dlopen(text("%s/%s", KOPS_CUDA_LIBDIR, spy.file), RTLD_LAZY);
}

void *real_symbol(void *library, const char *name) {
    return __real_dlsym(library, name);
}

void *__wrap_dlopen(const char *file, int mode) {
    if (!file || !strstr(file, "cublasLt")) return __real_dlopen(file, mode);
    if (!spy.file) spy.file = file;
    if (spy.absent) return NULL;
    return opened = cublaslt_stand_in ? &spy : __real_dlopen(file, mode);
}

static void *find(const char *name) {
    return cublaslt_stand_in ? cublaslt_stand_in(name) : __real_dlsym(opened, name);
}

void *__wrap_dlsym(void *library, const char *name) {
    static int asked;
    if (!library || library != opened) return __real_dlsym(library, name);
    g_assert_cmpint(asked + 1, <, COUNT(spy.symbols));
    spy.symbols[asked++] = name;
    void *found = find(name);
    if (found && g_str_equal(name, "cublasLtMatmul")) {
        get_layout = find("cublasLtMatrixLayoutGetAttribute");
        get_operation = find("cublasLtMatmulDescGetAttribute");
        matmul = found;
        return spy_on_product;
    }
    if (found && g_str_equal(name, "cublasLtMatmulAlgoGetHeuristic")) {
        get_heuristic = found;
        return spy_on_search;
    }
    return found;
}
/* NOLINTEND(bugprone-reserved-identifier) */
