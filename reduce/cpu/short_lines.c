/* The short way for short lines with any strides, such as BLAS's vectors or the rows of a small
 * matrix. The tiniest sums go a term at a time, a few lines to a kernel for one row, and many to
 * the shallow kernels. */
#include "reduce/cpu/shallow.h"
#include "reduce/cpu/short_calls.h"
#include "tensor/check.h"

/* Past these a plan repays its 400 ns. */
enum { FEW_LINES = 8, FEW_TERMS = 512, MOST_LINES = 1024, MOST_TERMS = 16 << 10 };
enum { SCALAR_TERMS = 64 }; /* that are added sooner than vectors could be filled */

typedef struct lines {
    int axis; /* that they run along */
    int64_t count, length;
} lines;

/* Whether x is a floating vector or matrix on the host, whose strides cannot overflow. */
static bool is_small(const kops_tensor *x) {
    if (!kops_has_host_data(x) || x->dtype < KOPS_F32 || x->ndim < 1 || x->ndim > 2) return false;
    for (int i = 0; i < x->ndim; i++)
        if ((uint64_t)x->shape[i] - 1 >= MOST_LINES || (uint64_t)x->stride[i] > INT16_MAX)
            return false;
    return true;
}

/* The axis of out that has a place for each line. */
static int kept_axis(const lines *l, const kops_tensor *out) {
    return out->ndim > 1 && !l->axis;
}

static bool find_lines(lines *l, const kops_call *call, const kops_tensor *out,
                       const kops_tensor *x, kops_axes axes) {
    if (call->ctx->verbose || call->ctx->math == KOPS_MATH_REPRODUCIBLE || !is_small(x))
        return false;
    l->axis = axes == KOPS_AXIS(1) || axes == KOPS_AXIS(-1) ? x->ndim - 1 : 0;
    if (axes != KOPS_AXIS(l->axis) && axes != KOPS_AXIS(l->axis - x->ndim) &&
        (x->ndim > 1 || axes != KOPS_ALL_AXES))
        return false;
    l->length = x->shape[l->axis], l->count = x->ndim > 1 ? x->shape[!l->axis] : 1;
    if (l->count * l->length > MOST_TERMS) return false;
    if (x->ndim == 1) return kops_holds_one_result(out, x);
    if (!is_small(out) || out->dtype != x->dtype) return false;
    const int kept = kept_axis(l, out);
    return out->shape[kept] == l->count && out->stride[kept] &&
           (out->ndim == 1 || out->shape[!kept] == 1);
}

static const void *gather(const lines *l, const kops_tensor *x, int64_t line, void *buffer) {
    const int64_t step = x->stride[l->axis], first = line ? line * x->stride[!l->axis] : 0;
    if (step == 1) return (const char *)x->data + first * kops_size(x->dtype);
    if (x->dtype == KOPS_F32)
        for (int64_t i = 0; i < l->length; i++)
            ((float *)buffer)[i] = ((const float *)x->data)[first + i * step];
    else
        for (int64_t i = 0; i < l->length; i++)
            ((double *)buffer)[i] = ((const double *)x->data)[first + i * step];
    return buffer;
}

/* In f64 with no compensation, which leaves f64 itself seven roundings. */
KOPS_INLINE bool sum_scalars(kops_dtype type, const lines *l, kops_reduction op,
                             const kops_tensor *x, double *results) {
    if (l->length > (type == KOPS_F32 ? SCALAR_TERMS / 2 : 8) ||
        (l->count >= FEW_LINES && l->count * l->length > SCALAR_TERMS))
        return false;
    const int64_t step = x->stride[l->axis], pitch = l->count > 1 ? x->stride[!l->axis] : 0;
    for (int64_t line = 0; line < l->count; line++) {
        double sum = 0;
        for (int64_t i = 0, at = line * pitch; i < l->length; i++, at += step)
            sum += type == KOPS_F32 ? ((const float *)x->data)[at] : ((const double *)x->data)[at];
        if (!isfinite(sum)) return false;
        results[line] = op == KOPS_MEAN ? sum / (double)l->length : sum;
    }
    return true;
}

KOPS_INLINE bool store_lines(const lines *l, const kops_tensor *out, const double *results) {
    const int64_t step = l->count > 1 ? out->stride[kept_axis(l, out)] : 0;
    for (int64_t i = 0; i < l->count; i++) kops_store_result(out, i * step, results[i]);
    return true;
}

static bool sum_few(const lines *l, kops_reduction op, const kops_tensor *out,
                    const kops_tensor *x) {
    double results[SCALAR_TERMS];
    return (x->dtype == KOPS_F32 ? sum_scalars(KOPS_F32, l, op, x, results)
                                 : sum_scalars(KOPS_F64, l, op, x, results)) &&
           store_lines(l, out, results);
}

static bool sum_many(const lines *l, const kops_call *call, kops_reduction op,
                     const kops_tensor *out, const kops_tensor *x) {
    if (l->count == 1) return false; /* which may be a vector, with no second axis */
    const struct kops_shallow_kernels *kernels = kops_shallow_kernels_for(call->ctx->isa);
    const kops_reduce_task task = {.op = op == KOPS_SUM ? KOPS_REDUCE_SUM : KOPS_REDUCE_MEAN,
                                   .expr = &kops_expr_identity,
                                   .work = x->dtype,
                                   .depth = l->length};
    const bool by_rows = x->stride[l->axis] == 1;
    const int down = by_rows ? !l->axis : l->axis;
    if (x->stride[!down] != 1 ||
        l->length > (by_rows ? kernels->longest_row(&task) : KOPS_SHALLOW_COLUMN))
        return false;
    const int64_t size = kops_size(x->dtype);
    const kops_reduce_tile tile = {.terms.a = {.data = x->data, .pitch = x->stride[down] * size},
                                   .rows = x->shape[down],
                                   .cols = x->shape[!down],
                                   .by_rows = by_rows};
    double results[MOST_LINES];
    if (out->stride[kept_axis(l, out)] != 1 || !kernels->run(&task, &tile, 0, results))
        return false;
    memcpy(out->data, results, (size_t)(l->count * size));
    return true;
}

bool kops_reduce_lines(const kops_call *call, kops_reduction op, const kops_tensor *out,
                       const kops_tensor *a, const kops_tensor *b, kops_axes axes) {
    lines l;
    if (!find_lines(&l, call, out, a, axes)) return false;
    if (!b && (op == KOPS_SUM || op == KOPS_MEAN) &&
        (sum_few(&l, op, out, a) || sum_many(&l, call, op, out, a)))
        return true;
    if (b && !(is_small(b) && b->dtype == a->dtype && kops_same_shape(a, b))) return false;
    const bool gathers = a->stride[l.axis] != 1 || (b && b->stride[l.axis] != 1);
    if (l.count > FEW_LINES || (gathers && l.count * l.length > FEW_TERMS)) return false;
    const kops_row_kernels_of_type *row = kops_short_kernels(call, a);
    double buffers[2][FEW_TERMS], results[FEW_LINES];
    for (int64_t i = 0; i < l.count; i++) {
        const void *x = gather(&l, a, i, buffers[0]);
        results[i] = b ? row->dot(x, gather(&l, b, i, buffers[1]), l.length)
                       : kops_reduce_row(row, op, x, l.length);
        if (isnan(results[i])) return false;
    }
    return store_lines(&l, out, results);
}
