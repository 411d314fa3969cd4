/* Integer work is defined in int64, but narrower lanes are faster, and often give the same. */
#include "elementwise/elementwise.h"
#include "tile/kernels.h"

static bool holds_input(const kops_call *call, kops_dtype lanes, const kops_tensor *x) {
    static const int64_t least[KOPS_DTYPE_END] = {[KOPS_I8] = INT8_MIN,
                                                  [KOPS_I16] = INT16_MIN,
                                                  [KOPS_I32] = INT32_MIN,
                                                  [KOPS_I64] = INT64_MIN};
    static const int64_t most[KOPS_DTYPE_END] = {
        [KOPS_BOOL] = 1,         [KOPS_U8] = UINT8_MAX,  [KOPS_I8] = INT8_MAX,
        [KOPS_U16] = UINT16_MAX, [KOPS_I16] = INT16_MAX, [KOPS_I32] = INT32_MAX,
        [KOPS_I64] = INT64_MAX};
    if (!kops_is_scalar(x)) return kops_holds(lanes, least[x->dtype], most[x->dtype]);
    int64_t value;
    kops_convert(call->ctx->isa, KOPS_I64, &value, x->dtype, x->data, 1);
    return kops_holds(lanes, value, value);
}

kops_dtype kops_narrowest_lanes(const kops_call *call, const kops_elementwise *task) {
    const kops_operation_facts facts = kops_facts_of(task->op);
    const kops_dtype out = task->out->dtype;
    const bool low_bits = out != KOPS_BOOL && !kops_is_floating(out); /* are all that out takes */
    if (facts.cost || facts.traits & KOPS_FOR_REALS) return KOPS_I64;
    if (low_bits && facts.traits & KOPS_WRAPS) return out;

    kops_dtype lanes = facts.traits & KOPS_FOR_BOOLS ? KOPS_BOOL : KOPS_U8;
    for (; lanes < KOPS_I64; lanes++) {
        bool enough = facts.traits & (KOPS_CLOSED | KOPS_TESTS) ||
                      (low_bits && kops_size(out) <= kops_size(lanes));
        for (int i = kops_has_trait(task->op, KOPS_CHOOSES); enough && i < facts.inputs; i++)
            enough = holds_input(call, lanes, task->in[i]);
        if (enough) break;
    }
    return lanes;
}
