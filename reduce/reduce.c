/* The public reductions. Each sums a formula: kops_reduce's is "x", and kops_dot's "a * b". */
#include "reduce/reduce.h"

#include "reduce/cpu/short_calls.h"
#include "tensor/place.h"
#include "tile/copy.h"

#include <math.h>

typedef struct checker {
    kops_sum sum;
    kops_footprint out;
    kops_typing typing;
    bool overlap;
} checker;

static kops_status start(kops_call *call, checker *c, kops_reduction op, const kops_expr *expr,
                         const kops_tensor *out) {
    if (op != KOPS_SUM && op != KOPS_MEAN)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "op is %d, which is no kops_reduction",
                         (int)op);
    KOPS_TRY(kops_check_output(call, "out", out, &c->out));
    KOPS_TRY(kops_place_first(call, "out", out));
    c->sum.expr = expr, c->sum.out = out;
    c->sum.ndim = 0, c->sum.mean = op == KOPS_MEAN;
    c->typing = kops_typing_for(out->dtype, c->sum.mean || expr->floating);
    c->overlap = false;
    return KOPS_OK;
}

/* Widens the shape so far to one that x broadcasts to as well. */
static kops_status join_shape(const kops_call *call, kops_sum *sum, const char *name,
                              const kops_tensor *x) {
    const int ndim = x->ndim > sum->ndim ? x->ndim : sum->ndim;
    int64_t shape[KOPS_MAX_DIMS];
    for (int back = 1; back <= ndim; back++) {
        const int64_t old = back <= sum->ndim ? sum->shape[sum->ndim - back] : 1;
        const int64_t own = back <= x->ndim ? x->shape[x->ndim - back] : 1;
        if (old != own && old != 1 && own != 1)
            return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                             "%s has shape %s, which does not broadcast with the earlier %s", name,
                             KOPS_SHAPE_OF(x), kops_format_shape(sum->ndim, sum->shape).text);
        shape[ndim - back] = old == 1 ? own : old;
    }
    sum->ndim = ndim;
    for (int i = 0; i < ndim; i++) sum->shape[i] = shape[i];
    return KOPS_OK;
}

static kops_status admit(const kops_call *call, checker *c, int index, const char *name,
                         const kops_tensor *x) {
    kops_footprint print;
    KOPS_TRY(kops_check_input(call, name, x, &print));
    KOPS_TRY(kops_place_input(call, name, x));
    c->sum.inputs[index] = x;
    c->overlap |= kops_may_overlap(&c->out, &print);
    kops_typing_add(&c->typing, x);
    if (index) return join_shape(call, &c->sum, name, x);
    for (; c->sum.ndim < x->ndim; c->sum.ndim++) c->sum.shape[c->sum.ndim] = x->shape[c->sum.ndim];
    return KOPS_OK;
}

static kops_status refuse_output(const kops_call *call, const kops_sum *sum) {
    int64_t dropped[KOPS_MAX_DIMS], kept[KOPS_MAX_DIMS];
    int count = 0;
    for (int axis = 0; axis < sum->ndim; axis++) {
        kept[axis] = sum->axes >> axis & 1 ? 1 : sum->shape[axis];
        if (!(sum->axes >> axis & 1)) dropped[count++] = sum->shape[axis];
    }
    return KOPS_FAIL(
        call->name, KOPS_ERR_SHAPE, "out has shape %s, but this reduction of %s gives %s or %s",
        KOPS_SHAPE_OF(sum->out), kops_format_shape(sum->ndim, sum->shape).text,
        kops_format_shape(count, dropped).text, kops_format_shape(sum->ndim, kept).text);
}

/* Checks out's shape, and counts the terms of each of its elements. */
static kops_status match_output(const kops_call *call, kops_sum *sum) {
    const kops_tensor *out = sum->out;
    const bool keeps_ones = out->ndim == sum->ndim;
    int own = 0;
    sum->depth = 1;
    for (int axis = 0; axis < sum->ndim; axis++) {
        const bool reduced = sum->axes >> axis & 1;
        if (reduced) sum->depth = kops_mul_capped(sum->depth, sum->shape[axis]);
        if (reduced && !keeps_ones) continue;
        if (own == out->ndim || out->shape[own++] != (reduced ? 1 : sum->shape[axis]))
            return refuse_output(call, sum);
    }
    if (own != out->ndim) return refuse_output(call, sum);
    if (kops_mul_capped(sum->depth, sum->outputs) < INT64_MAX) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                     "the inputs broadcast to %s, whose size overflows",
                     kops_format_shape(sum->ndim, sum->shape).text);
}

static kops_status run_here(kops_call *call, const kops_sum *sum) {
    return KOPS_ON_GPU(call) ? kops_sum_cuda(call, sum) : kops_sum_cpu(call, sum);
}

/* The output is the smaller side, so it is the one that moves out of the way. */
static kops_status run_apart(kops_call *call, kops_sum *sum) {
    const kops_tensor *out = sum->out;
    kops_tensor result;
    KOPS_TRY(kops_scratch_like(call, &result, out, out->dtype));
    sum->out = &result;
    const kops_status status = run_here(call, sum);
    sum->out = out;
    return status ? status : kops_copy_within(call, out, &result);
}

static kops_status run(kops_call *call, checker *c, kops_axes axes) {
    kops_sum *sum = &c->sum;
    sum->outputs = c->out.elements;
    sum->work = kops_compute_type(c->typing);
    KOPS_TRY(kops_check_axes(call, axes, sum->ndim, &sum->axes));
    KOPS_TRY(match_output(call, sum));
    if (sum->work != KOPS_I64) KOPS_TRY(kops_refuse_reproducible(call, "floating sums"));

    if (!sum->outputs) return KOPS_OK;
    if (!sum->depth) return kops_copy_within(call, sum->out, KOPS_REAL(sum->mean ? NAN : 0));
    return c->overlap ? run_apart(call, sum) : run_here(call, sum);
}

void kops_plan_sum(kops_plan *plan, const kops_sum *sum) {
    kops_tensor out = *sum->out;
    if (out.ndim != sum->ndim) {
        for (int axis = 0, own = 0; axis < sum->ndim; axis++) {
            const bool reduced = sum->axes >> axis & 1;
            out.shape[axis] = reduced ? 1 : sum->shape[axis];
            out.stride[axis] = reduced ? 0 : sum->out->stride[own++];
        }
        out.ndim = sum->ndim;
    }
    kops_plan_begin(plan, sum->ndim, sum->shape, sum->axes);
    for (int i = 0; i < sum->expr->inputs; i++) kops_plan_add(plan, sum->inputs[i]);
    kops_plan_add(plan, &out);
    kops_plan_finish(plan);
}

KOPS_APART kops_status reduce(kops_call *call, kops_reduction op, const kops_tensor *out,
                              const kops_tensor *x, kops_axes axes) {
    checker c;
    KOPS_TRY(start(call, &c, op, &kops_expr_identity, out));
    KOPS_TRY(admit(call, &c, 0, "x", x));
    return run(call, &c, axes);
}

KOPS_APART kops_status dot(kops_call *call, const kops_tensor *out, const kops_tensor *a,
                           const kops_tensor *b, kops_axes axes) {
    checker c;
    KOPS_TRY(start(call, &c, KOPS_SUM, &kops_expr_product, out));
    KOPS_TRY(admit(call, &c, 0, "a", a));
    KOPS_TRY(admit(call, &c, 1, "b", b));
    return run(call, &c, axes);
}

static kops_status expr_reduce(kops_call *call, kops_reduction op, const kops_expr *expr,
                               const kops_tensor *out, const kops_tensor *inputs, int count,
                               kops_axes axes) {
    static const char *const names[KOPS_MAX_INPUTS] = {
        "inputs[0]",  "inputs[1]",  "inputs[2]",  "inputs[3]", "inputs[4]",  "inputs[5]",
        "inputs[6]",  "inputs[7]",  "inputs[8]",  "inputs[9]", "inputs[10]", "inputs[11]",
        "inputs[12]", "inputs[13]", "inputs[14]", "inputs[15]"};
    if (!expr) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "expr is NULL");
    if (count != expr->inputs)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "count is %d, but the formula has %d inputs", count, expr->inputs);
    if (count && !inputs) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "inputs is NULL");
    checker c;
    KOPS_TRY(start(call, &c, op, expr, out));
    for (int i = 0; i < count; i++) KOPS_TRY(admit(call, &c, i, names[i], &inputs[i]));
    return run(call, &c, axes);
}

kops_status kops_reduce(kops_context *ctx, kops_reduction op, const kops_tensor *out,
                        const kops_tensor *x, kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = kops_sum_short(&call, op, out, x, x, false, axes);
    return kops_call_end(&call, done ? KOPS_OK : reduce(&call, op, out, x, axes));
}

kops_status kops_dot(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = kops_sum_short(&call, KOPS_SUM, out, a, b, true, axes);
    return kops_call_end(&call, done ? KOPS_OK : dot(&call, out, a, b, axes));
}

kops_status kops_expr_reduce(kops_context *ctx, kops_reduction op, const kops_expr *expr,
                             const kops_tensor *out, const kops_tensor *inputs, int count,
                             kops_axes axes) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, expr_reduce(&call, op, expr, out, inputs, count, axes));
}
