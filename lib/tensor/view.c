/* Views of memory, and views of views. */
#include "tensor/view.h"

#include <inttypes.h>

kops_tensor kops_refused_view(void) {
    kops_remember_view_error();
    return (kops_tensor){0};
}

/* Whether x is sound. A view that was already refused keeps its first message. */
static bool accept(const char *who, const kops_tensor *x) {
    if (x->dtype == 0) return false;
    kops_footprint print;
    const kops_flaw flaw = kops_measure(x, &print);
    if (flaw) kops_report_flaw(who, "x", x, flaw);
    return !flaw;
}

/* What a view gives for an x that accept() turned down. */
static kops_tensor pass_on(const kops_tensor *x) {
    return x->dtype ? kops_refused_view() : (kops_tensor){0};
}

kops_tensor kops_checked_view(const char *who, const char *name, kops_tensor view) {
    kops_footprint print;
    const kops_flaw flaw = kops_measure(&view, &print);
    if (!flaw) return view;
    kops_report_flaw(who, name, &view, flaw);
    return kops_refused_view();
}

static kops_tensor checked(const char *who, kops_tensor view) {
    return kops_checked_view(who, "the view", view);
}

/* A tensor with its shape, and no strides or data. */
static kops_tensor shaped(const char *who, kops_dtype dtype, int ndim, const int64_t *shape) {
    if (!kops_is_dtype(dtype))
        return KOPS_REFUSE_VIEW(who, "dtype is %d, which is no kops_dtype", (int)dtype);
    if (ndim < 0 || ndim > KOPS_MAX_DIMS)
        return KOPS_REFUSE_VIEW(who, "ndim is %d, outside 0 to %d", ndim, KOPS_MAX_DIMS);
    if (ndim && !shape) return KOPS_REFUSE_VIEW(who, "shape is NULL");
    kops_tensor x = {.dtype = dtype, .ndim = ndim};
    int64_t count = 1;
    for (int i = 0; i < ndim; i++) {
        x.shape[i] = shape[i];
        if (shape[i] < 0 || __builtin_mul_overflow(count, kops_max(shape[i], 1), &count))
            return KOPS_REFUSE_VIEW(who, "shape is %s, %s", kops_format_shape(ndim, shape).text,
                                    shape[i] < 0 ? "with a negative extent"
                                                 : "whose size overflows");
    }
    return x;
}

static void set_dense_strides(kops_tensor *x, bool row_major) {
    int64_t stride = 1;
    for (int i = 0; i < x->ndim; i++) {
        const int axis = row_major ? x->ndim - 1 - i : i;
        x->stride[axis] = stride;
        stride *= kops_max(x->shape[axis], 1);
    }
}

kops_tensor kops_lay_out(const char *who, kops_dtype dtype, int ndim, const int64_t *shape) {
    kops_tensor x = shaped(who, dtype, ndim, shape);
    set_dense_strides(&x, true);
    return x;
}

static kops_tensor over(const char *who, kops_tensor x, const void *data) {
    if (!x.dtype) return x;
    x.data = (void *)data;
    return checked(who, x);
}

kops_tensor kops_scalar(const void *data, kops_dtype dtype) {
    return over(__func__, shaped(__func__, dtype, 0, NULL), data);
}

kops_tensor kops_vector(const void *data, kops_dtype dtype, int64_t length) {
    return over(__func__, kops_lay_out(__func__, dtype, 1, &length), data);
}

kops_tensor kops_matrix(const void *data, kops_dtype dtype, int64_t rows, int64_t cols) {
    return over(__func__, kops_lay_out(__func__, dtype, 2, (int64_t[]){rows, cols}), data);
}

kops_tensor kops_row_major(const void *data, kops_dtype dtype, int ndim, const int64_t *shape) {
    return over(__func__, kops_lay_out(__func__, dtype, ndim, shape), data);
}

kops_tensor kops_column_major(const void *data, kops_dtype dtype, int ndim, const int64_t *shape) {
    kops_tensor x = shaped(__func__, dtype, ndim, shape);
    set_dense_strides(&x, false);
    return over(__func__, x, data);
}

kops_tensor kops_strided(const void *data, kops_dtype dtype, int ndim, const int64_t *shape,
                         const int64_t *stride) {
    kops_tensor x = shaped(__func__, dtype, ndim, shape);
    if (x.ndim && !stride) return KOPS_REFUSE_VIEW(__func__, "stride is NULL");
    for (int i = 0; i < x.ndim; i++) x.stride[i] = stride[i];
    return over(__func__, x, data);
}

kops_tensor kops_on(kops_tensor x, int device) {
    if (!accept(__func__, &x)) return pass_on(&x);
    if (device != KOPS_HOST && device < KOPS_CUDA(0))
        return KOPS_REFUSE_VIEW(
            __func__, "device is %d, which is neither KOPS_HOST nor KOPS_CUDA(n)", device);
    x.device = device;
    return x;
}

/* Counts a negative axis from the end. */
static bool find_axis(const char *who, int *axis, int ndim) {
    if (*axis < -ndim || *axis >= ndim) {
        kops_set_error(who, "axis %d is out of range for %d axes", *axis, ndim);
        return false;
    }
    if (*axis < 0) *axis += ndim;
    return true;
}

static void copy_axis(kops_tensor *to, int to_axis, const kops_tensor *from, int from_axis) {
    to->shape[to_axis] = from->shape[from_axis];
    to->stride[to_axis] = from->stride[from_axis];
}

kops_tensor kops_transpose(kops_tensor x, int axis_a, int axis_b) {
    if (!accept(__func__, &x)) return pass_on(&x);
    if (!find_axis(__func__, &axis_a, x.ndim) || !find_axis(__func__, &axis_b, x.ndim))
        return kops_refused_view();
    kops_tensor view = x;
    copy_axis(&view, axis_a, &x, axis_b);
    copy_axis(&view, axis_b, &x, axis_a);
    return view;
}

kops_tensor kops_permute(kops_tensor x, const int *order) {
    if (!accept(__func__, &x)) return pass_on(&x);
    if (x.ndim && !order) return KOPS_REFUSE_VIEW(__func__, "order is NULL");
    kops_tensor view = x;
    unsigned seen = 0;
    for (int i = 0; i < x.ndim; i++) {
        int axis = order[i];
        if (!find_axis(__func__, &axis, x.ndim)) return kops_refused_view();
        if (seen >> axis & 1) return KOPS_REFUSE_VIEW(__func__, "order names axis %d twice", axis);
        seen |= 1u << axis;
        copy_axis(&view, i, &x, axis);
    }
    return view;
}

/* Moves the origin to a valid index. An empty tensor's strides are unchecked, so it stays put. */
static void advance(kops_tensor *x, int axis, int64_t index) {
    if (kops_footprint_of(x).elements)
        x->data = (char *)x->data + index * x->stride[axis] * kops_size(x->dtype);
}

static bool slice_fits(int64_t extent, int64_t first, int64_t count, int64_t step) {
    if (first < 0 || count < 0 || first > extent) return false;
    int64_t reach;
    return count == 0 || (first < extent && !__builtin_mul_overflow(count - 1, step, &reach) &&
                          reach >= -first && reach < extent - first);
}

kops_tensor kops_slice(kops_tensor x, int axis, int64_t first, int64_t count, int64_t step) {
    if (!accept(__func__, &x)) return pass_on(&x);
    if (!find_axis(__func__, &axis, x.ndim)) return kops_refused_view();
    if (step == 0)
        return KOPS_REFUSE_VIEW(__func__, "step is 0; kops_broadcast repeats an element");
    if (!slice_fits(x.shape[axis], first, count, step))
        return KOPS_REFUSE_VIEW(__func__,
                                "first %" PRId64 ", count %" PRId64 " and step %" PRId64
                                " do not fit axis %d of shape %s",
                                first, count, step, axis, KOPS_SHAPE_OF(&x));
    if (count) advance(&x, axis, first);
    x.shape[axis] = count;
    if (count > 1 && kops_footprint_of(&x).elements) x.stride[axis] *= step;
    return x;
}

kops_tensor kops_select(kops_tensor x, int axis, int64_t index) {
    if (!accept(__func__, &x)) return pass_on(&x);
    if (!find_axis(__func__, &axis, x.ndim)) return kops_refused_view();
    if (index < 0 || index >= x.shape[axis])
        return KOPS_REFUSE_VIEW(__func__,
                                "index %" PRId64 " is out of range for axis %d of shape %s", index,
                                axis, KOPS_SHAPE_OF(&x));
    advance(&x, axis, index);
    x.ndim--;
    for (int i = axis; i < x.ndim; i++) copy_axis(&x, i, &x, i + 1);
    return x;
}

kops_tensor kops_unsqueeze(kops_tensor x, int axis) {
    if (!accept(__func__, &x)) return pass_on(&x);
    if (x.ndim == KOPS_MAX_DIMS)
        return KOPS_REFUSE_VIEW(__func__, "x already has %d axes, which is the limit",
                                KOPS_MAX_DIMS);
    if (!find_axis(__func__, &axis, x.ndim + 1)) return kops_refused_view();
    for (int i = x.ndim++; i > axis; i--) copy_axis(&x, i, &x, i - 1);
    x.shape[axis] = x.stride[axis] = 1;
    return x;
}

/* x's memory under a new shape, with all strides 0. */
static kops_tensor recast(const char *who, const kops_tensor *x, int ndim, const int64_t *shape) {
    if (!accept(who, x)) return pass_on(x);
    kops_tensor view = shaped(who, x->dtype, ndim, shape);
    if (view.dtype) view.data = x->data, view.device = x->device;
    return view;
}

kops_tensor kops_broadcast(kops_tensor x, int ndim, const int64_t *shape) {
    kops_tensor view = recast(__func__, &x, ndim, shape);
    if (!view.dtype) return view;
    if (!kops_broadcasts(&x, ndim, shape))
        return KOPS_REFUSE_VIEW(__func__, "x has shape %s, which does not broadcast to %s",
                                KOPS_SHAPE_OF(&x), KOPS_SHAPE_OF(&view));
    for (int i = 0; i < x.ndim; i++)
        if (x.shape[i] != 1) view.stride[ndim - x.ndim + i] = x.stride[i];
    return view;
}

/* From the last axis up, each new axis takes its elements from a run of equally spaced old ones.
 * The run grows by one old axis at a time, for as long as those follow on in memory. */
static bool restride(kops_tensor *view, const kops_tensor *x) {
    int old = x->ndim;
    int64_t run = 1, spacing = 1;
    for (int i = view->ndim - 1; i >= 0; i--) {
        while (run % view->shape[i]) {
            if (x->shape[--old] == 1) continue;
            if (run == 1) spacing = x->stride[old];
            if (x->stride[old] != spacing * run) return false;
            run *= x->shape[old];
        }
        view->stride[i] = spacing;
        spacing *= view->shape[i];
        run /= view->shape[i];
    }
    return true;
}

kops_tensor kops_reshape(kops_tensor x, int ndim, const int64_t *shape) {
    kops_tensor view = recast(__func__, &x, ndim, shape);
    if (!view.dtype) return view;
    int64_t count = 1;
    for (int i = 0; i < ndim; i++) count *= shape[i];
    if (count != kops_footprint_of(&x).elements)
        return KOPS_REFUSE_VIEW(__func__, "x has shape %s, whose size differs from that of %s",
                                KOPS_SHAPE_OF(&x), KOPS_SHAPE_OF(&view));
    if (count == 0)
        set_dense_strides(&view, true);
    else if (!restride(&view, &x))
        return KOPS_REFUSE_VIEW(
            __func__, "x has shape %s and strides %s, which cannot be viewed as %s",
            KOPS_SHAPE_OF(&x), kops_format_shape(x.ndim, x.stride).text, KOPS_SHAPE_OF(&view));
    return view;
}
