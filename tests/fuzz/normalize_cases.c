/* Random layers and batches. */
#include "tests/fuzz/cases.h"
#include "tests/fuzz/operands.h"
#include "tests/normalize/layer.h"

static const double epsilons[] = {0, 0, 1e-5, 1e-5, 1e-12, 2, 1e-50, 1e50};

/* For weights and the like, since the bounds allow for no overflow after the statistics. */
static kops_tensor draw_modest(style st, shape s) {
    const kops_tensor x = draw_input(st, dtype_in(st), s);
    make_finite(&x);
    confine(&x, 0x1p-10, 0x1p10);
    return x;
}

static style draw_floating_style(void) {
    style st = draw_style();
    if (!one_in(3)) st.dtype = draw_floating();
    return st;
}

/* ---- Layers ---------------------------------------------------------------------------------- */

static shape draw_groups(layer *l) {
    l->groups = random_in(1, 4);
    const int64_t channels = l->groups * random_in(1, one_in(4) ? 20 : 3), images = random_in(1, 3);
    const shape pixels = one_in(8) ? RANK_0 : random_shape(3, draw_size() / channels + 1);
    shape s = SHAPE(images, channels);
    for (int i = 0; i < pixels.ndim; i++) s.extent[s.ndim++] = pixels.extent[i];
    return s;
}

static shape draw_weights_shape(const layer *l, shape s) {
    if (l->kind == GROUP_NORM) return SHAPE(s.extent[1]);
    return one_in(4) ? draw_part_of(s) : groups_of(s, ~l->axes);
}

static void draw_addend(layer *l, style st, shape s) {
    static const double scales[] = {1, 0.125, 0.3, -2, 0};
    const bool masks = l->kind == MASKED_SOFTMAX;
    if (masks) l->scale = PICK(scales);
    if (masks ? one_in(6) : l->kind > RMS_NORM || one_in(2)) return;
    const kops_dtype dtype = !masks ? dtype_in(st) : one_in(2) ? KOPS_BOOL : draw_floating();
    l->addend = draw_input(st, dtype, draw_part_of(s));
    if (!masks && !one_in(3)) l->sum = draw_output(st, dtype_in(st), s);
}

void draw_layer(kops_math math) {
    layer l = {.kind = (layer_kind)random_in(LAYER_NORM, GROUP_NORM), .scale = 1, .math = math};
    const style st = draw_floating_style();
    const shape s = l.kind == GROUP_NORM ? draw_groups(&l) : draw_shape(draw_size());
    l.axes = s.ndim && one_in(3) ? AXIS(s.ndim - 1) : random_axes(s.ndim);
    l.epsilon = PICK(epsilons);
    l.x = draw_input(st, dtype_in(st), s);
    l.out = draw_output(st, dtype_in(st), s);
    draw_addend(&l, st, s);
    if (!is_softmax(l.kind) && !one_in(4)) l.weight = draw_modest(st, draw_weights_shape(&l, s));
    if (!is_softmax(l.kind) && l.kind != RMS_NORM && !one_in(4))
        l.bias = draw_modest(st, draw_weights_shape(&l, s));

    kops_tensor *inputs[] = {&l.x, &l.x, &l.addend, &l.weight, &l.bias};
    kops_tensor *first = inputs[random_in(0, 4)];
    maybe_overlap(&l.out, first, 1);
    if (l.sum.dtype) maybe_overlap(&l.sum, first == &l.x ? &l.addend : &l.x, 1);
    check_layer(l);
}

/* ---- Batches --------------------------------------------------------------------------------- */

enum { MOST_SAMPLES = 9 };

/* Samples differ along the ragged axes. A shared statistic has to fit `common`. */
static normalization draw_batch(style st, shape *common) {
    static const double ddofs[] = {0, 0, 1, 2.5, -1};
    const int64_t count = one_in(3) ? 1 : random_in(1, MOST_SAMPLES);
    const shape most = draw_shape(2 * draw_size() / (count + 1));
    normalization n = {.axes = random_axes(most.ndim), .scale = 1};
    n.options.pool = one_in(3);
    n.options.epsilon = PICK(epsilons), n.options.ddof = PICK(ddofs);
    if (one_in(3)) n.scale = random_real(-100, 100), n.shift = random_real(-50, 150);
    const axis_mask ragged = random_axes(most.ndim) & (n.options.pool ? n.axes : ~0u);
    *common = groups_of(most, ragged);
    const kops_dtype from = dtype_in(st), to = dtype_in(st);
    kops_tensor in[MOST_SAMPLES], out[MOST_SAMPLES];
    for (int64_t i = 0; i < count; i++) {
        shape s = most;
        for (int axis = 0; axis < s.ndim; axis++)
            if (ragged & AXIS(axis))
                s.extent[axis] = random_in(s.extent[axis] && !one_in(8), s.extent[axis]);
        in[i] = draw_input(st, from, s);
        out[i] = draw_output(st, to, s);
    }
    /* No input gets two outputs, which might then overlap each other. */
    const int64_t shift = one_in(3) ? random_in(0, count - 1) : 0;
    for (int64_t i = 0; i < count; i++) maybe_overlap(&out[i], &in[(i + shift) % count], 1);
    n.out = batch_of(out, count), n.in = batch_of(in, count);
    return n;
}

/* A spread that varies among results with one mean has another bound than the oracle's. */
static kops_batch draw_given(const normalization *n, style st, shape common, bool is_spread) {
    const int64_t count = one_in(2) ? 1 : n->in.count;
    st.dtype = dtype_in(st), st.mixed_dtypes = false;
    kops_tensor given[MOST_SAMPLES];
    const bool constant = one_in(2) || (is_spread && !n->options.mean.count);
    for (int64_t i = 0; i < count; i++) {
        shape s = count == 1 ? common : shape_of(&n->in.samples[i]);
        if (constant) s = groups_of(s, n->axes);
        given[i] = draw_modest(st, one_in(2) ? s : random_part_of(s));
    }
    return batch_of(
        given, is_spread && n->options.pool && !n->options.mean.count && count > 1 ? 0 : count);
}

void draw_normalization(kops_math math) {
    const style st = draw_floating_style();
    shape common;
    normalization n = draw_batch(st, &common);
    if (one_in(3)) n.options.mean = draw_given(&n, st, common, false);
    kops_batch *spread = one_in(2) ? &n.options.stddev : &n.options.multiplier;
    if (one_in(3)) *spread = draw_given(&n, st, common, true);
    for (int64_t i = 0; spread->count && i < n.in.count; i++) confine(&n.in.samples[i], 0, 0x1p100);
    n.math = math;
    check_normalization(n);
}

void draw_saving(kops_math math) {
    style st = draw_style();
    st.dtype = PICK(compute_types), st.mixed_dtypes = false;
    shape common;
    normalization n = draw_batch(st, &common);
    n.math = math;
    check_saved(n);
}
