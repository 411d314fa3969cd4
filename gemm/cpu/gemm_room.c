/* Decides where a product's sums and packed blocks go, and takes the memory for them. */
#include "gemm/cpu/driver.h"

/* What a worker may hold of packed a, and of sums. More would repack b less often. */
enum { MOST_KEPT_BYTES = 4 << 20 };

/* Whether the engine can leave nothing but the activation to do, in a c that can hold its sums. */
static bool finishes_itself(const kops_gemm_job *job) {
    const kops_gemm_plan *plan = job->plan;
    const kops_gemm_route *route = &job->route;
    const kops_tensor *bias = &plan->x[KOPS_GEMM_BIAS];
    const bool scales = plan->alpha != 1 || plan->beta != 0;
    if (job->work != route->kernel->sum || kops_gemm_has_from(plan, KOPS_GEMM_A_SCALE))
        return false;
    if (route->onednn) return !scales && !bias->dtype;
    if (bias->dtype && (route->feed == KOPS_FEED_COLUMNS || !kops_gemm_adjacent(bias, -1)))
        return false;
    if (scales && !kops_is_floating(job->work)) return false;
    /* With a beta, each block of k is added to c by itself. An infinite alpha would make NaN of one
     * whose sum is 0. */
    return plan->beta == 0 || plan->k <= route->block_depth ||
           (!plan->reproducible && __builtin_isfinite((float)plan->alpha));
}

static kops_gemm_home find_home(const kops_gemm_job *job) {
    const kops_tensor *c = &job->plan->x[KOPS_GEMM_C];
    if (job->route.slices > 1) return KOPS_SUMS_APART;
    if (job->route.revisits_sums && !job->route.onednn) return KOPS_SUMS_NEARBY;
    const bool fits = c->dtype == job->route.kernel->sum && kops_gemm_adjacent(c, -1);
    if (fits && finishes_itself(job)) return KOPS_SUMS_ARE_C;
    if (fits && job->plan->beta == 0) return KOPS_SUMS_IN_C;
    return job->route.onednn ? KOPS_SUMS_APART : KOPS_SUMS_NEARBY;
}

/* Whole cache lines, and an odd number, so that rows spread over the cache's sets. */
static int64_t pitch_for(int64_t count, kops_dtype dtype) {
    return kops_round_up(count * kops_size(dtype), KOPS_CACHE_LINE) | KOPS_CACHE_LINE;
}

static void lay_out_room(kops_gemm_job *job) {
    enum { SHORT_ROW = 64 };
    const kops_gemm_plan *plan = job->plan;
    const kops_gemm_route *route = &job->route;
    const kops_gemm_microkernel *kernel = route->kernel;
    const kops_tensor *a = &plan->x[KOPS_GEMM_A];
    const int64_t cols = kops_min(route->block_cols, plan->n);
    const bool nearby = job->home == KOPS_SUMS_NEARBY;
    int64_t rows = kops_ceil_div(plan->m, job->row_parts);

    job->sums_pitch = nearby ? pitch_for(cols, kernel->sum) : 0;
    job->a_in_place = a->dtype == kernel->a && (kops_gemm_adjacent(a, -1) || route->a_by_columns) &&
                      !kops_gemm_pairs_rows(kernel, route->feed);
    job->a_pitch = pitch_for(route->slice_depth, kernel->a);
    job->keeps_a = !job->a_in_place && plan->n > cols &&
                   kops_min(rows, KOPS_GEMM_BAND) * job->a_pitch <= MOST_KEPT_BYTES;
    if (!job->keeps_a) job->a_pitch = pitch_for(route->block_depth, kernel->a);
    /* Short rows without gaps are converted as one run. */
    if (!job->keeps_a && plan->k == route->block_depth && plan->k <= SHORT_ROW &&
        kernel->group == 1)
        job->a_pitch = plan->k * kops_size(kernel->a);
    const int64_t kept = kops_max(job->sums_pitch, job->keeps_a ? job->a_pitch : 0);
    if (kept && rows > KOPS_GEMM_BAND)
        rows = kops_ceil_div(rows, kops_ceil_div(rows, kops_max(MOST_KEPT_BYTES / kept, 1)));
    job->block_rows = rows;

    const int64_t panels = route->feed == KOPS_FEED_BLOCKS || route->feed == KOPS_FEED_WIDENED
                               ? kops_ceil_div(cols, route->layout.width)
                               : route->feed == KOPS_FEED_ROWS;
    const int64_t panel_bytes = kops_gemm_panel_room(job, route->block_depth);
    job->a_offset = sizeof(kops_gemm_stage);
    const int64_t a_rows = job->keeps_a ? rows : kops_min(rows, KOPS_GEMM_BAND);
    const int64_t a_bytes = (a_rows + (kernel->pair_rows ? a_rows % 2 : 0)) * job->a_pitch;
    job->b_offset = job->a_offset + kops_round_up(a_bytes, KOPS_CACHE_LINE);
    job->b_terms_offset = job->b_offset + kops_round_up(panels * panel_bytes, KOPS_CACHE_LINE);
    job->sums_offset = job->b_terms_offset + (kernel->find_b_terms ? pitch_for(cols, KOPS_I32) : 0);
    job->room_bytes = job->sums_offset + rows * job->sums_pitch;
}

kops_status kops_gemm_take_memory(kops_call *call, kops_gemm_job *job, int workers) {
    const kops_gemm_plan *plan = job->plan;
    job->home = find_home(job);
    lay_out_room(job);
    KOPS_TRY(kops_scratch(call, workers * job->room_bytes, &job->rooms));
    job->partial_bytes = 0;
    if (job->home != KOPS_SUMS_APART) return KOPS_OK;
    job->partial_bytes = kops_mul_capped(kops_mul_capped(plan->batches, job->route.slices),
                                         plan->m * plan->n * kops_size(job->route.kernel->sum));
    return kops_scratch(call, job->partial_bytes, &job->partial);
}
