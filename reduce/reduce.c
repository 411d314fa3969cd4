/* The public reductions. Each reduces a formula: kops_reduce's is "x", and kops_dot's "a * b". */
#include "reduce/cpu/short_calls.h"
#include "reduce/door.h"
#include "tile/copy.h"

#include <math.h>

static kops_status check_index_fits(const kops_call *call, const kops_reduce_task *task) {
    if (!kops_gives_index(task->op)) return KOPS_OK;
    return kops_check_index_room(call->name, "out", task->out[0]->dtype, task->depth);
}

static bool needs_an_element(kops_reduce_op op) {
    return op <= KOPS_REDUCE_MINMAX || kops_gives_index(op);
}

static double result_of_nothing(kops_reduce_op op) {
    if (op == KOPS_REDUCE_PROD || op == KOPS_REDUCE_ALL) return 1;
    if (op == KOPS_REDUCE_LOGSUMEXP) return -INFINITY;
    return op == KOPS_REDUCE_MEAN || op == KOPS_REDUCE_MOMENTS ? NAN : 0;
}

static kops_status run_empty(kops_call *call, const kops_reduce_task *task) {
    if (needs_an_element(task->op))
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "the reduced axes of %s have no elements, and so no least or greatest",
                         kops_format_shape(task->ndim, task->shape).text);
    for (int i = 0; i < KOPS_MOST_RESULTS && task->outputs; i++)
        if (task->out[i])
            KOPS_TRY(kops_copy_within(call, task->out[i], KOPS_REAL(result_of_nothing(task->op))));
    return KOPS_OK;
}

/* An output with the strides that the first input has along the same axes. */
static kops_tensor in_input_order(const kops_reduce_task *task, const kops_tensor *out) {
    kops_tensor like = *out;
    for (int axis = 0, own = 0; axis < task->ndim; axis++)
        if (out->ndim == task->ndim || !(task->axes >> axis & 1))
            like.stride[own++] = task->inputs[0]->stride[axis];
    return like;
}

/* Whether scattering the results would cost more than a transposing copy of them. Larger ones would
 * not find their scratch warm. */
static bool lies_across(const kops_call *call, const kops_reduce_task *task) {
    enum { MANY_OUTPUTS = 4096, FEW_TERMS = 64, MOST_BYTES = 48 << 20 };
    const kops_tensor *out = task->out[0] ? task->out[0] : task->out[1], *x = task->inputs[0];
    if (task->outputs < MANY_OUTPUTS || task->depth > FEW_TERMS || KOPS_ON_GPU(call) ||
        task->outputs > MOST_BYTES / kops_size(out->dtype) || !task->expr->inputs ||
        x->ndim != task->ndim ||
        memcmp(x->shape, task->shape, (size_t)x->ndim * sizeof *x->shape) != 0)
        return false;
    const kops_tensor like = in_input_order(task, out);
    for (int axis = 0; axis < like.ndim; axis++)
        if (like.shape[axis] > 1 && !like.stride[axis]) return false;
    return kops_innermost_axis(&like, 0) != kops_innermost_axis(out, 0);
}

/* The outputs are the smaller side, so they are the ones that move out of the way, or are turned.
 */
static kops_status run_apart(kops_call *call, const kops_reduce_task *task, bool turned) {
    kops_reduce_task apart = *task;
    kops_tensor results[KOPS_MOST_RESULTS];
    for (int i = 0; i < KOPS_MOST_RESULTS; i++) {
        if (!task->out[i]) continue;
        const kops_tensor like = turned ? in_input_order(task, task->out[i]) : *task->out[i];
        KOPS_TRY(kops_scratch_like(call, &results[i], &like, like.dtype));
        apart.out[i] = &results[i];
    }
    KOPS_TRY(kops_reduce_run(call, &apart));
    for (int i = 0; i < KOPS_MOST_RESULTS; i++)
        if (task->out[i]) KOPS_TRY(kops_copy_within(call, task->out[i], &results[i]));
    return KOPS_OK;
}

static kops_status run(kops_call *call, kops_reduce_door *door, kops_axes axes) {
    kops_reduce_task *task = &door->task;
    KOPS_TRY(kops_door_settle(call, door, axes));
    KOPS_TRY(kops_expr_prepare(call, &task->expr, task->inputs, task->work,
                               task->outputs * task->depth));
    KOPS_TRY(check_index_fits(call, task));
    if (!task->depth) return run_empty(call, task);
    if (!task->outputs || (!task->out[0] && !task->out[1])) return KOPS_OK;
    const bool turned = lies_across(call, task);
    return door->overlap || turned ? run_apart(call, task, turned) : kops_reduce_run(call, task);
}

static kops_status open_for(kops_call *call, kops_reduce_door *door, kops_reduction op,
                            const kops_expr *expr, const kops_tensor *out) {
    kops_reduce_op own;
    bool skip_nan;
    KOPS_TRY(kops_reduce_decode(call, op, &own, &skip_nan));
    kops_door_open(door, own, skip_nan, expr);
    return kops_door_output(call, door, 0, "out", out);
}

KOPS_APART kops_status reduce(kops_call *call, kops_reduction op, const kops_tensor *out,
                              const kops_tensor *x, kops_axes axes) {
    kops_reduce_door door;
    KOPS_TRY(open_for(call, &door, op, &kops_expr_identity, out));
    KOPS_TRY(kops_door_input(call, &door, 0, "x", x));
    return run(call, &door, axes);
}

KOPS_APART kops_status dot(kops_call *call, const kops_tensor *out, const kops_tensor *a,
                           const kops_tensor *b, kops_axes axes) {
    kops_reduce_door door;
    KOPS_TRY(open_for(call, &door, KOPS_SUM, &kops_expr_product, out));
    KOPS_TRY(kops_door_input(call, &door, 0, "a", a));
    KOPS_TRY(kops_door_input(call, &door, 1, "b", b));
    return run(call, &door, axes);
}

KOPS_APART kops_status minmax(kops_call *call, const kops_tensor *min, const kops_tensor *max,
                              const kops_tensor *x, kops_axes axes) {
    kops_reduce_door door;
    kops_door_open(&door, KOPS_REDUCE_MINMAX, false, &kops_expr_identity);
    if (min) KOPS_TRY(kops_door_output(call, &door, 0, "min", min));
    if (max) KOPS_TRY(kops_door_output(call, &door, 1, "max", max));
    KOPS_TRY(kops_door_input(call, &door, 0, "x", x));
    return run(call, &door, axes);
}

KOPS_APART kops_status moments(kops_call *call, bool skip_nan, const kops_tensor *mean,
                               const kops_tensor *variance, const kops_tensor *x, kops_axes axes,
                               double ddof) {
    if (isnan(ddof)) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "ddof is NaN");
    kops_reduce_door door;
    kops_door_open(&door, variance ? KOPS_REDUCE_MOMENTS : KOPS_REDUCE_MEAN, skip_nan,
                   &kops_expr_identity);
    door.task.ddof = ddof;
    if (mean) KOPS_TRY(kops_door_output(call, &door, 0, "mean", mean));
    if (variance) KOPS_TRY(kops_door_output(call, &door, 1, "variance", variance));
    KOPS_TRY(kops_door_input(call, &door, 0, "x", x));
    return run(call, &door, axes);
}

static kops_status expr_reduce(kops_call *call, kops_reduction op, const kops_expr *expr,
                               const kops_tensor *out, const kops_tensor *inputs, int count,
                               kops_axes axes) {
    KOPS_TRY(kops_expr_check_count(call, expr, inputs, count));
    kops_reduce_door door;
    KOPS_TRY(open_for(call, &door, op, expr, out));
    for (int i = 0; i < count; i++)
        KOPS_TRY(kops_door_input(call, &door, i, kops_expr_input_name(i), &inputs[i]));
    return run(call, &door, axes);
}

kops_status kops_reduce(kops_context *ctx, kops_reduction op, const kops_tensor *out,
                        const kops_tensor *x, kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = kops_reduce_short(&call, op, out, x, axes) ||
                      kops_reduce_lines(&call, op, out, x, NULL, axes);
    return kops_call_end(&call, done ? KOPS_OK : reduce(&call, op, out, x, axes));
}

kops_status kops_dot(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = kops_dot_short(&call, out, a, b, axes) ||
                      (b && kops_reduce_lines(&call, KOPS_SUM, out, a, b, axes));
    return kops_call_end(&call, done ? KOPS_OK : dot(&call, out, a, b, axes));
}

kops_status kops_expr_reduce(kops_context *ctx, kops_reduction op, const kops_expr *expr,
                             const kops_tensor *out, const kops_tensor *inputs, int count,
                             kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, expr_reduce(&call, op, expr, out, inputs, count, axes));
}

kops_status kops_minmax(kops_context *ctx, const kops_tensor *min, const kops_tensor *max,
                        const kops_tensor *x, kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, minmax(&call, min, max, x, axes));
}

kops_status kops_moments(kops_context *ctx, const kops_tensor *mean, const kops_tensor *variance,
                         const kops_tensor *x, kops_axes axes, double ddof) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = kops_moments_short(&call, mean, variance, x, axes, ddof);
    return kops_call_end(&call,
                         done ? KOPS_OK : moments(&call, false, mean, variance, x, axes, ddof));
}

kops_status kops_nan_moments(kops_context *ctx, const kops_tensor *mean,
                             const kops_tensor *variance, const kops_tensor *x, kops_axes axes,
                             double ddof) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, moments(&call, true, mean, variance, x, axes, ddof));
}
