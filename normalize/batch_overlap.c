/* Finds the inputs of a batch that some output overlaps, in n log n time, and copies them. */
#include "normalize/normalize.h"
#include "tile/copy.h"

#include <stdlib.h>
#include <string.h>

typedef struct span {
    uintptr_t begin, end;
} span;

/* The outputs' memory. Sorting waits until an input falls inside the hull, which is rare unless
 * inputs and outputs come from one heap. */
typedef struct written {
    kops_batch out[3]; /* the results, and the saved statistics */
    kops_footprint hull;
    span *spans; /* by begin; each end is the greatest so far */
    int64_t count;
} written;

static int by_begin(const void *a, const void *b) {
    const span *x = a, *y = b;
    return (x->begin > y->begin) - (x->begin < y->begin);
}

static kops_status sort_spans(kops_call *call, written *w) {
    const int64_t most = w->out[0].count + w->out[1].count + w->out[2].count;
    KOPS_TRY(kops_scratch(call, most * (int64_t)sizeof(span), &w->spans));
    for (const kops_batch *b = w->out; b < w->out + KOPS_COUNT(w->out); b++)
        for (int64_t i = 0; i < b->count; i++) {
            const kops_footprint print = kops_footprint_of(&b->samples[i]);
            if (print.elements) w->spans[w->count++] = (span){print.begin, print.end};
        }
    qsort(w->spans, (size_t)w->count, sizeof(span), by_begin);
    for (int64_t i = 1; i < w->count; i++)
        if (w->spans[i].end < w->spans[i - 1].end) w->spans[i].end = w->spans[i - 1].end;
    return KOPS_OK;
}

static bool is_written(const written *w, const kops_footprint *x) {
    int64_t low = 0, high = w->count; /* finds how many spans begin before x ends */
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (w->spans[middle].begin < x->end)
            low = middle + 1;
        else
            high = middle;
    }
    return low && w->spans[low - 1].end > x->begin;
}

/* `in_place` is NULL for a batch that may not share a view with its output. */
static kops_status detach_batch(kops_call *call, written *w, kops_batch *batch, bool *in_place) {
    kops_tensor *copies = NULL;
    for (int64_t i = 0; i < batch->count; i++) {
        const kops_footprint print = kops_footprint_of(&batch->samples[i]);
        if (!kops_may_overlap(&w->hull, &print)) continue;
        if (in_place && kops_same_view(&w->out[0].samples[i], &batch->samples[i])) {
            *in_place = true;
            continue;
        }
        if (!w->spans) KOPS_TRY(sort_spans(call, w));
        if (!is_written(w, &print)) continue;
        if (!copies) {
            const int64_t bytes = batch->count * (int64_t)sizeof *copies;
            KOPS_TRY(kops_scratch(call, bytes, &copies));
            batch->samples = memcpy(copies, batch->samples, (size_t)bytes);
        }
        KOPS_TRY(kops_detach(call, &copies[i]));
    }
    return KOPS_OK;
}

kops_status kops_detach_inputs(kops_call *call, kops_normalization *task) {
    written w = {.out = {task->out, task->saved_mean, task->saved_stddev},
                 .hull = {.elements = task->elements, .begin = UINTPTR_MAX}};
    for (const kops_batch *b = w.out; b < w.out + KOPS_COUNT(w.out); b++)
        for (int64_t i = 0; i < b->count; i++) {
            const kops_footprint print = kops_footprint_of(&b->samples[i]);
            if (print.elements && print.begin < w.hull.begin) w.hull.begin = print.begin;
            if (print.elements && print.end > w.hull.end) w.hull.end = print.end;
        }
    KOPS_TRY(detach_batch(call, &w, &task->in, &task->in_place));
    KOPS_TRY(detach_batch(call, &w, &task->mean, NULL));
    return detach_batch(call, &w, &task->spread, NULL);
}
