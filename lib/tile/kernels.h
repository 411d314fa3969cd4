/* The kernels that move and convert blocks of memory, and the form that map kernels take. */
#ifndef KOPS_TILE_KERNELS_H
#define KOPS_TILE_KERNELS_H

#include "runtime/arch.h"
#include "tensor/dtype.h"

/* Rows of adjacent elements: the only layout that arithmetic kernels read or write. */
typedef struct kops_panel {
    char *data;
    int64_t pitch; /* bytes from row to row; 0 repeats one row */
    bool splat;    /* each row is one element, which stands for all columns */
} kops_panel;

static inline char *kops_panel_row(kops_panel panel, int64_t row) {
    return panel.data + row * panel.pitch;
}

/* A matrix with any strides, in bytes. */
typedef struct kops_block {
    char *data;
    int64_t row_stride, col_stride;
} kops_block;

enum { KOPS_MAP_INPUTS = 3 };
KOPS_INLINE kops_block kops_block_at(kops_block b, int64_t row, int64_t col) {
    b.data += row * b.row_stride + col * b.col_stride;
    return b;
}

KOPS_INLINE kops_block kops_flipped(kops_block b) {
    return (kops_block){b.data, b.col_stride, b.row_stride};
}

/* One call of a kernel that makes each element of out from the same element of its inputs. */
typedef struct kops_map_args {
    kops_panel out, in[KOPS_MAP_INPUTS];
    int64_t rows, cols;
    kops_value parameter; /* the kernel's own, such as a dtype */
    bool stream;          /* out will not be read soon; the caller runs kops_stream_fence */
} kops_map_args;

typedef void kops_map_fn(const kops_map_args *args);

/* Copies rows x cols elements of `size` bytes between blocks that do not overlap. */
typedef void kops_move_fn(int64_t size, kops_block to, kops_block from, int64_t rows, int64_t cols);

struct kops_convert_kernels {
    /* Indexed by the output's dtype; the parameter is the input's. The input is never a splat. */
    kops_map_fn *to[KOPS_DTYPE_END];
};

struct kops_move_kernels {
    kops_move_fn *move;
};

KOPS_DISPATCH(kops_convert_kernels)
KOPS_DISPATCH(kops_move_kernels)

/* Converts n adjacent elements. */
static inline void kops_convert(kops_isa isa, kops_dtype to_dtype, void *to, kops_dtype from_dtype,
                                const void *from, int64_t n) {
    const kops_map_args args = {.out.data = to,
                                .in[0].data = (char *)from,
                                .rows = 1,
                                .cols = n,
                                .parameter.i64 = from_dtype};
    kops_convert_kernels_for(isa)->to[to_dtype](&args);
}

/* Converts between blocks with adjacent columns. After streaming, the caller runs the fence. */
void kops_convert_rows(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                       kops_block from, int64_t rows, int64_t cols, bool stream);

/* Copies between blocks that do not overlap. If the dtypes differ it converts: one block must then
 * have adjacent columns, and `stage` must hold rows x cols elements of either dtype. */
void kops_transfer(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                   kops_block from, int64_t rows, int64_t cols, void *stage);

/* The same where one block is dense, and the stage is needed even if both have adjacent columns:
 * short rows with gaps are moved together, and convert as one. */
void kops_transfer_tile(kops_isa isa, kops_dtype to_dtype, kops_block to, kops_dtype from_dtype,
                        kops_block from, int64_t rows, int64_t cols, void *stage);

#endif
