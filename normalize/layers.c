/* Layer, RMS and group norm, and softmax: each is checked, and runs as a batch of one sample. */
#include "normalize/normalize.h"
#include "tensor/place.h"
#include "tile/copy.h"

#include <inttypes.h>

/* What is learnt as the operands come in, outputs first. */
typedef struct door {
    kops_normalization task;
    kops_typing typing;
    kops_footprint written[2];
    /* Inputs that writing an output could change, and the room for their copies. */
    const kops_tensor **exposed[4];
    int exposed_count;
    kops_tensor copies[4];
} door;

static kops_status check_shape(const kops_call *call, const char *name, const kops_tensor *out,
                               const kops_tensor *x) {
    if (kops_same_shape(out, x)) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "%s has shape %s, but x has %s", name,
                     KOPS_SHAPE_OF(out), KOPS_SHAPE_OF(x));
}

/* Kernels read an element of the terms before they write it, so those may be an output's view. */
static kops_status take_input(kops_call *call, door *d, const char *name, const kops_tensor **input,
                              bool is_term) {
    const kops_tensor *x = *input, *outputs[] = {d->task.out.samples, d->task.sum};
    kops_footprint print;
    KOPS_TRY(kops_check_input(call, name, x, &print));
    KOPS_TRY(kops_place_input(call, name, x));
    kops_typing_add(&d->typing, x);
    bool exposed = false;
    for (int i = 0; i < 2 && outputs[i]; i++) {
        if (!kops_may_overlap(&d->written[i], &print)) continue;
        const bool in_place = is_term && kops_broadcasts(x, outputs[i]->ndim, outputs[i]->shape) &&
                              kops_same_view(outputs[i], x);
        d->task.in_place |= in_place && i == 0;
        exposed |= !in_place;
    }
    if (exposed) d->exposed[d->exposed_count++] = input;
    return KOPS_OK;
}

static kops_status take_sum(kops_call *call, door *d, const kops_tensor *sum) {
    KOPS_TRY(kops_check_output(call, "sum", sum, &d->written[1]));
    KOPS_TRY(kops_place_array(call, "sum", sum));
    if (d->written[1].elements && sum->data == d->task.out.samples->data)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "sum and out start at the same address");
    if (kops_is_floating(sum->dtype) && sum->dtype > d->typing.widest)
        d->typing.widest = sum->dtype;
    d->task.sum = sum;
    return KOPS_OK;
}

static kops_status take_out(kops_call *call, door *d, kops_norm_kind kind, const kops_tensor *out) {
    static const uint8_t nothing;
    static const kops_tensor zero = {.data = (void *)&nothing, .dtype = KOPS_U8};
    KOPS_TRY(kops_check_output(call, "out", out, &d->written[0]));
    d->task = (kops_normalization){.kind = kind,
                                   .out = {out, 1},
                                   .elements = d->written[0].elements,
                                   .mean = {&zero, kind == KOPS_NORM_RMS},
                                   .scale = 1,
                                   .gain = 1};
    d->typing = kops_typing_for(out->dtype, true);
    d->exposed_count = 0;
    return kops_place_first(call, "out", out);
}

static kops_status take_x(kops_call *call, door *d, const kops_tensor *x) {
    d->task.in = (kops_batch){x, 1};
    KOPS_TRY(take_input(call, d, "x", &d->task.in.samples, true));
    KOPS_TRY(check_shape(call, "out", d->task.out.samples, x));
    return d->task.sum ? check_shape(call, "sum", d->task.sum, x) : KOPS_OK;
}

static kops_status take_addend(kops_call *call, door *d, const char *name, const kops_tensor *x) {
    d->task.addend = x;
    KOPS_TRY(take_input(call, d, name, &d->task.addend, true));
    return kops_check_broadcast(call, name, x, "x", d->task.in.samples);
}

/* Weight and bias broadcast against `target`. */
static kops_status take_weights(kops_call *call, door *d, const kops_tensor *weight,
                                const kops_tensor *bias, double epsilon, const char *target_name,
                                const kops_tensor *target) {
    d->task.weight = weight, d->task.bias = bias, d->task.epsilon = epsilon;
    if (weight) {
        KOPS_TRY(take_input(call, d, "weight", &d->task.weight, false));
        KOPS_TRY(kops_check_broadcast(call, "weight", weight, target_name, target));
    }
    if (bias) {
        KOPS_TRY(take_input(call, d, "bias", &d->task.bias, false));
        KOPS_TRY(kops_check_broadcast(call, "bias", bias, target_name, target));
    }
    return kops_check_epsilon(call, epsilon);
}

/* Once nothing is left to refuse. */
static kops_status close_door(kops_call *call, door *d) {
    d->task.work = kops_compute_type(d->typing);
    for (int i = 0; i < d->exposed_count; i++) {
        d->copies[i] = **d->exposed[i];
        *d->exposed[i] = &d->copies[i];
        KOPS_TRY(kops_detach(call, &d->copies[i]));
    }
    return KOPS_OK;
}

static kops_status run_over(kops_call *call, door *d, kops_axes axes) {
    KOPS_TRY(kops_check_axes(call, axes, d->task.in.samples->ndim, &d->task.axes));
    KOPS_TRY(close_door(call, d));
    return kops_normalize_run(call, &d->task);
}

/* ---- Layer and RMS norm ---------------------------------------------------------------------- */

typedef struct norm_request {
    kops_norm_kind kind;
    const kops_tensor *out, *x;
    kops_axes axes;
    const kops_tensor *weight, *bias;
    double epsilon;
    bool adds;
    const kops_tensor *sum, *residual;
} norm_request;

static kops_status norm(kops_call *call, const norm_request *r) {
    door d;
    KOPS_TRY(take_out(call, &d, r->kind, r->out));
    if (r->sum) KOPS_TRY(take_sum(call, &d, r->sum));
    KOPS_TRY(take_x(call, &d, r->x));
    if (r->adds) KOPS_TRY(take_addend(call, &d, "residual", r->residual));
    KOPS_TRY(take_weights(call, &d, r->weight, r->bias, r->epsilon, "x", r->x));
    return run_over(call, &d, r->axes);
}

static kops_status call_norm(kops_context *ctx, const char *name, const norm_request *r) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, name));
    return kops_call_end(&call, norm(&call, r));
}

kops_status kops_layer_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                            kops_axes axes, const kops_tensor *weight, const kops_tensor *bias,
                            double epsilon) {
    const norm_request r = {KOPS_NORM_STANDARD, out, x, axes, weight, bias, epsilon, .adds = false};
    return call_norm(ctx, __func__, &r);
}

kops_status kops_rms_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                          kops_axes axes, const kops_tensor *weight, double epsilon) {
    const norm_request r = {KOPS_NORM_RMS, out, x, axes, weight, NULL, epsilon, .adds = false};
    return call_norm(ctx, __func__, &r);
}

kops_status kops_add_layer_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *sum,
                                const kops_tensor *x, const kops_tensor *residual, kops_axes axes,
                                const kops_tensor *weight, const kops_tensor *bias,
                                double epsilon) {
    const norm_request r = {
        KOPS_NORM_STANDARD, out, x, axes, weight, bias, epsilon, true, sum, residual};
    return call_norm(ctx, __func__, &r);
}

kops_status kops_add_rms_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *sum,
                              const kops_tensor *x, const kops_tensor *residual, kops_axes axes,
                              const kops_tensor *weight, double epsilon) {
    const norm_request r = {KOPS_NORM_RMS, out,     x,    axes, weight,
                            NULL,          epsilon, true, sum,  residual};
    return call_norm(ctx, __func__, &r);
}

/* ---- Group norm ------------------------------------------------------------------------------ */

static kops_status check_groups(const kops_call *call, const kops_tensor *x, int64_t groups) {
    if (x->ndim < 2)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "x has shape %s, but needs a batch axis and a channel axis",
                         KOPS_SHAPE_OF(x));
    if (groups < 1)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "groups is %" PRId64 ", but must be 1 or more", groups);
    if (x->shape[1] % groups)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "groups is %" PRId64 ", which does not divide the %" PRId64
                         " channels of x",
                         groups, x->shape[1]);
    return KOPS_OK;
}

/* x from axis `first` on, with the channels as groups x channels of a group. */
static kops_tensor grouped(const kops_tensor *x, int first, int64_t groups) {
    kops_tensor view = {.data = x->data, .dtype = x->dtype, .device = x->device};
    for (int axis = first; axis < x->ndim; axis++) {
        const int64_t extent = axis == 1 ? x->shape[1] / groups : x->shape[axis];
        if (axis == 1) {
            view.shape[view.ndim] = groups;
            view.stride[view.ndim++] = groups > 1 ? x->stride[1] * extent : 0;
        }
        view.shape[view.ndim] = extent, view.stride[view.ndim++] = x->stride[axis];
    }
    return view;
}

/* The highest rank has no room for one more axis, so each index of the first becomes a sample. */
static kops_status group_samples(kops_call *call, kops_batch *batch, kops_tensor *room,
                                 int64_t groups) {
    const kops_tensor *x = batch->samples;
    const int first = x->ndim == KOPS_MAX_DIMS;
    const int64_t count = first ? x->shape[0] : 1;
    if (count > 1) KOPS_TRY(kops_scratch(call, kops_mul_capped(count, sizeof *room), &room));
    for (int64_t i = 0; i < count; i++) {
        room[i] = grouped(x, first, groups);
        room[i].data = (char *)x->data + i * x->stride[0] * kops_size(x->dtype);
    }
    *batch = (kops_batch){room, count};
    return KOPS_OK;
}

/* Makes a value for each channel broadcast against the grouped x. The host's fused kernels step
 * through them where they lie, so it gets them in the compute type. */
static kops_status group_channels(kops_call *call, kops_dtype work, const kops_tensor **values,
                                  kops_tensor *view, const kops_tensor *x, int64_t groups) {
    if (!*values) return KOPS_OK;
    kops_tensor own = **values;
    if (!KOPS_ON_GPU(call) && own.dtype != work) {
        KOPS_TRY(kops_scratch_like(call, &own, *values, work));
        KOPS_TRY(kops_copy_distinct(call, &own, *values));
    }
    *view = own, *values = view;
    if (!own.ndim || own.shape[0] == 1) return KOPS_OK;
    view->ndim = x->ndim;
    for (int axis = 0; axis < x->ndim; axis++) view->shape[axis] = 1, view->stride[axis] = 0;
    view->shape[0] = groups, view->shape[1] = x->shape[1] / groups;
    view->stride[0] = own.stride[0] * view->shape[1], view->stride[1] = own.stride[0];
    return KOPS_OK;
}

static kops_status group_norm(kops_call *call, const norm_request *r, int64_t groups) {
    /* A channel with fewer elements does not pay for a record of its own. */
    enum { LEAST_PART = 32 };
    door d;
    kops_normalization *task = &d.task;
    KOPS_TRY(take_out(call, &d, r->kind, r->out));
    KOPS_TRY(take_x(call, &d, r->x));
    KOPS_TRY(check_groups(call, r->x, groups));
    const kops_tensor channels = {.ndim = 1, .shape = {r->x->shape[1]}};
    KOPS_TRY(take_weights(call, &d, r->weight, r->bias, r->epsilon, "a pixel", &channels));
    if (!task->elements) return KOPS_OK;
    KOPS_TRY(close_door(call, &d));

    kops_tensor out, in, weight, bias;
    KOPS_TRY(group_samples(call, &task->out, &out, groups));
    KOPS_TRY(group_samples(call, &task->in, &in, groups));
    KOPS_TRY(group_channels(call, task->work, &task->weight, &weight, r->x, groups));
    KOPS_TRY(group_channels(call, task->work, &task->bias, &bias, r->x, groups));
    const int within = r->x->ndim == KOPS_MAX_DIMS ? 1 : 2; /* the axis of a group's channels */
    task->axes = ((1u << (r->x->ndim - 1)) - 1) << within;
    if (kops_extent_of(r->x, ~3u) >= LEAST_PART) task->part_axis = 1u << within;
    return kops_normalize_run(call, task);
}

kops_status kops_group_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                            int64_t groups, const kops_tensor *weight, const kops_tensor *bias,
                            double epsilon) {
    const norm_request r = {KOPS_NORM_STANDARD, out, x, 0, weight, bias, epsilon, .adds = false};
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, group_norm(&call, &r, groups));
}

/* ---- Softmax --------------------------------------------------------------------------------- */

static kops_status softmax(kops_call *call, kops_norm_kind kind, const kops_tensor *out,
                           const kops_tensor *x, kops_axes axes) {
    door d;
    KOPS_TRY(take_out(call, &d, kind, out));
    KOPS_TRY(take_x(call, &d, x));
    return run_over(call, &d, axes);
}

static kops_status masked_softmax(kops_call *call, const kops_tensor *out, const kops_tensor *x,
                                  kops_axes axes, double scale, const kops_tensor *mask) {
    door d;
    KOPS_TRY(take_out(call, &d, KOPS_NORM_SOFTMAX, out));
    KOPS_TRY(take_x(call, &d, x));
    if (mask) KOPS_TRY(take_addend(call, &d, "mask", mask));
    if (mask && mask->dtype != KOPS_BOOL && !kops_is_floating(mask->dtype))
        return KOPS_FAIL(call->name, KOPS_ERR_DTYPE,
                         "mask is %s, but must be bool, to select, or floating, to add",
                         kops_dtype_name(mask->dtype));
    const kops_tensor *no_mask = KOPS_REAL(0);
    if (!mask && scale != 1) d.task.addend = no_mask;
    d.task.gain = scale, d.task.masked = true;
    return run_over(call, &d, axes);
}

kops_status kops_softmax(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                         kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, softmax(&call, KOPS_NORM_SOFTMAX, out, x, axes));
}

kops_status kops_log_softmax(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                             kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, softmax(&call, KOPS_NORM_LOG_SOFTMAX, out, x, axes));
}

kops_status kops_masked_softmax(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                                kops_axes axes, double scale, const kops_tensor *mask) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, masked_softmax(&call, out, x, axes, scale, mask));
}
