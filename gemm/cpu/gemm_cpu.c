/* Sets a product up on the host: readies its operands, shares it among threads, and takes all its
 * memory before anything is written. */
#include "gemm/cpu/cpu.h"
#include "gemm/cpu/driver.h"
#include "runtime/parallel.h"
#include "tile/map.h"

enum {
    /* kops_workers counts time in bytes moved. */
    BYTES_PER_CYCLE = 16,
    /* What a worker may hold of packed a, and of sums. More would repack b less often. */
    MOST_KEPT_BYTES = 4 << 20,
    /* With this many whole products for each thread, an uneven share no longer matters. */
    PLENTY = 16
};

/* ---- Operands -------------------------------------------------------------------------------- */

/* Replaces x by a copy of `dtype` in scratch, stored by rows. Broadcast axes stay so. */
static kops_status restate(kops_call *call, kops_tensor *x, kops_dtype dtype) {
    kops_tensor from = *x, to = *x;
    int64_t count = 1;
    for (int axis = x->ndim - 1; axis >= 0; axis--) {
        if (!x->stride[axis]) from.shape[axis] = to.shape[axis] = 1;
        x->stride[axis] = to.stride[axis] = x->stride[axis] ? count : 0;
        count *= to.shape[axis];
    }
    KOPS_TRY(kops_scratch(call, kops_mul_capped(count, kops_size(dtype)), &to.data));
    x->data = to.data;
    x->dtype = to.dtype = dtype;
    return kops_copy_within(call, &to, &from);
}

/* The epilogue reads an option as rows of its own type. */
static kops_status ready_options(kops_call *call, kops_gemm_plan *plan, const kops_gemm_job *job) {
    for (int i = KOPS_GEMM_BIAS; i < KOPS_GEMM_OPERANDS; i++) {
        kops_tensor *x = &plan->x[i];
        if (!x->dtype) continue;
        const kops_dtype type = i >= KOPS_GEMM_A_ZERO ? job->total : job->work;
        const int64_t stride = x->stride[x->ndim - 1];
        if (x->dtype != type || (stride != 0 && stride != 1) || plan->overlaps >> i & 1)
            KOPS_TRY(restate(call, x, type));
    }
    return KOPS_OK;
}

static kops_dtype total_type(const kops_gemm_plan *plan) {
    return kops_gemm_wraps(plan) ? KOPS_I32 : plan->bytes ? KOPS_I64 : plan->work;
}

static kops_status run(kops_call *call, kops_gemm_plan *plan);

/* The sums of b's columns are a product too: a row of ones, times b. */
static kops_status sum_columns(kops_call *call, kops_gemm_plan *plan) {
    static const uint8_t one = 1;
    kops_gemm_plan ones = *plan;
    kops_tensor *a = &ones.x[KOPS_GEMM_A], *c = &ones.x[KOPS_GEMM_C];
    const int rows = c->ndim - 2;
    for (int i = KOPS_GEMM_BIAS; i < KOPS_GEMM_OPERANDS; i++) ones.x[i].dtype = 0;
    ones.m = a->shape[rows] = c->shape[rows] = 1;
    ones.alpha = 1;
    ones.beta = 0;
    if (plan->bytes) ones.work = KOPS_I64;
    a->data = (void *)&one;
    a->dtype = KOPS_U8;
    c->stride[rows] = 0;
    for (int axis = 0; axis < a->ndim; axis++) a->stride[axis] = 0;
    KOPS_TRY(kops_scratch_like(call, c, c, total_type(plan)));

    plan->x[KOPS_GEMM_B_SUMS] = *c;
    plan->x[KOPS_GEMM_B_SUMS].shape[rows] = plan->m;
    return run(call, &ones);
}

/* ---- Sharing --------------------------------------------------------------------------------- */

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Cuts c into the grid of at most `parts` whose largest part takes least time. No cut of c changes
 * the order of any sum, so this one may follow the number of threads. */
static void cut_parts(kops_gemm_job *job, int64_t parts) {
    /* Fetching and packing a column of b takes as long as this many rows do, and likewise for a. */
    enum { ROWS_PER_FETCH = 16, COLS_PER_FETCH = 16 };
    const int64_t width = job->route.layout.width, panels = kops_ceil_div(job->plan->n, width);
    const int64_t strips = kops_ceil_div(job->plan->m, job->route.kernel->rows);
    int64_t least = INT64_MAX;
    for (int64_t row_parts = 1; row_parts <= kops_min(parts, strips); row_parts++) {
        const int64_t col_parts = kops_min(parts / row_parts, panels);
        const int64_t rows = kops_ceil_div(job->plan->m, row_parts);
        const int64_t cols = kops_min(kops_ceil_div(panels, col_parts) * width, job->plan->n);
        const int64_t time = kops_mul_capped(rows + ROWS_PER_FETCH, cols + COLS_PER_FETCH);
        if (time >= least) continue;
        least = time;
        job->row_parts = row_parts;
        job->col_parts = col_parts;
    }
}

/* Returns the number of workers. */
static int share(const kops_call *call, kops_gemm_job *job) {
    const kops_gemm_plan *plan = job->plan;
    const int64_t products = plan->batches * job->route.slices;
    /* With few rows, the time goes into reading b. */
    const int64_t b_bytes = kops_mul_capped(kops_mul_capped(plan->k, plan->n * plan->batches),
                                            kops_size(job->route.kernel->b));
    const int workers =
        kops_workers(call, INT64_MAX, kops_max(job->route.cycles * BYTES_PER_CYCLE, b_bytes));
    job->row_parts = job->col_parts = 1;
    if (workers > 1 && products < (int64_t)PLENTY * workers)
        cut_parts(job, workers / common_divisor(products, workers));
    return (int)kops_min(workers, products * job->row_parts * job->col_parts);
}

static void multiply_parts(void *data, int worker, int64_t begin, int64_t end) {
    const kops_gemm_job *job = data;
    const kops_gemm_plan *plan = job->plan;
    const int64_t parts = job->row_parts * job->col_parts, slices = job->route.slices;
    const int64_t width = job->route.layout.width, panels = kops_ceil_div(plan->n, width);
    for (int64_t task = begin; task < end; task++) {
        kops_gemm_area area = {.batch = task, .rows = plan->m, .cols = plan->n};
        int64_t slice = 0;
        if (parts * slices > 1) {
            const int64_t i = task % job->row_parts, j = task % parts / job->row_parts;
            slice = task / parts % slices;
            area.batch = task / parts / slices;
            area.row = kops_split(plan->m, job->row_parts, i);
            area.rows = kops_split(plan->m, job->row_parts, i + 1) - area.row;
            area.col = kops_split(panels, job->col_parts, j) * width;
            area.cols =
                kops_min(kops_split(panels, job->col_parts, j + 1) * width, plan->n) - area.col;
        }
        kops_gemm_drive(job, job->rooms + worker * job->room_bytes, area, slice);
    }
}

/* A task is one row of one batch. */
static void finish_rows(void *data, int worker, int64_t begin, int64_t end) {
    const kops_gemm_job *job = data;
    const int64_t m = job->plan->m;
    while (begin < end) {
        const kops_gemm_area area = {begin / m, begin % m, 0, kops_min(m - begin % m, end - begin),
                                     job->plan->n};
        kops_gemm_finish(job, area, kops_gemm_partial_at(job, area, 0),
                         (void *)(job->rooms + worker * job->room_bytes));
        begin += area.rows;
    }
}

/* ---- Memory ---------------------------------------------------------------------------------- */

static kops_gemm_home find_home(const kops_gemm_job *job) {
    const kops_gemm_plan *plan = job->plan;
    const kops_gemm_route *route = &job->route;
    const kops_tensor *c = &plan->x[KOPS_GEMM_C], *bias = &plan->x[KOPS_GEMM_BIAS];
    if (route->slices > 1) return KOPS_SUMS_APART;
    if (c->dtype != route->kernel->sum || !kops_gemm_adjacent(c, -1) || plan->beta != 0)
        return route->onednn ? KOPS_SUMS_APART : KOPS_SUMS_NEARBY;

    bool plain = plan->alpha == 1 && job->work == c->dtype;
    for (int i = KOPS_GEMM_A_SCALE; i < KOPS_GEMM_OPERANDS; i++) plain &= !plan->x[i].dtype;
    if (bias->dtype)
        plain &= kops_gemm_adjacent(bias, -1) && route->feed != KOPS_FEED_COLUMNS && !route->onednn;
    return plain ? KOPS_SUMS_ARE_C : KOPS_SUMS_IN_C;
}

/* Whole cache lines, and an odd number, so that rows spread over the cache's sets. */
static int64_t pitch_for(int64_t count, kops_dtype dtype) {
    return kops_round_up(count * kops_size(dtype), KOPS_CACHE_LINE) | KOPS_CACHE_LINE;
}

static void lay_out_room(kops_gemm_job *job) {
    const kops_gemm_plan *plan = job->plan;
    const kops_gemm_route *route = &job->route;
    const kops_gemm_microkernel *kernel = route->kernel;
    const kops_tensor *a = &plan->x[KOPS_GEMM_A];
    const int64_t cols = kops_min(route->block_cols, plan->n);
    const bool nearby = job->home == KOPS_SUMS_NEARBY;
    int64_t rows = kops_ceil_div(plan->m, job->row_parts);

    job->sums_pitch = nearby ? pitch_for(cols, kernel->sum) : 0;
    job->a_in_place = a->dtype == kernel->a && kops_gemm_adjacent(a, -1);
    job->a_pitch = pitch_for(route->slice_depth, kernel->a);
    job->keeps_a = !job->a_in_place && plan->n > cols &&
                   kops_min(rows, KOPS_GEMM_BAND) * job->a_pitch <= MOST_KEPT_BYTES;
    if (!job->keeps_a) job->a_pitch = pitch_for(route->block_depth, kernel->a);
    const int64_t kept = kops_max(job->sums_pitch, job->keeps_a ? job->a_pitch : 0);
    if (kept && rows > KOPS_GEMM_BAND)
        rows = kops_ceil_div(rows, kops_ceil_div(rows, kops_max(MOST_KEPT_BYTES / kept, 1)));
    job->block_rows = rows;

    const int64_t panels = route->feed == KOPS_FEED_BLOCKS
                               ? kops_ceil_div(cols, route->layout.width)
                               : route->feed == KOPS_FEED_ROWS;
    const int64_t panel_bytes = kops_gemm_panel_bytes(route->layout, kernel->b, route->block_depth);
    job->a_offset = sizeof(kops_gemm_stage);
    job->b_offset =
        job->a_offset + (job->keeps_a ? rows : kops_min(rows, KOPS_GEMM_BAND)) * job->a_pitch;
    job->b_terms_offset =
        job->b_offset + kops_round_up(panels * (panel_bytes + KOPS_CACHE_LINE), KOPS_CACHE_LINE);
    job->sums_offset = job->b_terms_offset + (kernel->find_b_terms ? pitch_for(cols, KOPS_I32) : 0);
    job->room_bytes = job->sums_offset + rows * job->sums_pitch;
}

/* ---- The product ----------------------------------------------------------------------------- */

static void log_route(const kops_gemm_route *route) {
    static const char *const feeds[] = {"packing b", "on packed b", "on rows of b",
                                        "on columns of b"};
    if (route->onednn)
        kops_log_note(" oneDNN,");
    else
        kops_log_note(" %s %s,", route->kernel->name, feeds[route->feed]);
}

static kops_status run(kops_call *call, kops_gemm_plan *plan) {
    if (plan->packed && !kops_gemm_reads_packed(call->ctx, plan))
        KOPS_TRY(kops_unpack_cpu(call, plan));
    kops_gemm_job job;
    job.plan = plan;
    job.isa = call->ctx->isa;
    job.total = total_type(plan);
    job.work = kops_gemm_wraps(plan) ? KOPS_I32 : plan->work;
    kops_gemm_find_route(call->ctx, plan, &job.route);
    if (KOPS_UNLIKELY(call->ctx->verbose)) log_route(&job.route);
    KOPS_TRY(ready_options(call, plan, &job));

    job.home = find_home(&job);
    const int workers = share(call, &job);
    lay_out_room(&job);
    KOPS_TRY(kops_scratch(call, workers * job.room_bytes, &job.rooms));
    const int64_t products = kops_mul_capped(plan->batches, job.route.slices);
    int64_t partial_bytes = 0;
    if (job.home == KOPS_SUMS_APART) {
        partial_bytes =
            kops_mul_capped(products, plan->m * plan->n * kops_size(job.route.kernel->sum));
        KOPS_TRY(kops_scratch(call, partial_bytes, &job.partial));
    }

    kops_parallel_for(call, workers, products * job.row_parts * job.col_parts, multiply_parts,
                      &job);
    if (partial_bytes)
        kops_parallel_for(call, kops_workers(call, workers, partial_bytes), plan->batches * plan->m,
                          finish_rows, &job);
    return KOPS_OK;
}

kops_status kops_gemm_cpu(kops_call *call, kops_gemm_plan *plan) {
    for (int i = KOPS_GEMM_A; i <= KOPS_GEMM_B; i++)
        if (plan->overlaps >> i & 1) KOPS_TRY(kops_detach(call, &plan->x[i]));
    if (kops_gemm_has(plan, KOPS_GEMM_A_ZERO)) KOPS_TRY(sum_columns(call, plan));
    return run(call, plan);
}
