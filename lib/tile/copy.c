/* Copies of whole tensors within one device. */
#include "cuda/gpu.h"
#include "tensor/check.h"
#include "tile/map.h"

static void copy_one_by_one(kops_isa isa, const kops_tensor *out, const kops_tensor *x) {
    kops_plan plan;
    kops_plan_begin(&plan, out->ndim, out->shape, 0);
    const kops_operand *to = &plan.operands[kops_plan_add(&plan, out)];
    const kops_operand *from = &plan.operands[kops_plan_add(&plan, x)];
    kops_plan_finish(&plan);
    const kops_tiling tiling = {.plan = &plan, .row_axis = 1, .rows = 1, .cols = 1};
    kops_cursor at = {0};
    for (int64_t left = kops_plan_extent(&plan, KOPS_EVERY_AXIS); left; left--) {
        kops_convert(isa, to->dtype, kops_tile_of(&tiling, to, &at).data, from->dtype,
                     kops_tile_of(&tiling, from, &at).data, 1);
        kops_cursor_next(&at, &tiling, KOPS_EVERY_AXIS);
    }
}

kops_status kops_copy_within(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    if (!kops_footprint_of(out).elements) return KOPS_OK;
    if (KOPS_ON_GPU(call) && out->device != KOPS_HOST) return kops_copy_cuda(call, out, x);
    /* A fill converts its value once, when the tile is loaded. */
    const kops_dtype to = out->dtype, in = x->ndim ? x->dtype : to;
    const kops_map map = {.kernel = kops_convert_kernels_for(call->ctx->isa)->to[to],
                          .parameter.i64 = in,
                          .out = to,
                          .in = {in},
                          .copies = to == x->dtype && to != KOPS_BOOL};
    if (kops_try_map(call, &map, out, &x, 1)) copy_one_by_one(call->ctx->isa, out, x);
    return KOPS_OK;
}

kops_status kops_copy_distinct(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    kops_tensor to = *out, from = *x;
    for (int axis = 0; axis < x->ndim; axis++)
        if (out->stride[axis] == 0) to.shape[axis] = from.shape[axis] = kops_min(x->shape[axis], 1);
    return kops_copy_within(call, &to, &from);
}

kops_tensor kops_compact_like(const kops_tensor *x, kops_dtype dtype, int64_t *bytes) {
    kops_tensor like = *x;
    int64_t count = 1;
    unsigned placed = 0;
    for (int inner; (inner = kops_innermost_axis(x, placed)) >= 0;) {
        like.stride[inner] = count;
        count *= x->shape[inner];
        placed |= 1u << inner;
    }
    like.dtype = dtype;
    *bytes = kops_mul_capped(count, kops_size(dtype));
    return like;
}

kops_status kops_scratch_like(kops_call *call, kops_tensor *out, const kops_tensor *x,
                              kops_dtype dtype) {
    int64_t bytes;
    *out = kops_compact_like(x, dtype, &bytes);
    if (KOPS_ON_GPU(call) && out->device != KOPS_HOST)
        return kops_gpu_scratch(call, bytes, &out->data);
    return kops_scratch(call, bytes, &out->data);
}

kops_status kops_detach(kops_call *call, kops_tensor *x) {
    const kops_tensor original = *x;
    KOPS_TRY(kops_scratch_like(call, x, &original, original.dtype));
    return kops_copy_distinct(call, x, &original);
}
