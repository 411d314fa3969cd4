/* The host driver for exact sums and for the reductions built on them. No order can change their
 * bits, so work is cut to suit the threads: each takes whole groups through all their passes, or
 * if groups are too few, a team shares each pass of each. */
#include "reduce/cpu/pass_kernels.h"
#include "reduce/cpu/sweep.h"
#include "reduce/cpu/term_reader.h"
#include "runtime/parallel.h"

#include <math.h>

enum {
    DIRECT_ELEMENTS = 32 << 10, /* in a tile that needs no buffer: enough to hide its bookkeeping */
    MOST_SUMS = 1024,           /* in a group; each may come to need a wide accumulator */
    GROUPS_EACH = 4,            /* with this many for each thread, their shares are even enough */
    SHARED_DEPTH = 64           /* terms of each sum that pay for merging it into another's */
};

/* One thread's state. */
typedef struct worker {
    kops_sums sums;
    kops_findings findings;
    double *values, *roots; /* the outcome of a pass */
    char *buffer;           /* for mapped terms */
    kops_term_reader reader;
} worker;

typedef struct passes_job {
    const kops_call *call;
    const kops_reduce_task *task;
    kops_recipe recipe;
    bool into_totals;
    kops_isa isa;
    kops_sweep sweep;
    int team; /* threads that share a group */
    int64_t worker_bytes;
    char *workers;
} passes_job;

/* One pass over the group at a cursor. The leader has the findings, and gets the outcome. */
typedef struct shared_pass {
    const passes_job *job;
    worker *leader;
    const kops_cursor *group;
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

static worker *start_worker(const passes_job *job, int64_t index) {
    worker *w = worker_at(job, index);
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

    kops_cursor at = *p->group;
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

static void add_shares(void *context, int thread, int64_t begin, int64_t end) {
    (void)thread;
    const shared_pass *p = context;
    const int64_t steps = p->job->sweep.steps, team = p->job->team;
    for (int64_t member = begin; member < end; member++)
        add_steps(p, member ? start_worker(p->job, member) : p->leader,
                  kops_split(steps, team, member), kops_split(steps, team, member + 1));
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

static void sweep_group(shared_pass *p, int64_t count) {
    const passes_job *job = p->job;
    const kops_sweep *sweep = &job->sweep;
    if (job->team == 1)
        add_steps(p, p->leader, 0, sweep->steps);
    else
        kops_parallel_for(job->call, job->team, job->team, add_shares, p);
    for (int member = 1; member < job->team; member++)
        merge(p, worker_at(job, member), 0, count * sweep->fold);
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

static void reduce_group(const passes_job *job, worker *w, const kops_cursor *at) {
    const kops_sweep *sweep = &job->sweep;
    const kops_recipe *recipe = &job->recipe;
    const int64_t count = kops_group_size(sweep, at);
    for (const kops_pass *pass = recipe->passes; *pass; pass++) {
        if (*pass >= KOPS_PASS_DEVIATIONS) spread_findings(job, *pass, &w->findings, count);
        if (*pass == KOPS_PASS_REMAINDER)
            subtract_means(job, w, count);
        else
            sweep_group(&(shared_pass){job, w, at, *pass}, count);
        if (*pass != KOPS_PASS_GREATEST)
            kops_sums_round(job->isa, &w->sums, count, recipe->rounding, w->values, w->roots);
        kops_pass_kernels_for(job->isa)->conclude(recipe, *pass, &w->findings, w->values, w->roots,
                                                  count);
    }
    for (int i = 0; i < kops_result_count(recipe->op); i++) {
        const kops_operand *out = &sweep->tiling.plan->operands[job->task->expr->inputs + i];
        if (!job->task->out[i]) continue;
        kops_store_results(job->isa, out->dtype, kops_group_block(sweep, at, out), recipe->work,
                           w->findings.result[i], count, w->reader.spare);
    }
}

static void deposit_group(const passes_job *job, worker *w, const kops_cursor *at) {
    const kops_sweep *sweep = &job->sweep;
    const int64_t count = kops_group_size(sweep, at);
    sweep_group(&(shared_pass){job, w, at, KOPS_PASS_TERMS}, count);
    const kops_block totals =
        kops_group_block(sweep, at, &sweep->tiling.plan->operands[job->task->expr->inputs]);
    for (int64_t i = 0; i < count; i++)
        kops_wide_deposit(kops_sums_widen(&w->sums, i),
                          (kops_exact *)(totals.data + i * totals.col_stride));
}

static void run_groups(void *context, int thread, int64_t begin, int64_t end) {
    const passes_job *job = context;
    const kops_sweep *sweep = &job->sweep;
    worker *w = start_worker(job, thread);
    kops_cursor at = {0};
    kops_cursor_seek(&at, &sweep->tiling, sweep->kept, begin);
    for (int64_t group = begin; group < end;
         group++, kops_cursor_next(&at, &sweep->tiling, sweep->kept))
        (job->into_totals ? deposit_group : reduce_group)(job, w, &at);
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

static kops_status run(kops_call *call, const kops_reduce_task *task, bool into_totals) {
    kops_plan plan;
    kops_plan_reduce(&plan, task);
    passes_job job = {.call = call,
                      .task = task,
                      .recipe = kops_recipe_for(task),
                      .into_totals = into_totals,
                      .isa = call->ctx->isa};
    const int64_t cost = cut(&job, &plan);
    const kops_sweep *sweep = &job.sweep;
    const int64_t terms = task->outputs * task->depth + (into_totals ? task->outputs * 64 : 0);
    const int64_t bytes = kops_mul_capped(terms, cost);
    const int apart = kops_workers(call, sweep->groups, bytes);
    const int together =
        kops_workers(call, kops_min(sweep->steps, task->depth / (sweep->fold * SHARED_DEPTH)),
                     bytes / sweep->groups);
    const bool even = sweep->groups >= (int64_t)GROUPS_EACH * apart || sweep->groups % apart == 0;
    job.team = together > apart || (together == apart && !even) ? together : 1;

    const int threads = job.team > 1 ? 1 : apart;
    job.worker_bytes = bytes_of_worker(&job);
    KOPS_TRY(kops_scratch(call, job.worker_bytes * job.team * threads, &job.workers));
    kops_parallel_for(call, threads, sweep->groups, run_groups, &job);
    return KOPS_OK;
}

kops_status kops_passes_cpu(kops_call *call, const kops_reduce_task *task) {
    return run(call, task, false);
}

kops_status kops_exact_add_cpu(kops_call *call, const kops_reduce_task *task) {
    return run(call, task, true);
}
