/* Chooses the tiles of the fused kernels. */
#include "normalize/cpu/fusion.h"

enum {
    /* A row with fewer terms costs more to add across its lanes than to transpose. */
    LONG_ROW = 24,
    STRIP = 16, /* columns that fill a vector on any code path */
    /* One thread takes a row of up to this length, which stays in L2. A row several times as long
     * is still best read once, if there are many to share out. */
    LONGEST_ROW = 128 << 10,
    LONGER = 4,
    MANY_ROWS = 16,
    DEEPEST_STRIP = 1024,   /* whose copy is near the size of L1 */
    MOST_TURNED = 16 << 10, /* elements of a few channels, which are transposed in L2 */
    FEW_TILES = 4,          /* too few to repay bundling */
    /* More rows of a large output than a cache has ways evict each other, if their pitch is a
     * multiple of this. They are copied several lines at a time, and if those outgrow L2 a table is
     * the faster way. */
    CROWDED_PITCH = 2048,
    WAYS = 8,
    CROWDED_BYTES = 4 * KOPS_CACHE_LINE,
    DEEPEST_CROWD = 256,
    /* A tile that needs no buffer hides its bookkeeping. A multiple of this many shares evenly. */
    DIRECT_BYTES = 64 << 10,
    EVEN_TILES = 8
};

/* Makes one row of axes 0 and 1, if only weights that are constant along axis 0 keep them apart. */
static void join_runs(kops_fusion *f, kops_dtype work) {
    kops_plan *plan = &f->plan;
    if ((plan->reduced & 3) != 3 || plan->shape[1] == 1 || plan->count <= KOPS_FUSED_WEIGHT) return;
    int64_t steps[KOPS_FUSED_OPERANDS] = {0};
    for (int i = 0; i < plan->count; i++) {
        const kops_operand *x = &plan->operands[i];
        if (kops_continues(plan, x, 0, 1)) continue;
        if ((i != KOPS_FUSED_WEIGHT && i != KOPS_FUSED_BIAS) || x->dtype != work) return;
        steps[i] = x->stride[1];
    }
    for (int i = KOPS_FUSED_WEIGHT; i <= KOPS_FUSED_BIAS && i < plan->count; i++)
        if (plan->operands[i].stride[0]) return;
    f->tile.run = plan->shape[0];
    f->tile.weight_step = steps[KOPS_FUSED_WEIGHT], f->tile.bias_step = steps[KOPS_FUSED_BIAS];
    plan->shape[0] *= plan->shape[1], plan->shape[1] = 1;
}

/* Bundles the axes outside `except` with one, in an operand's order, until they have `enough`. */
static void bundle(kops_plan *plan, int axis, int operand, unsigned except, int64_t enough) {
    while (plan->shape[axis] < enough) {
        const int outer = kops_finest_axis(plan, &plan->operands[operand], except | 1u << axis);
        if (outer < 0) return;
        kops_plan_bundle(plan, axis, outer);
    }
}

/* The axis along which a tile has several statistics. If x moves least along a reduced axis, this
 * can suit the output instead. */
static int choose_kept_axis(kops_fusion *f) {
    kops_plan *plan = &f->plan;
    const int leader = kops_plan_reduces(plan, 0) ? KOPS_FUSED_OUT : KOPS_FUSED_IN;
    const int kept = kops_finest_axis(plan, &plan->operands[leader], plan->reduced);
    if (kept < 0) return __builtin_ctz(~plan->reduced);
    const int64_t depth = f->tile.depth, tile = plan->shape[kept] * depth;
    if (!f->tile.run && tile < KOPS_SMALL_TILE / 2 && f->tile.task->elements > FEW_TILES * tile)
        bundle(plan, kept, leader, plan->reduced, kops_min(KOPS_SMALL_TILE / depth, 4 * STRIP));
    return kept;
}

static bool is_crowded(const kops_fusion *f, int reduced) {
    const int64_t pitch = kops_abs(f->plan.operands[KOPS_FUSED_OUT].stride[reduced]);
    return f->tile.depth > WAYS && (pitch & -pitch) >= CROWDED_PITCH &&
           f->tile.task->elements > LONGEST_ROW;
}

/* Each of these two says whether the depth suits it. */
static bool cut_by_columns(kops_fusion *f, int reduced, int kept) {
    const kops_plan *plan = &f->plan;
    const int64_t depth = f->tile.depth;
    const bool crowded = is_crowded(f, reduced);
    f->tiling = (kops_tiling){plan, reduced, kept, depth, 1, .crowded = crowded};
    return depth <= (crowded && plan->shape[kept] > DEEPEST_CROWD ? DEEPEST_CROWD : DEEPEST_STRIP);
}

/* A tile takes whole cache lines of an array that lies across its rows, or threads would share
 * them. */
static bool cut_by_rows(kops_fusion *f, int reduced, int kept, int64_t channels) {
    const int64_t depth = f->tile.depth, extent = f->plan.shape[kept];
    const int64_t *out = f->plan.operands[KOPS_FUSED_OUT].stride;
    if (extent > 1 && kops_abs(out[kept]) < kops_abs(out[reduced]))
        channels = extent * depth <= MOST_TURNED ? extent : kops_min(extent, STRIP);
    f->tiling = (kops_tiling){&f->plan, kept, reduced, channels, depth, .flat = false};
    if (channels > 1) return channels * depth <= MOST_TURNED;
    return depth <= LONGEST_ROW ||
           (depth <= LONGER * LONGEST_ROW && f->tile.task->elements / depth >= MANY_ROWS);
}

static bool orient(kops_fusion *f, const kops_normalization *task) {
    kops_plan *plan = &f->plan;
    kops_fused_tile *t = &f->tile;
    const int reduced = __builtin_ctz(plan->reduced);
    const int64_t depth = t->depth = kops_plan_extent(plan, plan->reduced);
    if (!t->run && depth <= DEEPEST_STRIP)
        bundle(plan, reduced, KOPS_FUSED_OUT, ~plan->reduced, depth);
    if (depth != plan->shape[reduced] || 2 * __builtin_fabs(task->ddof) > (double)depth)
        return false;
    const int64_t channels = reduced ? plan->shape[0] : 1; /* which lie inside each term */
    const int kept = choose_kept_axis(f);
    const bool few = plan->shape[kept] < STRIP / 2;
    t->by_rows = t->run || (channels < STRIP / 2 && (depth >= LONG_ROW || (few && !reduced)));
    if (!t->run) t->run = depth;
    return t->by_rows ? cut_by_rows(f, reduced, kept, channels) : cut_by_columns(f, reduced, kept);
}

/* Rows of f16 and bf16 stay as they are if every array of terms and results is like them. */
static kops_dtype stored_type(const kops_fusion *f, const kops_normalization *task) {
    const kops_dtype own = task->out.samples->dtype;
    if (!(f->tile.by_rows || f->tile.is_sheet) || task->work != KOPS_F32 || !kops_is_half(own))
        return task->work;
    const kops_tensor *terms = task->sum ? task->sum : task->in.samples;
    return terms->dtype == own && (task->sum || !task->addend) ? own : task->work;
}

/* Terms that are made from an addend have one more. */
static int count_buffers(const kops_fusion *f) {
    int count = f->tile.task->addend != NULL;
    for (int i = 0; i < f->plan.count; i++) count += kops_fused_needs_buffer(f, i);
    return count;
}

/* The statistics that let a tile use whole cache lines, or whole vectors. */
static int64_t least_count(const kops_fusion *f) {
    if (f->tile.by_rows) return f->tiling.rows;
    return f->tiling.crowded ? CROWDED_BYTES / kops_size(f->tile.task->work) : STRIP;
}

static void size_tiles(kops_fusion *f, const kops_normalization *task) {
    const kops_fused_tile *t = &f->tile;
    const int buffers = count_buffers(f);
    const int kept = t->by_rows ? f->tiling.row_axis : f->tiling.col_axis;
    const int64_t size = kops_size(task->work), extent = f->plan.shape[kept];
    const int64_t unit = kops_round_up(least_count(f), kops_plan_unit(&f->plan, kept));
    const int64_t room = (buffers ? KOPS_TILE_BYTES : DIRECT_BYTES) / size;
    int64_t count = extent;
    if (extent * t->depth > KOPS_TILE_BYTES / size) {
        int64_t parts = kops_ceil_div(extent, kops_max(room / (t->depth * unit), 1) * unit);
        if (extent * t->depth == task->elements) parts = kops_round_up(parts, EVEN_TILES);
        count = kops_min(kops_round_up(kops_ceil_div(extent, parts), unit), extent);
    }
    *(t->by_rows ? &f->tiling.rows : &f->tiling.cols) = count;
    f->tiles = kops_tile_count(&f->tiling, ~f->plan.reduced);
    /* The stage may hold any dtype. */
    f->buffer_bytes = kops_round_up(count * t->depth * size, KOPS_CACHE_LINE);
    f->bytes = kops_spare_bytes(t) + (buffers ? (buffers + 8 / size) * f->buffer_bytes : 0);
}

/* ---- Sheets ---------------------------------------------------------------------------------- */

enum {
    SHEET_COLS = 32, /* the fewest that repay the start of a row */
    SHEET_ROWS = 64, /* from which strips of a large array are more streams than memory serves */
    LARGE = 4 << 20, /* elements */
    PLENTY = 8       /* sheets a thread, among which one more does not matter */
};

/* The adjacent columns that would share a statistic, or 0 if x has no such layout. */
static int64_t find_parts(const kops_normalization *task, const kops_tensor *x) {
    if (!task->part_axis) return 1;
    const int axis = __builtin_ctz(task->part_axis);
    return x->shape[axis] == 1 || x->stride[axis] == 1 ? x->shape[axis] : 0;
}

/* Sheets are wide, unless the threads that this sample gets need more of them. */
static void size_sheets(kops_fusion *f, const kops_call *call, int64_t unit) {
    const kops_normalization *task = f->tile.task;
    const int64_t elements = kops_plan_extent(&f->plan, KOPS_EVERY_AXIS), extent = f->plan.shape[0];
    const int64_t threads =
        kops_max(kops_ceil_div(call->ctx->threads, task->elements / elements), 1);
    const int64_t units = kops_ceil_div(extent, unit), others = elements / extent / f->tile.depth;
    int64_t cuts = kops_ceil_div(units, KOPS_SHEET_ROW / kops_size(task->work) / unit);
    while (cuts < units && others * cuts % threads && others * cuts < PLENTY * threads) cuts++;
    f->tiling.cols = kops_min(kops_ceil_div(units, cuts) * unit, extent);
    f->tiles = kops_tile_count(&f->tiling, ~f->plan.reduced);
    f->buffer_bytes = 0, f->bytes = kops_spare_bytes(&f->tile);
}

/* Strips are read only once, but have no groups or halves, and have to stay in L1. */
static bool beats_strips(const kops_fusion *f, int down) {
    const kops_fused_tile *t = &f->tile;
    return t->parts > 1 || t->stored != t->task->work || t->depth > DEEPEST_STRIP ||
           is_crowded(f, down) || (t->depth >= SHEET_ROWS && t->task->elements >= LARGE);
}

/* Says whether the sample suits them: it needs no buffer, and its narrowest sheet is brief. */
static bool cut_sheets(kops_fusion *f, const kops_call *call, const kops_normalization *task,
                       int64_t sample) {
    const kops_tensor *x = &task->out.samples[sample];
    const int64_t parts = find_parts(task, x), depth = kops_extent_of(x, kops_record_axes(task));
    if (kops_is_softmax(task->kind) || task->addend || !parts || depth < WAYS ||
        2 * __builtin_fabs(task->ddof) > (double)depth)
        return false;
    int64_t unit = parts;
    while (unit < SHEET_COLS || (unit % STRIP && unit < 2 * SHEET_COLS)) unit *= 2;
    if (unit * depth > LONGEST_ROW || unit * kops_size(task->work) > KOPS_SHEET_ROW) return false;

    kops_normalization by_parts = *task;
    by_parts.axes = kops_record_axes(task);
    kops_plan_fused(&f->plan, &by_parts, sample);
    const int down = __builtin_ctz(f->plan.reduced);
    if (!down || f->plan.shape[down] != depth || f->plan.shape[0] < SHEET_COLS) return false;
    f->tiling = (kops_tiling){&f->plan, down, 0, depth, unit, .flat = false};
    f->tile = (kops_fused_tile){
        .task = task, .depth = depth, .run = depth, .parts = parts, .is_sheet = true};
    f->terms = f->tile.stored = stored_type(f, task);
    if (count_buffers(f) || !beats_strips(f, down)) return false;
    size_sheets(f, call, unit);
    return true;
}

bool kops_fusion_cut(kops_fusion *f, const kops_call *call, const kops_normalization *task,
                     int64_t sample) {
    if (task->part_axis && cut_sheets(f, call, task, sample)) return true;
    kops_plan_fused(&f->plan, task, sample);
    if (!task->part_axis && !kops_plan_reduces(&f->plan, 0)) {
        if (cut_sheets(f, call, task, sample)) return true;
        kops_plan_fused(&f->plan, task, sample);
    }
    f->tile = (kops_fused_tile){.task = task, .parts = 1};
    join_runs(f, task->work);
    if (!orient(f, task)) return false;
    f->terms = f->tile.stored = stored_type(f, task);
    if (task->addend && (task->addend->dtype != f->terms || task->in.samples->dtype != f->terms))
        f->terms = task->work;
    size_tiles(f, task);
    return true;
}
