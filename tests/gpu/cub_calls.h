/* CUB's algorithms and an empty kernel, for C to call. */
#ifndef KOPS_GPU_CUB_CALLS_H
#define KOPS_GPU_CUB_CALLS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cub_call cub_call;
/* With no scratch, it only sets scratch_bytes. */
typedef cudaError_t cub_fn(cub_call *call);

struct cub_call {
    cub_fn *function;
    void *out;
    const void *a, *b;
    int count, rows; /* of a's elements, and of its rows */
    void *scratch;
    size_t scratch_bytes;
};

/* They take f32 unless they say otherwise. */
cub_fn cub_add, cub_round_to_bf16, cub_sum_f32, cub_sum_f64, cub_sum_u8, cub_row_sums;

extern const int cub_version;

cudaError_t launch_empty_kernel(void);

#ifdef __cplusplus
}
#endif
#endif
