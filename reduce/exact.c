/* The public calls on exact totals. */
#include "cuda/gpu.h"
#include "reduce/door.h"
#include "reduce/reproducible.h"
#include "tile/copy.h"

#include <inttypes.h>
#include <math.h>

static kops_status check_totals(const kops_call *call, const kops_exact *totals, int64_t count,
                                const kops_reduce_task *task) {
    if (count != task->outputs)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "count is %" PRId64 ", but this reduction of %s gives %" PRId64 " totals",
                         count, kops_format_shape(task->ndim, task->shape).text, task->outputs);
    if (count > KOPS_LARGEST_SPAN / (int64_t)sizeof *totals)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "count is %" PRId64 ", so the size of totals overflows", count);
    if (count && !totals) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "totals is NULL");
    if ((uintptr_t)totals % sizeof(int64_t))
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "totals is not aligned to 8 bytes");
    return KOPS_OK;
}

/* The first word of each total, as an output that keeps the reduced axes. */
static kops_tensor first_words(kops_exact *totals, const kops_reduce_task *task) {
    kops_tensor words = {.data = totals, .dtype = KOPS_I64, .ndim = task->ndim};
    int64_t stride = KOPS_EXACT_WORDS;
    for (int axis = task->ndim - 1; axis >= 0; axis--) {
        words.shape[axis] = task->axes >> axis & 1 ? 1 : task->shape[axis];
        words.stride[axis] = stride;
        stride *= words.shape[axis];
    }
    return words;
}

static kops_status add_on_host(kops_call *call, kops_exact *totals, kops_reduce_task task) {
    const kops_footprint written = {task.outputs, (uintptr_t)totals,
                                    (uintptr_t)(totals + task.outputs), true};
    kops_tensor copies[2];
    for (int i = 0; i < task.expr->inputs; i++) {
        const kops_footprint read = kops_footprint_of(task.inputs[i]);
        if (!kops_may_overlap(&written, &read)) continue;
        copies[i] = *task.inputs[i], task.inputs[i] = &copies[i];
        KOPS_TRY(kops_detach(call, &copies[i]));
    }
    const kops_tensor out = first_words(totals, &task);
    task.out[0] = &out;
    return kops_exact_add_cpu(call, &task);
}

/* The totals go to the GPU, and come back. Inline, so that a build without CUDA drops it at -O0. */
static inline kops_status add_on_gpu(kops_call *call, kops_exact *totals, kops_reduce_task task) {
    const kops_tensor here = kops_vector(totals, KOPS_I64, task.outputs * KOPS_EXACT_WORDS);
    kops_tensor there = kops_on(here, call->device);
    KOPS_TRY(kops_gpu_scratch(call, task.outputs * (int64_t)sizeof *totals, &there.data));
    KOPS_TRY(kops_copy_across(call, &there, &here));
    const kops_tensor out = kops_on(first_words(there.data, &task), call->device);
    task.out[0] = &out;
    KOPS_TRY(kops_exact_add_cuda(call, &task));
    return kops_copy_across(call, &here, &there);
}

static kops_status add(kops_call *call, kops_exact *totals, int64_t count, int factors,
                       const kops_tensor *const *inputs, const char *const *names, kops_axes axes) {
    kops_reduce_door door;
    kops_reduce_task *task = &door.task;
    kops_door_open(&door, KOPS_REDUCE_SUM, false,
                   factors == 1 ? &kops_expr_identity : &kops_expr_product);
    for (int i = 0; i < factors; i++)
        KOPS_TRY(kops_door_input(call, &door, i, names[i], inputs[i]));
    KOPS_TRY(kops_door_settle(call, &door, axes));
    KOPS_TRY(check_totals(call, totals, count, task));
    if (!count) return KOPS_OK;
    if (!task->depth) {
        for (int64_t i = 0; i < count; i++) kops_exact_merge(&totals[i], &(kops_exact){0});
        return KOPS_OK;
    }

    task->work = KOPS_F32;
    for (int i = 0; i < factors; i++)
        if (kops_size(inputs[i]->dtype) >= 4 && inputs[i]->dtype != KOPS_F32) task->work = KOPS_F64;
    return KOPS_ON_GPU(call) ? add_on_gpu(call, totals, *task) : add_on_host(call, totals, *task);
}

kops_status kops_exact_add(kops_context *ctx, kops_exact *totals, int64_t count,
                           const kops_tensor *x, kops_axes axes) {
    static const char *const name = "x";
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, add(&call, totals, count, 1, &x, &name, axes));
}

kops_status kops_exact_add_dot(kops_context *ctx, kops_exact *totals, int64_t count,
                               const kops_tensor *a, const kops_tensor *b, kops_axes axes) {
    static const char *const names[] = {"a", "b"};
    const kops_tensor *const inputs[] = {a, b};
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, add(&call, totals, count, 2, inputs, names, axes));
}

void kops_exact_merge(kops_exact *total, const kops_exact *other) {
    if (!total || !other) {
        kops_set_error(__func__, "%s is NULL", total ? "other" : "total");
        return;
    }
    kops_wide wide;
    kops_wide_clear(&wide);
    kops_wide_add_total(&wide, other);
    kops_wide_deposit(&wide, total);
}

double kops_exact_value(const kops_exact *total) {
    if (!total) {
        kops_set_error(__func__, "total is NULL");
        return NAN;
    }
    kops_wide wide;
    kops_wide_clear(&wide);
    kops_wide_add_total(&wide, total);
    return kops_wide_round(&wide, KOPS_TO_NEAREST).value;
}
