/* kops_normalize and kops_normalize_and_save: check a batch, and hand it to a back end. */
#include "normalize/normalize.h"

#include "tensor/place.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Names such as "in[3]" are made only for a message, since a batch may be millions long. */
typedef struct item_name {
    char text[40];
} item_name;

static item_name name_item(const char *batch, int64_t index) {
    item_name name;
    snprintf(name.text, sizeof name.text, "%s[%" PRId64 "]", batch, index);
    return name;
}

static kops_status judge_item(const kops_call *call, const char *name, kops_batch batch, int64_t i,
                              kops_flaw flaw) {
    if (!flaw && (i || !call->ctx->verbose)) return KOPS_OK;
    return kops_judge(call, name_item(name, i).text, &batch.samples[i], flaw);
}

static kops_status check_batch(const kops_call *call, const char *name, kops_batch batch) {
    if (batch.count < 0)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "%s.count is %" PRId64 ", which is negative", name, batch.count);
    if (batch.count && !batch.samples)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "%s.samples is NULL", name);
    return KOPS_OK;
}

static kops_status check_like_first(const kops_call *call, const char *name, kops_batch batch,
                                    int64_t i) {
    const kops_tensor *first = batch.samples, *x = first + i;
    if (x->ndim == first->ndim && x->dtype == first->dtype) return KOPS_OK;
    return KOPS_FAIL(call->name, x->ndim == first->ndim ? KOPS_ERR_DTYPE : KOPS_ERR_SHAPE,
                     "%s is %s%s and %s[0] is %s%s, but samples share one rank and dtype",
                     name_item(name, i).text, kops_dtype_name(x->dtype), KOPS_SHAPE_OF(x), name,
                     kops_dtype_name(first->dtype), KOPS_SHAPE_OF(first));
}

static kops_status check_samples(const kops_call *call, kops_normalization *task) {
    KOPS_TRY(check_batch(call, "out", task->out));
    KOPS_TRY(check_batch(call, "in", task->in));
    if (task->out.count != task->in.count)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "out has %" PRId64 " samples, but in has %" PRId64, task->out.count,
                         task->in.count);
    for (int64_t i = 0; i < task->in.count; i++) {
        const kops_tensor *out = &task->out.samples[i], *in = &task->in.samples[i];
        kops_footprint print = {0};
        KOPS_TRY(judge_item(call, "out", task->out, i, kops_output_flaw(out, &print)));
        KOPS_TRY(judge_item(call, "in", task->in, i, kops_input_flaw(in, &print)));
        KOPS_TRY(check_like_first(call, "out", task->out, i));
        KOPS_TRY(check_like_first(call, "in", task->in, i));
        if (!kops_same_shape(out, in))
            return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "%s has shape %s, but %s has %s",
                             name_item("out", i).text, KOPS_SHAPE_OF(out), name_item("in", i).text,
                             KOPS_SHAPE_OF(in));
        if (__builtin_add_overflow(task->elements, print.elements, &task->elements))
            return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "the size of in overflows");
    }
    return KOPS_OK;
}

static kops_status check_given(const kops_call *call, const char *name, kops_batch given,
                               kops_batch in, kops_typing *typing) {
    KOPS_TRY(check_batch(call, name, given));
    if (given.count > 1 && given.count != in.count)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "%s has %" PRId64
                         " tensors, but needs none, one, or one for each of %" PRId64 " samples",
                         name, given.count, in.count);
    for (int64_t i = 0; i < given.count; i++) {
        kops_footprint print;
        KOPS_TRY(judge_item(call, name, given, i, kops_input_flaw(&given.samples[i], &print)));
        kops_typing_add(typing, &given.samples[i]);
    }
    for (int64_t i = 0; given.count && i < in.count; i++) {
        const kops_tensor *x = kops_batch_item(given, i), *sample = &in.samples[i];
        if (!kops_broadcasts(x, sample->ndim, sample->shape))
            return kops_check_broadcast(call, name_item(name, x - given.samples).text, x,
                                        name_item("in", i).text, sample);
    }
    return KOPS_OK;
}

kops_status kops_check_epsilon(const kops_call *call, double epsilon) {
    if (epsilon >= 0) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "epsilon is %g, but must be 0 or more",
                     epsilon);
}

static kops_status check_options(const kops_call *call, const kops_normalize_options *options) {
    KOPS_TRY(kops_check_reserved(call, options->reserved, KOPS_COUNT(options->reserved)));
    KOPS_TRY(kops_check_epsilon(call, options->epsilon));
    if (isnan(options->ddof)) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "ddof is NaN");
    if (options->stddev.count && options->multiplier.count)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "stddev and multiplier are both given");
    return KOPS_OK;
}

static kops_status check_pool(const kops_call *call, const kops_normalization *task) {
    const kops_tensor *first = task->in.samples;
    for (int64_t i = 1; i < task->in.count; i++)
        for (int axis = 0; axis < first->ndim; axis++)
            if (!(task->axes >> axis & 1) && first[i].shape[axis] != first->shape[axis])
                return KOPS_FAIL(
                    call->name, KOPS_ERR_SHAPE,
                    "pool needs equal kept extents, but %s has shape %s and in[0] has %s",
                    name_item("in", i).text, KOPS_SHAPE_OF(&first[i]), KOPS_SHAPE_OF(first));
    return KOPS_OK;
}

static kops_status check_saved(const kops_call *call, const kops_normalization *task,
                               const char *name, kops_batch saved, bool given,
                               kops_typing *typing) {
    KOPS_TRY(check_batch(call, name, saved));
    if (!saved.count) return KOPS_OK;
    if (given)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "%s asks for statistics that the options give", name);
    const int64_t wanted = task->pool ? kops_min(task->in.count, 1) : task->in.count;
    if (saved.count != wanted)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "%s has %" PRId64 " tensors, but needs none or %" PRId64, name,
                         saved.count, wanted);
    for (int64_t i = 0; i < saved.count; i++) {
        const kops_tensor *x = &saved.samples[i];
        kops_footprint print;
        KOPS_TRY(judge_item(call, name, saved, i, kops_output_flaw(x, &print)));
        kops_tensor model = task->in.samples[i];
        for (int axis = 0; axis < model.ndim; axis++)
            if (task->axes >> axis & 1) model.shape[axis] = 1;
        if (!kops_same_shape(x, &model))
            return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                             "%s has shape %s, but the statistics of %s have %s",
                             name_item(name, i).text, KOPS_SHAPE_OF(x), name_item("in", i).text,
                             KOPS_SHAPE_OF(&model));
        if (kops_is_floating(x->dtype) && x->dtype > typing->widest) typing->widest = x->dtype;
    }
    return KOPS_OK;
}

/* Asking CUDA where a sample lies is slow, so one answer serves for its whole allocation. Finding
 * that takes a call too, and stops once it has been in vain several times in a row. */
static kops_status place_batch(const kops_call *call, const char *name, kops_batch batch,
                               bool is_input) {
    enum { MOST_IN_VAIN = 4 };
    kops_gpu_range checked = {0};
    int in_vain = 0;
    for (int64_t i = 0; i < batch.count; i++) {
        const kops_tensor *x = &batch.samples[i];
        if ((x->device == KOPS_HOST && !call->gpu) || (is_input && kops_is_scalar(x))) continue;
        if (x->device == call->device && (uintptr_t)x->data - checked.begin < checked.size) {
            in_vain = 0;
            continue;
        }
        if (kops_place_array(call, name, x))
            KOPS_TRY(kops_place_array(call, name_item(name, i).text, x));
        if (in_vain >= MOST_IN_VAIN || i + 2 >= batch.count) continue;
        if (KOPS_ON_GPU(call) && kops_extent_of(x, ~0u))
            checked = kops_gpu_allocation_at(x->data), in_vain++;
    }
    return KOPS_OK;
}

static kops_status place(kops_call *call, const kops_normalization *task) {
    KOPS_TRY(kops_place_first(call, "out[0]", task->out.samples));
    KOPS_TRY(place_batch(call, "out", task->out, false));
    KOPS_TRY(place_batch(call, "mean", task->saved_mean, false));
    KOPS_TRY(place_batch(call, "stddev", task->saved_stddev, false));
    KOPS_TRY(place_batch(call, "in", task->in, true));
    KOPS_TRY(place_batch(call, "mean", task->mean, true));
    return place_batch(call, task->is_multiplier ? "multiplier" : "stddev", task->spread, true);
}

static kops_status take_options(const kops_call *call, kops_normalization *task,
                                const kops_normalize_options *options, kops_typing *typing) {
    KOPS_TRY(check_options(call, options));
    KOPS_TRY(check_given(call, "mean", options->mean, task->in, typing));
    KOPS_TRY(check_given(call, "stddev", options->stddev, task->in, typing));
    KOPS_TRY(check_given(call, "multiplier", options->multiplier, task->in, typing));
    task->mean = options->mean;
    task->is_multiplier = options->multiplier.count > 0;
    task->spread = task->is_multiplier ? options->multiplier : options->stddev;
    task->epsilon = options->epsilon, task->ddof = options->ddof;
    task->pool = options->pool && kops_computes_statistics(task);
    /* Kernels join epsilon's root to a stddev for each element, so their type has to hold it. */
    if (options->stddev.count && options->epsilon > 0 && !isnormal((float)sqrt(options->epsilon)))
        typing->widest = KOPS_F64;
    return KOPS_OK;
}

static kops_status normalize(kops_call *call, kops_normalization *task, kops_axes axes,
                             const kops_normalize_options *options) {
    static const kops_normalize_options defaults;
    KOPS_TRY(check_samples(call, task));
    const bool any = task->in.count > 0;
    kops_typing typing = kops_typing_for(any ? task->out.samples->dtype : KOPS_F64, true);
    if (any) kops_typing_add(&typing, task->in.samples);
    KOPS_TRY(take_options(call, task, options ? options : &defaults, &typing));
    /* With no samples there is no rank to hold axes against, but they must still be a set. */
    if (any || axes >> 32 != 1)
        KOPS_TRY(kops_check_axes(call, axes, any ? task->in.samples->ndim : 0, &task->axes));
    if (task->pool) KOPS_TRY(check_pool(call, task));
    KOPS_TRY(check_saved(call, task, "mean", task->saved_mean, task->mean.count, &typing));
    KOPS_TRY(check_saved(call, task, "stddev", task->saved_stddev, task->spread.count, &typing));
    if (!any) return KOPS_OK;

    task->work = kops_compute_type(typing);
    KOPS_TRY(place(call, task));
    KOPS_TRY(kops_detach_inputs(call, task));
    return kops_normalize_run(call, task);
}

kops_status kops_normalize(kops_context *ctx, kops_batch out, kops_batch in, kops_axes axes,
                           double scale, double shift, const kops_normalize_options *options) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    kops_normalization task = {.out = out, .in = in, .scale = scale, .shift = shift};
    return kops_call_end(&call, normalize(&call, &task, axes, options));
}

kops_status kops_normalize_and_save(kops_context *ctx, kops_batch out, kops_batch mean,
                                    kops_batch stddev, kops_batch in, kops_axes axes, double scale,
                                    double shift, const kops_normalize_options *options) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    kops_normalization task = {.out = out, .in = in, .scale = scale, .shift = shift};
    task.saved_mean = mean, task.saved_stddev = stddev;
    return kops_call_end(&call, normalize(&call, &task, axes, options));
}
