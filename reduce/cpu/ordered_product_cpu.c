/* The host driver for reproducible products, in the order of kops_product_order. Threads take whole
 * groups of outputs, or if those are too few, the segments of one. */
#include "reduce/cpu/pass_kernels.h"
#include "reduce/cpu/sweep.h"
#include "reduce/cpu/term_reader.h"
#include "runtime/parallel.h"

enum {
    CHAINED_WIDTH = 64, /* outputs in a group, so that all their chains stay in L1 */
    PLAIN_WIDTH = 256,  /* the same with one chain each */
    DIRECT_ELEMENTS = 4096
};

typedef struct product_job {
    const kops_call *call;
    const kops_reduce_task *task;
    const struct kops_pass_kernels *kernels;
    kops_product_order order;
    kops_sweep sweep;
    int axis; /* the innermost reduced one, which tiles run along */
    int team; /* threads that share a group */
    int64_t worker_bytes;
    char *workers;
    char *segments; /* for a team: the products of each */
} product_job;

typedef struct worker {
    const product_job *job;
    kops_cursor group;
    kops_products chains, segment, whole;
    kops_term_reader reader;
} worker;

static int64_t products_bytes(int64_t count) {
    return kops_round_up(2 * count * (int64_t)sizeof(double), KOPS_CACHE_LINE);
}

static kops_products products_at(char *memory, int64_t count, int64_t index) {
    double *mantissas = (double *)(memory + index * products_bytes(count));
    return (kops_products){mantissas, mantissas + count};
}

static kops_products products_from(kops_products p, int64_t first) {
    return (kops_products){p.mantissa + first, p.exponent + first};
}

static void set_to_one(kops_products p, int64_t count) {
    for (int64_t i = 0; i < count; i++) p.mantissa[i] = 1, p.exponent[i] = 0;
}

static void start_worker(worker *w, const product_job *job, int thread) {
    char *memory = job->workers + thread * job->worker_bytes;
    const int64_t width = job->sweep.width;
    w->job = job;
    w->segment = products_at(memory, width, 0), w->whole = products_at(memory, width, 1);
    memory += 2 * products_bytes(width);
    w->chains = products_at(memory, KOPS_CHAINS * width, 0);
    kops_reader_init(&w->reader, job->task, &job->sweep.tiling, job->call->ctx->isa, false,
                     memory + products_bytes(KOPS_CHAINS * width));
}

/* An output's chains lie side by side, so a row of terms is a matrix with a column for each. */
static void multiply_row(const product_job *job, kops_products chains, kops_exact_tile row,
                         int64_t chain) {
    const int64_t head = chain ? kops_min(KOPS_CHAINS - chain, row.cols) : 0;
    const int64_t rows = (row.cols - head) / KOPS_CHAINS, tail = (row.cols - head) % KOPS_CHAINS;
    row.a.pitch = KOPS_CHAINS * kops_size(row.a_type);
    const kops_exact_tile parts[] = {kops_exact_part(row, 0, 1, 0, head),
                                     kops_exact_part(row, 0, rows, head, KOPS_CHAINS),
                                     kops_exact_part(row, rows, 1, head, tail)};
    if (head) job->kernels->multiply(products_from(chains, chain), &parts[0]);
    if (rows) job->kernels->multiply(chains, &parts[1]);
    if (tail) job->kernels->multiply(chains, &parts[2]);
}

/* The tile's first term is number `first` of its outputs. */
static void multiply_tile(const product_job *job, kops_products chains, kops_exact_tile tile,
                          int64_t first) {
    const int64_t count = job->order.chains;
    if (job->sweep.by_rows) {
        for (int64_t row = 0; row < tile.rows; row++)
            multiply_row(job, products_from(chains, row * KOPS_CHAINS),
                         kops_exact_part(tile, row, 1, 0, tile.cols), first % KOPS_CHAINS);
        return;
    }
    for (int64_t row = 0; row < kops_min(count, tile.rows); row++) {
        kops_exact_tile rows =
            kops_exact_part(tile, row, kops_ceil_div(tile.rows - row, count), 0, tile.cols);
        rows.a.pitch *= count;
        job->kernels->multiply(products_from(chains, (first + row) % count * tile.cols), &rows);
    }
}

/* The mantissas of the result are below 2^16, and not yet in [1, 2). */
static void join_chains(const worker *w, kops_products out, int64_t count) {
    const bool by_rows = w->job->sweep.by_rows;
    for (int64_t i = 0; i < count; i++) {
        const kops_products own = products_from(w->chains, by_rows ? i * KOPS_CHAINS : i);
        double mantissa = 1, exponent = 0;
        for (int64_t chain = 0, step = by_rows ? 1 : count; chain < KOPS_CHAINS; chain++)
            mantissa *= own.mantissa[chain * step], exponent += own.exponent[chain * step];
        out.mantissa[i] = mantissa, out.exponent[i] = exponent;
    }
}

static void multiply_segment(worker *w, int64_t segment, kops_products out) {
    const product_job *job = w->job;
    const kops_tiling *tiling = &job->sweep.tiling;
    const kops_plan *plan = tiling->plan;
    const int64_t count = kops_group_size(&job->sweep, &w->group);
    const int64_t end = kops_min((segment + 1) * job->order.length, job->task->depth);
    const kops_products chains = job->order.chains > 1 ? w->chains : out;
    set_to_one(chains, job->order.chains * count);

    kops_cursor at = w->group;
    for (int64_t first = segment * job->order.length, n; first < end; first += n) {
        int64_t rest = first;
        for (int axis = job->axis; axis < plan->ndim; axis++)
            if (kops_plan_reduces(plan, axis))
                at.index[axis] = rest % plan->shape[axis], rest /= plan->shape[axis];
        n = kops_min(kops_min(end - first, kops_tile_step(tiling, job->axis)),
                     plan->shape[job->axis] - at.index[job->axis]);
        *(job->sweep.by_rows ? &at.cols : &at.rows) = n;
        multiply_tile(job, chains, kops_read_terms(&w->reader, &at), first);
    }
    if (job->order.chains > 1) join_chains(w, out, count);
}

static void multiply_segments(void *context, int thread, int64_t begin, int64_t end) {
    const worker *leader = context;
    worker w = {.group = leader->group};
    start_worker(&w, leader->job, thread);
    for (int64_t i = begin; i < end; i++)
        multiply_segment(&w, i, products_at(w.job->segments, w.job->sweep.width, i));
}

static void multiply_group(worker *w) {
    const product_job *job = w->job;
    const kops_sweep *sweep = &job->sweep;
    const int64_t count = kops_group_size(sweep, &w->group);
    if (job->team > 1)
        kops_parallel_for(job->call, job->team, job->order.segments, multiply_segments, w);
    set_to_one(w->whole, count);
    for (int64_t i = 0; i < job->order.segments; i++) {
        const kops_products segment =
            job->team > 1 ? products_at(job->segments, sweep->width, i) : w->segment;
        if (job->team == 1) multiply_segment(w, i, segment);
        const kops_exact_tile mantissas = {
            .a.data = (char *)segment.mantissa, .a_type = KOPS_F64, .rows = 1, .cols = count};
        job->kernels->multiply(w->whole, &mantissas);
        for (int64_t j = 0; j < count; j++) w->whole.exponent[j] += segment.exponent[j];
    }
    job->kernels->evaluate(w->whole, count);
    const kops_operand *out = &sweep->tiling.plan->operands[job->task->expr->inputs];
    kops_store_results(job->call->ctx->isa, out->dtype, kops_group_block(sweep, &w->group, out),
                       job->task->work, w->whole.mantissa, count, w->reader.spare);
}

static void multiply_groups(void *context, int thread, int64_t begin, int64_t end) {
    const product_job *job = context;
    worker w = {0};
    start_worker(&w, job, thread);
    for (int64_t group = begin; group < end; group++) {
        kops_cursor_seek(&w.group, &job->sweep.tiling, job->sweep.kept, group);
        multiply_group(&w);
    }
}

/* Vectors run along the terms where those have chains and are the better choice. */
static void cut(product_job *job, const kops_plan *plan, int workers) {
    int kept = -1;
    job->axis = __builtin_ctz(plan->reduced);
    for (int axis = 0; axis < plan->ndim; axis++)
        if (!kops_plan_reduces(plan, axis) && (kept < 0 || (plan->shape[kept] < KOPS_SWEEP_LANES &&
                                                            plan->shape[axis] > plan->shape[kept])))
            kept = axis;
    const int64_t terms = plan->shape[job->axis], outputs = plan->shape[kept];
    const bool chained = job->order.chains > 1;
    const bool by_rows = chained && terms >= KOPS_CHAINS && (job->axis < kept || outputs < 8);

    kops_sweep *sweep = &job->sweep;
    kops_tiling *tiling = &sweep->tiling;
    *sweep = (kops_sweep){.by_rows = by_rows, .fold = 1, .kept = ~plan->reduced};
    *tiling = (kops_tiling){.plan = plan,
                            .row_axis = by_rows ? kept : job->axis,
                            .col_axis = by_rows ? job->axis : kept};
    int64_t room = kops_reader_room(job->task, tiling, false);
    if (!room) room = DIRECT_ELEMENTS;
    const int64_t widest = by_rows && job->axis < kept ? kops_max(room / terms, 1)
                           : chained                   ? CHAINED_WIDTH
                                                       : PLAIN_WIDTH;
    sweep->width = kops_min(outputs, widest);
    if (!by_rows && job->order.segments < workers) { /* no cut between outputs changes the order */
        const int64_t share = kops_max(kops_ceil_div(job->task->outputs, workers), 1);
        sweep->width = kops_min(sweep->width, kops_round_up(share, KOPS_SWEEP_LANES));
    }
    /* A column of splats has to fit in a buffer too. */
    const int64_t length =
        kops_min(terms, kops_min(room / sweep->width, KOPS_TILE_BYTES / sizeof(kops_value)));
    tiling->rows = by_rows ? sweep->width : length, tiling->cols = by_rows ? length : sweep->width;
    sweep->groups = kops_tile_count(tiling, sweep->kept);
}

kops_status kops_ordered_product_cpu(kops_call *call, const kops_reduce_task *task) {
    kops_plan plan;
    kops_plan_in_order(&plan, task);
    product_job job = {.call = call,
                       .task = task,
                       .kernels = kops_pass_kernels_for(call->ctx->isa),
                       .order = kops_product_order_for(task->depth)};
    const int64_t bytes = kops_mul_capped(task->outputs * task->depth,
                                          (int64_t)sizeof(double) * (1 + task->expr->length));
    cut(&job, &plan, kops_workers(call, INT64_MAX, bytes));
    const int64_t groups = job.sweep.groups, width = job.sweep.width;
    const int apart = kops_workers(call, groups, bytes);
    const int together = kops_workers(call, job.order.segments, bytes / groups);
    job.team = together > apart ? together : 1;

    job.worker_bytes =
        2 * products_bytes(width) + products_bytes(KOPS_CHAINS * width) + kops_reader_bytes(task);
    KOPS_TRY(kops_scratch(call, job.worker_bytes * kops_max(job.team, apart), &job.workers));
    if (job.team > 1)
        KOPS_TRY(kops_scratch(call, job.order.segments * products_bytes(width), &job.segments));
    kops_parallel_for(call, job.team > 1 ? 1 : apart, groups, multiply_groups, &job);
    return KOPS_OK;
}
