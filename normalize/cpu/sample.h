/* One worker's passes over one sample, a group of statistics at a time. */
#ifndef KOPS_NORMALIZE_CPU_SAMPLE_H
#define KOPS_NORMALIZE_CPU_SAMPLE_H

#include "normalize/cpu/kernels.h"
#include "normalize/statistic.h"

/* A group of up to this many elements is still in L2 when one thread has measured it, and maps it
 * next. Larger groups are shared among threads. */
enum { KOPS_LOCAL_ELEMENTS = 128 << 10 };

typedef struct kops_sample {
    const kops_normalization *task;
    kops_isa isa;
    struct kops_sample_memory *memory;
    bool stream;
    kops_plan plan;
    kops_sweep sweep;
    kops_port ports[KOPS_SAMPLE_INDEX];
    bool mean_varies, spread_varies; /* it is given, and is not constant within a group */
    const char *index_origin;

    /* The current group. */
    kops_cursor at;
    int64_t size;
    kops_statistic *statistics;
    kops_deviations *measured;
    kops_normalize_args args;
} kops_sample;

int64_t kops_sample_memory_bytes(void);

/* Cuts a sample into groups, and says whether one thread should take a whole group. */
bool kops_sample_cut(kops_plan *plan, kops_sweep *sweep, const kops_normalization *task,
                     int64_t index);

void kops_sample_init(kops_sample *s, const kops_normalization *task, kops_isa isa, void *memory,
                      bool stream);
void kops_sample_open(kops_sample *s, int64_t index);

/* Moves to a group, and starts its statistics afresh. */
void kops_sample_seek(kops_sample *s, int64_t group);

/* The number of the group's first statistic, and the step to each next one. */
void kops_sample_numbering(const kops_sample *s, int64_t *first, int64_t *stride);

/* Fills `measured` from steps begin to end - 1, about the statistics' pivots or the given mean. */
void kops_sample_measure(kops_sample *s, int64_t begin, int64_t end);

/* Measures the whole group until its statistics have settled. */
void kops_sample_settle(kops_sample *s);

/* Writes the output for steps begin to end - 1, from the statistics and what is given. */
void kops_sample_apply(kops_sample *s, int64_t begin, int64_t end);

#endif
