/* cuBLASLt in the library's own terms: row-major, and with its dtypes. */
#ifndef KOPS_GEMM_CUDA_CUBLASLT_H
#define KOPS_GEMM_CUDA_CUBLASLT_H

#include "cuda/gpu.h"
#include "tensor/dtype.h"

typedef struct kops_lt_matrix {
    void *data;
    int64_t pitch, batch_stride; /* in elements */
    bool by_columns;
} kops_lt_matrix;

/* c = alpha * a @ b + beta * c + row, for a c stored by rows. */
typedef struct kops_lt_product {
    int64_t batches, m, n, k;
    kops_dtype factor, result;
    kops_lt_matrix a, b, c;
    double alpha, beta;
    /* NULL, or n adjacent elements of c's dtype. Unless that is f32 or f64, beta has to be 0. */
    void *row;
} kops_lt_product;

/* Opens the library and the GPU's handle at first need, and tells whether both are there. */
bool kops_lt_is_ready(const kops_call *call);

/* Queues the product, or else leaves c alone and `done` false. */
kops_status kops_lt_multiply(kops_call *call, const kops_lt_product *p, bool *done);

#endif
