/* Random exact sums, and the global reductions that are made of them. */
#include "tests/fuzz/cases.h"
#include "tests/fuzz/operands.h"
#include "tests/reduce/exactness.h"
#include "tests/reduce/reduction.h"

/* Adds axes until the results are few, since each takes microseconds. */
static axis_mask draw_most_axes(shape s) {
    enum { MOST_RESULTS = 40 };
    axis_mask axes = random_axes(s.ndim);
    for (int i = 0; elements_in(groups_of(s, axes)) > MOST_RESULTS; i++) axes |= AXIS(i);
    return axes;
}

void draw_exact(kops_math math) {
    const style st = draw_style();
    const shape s = draw_shape(draw_size());
    const axis_mask axes = draw_most_axes(s);
    const kops_tensor a = draw_input(st, dtype_in(st), s);
    const kops_dtype dtype = dtype_in(st);
    const kops_tensor b = draw_input(st, dtype, draw_part_of(s)), *factor = one_in(2) ? &b : NULL;
    const kops_tensor x[] = {{.dtype = draw_floating()}, a, b};
    const kops_dtype work = compute_type(x, factor ? 3 : 2, 1, false);
    const bool as_they_are =
        is_floating(a.dtype) && a.ndim && (!factor || (is_floating(b.dtype) && b.ndim));
    if (math == KOPS_MATH_REPRODUCIBLE && as_they_are)
        check_exact(x->dtype, work, a, factor, axes);
    else
        check_words(a, factor, axes);
}

/* ---- Global reductions, for a team of one ---------------------------------------------------- */

typedef enum kind { SUM_OF_ALL, DOT_OF_ALL, MOMENTS_OF_ALL, EXTREMA_OF_ALL } kind;

typedef struct global_call {
    kind kind;
    axis_mask axes;
    double ddof;
} global_call;

static const kops_reduction extrema[] = {KOPS_MIN, KOPS_ARGMIN, KOPS_MAX, KOPS_ARGMAX};

static kops_status call(kops_context *ctx, const kops_tensor *out, const test_case *c) {
    static const int64_t origin[KOPS_MAX_DIMS];
    const global_call *g = c->data;
    const kops_tensor *x = out + c->outputs;
    const kops_axes axes = KOPS_NO_AXES | g->axes;
    const int64_t count = size_of(out);
    switch (g->kind) {
    case SUM_OF_ALL: return kops_global_sum(ctx, out, x, axes, count, &team_of_one);
    case DOT_OF_ALL: return kops_global_dot(ctx, out, x, x + 1, axes, count, &team_of_one);
    case MOMENTS_OF_ALL:
        return kops_global_moments(ctx, out, out + 1, x, axes, g->ddof, count, &team_of_one);
    default:
        return kops_global_extrema(ctx, &(kops_extrema){out, out + 1, out + 2, out + 3}, x, axes,
                                   origin, x->shape, count, &team_of_one);
    }
}

static void expect_sums(const test_case *c, range *expected) {
    const global_call *g = c->data;
    const kops_tensor *x = c->operands;
    const bignum *sums = exact_sums(x + 1, g->kind == DOT_OF_ALL ? x + 2 : NULL, g->axes);
    for (int64_t i = 0; i < size_of(x); i++) expected[i] = exactly(big_rounded(&sums[i], x->dtype));
}

static void expect_statistics(const test_case *c, range *next) {
    const global_call *g = c->data;
    const kops_tensor *x = c->operands + c->outputs;
    const kops_dtype own = is_floating(x->dtype) ? KOPS_F64 : KOPS_I64;
    const terms *groups = terms_of(&(reduction){.inputs = {*x}, .count = 1, .axes = g->axes}, own);
    for (int output = 0; output < c->outputs; output++) {
        const kops_dtype out = c->operands[output].dtype;
        for (const terms *t = groups; t < groups + size_of(c->operands); t++)
            *next++ = g->kind == EXTREMA_OF_ALL ? reduced(extrema[output], out, own, *t)
                      : output                  ? variance_of(out, KOPS_F64, *t, g->ddof)
                                                : reduced(KOPS_MEAN, out, KOPS_F64, *t);
    }
}

void draw_global(G_GNUC_UNUSED kops_math math) {
    global_call g = {.kind = (kind)random_in(SUM_OF_ALL, EXTREMA_OF_ALL)};
    const style st = draw_style();
    const shape s =
        g.kind == EXTREMA_OF_ALL ? random_shape(5, draw_size()) : draw_shape(draw_size());
    g.ddof = one_in(2), g.axes = draw_most_axes(s);

    const int outputs = g.kind == EXTREMA_OF_ALL ? 4 : g.kind == MOMENTS_OF_ALL ? 2 : 1;
    const int inputs = g.kind == DOT_OF_ALL ? 2 : 1;
    kops_tensor x[5], *in = x + outputs;
    for (int i = 0; i < inputs; i++) {
        const kops_dtype dtype = dtype_in(st);
        in[i] = draw_input(st, dtype, i ? draw_part_of(s) : s);
    }
    for (int i = 0; i < outputs; i++) {
        const kops_dtype of_extremum = i % 2 ? KOPS_I64 : in->dtype;
        x[i] = draw_output(st, g.kind == EXTREMA_OF_ALL ? of_extremum : PICK(real_types),
                           groups_of(s, g.axes));
    }
    maybe_overlap(x + random_in(0, outputs - 1), in, inputs);
    range *expected = temporary(outputs * size_of(x), sizeof *expected);
    const test_case c = {
        .label = text("global call %d over axis mask %#x, ddof %g", g.kind, g.axes, g.ddof),
        .operands = x,
        .count = outputs + inputs,
        .outputs = outputs,
        .call = call,
        .expected = expected,
        .data = &g};
    (outputs == 1 ? expect_sums : expect_statistics)(&c, expected);
    run_case(&c);
}
