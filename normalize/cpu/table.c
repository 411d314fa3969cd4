/* Fills the host's table of statistics, by one reduction for each sample.
 *
 * A batch is cut into slices. A reduction's bits do not depend on its threads, so a small sample
 * goes to one slice, and a large one may get all threads. That would leave most of a large machine
 * idle, so where its shape allows, each slice takes a band of it instead. Bands, like the samples
 * of a pool, are merged, and the slices' bounds then depend on shapes alone. */
#include "normalize/cpu/batch.h"
#include "normalize/record.h"
#include "runtime/parallel.h"
#include "tile/kernels.h"

enum {
    LEAST_LARGE = 128 << 10,   /* elements that can keep several threads busy */
    SLICE_ELEMENTS = 32 << 10, /* the least that is worth a task */
    SLICE_DEPTH = 64,          /* terms for each statistic, so that the slices' records stay few */
    MOST_SLICES = 256,
    MOST_SHARED = 64 << 10, /* records in all the slices' tables, which are then 3 MB */
    NO_AXIS = -1
};

typedef struct table_job {
    const kops_host_batch *batch;
    int64_t large; /* the elements of a sample that gets all threads */
    int64_t slices;
    int64_t band; /* the elements of a slice, if samples may be cut into bands; else 0 */
    /* A table for each slice: of its part of a pool, or else of its band of a sample that began
     * before it. A pool has one more for each worker's current sample. */
    kops_record *shares;
    int64_t share_records;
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

/* Each piece is a call of its own, whose scratch goes back at once. Only worker 0 has the arena
 * that the whole call took from. */
static void take_piece(table_job *job, int worker, const kops_normalization *task, int64_t sample,
                       kops_record *into) {
    const kops_host_batch *b = job->batch;
    kops_call inner = {.name = b->call->name,
                       .ctx = b->call->ctx,
                       .caller_fp = b->call->caller_fp,
                       .scratch_used = worker ? 0 : b->call->scratch_used};
    kops_record *records = task->pool ? job->shares + (job->slices + worker) * b->records : into;
    const kops_status status = summarize(&inner, task, sample, records);
    kops_scratch_release(&inner);
    if (status)
        job->status = status;
    else if (task->pool)
        merge_tables(into, records, b->records);
}

static bool needs_records(const kops_host_batch *b, int64_t sample) {
    return b->places[sample].first_record != KOPS_NO_RECORDS && kops_sample_elements(b, sample);
}

static kops_record *records_of(const kops_host_batch *b, int64_t sample) {
    return b->table + b->places[sample].first_record;
}

static kops_record *share_of(const table_job *job, int64_t slice) {
    return job->shares + slice * job->share_records;
}

/* ---- Bands ----------------------------------------------------------------------------------- */

/* The outermost reduced axis, if the sample is to be cut along it. */
static int band_axis(const table_job *job, int64_t sample) {
    enum { LEAST_ROWS = 4 }; /* in a band, or they would be uneven */
    const kops_normalization *task = job->batch->task;
    const int64_t elements = kops_sample_elements(job->batch, sample);
    if (elements < LEAST_LARGE || !job->band) return NO_AXIS;
    const int64_t most_records = kops_min(job->band / SLICE_DEPTH, MOST_SHARED / job->slices);
    if (kops_record_count(task, sample) > most_records) return NO_AXIS;
    const kops_tensor *in = &task->in.samples[sample];
    int best = NO_AXIS;
    for (int axis = 0; axis < in->ndim; axis++)
        if (task->axes >> axis & 1 && in->shape[axis] > 1 &&
            elements / in->shape[axis] <= job->band / LEAST_ROWS &&
            (best == NO_AXIS || kops_abs(in->stride[axis]) > kops_abs(in->stride[best])))
            best = axis;
    return best;
}

/* The index along that axis at which a slice begins. */
static int64_t band_start(const table_job *job, int64_t sample, int axis, int64_t slice) {
    const kops_host_batch *b = job->batch;
    const int64_t extent = b->task->in.samples[sample].shape[axis];
    const int64_t within =
        kops_split(b->task->elements, job->slices, slice) - b->places[sample].first_element;
    return kops_clamp(within / (kops_sample_elements(b, sample) / extent), 0, extent);
}

static void take_band(table_job *job, int worker, int64_t sample, int axis, int64_t slice) {
    const int64_t first = band_start(job, sample, axis, slice);
    const int64_t count = band_start(job, sample, axis, slice + 1) - first;
    if (!count) return;
    kops_normalization band = *job->batch->task;
    const kops_tensor *whole = &band.in.samples[sample];
    const kops_tensor in = kops_slice(*whole, axis, first, count, 1);
    kops_tensor mean;
    if (band.mean.count) {
        mean = *kops_batch_item(band.mean, sample);
        const int own = axis - (in.ndim - mean.ndim);
        if (own >= 0 && mean.shape[own] > 1) mean = kops_slice(mean, own, first, count, 1);
        band.mean = (kops_batch){&mean, 1};
    }
    band.in = (kops_batch){&in, 1};
    take_piece(job, worker, &band, 0,
               band.pool || first ? share_of(job, slice) : records_of(job->batch, sample));
}

/* Adds each band but a sample's first to the table, in order. */
static void merge_bands(const table_job *job) {
    const kops_host_batch *b = job->batch;
    for (int64_t slice = 1; slice < job->slices; slice++) {
        const int64_t i = kops_sample_at(b, kops_split(b->task->elements, job->slices, slice));
        const int axis = needs_records(b, i) ? band_axis(job, i) : NO_AXIS;
        if (axis != NO_AXIS && band_start(job, i, axis, slice))
            merge_tables(records_of(b, i), share_of(job, slice), kops_record_count(b->task, i));
    }
}

/* ---- Slices ---------------------------------------------------------------------------------- */

/* A whole sample belongs to the slice that has its middle. */
static void take_slices(void *context, int worker, int64_t begin, int64_t end) {
    table_job *job = context;
    const kops_host_batch *b = job->batch;
    for (int64_t slice = begin; slice < end; slice++) {
        const int64_t from = kops_split(b->task->elements, job->slices, slice);
        const int64_t to = kops_split(b->task->elements, job->slices, slice + 1);
        if (job->share_records)
            memset(share_of(job, slice), 0, (size_t)job->share_records * sizeof *job->shares);
        for (int64_t i = kops_sample_at(b, from); b->places[i].first_element < to; i++) {
            if (!needs_records(b, i)) continue;
            const int64_t elements = kops_sample_elements(b, i);
            const int64_t middle = b->places[i].first_element + elements / 2;
            const int axis = band_axis(job, i);
            if (axis != NO_AXIS)
                take_band(job, worker, i, axis, slice);
            else if (elements < job->large && middle >= from && middle < to)
                take_piece(job, worker, b->task, i,
                           b->task->pool ? share_of(job, slice) : records_of(b, i));
        }
    }
}

/* Says whether any sample suits bands. Each costs a reduction, so they are kept large. */
static bool cut_for_bands(table_job *job, int64_t most) {
    const kops_host_batch *b = job->batch;
    const kops_normalization *task = b->task;
    most = kops_min(most, task->elements / LEAST_LARGE);
    if (most < 2 || task->part_axis) return false;
    job->slices = kops_floor_power_of_two(most); /* which the usual teams divide */
    job->band = task->elements / job->slices;
    bool any = false;
    for (int64_t i = 0; i < task->in.count; i++) {
        if (!needs_records(b, i) || band_axis(job, i) == NO_AXIS) continue;
        job->share_records = kops_max(job->share_records, kops_record_count(task, i));
        any = true;
    }
    if (!any) job->band = 0;
    return any;
}

static void cut(table_job *job) {
    const kops_host_batch *b = job->batch;
    const kops_normalization *task = b->task;
    const bool reproducible = b->call->ctx->math == KOPS_MATH_REPRODUCIBLE;
    if (task->pool) job->share_records = b->records;
    /* Reproducible mode merges a pool in the order of its samples, as a GPU does. */
    if (task->in.count == 1 || (task->pool && reproducible)) return;
    job->large =
        kops_max(LEAST_LARGE, task->elements / (3 * (task->pool ? MOST_SLICES : b->workers)));
    const int64_t shared = kops_min(task->elements / SLICE_DEPTH, MOST_SHARED);
    const int64_t most = task->pool ? kops_min(shared / b->records, MOST_SLICES) : MOST_SLICES;
    if (!reproducible && cut_for_bands(job, most)) return;
    job->slices = task->pool ? kops_clamp(task->elements / SLICE_ELEMENTS, 1, most) : b->workers;
}

static kops_status fill(const kops_host_batch *b) {
    const kops_normalization *task = b->task;
    table_job job = {.batch = b};
    cut(&job);
    const int workers = (int)kops_clamp(job.slices, 1, b->workers);
    const int64_t shares = kops_mul_capped(job.share_records, job.slices + workers);
    if (shares)
        KOPS_TRY(kops_scratch(b->call, kops_mul_capped(shares, sizeof *job.shares), &job.shares));

    bool any_sliced = false;
    for (int64_t i = 0; i < task->in.count; i++) {
        if (!needs_records(b, i)) continue;
        if (kops_sample_elements(b, i) < job.large || band_axis(&job, i) != NO_AXIS)
            any_sliced = true;
        else
            take_piece(&job, 0, task, i, records_of(b, i));
    }
    if (any_sliced) kops_parallel_for(b->call, workers, job.slices, take_slices, &job);
    if (job.status) return KOPS_FAIL(b->call->name, job.status, "no memory to measure a sample in");
    for (int64_t slice = 0; slice < job.slices && task->pool && any_sliced; slice++)
        merge_tables(b->table, share_of(&job, slice), b->records);
    if (!task->pool && job.band) merge_bands(&job);
    return KOPS_OK;
}

kops_status kops_fill_table(kops_host_batch batch, const kops_normalization *source,
                            kops_record **table) {
    const int64_t bytes = kops_mul_capped(batch.records, sizeof **table);
    KOPS_TRY(kops_scratch(batch.call, bytes, table));
    if (source->pool || kops_saves_statistics(source)) memset(*table, 0, (size_t)bytes);
    batch.task = source, batch.table = *table;
    return fill(&batch);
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
