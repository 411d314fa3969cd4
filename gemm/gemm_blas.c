/* kops_sgemm and kops_dgemm: CBLAS's arguments, checks and special cases. */
#include "gemm/plan.h"

/* A matrix as CBLAS passes it. */
typedef struct argument {
    const char *name;
    const void *data;
    int pitch, trans;
} argument;

typedef struct arguments {
    kops_dtype dtype;
    int layout, m, n, k;
    double alpha, beta;
    argument a, b, c;
} arguments;

static kops_status check_trans(const kops_call *call, const argument *x) {
    if (x->trans >= KOPS_NO_TRANS && x->trans <= KOPS_CONJ_TRANS) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                     "trans_%s is %d, not KOPS_NO_TRANS, KOPS_TRANS or KOPS_CONJ_TRANS", x->name,
                     x->trans);
}

static kops_status check_extent(const kops_call *call, const char *name, int extent) {
    if (extent >= 0) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "%s is %d, which is negative", name, extent);
}

/* Sets only what a matrix has, since clearing a whole tensor would show in a tiny product. */
KOPS_INLINE kops_status view(const kops_call *call, kops_tensor *out, const arguments *p,
                             const argument *x, int rows, int cols) {
    const bool by_rows = (p->layout == KOPS_ROW_MAJOR) == (x->trans == KOPS_NO_TRANS);
    const int least = (int)kops_max(by_rows ? cols : rows, 1);
    if (x->pitch < least)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "ld%s is %d, but must be at least %d",
                         x->name, x->pitch, least);
    out->data = (void *)x->data;
    out->dtype = p->dtype;
    out->device = KOPS_HOST;
    out->ndim = 2;
    out->shape[0] = rows, out->stride[0] = by_rows ? x->pitch : 1;
    out->shape[1] = cols, out->stride[1] = by_rows ? 1 : x->pitch;
    return KOPS_OK;
}

static kops_status multiply(kops_call *call, const arguments *p) {
    if (p->layout != KOPS_ROW_MAJOR && p->layout != KOPS_COL_MAJOR)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "layout is %d, not KOPS_ROW_MAJOR or KOPS_COL_MAJOR", p->layout);
    KOPS_TRY(check_trans(call, &p->a));
    KOPS_TRY(check_trans(call, &p->b));
    KOPS_TRY(check_extent(call, "m", p->m));
    KOPS_TRY(check_extent(call, "n", p->n));
    KOPS_TRY(check_extent(call, "k", p->k));
    kops_tensor a, b, c;
    KOPS_TRY(view(call, &a, p, &p->a, p->m, p->k));
    KOPS_TRY(view(call, &b, p, &p->b, p->k, p->n));
    KOPS_TRY(view(call, &c, p, &p->c, p->m, p->n));

    /* BLAS then only scales c, whatever a, b and alpha hold. */
    const bool no_terms = p->alpha == 0 || p->k == 0;
    if (!p->m || !p->n || (no_terms && p->beta == 1)) return KOPS_OK;
    if (no_terms) a.shape[1] = b.shape[0] = 0;
    const kops_gemm_request request = {&c, &a, &b, NULL, no_terms ? 1 : p->alpha, p->beta, NULL};
    return kops_multiply(call, &request);
}

/* alpha and beta are widened inside the call, where no trap or flushing of the caller's applies. */
#define DEFINE_GEMM(name, type, dtype)                                                      \
    kops_status name(int layout, int trans_a, int trans_b, int m, int n, int k, type alpha, \
                     const type a[], int lda, const type b[], int ldb, type beta, type c[], \
                     int ldc) {                                                             \
        const volatile type factors[] = {alpha, beta};                                      \
        kops_call call;                                                                     \
        KOPS_TRY(kops_call_begin(&call, NULL, __func__));                                   \
        const arguments p = {dtype,                                                         \
                             layout,                                                        \
                             m,                                                             \
                             n,                                                             \
                             k,                                                             \
                             factors[0],                                                    \
                             factors[1],                                                    \
                             {"a", a, lda, trans_a},                                        \
                             {"b", b, ldb, trans_b},                                        \
                             {"c", c, ldc, KOPS_NO_TRANS}};                                 \
        return kops_call_end(&call, multiply(&call, &p));                                   \
    }

DEFINE_GEMM(kops_sgemm, float, KOPS_F32)
DEFINE_GEMM(kops_dgemm, double, KOPS_F64)
