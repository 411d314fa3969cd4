/* The host driver for exact sums and for the reductions built on them. No order can change their
 * bits, so work is cut to suit the threads: each takes whole groups through all their passes, or
 * if groups are too few, they are cut into chunks, and the threads go through each pass together.
 */
#include "reduce/cpu/pass_kernels.h"
#include "reduce/cpu/sweep.h"
#include "reduce/cpu/term_reader.h"
#include "runtime/parallel.h"

#include <math.h>

enum {
    DIRECT_ELEMENTS = 32 << 10, /* in a tile that needs no buffer: enough to hide its bookkeeping */
    MOST_SUMS = 1024,           /* in a group; each may come to need a wide accumulator */
    MERGE_COST = 16,            /* bytes moved in the time that one sum takes to merge */
    SHARED_DEPTH = 64           /* terms of each sum that pay for merging it into another's */
};

/* The state of one thread, or of one chunk. A group's first has its findings, and leads. */
typedef struct worker {
    kops_cursor group;
    kops_sums sums;
    kops_findings findings;
    double *values, *roots; /* the outcome of a pass */
    char *buffer;           /* for mapped terms */
    kops_term_reader reader;
} worker;

typedef struct passes_job {
    const kops_reduce_task *task;
    kops_recipe recipe;
    bool into_totals;
    kops_isa isa;
    kops_sweep sweep;
    const kops_pass *pass; /* for chunks: the one that all are in */
    int64_t worker_bytes;
    char *workers;
} passes_job;

/* One pass over a leader's group. */
typedef struct shared_pass {
    const passes_job *job;
    worker *leader;
    kops_pass pass;
} shared_pass;

/* ---- Memory ---------------------------------------------------------------------------------- */

enum { WORKER_ARRAYS = 4 + KOPS_MOST_RESULTS, BUFFER_BYTES = 2 * KOPS_TILE_BYTES };

static int64_t array_bytes(const passes_job *job) {
    return kops_round_up(job->sweep.width, KOPS_SWEEP_LANES) * (int64_t)sizeof(double);
}

static int64_t bytes_of_worker(const passes_job *job) {
    return kops_round_up(sizeof(worker), KOPS_CACHE_LINE) + WORKER_ARRAYS * array_bytes(job) +
           BUFFER_BYTES + kops_reader_bytes(job->task) + kops_sums_bytes(job->sweep.width);
}

static worker *worker_at(const passes_job *job, int64_t index) {
    return (worker *)(job->workers + index * job->worker_bytes);
}

static worker *start_worker(const passes_job *job, int64_t index, int64_t group) {
    worker *w = worker_at(job, index);
    w->group = (kops_cursor){0};
    kops_cursor_seek(&w->group, &job->sweep.tiling, job->sweep.kept, group);
    char *memory = (char *)w + kops_round_up(sizeof *w, KOPS_CACHE_LINE);
    double *arrays[WORKER_ARRAYS];
    for (int i = 0; i < WORKER_ARRAYS; i++, memory += array_bytes(job))
        arrays[i] = (double *)memory;
    w->findings = (kops_findings){arrays[0], {arrays[1], arrays[2], arrays[3]}, arrays[4]};
    w->values = arrays[5], w->roots = arrays[6], w->buffer = memory;
    memory += BUFFER_BYTES;
    kops_reader_init(&w->reader, job->task, &job->sweep.tiling, job->isa, job->into_totals, memory);
    kops_sums_init(&w->sums, job->sweep.width, memory + kops_reader_bytes(job->task));
    return w;
}

/* ---- One pass -------------------------------------------------------------------------------- */

/* No f64 holds every int64, so those go straight to the wide accumulators. */
static void add_whole_numbers(kops_sums *sums, bool by_rows, const kops_exact_tile *tile) {
    for (int64_t i = 0; i < (by_rows ? tile->rows : tile->cols); i++) {
        const kops_exact_tile line = by_rows ? kops_exact_part(*tile, i, 1, 0, tile->cols)
                                             : kops_exact_part(*tile, 0, tile->rows, i, 1);
        kops_sums_spill(sums, i, &line);
    }
}

static void add_tile(const shared_pass *p, worker *w, kops_exact_tile tile) {
    const passes_job *job = p->job;
    const bool by_rows = job->sweep.by_rows;
    const struct kops_pass_kernels *kernels = kops_pass_kernels_for(job->isa);
    if (kops_pass_maps_terms(p->pass))
        kernels->map(&job->recipe, p->pass, &p->leader->findings, by_rows, &tile, w->buffer);
    if (p->pass == KOPS_PASS_SQUARES) tile.b = tile.a, tile.b_type = tile.a_type;

    if (p->pass == KOPS_PASS_GREATEST)
        kernels->greatest(w->values, by_rows, &tile);
    else if (tile.a_type == KOPS_I64 || tile.b_type == KOPS_I64)
        add_whole_numbers(&w->sums, by_rows, &tile);
    else if (by_rows)
        kops_exact_kernels_for(job->isa)->by_rows(&w->sums, &tile);
    else
        kops_exact_kernels_for(job->isa)->by_columns(&w->sums, &tile);
}

static void add_steps(const shared_pass *p, worker *w, int64_t begin, int64_t end) {
    const kops_sweep *sweep = &p->job->sweep;
    if (p->pass == KOPS_PASS_GREATEST)
        for (int64_t i = 0; i < sweep->width; i++) w->values[i] = -INFINITY;
    else
        kops_sums_clear(&w->sums, sweep->width);

    kops_cursor at = p->leader->group;
    kops_cursor_seek(&at, &sweep->tiling, ~sweep->kept, begin);
    for (int64_t step = begin; step < end;
         step++, kops_cursor_next(&at, &sweep->tiling, ~sweep->kept)) {
        const kops_sweep_shape shape = kops_sweep_shape_at(sweep, &at);
        kops_exact_tile tile = kops_read_terms(&w->reader, &at);
        tile.a = kops_sweep_panel(sweep, tile.a, tile.a_type, 0);
        tile.b = kops_sweep_panel(sweep, tile.b, tile.b_type, 0);
        add_tile(p, w, kops_exact_part(tile, 0, shape.rows, 0, shape.cols));
        if (shape.rest) add_tile(p, w, kops_exact_part(tile, shape.rows, 1, 0, shape.rest));
    }
}

/* Merges outcomes, from `first` on, into the leader's first ones. */
static void merge(const shared_pass *p, const worker *from, int64_t first, int64_t count) {
    const kops_exact_tile values = {
        .a.data = (char *)(from->values + first), .a_type = KOPS_F64, .rows = 1, .cols = count};
    if (p->pass == KOPS_PASS_GREATEST)
        kops_pass_kernels_for(p->job->isa)->greatest(p->leader->values, false, &values);
    else
        kops_sums_merge(p->job->isa, &p->leader->sums, &from->sums, first, count);
}

static void merge_chunks(const shared_pass *p, int64_t count) {
    const kops_sweep *sweep = &p->job->sweep;
    for (int64_t chunk = 1; chunk < sweep->chunks; chunk++)
        merge(p, (worker *)((char *)p->leader + chunk * p->job->worker_bytes), 0,
              count * sweep->fold);
    for (int64_t fold = sweep->fold / 2; fold; fold /= 2)
        merge(p, p->leader, fold * count, fold * count);
}

static void subtract_means(const passes_job *job, worker *w, int64_t count) {
    for (int64_t i = 0; i < count; i++) w->values[i] = -w->findings.count[i];
    const kops_exact_tile products = {.a.data = (char *)w->values,
                                      .b.data = (char *)w->findings.result[0],
                                      .a_type = KOPS_F64,
                                      .b_type = KOPS_F64,
                                      .rows = 1,
                                      .cols = count};
    kops_exact_kernels_for(job->isa)->by_columns(&w->sums, &products);
}

/* ---- One group ------------------------------------------------------------------------------- */

/* Gives the findings so far to every column that a pass will see. */
static void spread_findings(const passes_job *job, kops_pass pass, const kops_findings *f,
                            int64_t count) {
    const int64_t columns = count * job->sweep.fold;
    for (int k = 0; k < 2; k++)
        for (int64_t i = count; i < columns; i++) f->result[k][i] = f->result[k][i - count];
    if (pass == KOPS_PASS_EXPONENTIALS && !job->sweep.by_rows)
        kops_convert(job->isa, job->task->work, f->greatest, KOPS_F64, f->result[0], columns);
}

static const kops_operand *output_of(const passes_job *job, int index) {
    return &job->sweep.tiling.plan->operands[job->task->expr->inputs + index];
}

static void store_group(const passes_job *job, worker *w, int64_t count) {
    for (int i = 0; i < kops_result_count(job->recipe.op); i++) {
        if (!job->task->out[i]) continue;
        const kops_operand *out = output_of(job, i);
        kops_store_results(job->isa, out->dtype, kops_group_block(&job->sweep, &w->group, out),
                           job->recipe.work, w->findings.result[i], count, w->reader.spare);
    }
}

static void deposit_group(const passes_job *job, worker *w, int64_t count) {
    const kops_block totals = kops_group_block(&job->sweep, &w->group, output_of(job, 0));
    for (int64_t i = 0; i < count; i++)
        kops_wide_deposit(kops_sums_widen(&w->sums, i),
                          (kops_exact *)(totals.data + i * totals.col_stride));
}

static bool reads_terms(kops_pass pass) {
    return pass != KOPS_PASS_REMAINDER;
}

/* Once a pass has read the group's terms: readies the next one, or delivers the results. */
static void end_pass(const passes_job *job, worker *w, const kops_pass *pass) {
    const kops_recipe *recipe = &job->recipe;
    const int64_t count = kops_group_size(&job->sweep, &w->group);
    if (reads_terms(*pass))
        merge_chunks(&(shared_pass){job, w, *pass}, count);
    else
        subtract_means(job, w, count);
    if (job->into_totals) {
        deposit_group(job, w, count);
        return;
    }
    if (*pass != KOPS_PASS_GREATEST)
        kops_sums_round(job->isa, &w->sums, count, recipe->rounding, w->values, w->roots);
    kops_pass_kernels_for(job->isa)->conclude(recipe, *pass, &w->findings, w->values, w->roots,
                                              count);
    if (pass[1] >= KOPS_PASS_DEVIATIONS) spread_findings(job, pass[1], &w->findings, count);
    if (!pass[1]) store_group(job, w, count);
}

static void run_groups(void *context, int thread, int64_t begin, int64_t end) {
    const passes_job *job = context;
    const kops_sweep *sweep = &job->sweep;
    worker *w = start_worker(job, thread, begin);
    for (int64_t group = begin; group < end; group++) {
        for (const kops_pass *pass = job->recipe.passes; *pass; pass++) {
            if (reads_terms(*pass)) add_steps(&(shared_pass){job, w, *pass}, w, 0, sweep->steps);
            end_pass(job, w, pass);
        }
        kops_cursor_next(&w->group, &sweep->tiling, sweep->kept);
    }
}

/* ---- Groups in chunks ------------------------------------------------------------------------ */

static void add_chunks(void *context, int thread, int64_t begin, int64_t end) {
    (void)thread;
    const passes_job *job = context;
    const int64_t steps = job->sweep.steps, chunks = job->sweep.chunks;
    for (int64_t task = begin; task < end; task++) {
        const int64_t chunk = task % chunks;
        const shared_pass p = {job, worker_at(job, task - chunk), *job->pass};
        add_steps(&p, chunk ? start_worker(job, task, task / chunks) : p.leader,
                  kops_split(steps, chunks, chunk), kops_split(steps, chunks, chunk + 1));
    }
}

static void end_passes(void *context, int thread, int64_t begin, int64_t end) {
    (void)thread;
    const passes_job *job = context;
    for (int64_t group = begin; group < end; group++)
        end_pass(job, worker_at(job, group * job->sweep.chunks), job->pass);
}

static void run_in_chunks(const kops_call *call, passes_job *job, int threads) {
    const int64_t groups = job->sweep.groups, chunks = job->sweep.chunks;
    const int64_t bytes = job->task->outputs * job->sweep.fold * chunks * MERGE_COST;
    for (int64_t group = 0; group < groups; group++) start_worker(job, group * chunks, group);
    for (job->pass = job->recipe.passes; *job->pass; job->pass++) {
        if (reads_terms(*job->pass))
            kops_parallel_for(call, threads, groups * chunks, add_chunks, job);
        kops_parallel_for(call, kops_workers(call, groups, bytes), groups, end_passes, job);
    }
}

/* ---- The call -------------------------------------------------------------------------------- */

/* Sizes the tiles, and gives the cost of a term, in bytes moved. */
static int64_t cut(passes_job *job, const kops_plan *plan) {
    const kops_reduce_task *task = job->task;
    kops_sweep *sweep = &job->sweep;
    kops_sweep_orient(sweep, plan);
    int64_t room = kops_reader_room(task, &sweep->tiling, job->into_totals), passes = 0;
    if (!room) room = DIRECT_ELEMENTS;
    for (const kops_pass *pass = job->recipe.passes; *pass; pass++, passes++)
        if (kops_pass_maps_terms(*pass))
            room = kops_min(room, KOPS_TILE_BYTES / kops_size(task->work));
    kops_sweep_size(sweep, room, sweep->by_rows ? room : MOST_SUMS);
    return passes * (int64_t)sizeof(double) * (1 + task->expr->length);
}

/* One thread merges a group's chunks, which must stay a small part of one chunk's work. */
static int64_t most_chunks(int64_t depth) {
    const int64_t root = (int64_t)sqrt((double)depth / MERGE_COST);
    return kops_max(kops_min(depth / SHARED_DEPTH, root), 1);
}

static kops_status run(kops_call *call, const kops_reduce_task *task, bool into_totals) {
    kops_plan plan;
    kops_plan_reduce(&plan, task);
    passes_job job = {.task = task,
                      .recipe = kops_recipe_for(task),
                      .into_totals = into_totals,
                      .isa = call->ctx->isa};
    const int64_t cost = cut(&job, &plan);
    kops_sweep *sweep = &job.sweep;
    const int64_t terms = task->outputs * task->depth + (into_totals ? task->outputs * 64 : 0);
    const int useful = kops_workers(call, INT64_MAX, kops_mul_capped(terms, cost));
    if (useful > 1) kops_sweep_share(sweep, useful, most_chunks(task->depth / sweep->fold));
    const int64_t tasks = sweep->groups * sweep->chunks;
    const int threads = (int)kops_min(useful, tasks);

    job.worker_bytes = bytes_of_worker(&job);
    const int64_t workers = sweep->chunks > 1 ? tasks : threads;
    KOPS_TRY(kops_scratch(call, workers * job.worker_bytes, &job.workers));
    if (sweep->chunks > 1)
        run_in_chunks(call, &job, threads);
    else
        kops_parallel_for(call, threads, tasks, run_groups, &job);
    return KOPS_OK;
}

kops_status kops_passes_cpu(kops_call *call, const kops_reduce_task *task) {
    return run(call, task, false);
}

kops_status kops_exact_add_cpu(kops_call *call, const kops_reduce_task *task) {
    return run(call, task, true);
}
