/* Picks the kernel for an elementwise call. */
#include "elementwise/cpu/kernels.h"
#include "tile/map.h"

/* The dtype in which the kernel reads and writes. Other operands are converted by tiles. */
static kops_dtype stored_type(const kops_elementwise *task) {
    const kops_dtype out = task->out->dtype;
    /* The low bits of a sum or product depend only on the low bits of its operands. */
    if (task->work == KOPS_I64) return out == KOPS_BOOL || kops_is_floating(out) ? KOPS_I64 : out;
    if (!kops_is_half(out) || task->work != KOPS_F32) return task->work;
    for (int i = 0; i < 2; i++)
        if (task->in[i]->ndim && task->in[i]->dtype != out) return task->work;
    return out;
}

kops_status kops_elementwise_cpu(kops_call *call, const kops_elementwise *task) {
    const kops_dtype stored = stored_type(task);
    const kops_map map = {.kernel = kops_binary_kernels_for(call->ctx->isa)->run[task->op][stored],
                          .parameter = task->alpha,
                          .out = stored,
                          .in = stored,
                          .splat = kops_lane_type(stored)};
    return kops_map_host(call, &map, task->out, task->in, 2);
}
