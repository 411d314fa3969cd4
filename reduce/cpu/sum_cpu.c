/* The host driver for sums. A task sums one chunk of one group's steps. Groups are cut into chunks
 * only when there are too few of them, and then by shape alone. */
#include "reduce/cpu/kernels.h"
#include "reduce/reduce.h"
#include "runtime/parallel.h"

#include <math.h>

enum {
    DIRECT_ELEMENTS = 32 << 10, /* in a tile that needs no buffer: enough to hide its bookkeeping */
    TASKS = 512,                /* enough to balance 128 cores */
    CHUNK_ELEMENTS = 16 << 10,  /* the least that is worth a task */
    CHUNK_DEPTH = 128 /* terms a total, so that partial totals stay a small part of the data */
};

/* A total that overflows, or might when chunks merge, is summed again with its terms shrunk. */
#define TOO_LARGE 0x1p1000
static const kops_number shrink = {.f64 = 0x1p-64, .f32 = 0x1p-64f};

/* A chunk's result. Each output's share of it is in `plain` or in `shrunk`, and the other is 0. */
typedef struct partial {
    kops_totals plain, shrunk;
    bool *has_shrunk;
} partial;

typedef struct sum_job {
    const kops_sum *sum;
    kops_isa isa;
    kops_dtype work, terms; /* the dtypes in which kernels add, and read */
    const kops_sum_kernels_of_type *kernels;
    kops_sweep sweep;
    int64_t chunks; /* in each group */
    int64_t worker_bytes;
    char *workers;  /* for each: a partial, and an evaluator's memory */
    char *partials; /* for each task, if there are several chunks */
} sum_job;

static int64_t partial_bytes(int64_t width) {
    return KOPS_CACHE_LINE + 2 * kops_totals_bytes(width);
}

static partial partial_at(char *memory, int64_t width, int64_t index) {
    char *start = memory + index * partial_bytes(width), *totals = start + KOPS_CACHE_LINE;
    return (partial){kops_totals_at(totals, width, 0), kops_totals_at(totals, width, 1),
                     (bool *)start};
}

static void add_tile(const sum_job *job, const kops_totals *totals, kops_dtype dtype,
                     kops_terms terms, const kops_cursor *at) {
    const kops_sweep *sweep = &job->sweep;
    const kops_sweep_shape shape = kops_sweep_shape_at(sweep, at);
    const kops_sum_kernels_of_type *kernels = &kops_sum_kernels_for(job->isa)->of[dtype];
    kops_sum_fn *kernel = sweep->by_rows ? kernels->by_rows : kernels->by_columns;
    terms.a = kops_sweep_panel(sweep, terms.a, dtype, 0);
    terms.b = kops_sweep_panel(sweep, terms.b, dtype, 0);
    kernel(totals, &terms, shape.rows, shape.cols);
    if (!shape.rest) return;
    terms.a = kops_sweep_panel(sweep, terms.a, dtype, shape.rows);
    terms.b = kops_sweep_panel(sweep, terms.b, dtype, shape.rows);
    kernel(totals, &terms, 1, shape.rest);
}

/* With a factor, terms pass through buffers, so a direct tile has to go in pieces. */
static void add_shrunk_tile(const sum_job *job, kops_evaluator *e, kops_totals totals,
                            const kops_cursor *at) {
    const kops_sweep *sweep = &job->sweep;
    const int64_t room = KOPS_TILE_BYTES / kops_size(job->work), cols = kops_min(at->cols, room);
    const int64_t rows = room / cols / sweep->fold * sweep->fold;
    const bool row_totals = sweep->by_rows && !sweep->tiling.flat;
    for (int64_t row = 0; row < at->rows; row += rows)
        for (int64_t col = 0; col < at->cols; col += cols) {
            kops_cursor piece = *at;
            piece.index[sweep->tiling.row_axis] += row, piece.rows = kops_min(rows, at->rows - row);
            piece.index[sweep->tiling.col_axis] += col, piece.cols = kops_min(cols, at->cols - col);
            const int64_t first = row_totals ? row : 0;
            add_tile(job, &(kops_totals){totals.high + first, totals.low + first}, job->work,
                     kops_evaluate_times(e, &piece, &shrink), &piece);
        }
}

static void add_steps(const sum_job *job, kops_evaluator *e, kops_totals totals, kops_cursor *at,
                      int64_t chunk, bool shrunk) {
    const kops_sweep *sweep = &job->sweep;
    const int64_t begin = kops_split(sweep->steps, job->chunks, chunk);
    const int64_t end = kops_split(sweep->steps, job->chunks, chunk + 1);
    kops_totals_clear(job->work, totals, sweep->width);
    kops_cursor_seek(at, &sweep->tiling, ~sweep->kept, begin);
    for (int64_t step = begin; step < end;
         step++, kops_cursor_next(at, &sweep->tiling, ~sweep->kept)) {
        if (shrunk)
            add_shrunk_tile(job, e, totals, at);
        else if (job->terms == job->work)
            add_tile(job, &totals, job->terms, kops_evaluate(e, at), at);
        else
            add_tile(job, &totals, job->terms,
                     (kops_terms){.a = kops_direct_panel(&e->ports[0], at)}, at);
    }
    kops_totals_unfold(job->kernels, totals, sweep);
}

static void sum_chunk(const sum_job *job, kops_evaluator *e, partial p, kops_cursor *at,
                      int64_t chunk) {
    add_steps(job, e, p.plain, at, chunk, false);
    const int64_t count = kops_group_size(&job->sweep, at);
    *p.has_shrunk = !job->kernels->all_below(p.plain, count, TOO_LARGE);
    if (!*p.has_shrunk) return;
    add_steps(job, e, p.shrunk, at, chunk, true);
    for (int64_t i = 0; i < count; i++) {
        const double low = job->work == KOPS_F64 ? p.plain.low[i] : 0;
        const kops_totals unused = fabs(p.plain.high[i] + low) < TOO_LARGE ? p.shrunk : p.plain;
        unused.high[i] = unused.low[i] = 0;
    }
}

static void merge_partials(const sum_job *job, partial into, partial from, int64_t count) {
    job->kernels->merge(into.plain, from.plain, count);
    if (!*from.has_shrunk) return;
    if (!*into.has_shrunk) kops_totals_clear(job->work, into.shrunk, count);
    *into.has_shrunk = true;
    job->kernels->merge(into.shrunk, from.shrunk, count);
}

static void store_group(const sum_job *job, partial p, const kops_cursor *at, char *stage) {
    const kops_sum *sum = job->sum;
    const int64_t count = kops_group_size(&job->sweep, at);
    const double divisor = sum->mean ? (double)sum->depth : 1;
    job->kernels->finish(p.plain, count, divisor);
    if (*p.has_shrunk) {
        job->kernels->finish(p.shrunk, count, divisor);
        for (int64_t i = 0; i < count; i++)
            if (p.shrunk.high[i] != 0)
                p.plain.high[i] = (p.shrunk.high[i] + p.plain.high[i] * shrink.f64) / shrink.f64;
    }
    if (sum->work == KOPS_I64 && job->work != KOPS_I64)
        kops_convert(job->isa, KOPS_I64, p.plain.high, KOPS_F64, p.plain.high, count);
    const kops_operand *out = &job->sweep.tiling.plan->operands[sum->expr->inputs];
    const kops_block values = {(char *)p.plain.high, 0, sizeof(double)};
    kops_transfer(job->isa, out->dtype, kops_group_block(&job->sweep, at, out),
                  sum->work == KOPS_I64 ? KOPS_I64 : KOPS_F64, values, 1, count, stage);
}

static char *evaluator_memory(const sum_job *job, int worker) {
    return job->workers + worker * job->worker_bytes + partial_bytes(job->sweep.width);
}

/* Groups change fastest, so that a thread reads whole rows when columns are summed. */
static void sum_chunks(void *context, int worker, int64_t begin, int64_t end) {
    const sum_job *job = context;
    const kops_sweep *sweep = &job->sweep;
    kops_evaluator e;
    kops_evaluator_init(&e, job->sum->expr, &sweep->tiling, job->isa, job->work,
                        evaluator_memory(job, worker));
    const partial own = partial_at(job->workers + worker * job->worker_bytes, sweep->width, 0);
    kops_cursor at = {0};
    kops_cursor_seek(&at, &sweep->tiling, sweep->kept, begin % sweep->groups);
    for (int64_t task = begin; task < end;
         task++, kops_cursor_next(&at, &sweep->tiling, sweep->kept)) {
        if (job->chunks > 1) {
            sum_chunk(job, &e, partial_at(job->partials, sweep->width, task), &at,
                      task / sweep->groups);
        } else {
            sum_chunk(job, &e, own, &at, 0);
            store_group(job, own, &at, e.spare);
        }
    }
}

static void merge_groups(void *context, int worker, int64_t begin, int64_t end) {
    const sum_job *job = context;
    const kops_sweep *sweep = &job->sweep;
    kops_cursor at = {0};
    for (int64_t group = begin; group < end; group++) {
        kops_cursor_seek(&at, &sweep->tiling, sweep->kept, group);
        const partial first = partial_at(job->partials, sweep->width, group);
        for (int64_t chunk = 1; chunk < job->chunks; chunk++)
            merge_partials(job, first,
                           partial_at(job->partials, sweep->width, chunk * sweep->groups + group),
                           kops_group_size(sweep, &at));
        store_group(job, first, &at, evaluator_memory(job, worker));
    }
}

/* Whether every row of a tile reads the same elements of some input. */
static bool rows_share_input(const kops_sweep *sweep, int inputs) {
    const kops_tiling *tiling = &sweep->tiling;
    if (!sweep->by_rows || tiling->plan->shape[tiling->row_axis] == 1) return false;
    for (int i = 0; i < inputs; i++) {
        const int64_t *stride = tiling->plan->operands[i].stride;
        if (stride[tiling->col_axis] && !stride[tiling->row_axis]) return true;
    }
    return false;
}

static void cut(sum_job *job, const kops_plan *plan) {
    const kops_sum *sum = job->sum;
    kops_sweep *sweep = &job->sweep;
    kops_sweep_orient(sweep, plan);
    const kops_operand *x = &plan->operands[0];
    const bool narrow = sum->expr == &kops_expr_identity && job->work == KOPS_F32 &&
                        kops_sum_kernels_for(job->isa)->of[x->dtype].by_rows &&
                        kops_size(x->dtype) < 4 && kops_is_direct(&sweep->tiling, x, x->dtype);
    job->terms = narrow ? x->dtype : job->work;
    const int64_t size =
        narrow ? 0 : kops_evaluator_buffered_size(sum->expr, &sweep->tiling, job->work);
    const int64_t room = size ? KOPS_TILE_BYTES / size : DIRECT_ELEMENTS;
    if (rows_share_input(sweep, sum->expr->inputs)) /* which then stays in L1 from row to row */
        kops_sweep_size(sweep, size ? room : 4 * room,
                        kops_min(room / 4, KOPS_TILE_BYTES / kops_size(job->work)));
    else
        kops_sweep_size(sweep, room, room);

    const int64_t outputs = sweep->width / sweep->fold;
    const int64_t worthwhile = kops_min(sum->depth / (sweep->fold * CHUNK_DEPTH),
                                        kops_mul_capped(sum->depth, outputs) / CHUNK_ELEMENTS);
    job->chunks = kops_clamp(kops_min(worthwhile, TASKS / sweep->groups), 1, sweep->steps);
}

/* Integers of up to 16 bits add exactly in f32 trees and f64 totals, which have more lanes. */
static kops_dtype adding_type(const kops_sum *sum) {
    if (sum->expr != &kops_expr_identity || sum->depth >= (int64_t)1 << (53 - 16)) return sum->work;
    const kops_dtype x = sum->inputs[0]->dtype;
    return !kops_is_floating(x) && kops_size(x) <= 2 ? KOPS_F32 : sum->work;
}

kops_status kops_sum_cpu(kops_call *call, const kops_sum *sum) {
    kops_plan plan;
    kops_plan_sum(&plan, sum);
    sum_job job = {.sum = sum, .isa = call->ctx->isa, .work = adding_type(sum)};
    job.kernels = &kops_sum_kernels_for(job.isa)->of[job.work];
    cut(&job, &plan);

    const int64_t groups = job.sweep.groups, tasks = groups * job.chunks;
    const int64_t bytes =
        kops_mul_capped(sum->outputs * sum->depth, kops_size(job.work) * sum->expr->length);
    const int workers = kops_workers(call, tasks, bytes);
    job.worker_bytes = partial_bytes(job.sweep.width) + kops_evaluator_bytes(sum->expr);
    KOPS_TRY(kops_scratch(call, workers * job.worker_bytes, &job.workers));
    const int64_t merged_bytes = job.chunks > 1 ? tasks * partial_bytes(job.sweep.width) : 0;
    if (merged_bytes) KOPS_TRY(kops_scratch(call, merged_bytes, &job.partials));

    kops_parallel_for(call, workers, tasks, sum_chunks, &job);
    if (merged_bytes)
        kops_parallel_for(call, kops_workers(call, kops_min(groups, workers), merged_bytes), groups,
                          merge_groups, &job);
    return KOPS_OK;
}
