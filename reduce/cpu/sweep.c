/* Chooses the tiles of a reduction, from its shapes and strides and a number of workers. Where the
 * order of additions matters, drivers give a constant for that number. */
#include "reduce/cpu/sweep.h"

enum {
    /* Shorter rows of the same totals are worth joining in a buffer. */
    JOINED_ROW = 128,
    /* Where an input is transposed, a buffer holds whole lines of it with rows this long. */
    CROSSED_ROW = 128,
    /* Folded rows this wide give enough totals to hide the latency of adding to one. */
    FOLDED_VECTORS = 4,
    /* A column of splats has to fit in a buffer. */
    MOST_ROWS = KOPS_TILE_BYTES / sizeof(kops_value)
};

/* The innermost axis of a kind that is at least `enough` long, or else the longest. */
static int find_axis(const kops_plan *plan, bool reduced, int64_t enough, int except) {
    int best = -1;
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (kops_plan_reduces(plan, axis) != reduced || axis == except) continue;
        if (plan->shape[axis] >= enough) return axis;
        if (best < 0 || plan->shape[axis] > plan->shape[best]) best = axis;
    }
    return best;
}

static void set_axes(kops_sweep *sweep, int row_axis, int col_axis, bool flat) {
    const kops_plan *plan = sweep->tiling.plan;
    sweep->tiling = (kops_tiling){plan, row_axis, col_axis, 1, plan->shape[col_axis], .flat = flat};
    sweep->by_rows = kops_plan_reduces(plan, col_axis);
}

static void orient_reduced_inner(kops_sweep *sweep, const kops_plan *plan, kops_sweep_needs needs) {
    const int kept = find_axis(plan, false, KOPS_SWEEP_LANES, -1);
    const int reduced = find_axis(plan, true, KOPS_SWEEP_LANES, 0);
    if (!needs.one_axis && plan->shape[0] < JOINED_ROW && kops_plan_reduces(plan, 1) &&
        plan->shape[0] * plan->shape[1] >= JOINED_ROW)
        set_axes(sweep, 1, 0, true);
    else if (plan->shape[0] >= needs.long_row)
        set_axes(sweep, find_axis(plan, false, 1, -1), 0, false);
    else if (plan->shape[kept] >= KOPS_SWEEP_LANES)
        set_axes(sweep, 0, kept, false);
    else if (plan->shape[reduced] <= plan->shape[kept])
        set_axes(sweep, kept, 0, false);
    else if (needs.one_axis)
        set_axes(sweep, kept, plan->shape[reduced] > plan->shape[0] ? reduced : 0, false);
    else
        set_axes(sweep, reduced, 0, true);
}

static void orient_kept_inner(kops_sweep *sweep, const kops_plan *plan) {
    const int kept = find_axis(plan, false, KOPS_SWEEP_LANES, -1);
    const int reduced = find_axis(plan, true, KOPS_ROW_BLOCK, -1);
    const int64_t cols = plan->shape[0], rows = plan->shape[reduced];
    if (cols >= sweep->lanes || (cols >= KOPS_SWEEP_LANES && rows < KOPS_LONG_ROW)) {
        set_axes(sweep, reduced, 0, false);
        return;
    }
    if (cols * kops_plan_extent(plan, plan->reduced) < KOPS_SMALL_TILE &&
        plan->shape[kept] > cols) {
        if (rows < KOPS_LONG_ROW)
            set_axes(sweep, reduced, kept, false);
        else
            set_axes(sweep, kept, reduced, false);
        return;
    }
    /* Folding the totals back must stay a small part of the work. */
    while (
        (cols * sweep->fold % sweep->lanes || cols * sweep->fold < FOLDED_VECTORS * sweep->lanes) &&
        sweep->fold * KOPS_ROW_BLOCK <= rows && cols * sweep->fold <= KOPS_SWEEP_WIDTH / 4)
        sweep->fold *= 2;
    set_axes(sweep, reduced, 0, sweep->fold > 1);
}

void kops_sweep_orient(kops_sweep *sweep, const kops_plan *plan) {
    kops_sweep_orient_for(sweep, plan, (kops_sweep_needs){KOPS_SWEEP_LANES, KOPS_LONG_ROW, false});
}

void kops_sweep_orient_for(kops_sweep *sweep, const kops_plan *plan, kops_sweep_needs needs) {
    sweep->lanes = needs.lanes;
    sweep->tiling.plan = plan;
    sweep->fold = sweep->chunks = 1;
    sweep->kept = ~plan->reduced;
    if (kops_plan_reduces(plan, 0))
        orient_reduced_inner(sweep, plan, needs);
    else
        orient_kept_inner(sweep, plan);
}

void kops_sweep_regroup(kops_sweep *sweep, int inputs) {
    const kops_plan *plan = sweep->tiling.plan;
    if (!sweep->by_rows || sweep->tiling.col_axis != 0) return;
    const int crossing = kops_crossing_axis(plan, 0, inputs, KOPS_CACHE_LINE);
    const int next = find_axis(plan, true, KOPS_ROW_BLOCK, 0);
    const int64_t cols = plan->shape[0], rows = plan->shape[sweep->tiling.row_axis];
    if (crossing && cols >= CROSSED_ROW / 2 && plan->shape[crossing] >= KOPS_ROW_BLOCK) {
        set_axes(sweep, crossing, 0, kops_plan_reduces(plan, crossing));
        sweep->tiling.cols = kops_min(cols, CROSSED_ROW);
    } else if (!sweep->tiling.flat && cols * rows <= KOPS_SMALL_TILE &&
               plan->shape[next] >= 2 * rows) {
        set_axes(sweep, next, 0, true);
    }
}

/* The first axis that can join a side of the tiles, or -1. */
static int find_partner(const kops_tiling *tiling, int side, int inputs) {
    const kops_plan *plan = tiling->plan;
    for (int axis = 0; axis < plan->ndim; axis++) {
        bool fits = plan->shape[axis] > 1 && axis != tiling->row_axis && axis != tiling->col_axis &&
                    kops_plan_reduces(plan, axis) == kops_plan_reduces(plan, side);
        for (int i = inputs; fits && i < plan->count; i++)
            fits = kops_continues(plan, &plan->operands[i], side, axis);
        if (fits) return axis;
    }
    return -1;
}

void kops_sweep_bundle(kops_sweep *sweep, kops_plan *plan, int inputs) {
    kops_tiling *tiling = &sweep->tiling;
    const int64_t *rows = &plan->shape[tiling->row_axis], *cols = &plan->shape[tiling->col_axis];
    for (int side = 0; side < (tiling->flat ? 1 : 2); side++) {
        const int axis = side ? tiling->col_axis : tiling->row_axis;
        for (int outer; *rows * *cols < KOPS_SMALL_TILE && plan->shape[axis] > 1 &&
                        plan->shape[axis] < JOINED_ROW &&
                        (outer = find_partner(tiling, axis, inputs)) >= 0;)
            kops_plan_bundle(plan, axis, outer);
    }
    if (kops_bundle_at(plan, tiling->col_axis)) tiling->cols = *cols;
}

/* At most `limit` of `extent`: all of it, or else nearly equal parts that are whole multiples. */
static int64_t portion(int64_t extent, int64_t limit, int64_t multiple) {
    if (extent <= limit) return kops_max(extent, 1);
    if (limit < multiple) return kops_max(limit, 1);
    const int64_t parts = kops_ceil_div(extent, limit - limit % multiple);
    return kops_max(kops_round_up(kops_ceil_div(extent, parts), multiple), 1);
}

static void count_tiles(kops_sweep *sweep) {
    kops_tiling *tiling = &sweep->tiling;
    kops_fit_bundles(tiling);
    sweep->width = sweep->by_rows ? (tiling->flat ? 1 : tiling->rows) : tiling->cols * sweep->fold;
    sweep->groups = kops_tile_count(tiling, sweep->kept);
    sweep->steps = kops_tile_count(tiling, ~sweep->kept);
}

void kops_sweep_size(kops_sweep *sweep, int64_t room, int64_t most_cols) {
    kops_tiling *tiling = &sweep->tiling;
    const int64_t height = tiling->plan->shape[tiling->row_axis];
    if (tiling->flat) {
        tiling->rows = portion(height, room / tiling->cols, sweep->fold * KOPS_ROW_BLOCK);
    } else if (sweep->by_rows) {
        /* Kernels by rows take 16 vectors at a time. */
        tiling->cols = portion(tiling->cols, kops_min(room, most_cols), 16 * sweep->lanes);
        tiling->rows = portion(height, kops_min(room / tiling->cols, KOPS_SWEEP_WIDTH), 1);
    } else {
        const int64_t least_rows = height < KOPS_LONG_ROW ? height : KOPS_ROW_BLOCK;
        most_cols = kops_min(kops_min(most_cols, KOPS_SWEEP_WIDTH), room / least_rows);
        tiling->cols = portion(tiling->cols, most_cols, sweep->lanes);
        tiling->rows = portion(height, kops_min(room / tiling->cols, MOST_ROWS), KOPS_ROW_BLOCK);
    }
    count_tiles(sweep);
}

/* ---- Sharing --------------------------------------------------------------------------------- */

/* With so many tasks each, one more does not matter. Smaller tiles must gain enough to pay. */
enum { PLENTY = 8, EVEN = 90, WORTH_A_CHANGE = 5 };

/* Shrinks one side of the tiles, in whole multiples, so that their `count` grows towards `wanted`.
 * Says whether it could. */
static bool shrink(kops_sweep *sweep, bool rows, int64_t multiple, int64_t count, int64_t wanted) {
    kops_tiling *tiling = &sweep->tiling;
    int64_t *side = rows ? &tiling->rows : &tiling->cols;
    const int axis = rows ? tiling->row_axis : tiling->col_axis;
    multiple = kops_round_up(multiple, kops_plan_unit(tiling->plan, axis));
    if (*side <= multiple) return false;
    const int64_t extent = tiling->plan->shape[axis];
    const int64_t parts = wanted * kops_ceil_div(extent, *side) / count;
    *side = kops_min(kops_round_up(kops_ceil_div(extent, parts), multiple),
                     kops_round_up(*side, multiple) - multiple);
    count_tiles(sweep);
    return true;
}

static void add_steps(kops_sweep *sweep, int64_t wanted) {
    const bool rows = !sweep->by_rows || sweep->tiling.flat;
    shrink(sweep, rows, rows ? sweep->fold * KOPS_ROW_BLOCK : 16 * sweep->lanes, sweep->steps,
           wanted);
}

static bool add_groups(kops_sweep *sweep, int64_t wanted) {
    return !sweep->tiling.flat &&
           shrink(sweep, sweep->by_rows, sweep->by_rows ? 1 : sweep->lanes, sweep->groups, wanted);
}

/* The mean of the workers' shares over the largest, in percent. */
static int64_t balance_of(const kops_sweep *sweep, int64_t workers) {
    const kops_tiling *tiling = &sweep->tiling;
    const int64_t tiles = kops_ceil_div(sweep->groups * sweep->chunks, workers) *
                          kops_ceil_div(sweep->steps, sweep->chunks);
    const double mean = (double)kops_plan_extent(tiling->plan, KOPS_EVERY_AXIS) / (double)workers;
    return (int64_t)(100 * mean / (double)(tiles * tiling->rows * tiling->cols));
}

void kops_sweep_share(kops_sweep *sweep, int64_t workers, int64_t most_chunks) {
    int64_t best = balance_of(sweep, workers);
    for (kops_sweep base = *sweep; best < EVEN && base.groups < PLENTY * workers;) {
        /* Taking fewer rows at a time costs nothing, and cutting them does. */
        const int64_t most = base.by_rows && base.width > 1 ? base.chunks : most_chunks;
        const int64_t first = kops_min(kops_ceil_div(base.groups * base.chunks, workers),
                                       base.groups * most / workers);
        for (int64_t each = kops_max(first, 1); best < EVEN; each++) {
            kops_sweep cut = base;
            cut.chunks = kops_clamp(each * workers / base.groups, 1, most);
            if (cut.steps < PLENTY * cut.chunks && cut.steps % cut.chunks)
                add_steps(&cut, kops_round_up(cut.steps, cut.chunks));
            cut.chunks = kops_min(cut.chunks, cut.steps);
            const int64_t balance = balance_of(&cut, workers);
            if (balance >= best + WORTH_A_CHANGE) *sweep = cut, best = balance;
            if (cut.chunks == most || each >= PLENTY) break;
        }
        const int64_t enough = kops_max(kops_ceil_div(workers, most), 1); /* groups for one round */
        if (!add_groups(&base, kops_round_up(base.groups + 1, enough))) break;
    }
}

void kops_sweep_widen(kops_sweep *sweep, int64_t cols, int64_t workers) {
    kops_sweep wide = *sweep;
    wide.tiling.cols = cols;
    count_tiles(&wide);
    if (balance_of(&wide, workers) + WORTH_A_CHANGE > balance_of(sweep, workers)) *sweep = wide;
}
