/* Works out a reduction's terms, one at a time, and runs it as a case. */
#include "tests/reduce/reduction.h"

#include "tests/reduce/interpreter.h"

static shape broadcast_shape(const reduction *r) {
    shape s = RANK_0;
    for (int i = 0; i < r->count; i++) s.ndim = MAX(s.ndim, r->inputs[i].ndim);
    for (int axis = 0; axis < s.ndim; axis++) s.extent[axis] = 1;
    for (const kops_tensor *x = r->inputs; x < r->inputs + r->count; x++)
        for (int own = 0; own < x->ndim; own++)
            if (x->shape[own] != 1) s.extent[s.ndim - x->ndim + own] = x->shape[own];
    return s;
}

reduction formula_of(kops_dtype out, kops_reduction op, const char *formula,
                     const kops_tensor *inputs, int count, axis_mask axes) {
    reduction r = {.op = op, .formula = formula, .count = count, .axes = axes};
    for (int i = 0; i < count; i++) r.inputs[i] = inputs[i];
    const shape groups = groups_of(broadcast_shape(&r), axes);
    shape dropped = RANK_0;
    for (int i = 0; i < groups.ndim; i++)
        if (!(axes & AXIS(i))) dropped.extent[dropped.ndim++] = groups.extent[i];
    r.out = array(out, one_in(2) ? groups : dropped, random_output_layout());
    return r;
}

reduction reduction_of(kops_dtype out, kops_reduction op, kops_tensor x, axis_mask axes) {
    return formula_of(out, op, NULL, &x, 1, axes);
}

reduction sum_of(kops_dtype out, kops_tensor x, axis_mask axes) {
    return reduction_of(out, KOPS_SUM, x, axes);
}

reduction mean_of(kops_dtype out, kops_tensor x, axis_mask axes) {
    return reduction_of(out, KOPS_MEAN, x, axes);
}

reduction dot_of(kops_dtype out, kops_tensor a, kops_tensor b, axis_mask axes) {
    return formula_of(out, KOPS_SUM, NULL, (kops_tensor[]){a, b}, 2, axes);
}

/* The output, and then the inputs. */
static const kops_tensor *operands_of(const reduction *r) {
    kops_tensor *operands = temporary(1 + r->count, sizeof *operands);
    operands[0] = r->out;
    for (int i = 0; i < r->count; i++) operands[1 + i] = r->inputs[i];
    return operands;
}

/* ---- The oracle ---- */

static real term_at(const reduction *r, const node *formula, kops_dtype compute, const shape *s,
                    int64_t index) {
    real x[MOST_INPUTS];
    x[0] = x[1] = 1;
    for (int i = 0; i < r->count; i++)
        x[i] = rounded(compute, get_broadcast(&r->inputs[i], s, index));
    if (formula) return evaluate(formula, compute, x);
    return compute == KOPS_I64 ? fused(compute, 0, x[0], x[1]) : x[0] * x[1];
}

terms *terms_of(const reduction *r, kops_dtype compute) {
    const node *formula = r->formula ? parse(r->formula) : NULL;
    const shape s = broadcast_shape(r), kept = groups_of(s, r->axes);
    const int64_t count = elements_in(s), outputs = elements_in(kept);
    terms *groups = temporary(outputs, sizeof *groups);
    real *all = temporary(count, sizeof *all);
    for (int64_t i = 0; i < outputs; i++) groups[i].at = all + i * (count / outputs);
    for (int64_t i = 0; i < count; i++) {
        terms *g = &groups[broadcast_index(&kept, &s, i)];
        g->at[g->count++] = term_at(r, formula, compute, &s, i);
    }
    return groups;
}

static const range *oracle(const reduction *r) {
    const bool floating =
        is_floating_reduction(r->op) || (r->formula && parse(r->formula)->floating);
    const kops_dtype compute = compute_type(operands_of(r), 1 + r->count, 1, floating);
    const terms *groups = terms_of(r, compute);
    range *expected = temporary(size_of(&r->out), sizeof *expected);
    for (int64_t i = 0; i < size_of(&r->out); i++)
        expected[i] = reduced(r->op, r->out.dtype, compute, groups[i]);
    return expected;
}

/* ---- The call ---- */

typedef struct arguments {
    kops_reduction op;
    kops_expr *expr;
    kops_axes axes;
} arguments;

static kops_status call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    const arguments *a = c->data;
    if (a->expr)
        return kops_expr_reduce(ctx, a->op, a->expr, placed, placed + 1, c->count - 1, a->axes);
    if (c->count == 3) return kops_dot(ctx, placed, placed + 1, placed + 2, a->axes);
    return kops_reduce(ctx, a->op, placed, placed + 1, a->axes);
}

static const char *input_names(int count) {
    const char *names = "";
    for (int i = 0; i < count; i++) names = text("%s%s%c", names, i ? ", " : "", 'a' + i);
    return names;
}

void check_against(reduction r, const range *expected) {
    arguments a = {.op = r.op, .axes = spell_axes(r.axes, broadcast_shape(&r).ndim)};
    if (r.formula) SUCCEEDS(kops_expr_create(&a.expr, input_names(r.count), r.formula));
    run_case(&(test_case){.label = text("reduction %d of %s over axis mask %#x", (int)r.op,
                                        r.formula ? r.formula : "the inputs", r.axes),
                          .operands = operands_of(&r),
                          .count = 1 + r.count,
                          .outputs = 1,
                          .call = call,
                          .expected = expected,
                          .data = &a,
                          .math = r.math,
                          .best_path_only = r.best_path_only});
    kops_expr_destroy(a.expr);
}

void check_all_are(reduction r, range expected) {
    range *all = temporary(size_of(&r.out), sizeof *all);
    for (int64_t i = 0; i < size_of(&r.out); i++) all[i] = expected;
    check_against(r, all);
}

void check(reduction r) {
    if (!g_test_failed()) check_against(r, oracle(&r));
}

void check_sum_and_mean(kops_dtype out, kops_tensor x, axis_mask axes) {
    check(sum_of(out, x, axes));
    check(mean_of(out, x, axes));
}
