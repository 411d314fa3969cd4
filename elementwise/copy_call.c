/* The public call that copies. */
#include "tensor/check.h"
#include "tensor/place.h"
#include "tensor/short_way.h"
#include "tile/map.h"

KOPS_INLINE bool copy_short(const kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    const int64_t length = kops_short_length(call, out, KOPS_UNPLANNED_ELEMENTS);
    if (!length || !kops_is_twin(x, out) || !kops_twin_is_safe(x, out, length)) return false;
    const kops_map_args args = {.out.data = out->data,
                                .in[0].data = x->data,
                                .rows = 1,
                                .cols = length,
                                .parameter.i64 = x->dtype};
    const kops_row_sizes sizes = {.out = (uint8_t)kops_size(out->dtype),
                                  .in = {(uint8_t)kops_size(x->dtype)}};
    return kops_map_row(call, kops_convert_kernels_for(call->ctx->isa)->to[out->dtype], &args,
                        sizes);
}

KOPS_INLINE kops_block block_of(const kops_tensor *x) {
    const int64_t size = kops_size(x->dtype);
    return (kops_block){x->data, x->stride[0] * size, x->stride[1] * size};
}

/* A matrix that fits a tile, such as a transposed one or a part of a larger one. */
KOPS_INLINE bool copy_matrix(const kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    if (call->ctx->verbose || !kops_is_short_matrix(out) || !kops_is_short_matrix(x)) return false;
    const int64_t rows = out->shape[0], cols = out->shape[1], size = kops_size(out->dtype);
    const bool by_rows = out->stride[1] == 1 && out->stride[0] >= cols;
    const bool by_cols = out->stride[0] == 1 && out->stride[1] >= rows;
    if (x->dtype != out->dtype || x->dtype == KOPS_BOOL || x->shape[0] != rows ||
        x->shape[1] != cols || rows * cols * size > KOPS_TILE_BYTES || !(by_rows || by_cols) ||
        !kops_matrices_are_apart(out, x))
        return false;
    kops_move_kernels_for(call->ctx->isa)->move(size, block_of(out), block_of(x), rows, cols);
    return true;
}

static kops_status copy_across(kops_call *call, const kops_tensor *out, const kops_tensor *x,
                               int64_t elements) {
    const bool to_host = out->device == KOPS_HOST;
    KOPS_TRY(to_host ? kops_place_first(call, "x", x) : kops_place_first(call, "out", out));
    if (KOPS_ON_GPU(call) && !to_host && x->device != KOPS_HOST)
        KOPS_TRY(kops_gpu_check_memory(call, "x", x));
    return KOPS_ON_GPU(call) && elements ? kops_copy_across(call, out, x) : KOPS_OK;
}

KOPS_APART kops_status copy(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    kops_footprint print, x_print;
    KOPS_TRY(kops_check_output(call, "out", out, &print));
    KOPS_TRY(kops_check_input(call, "x", x, &x_print));
    KOPS_TRY(kops_check_broadcast(call, "x", x, "out", out));
    if (x->device != out->device && !kops_is_scalar(x))
        return copy_across(call, out, x, print.elements);
    KOPS_TRY(kops_place_first(call, "out", out));
    KOPS_TRY(kops_place_input(call, "x", x));
    if (!kops_may_overlap(&print, &x_print) || kops_same_view(out, x))
        return kops_copy_within(call, out, x);
    kops_tensor spare = *x;
    KOPS_TRY(kops_detach(call, &spare));
    return kops_copy_within(call, out, &spare);
}

kops_status kops_copy(kops_context *ctx, const kops_tensor *out, const kops_tensor *x) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = copy_short(&call, out, x) || copy_matrix(&call, out, x);
    return kops_call_end(&call, done ? KOPS_OK : copy(&call, out, x));
}
