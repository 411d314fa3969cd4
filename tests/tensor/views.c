/* Each view against its definition: which element of its source each index stands for. */
#include "tests/support/support.h"

static void *at(const kops_tensor *x, const int64_t *index) {
    int64_t offset = 0;
    for (int i = 0; i < x->ndim; i++) offset += index[i] * x->stride[i];
    return (char *)x->data + offset * dtype_bytes(x->dtype);
}

/* A view's shape, and its source's index: `origin`, plus step[i] on axis[i] for each unit of the
 * view's index i. */
typedef struct mapping {
    shape shape;
    int64_t origin[KOPS_MAX_DIMS], step[KOPS_MAX_DIMS];
    int axis[KOPS_MAX_DIMS];
} mapping;

static void append(mapping *m, int64_t extent, int axis, int64_t step) {
    const int i = m->shape.ndim++;
    m->shape.extent[i] = extent, m->axis[i] = axis, m->step[i] = step;
}

static void keep(mapping *m, const kops_tensor *x, int first, int end) {
    for (int axis = first; axis < end; axis++) append(m, x->shape[axis], axis, 1);
}

static bool is_view_of(const kops_tensor *view, const kops_tensor *x, shape s) {
    return view->dtype == x->dtype && view->device == x->device && view->ndim == s.ndim &&
           memcmp(view->shape, s.extent, (size_t)s.ndim * sizeof *s.extent) == 0;
}

static void check_view(kops_tensor view, const kops_tensor *x, const mapping *m) {
    bool right = is_view_of(&view, x, m->shape);
    for (int64_t i = 0; right && i < size_of(&view); i++) {
        int64_t source[KOPS_MAX_DIMS], rest = i;
        memcpy(source, m->origin, sizeof source);
        for (int axis = view.ndim - 1; axis >= 0; rest /= view.shape[axis--])
            source[m->axis[axis]] += rest % view.shape[axis] * m->step[axis];
        right = element(&view, i) == at(x, source);
    }
    if (!right) fail("%s\ngave %s", describe(x), view.dtype ? describe(&view) : kops_last_error());
}

/* Tries a view on sources of any layout, of which some are empty and some are on a device. */
static void for_random_sources(void (*try_view)(kops_tensor x, int axis)) {
    for (int i = 0; i < rounds(500) && !g_test_failed(); i++) {
        shape s = {.ndim = (int)random_in(1, one_in(10) ? KOPS_MAX_DIMS - 1 : 4)};
        for (int axis = 0; axis < s.ndim; axis++)
            s.extent[axis] = one_in(30) ? 0 : random_in(1, s.ndim > 4 ? 2 : 6);
        const kops_tensor x = array(random_dtype(), s, random_layout());
        try_view(one_in(4) ? kops_on(x, KOPS_CUDA(1)) : x, (int)random_in(0, s.ndim - 1));
        release_all();
    }
}

static int from_either_end(int axis, int ndim) {
    return one_in(2) ? axis : axis - ndim;
}

static void try_transpose(kops_tensor x, int a) {
    const int b = (int)random_in(0, x.ndim - 1);
    mapping m = {0};
    for (int i = 0; i < x.ndim; i++) {
        const int axis = i == a ? b : i == b ? a : i;
        keep(&m, &x, axis, axis + 1);
    }
    check_view(kops_transpose(x, from_either_end(a, x.ndim), from_either_end(b, x.ndim)), &x, &m);
}

TEST("/tensor/views/transpose-swaps-two-axes") {
    for_random_sources(try_transpose);
}

static void try_permute(kops_tensor x, G_GNUC_UNUSED int axis) {
    int order[KOPS_MAX_DIMS] = {0};
    for (int i = 0; i < x.ndim; i++) {
        const int64_t other = random_in(0, i);
        order[i] = order[other];
        order[other] = i;
    }
    mapping m = {0};
    for (int i = 0; i < x.ndim; i++) {
        keep(&m, &x, order[i], order[i] + 1);
        order[i] = from_either_end(order[i], x.ndim);
    }
    check_view(kops_permute(x, order), &x, &m);
}

TEST("/tensor/views/permute-takes-axis-i-from-order-i") {
    for_random_sources(try_permute);
}

static void try_slice(kops_tensor x, int axis) {
    const int64_t extent = x.shape[axis], first = random_in(0, extent);
    const int64_t step = random_in(1, 3) * (one_in(2) ? -1 : 1);
    int64_t most = 0;
    for (int64_t i = first; i >= 0 && i < extent; i += step) most++;
    const int64_t count = one_in(2) ? most : random_in(0, most);
    mapping m = {0};
    m.origin[axis] = first;
    keep(&m, &x, 0, axis);
    append(&m, count, axis, step);
    keep(&m, &x, axis + 1, x.ndim);
    check_view(kops_slice(x, from_either_end(axis, x.ndim), first, count, step), &x, &m);
    g_assert_cmpint(kops_slice(x, axis, first, most + 1, step).dtype, ==, 0);
}

TEST("/tensor/views/slice-steps-either-way-as-far-as-the-axis-goes") {
    for_random_sources(try_slice);
}

static void try_select(kops_tensor x, int axis) {
    if (!x.shape[axis]) return;
    mapping m = {0};
    m.origin[axis] = random_in(0, x.shape[axis] - 1);
    keep(&m, &x, 0, axis);
    keep(&m, &x, axis + 1, x.ndim);
    check_view(kops_select(x, from_either_end(axis, x.ndim), m.origin[axis]), &x, &m);
}

TEST("/tensor/views/select-drops-an-axis") {
    for_random_sources(try_select);
}

static void try_unsqueeze(kops_tensor x, int axis) {
    axis += one_in(2);
    mapping m = {0};
    keep(&m, &x, 0, axis);
    append(&m, 1, 0, 0);
    keep(&m, &x, axis, x.ndim);
    check_view(kops_unsqueeze(x, from_either_end(axis, x.ndim + 1)), &x, &m);
}

TEST("/tensor/views/unsqueeze-adds-an-axis-counted-in-the-result") {
    for_random_sources(try_unsqueeze);
}

static void try_broadcast(kops_tensor x, G_GNUC_UNUSED int axis) {
    mapping m = {0};
    if (one_in(2)) append(&m, random_in(1, 3), 0, 0);
    for (int i = 0; i < x.ndim; i++)
        append(&m, x.shape[i] == 1 ? random_in(0, 3) : x.shape[i], i, x.shape[i] != 1);
    check_view(kops_broadcast(x, m.shape.ndim, m.shape.extent), &x, &m);
}

TEST("/tensor/views/broadcast-repeats-new-axes-and-those-of-extent-1") {
    for_random_sources(try_broadcast);
}

static shape random_factors(int64_t count) {
    shape s = {.ndim = (int)random_in(1, 5)};
    for (int i = 0; i < s.ndim; i++) s.extent[i] = 1;
    for (int64_t prime = 2; count > 1; prime++)
        for (; count % prime == 0; count /= prime) s.extent[random_in(0, s.ndim - 1)] *= prime;
    s.extent[random_in(0, s.ndim - 1)] *= count;
    return s;
}

static bool same_order(const kops_tensor *a, const kops_tensor *b) {
    for (int64_t i = 0; i < size_of(a); i++)
        if (element(a, i) != element(b, i)) return false;
    return true;
}

/* Only one set of strides can work: each is the distance from the first element to the next along
 * its axis. */
static bool strides_allow(const kops_tensor *x, shape s) {
    kops_tensor view = {.data = x->data, .dtype = x->dtype, .ndim = s.ndim};
    int64_t next = 1;
    for (int i = s.ndim - 1; i >= 0; next *= s.extent[i--]) {
        view.shape[i] = s.extent[i];
        if (s.extent[i] > 1 && size_of(x))
            view.stride[i] = ((char *)element(x, next) - (char *)x->data) / dtype_bytes(x->dtype);
    }
    return same_order(&view, x);
}

static void try_reshape(kops_tensor x, G_GNUC_UNUSED int axis) {
    for (int i = 0; i < 10; i++) {
        const shape s = random_factors(size_of(&x));
        const kops_tensor view = kops_reshape(x, s.ndim, s.extent);
        if (strides_allow(&x, s) ? !is_view_of(&view, &x, s) || !same_order(&view, &x) : view.dtype)
            fail("%s\ngave %s", describe(&x), view.dtype ? describe(&view) : kops_last_error());
    }
}

TEST("/tensor/views/reshape-keeps-row-major-order-whenever-the-strides-allow") {
    for_random_sources(try_reshape);
}

static void is_like(kops_tensor view, const void *data, const char *layout_text) {
    g_assert_cmpstr(describe(&view), ==, text("%s, at %p", layout_text, data));
    g_assert_cmpint(view.device, ==, KOPS_HOST);
}

TEST("/tensor/views/of-memory-have-the-strides-that-their-names-say") {
    static const double data[24];
    const int64_t extents[] = {2, 3, 4};
    is_like(kops_scalar(data, KOPS_F64), data, "f64, shape [], strides []");
    is_like(kops_vector(data, KOPS_U8, 5), data, "u8, shape [5], strides [1]");
    is_like(kops_vector(NULL, KOPS_U8, 0), NULL, "u8, shape [0], strides [1]");
    is_like(kops_matrix(data, KOPS_F16, 2, 7), data, "f16, shape [2, 7], strides [7, 1]");
    is_like(kops_row_major(data, KOPS_I32, 3, extents), data,
            "i32, shape [2, 3, 4], strides [12, 4, 1]");
    is_like(kops_column_major(data, KOPS_I32, 3, extents), data,
            "i32, shape [2, 3, 4], strides [1, 2, 6]");
    is_like(kops_strided(data + 9, KOPS_F32, 3, extents, (int64_t[]){0, -5, 1}), data + 9,
            "f32, shape [2, 3, 4], strides [0, -5, 1]");
    is_like(kops_strided(data, KOPS_I8, 0, NULL, NULL), data, "i8, shape [], strides []");
    is_like(kops_reshape(kops_matrix(data, KOPS_I8, 1, 1), 0, NULL), data,
            "i8, shape [], strides []");
    g_assert_cmpint(kops_on(kops_scalar(data, KOPS_U8), KOPS_CUDA(2)).device, ==, KOPS_CUDA(2));
}

TEST("/tensor/dtype/sizes-are-known-and-0-for-no-dtype") {
    EACH_DTYPE(dtype) g_assert_cmpint((int)kops_dtype_size(dtype), ==, dtype_bytes(dtype));
    static const int others[] = {0, -1, KOPS_F64 + 1, INT32_MAX};
    EACH(int, other, others) g_assert_cmpint((int)kops_dtype_size((kops_dtype)*other), ==, 0);
}
