/* Works out what a reduction may give, one term at a time, and runs it as a case. */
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

reduction sum_of(kops_dtype out, kops_tensor x, axis_mask axes) {
    return formula_of(out, KOPS_SUM, NULL, &x, 1, axes);
}

reduction mean_of(kops_dtype out, kops_tensor x, axis_mask axes) {
    return formula_of(out, KOPS_MEAN, NULL, &x, 1, axes);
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

typedef struct group {
    total terms;
    real magnitude;
    uint64_t wrapped;
    int64_t count;
} group;

static real term_at(const reduction *r, const node *formula, kops_dtype compute, const shape *s,
                    int64_t index) {
    real x[MOST_INPUTS];
    x[0] = x[1] = 1;
    for (int i = 0; i < r->count; i++)
        x[i] = rounded(compute, get_broadcast(&r->inputs[i], s, index));
    if (formula) return evaluate(formula, compute, x);
    return compute == KOPS_I64 ? fused(compute, 0, x[0], x[1]) : x[0] * x[1];
}

range within_bound(kops_dtype out, kops_dtype compute, real value, real magnitude) {
    return stored_within(out, value, 4 * epsilon_of(compute) * magnitude);
}

static range result_of(const reduction *r, kops_dtype compute, const group *g) {
    const kops_dtype out = r->out.dtype;
    if (compute == KOPS_I64) return stored(out, compute, (int64_t)g->wrapped);
    if (r->op == KOPS_SUM) return within_bound(out, compute, value_of(g->terms), g->magnitude);

    const real mean = g->count ? value_of(g->terms) / g->count : NAN;
    const range allowed = within_bound(out, compute, mean, g->magnitude / MAX(g->count, 1));
    if (out != compute || !isfinite(mean)) return allowed;
    /* The bound may reach past the largest value, but a mean of finite terms fits. */
    return (range){MAX(allowed.least, least_of(out)), MIN(allowed.most, most_of(out))};
}

static const range *oracle(const reduction *r) {
    const node *formula = r->formula ? parse(r->formula) : NULL;
    const bool floating = r->op == KOPS_MEAN || (formula && formula->floating);
    const kops_dtype compute = compute_type(operands_of(r), 1 + r->count, 1, floating);
    const shape s = broadcast_shape(r), kept = groups_of(s, r->axes);

    group *groups = temporary(elements_in(kept), sizeof *groups);
    for (int64_t i = 0, count = elements_in(s); i < count; i++) {
        const real term = term_at(r, formula, compute, &s, i);
        group *g = &groups[broadcast_index(&kept, &s, i)];
        g->count++;
        if (compute == KOPS_I64) {
            g->wrapped += (uint64_t)(int64_t)term;
        } else {
            add_term(&g->terms, term);
            g->magnitude += fabsl(term);
        }
    }
    range *expected = temporary(elements_in(kept), sizeof *expected);
    for (int64_t i = 0; i < elements_in(kept); i++) expected[i] = result_of(r, compute, &groups[i]);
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
    run_case(&(test_case){.label = text("%s of %s over axis mask %#x",
                                        r.op == KOPS_MEAN ? "mean" : "sum",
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
