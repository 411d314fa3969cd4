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

/* Says whether the sample, which has elements, suits a fused kernel. Only shapes have a say. */
bool kops_fusion_cut(kops_fusion *f, const kops_normalization *task, int64_t sample);

/* Normalizes tiles begin to end - 1. */
void kops_fusion_run(kops_fusion *f, kops_isa isa, bool stream, char *memory, int64_t begin,
                     int64_t end);

#endif
