/* kops_scan. */
#include "reduce/scan.h"

#include "reduce/cpu/scan_kernels.h"
#include "tensor/place.h"
#include "tensor/short_way.h"
#include "tile/copy.h"

/* KOPS_SCAN_OPS for a value that has no scan. */
static kops_scan_op decode(kops_reduction op) {
    switch (op) {
    case KOPS_SUM: return KOPS_SCAN_SUM;
    case KOPS_PROD: return KOPS_SCAN_PROD;
    case KOPS_MIN: return KOPS_SCAN_MIN;
    case KOPS_MAX: return KOPS_SCAN_MAX;
    case KOPS_LOGSUMEXP: return KOPS_SCAN_LOGSUMEXP;
    default: return KOPS_SCAN_OPS;
    }
}

/* One short dense row in its compute type goes straight to a kernel. */
static bool scan_short(const kops_call *call, kops_scan_op op, const kops_tensor *out,
                       const kops_tensor *x, int axis) {
    const int64_t length = kops_short_length(call, out, KOPS_SCAN_PIECE);
    if (!length || op == KOPS_SCAN_OPS || out->ndim != 1 || (axis != 0 && axis != -1)) return false;
    if (!kops_is_twin(x, out) || x->dtype != out->dtype || !kops_twin_is_safe(x, out, length))
        return false;
    const kops_scan_task task = {.op = op, .work = out->dtype};
    kops_along_fn *along = kops_scan_kernels_for(call->ctx->isa)->of[op][task.work].along;
    if (!along || kops_scan_is_pinned(call, &task)) return false;
    along(&(kops_along_args){.x.data = x->data, .out.data = out->data, .rows = 1, .cols = length});
    return true;
}

static kops_status check_shapes(const kops_call *call, const kops_tensor *out, const kops_tensor *x,
                                int axis) {
    if (axis < -x->ndim || axis >= x->ndim)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "axis is %d, but x has %d axes", axis,
                         x->ndim);
    if (kops_same_shape(out, x)) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "out has shape %s, but x has %s",
                     KOPS_SHAPE_OF(out), KOPS_SHAPE_OF(x));
}

KOPS_APART kops_status scan(kops_call *call, kops_reduction op, const kops_tensor *out,
                            const kops_tensor *x, int axis) {
    if (decode(op) == KOPS_SCAN_OPS)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "op is %d, but a scan takes KOPS_SUM, KOPS_PROD, KOPS_MIN, KOPS_MAX or "
                         "KOPS_LOGSUMEXP",
                         (int)op);
    kops_footprint written, read;
    KOPS_TRY(kops_check_output(call, "out", out, &written));
    KOPS_TRY(kops_place_first(call, "out", out));
    KOPS_TRY(kops_check_input(call, "x", x, &read));
    KOPS_TRY(kops_place_input(call, "x", x));
    KOPS_TRY(check_shapes(call, out, x, axis));
    if (!written.elements) return KOPS_OK;

    kops_tensor input = *x;
    if (kops_may_overlap(&written, &read) && !kops_same_view(out, x))
        KOPS_TRY(kops_detach(call, &input));
    kops_typing typing = kops_typing_for(out->dtype, op == KOPS_LOGSUMEXP);
    kops_typing_add(&typing, x);
    if (axis < 0) axis += x->ndim;
    const kops_scan_task task = {.op = decode(op),
                                 .work = kops_compute_type(typing),
                                 .out = out,
                                 .x = &input,
                                 .axis = axis,
                                 .rows = written.elements / x->shape[axis],
                                 .length = x->shape[axis]};
    return KOPS_ON_GPU(call) ? kops_scan_cuda(call, &task) : kops_scan_cpu(call, &task);
}

kops_status kops_scan(kops_context *ctx, kops_reduction op, const kops_tensor *out,
                      const kops_tensor *x, int axis) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = scan_short(&call, decode(op), out, x, axis);
    return kops_call_end(&call, done ? KOPS_OK : scan(&call, op, out, x, axis));
}
