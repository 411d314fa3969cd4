/* The public calls that copy, add and multiply. */
#include "elementwise/elementwise.h"

#include "tile/map.h"

/* Checks one input against the output. If writing that could change it, it moves to `spare`. */
KOPS_INLINE kops_status admit(kops_call *call, kops_elementwise *task, const kops_footprint *out,
                              const char *name, const kops_tensor *x, kops_tensor *spare) {
    kops_footprint print;
    KOPS_TRY(kops_check_input(call, name, x, &print));
    if (x->ndim && !(print.dense && kops_same_shape(x, task->out))) {
        KOPS_TRY(kops_check_broadcast(call, name, x, "out", task->out));
        task->dense = false;
    }
    if (kops_may_overlap(out, &print) && !kops_same_view(task->out, x)) {
        *spare = *x;
        KOPS_TRY(kops_detach(call, spare));
        x = spare;
    }
    task->in[task->count++] = x;
    return KOPS_OK;
}

KOPS_INLINE kops_status start(const kops_call *call, kops_elementwise *task, const kops_tensor *out,
                              kops_footprint *print) {
    KOPS_TRY(kops_check_output(call, "out", out, print));
    *task = (kops_elementwise){.out = out, .elements = print->elements, .dense = print->dense};
    return KOPS_OK;
}

static kops_status copy(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    kops_elementwise task;
    kops_footprint print;
    kops_tensor spare;
    KOPS_TRY(start(call, &task, out, &print));
    KOPS_TRY(admit(call, &task, &print, "x", x, &spare));
    return task.elements ? kops_elementwise_cpu(call, &task) : KOPS_OK;
}

static kops_status binary(kops_call *call, kops_binary_op op, const kops_tensor *out,
                          const kops_tensor *a, const kops_tensor *b, double alpha) {
    kops_elementwise task;
    kops_footprint print;
    kops_tensor spares[2];
    KOPS_TRY(start(call, &task, out, &print));
    KOPS_TRY(admit(call, &task, &print, "a", a, &spares[0]));
    KOPS_TRY(admit(call, &task, &print, "b", b, &spares[1]));

    /* These give the same bits as the fused form, and spare integers a multiply. */
    if (op == KOPS_BINARY_ADD_SCALED && alpha == 1) op = KOPS_BINARY_ADD;
    if (op == KOPS_BINARY_ADD_SCALED && alpha == -1) op = KOPS_BINARY_SUB;
    const bool scaled = op == KOPS_BINARY_ADD_SCALED;

    kops_typing typing = kops_typing_for(out->dtype, scaled && !kops_is_whole(alpha));
    kops_typing_add(&typing, a);
    kops_typing_add(&typing, b);
    task.op = op;
    task.work = kops_compute_type(typing);
    if (scaled) task.alpha = kops_value_of(task.work, alpha);
    return task.elements ? kops_elementwise_cpu(call, &task) : KOPS_OK;
}

kops_status kops_copy(kops_context *ctx, const kops_tensor *out, const kops_tensor *x) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, copy(&call, out, x));
}

kops_status kops_add(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b, double alpha) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, binary(&call, KOPS_BINARY_ADD_SCALED, out, a, b, alpha));
}

kops_status kops_mul(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                     const kops_tensor *b) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, binary(&call, KOPS_BINARY_MUL, out, a, b, 1));
}
