/* The oracle for elementwise calls. */
#include "tests/elementwise/request.h"

const request each_kernel[] = {{.verb = COPY},
                               {.verb = ADD, .alpha = 1},
                               {.verb = ADD, .alpha = -1},
                               {.verb = ADD, .alpha = 3},
                               {.verb = MUL}};
const kops_dtype each_width[] = {KOPS_U8, KOPS_F16, KOPS_F32, KOPS_F64};

static kops_status call(kops_context *ctx, const kops_tensor *x, const test_case *c) {
    const request *r = c->data;
    if (r->verb == COPY) return kops_copy(ctx, x, x + 1);
    return r->verb == ADD ? kops_add(ctx, x, x + 1, x + 2, r->alpha)
                          : kops_mul(ctx, x, x + 1, x + 2);
}

static range expect(const test_case *c, int output, int64_t index) {
    const request *r = c->data;
    const kops_dtype to = c->operands[output].dtype;
    const shape s = shape_of(&r->out);
    const real a = get_broadcast(&r->a, &s, index);
    if (r->verb == COPY) return stored(to, r->a.dtype, a);

    const real b = get_broadcast(&r->b, &s, index);
    const kops_dtype work = compute_type(c->operands, 3, 1, r->verb == ADD && !is_whole(r->alpha));
    /* Adding -0 changes no product, not even a zero's sign. */
    return stored(to, work, r->verb == ADD ? fused(work, a, r->alpha, b) : fused(work, -0.0, a, b));
}

void check_request(request r) {
    static const char *const labels[] = {[COPY] = "copy", [MUL] = "mul"};
    run_case(&(test_case){.label = r.verb == ADD ? text("add with alpha %.17g", r.alpha)
                                                 : labels[r.verb],
                          .operands = (kops_tensor[]){r.out, r.a, r.b},
                          .count = r.verb == COPY ? 2 : 3,
                          .outputs = 1,
                          .call = call,
                          .expect = r.expected ? NULL : expect,
                          .expected = r.expected,
                          .data = &r,
                          .math = r.math,
                          .configure = r.small_caches ? shrink_caches : NULL});
}

request with_operands(request r, kops_dtype dtype, shape s, layout out, layout a, layout b) {
    r.out = array(dtype, s, out);
    r.a = random_array(dtype, s, a, WILD);
    if (r.verb != COPY) r.b = random_array(dtype, s, b, WILD);
    return r;
}
