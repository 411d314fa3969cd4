/* The public call that picks slices of a tensor by index. */
#include "elementwise/take.h"

#include "tensor/place.h"
#include "tile/copy.h"

/* x with its axis replaced by those of the indices, along which it does not move. */
static kops_tensor at_index_0(const kops_take_task *task) {
    const kops_tensor *x = &task->x;
    const int rank = task->indices.ndim;
    kops_tensor view = *x;
    view.ndim = x->ndim - 1 + rank;
    for (int i = task->axis; i < view.ndim; i++) {
        const bool indexed = i < task->axis + rank;
        view.shape[i] = indexed ? task->indices.shape[i - task->axis] : x->shape[i - rank + 1];
        view.stride[i] = indexed ? 0 : x->stride[i - rank + 1];
    }
    return view;
}

int64_t kops_plan_take(kops_plan *plan, const kops_take_task *task) {
    const kops_tensor *out = task->out, *x = &task->x;
    kops_tensor start = at_index_0(task), indices = task->indices;
    while (indices.ndim < out->ndim - task->axis) indices.shape[indices.ndim++] = 1;
    /* An empty x, which only a GPU gets this far with, may have any strides. */
    if (x->shape[task->axis] == 0) start.ndim = 0;
    kops_plan_begin(plan, out->ndim, out->shape, 0);
    kops_plan_add(plan, out);
    kops_plan_add(plan, &start);
    kops_plan_add(plan, &indices);
    kops_plan_finish(plan);
    return x->shape[task->axis] > 1 ? x->stride[task->axis] * kops_size(x->dtype) : 0;
}

static kops_status check_shape(const kops_call *call, const kops_take_task *task) {
    const int rank = task->x.ndim - 1 + task->indices.ndim;
    if (rank > KOPS_MAX_DIMS)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "x and indices would give out %d axes, and the limit is %d", rank,
                         KOPS_MAX_DIMS);
    const kops_tensor wanted = at_index_0(task);
    if (kops_same_shape(task->out, &wanted)) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                     "out has shape %s, but indices of shape %s on axis %d of x give %s",
                     KOPS_SHAPE_OF(task->out), KOPS_SHAPE_OF(&task->indices), task->axis,
                     KOPS_SHAPE_OF(&wanted));
}

static kops_status take(kops_call *call, const kops_tensor *out, const kops_tensor *x,
                        const kops_tensor *indices, int axis) {
    kops_footprint out_print, x_print, index_print;
    KOPS_TRY(kops_check_output(call, "out", out, &out_print));
    KOPS_TRY(kops_check_input(call, "x", x, &x_print));
    KOPS_TRY(kops_check_input(call, "indices", indices, &index_print));
    if (kops_is_floating(indices->dtype))
        return KOPS_FAIL(call->name, KOPS_ERR_DTYPE, "indices has dtype %s, and must be integer",
                         kops_dtype_name(indices->dtype));
    if (axis < -x->ndim || axis >= x->ndim)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "axis %d is out of range for x of rank %d",
                         axis, x->ndim);
    kops_take_task task = {out, *x, *indices, axis < 0 ? axis + x->ndim : axis};
    KOPS_TRY(check_shape(call, &task));
    KOPS_TRY(kops_place_first(call, "out", out));
    KOPS_TRY(kops_place_array(call, "x", x));
    KOPS_TRY(kops_place_input(call, "indices", indices));

    if (kops_may_overlap(&out_print, &x_print)) KOPS_TRY(kops_detach(call, &task.x));
    if (kops_may_overlap(&out_print, &index_print)) KOPS_TRY(kops_detach(call, &task.indices));
    if (!KOPS_ON_GPU(call)) return kops_take_cpu(call, &task);
    return out_print.elements ? kops_take_cuda(call, &task) : KOPS_OK;
}

kops_status kops_take(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                      const kops_tensor *indices, int axis) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, take(&call, out, x, indices, axis));
}
