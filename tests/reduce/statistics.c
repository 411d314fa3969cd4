/* Runs the reductions with two results as cases, against the oracle. */
#include "tests/reduce/statistics.h"

static kops_status call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    const request *q = c->data;
    const kops_tensor *x = placed + c->outputs;
    const kops_tensor *first = q->wanted & FIRST ? placed : NULL;
    const kops_tensor *second = q->wanted & SECOND ? x - 1 : NULL;
    if (q->form == MINMAX) return kops_minmax(ctx, first, second, x, q->axes);
    return (q->form == MOMENTS ? kops_moments : kops_nan_moments)(ctx, first, second, x, q->axes,
                                                                  q->ddof);
}

static range result_of(request q, int result, kops_dtype out, kops_dtype compute, terms t) {
    if (q.form == MINMAX) return reduced(result == FIRST ? KOPS_MIN : KOPS_MAX, out, compute, t);
    return result == FIRST ? reduced(KOPS_MEAN, out, compute, t)
                           : variance_of(out, compute, t, q.ddof);
}

void check_statistics_into(request q, const kops_tensor *out, kops_tensor x, axis_mask axes) {
    const int outputs = q.wanted == BOTH ? 2 : 1;
    const reduction r = {.out = *out, .inputs = {x}, .count = 1, .axes = axes};
    kops_tensor operands[] = {out[0], out[outputs - 1], x};
    operands[outputs] = x;
    const kops_dtype compute = compute_type(operands, outputs + 1, outputs, q.form != MINMAX);
    terms *groups = terms_of(&r, compute);
    const int64_t count = size_of(&r.out);
    for (int64_t i = 0; i < count && q.form == NAN_MOMENTS; i++) groups[i] = without_nan(groups[i]);

    range *expected = temporary(2 * count, sizeof *expected), *next = expected;
    for (int result = FIRST; result <= SECOND; result++)
        for (int64_t i = 0; i < count && (q.wanted & result); i++)
            *next++ = result_of(q, result, out[result == SECOND && outputs == 2].dtype, compute,
                                groups[i]);
    q.axes = spell_axes(axes, x.ndim);
    run_case(&(test_case){.label = text("form %d, results %d, ddof %g, axis mask %#x", (int)q.form,
                                        q.wanted, q.ddof, axes),
                          .operands = operands,
                          .count = outputs + 1,
                          .outputs = outputs,
                          .call = call,
                          .expected = expected,
                          .data = &q,
                          .math = q.math});
}

void check_statistics(request q, kops_dtype out, kops_tensor x, axis_mask axes) {
    const kops_tensor first = sum_of(out, x, axes).out, second = sum_of(out, x, axes).out;
    check_statistics_into(q, (kops_tensor[]){first, second}, x, axes);
}
