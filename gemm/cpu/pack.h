/* Copies blocks of any dtype and strides into the forms that microkernels read. */
#ifndef KOPS_GEMM_CPU_PACK_H
#define KOPS_GEMM_CPU_PACK_H

#include "gemm/cpu/kernels.h"
#include "gemm/plan.h"

/* A matrix, or a corner of one. */
typedef struct kops_gemm_matrix {
    kops_dtype dtype;
    kops_block at;
} kops_gemm_matrix;

/* A worker's room for conversions. The pieces are small enough to stay in L1. */
enum { KOPS_GEMM_STAGE = 2048, KOPS_GEMM_STAGED_ROWS = 8 /* of b; a multiple of any group */ };
typedef struct kops_gemm_stage {
    int64_t transfer[KOPS_GEMM_STAGE], tile[3][KOPS_GEMM_STAGE];
} kops_gemm_stage;

/* Matrix number `batch` of a plan's operand. */
static inline kops_gemm_matrix kops_gemm_matrix_of(const kops_tensor *x, int64_t batch) {
    const int64_t size = kops_size(x->dtype);
    int64_t offset = 0;
    for (int axis = x->ndim - 3; batch; batch /= x->shape[axis--])
        offset += batch % x->shape[axis] * x->stride[axis];
    return (kops_gemm_matrix){x->dtype,
                              {(char *)x->data + offset * size, x->stride[x->ndim - 2] * size,
                               x->stride[x->ndim - 1] * size}};
}

static inline kops_gemm_matrix kops_gemm_corner(kops_gemm_matrix x, int64_t row, int64_t col) {
    x.at.data += row * x.at.row_stride + col * x.at.col_stride;
    return x;
}

static inline kops_gemm_matrix kops_gemm_rows(kops_dtype dtype, void *data, int64_t pitch) {
    return (kops_gemm_matrix){dtype, {data, pitch, kops_size(dtype)}};
}

/* x has adjacent columns, or one value a row. */
static inline kops_panel kops_gemm_panel(kops_gemm_matrix x) {
    return (kops_panel){x.at.data, x.at.row_stride, x.at.col_stride == 0};
}

/* Bytes in a panel of `depth` rows. */
static inline int64_t kops_gemm_panel_bytes(kops_gemm_layout layout, kops_dtype dtype,
                                            int64_t depth) {
    return ((depth + layout.group - 1) & -layout.group) * layout.width * kops_size(dtype);
}

/* kops_transfer for blocks of any size. */
void kops_gemm_copy(kops_isa isa, kops_gemm_matrix to, kops_gemm_matrix from, int64_t rows,
                    int64_t cols, kops_gemm_stage *stage);

/* As kops_gemm_copy, and pads each row of `to` with zeros to a whole group. */
void kops_gemm_pack_rows(kops_isa isa, kops_gemm_matrix to, int64_t group, kops_gemm_matrix from,
                         int64_t rows, int64_t cols, kops_gemm_stage *stage);

/* As kops_gemm_copy, into the form that a microkernel's `pair_rows` makes. */
void kops_gemm_pack_pairs(kops_isa isa, kops_gemm_matrix to, const kops_gemm_microkernel *kernel,
                          kops_gemm_matrix from, int64_t rows, int64_t cols,
                          kops_gemm_stage *stage);

/* Where panels go. */
typedef struct kops_gemm_panels {
    char *data;
    int64_t pitch; /* bytes from panel to panel */
    kops_dtype dtype;
    kops_gemm_layout layout;
    int64_t lanes; /* the last panel is padded to a multiple of this */
} kops_gemm_panels;

void kops_gemm_pack_panels(kops_isa isa, const kops_gemm_panels *to, kops_gemm_matrix from,
                           int64_t depth, int64_t cols, kops_gemm_stage *stage);

#endif
