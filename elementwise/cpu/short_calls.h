/* The short way of operations and formulas: straight from the door to a kernel. Each function says
 * whether it did the call. */
#ifndef KOPS_ELEMENTWISE_CPU_SHORT_CALLS_H
#define KOPS_ELEMENTWISE_CPU_SHORT_CALLS_H

#include "elementwise/cpu/interpreter.h"
#include "elementwise/cpu/kernels.h"
#include "tensor/short_way.h"

/* Takes an array like out, of the dtype that the kernel reads. */
KOPS_INLINE bool kops_short_array(const kops_tensor *out, int64_t length, const kops_tensor *x,
                                  kops_dtype stored, kops_panel *panel) {
    if (!kops_is_twin(x, out) || x->dtype != stored) return false;
    *panel = (kops_panel){.data = x->data};
    return kops_twin_is_safe(x, out, length);
}

/* Takes a scalar that leaves the compute type as `stored` has it, and that loses nothing which
 * matters in such lanes. */
KOPS_INLINE bool kops_short_scalar(kops_isa isa, const kops_tensor *x, kops_dtype stored,
                                   bool wraps, kops_value *value, kops_panel *panel) {
    if (!kops_is_host_scalar(x) || kops_is_floating(x->dtype) > kops_is_floating(stored))
        return false;
    if (!kops_is_floating(stored) && (!wraps || stored == KOPS_BOOL)) {
        kops_convert(isa, KOPS_I64, value, x->dtype, x->data, 1);
        if (!kops_holds(stored, value->i64, value->i64)) return false;
    }
    kops_convert(isa, kops_lane_type(stored), value, x->dtype, x->data, 1);
    *panel = (kops_panel){.data = (char *)value, .splat = true};
    return true;
}

/* `op` takes `count` inputs. With an alpha, that stands for the first. */
KOPS_INLINE bool kops_operation_short(const kops_call *call, kops_operation op,
                                      const kops_tensor *out, const kops_tensor *const *in,
                                      int count, const double *alpha) {
    const kops_operation_facts facts = kops_facts_of(op);
    const bool tests = facts.traits & KOPS_TESTS,
               chooses = count == 3 && facts.traits & KOPS_CHOOSES;
    kops_map_args args;
    args.cols = kops_short_length(call, out, KOPS_UNPLANNED_ELEMENTS);
    if (!args.cols || (tests && (out->dtype != KOPS_BOOL || !kops_has_host_data(in[0]))))
        return false;
    const kops_dtype stored = tests ? in[0]->dtype : out->dtype;
    kops_map_fn *kernel = kops_operation_kernel(call->ctx->isa, op, stored);
    if (!kernel) return false;

    kops_value scalars[KOPS_MAP_INPUTS];
    kops_row_sizes sizes = {
        (uint8_t)kops_size(out->dtype), {0}, kops_cost_in_bytes(facts.cost, stored)};
    bool any_array = false; /* which settles the compute type; a rank of 0 would not */
    KOPS_UNROLL
    for (int i = alpha != NULL; i < count; i++) {
        const bool condition = chooses && i == 0;
        const kops_dtype dtype = condition ? KOPS_BOOL : stored;
        if (out->ndim && kops_short_array(out, args.cols, in[i], dtype, &args.in[i]))
            sizes.in[i] = (uint8_t)kops_size(dtype), any_array |= !condition;
        else if (!kops_short_scalar(call->ctx->isa, in[i], dtype, facts.traits & KOPS_WRAPS,
                                    &scalars[i], &args.in[i]))
            return false;
    }
    if (!any_array) return false;
    if (alpha) {
        if (!kops_is_floating(stored) && !kops_is_whole(*alpha)) return false;
        scalars[0] =
            kops_value_of(kops_is_floating(stored) ? kops_lane_type(stored) : KOPS_I64, *alpha);
        args.in[0] = (kops_panel){.data = (char *)scalars, .splat = true};
    }
    args.out = (kops_panel){.data = out->data}, args.rows = 1, args.stream = false;
    return kops_map_row(call, kernel, &args, sizes);
}

/* For arrays in the compute type that are too few for threads. */
static inline bool kops_formula_short(kops_call *call, const kops_expr *expr,
                                      const kops_tensor *out, const kops_tensor *in, int count) {
    kops_map_tile tile;
    tile.cols = kops_short_length(call, out, KOPS_UNSHARED_ELEMENTS);
    if (!tile.cols || !out->ndim || !expr || count != expr->inputs || !in) return false;
    const kops_dtype work = out->dtype;
    if (work == KOPS_I64 ? expr->floating : (work != KOPS_F32 && work != KOPS_F64) || expr->bitwise)
        return false;
    if (tile.cols * kops_cost_in_bytes(expr->length, work) >= (int64_t)2 * KOPS_BYTES_PER_WORKER)
        return false;

    kops_value scalars[KOPS_MAX_INPUTS];
    bool any_array = false;
    for (int i = 0; i < count; i++) {
        if (kops_short_array(out, tile.cols, &in[i], work, &tile.in[i]))
            any_array = true;
        else if (!kops_short_scalar(call->ctx->isa, &in[i], work, true, &scalars[i], &tile.in[i]))
            return false;
    }
    if (!any_array) return false;
    kops_interpreter *interpreter = kops_try_scratch(call, kops_interpreter_bytes(expr));
    if (!interpreter) return false;
    tile.out = (kops_panel){.data = out->data}, tile.rows = 1;
    tile.stream = tile.from_memory = false;
    kops_interpreter_kernels_for(call->ctx->isa)->start(interpreter, expr, work);
    kops_interpreter_kernels_for(call->ctx->isa)->run(interpreter, &tile);
    return true;
}

#endif
