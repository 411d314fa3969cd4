/* Cuts a product into tasks, and runs them on threads. */
#include "gemm/cpu/cpu.h"
#include "gemm/cpu/driver.h"

enum {
    READ_BYTES_PER_CYCLE = 16, /* from past L2 */
    /* With this many whole products for each thread, an uneven share no longer matters. */
    PLENTY = 16
};

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The cycles that the largest part takes, if c is cut into so many. */
static double weigh_part(const kops_gemm_job *job, int64_t row_parts, int64_t col_parts) {
    enum {
        /* Fetching a column of b takes as long as this many rows do, and likewise for a. */
        ROWS_PER_READ = 8,
        ROWS_PER_PACKING = 24,
        COLS_PER_FETCH = 32,
        /* Where a cut crosses a run of c, each core prefetches lines that the other is writing. */
        CYCLES_PER_CROSSING = 1200
    };
    const kops_gemm_plan *plan = job->plan;
    const kops_gemm_route *route = &job->route;
    const int64_t width = route->layout.width, panels = kops_ceil_div(plan->n, width);
    const double rows = (double)kops_ceil_div(plan->m, row_parts);
    const double cols = (double)kops_min(kops_ceil_div(panels, col_parts) * width, plan->n);
    const double sums = (double)(plan->batches * route->slices) * (double)(plan->m * plan->n);
    const double fetch = route->feed == KOPS_FEED_ROWS || route->feed == KOPS_FEED_COLUMNS
                             ? ROWS_PER_READ
                             : ROWS_PER_PACKING;
    const int64_t visits =
        route->revisits_sums ? 1 : kops_ceil_div(route->slice_depth, route->block_depth);
    const double crossings = kops_gemm_adjacent(&plan->x[KOPS_GEMM_C], -1)
                                 ? (col_parts > 1) * rows * (double)visits
                                 : (row_parts > 1) * cols;
    return (rows + fetch) * (cols + COLS_PER_FETCH) * (double)route->cycles / sums +
           crossings * CYCLES_PER_CROSSING;
}

/* Cuts c into the grid of at most `parts` whose largest part takes least time. No cut of c changes
 * the order of any sum, so this one may follow the number of threads. */
static void cut_parts(kops_gemm_job *job, int64_t parts) {
    const int64_t panels = kops_ceil_div(job->plan->n, job->route.layout.width);
    const int64_t strips = kops_ceil_div(job->plan->m, job->route.kernel->rows);
    double least = weigh_part(job, 1, 1);
    for (int64_t row_parts = 1; row_parts <= kops_min(parts, strips); row_parts++) {
        const int64_t col_parts = kops_min(parts / row_parts, panels);
        const double time = weigh_part(job, row_parts, col_parts);
        if (time >= least) continue;
        least = time;
        job->row_parts = row_parts;
        job->col_parts = col_parts;
    }
}

int kops_gemm_share(const kops_call *call, kops_gemm_job *job) {
    const kops_gemm_plan *plan = job->plan;
    const int64_t products = plan->batches * job->route.slices;
    /* With few rows, the time goes into reading b. */
    const int64_t b_bytes = kops_mul_capped(kops_mul_capped(plan->k, plan->n * plan->batches),
                                            kops_size(job->route.kernel->b));
    const int workers = kops_gemm_workers(
        call, INT64_MAX, kops_max(job->route.cycles, b_bytes / READ_BYTES_PER_CYCLE));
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

void kops_gemm_run_tasks(const kops_call *call, kops_gemm_job *job, int workers) {
    const int64_t batches = job->plan->batches, parts = job->row_parts * job->col_parts;
    kops_parallel_for(call, workers, batches * job->route.slices * parts, multiply_parts, job);
    if (job->partial_bytes)
        kops_parallel_for(call, kops_workers(call, workers, job->partial_bytes),
                          batches * job->plan->m, finish_rows, job);
}
