/* The public calls of single operations and of formulas. */
#include "elementwise/elementwise.h"

#include "elementwise/cpu/short_calls.h"
#include "tensor/place.h"
#include "tile/copy.h"

/* A call's operands while they are checked. */
typedef struct operands {
    const kops_tensor *out, *in[KOPS_MAX_INPUTS];
    int count;
    kops_footprint print;
    unsigned at_risk; /* a bit for each input that writing the output could change */
    int64_t bytes_at_risk;
} operands;

static kops_status check(kops_call *call, operands *x, const char *const *names) {
    const int count = x->count;
    KOPS_TRY(kops_check_output(call, "out", x->out, &x->print));
    x->at_risk = 0, x->bytes_at_risk = 0;
    for (int i = 0; i < count; i++) {
        kops_footprint print;
        KOPS_TRY(kops_check_input(call, names[i], x->in[i], &print));
        KOPS_TRY(kops_check_broadcast(call, names[i], x->in[i], "out", x->out));
        if (!kops_may_overlap(&x->print, &print) || kops_same_view(x->out, x->in[i])) continue;
        int64_t bytes;
        kops_compact_like(x->in[i], x->in[i]->dtype, &bytes);
        x->at_risk |= 1u << i;
        x->bytes_at_risk += kops_min(bytes, KOPS_LARGEST_SPAN / KOPS_MAX_INPUTS);
    }
    KOPS_TRY(kops_place_first(call, "out", x->out));
    for (int i = 0; i < count; i++) KOPS_TRY(kops_place_input(call, names[i], x->in[i]));
    return KOPS_OK;
}

/* The inputs from `first` on have a say. */
static kops_dtype compute_type(const operands *x, int first, bool floating) {
    kops_typing typing = kops_typing_for(x->out->dtype, floating);
    for (int i = first; i < x->count; i++) kops_typing_add(&typing, x->in[i]);
    return kops_compute_type(typing);
}

/* Copies whichever is smaller: the inputs at risk, or the result. A stencil that works in place
 * then costs one copy, however many views it has. */
KOPS_APART kops_status run_apart(kops_call *call, const operands *x, kops_elementwise task) {
    kops_tensor spares[KOPS_MAX_INPUTS];
    if (x->bytes_at_risk / kops_size(x->out->dtype) > x->print.elements) {
        KOPS_TRY(kops_scratch_like(call, spares, x->out, x->out->dtype));
        task.out = spares;
        KOPS_TRY(kops_run_elementwise(call, &task));
        return kops_copy_within(call, x->out, spares);
    }
    const kops_tensor *in[KOPS_MAX_INPUTS];
    memcpy(in, x->in, sizeof in);
    task.in = in;
    for (int i = 0; i < x->count; i++) {
        if (!(x->at_risk >> i & 1)) continue;
        spares[i] = *in[i], in[i] = &spares[i];
        KOPS_TRY(kops_detach(call, &spares[i]));
    }
    return kops_run_elementwise(call, &task);
}

static kops_status run(kops_call *call, operands *x, const kops_expr *expr, kops_operation op,
                       kops_dtype work) {
    if (!x->print.elements) return KOPS_OK;
    const kops_elementwise task = {x->out, x->in, expr, op, work};
    return x->at_risk ? run_apart(call, x, task) : kops_run_elementwise(call, &task);
}

/* ---- Single operations ----------------------------------------------------------------------- */

static kops_status refuse_op(const kops_call *call, kops_op code, int count) {
    const kops_operation op = kops_operation_of(code);
    if (op == KOPS_OPERATIONS)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "op is %d, which is no operation",
                         (int)code);
    const int inputs = kops_facts_of(op).inputs;
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                     "op is KOPS_OP_%s, which takes %d input%s, not %d", kops_operation_name(op),
                     inputs, inputs == 1 ? "" : "s", count);
}

KOPS_APART kops_status operate(kops_call *call, kops_operation op, const kops_tensor *out,
                               const kops_tensor *a, const kops_tensor *b, const kops_tensor *c) {
    operands x = {.out = out, .in = {a, b, c}, .count = kops_facts_of(op).inputs};
    const char *const names[] = {x.count == 1 ? "x" : "a", "b", "c"};
    KOPS_TRY(check(call, &x, names));
    for (int i = 0; i < x.count && kops_has_trait(op, KOPS_BITWISE); i++)
        if (kops_is_floating(x.in[i]->dtype))
            return KOPS_FAIL(call->name, KOPS_ERR_DTYPE,
                             "%s is %s, but KOPS_OP_%s takes only integers", names[i],
                             kops_dtype_name(x.in[i]->dtype), kops_operation_name(op));
    return run(
        call, &x, NULL, op,
        compute_type(&x, kops_has_trait(op, KOPS_CHOOSES), kops_has_trait(op, KOPS_FLOATING)));
}

KOPS_INLINE kops_status either_way(kops_call *call, kops_op code, int count, const kops_tensor *out,
                                   const kops_tensor *a, const kops_tensor *b,
                                   const kops_tensor *c) {
    const kops_operation op = kops_operation_of(code);
    if (op == KOPS_OPERATIONS || kops_facts_of(op).inputs != count)
        return refuse_op(call, code, count);
    const kops_tensor *const in[] = {a, b, c};
    return kops_operation_short(call, op, out, in, count, NULL) ? KOPS_OK
                                                                : operate(call, op, out, a, b, c);
}

kops_status kops_unary(kops_context *ctx, kops_op op, const kops_tensor *out,
                       const kops_tensor *x) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, either_way(&call, op, 1, out, x, NULL, NULL));
}

kops_status kops_binary(kops_context *ctx, kops_op op, const kops_tensor *out, const kops_tensor *a,
                        const kops_tensor *b) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, either_way(&call, op, 2, out, a, b, NULL));
}

kops_status kops_ternary(kops_context *ctx, kops_op op, const kops_tensor *out,
                         const kops_tensor *a, const kops_tensor *b, const kops_tensor *c) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, either_way(&call, op, 3, out, a, b, c));
}

kops_status kops_mul(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, either_way(&call, KOPS_OP_MUL, 2, out, a, b, NULL));
}

KOPS_APART kops_status add_scaled(kops_call *call, const kops_tensor *out, const kops_tensor *a,
                                  const kops_tensor *b, double alpha) {
    operands x = {.out = out, .in = {b, a}, .count = 2};
    KOPS_TRY(check(call, &x, (const char *[]){"b", "a"}));
    const kops_dtype work = compute_type(&x, 0, !kops_is_whole(alpha));
    kops_value value = kops_value_of(work, alpha);
    const kops_tensor factor = {.data = &value, .dtype = work};
    x.in[0] = &factor, x.in[1] = b, x.in[2] = a, x.count = 3, x.at_risk <<= 1;
    return run(call, &x, NULL, KOPS_DO_FMA, work);
}

/* An alpha of 1 or -1 gives the same bits without the multiply, which is slow for integers. */
KOPS_INLINE kops_status add(kops_call *call, const kops_tensor *out, const kops_tensor *a,
                            const kops_tensor *b, double alpha) {
    if (alpha == 1) return either_way(call, KOPS_OP_ADD, 2, out, a, b, NULL);
    if (alpha == -1) return either_way(call, KOPS_OP_SUB, 2, out, a, b, NULL);
    const kops_tensor *const in[] = {NULL, b, a};
    return kops_operation_short(call, KOPS_DO_FMA, out, in, 3, &alpha)
               ? KOPS_OK
               : add_scaled(call, out, a, b, alpha);
}

kops_status kops_add(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, double alpha) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, add(&call, out, a, b, alpha));
}

/* ---- Formulas -------------------------------------------------------------------------------- */

KOPS_APART kops_status evaluate(kops_call *call, const kops_expr *expr, const kops_tensor *out,
                                const kops_tensor *inputs, int count) {
    KOPS_TRY(kops_expr_check_count(call, expr, inputs, count));
    operands x = {.out = out, .count = count};
    const char *names[KOPS_MAX_INPUTS] = {0};
    for (int i = 0; i < count; i++) x.in[i] = &inputs[i], names[i] = kops_expr_input_name(i);
    KOPS_TRY(check(call, &x, names));
    const kops_dtype work = compute_type(&x, 0, expr->floating);
    KOPS_TRY(kops_expr_prepare(call, &expr, x.in, work, x.print.elements));
    return run(call, &x, expr, KOPS_OPERATIONS, work);
}

kops_status kops_expr_eval(kops_context *ctx, const kops_expr *expr, const kops_tensor *out,
                           const kops_tensor *inputs, int count) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const bool done = kops_formula_short(&call, expr, out, inputs, count);
    return kops_call_end(&call, done ? KOPS_OK : evaluate(&call, expr, out, inputs, count));
}
