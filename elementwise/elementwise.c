/* The public calls that copy, add and multiply. */
#include "elementwise/elementwise.h"

#include "elementwise/cpu/short_calls.h"
#include "tensor/place.h"
#include "tile/copy.h"

/* An input. If writing the output could change it, it moves to the spare. */
typedef struct input {
    const kops_tensor *x;
    kops_footprint print;
    kops_tensor spare;
} input;

static kops_status check(const kops_call *call, input *in, const char *name, const kops_tensor *x,
                         const kops_tensor *out) {
    in->x = x;
    KOPS_TRY(kops_check_input(call, name, x, &in->print));
    return kops_check_broadcast(call, name, x, "out", out);
}

static kops_status keep_apart(kops_call *call, input *in, const kops_tensor *out,
                              const kops_footprint *print) {
    if (!kops_may_overlap(print, &in->print) || kops_same_view(out, in->x)) return KOPS_OK;
    in->spare = *in->x, in->x = &in->spare;
    return kops_detach(call, &in->spare);
}

static kops_status copy_across(kops_call *call, const kops_tensor *out, const kops_tensor *x,
                               int64_t elements) {
    const bool to_host = out->device == KOPS_HOST;
    KOPS_TRY(to_host ? kops_place_first(call, "x", x) : kops_place_first(call, "out", out));
    if (KOPS_ON_GPU(call) && !to_host && x->device != KOPS_HOST)
        KOPS_TRY(kops_gpu_check_memory(call, "x", x));
    return KOPS_ON_GPU(call) && elements ? kops_copy_across(call, out, x) : KOPS_OK;
}

KOPS_APART kops_status copy(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    kops_footprint print;
    input in;
    KOPS_TRY(kops_check_output(call, "out", out, &print));
    KOPS_TRY(check(call, &in, "x", x, out));
    if (x->device != out->device && !kops_is_scalar(x))
        return copy_across(call, out, x, print.elements);
    KOPS_TRY(kops_place_first(call, "out", out));
    KOPS_TRY(kops_place_input(call, "x", x));
    KOPS_TRY(keep_apart(call, &in, out, &print));
    return kops_copy_within(call, out, in.x);
}

KOPS_APART kops_status binary(kops_call *call, kops_binary_op op, const kops_tensor *out,
                              const kops_tensor *a, const kops_tensor *b, double alpha) {
    kops_footprint print;
    input in[2];
    KOPS_TRY(kops_check_output(call, "out", out, &print));
    KOPS_TRY(check(call, &in[0], "a", a, out));
    KOPS_TRY(check(call, &in[1], "b", b, out));
    KOPS_TRY(kops_place_first(call, "out", out));
    KOPS_TRY(kops_place_input(call, "a", a));
    KOPS_TRY(kops_place_input(call, "b", b));
    if (!print.elements) return KOPS_OK;
    for (int i = 0; i < 2; i++) KOPS_TRY(keep_apart(call, &in[i], out, &print));

    kops_typing typing = kops_typing_for(out->dtype, !kops_is_whole(alpha));
    kops_typing_add(&typing, a);
    kops_typing_add(&typing, b);
    const kops_dtype work = kops_compute_type(typing);
    const kops_elementwise task = {out, {in[0].x, in[1].x}, op, work, kops_value_of(work, alpha)};
    return kops_run_elementwise(call, &task);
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
