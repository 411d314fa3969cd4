/* Turns a plan into the spaces and operands that kernels index. */
#include "cuda/launch.h"
#include "tile/kernels.h"

/* Granlund and Montgomery's method. With n below half the range, (mulhi(n, magic) + n) >> shift
 * cannot overflow, and is n / value. */
kops_divisor kops_divisor_of(int64_t value, bool wide) {
    const uint64_t d = (uint64_t)kops_max(value, 1);
    const int shift = kops_ceil_log2(value);
    const uint64_t excess = ((uint64_t)1 << shift) - d;
    const uint64_t magic =
        wide ? (uint64_t)(((unsigned __int128)excess << 64) / d) : (excess << 32) / d;
    return (kops_divisor){d, magic + 1, shift};
}

void kops_gpu_operand_of(const kops_call *call, kops_gpu_operand *out, const kops_operand *planned,
                         const kops_tensor *x, kops_dtype work) {
    *out = (kops_gpu_operand){.dtype = x->dtype, .uniform = planned->stride[0] == 0};
    if (kops_is_scalar(x))
        kops_convert(call->ctx->isa, work, &out->value, x->dtype, x->data, 1);
    else
        out->data = planned->data;
}

void kops_space_of(kops_space *space, int first, const kops_plan *plan, unsigned mask,
                   int64_t lanes, kops_gpu_operand *operands) {
    *space = (kops_space){.first = first, .count = 1, .row = 1, .extent[0].value = 1};
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (!(mask >> axis & 1) || plan->shape[axis] == 1) continue;
        const int64_t step = axis ? 1 : lanes, extent = kops_ceil_div(plan->shape[axis], step);
        if (!space->ndim) space->row = plan->shape[axis];
        for (int i = 0; i < plan->count; i++)
            operands[i].stride[first + space->ndim] = plan->operands[i].stride[axis] * step;
        space->extent[space->ndim++].value = (uint64_t)extent;
        space->count *= extent;
    }
    if (!space->ndim) space->ndim = 1;
    space->wide = space->count > INT32_MAX;
    for (int i = 0; i < space->ndim - 1; i++) /* the last axis takes what is left */
        space->extent[i] = kops_divisor_of((int64_t)space->extent[i].value, space->wide);
}

bool kops_has_packs(const kops_plan *plan, const kops_operand *operand) {
    if (operand->stride[0] != kops_size(operand->dtype)) return operand->stride[0] == 0;
    uintptr_t addresses = (uintptr_t)operand->data;
    for (int axis = 1; axis < plan->ndim; axis++) addresses |= (uintptr_t)operand->stride[axis];
    return addresses % KOPS_PACK_BYTES == 0;
}
