/* The checks that all reductions share. */
#include "reduce/door.h"

#include "tensor/place.h"

#include <inttypes.h>

kops_status kops_reduce_decode(const kops_call *call, kops_reduction op, kops_reduce_op *own,
                               bool *skip_nan) {
    static const struct {
        kops_reduction name;
        kops_reduce_op op;
        bool skip_nan;
    } table[] = {{KOPS_SUM, KOPS_REDUCE_SUM, false},
                 {KOPS_MEAN, KOPS_REDUCE_MEAN, false},
                 {KOPS_MAX, KOPS_REDUCE_MAX, false},
                 {KOPS_MIN, KOPS_REDUCE_MIN, false},
                 {KOPS_NORM2, KOPS_REDUCE_NORM2, false},
                 {KOPS_NORM1, KOPS_REDUCE_NORM1, false},
                 {KOPS_NORM_INF, KOPS_REDUCE_NORM_INF, false},
                 {KOPS_ARGMAX, KOPS_REDUCE_ARGMAX, false},
                 {KOPS_ARGMIN, KOPS_REDUCE_ARGMIN, false},
                 {KOPS_LOGSUMEXP, KOPS_REDUCE_LOGSUMEXP, false},
                 {KOPS_PROD, KOPS_REDUCE_PROD, false},
                 {KOPS_ANY, KOPS_REDUCE_ANY, false},
                 {KOPS_ALL, KOPS_REDUCE_ALL, false},
                 {KOPS_COUNT_NONZERO, KOPS_REDUCE_COUNT, false},
                 {KOPS_NANSUM, KOPS_REDUCE_SUM, true},
                 {KOPS_NANMEAN, KOPS_REDUCE_MEAN, true},
                 {KOPS_NANMIN, KOPS_REDUCE_MIN, true},
                 {KOPS_NANMAX, KOPS_REDUCE_MAX, true}};
    for (int i = 0; i < KOPS_COUNT(table); i++) {
        if (table[i].name != op) continue;
        *own = table[i].op, *skip_nan = table[i].skip_nan;
        return KOPS_OK;
    }
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "op is %d, which is no kops_reduction",
                     (int)op);
}

void kops_door_open(kops_reduce_door *door, kops_reduce_op op, bool skip_nan,
                    const kops_expr *expr) {
    kops_reduce_task *task = &door->task;
    task->op = op, task->skip_nan = skip_nan, task->ddof = 0;
    task->expr = expr, task->ndim = 0;
    for (int i = 0; i < KOPS_MOST_RESULTS; i++) task->out[i] = NULL;
    door->typing = (kops_typing){.floating = kops_always_floating(op) || expr->floating};
    door->placed = door->overlap = false;
}

static kops_status place(kops_call *call, kops_reduce_door *door, const char *name,
                         const kops_tensor *x) {
    if (door->placed) return kops_place_array(call, name, x);
    door->placed = true;
    return kops_place_first(call, name, x);
}

kops_status kops_door_output(kops_call *call, kops_reduce_door *door, int result, const char *name,
                             const kops_tensor *out) {
    KOPS_TRY(kops_check_output(call, name, out, &door->prints[result]));
    KOPS_TRY(place(call, door, name, out));
    door->task.out[result] = out, door->names[result] = name;
    if (kops_is_floating(out->dtype) && out->dtype > door->typing.widest)
        door->typing.widest = out->dtype;
    return KOPS_OK;
}

/* Widens the shape so far to one that x broadcasts to as well. */
static kops_status join_shape(const kops_call *call, kops_reduce_task *task, const char *name,
                              const kops_tensor *x) {
    const int ndim = x->ndim > task->ndim ? x->ndim : task->ndim;
    int64_t shape[KOPS_MAX_DIMS];
    for (int back = 1; back <= ndim; back++) {
        const int64_t old = back <= task->ndim ? task->shape[task->ndim - back] : 1;
        const int64_t own = back <= x->ndim ? x->shape[x->ndim - back] : 1;
        if (old != own && old != 1 && own != 1)
            return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                             "%s has shape %s, which does not broadcast with the earlier %s", name,
                             KOPS_SHAPE_OF(x), kops_format_shape(task->ndim, task->shape).text);
        shape[ndim - back] = old == 1 ? own : old;
    }
    task->ndim = ndim;
    for (int i = 0; i < ndim; i++) task->shape[i] = shape[i];
    return KOPS_OK;
}

kops_status kops_door_input(kops_call *call, kops_reduce_door *door, int index, const char *name,
                            const kops_tensor *x) {
    kops_reduce_task *task = &door->task;
    kops_footprint print;
    KOPS_TRY(kops_check_input(call, name, x, &print));
    if (!kops_is_scalar(x)) KOPS_TRY(place(call, door, name, x));
    task->inputs[index] = x;
    for (int i = 0; i < KOPS_MOST_RESULTS; i++)
        door->overlap |= task->out[i] && kops_may_overlap(&door->prints[i], &print);
    kops_typing_add(&door->typing, x);
    if (index) return join_shape(call, task, name, x);
    for (; task->ndim < x->ndim; task->ndim++) task->shape[task->ndim] = x->shape[task->ndim];
    return KOPS_OK;
}

static kops_status refuse_output(const kops_call *call, const kops_reduce_task *task,
                                 const char *name, const kops_tensor *out) {
    int64_t dropped[KOPS_MAX_DIMS], kept[KOPS_MAX_DIMS];
    int count = 0;
    for (int axis = 0; axis < task->ndim; axis++) {
        kept[axis] = task->axes >> axis & 1 ? 1 : task->shape[axis];
        if (!(task->axes >> axis & 1)) dropped[count++] = task->shape[axis];
    }
    return KOPS_FAIL(
        call->name, KOPS_ERR_SHAPE, "%s has shape %s, but this reduction of %s gives %s or %s",
        name, KOPS_SHAPE_OF(out), kops_format_shape(task->ndim, task->shape).text,
        kops_format_shape(count, dropped).text, kops_format_shape(task->ndim, kept).text);
}

static bool has_reduced_shape(const kops_reduce_task *task, const kops_tensor *out) {
    const bool keeps_ones = out->ndim == task->ndim;
    int own = 0;
    for (int axis = 0; axis < task->ndim; axis++) {
        const bool reduced = task->axes >> axis & 1;
        if (reduced && !keeps_ones) continue;
        if (own == out->ndim || out->shape[own++] != (reduced ? 1 : task->shape[axis]))
            return false;
    }
    return own == out->ndim;
}

kops_status kops_door_settle(const kops_call *call, kops_reduce_door *door, kops_axes axes) {
    kops_reduce_task *task = &door->task;
    task->work = kops_compute_type(door->typing);
    task->skip_nan &= task->work != KOPS_I64;
    KOPS_TRY(kops_check_axes(call, axes, task->ndim, &task->axes));
    for (int i = 0; i < KOPS_MOST_RESULTS; i++)
        if (task->out[i] && !has_reduced_shape(task, task->out[i]))
            return refuse_output(call, task, door->names[i], task->out[i]);

    task->outputs = task->depth = 1;
    for (int axis = 0; axis < task->ndim; axis++) {
        int64_t *count = task->axes >> axis & 1 ? &task->depth : &task->outputs;
        *count = kops_mul_capped(*count, task->shape[axis]);
    }
    if (kops_mul_capped(task->depth, task->outputs) < INT64_MAX) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                     "the inputs broadcast to %s, whose size overflows",
                     kops_format_shape(task->ndim, task->shape).text);
}

/* Every whole number from 0 to this has a value of its own in the dtype. */
static int64_t last_exact_index(kops_dtype dtype) {
    static const int8_t bits[KOPS_DTYPE_END] = {
        [KOPS_BOOL] = 1, [KOPS_U8] = 8,   [KOPS_I8] = 7,   [KOPS_U16] = 16,
        [KOPS_I16] = 15, [KOPS_I32] = 31, [KOPS_I64] = 63, [KOPS_F16] = 11,
        [KOPS_BF16] = 8, [KOPS_F32] = 24, [KOPS_F64] = 53};
    return (int64_t)(((uint64_t)1 << bits[dtype]) - !kops_is_floating(dtype));
}

kops_status kops_check_index_room(const char *who, const char *name, kops_dtype dtype,
                                  int64_t depth) {
    if (depth - 1 <= last_exact_index(dtype)) return KOPS_OK;
    return KOPS_FAIL(who, KOPS_ERR_DTYPE, "%s is %s, which cannot hold every index up to %" PRId64,
                     name, kops_dtype_name(dtype), depth - 1);
}
