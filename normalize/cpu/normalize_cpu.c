/* The host driver for a ragged batch. Work is cut by elements, counted through the whole batch.
 *
 * A small group is measured and mapped by one thread while it is in cache. Samples with large
 * groups, and pooled batches, keep their statistics in a pool's table instead: threads first
 * measure slices whose bounds depend on shapes alone, and the slices' sums merge in order. */
#include "normalize/cpu/sample.h"
#include "runtime/parallel.h"
#include "tile/map.h"

enum {
    SLICE_ELEMENTS = 32 << 10, /* the least that is worth a task */
    SLICE_DEPTH = 256,         /* elements for each statistic, so that a slice's sums stay small */
    FEWEST_SLICES = 4,         /* that shallow data gets all the same */
    MOST_SLICES = 256
};

/* A slice's sums for one statistic. A million tiny samples may add to them. */
typedef struct share {
    double count, sum[2], squares[2];
} share;

typedef struct pool {
    int64_t begin, end; /* its elements */
    int64_t statistics, slices;
    int64_t first_task; /* the slices of all earlier pools */
    kops_statistic *table;
    share *shares; /* for each slice, one for each statistic */
    atomic_bool unsettled;
} pool;

typedef struct batch_job {
    kops_call *call;
    const kops_normalization *task;
    int64_t *starts; /* each sample's first element, and then the end */
    pool *pools;
    int64_t pool_count;
    int workers;
    char *memory;
    bool stream;

    /* The current wave of samples: its first element, and its pools. */
    int64_t wave_begin;
    pool *wave, *wave_end;
    bool sampling; /* this round only looks for pivots */
    pool *settling;
} batch_job;

/* ---- Walking a range of elements ------------------------------------------------------------- */

typedef struct walker {
    const batch_job *job;
    kops_sample sample;
    pool *pool; /* of the open sample, or NULL */
    share *shares;
} walker;

typedef void segment_fn(walker *w, int64_t begin_step, int64_t end_step);

static int64_t find_sample(const batch_job *job, int64_t element) {
    int64_t low = 0, high = job->task->in.count - 1;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (job->starts[middle + 1] <= element)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where an element falls among a sample's units of work. Neighbouring ranges agree on it. */
static int64_t unit_at(const int64_t *start, int64_t element, int64_t units) {
    if (element <= start[0] || element >= start[1]) return element <= start[0] ? 0 : units;
    return (int64_t)((double)(element - start[0]) / (double)(start[1] - start[0]) * (double)units +
                     0.5);
}

/* Calls `visit` at each group in a range, with the group's steps that fall inside it. */
static void walk(walker *w, int64_t begin, int64_t end, segment_fn *visit) {
    const batch_job *job = w->job;
    pool *next = job->wave;
    for (int64_t i = find_sample(job, begin); i < job->task->in.count && job->starts[i] < end;
         i++) {
        const int64_t *start = &job->starts[i];
        if (start[0] == start[1]) continue;
        while (next < job->wave_end && next->end <= start[0]) next++;
        w->pool = next < job->wave_end && next->begin <= start[0] ? next : NULL;
        kops_sample_open(&w->sample, i);

        const int64_t steps = w->sample.sweep.steps, groups = w->sample.sweep.groups;
        const bool whole_groups = !w->pool && kops_computes_statistics(job->task);
        const int64_t units = whole_groups ? groups : groups * steps,
                      unit = whole_groups ? steps : 1;
        const int64_t last = unit_at(start, end, units) * unit;
        for (int64_t first = unit_at(start, begin, units) * unit; first < last;) {
            const int64_t group = first / steps, base = group * steps;
            kops_sample_seek(&w->sample, group);
            visit(w, first - base, kops_min(last - base, steps));
            first = base + steps;
        }
    }
}

static void start_walker(walker *w, const batch_job *job, int worker) {
    w->job = job;
    kops_sample_init(&w->sample, job->task, job->call->ctx->isa,
                     job->memory + worker * kops_sample_memory_bytes(), job->stream);
}

static void read_table(walker *w, int64_t *first, int64_t *stride) {
    kops_sample_numbering(&w->sample, first, stride);
    for (int64_t i = 0; i < w->sample.size; i++)
        w->sample.statistics[i] = w->pool->table[*first + i * *stride];
}

/* ---- Measuring pools ------------------------------------------------------------------------- */

static void add_to_share(share *to, kops_deviations m) {
    to->count += m.count;
    kops_add_compensated(&to->sum[0], &to->sum[1], m.sum);
    kops_add_compensated(&to->squares[0], &to->squares[1], m.squares);
}

static kops_deviations value_of(const share *s) {
    return (kops_deviations){s->count, kops_compensated_value(s->sum[0], s->sum[1]),
                             kops_compensated_value(s->squares[0], s->squares[1])};
}

static void measure_segment(walker *w, int64_t begin, int64_t end) {
    int64_t first, stride;
    read_table(w, &first, &stride);
    kops_sample_measure(&w->sample, begin, w->job->sampling ? begin + 1 : end);
    for (int64_t i = 0; i < w->sample.size; i++)
        add_to_share(&w->shares[first + i * stride], w->sample.measured[i]);
}

static int64_t shares_per_slice(const pool *p) {
    return kops_round_up(p->statistics, KOPS_CACHE_LINE / sizeof(double)); /* whole cache lines */
}

static void measure_slices(void *context, int worker, int64_t begin, int64_t end) {
    const batch_job *job = context;
    walker w;
    start_walker(&w, job, worker);
    pool *p = job->wave;
    for (int64_t task = begin + job->wave->first_task; task < end + job->wave->first_task; task++) {
        while (task >= p->first_task + p->slices) p++;
        if (!p->unsettled) continue;
        const int64_t slice = task - p->first_task, elements = p->end - p->begin;
        w.shares = memset(p->shares + slice * shares_per_slice(p), 0,
                          (size_t)p->statistics * sizeof(share));
        walk(&w, p->begin + kops_split(elements, p->slices, slice),
             p->begin + kops_split(elements, p->slices, slice + 1), measure_segment);
    }
}

static void settle_statistics(void *context, int worker, int64_t begin, int64_t end) {
    (void)worker;
    const batch_job *job = context;
    const kops_normalization *task = job->task;
    pool *p = job->settling;
    bool settled = !job->sampling;
    for (int64_t i = begin; i < end; i++) {
        share all = {0};
        for (int64_t slice = 0; slice < p->slices; slice++)
            add_to_share(&all, value_of(&p->shares[slice * shares_per_slice(p) + i]));
        if (job->sampling)
            kops_recenter(task->work, &p->table[i], value_of(&all));
        else
            settled &= kops_settle(task->work, task->mean.count, &p->table[i], value_of(&all));
    }
    if (!settled) p->unsettled = true;
}

static int workers_for(const batch_job *job, int64_t tasks, int64_t bytes) {
    return kops_workers(job->call, kops_min(tasks, job->workers), bytes);
}

static void measure_wave(batch_job *job) {
    const pool *last = job->wave_end - 1;
    const int64_t tasks = last->first_task + last->slices - job->wave->first_task;
    const int workers = (int)kops_min(job->workers, tasks);
    bool unsettled = true;
    for (int round = job->task->mean.count ? 0 : -1; round < KOPS_MOST_ROUNDS && unsettled;
         round++) {
        job->sampling = round < 0;
        kops_parallel_for(job->call, workers, tasks, measure_slices, job);
        unsettled = false;
        for (pool *p = job->wave; p < job->wave_end; p++) {
            if (!p->unsettled) continue;
            p->unsettled = false;
            job->settling = p;
            const int64_t bytes = p->statistics * p->slices * (int64_t)sizeof(share);
            kops_parallel_for(job->call, workers_for(job, p->statistics, bytes), p->statistics,
                              settle_statistics, job);
            unsettled |= p->unsettled;
        }
    }
}

/* ---- Mapping --------------------------------------------------------------------------------- */

static void map_segment(walker *w, int64_t begin, int64_t end) {
    int64_t first, stride;
    if (w->pool)
        read_table(w, &first, &stride);
    else if (kops_computes_statistics(w->job->task))
        kops_sample_settle(&w->sample);
    kops_sample_apply(&w->sample, begin, end);
}

static void map_elements(void *context, int worker, int64_t begin, int64_t end) {
    const batch_job *job = context;
    walker w;
    start_walker(&w, job, worker);
    walk(&w, job->wave_begin + begin, job->wave_begin + end, map_segment);
    if (job->stream) kops_stream_fence();
}

/* A wave's pools are still in the last-level cache when they are mapped. */
static void run_waves(batch_job *job) {
    const kops_normalization *task = job->task;
    const int64_t room = job->call->ctx->machine->llc / 4 / kops_size(task->in.samples->dtype);
    const pool *pools_end = job->pools + job->pool_count;
    for (job->wave_end = job->pools; job->wave_begin < task->elements;) {
        job->wave = job->wave_end;
        for (int64_t held = 0; job->wave_end < pools_end && held < room; job->wave_end++)
            held += job->wave_end->end - job->wave_end->begin;
        if (job->wave < job->wave_end) measure_wave(job);
        const int64_t end = job->wave_end < pools_end ? job->wave_end->begin : task->elements;
        kops_parallel_for(job->call, job->workers, end - job->wave_begin, map_elements, job);
        job->wave_begin = end;
    }
}

/* ---- Set-up ---------------------------------------------------------------------------------- */

static kops_status add_pool(batch_job *job, int64_t begin, int64_t end, const kops_tensor *sample) {
    pool *p = &job->pools[job->pool_count++];
    *p = (pool){.begin = begin,
                .end = end,
                .statistics = kops_statistic_count(job->task, sample),
                .unsettled = true};
    if (p > job->pools) p->first_task = p[-1].first_task + p[-1].slices;
    const int64_t depth = (end - begin) / p->statistics;
    const int64_t affordable =
        kops_max(depth / SLICE_DEPTH, kops_min(depth / FEWEST_SLICES, FEWEST_SLICES));
    p->slices = kops_clamp(kops_min((end - begin) / SLICE_ELEMENTS, affordable), 1, MOST_SLICES);

    KOPS_TRY(kops_scratch(job->call, kops_mul_capped(p->statistics, sizeof *p->table), &p->table));
    for (int64_t i = 0; i < p->statistics; i++) p->table[i] = (kops_statistic){.scale = 1};
    return kops_scratch(job->call, kops_mul_capped(shares_per_slice(p) * p->slices, sizeof(share)),
                        &p->shares);
}

static kops_status find_pools(batch_job *job) {
    const kops_normalization *task = job->task;
    const int64_t most = kops_min(task->elements / KOPS_LOCAL_ELEMENTS + 1, task->in.count);
    KOPS_TRY(kops_scratch(job->call, most * (int64_t)sizeof(pool), &job->pools));
    if (task->pool) return add_pool(job, 0, task->elements, task->in.samples);
    for (int64_t i = 0; i < task->in.count && kops_computes_statistics(task); i++) {
        const int64_t *start = &job->starts[i];
        kops_plan plan;
        kops_sweep sweep;
        if (start[1] - start[0] > KOPS_LOCAL_ELEMENTS && !kops_sample_cut(&plan, &sweep, task, i))
            KOPS_TRY(add_pool(job, start[0], start[1], &task->in.samples[i]));
    }
    return KOPS_OK;
}

kops_status kops_normalize_cpu(kops_call *call, const kops_normalization *task) {
    /* Planning a sample takes about as long as moving this many bytes. */
    enum { SAMPLE_COST = 8 << 10 };
    const int64_t count = task->in.count;
    const int64_t bytes = kops_mul_capped(task->elements, kops_size(task->in.samples->dtype) +
                                                              kops_size(task->out.samples->dtype));
    batch_job job = {
        .call = call, .task = task, .stream = !task->in_place && kops_should_stream(call, bytes)};
    job.workers = kops_workers(call, task->elements,
                               kops_max(kops_mul_capped(bytes, 2), count * SAMPLE_COST));

    KOPS_TRY(kops_scratch(call, job.workers * kops_sample_memory_bytes(), &job.memory));
    KOPS_TRY(kops_scratch(call, (count + 1) * (int64_t)sizeof *job.starts, &job.starts));
    job.starts[0] = 0;
    for (int64_t i = 0; i < count; i++)
        job.starts[i + 1] = job.starts[i] + kops_footprint_of(&task->in.samples[i]).elements;
    KOPS_TRY(find_pools(&job));
    run_waves(&job);
    return KOPS_OK;
}
