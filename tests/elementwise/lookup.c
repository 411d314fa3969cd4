/* The oracle for kops_take. */
#include "tests/elementwise/lookup.h"

kops_status call_take(kops_context *ctx, const kops_tensor *x, const test_case *c) {
    return kops_take(ctx, x, x + 1, x + 2, *(const int *)c->data);
}

int axis_of(const kops_tensor *x, int axis) {
    return axis < 0 ? axis + x->ndim : axis;
}

static range expect_take(const test_case *c, int output, int64_t i) {
    const kops_tensor *x = &c->operands[1], *indices = &c->operands[2];
    const int axis = axis_of(x, *(const int *)c->data);
    int64_t inner = 1;
    for (int a = axis + 1; a < x->ndim; a++) inner *= x->shape[a];
    const int64_t picks = size_of(indices), extent = x->shape[axis];
    const real index = get(indices, i / inner % picks);
    if (index < 0 || index >= extent) return exactly(0);
    const int64_t source = (i / inner / picks * extent + (int64_t)index) * inner + i % inner;
    return stored(c->operands[output].dtype, x->dtype, get(x, source));
}

void check_take_with(void (*configure)(kops_context *ctx), const kops_tensor *operands, int axis) {
    run_case(&(test_case){.label = text("take on axis %d", axis),
                          .operands = operands,
                          .count = 3,
                          .outputs = 1,
                          .call = call_take,
                          .expect = expect_take,
                          .data = &axis,
                          .configure = configure});
}

void check_take(kops_tensor out, kops_tensor x, kops_tensor indices, int axis) {
    check_take_with(one_in(2) ? shrink_caches : NULL, (kops_tensor[]){out, x, indices}, axis);
}

shape taken_shape(const kops_tensor *x, const kops_tensor *indices, int axis) {
    shape s = {0};
    for (int a = 0; a < x->ndim; a++) {
        if (a != axis_of(x, axis)) s.extent[s.ndim++] = x->shape[a];
        for (int i = 0; a == axis_of(x, axis) && i < indices->ndim; i++)
            s.extent[s.ndim++] = indices->shape[i];
    }
    return s;
}

kops_tensor random_indices(kops_dtype dtype, shape s, layout l, int64_t extent) {
    const kops_tensor indices = array(dtype, s, l);
    const int64_t last = (int64_t)fminl((real)(extent - 1), most_of(dtype));
    for (int64_t i = 0; i < size_of(&indices); i++) set(&indices, i, (real)random_in(0, last));
    return indices;
}
