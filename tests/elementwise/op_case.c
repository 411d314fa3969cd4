/* Joins an operation's meaning to the rules of dtypes and broadcasting. */
#include "tests/elementwise/op_case.h"

#include "tests/elementwise/functions.h"

static kops_status call(kops_context *ctx, const kops_tensor *x, const test_case *c) {
    return call_op(ctx, ((const meaning *)c->data)->op, x);
}

static range expect(const test_case *c, int output, int64_t index) {
    const kops_op op = ((const meaning *)c->data)->op;
    const kops_tensor *out = &c->operands[output];
    const bool chooses = op == KOPS_OP_WHERE;
    const kops_dtype work = chooses
                                ? compute_type((kops_tensor[]){*out, out[2], out[3]}, 3, 1, false)
                                : compute_type(out, c->count, 1, is_always_floating(op));
    const shape s = shape_of(out);
    real x[3] = {0};
    for (int i = 0; i < inputs_of(op); i++) {
        x[i] = get_broadcast(out + 1 + i, &s, index);
        if (work != KOPS_I64 && !(chooses && i == 0)) x[i] = rounded(work, x[i]);
    }
    if (!is_exact(op, work)) return allowed_for(op, out->dtype, work, x);
    return stored(out->dtype, work, result_of(op, work, x));
}

test_case case_of(const meaning *m, const kops_tensor *x) {
    return (test_case){.label = m->name,
                       .operands = x,
                       .count = 1 + inputs_of(m->op),
                       .outputs = 1,
                       .call = call,
                       .expect = expect,
                       .data = m};
}
