/* cblas_sgemm and cblas_dgemm by kops, to be preloaded into netlib's testers. */
#include <kops.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The testers share this flag with netlib's library, and do not load if another BLAS is installed
 * and nothing defines it. While it is set, they take a position to be that of a swapped call. */
int RowMajorStrg;

void cblas_xerbla(int position, const char *routine, const char *format, ...);

static long calls;

__attribute__((destructor)) static void report(void) {
    printf("kops took %ld calls\n", calls);
}

/* Finds the position of a refused argument from its name in the message. */
static void judge(const char *routine, kops_status status) {
    static const char *const names[] = {
        [1] = ": layout is", ": trans_a is",    ": trans_b is",   ": m is", ": n is", ": k is",
        [9] = ": lda is",    [11] = ": ldb is", [14] = ": ldc is"};
    calls++;
    if (status == KOPS_OK) return;
    for (int i = 0; i < (int)(sizeof names / sizeof *names); i++)
        if (names[i] && strstr(kops_last_error(), names[i])) {
            RowMajorStrg = 0;
            cblas_xerbla(i, routine, "");
            return;
        }
    fprintf(stderr, "%s\n", kops_last_error());
    abort();
}

#define SHIM(name, type)                                                                      \
    void cblas_##name(int layout, int trans_a, int trans_b, int m, int n, int k, type alpha,  \
                      const type a[], int lda, const type b[], int ldb, type beta, type c[],  \
                      int ldc) {                                                              \
        judge(__func__, kops_##name(layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, \
                                    beta, c, ldc));                                           \
    }

SHIM(sgemm, float)
SHIM(dgemm, double)
