/* Maps a sample by statistics that are in a table or are given, a group of them at a time. */
#ifndef KOPS_NORMALIZE_CPU_MAPPER_H
#define KOPS_NORMALIZE_CPU_MAPPER_H

#include "normalize/cpu/kernels.h"
#include "reduce/cpu/sweep.h"

typedef struct kops_mapper {
    kops_plan plan;
    kops_sweep sweep;
    int64_t tiles;
    const char *index_origin;
    kops_statistic_run run;
    kops_mapped_tile tile;
    kops_dtype stored; /* in which a plain line reads x */
    kops_isa isa;
    bool stream;
    struct kops_mapper_memory *memory;
    kops_port ports[KOPS_SAMPLE_OPERANDS];
} kops_mapper;

int64_t kops_mapper_bytes(void);

/* The sample has elements. */
void kops_mapper_cut(kops_mapper *m, const kops_call *call, const kops_normalization *task,
                     int64_t sample);

/* Maps tiles begin to end - 1. `records` are the sample's, or NULL if all is given. */
void kops_mapper_run(kops_mapper *m, const union kops_record *records, bool stream, char *memory,
                     int64_t begin, int64_t end);

#endif
