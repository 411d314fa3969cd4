/* The public calls that copy, add and multiply. */
#include "elementwise/elementwise.h"

#include "elementwise/cpu/short_calls.h"
#include "tile/map.h"

/* Checks one input against the output. If writing that could change it, it moves to `spare`. */
static kops_status admit(kops_call *call, kops_elementwise *task, const kops_footprint *out,
                         const char *name, const kops_tensor *x, kops_tensor *spare) {
    kops_footprint print;
    KOPS_TRY(kops_check_input(call, name, x, &print));
    KOPS_TRY(kops_check_broadcast(call, name, x, "out", task->out));
    if (kops_may_overlap(out, &print) && !kops_same_view(task->out, x)) {
        *spare = *x;
        KOPS_TRY(kops_detach(call, spare));
        x = spare;
    }
    task->in[task->count++] = x;
    return KOPS_OK;
}

KOPS_APART kops_status copy(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    kops_elementwise task = {.out = out};
    kops_footprint print;
    kops_tensor spare;
    KOPS_TRY(kops_check_output(call, "out", out, &print));
    KOPS_TRY(admit(call, &task, &print, "x", x, &spare));
    return print.elements ? kops_elementwise_cpu(call, &task) : KOPS_OK;
}

KOPS_APART kops_status binary(kops_call *call, kops_binary_op op, const kops_tensor *out,
                              const kops_tensor *a, const kops_tensor *b, double alpha) {
    kops_elementwise task = {.out = out};
    kops_footprint print;
    kops_tensor spares[2];
    KOPS_TRY(kops_check_output(call, "out", out, &print));
    KOPS_TRY(admit(call, &task, &print, "a", a, &spares[0]));
    KOPS_TRY(admit(call, &task, &print, "b", b, &spares[1]));

    const bool scaled = op == KOPS_BINARY_ADD_SCALED;

    kops_typing typing = kops_typing_for(out->dtype, scaled && !kops_is_whole(alpha));
    kops_typing_add(&typing, a);
    kops_typing_add(&typing, b);
    task.op = op;
    task.work = kops_compute_type(typing);
    if (scaled) task.alpha = kops_value_of(task.work, alpha);
    return print.elements ? kops_elementwise_cpu(call, &task) : KOPS_OK;
}

kops_status kops_copy(kops_context *ctx, const kops_tensor *out, const kops_tensor *x) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, kops_copy_short(&call, out, x) ? KOPS_OK : copy(&call, out, x));
}

KOPS_INLINE kops_status either_way(kops_call *call, kops_binary_op op, const kops_tensor *out,
                                   const kops_tensor *a, const kops_tensor *b, double alpha) {
    return kops_binary_short(call, op, out, a, b, alpha) ? KOPS_OK
                                                         : binary(call, op, out, a, b, alpha);
}

/* An alpha of 1 or -1 gives the same bits without the multiply, which is slow for integers. */
static kops_binary_op addition_for(double alpha) {
    if (alpha == 1) return KOPS_BINARY_ADD;
    return alpha == -1 ? KOPS_BINARY_SUB : KOPS_BINARY_ADD_SCALED;
}

kops_status kops_add(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, double alpha) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, either_way(&call, addition_for(alpha), out, a, b, alpha));
}

kops_status kops_mul(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, either_way(&call, KOPS_BINARY_MUL, out, a, b, 1));
}
