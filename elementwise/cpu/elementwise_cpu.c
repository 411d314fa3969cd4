/* Picks the kernel for an elementwise call, and runs small dense calls without a plan. */
#include "elementwise/cpu/kernels.h"
#include "runtime/parallel.h"
#include "tile/map.h"

/* The dtype in which the kernel reads and writes. Other operands are converted by tiles. */
static kops_dtype stored_type(const kops_elementwise *task) {
    const kops_dtype out = task->out->dtype;
    /* The low bits of a sum or product depend only on the low bits of its operands. */
    if (task->work == KOPS_I64) return out == KOPS_BOOL || kops_is_floating(out) ? KOPS_I64 : out;
    if (!kops_is_half(out) || task->work != KOPS_F32) return task->work;
    for (int i = 0; i < task->count; i++)
        if (task->in[i]->ndim && task->in[i]->dtype != out) return task->work;
    return out;
}

static kops_map binary_map(kops_isa isa, const kops_elementwise *task) {
    const kops_dtype stored = stored_type(task);
    return (kops_map){.kernel = kops_binary_kernels_for(isa)->run[task->op][stored],
                      .parameter = task->alpha,
                      .out = stored,
                      .in = stored,
                      .splat = kops_lane_type(stored)};
}

/* Runs a call that is one short row in the kernel's own dtypes, if it is one. */
static bool run_short(kops_isa isa, const kops_map *map, const kops_elementwise *task) {
    const int64_t most_bytes = 2 * (int64_t)KOPS_BYTES_PER_WORKER / (KOPS_MAP_INPUTS + 1);
    if (!task->dense || task->out->dtype != map->out ||
        task->elements * kops_size(map->out) > most_bytes)
        return false;

    kops_value scalars[KOPS_MAP_INPUTS];
    kops_map_args args = {.out.data = task->out->data,
                          .rows = 1,
                          .cols = task->elements,
                          .parameter = map->parameter};
    for (int i = 0; i < task->count; i++) {
        const kops_tensor *x = task->in[i];
        args.in[i] = (kops_panel){.data = x->data, .splat = x->ndim == 0};
        if (x->dtype == (x->ndim ? map->in : map->splat)) continue;
        if (x->ndim || !map->splat) return false;
        kops_convert(isa, map->splat, &scalars[i], x->dtype, x->data, 1);
        args.in[i].data = (char *)&scalars[i];
    }
    map->kernel(&args);
    return true;
}

kops_status kops_elementwise_cpu(kops_call *call, const kops_elementwise *task) {
    const kops_isa isa = call->ctx->isa;
    const kops_map map = task->count == 1 ? kops_copy_map(isa, task->out->dtype, task->in[0])
                                          : binary_map(isa, task);
    if (run_short(isa, &map, task)) return KOPS_OK;
    return kops_map_host(call, &map, task->out, task->in, task->count);
}
