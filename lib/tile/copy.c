/* Copies of whole tensors on the host. */
#include "tile/map.h"

kops_map kops_copy_map(kops_isa isa, kops_dtype to, const kops_tensor *from) {
    /* A fill converts its value once, when the tile is loaded. */
    const kops_dtype in = from->ndim ? from->dtype : to;
    return (kops_map){
        .kernel = kops_convert_kernels_for(isa)->to[to], .parameter.i64 = in, .out = to, .in = in};
}

kops_status kops_copy_host(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    if (!kops_footprint_of(out).elements) return KOPS_OK;
    const kops_map map = kops_copy_map(call->ctx->isa, out->dtype, x);
    return kops_map_host(call, &map, out, &x, 1);
}

kops_status kops_scratch_like(kops_call *call, kops_tensor *out, const kops_tensor *x,
                              kops_dtype dtype) {
    kops_tensor like = *x;
    int64_t count = 1;
    for (unsigned placed = 0;;) {
        int inner = -1;
        for (int axis = x->ndim - 1; axis >= 0; axis--)
            if (!(placed >> axis & 1) && x->shape[axis] > 1 && x->stride[axis] &&
                (inner < 0 || kops_abs(x->stride[axis]) < kops_abs(x->stride[inner])))
                inner = axis;
        if (inner < 0) break;
        like.stride[inner] = count;
        count *= x->shape[inner];
        placed |= 1u << inner;
    }
    like.dtype = dtype;
    KOPS_TRY(kops_scratch(call, kops_mul_capped(count, kops_size(dtype)), &like.data));
    *out = like;
    return KOPS_OK;
}

kops_status kops_detach(kops_call *call, kops_tensor *x) {
    kops_tensor copy;
    KOPS_TRY(kops_scratch_like(call, &copy, x, x->dtype));
    kops_tensor to = copy, from = *x;
    for (int axis = 0; axis < x->ndim; axis++)
        if (x->stride[axis] == 0) to.shape[axis] = from.shape[axis] = kops_min(x->shape[axis], 1);
    KOPS_TRY(kops_copy_host(call, &to, &from));
    *x = copy;
    return KOPS_OK;
}
