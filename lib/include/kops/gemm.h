/* Matrix products. */
#ifndef KOPS_GEMM_H
#define KOPS_GEMM_H

#include "elementwise.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All zero is the default. Each tensor may be NULL, and broadcasts against c. The a_ ones are
 * constant along a row of c, and b_scale along a column; other shapes are refused. */
typedef struct kops_gemm_options {
    const kops_tensor *a_zero; /* integer; for integer a */
    const kops_tensor *a_scale;
    const kops_tensor *b_scale;
    const kops_tensor *bias;
    kops_op activation;  /* any unary operation */
    int64_t reserved[6]; /* zero */
} kops_gemm_options;

/* c = activation(alpha * a_scale * b_scale * ((a - a_zero) @ b) + beta * c + bias)
 *
 * Shapes follow NumPy's matmul: vectors, and leading batch axes that broadcast. Any mix of dtypes
 * works. With 8-bit a and b the product is exact, on every processor and for any k, before scales
 * and the store. Floating products accumulate in the compute type, to within k + 8 epsilon times
 * the same of the magnitudes, and outside reproducible mode may treat subnormals as 0 if the
 * factors are bf16. Options, a packed b and the activation count towards the compute type, and
 * alpha and beta count as in kops_add. With beta = 0, c is not read; otherwise it is an input too.
 * Options may be NULL. */
kops_status kops_gemm(kops_context *ctx, const kops_tensor *c, const kops_tensor *a,
                      const kops_tensor *b, double alpha, double beta,
                      const kops_gemm_options *options);
kops_status kops_matmul(kops_context *ctx, const kops_tensor *c, const kops_tensor *a,
                        const kops_tensor *b); /* c = a @ b */

/* A k x n matrix converted to dtype and laid out once, for many products. It owns its copy.
 * Floating b is refused for an integer dtype. Any context may use it, but where the code path or
 * a's dtype calls for another layout, each product first unpacks it.
 *
 * It lives on b's device, and serves only products there. On a GPU the packing is queued like any
 * other work, so a product on another stream has to be ordered after it. */
typedef struct kops_packed kops_packed;

kops_status kops_pack(kops_context *ctx, kops_packed **out, const kops_tensor *b, kops_dtype dtype);
void kops_packed_destroy(kops_packed *b);
kops_status kops_gemm_packed(kops_context *ctx, const kops_tensor *c, const kops_tensor *a,
                             const kops_packed *b, double alpha, double beta,
                             const kops_gemm_options *options);

/* CBLAS's values, so that its own names serve as well. */
enum { KOPS_ROW_MAJOR = 101, KOPS_COL_MAJOR };
enum { KOPS_NO_TRANS = 111, KOPS_TRANS, KOPS_CONJ_TRANS };

/* cblas_sgemm and cblas_dgemm, on host memory and the default context. As there, a and b are not
 * read if alpha is 0. What CBLAS hands to its error handler is KOPS_ERR_ARGUMENT here. */
kops_status kops_sgemm(int layout, int trans_a, int trans_b, int m, int n, int k, float alpha,
                       const float *a, int lda, const float *b, int ldb, float beta, float *c,
                       int ldc);
kops_status kops_dgemm(int layout, int trans_a, int trans_b, int m, int n, int k, double alpha,
                       const double *a, int lda, const double *b, int ldb, double beta, double *c,
                       int ldc);

#ifdef __cplusplus
}
#endif
#endif
