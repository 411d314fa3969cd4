/* The two engines of a GPU, and what they share. Their plans have k > 0, a b that is an ordinary
 * matrix, and no input that overlaps c. They may transpose the plan. */
#ifndef KOPS_GEMM_CUDA_ENGINES_H
#define KOPS_GEMM_CUDA_ENGINES_H

#include "cuda/launch.h"
#include "gemm/plan.h"

enum {
    /* cuBLASLt has only signed bytes, so a u8 is staged as an i8 that is this much less. */
    KOPS_GEMM_SHIFT = 128,
    /* The longest k for which that product and its correction stay within i32. */
    KOPS_GEMM_SHIFT_DEPTH = 1 << 16
};

/* Runs the product, or else leaves c alone and `done` false. */
kops_status kops_gemm_by_cublas(kops_call *call, kops_gemm_plan *plan, bool *done);

/* Runs any product. */
kops_status kops_gemm_by_tiles(kops_call *call, kops_gemm_plan *plan);

/* `factor` times the sums of a factor's columns, in scratch. They have b's axes, with extent 1 for
 * k and wherever b's batches repeat. `work` is i64, or i32 for exact sums of bytes. */
kops_status kops_gemm_sum_columns(kops_call *call, kops_tensor *sums, kops_dtype dtype,
                                  const kops_tensor *b, kops_dtype work, double factor);

/* Copies a matrix of bytes to the rows of `out`, which kops_gemm_rows_in_scratch made and which may
 * be larger. If out has the other dtype, u8 is shifted. Other than that, the padding is 0. */
kops_status kops_gemm_stage_bytes(kops_call *call, const kops_tensor *out, const kops_tensor *x);

/* ---- From sums to c -------------------------------------------------------------------------- */

/* a @ b, as an engine leaves it. */
typedef struct kops_gemm_sums {
    kops_tensor x; /* the first slice of k; it may be c itself */
    int64_t slices, slice_bytes;
    kops_tensor offset; /* still to be added, unless its dtype is 0 */
} kops_gemm_sums;

static inline kops_dtype kops_gemm_sum_type(const kops_gemm_plan *plan) {
    return plan->bytes ? KOPS_I32 : plan->work;
}

/* Whether c has the sums' dtype, and no old values that count. */
static inline bool kops_gemm_sums_fit_c(const kops_gemm_plan *plan) {
    return plan->x[KOPS_GEMM_C].dtype == kops_gemm_sum_type(plan) && plan->beta == 0;
}

/* Launches nothing if c is the sums, and they are the result. */
kops_status kops_gemm_finish_cuda(kops_call *call, const kops_gemm_plan *plan,
                                  const kops_gemm_sums *sums);

/* ---- Matrices -------------------------------------------------------------------------------- */

/* Gives x, of which only the shape is read, `copies` places in scratch, `bytes` apart. Each is
 * stored by rows that start on a pack's boundary. */
kops_status kops_gemm_rows_in_scratch(kops_call *call, kops_tensor *x, kops_dtype dtype,
                                      int64_t copies, int64_t *bytes);

/* The stride between such rows. */
static inline int64_t kops_gemm_pitch(int64_t count, kops_dtype dtype) {
    return kops_round_up(count, KOPS_PACK_BYTES / kops_size(dtype));
}

static inline kops_tensor kops_gemm_flipped(const kops_tensor *x) {
    const int rows = x->ndim - 2, cols = rows + 1;
    kops_tensor flipped = *x;
    flipped.shape[rows] = x->shape[cols], flipped.stride[rows] = x->stride[cols];
    flipped.shape[cols] = x->shape[rows], flipped.stride[cols] = x->stride[rows];
    return flipped;
}

#endif
