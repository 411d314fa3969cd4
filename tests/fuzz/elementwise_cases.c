/* Random elementwise calls. */
#include "tests/elementwise/formula.h"
#include "tests/elementwise/lookup.h"
#include "tests/elementwise/op_case.h"
#include "tests/elementwise/request.h"
#include "tests/fuzz/cases.h"
#include "tests/fuzz/operands.h"

/* An output, and inputs that broadcast to it. */
static void draw_operands(kops_tensor *x, int inputs, bool integers) {
    style st = draw_style();
    if (integers) st.dtype = draw_integer();
    const shape s = draw_shape(draw_size());
    x[0] = draw_output(st, one_in(8) ? KOPS_BOOL : dtype_in(st), s);
    for (int i = 1; i <= inputs; i++) {
        const kops_dtype dtype = dtype_in(st);
        x[i] = draw_input(st, integers && is_floating(dtype) ? st.dtype : dtype, draw_part_of(s));
    }
}

void draw_arithmetic(G_GNUC_UNUSED kops_math math) {
    static const double alphas[] = {1,   1,      -1,      0,      -0.0,   3,        0.1,
                                    257, 0x1p31, -0x1p63, 0x1p63, 1e-300, INFINITY, NAN};
    request r = {.verb = (verb)random_in(COPY, MUL)};
    r.alpha = PICK(alphas);
    const int inputs = r.verb == COPY ? 1 : 2;
    kops_tensor x[3] = {0};
    draw_operands(x, inputs, false);
    maybe_overlap(x, x + 1, inputs);
    r.out = x[0], r.a = x[1], r.b = x[2];
    check_request(r);
}

void draw_operation(G_GNUC_UNUSED kops_math math) {
    const meaning *m = &PICK(meanings);
    kops_tensor x[4];
    draw_operands(x, inputs_of(m->op), is_bitwise(m->op));
    if (m->op == KOPS_OP_WHERE && one_in(2))
        x[1] = draw_input(draw_style(), KOPS_BOOL, shape_of(x + 1));
    if (m->op == KOPS_OP_LERP) /* its bound is for c in [0, 1] */
        for (int64_t i = 0; i < size_of(x + 3); i++) set(x + 3, i, random_real(0, 1));
    maybe_overlap(x, x + 1, inputs_of(m->op));
    const test_case c = case_of(m, x);
    run_case(&c);
}

void draw_formula(G_GNUC_UNUSED kops_math math) {
    builder b = {.inputs = (int)random_in(1, one_in(20) ? MOST_INPUTS : 4)};
    draw_operands(b.x, b.inputs, one_in(4));
    maybe_overlap(b.x, b.x + 1, b.inputs);
    b.size = size_of(b.x);
    b.work = compute_type(b.x, 1 + b.inputs, 1, false);
    check_term(&b, random_term(&b, (int)random_in(0, 4)), NULL);
}

static void check_bad_index(const kops_tensor *out, const kops_tensor *in, int axis, int64_t bad) {
    set(in + 1, random_in(0, size_of(in + 1) - 1), bad);
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    vary_context(ctx);
    REFUSED(kops_take(ctx, out, in, in + 1, axis), KOPS_ERR_ARGUMENT, text("holds %d", (int)bad));
    kops_context_destroy(ctx);
}

void draw_take(G_GNUC_UNUSED kops_math math) {
    const style st = draw_style();
    const int64_t size = draw_size();
    const shape s = random_shape(6, one_in(2) ? size : 20);
    kops_tensor in[2] = {draw_input(st, dtype_in(st), s)};
    const int axis = (int)random_in(-s.ndim, s.ndim - 1);
    const int64_t extent = s.extent[axis_of(in, axis)];
    shape picks = draw_shape(size / (elements_in(s) / extent) + 2);
    picks.ndim = MIN(picks.ndim, KOPS_MAX_DIMS + 1 - s.ndim);
    const kops_dtype index = one_in(2) ? KOPS_I64 : draw_integer();
    in[1] = random_indices(index, picks, st.mixed_layouts ? random_layout() : DENSE, extent);
    kops_tensor out = draw_output(st, dtype_in(st), taken_shape(in, in + 1, axis));
    maybe_overlap(&out, in, 2);
    check_take(out, in[0], in[1], axis);
    const int64_t bad = least_of(index) < 0 && one_in(2) ? -1 : extent;
    if (size_of(in + 1) && bad <= most_of(index)) check_bad_index(&out, in, axis, bad);
}
