/* The short way of elementwise calls: straight from the door to a kernel. Each function says
 * whether it did the call. */
#ifndef KOPS_ELEMENTWISE_CPU_SHORT_CALLS_H
#define KOPS_ELEMENTWISE_CPU_SHORT_CALLS_H

#include "elementwise/cpu/kernels.h"
#include "tensor/short_way.h"
#include "tile/map.h"

KOPS_INLINE bool kops_copy_short(const kops_call *call, const kops_tensor *out,
                                 const kops_tensor *x) {
    const int64_t length = kops_short_length(call, out, KOPS_UNPLANNED_ELEMENTS);
    if (!length || !kops_is_twin(x, out) || !kops_twin_is_safe(x, out, length)) return false;
    const kops_map_args args = {.out.data = out->data,
                                .in[0].data = x->data,
                                .rows = 1,
                                .cols = length,
                                .parameter.i64 = x->dtype};
    return kops_map_row(call, kops_convert_kernels_for(call->ctx->isa)->to[out->dtype], &args,
                        out->dtype, x->dtype);
}

/* Takes an array like out, or a scalar that leaves the compute type as out's dtype has it. */
KOPS_INLINE bool kops_short_input(kops_isa isa, const kops_tensor *out, int64_t length,
                                  const kops_tensor *x, kops_value *scalar, kops_panel *panel) {
    if (kops_is_twin(x, out) && x->dtype == out->dtype) {
        *panel = (kops_panel){.data = x->data};
        return kops_twin_is_safe(x, out, length);
    }
    if (!kops_is_host_scalar(x) || kops_is_floating(x->dtype) > kops_is_floating(out->dtype))
        return false;
    kops_convert(isa, kops_lane_type(out->dtype), scalar, x->dtype, x->data, 1);
    *panel = (kops_panel){.data = (char *)scalar, .splat = true};
    return true;
}

KOPS_INLINE bool kops_binary_short(const kops_call *call, kops_binary_op op, const kops_tensor *out,
                                   const kops_tensor *a, const kops_tensor *b, double alpha) {
    const kops_isa isa = call->ctx->isa;
    kops_value scalars[KOPS_MAP_INPUTS];
    kops_map_args args;
    args.cols = kops_short_length(call, out, KOPS_UNPLANNED_ELEMENTS);
    if (!args.cols || out->dtype == KOPS_BOOL ||
        !kops_short_input(isa, out, args.cols, a, &scalars[0], &args.in[0]) ||
        !kops_short_input(isa, out, args.cols, b, &scalars[1], &args.in[1]) ||
        (args.in[0].splat && args.in[1].splat))
        return false;

    const bool floating = kops_is_floating(out->dtype);
    if (op == KOPS_BINARY_ADD_SCALED) {
        if (!floating && !kops_is_whole(alpha)) return false;
        args.parameter = kops_value_of(floating ? kops_lane_type(out->dtype) : KOPS_I64, alpha);
    }
    args.out = (kops_panel){.data = out->data}, args.rows = 1, args.stream = false;
    return kops_map_row(call, kops_binary_kernels_for(isa)->run[op][out->dtype], &args, out->dtype,
                        out->dtype);
}

#endif
