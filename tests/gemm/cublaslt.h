/* What tests see of cuBLASLt. The linker sends the library's dlopen and dlsym through a spy, which
 * leads to the real cuBLASLt on a real GPU, and otherwise to a stand-in.
 *
 * KOPS_TEST_CUBLASLT=absent or declining makes it so for a whole program. */
#ifndef TESTS_GEMM_CUBLASLT_H
#define TESTS_GEMM_CUBLASLT_H

#include "tests/cuda/gpus.h"

#include <cublasLt.h>
#include <stdatomic.h>

typedef struct cublaslt_spy {
    /* What the library has done. */
    atomic_int searches, products;
    _Atomic cudaDataType factor; /* of the latest product */
    atomic_bool wrote_a_row;     /* whether that added a row, be it as a bias or as its C */
    const char *file, *symbols[32];

    /* What it will meet. */
    bool absent;
    cublasStatus_t search_fails, product_fails, row_fails;
} cublaslt_spy;

extern cublaslt_spy spy;

/* Skips the test, and says so, if the environment has taken cuBLASLt away. */
bool lacks_cublaslt(void);

/* The real library, by the name that kops used, and its symbols. */
void *open_real_cublaslt(void);
void *real_symbol(void *library, const char *name);

/* The stand-in's dlsym. It is null in a program for real GPUs. */
__attribute__((weak)) void *cublaslt_stand_in(const char *name);

#endif
