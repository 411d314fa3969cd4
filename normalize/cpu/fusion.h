/* Cuts a sample into tiles that hold whole statistics, and feeds them to the fused kernels. */
#ifndef KOPS_NORMALIZE_CPU_FUSION_H
#define KOPS_NORMALIZE_CPU_FUSION_H

#include "normalize/cpu/kernels.h"
#include "tile/tiling.h"

typedef struct kops_fusion {
    kops_plan plan;
    kops_tiling tiling;
    int64_t tiles;
    kops_fused_tile tile;
    kops_dtype terms; /* the dtype in which x and an addend meet */
    kops_port ports[KOPS_FUSED_OPERANDS];
    int64_t buffer_bytes, bytes; /* of one port that needs a buffer, and of a worker's memory */
} kops_fusion;

/* The dtype in which a kernel takes an operand. */
static inline kops_dtype kops_fused_dtype(const kops_fusion *f, int operand) {
    if (operand == KOPS_FUSED_WEIGHT || operand == KOPS_FUSED_BIAS) return f->tile.task->work;
    return operand == KOPS_FUSED_OUT ? f->tile.stored : f->terms;
}

static inline bool kops_fused_needs_buffer(const kops_fusion *f, int operand) {
    const kops_normalization *task = f->tile.task;
    const void *present[] = {task, task, task->weight, task->bias, task->addend, task->sum};
    if (!present[operand]) return false;
    const kops_operand *x = &f->plan.operands[operand];
    if ((operand == KOPS_FUSED_WEIGHT || operand == KOPS_FUSED_BIAS) &&
        kops_is_splat(&f->tiling, x))
        return x->dtype != task->work || x->uneven;
    return !kops_is_direct(&f->tiling, x, kops_fused_dtype(f, operand));
}

/* Says whether the sample, which has elements, suits a fused kernel. Threads have a say only in the
 * width of a sheet, which changes no result. */
bool kops_fusion_cut(kops_fusion *f, const kops_call *call, const kops_normalization *task,
                     int64_t sample);

/* Normalizes tiles begin to end - 1. */
void kops_fusion_run(kops_fusion *f, kops_isa isa, bool stream, char *memory, int64_t begin,
                     int64_t end);

#endif
