/* Builds layers, and runs them as cases. */
#include "tests/normalize/layer.h"

layer layer_of(layer_kind kind, kops_tensor x, axis_mask axes) {
    return (layer){kind,        .out = array(x.dtype, shape_of(&x), DENSE),
                   .x = x,      .axes = axes,
                   .groups = 1, .epsilon = 1e-5,
                   .scale = 1};
}

void equip(layer *l, kops_dtype dtype, shape s) {
    if (l->kind == MASKED_SOFTMAX) {
        l->scale = 0.3;
        l->addend = random_array(one_in(2) ? KOPS_BOOL : dtype, s, DENSE, SMALL);
    }
    if (is_softmax(l->kind)) return;
    l->weight = random_array(dtype, s, DENSE, ORDINARY);
    if (l->kind != RMS_NORM) l->bias = random_array(dtype, s, DENSE, ORDINARY);
}

static const kops_tensor *if_any(const kops_tensor *x) {
    return x->dtype ? x : NULL;
}

kops_status call_layer(kops_context *ctx, const layer *l) {
    const kops_tensor *out = &l->out, *x = &l->x, *w = if_any(&l->weight), *b = if_any(&l->bias);
    const kops_tensor *sum = if_any(&l->sum), *addend = if_any(&l->addend);
    const kops_axes axes = KOPS_NO_AXES | l->axes;
    switch (l->kind) {
    case LAYER_NORM:
        return addend ? kops_add_layer_norm(ctx, out, sum, x, addend, axes, w, b, l->epsilon)
                      : kops_layer_norm(ctx, out, x, axes, w, b, l->epsilon);
    case RMS_NORM:
        return addend ? kops_add_rms_norm(ctx, out, sum, x, addend, axes, w, l->epsilon)
                      : kops_rms_norm(ctx, out, x, axes, w, l->epsilon);
    case SOFTMAX: return kops_softmax(ctx, out, x, axes);
    case LOG_SOFTMAX: return kops_log_softmax(ctx, out, x, axes);
    case MASKED_SOFTMAX: return kops_masked_softmax(ctx, out, x, axes, l->scale, addend);
    default: return kops_group_norm(ctx, out, x, l->groups, w, b, l->epsilon);
    }
}

enum { TENSORS = 6 };

/* Those that are present, outputs first. */
static int tensors_of(layer *l, kops_tensor **list) {
    kops_tensor *all[TENSORS] = {&l->out, &l->sum, &l->x, &l->addend, &l->weight, &l->bias};
    int count = 0;
    for (int i = 0; i < TENSORS; i++)
        if (all[i]->dtype) list[count++] = all[i];
    return count;
}

static kops_status call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    layer l = *(const layer *)c->data;
    kops_tensor *list[TENSORS];
    for (int i = tensors_of(&l, list) - 1; i >= 0; i--) *list[i] = placed[i];
    return call_layer(ctx, &l);
}

void run_layer(const layer *l, const range *expected) {
    static const char *const names[] = {"layer norm",  "RMS norm",       "softmax",
                                        "log-softmax", "masked softmax", "group norm"};
    layer copy = *l;
    kops_tensor *list[TENSORS], operands[TENSORS];
    const int count = tensors_of(&copy, list);
    for (int i = 0; i < count; i++) operands[i] = *list[i];
    run_case(
        &(test_case){.label = text("%s, axis mask %#x, %d groups, epsilon %g, scale %g",
                                   names[l->kind], l->axes, (int)l->groups, l->epsilon, l->scale),
                     .operands = operands,
                     .count = count,
                     .outputs = l->sum.dtype ? 2 : 1,
                     .call = call,
                     .expected = expected,
                     .data = l,
                     .math = l->math,
                     .configure = l->small_caches ? shrink_caches : NULL});
}

void check_layer(layer l) {
    if (!g_test_failed()) run_layer(&l, layer_oracle(&l));
}
