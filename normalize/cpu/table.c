/* Fills the host's table of statistics, by one reduction for each sample.
 *
 * A reduction's bits do not depend on its threads. So small samples go to a thread each, and a
 * large one gets them all. A pool's samples merge in slices whose bounds depend on shapes alone. */
#include "normalize/cpu/batch.h"
#include "normalize/record.h"
#include "runtime/parallel.h"
#include "tile/kernels.h"

enum {
    LEAST_LARGE = 128 << 10,   /* elements that can keep several threads busy */
    SLICE_ELEMENTS = 32 << 10, /* the least that is worth a task */
    SLICE_DEPTH = 64,          /* terms for each statistic, so that the slices' records stay few */
    MOST_SLICES = 256
};

typedef struct table_job {
    const kops_host_batch *batch;
    int64_t large; /* the elements of a sample that gets all threads */
    int64_t slices;
    /* For a pool, a table for each slice, and then one for each worker's current sample. */
    kops_record *shares;
    _Atomic(kops_status) status;
} table_job;

/* A merge is a long chain, so those of a few statistics take turns. */
static void merge_parts(kops_record *records, int64_t count, int64_t parts) {
    enum { TOGETHER = 8 };
    for (int64_t first = 0; first < count; first += TOGETHER * parts) {
        const kops_record *end = records + kops_min(first + TOGETHER * parts, count);
        for (int64_t i = 1; i < parts; i++)
            for (kops_record *r = records + first; r < end; r += parts)
                r->summary = kops_merge_summaries(&r->summary, &r[i].summary);
        for (kops_record *r = records + first; r < end; r += parts)
            for (int64_t i = 1; i < parts; i++) r[i] = r[0];
    }
}

/* Turns a sample's findings into summaries. A task is one statistic, with all its parts. */
typedef struct summary_job {
    const kops_normalization *task;
    kops_record *records;
    int64_t parts;
    double depth;
} summary_job;

static void make_summaries(void *context, int worker, int64_t begin, int64_t end) {
    const summary_job *job = context;
    kops_record *records = job->records + begin * job->parts;
    const int64_t count = (end - begin) * job->parts;
    (void)worker;
    for (int64_t i = 0; i < count; i++)
        records[i].summary = kops_summary_of(job->task, &records[i], job->depth);
    if (job->parts > 1) merge_parts(records, count, job->parts);
}

static kops_status summarize(kops_call *call, const kops_normalization *task, int64_t sample,
                             kops_record *records) {
    const kops_tensor *in = &task->in.samples[sample];
    const int64_t count = kops_record_count(task, sample);
    KOPS_TRY(kops_find(call, task, sample, KOPS_AS_THEY_ARE, records));
    unsigned wanted = 0;
    for (int64_t i = 0; i < count && kops_other_scales(task); i++)
        wanted |= kops_scale_of(task, &records[i]) & kops_other_scales(task);
    for (kops_scale scale = KOPS_SHRUNK; scale <= KOPS_GROWN; scale++)
        if (wanted & scale) KOPS_TRY(kops_find(call, task, sample, scale, records));

    enum { RECORD_COST = 1 << 10 }; /* bytes moved in the time that one takes */
    summary_job job = {task, records, kops_extent_of(in, task->part_axis),
                       (double)kops_extent_of(in, kops_record_axes(task))};
    const int64_t statistics = count / job.parts;
    kops_parallel_for(call, kops_workers(call, statistics, kops_mul_capped(count, RECORD_COST)),
                      statistics, make_summaries, &job);
    return KOPS_OK;
}

static void merge_tables(kops_record *into, const kops_record *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        into[i].summary = kops_merge_summaries(&into[i].summary, &from[i].summary);
}

/* Each sample is a call of its own, whose scratch goes back at once. Only worker 0 has the arena
 * that the whole call took from. */
static void take_sample(table_job *job, int worker, int64_t sample, kops_record *pool) {
    const kops_host_batch *b = job->batch;
    kops_call inner = {.name = b->call->name,
                       .ctx = b->call->ctx,
                       .caller_fp = b->call->caller_fp,
                       .scratch_used = worker ? 0 : b->call->scratch_used};
    kops_record *records = job->shares ? job->shares + (job->slices + worker) * b->records
                                       : b->table + b->places[sample].first_record;
    const kops_status status = summarize(&inner, b->task, sample, records);
    kops_scratch_release(&inner);
    if (status)
        job->status = status;
    else if (pool)
        merge_tables(pool, records, b->records);
}

static bool needs_records(const kops_host_batch *b, int64_t sample) {
    return b->places[sample].first_record != KOPS_NO_RECORDS && kops_sample_elements(b, sample);
}

/* A sample belongs to the slice that has its middle. */
static void take_slices(void *context, int worker, int64_t begin, int64_t end) {
    table_job *job = context;
    const kops_host_batch *b = job->batch;
    for (int64_t slice = begin; slice < end; slice++) {
        const int64_t from = kops_split(b->task->elements, job->slices, slice);
        const int64_t to = kops_split(b->task->elements, job->slices, slice + 1);
        kops_record *pool = b->task->pool ? job->shares + slice * b->records : NULL;
        if (pool) memset(pool, 0, (size_t)b->records * sizeof *pool);
        for (int64_t i = kops_sample_at(b, from); b->places[i].first_element < to; i++) {
            const int64_t elements = kops_sample_elements(b, i);
            const int64_t middle = b->places[i].first_element + elements / 2;
            if (needs_records(b, i) && elements < job->large && middle >= from && middle < to)
                take_sample(job, worker, i, pool);
        }
    }
}

static void cut(table_job *job) {
    const kops_host_batch *b = job->batch;
    const kops_normalization *task = b->task;
    /* Reproducible mode merges a pool in the order of its samples, as a GPU does. */
    if (task->in.count == 1 || (task->pool && b->call->ctx->math == KOPS_MATH_REPRODUCIBLE)) return;
    job->slices = b->workers;
    job->large =
        kops_max(LEAST_LARGE, task->elements / (3 * (task->pool ? MOST_SLICES : b->workers)));
    if (!task->pool) return;
    const int64_t most = kops_min(task->elements / SLICE_ELEMENTS, MOST_SLICES);
    job->slices = kops_max(kops_min(task->elements / b->records / SLICE_DEPTH, most), 1);
}

kops_status kops_fill_table(kops_host_batch *b) {
    const kops_normalization *task = b->task;
    const int64_t bytes = kops_mul_capped(b->records, sizeof *b->table);
    table_job job = {.batch = b};
    cut(&job);
    const int workers = (int)kops_clamp(job.slices, 1, b->workers);
    KOPS_TRY(kops_scratch(b->call, bytes, &b->table));
    if (task->pool)
        KOPS_TRY(kops_scratch(b->call, kops_mul_capped(bytes, job.slices + workers), &job.shares));
    if (task->pool || kops_saves_statistics(task)) memset(b->table, 0, (size_t)bytes);

    bool any_small = false;
    for (int64_t i = 0; i < task->in.count; i++) {
        if (!needs_records(b, i)) continue;
        if (kops_sample_elements(b, i) < job.large)
            any_small = true;
        else
            take_sample(&job, 0, i, task->pool ? b->table : NULL);
    }
    if (any_small) kops_parallel_for(b->call, workers, job.slices, take_slices, &job);
    if (job.status) return KOPS_FAIL(b->call->name, job.status, "no memory to measure a sample in");
    for (int64_t slice = 0; slice < job.slices && task->pool && any_small; slice++)
        merge_tables(b->table, job.shares + slice * b->records, b->records);
    return KOPS_OK;
}

static void save(const kops_host_batch *b, const kops_tensor *out, const kops_record *records,
                 bool mean) {
    const int64_t count = kops_extent_of(out, ~0u);
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = 0, rest = i;
        for (int axis = out->ndim - 1; axis >= 0; rest /= out->shape[axis--])
            offset += rest % out->shape[axis] * out->stride[axis];
        const double x = kops_saved_value(b->task, &records[i].summary, mean);
        kops_convert(b->call->ctx->isa, out->dtype,
                     (char *)out->data + offset * kops_size(out->dtype), KOPS_F64, &x, 1);
    }
}

void kops_save_table(const kops_host_batch *b) {
    const kops_batch means = b->task->saved_mean, stddevs = b->task->saved_stddev;
    for (int64_t i = 0; i < means.count; i++)
        save(b, &means.samples[i], b->table + b->places[i].first_record, true);
    for (int64_t i = 0; i < stddevs.count; i++)
        save(b, &stddevs.samples[i], b->table + b->places[i].first_record, false);
}
