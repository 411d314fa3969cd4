/* Data, oracles and cases for exact and reproducible results. */
#include "tests/reduce/exactness.h"

kops_tensor scattered(kops_dtype dtype, shape s, layout l, int least, int most) {
    const kops_tensor x = array(dtype, s, l);
    for (int64_t i = 0, count = size_of(&x); i < count; i++) {
        const double size = 1 + (double)(random_bits() >> 12) * 0x1p-52;
        set(&x, i, ldexp(one_in(2) ? size : -size, (int)random_in(least, most)));
    }
    return x;
}

const bignum *exact_sums(const kops_tensor *a, const kops_tensor *b, axis_mask axes) {
    const shape s = shape_of(a), groups = groups_of(s, axes);
    bignum *sums = temporary(elements_in(groups), sizeof *sums);
    for (int64_t i = 0, count = elements_in(s); i < count; i++)
        big_add_product(&sums[broadcast_index(&groups, &s, i)], get(a, i),
                        b ? get_broadcast(b, &s, i) : 1);
    return sums;
}

static kops_status call(kops_context *ctx, const fixed_call *c, const kops_tensor *operands) {
    const kops_tensor *in = operands + results_of(c);
    const kops_axes axes = spell_axes(c->axes, c->a.ndim);
    if (c->kind == DOT) return kops_dot(ctx, operands, in, in + 1, axes);
    if (c->kind != REDUCE)
        return (c->kind == MOMENTS ? kops_moments : kops_nan_moments)(ctx, operands, operands + 1,
                                                                      in, axes, c->ddof);
    if (!c->formula) return kops_reduce(ctx, c->op, operands, in, axes);
    kops_expr *expr;
    SUCCEEDS(kops_expr_create(&expr, "a, b", c->formula));
    const kops_status status = kops_expr_reduce(ctx, c->op, expr, operands, in, 2, axes);
    kops_expr_destroy(expr);
    return status;
}

static kops_status call_case(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    return call(ctx, c->data, placed);
}

static int list_operands(const fixed_call *c, kops_dtype out, kops_tensor *operands) {
    int count = 0;
    while (count < results_of(c))
        operands[count++] = array(out, groups_of(shape_of(&c->a), c->axes), random_output_layout());
    operands[count++] = c->a;
    if (c->b.dtype) operands[count++] = c->b;
    return count;
}

void check_bits(fixed_call c, kops_dtype out, const real *expected) {
    kops_tensor operands[3];
    const int count = list_operands(&c, out, operands);
    const int64_t values = results_of(&c) * size_of(operands);
    range *ranges = temporary(values, sizeof *ranges);
    for (int64_t i = 0; i < values; i++) ranges[i] = exactly(expected[i]);
    run_case(&(test_case){.label = text("call %d, op %d, formula %s, axes %#x", c.kind, c.op,
                                        c.formula ? c.formula : "none", c.axes),
                          .operands = operands,
                          .count = count,
                          .outputs = results_of(&c),
                          .call = call_case,
                          .expected = ranges,
                          .data = &c,
                          .math = KOPS_MATH_REPRODUCIBLE});
}

void check_exact(kops_dtype out, kops_dtype work, kops_tensor a, const kops_tensor *b,
                 axis_mask axes) {
    const bignum *sums = exact_sums(&a, b, axes);
    const int64_t count = elements_in(groups_of(shape_of(&a), axes));
    real *expected = temporary(count, sizeof *expected);
    for (int64_t i = 0; i < count; i++) expected[i] = rounded(out, big_rounded(&sums[i], work));
    fixed_call c = {.kind = b ? DOT : REDUCE, .op = KOPS_SUM, .a = a, .axes = axes};
    if (b) c.b = *b;
    check_bits(c, out, expected);
}

void compute_alone(fixed_call c, kops_dtype out, real *results) {
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_isa(ctx, "portable"));
    SUCCEEDS(kops_set_threads(ctx, 1));
    SUCCEEDS(kops_set_math(ctx, KOPS_MATH_REPRODUCIBLE));
    double values[2];
    kops_tensor operands[] = {kops_scalar(&values[0], out), kops_scalar(&values[1], out), c.b};
    operands[results_of(&c)] = c.a;
    SUCCEEDS(call(ctx, &c, operands));
    for (int i = 0; i < results_of(&c); i++) results[i] = load(out, &values[i]);
    kops_context_destroy(ctx);
}

static kops_status add_case(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    const kops_axes axes = spell_axes(*(const axis_mask *)c->data, placed[1].ndim);
    if (c->count == 2) return kops_exact_add(ctx, placed->data, placed->shape[0], placed + 1, axes);
    return kops_exact_add_dot(ctx, placed->data, placed->shape[0], placed + 1, placed + 2, axes);
}

void check_words(kops_tensor a, const kops_tensor *b, axis_mask axes) {
    const int64_t count = elements_in(groups_of(shape_of(&a), axes));
    const bignum *sums = exact_sums(&a, b, axes);
    const kops_tensor operands[] = {array(KOPS_I64, SHAPE(count, KOPS_EXACT_WORDS), DENSE), a,
                                    b ? *b : a};
    range *expected = temporary(count * KOPS_EXACT_WORDS, sizeof *expected);
    for (int64_t i = 0; i < count; i++) {
        const real earlier = one_in(2) ? 0 : random_real(-9, 9);
        bignum before = {0}, after = sums[i];
        big_add_product(&before, earlier, 1);
        big_add_product(&after, earlier, 1);
        ((kops_exact *)operands->data)[i] = big_total(&before);
        const kops_exact total = big_total(&after);
        for (int j = 0; j < KOPS_EXACT_WORDS; j++)
            expected[i * KOPS_EXACT_WORDS + j] = exactly((real)total.words[j]);
    }
    run_case(&(test_case){.label = text("exact totals over axes %#x", axes),
                          .operands = operands,
                          .count = b ? 3 : 2,
                          .outputs = 1,
                          .sites = (const site[]){ON_THE_HOST, ON_THE_GPU, ON_THE_GPU},
                          .call = add_case,
                          .expected = expected,
                          .data = &axes});
    release_all();
}

static int leave_as_is(G_GNUC_UNUSED void *link, G_GNUC_UNUSED kops_merge how,
                       G_GNUC_UNUSED int64_t *words, G_GNUC_UNUSED int count) {
    return 0;
}

const kops_team team_of_one = {.merge = leave_as_is};
