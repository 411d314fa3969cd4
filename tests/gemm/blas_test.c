/* kops_sgemm and kops_dgemm, in what netlib's testers leave out. */
#include "tests/gemm/product.h"

enum { ROWS = KOPS_ROW_MAJOR, COLS = KOPS_COL_MAJOR, N = KOPS_NO_TRANS, T = KOPS_TRANS };

#define HOLDS(array, ...)                  \
    for (int i = 0; i < COUNT(array); i++) \
    g_assert_cmpfloat((array)[i], ==, ((double[]){__VA_ARGS__})[i])

HOST_TEST("/gemm/blas/gives-a-known-product-in-each-layout") {
    const double a[] = {1, 2, 3, 4, 5, 6}, b[] = {7, 8, 9, 10, 11, 12};
    const float x[] = {1, 2, 3, 4, 5, 6}, y[] = {7, 8, 9, 10, 11, 12};
    double c[] = {1, 1, 1, 1};
    float z[] = {NAN, NAN, -1, NAN, NAN};
    SUCCEEDS(kops_dgemm(ROWS, N, N, 2, 2, 3, 2, a, 3, b, 2, -1, c, 2));
    HOLDS(c, 115, 127, 277, 307);
    SUCCEEDS(kops_sgemm(COLS, T, KOPS_CONJ_TRANS, 2, 2, 3, 1, x, 3, y, 2, 0, z, 3));
    HOLDS(z, 58, 139, -1, 64, 154);
}

HOST_TEST("/gemm/blas/reads-no-factor-that-does-not-count") {
    double c[] = {1, 2, 3, 4};
    SUCCEEDS(kops_dgemm(COLS, N, N, 2, 2, 5, 0, NULL, 2, NULL, 5, 3, c, 2));
    SUCCEEDS(kops_dgemm(COLS, N, N, 2, 2, 0, NAN, NULL, 2, NULL, 1, 2, c, 2));
    HOLDS(c, 6, 12, 18, 24);
    SUCCEEDS(kops_dgemm(COLS, N, N, 0, 2, 5, 1, NULL, 1, NULL, 5, 0, NULL, 1));
}

HOST_TEST("/gemm/blas/refuses-what-cblas-does") {
    const kops_tensor memory = random_array(KOPS_F32, SHAPE(3, 20), DENSE, SMALL);
    float *a = memory.data, *b = a + 20, *c = b + 20;
    const kops_status bad = KOPS_ERR_ARGUMENT;
    REFUSED(kops_sgemm(0, N, N, 2, 3, 4, 1, a, 4, b, 3, 0, c, 3), bad, "kops_sgemm", "layout", "0");
    REFUSED(kops_sgemm(ROWS, 'N', N, 2, 3, 4, 1, a, 4, b, 3, 0, c, 3), bad, "trans_a", "78");
    REFUSED(kops_sgemm(ROWS, N, N, 2, -3, 4, 1, a, 4, b, 3, 0, c, 3), bad, "n", "-3");
    REFUSED(kops_sgemm(ROWS, N, N, 2, 3, 4, 1, a, 3, b, 3, 0, c, 3), bad, "lda", "3", "4");
    REFUSED(kops_sgemm(COLS, N, N, 2, 3, 4, 1, a, 2, b, 3, 0, c, 3), bad, "ldb", "3", "4");
    REFUSED(kops_sgemm(ROWS, N, N, 2, 3, 4, 1, NULL, 4, b, 3, 0, c, 3), bad, "a", "NULL");
}
