/* The host driver for all reductions. A task reduces one chunk of one group's steps. Groups are cut
 * into chunks only when there are too few of them, and then by shape alone. A group in which some
 * outputs left the range is reduced again at the scale that they want, and only those take the new
 * results. */
#include "reduce/cpu/feeder.h"
#include "reduce/cpu/shallow.h"
#include "reduce/cpu/short_calls.h"
#include "runtime/parallel.h"
#include "tensor/check.h"

#include <stdatomic.h>

enum {
    CORES = 128,               /* that large calls are cut for, on any machine */
    TASKS = 4 * CORES,         /* which keeps other numbers of cores nearly even too */
    CHUNK_ELEMENTS = 16 << 10, /* the least that is worth a task */
    CHUNK_DEPTH = 64 /* terms for each plane of a state, so that partial states stay a small part of
                        the data */
};

typedef struct reduce_job {
    kops_reducer reducer;
    kops_isa isa;
    kops_sweep sweep;
    int64_t pitch, states_bytes; /* of a group's states */
    int64_t worker_bytes;
    char *workers; /* for each: two groups' states, and a feeder's memory */

    /* If there are several chunks: */
    char *partials;   /* states for each group's results, and then for each task */
    unsigned *wishes; /* the scales that each group has yet to be reduced at */
    kops_scale scale; /* of this round */
    int64_t slices;   /* of a group's outputs, which threads merge apart */
    atomic_bool decided;
} reduce_job;

static kops_states states_at(const reduce_job *job, char *memory, int64_t index) {
    return (kops_states){memory + index * job->states_bytes, job->pitch};
}

static char *start_worker(const reduce_job *job, kops_feeder *f, int worker) {
    char *memory = job->workers + worker * job->worker_bytes;
    kops_feeder_init(f, &job->reducer, &job->sweep, job->isa, job->pitch,
                     states_at(job, memory, 2).data);
    return memory;
}

static void reduce_chunk(reduce_job *job, kops_feeder *f, kops_states states, kops_cursor *at,
                         int64_t chunk, kops_scale scale) {
    const kops_reducer *r = &job->reducer;
    const kops_sweep *sweep = &job->sweep;
    const bool may_stop = r->stops_early && r->task->outputs == 1;
    const int64_t begin = kops_split(sweep->steps, sweep->chunks, chunk);
    const int64_t end = kops_split(sweep->steps, sweep->chunks, chunk + 1);
    r->clear(r, states);
    kops_cursor_seek(at, &sweep->tiling, ~sweep->kept, begin);
    for (int64_t step = begin; step < end;
         step++, kops_cursor_next(at, &sweep->tiling, ~sweep->kept)) {
        if (may_stop && atomic_load_explicit(&job->decided, memory_order_relaxed)) break;
        kops_feed(f, at, states, scale);
        if (may_stop && *(int64_t *)kops_plane(states, 0))
            atomic_store_explicit(&job->decided, true, memory_order_relaxed);
    }
    kops_unfold(f, states);
}

static unsigned finish(const kops_reducer *r, kops_states states, int64_t count) {
    return r->finish ? r->finish(r, states, count, KOPS_AS_THEY_ARE) : 0;
}

/* Gives the results of scaled terms to the outputs that wanted them. */
static void amend(const kops_reducer *r, kops_states results, kops_states scaled, int64_t count,
                  kops_scale scale) {
    const int64_t *wishes = kops_plane(results, r->planes - 1);
    r->finish(r, scaled, count, scale);
    for (int plane = 0; plane < kops_result_count(r->task->op); plane++) {
        double *to = kops_plane(results, plane);
        const double *from = kops_plane(scaled, plane);
        for (int64_t i = 0; i < count; i++)
            if (wishes[i] == scale) to[i] = from[i];
    }
}

static void store_group(const kops_feeder *f, kops_states results, const kops_cursor *at) {
    const kops_reducer *r = f->reducer;
    for (int i = 0; i < kops_result_count(r->task->op); i++) {
        if (!r->task->out[i]) continue;
        const kops_operand *out = &f->sweep->tiling.plan->operands[r->task->expr->inputs + i];
        const kops_block values = {kops_plane(results, r->first_result + i), 0, r->slot};
        kops_transfer(f->isa, out->dtype, kops_group_block(f->sweep, at, out), r->gives, values, 1,
                      kops_group_size(f->sweep, at), f->buffer);
    }
}

/* Whether each tile has all the terms of its outputs, and few enough for the shallow kernels. */
static bool is_shallow(const kops_reducer *r, const kops_sweep *sweep) {
    return sweep->steps == 1 && !sweep->tiling.flat &&
           r->task->depth <= (sweep->by_rows ? r->shallow_row : r->shallow_column);
}

/* Says whether it could. `spare` has room for the results. */
static bool reduce_shallow_group(kops_feeder *f, const kops_cursor *at, char *spare) {
    const kops_reduce_task *task = f->reducer->task;
    const kops_reduce_tile tile = kops_feeder_tile(f, at);
    const struct kops_shallow_kernels *kernels = kops_shallow_kernels_for(f->isa);
    const bool integers = !kops_is_floating(f->reducer->reads);
    const kops_dtype gives = integers ? f->reducer->gives : kops_shallow_result(task);
    const kops_block values = {spare, 0, kops_size(gives)};
    if (tile.terms.b.data && !f->reducer->takes_products) return false;
    for (int i = 0; i < kops_result_count(task->op); i++) {
        if (!task->out[i]) continue;
        const kops_operand *out = &f->sweep->tiling.plan->operands[task->expr->inputs + i];
        const kops_block to = kops_group_block(f->sweep, at, out);
        const bool direct = out->dtype == gives && to.col_stride == values.col_stride;
        char *results = direct ? to.data : spare;
        if (integers ? !kernels->run_integers(f->reducer, &tile, results)
                     : !kernels->run(task, &tile, i, results))
            return false;
        if (!direct)
            kops_transfer(f->isa, out->dtype, to, gives, values, 1, kops_tile_states(&tile),
                          f->buffer);
    }
    return true;
}

static void reduce_groups(void *context, int worker, int64_t begin, int64_t end) {
    reduce_job *job = context;
    const kops_sweep *sweep = &job->sweep;
    kops_feeder f;
    char *memory = start_worker(job, &f, worker);
    const bool shallow = is_shallow(&job->reducer, sweep);
    const kops_states results = states_at(job, memory, 0), scaled = states_at(job, memory, 1);
    kops_cursor at = {0};
    kops_cursor_seek(&at, &sweep->tiling, sweep->kept, begin);
    for (int64_t group = begin; group < end;
         group++, kops_cursor_next(&at, &sweep->tiling, sweep->kept)) {
        if (shallow && reduce_shallow_group(&f, &at, results.data)) continue;
        reduce_chunk(job, &f, results, &at, 0, KOPS_AS_THEY_ARE);
        const int64_t count = kops_group_size(sweep, &at);
        const unsigned wishes = finish(&job->reducer, results, count);
        for (kops_scale scale = KOPS_SHRUNK; scale <= KOPS_GROWN; scale++) {
            if (!(wishes & scale)) continue;
            reduce_chunk(job, &f, scaled, &at, 0, scale);
            amend(&job->reducer, results, scaled, count, scale);
        }
        store_group(&f, results, &at);
    }
}

/* In the first round, a group's first chunk goes straight to the place of its results. */
static kops_states partial_of(const reduce_job *job, int64_t group, int64_t chunk) {
    const int64_t set = chunk || job->scale ? chunk + 1 : 0;
    return states_at(job, job->partials, set * job->sweep.groups + group);
}

static bool takes_part(const reduce_job *job, int64_t group) {
    return !job->scale || job->wishes[group] & job->scale;
}

/* The groups that lie in memory inside the outermost reduced axis. */
static int64_t inner_groups(const kops_sweep *sweep) {
    const kops_plan *plan = sweep->tiling.plan;
    int outermost = kops_plan_rank(plan) - 1;
    while (!kops_plan_reduces(plan, outermost)) outermost--;
    return kops_tile_count(&sweep->tiling, sweep->kept & ((1u << outermost) - 1));
}

/* Tasks follow memory, so that a thread reads whole rows, and those that it meets in other calls.
 */
static void reduce_chunks(void *context, int worker, int64_t begin, int64_t end) {
    reduce_job *job = context;
    const kops_sweep *sweep = &job->sweep;
    const int64_t inner = inner_groups(sweep);
    kops_feeder f;
    start_worker(job, &f, worker);
    kops_cursor at = {0};
    for (int64_t task = begin; task < end; task++) {
        const int64_t chunk = task / inner % sweep->chunks;
        const int64_t group = task / inner / sweep->chunks * inner + task % inner;
        if (!takes_part(job, group)) continue;
        kops_cursor_seek(&at, &sweep->tiling, sweep->kept, group);
        reduce_chunk(job, &f, partial_of(job, group, chunk), &at, chunk, job->scale);
    }
}

/* Merges some outputs' chunks into their first, in order. */
static void merge_chunks(const reduce_job *job, int64_t group, int64_t first, int64_t count) {
    const kops_reducer *r = &job->reducer;
    kops_states into = partial_of(job, group, 0);
    into.data += first * r->slot;
    for (int64_t chunk = 1; chunk < job->sweep.chunks && count > 0; chunk++) {
        kops_states from = partial_of(job, group, chunk);
        from.data += first * r->slot;
        r->merge(r, into, from, count);
    }
}

static void merge_slices(void *context, int worker, int64_t begin, int64_t end) {
    (void)worker;
    const reduce_job *job = context;
    const int64_t width = KOPS_LEAST_PITCH / job->reducer.slot;
    kops_cursor at = {0};
    for (int64_t group = begin / job->slices; group * job->slices < end; group++) {
        if (!takes_part(job, group)) continue;
        kops_cursor_seek(&at, &job->sweep.tiling, job->sweep.kept, group);
        const int64_t first = kops_max(begin - group * job->slices, 0) * width;
        const int64_t stop = (end - group * job->slices) * width;
        merge_chunks(job, group, first, kops_min(stop, kops_group_size(&job->sweep, &at)) - first);
    }
}

static void finish_groups(void *context, int worker, int64_t begin, int64_t end) {
    const reduce_job *job = context;
    const kops_reducer *r = &job->reducer;
    kops_feeder f;
    start_worker(job, &f, worker);
    kops_cursor at = {0};
    for (int64_t group = begin; group < end; group++) {
        if (!takes_part(job, group)) continue;
        kops_cursor_seek(&at, &job->sweep.tiling, job->sweep.kept, group);
        const int64_t count = kops_group_size(&job->sweep, &at);
        const kops_states all = partial_of(job, group, 0);
        const kops_states results = states_at(job, job->partials, group);
        if (!job->slices) merge_chunks(job, group, 0, count);
        if (job->scale) amend(r, results, all, count, job->scale);
        job->wishes[group] = job->scale ? job->wishes[group] ^ job->scale : finish(r, all, count);
        if (!job->wishes[group]) store_group(&f, results, &at);
    }
}

/* Where groups are too few for the threads, one more loop shares out their merging. */
static void merge_and_finish(const kops_call *call, reduce_job *job, int workers) {
    const kops_reducer *r = &job->reducer;
    const int64_t groups = job->sweep.groups, outputs = job->sweep.width / job->sweep.fold;
    const int64_t slices = kops_ceil_div(outputs * r->slot, KOPS_LEAST_PITCH);
    const int64_t bytes = r->task->outputs * r->planes * r->slot;
    const int mergers =
        kops_workers(call, kops_min(groups * slices, workers), bytes * job->sweep.chunks);
    job->slices = mergers > groups ? slices : 0;
    if (job->slices) kops_parallel_for(call, mergers, groups * slices, merge_slices, job);
    const int finishers = job->slices ? kops_workers(call, groups, bytes) : mergers;
    kops_parallel_for(call, (int)kops_min(finishers, workers), groups, finish_groups, job);
}

static kops_status run_in_chunks(kops_call *call, reduce_job *job, int workers) {
    const int64_t groups = job->sweep.groups, tasks = groups * job->sweep.chunks;
    const int64_t bytes = (groups + tasks) * job->states_bytes;
    KOPS_TRY(kops_scratch(call, bytes, &job->partials));
    KOPS_TRY(kops_scratch(call, groups * (int64_t)sizeof *job->wishes, &job->wishes));
    for (job->scale = KOPS_AS_THEY_ARE; job->scale <= KOPS_GROWN; job->scale++) {
        int64_t first = 0;
        while (first < groups && !takes_part(job, first)) first++;
        if (first == groups) continue;
        kops_parallel_for(call, workers, tasks, reduce_chunks, job);
        merge_and_finish(call, job, workers);
    }
    return KOPS_OK;
}

/* Reduces all of a small dense array as one tile, with no plan. Says whether it did. */
static bool reduce_as_one_tile(const kops_reducer *r, kops_isa isa) {
    const kops_reduce_task *task = r->task;
    if (task->expr != &kops_expr_identity || task->outputs > 1 ||
        task->depth > KOPS_SHORT_REDUCTION || task->inputs[0]->dtype != r->reads ||
        !kops_footprint_of(task->inputs[0]).dense)
        return false;
    _Alignas(KOPS_CACHE_LINE) char memory[KOPS_MOST_PLANES * KOPS_LEAST_PITCH];
    const kops_states states = {memory, KOPS_LEAST_PITCH};
    r->clear(r, states);
    r->add(r, &(kops_reduce_tile){.terms.a.data = task->inputs[0]->data,
                                  .rows = 1,
                                  .cols = task->depth,
                                  .by_rows = true,
                                  .states = states,
                                  .spare = kops_planes_from(states, r->planes),
                                  .step = 1});
    if (finish(r, states, 1)) return false;
    for (int i = 0; i < kops_result_count(task->op); i++)
        if (task->out[i])
            kops_convert(isa, task->out[i]->dtype, task->out[i]->data, r->gives,
                         kops_plane(states, r->first_result + i), 1);
    return true;
}

static void cut_chunks(const kops_call *call, kops_sweep *sweep, const kops_reducer *r) {
    const kops_reduce_task *task = r->task;
    const int64_t outputs = sweep->width / sweep->fold, depth = task->depth;
    const int64_t most = kops_min(depth / (sweep->fold * r->planes * CHUNK_DEPTH),
                                  kops_mul_capped(depth, outputs) / CHUNK_ELEMENTS);
    /* The usual teams divide a power of two. */
    const int64_t worthwhile = kops_floor_power_of_two(kops_max(most + most / 2, 1));
    sweep->chunks = kops_clamp(kops_min(worthwhile, TASKS / sweep->groups), 1, sweep->steps);
    const int64_t shares = task->outputs * depth / (KOPS_BYTES_PER_WORKER / (int64_t)sizeof(float));
    if (shares < 2) return;
    const int64_t cores = kops_floor_power_of_two(kops_min(shares, CORES));
    const int64_t cols = sweep->tiling.cols;
    kops_sweep_share(sweep, cores, worthwhile);
    /* One doubtful output sends a whole shallow tile the general way, so there width has a say. */
    if (!sweep->by_rows && depth > KOPS_SHALLOW_COLUMN)
        kops_sweep_widen(sweep, cols, kops_workers(call, cores, INT64_MAX));
}

kops_status kops_reduce_cpu(kops_call *call, const kops_reduce_task *task) {
    reduce_job job;
    const kops_reducer *r = &job.reducer;
    job.isa = call->ctx->isa;
    kops_reducer_init(&job.reducer, task, job.isa);
    if (reduce_as_one_tile(r, job.isa)) return KOPS_OK;

    kops_plan plan;
    kops_plan_reduce(&plan, task);
    kops_feeder_sweep(&job.sweep, &plan, &job.reducer, job.isa);
    if (job.sweep.steps > 1 || job.sweep.groups > 1) cut_chunks(call, &job.sweep, r);
    job.pitch = kops_states_pitch(job.sweep.width, r->slot);
    job.states_bytes = r->planes * job.pitch;
    job.worker_bytes = 2 * job.states_bytes + kops_feeder_bytes(r, job.pitch);
    atomic_init(&job.decided, false);

    const int64_t cost = kops_max(kops_size(r->reads) * task->expr->length * (r->rereads ? 4 : 1),
                                  task->expr->inputs ? kops_fetched_size(&plan, plan.operands) : 0);
    const int workers = kops_workers(call, job.sweep.groups * job.sweep.chunks,
                                     kops_mul_capped(task->outputs * task->depth, cost));
    KOPS_TRY(kops_scratch(call, workers * job.worker_bytes, &job.workers));
    if (job.sweep.chunks > 1) return run_in_chunks(call, &job, workers);
    kops_parallel_for(call, workers, job.sweep.groups, reduce_groups, &job);
    return KOPS_OK;
}
