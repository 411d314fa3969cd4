/* A ragged batch as the host shares it out: by elements, counted through all its samples. */
#ifndef KOPS_NORMALIZE_CPU_BATCH_H
#define KOPS_NORMALIZE_CPU_BATCH_H

#include "normalize/normalize.h"

enum { KOPS_NO_RECORDS = -1 };

typedef struct kops_batch_place {
    int64_t first_element;
    int64_t first_record; /* in the table; KOPS_NO_RECORDS if it is fused, or all is given */
} kops_batch_place;

typedef struct kops_host_batch {
    kops_call *call;
    const kops_normalization *task;
    kops_batch_place *places; /* of each sample, and then of the end */
    union kops_record *table;
    int64_t records; /* in the table */
    int workers;
} kops_host_batch;

static inline int64_t kops_sample_elements(const kops_host_batch *b, int64_t sample) {
    return b->places[sample + 1].first_element - b->places[sample].first_element;
}

/* The first sample that ends after an element. */
static inline int64_t kops_sample_at(const kops_host_batch *b, int64_t element) {
    int64_t low = 0, high = b->task->in.count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (b->places[middle + 1].first_element <= element)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Takes a table from scratch, and leaves in each record a summary of the terms of `source`, which
 * has the batch's shapes. It writes no output. */
kops_status kops_fill_table(kops_host_batch batch, const kops_normalization *source,
                            union kops_record **table);

/* Stores the statistics that the task saves. */
void kops_save_table(const kops_host_batch *b);

#endif
