/* Chooses the tiles of the fused kernels, and brings their operands. */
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
    DEEPEST_STRIP = 1024, /* whose copy is near the size of L1 */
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
        if (x->stride[1] == x->stride[0] * plan->shape[0]) continue;
        if ((i != KOPS_FUSED_WEIGHT && i != KOPS_FUSED_BIAS) || x->dtype != work) return;
        steps[i] = x->stride[1];
    }
    for (int i = KOPS_FUSED_WEIGHT; i <= KOPS_FUSED_BIAS && i < plan->count; i++)
        if (plan->operands[i].stride[0]) return;
    f->tile.run = plan->shape[0];
    f->tile.weight_step = steps[KOPS_FUSED_WEIGHT], f->tile.bias_step = steps[KOPS_FUSED_BIAS];
    plan->shape[0] *= plan->shape[1], plan->shape[1] = 1;
}

/* The innermost kept axis that fills a strip, or else the longest. */
static int find_kept_axis(const kops_plan *plan) {
    int best = -1;
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (kops_plan_reduces(plan, axis)) continue;
        if (plan->shape[axis] >= STRIP) return axis;
        if (best < 0 || plan->shape[axis] > plan->shape[best]) best = axis;
    }
    return best;
}

static bool orient(kops_fusion *f, const kops_normalization *task) {
    const kops_plan *plan = &f->plan;
    const int reduced = __builtin_ctz(plan->reduced);
    const int64_t depth = f->tile.depth = plan->shape[reduced];
    if (depth != kops_plan_extent(plan, plan->reduced) ||
        2 * __builtin_fabs(task->ddof) > (double)depth)
        return false;
    int kept = find_kept_axis(plan);
    if (reduced == 0) {
        if (depth > LONGEST_ROW &&
            (depth > LONGER * LONGEST_ROW || task->elements / depth < MANY_ROWS))
            return false;
        f->tile.by_rows = f->tile.run || depth >= LONG_ROW || plan->shape[kept] < STRIP / 2;
    } else if (depth >= LONG_ROW) {
        if (depth > DEEPEST_STRIP || plan->shape[0] < STRIP / 2) return false;
        kept = 0;
    }
    f->tiling = f->tile.by_rows ? (kops_tiling){plan, kept, reduced, 1, depth, false}
                                : (kops_tiling){plan, reduced, kept, depth, 1, false};
    if (!f->tile.run) f->tile.run = depth;
    return true;
}

static bool is_present(const kops_normalization *task, int operand) {
    const void *tensors[] = {task, task, task->weight, task->bias, task->addend, task->sum};
    return tensors[operand];
}

/* Rows of f16 and bf16 stay as they are if every array of terms and results is like them. */
static kops_dtype stored_type(const kops_fusion *f, const kops_normalization *task) {
    const kops_dtype own = task->out.samples->dtype;
    if (!f->tile.by_rows || task->work != KOPS_F32 || !kops_is_half(own)) return task->work;
    const kops_tensor *terms = task->sum ? task->sum : task->in.samples;
    return terms->dtype == own && (task->sum || !task->addend) ? own : task->work;
}

static kops_dtype dtype_for(const kops_fusion *f, int operand) {
    if (operand == KOPS_FUSED_WEIGHT || operand == KOPS_FUSED_BIAS) return f->tile.task->work;
    return operand == KOPS_FUSED_OUT ? f->tile.stored : f->terms;
}

static bool needs_buffer(const kops_fusion *f, int i) {
    if (!is_present(f->tile.task, i)) return false;
    const kops_operand *x = &f->plan.operands[i];
    if ((i == KOPS_FUSED_WEIGHT || i == KOPS_FUSED_BIAS) && kops_is_splat(&f->tiling, x))
        return x->dtype != f->tile.task->work;
    return !kops_is_direct(&f->tiling, x, dtype_for(f, i));
}

/* Terms that are made from an addend have one more. */
static int count_buffers(const kops_fusion *f) {
    int count = f->tile.task->addend != NULL;
    for (int i = 0; i < f->plan.count; i++) count += needs_buffer(f, i);
    return count;
}

static void size_tiles(kops_fusion *f, const kops_normalization *task) {
    const kops_fused_tile *t = &f->tile;
    const int buffers = count_buffers(f);
    const int64_t unit = t->by_rows ? 1 : STRIP, size = kops_size(task->work);
    const int64_t extent = f->plan.shape[t->by_rows ? f->tiling.row_axis : f->tiling.col_axis];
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
    f->bytes = kops_spare_bytes(t->by_rows, t->depth, task->work) +
               (buffers ? (buffers + 8 / size) * f->buffer_bytes : 0);
}

bool kops_fusion_cut(kops_fusion *f, const kops_normalization *task, int64_t sample) {
    kops_plan_fused(&f->plan, task, sample);
    f->tile = (kops_fused_tile){.task = task};
    join_runs(f, task->work);
    if (!orient(f, task)) return false;
    f->terms = f->tile.stored = stored_type(f, task);
    if (task->addend && (task->addend->dtype != f->terms || task->in.samples->dtype != f->terms))
        f->terms = task->work;
    size_tiles(f, task);
    return true;
}

/* ---- Running --------------------------------------------------------------------------------- */

/* x and the addend meet in the sum's port, if there is one, and are read back by another. */
typedef struct term_ports {
    kops_map_fn *kernel;
    char *buffer;
    kops_port back;
} term_ports;

static void open_ports(kops_fusion *f, char *memory, term_ports *terms) {
    const kops_normalization *task = f->tile.task;
    char *stage = memory, *next = stage + 8 / kops_size(task->work) * f->buffer_bytes;
    for (int i = 0; i < f->plan.count; i++) {
        const bool weighs = i == KOPS_FUSED_WEIGHT || i == KOPS_FUSED_BIAS;
        f->ports[i] = (kops_port){.tiling = &f->tiling,
                                  .operand = &f->plan.operands[i],
                                  .isa = f->tile.isa,
                                  .dtype = dtype_for(f, i),
                                  .splat_dtype = weighs ? task->work : 0,
                                  .stage = stage};
        if (needs_buffer(f, i)) f->ports[i].buffer = next, next += f->buffer_bytes;
    }
    if (!task->addend) return;
    terms->kernel = kops_term_kernel(f->tile.isa, task, f->terms), terms->buffer = next;
    if (!task->sum) return;
    terms->back = f->ports[KOPS_FUSED_SUM];
    terms->back.dtype = f->tile.stored, terms->back.buffer = next;
}

static kops_panel make_terms(kops_fusion *f, term_ports *terms, const kops_cursor *at,
                             kops_panel x) {
    const kops_normalization *task = f->tile.task;
    const kops_port *sum = &f->ports[KOPS_FUSED_SUM];
    const kops_panel buffer = {.data = terms->buffer, .pitch = at->cols * kops_size(f->terms)};
    const kops_map_args args = {.out = task->sum ? kops_port_target(sum, at) : buffer,
                                .in = {x, kops_port_read(&f->ports[KOPS_FUSED_ADDEND], at)},
                                .rows = at->rows,
                                .cols = at->cols,
                                .parameter.f64 = task->gain};
    terms->kernel(&args);
    if (!task->sum) return buffer;
    kops_port_commit(sum, at, args.out);
    return kops_port_read(&terms->back, at);
}

static kops_fused_fn *kernel_for(const kops_fused_tile *t) {
    const bool softmax = kops_is_softmax(t->task->kind);
    if (t->by_rows) {
        const struct kops_norm_row_kernels *rows = kops_norm_row_kernels_for(t->isa);
        return (softmax ? rows->soften : rows->standardize)[t->stored];
    }
    const struct kops_norm_column_kernels *columns = kops_norm_column_kernels_for(t->isa);
    return (softmax ? columns->soften : columns->standardize)[t->stored];
}

void kops_fusion_run(kops_fusion *f, kops_isa isa, bool stream, char *memory, int64_t begin,
                     int64_t end) {
    kops_fused_tile *t = &f->tile;
    const kops_normalization *task = t->task;
    kops_value constants[] = {kops_value_of(task->work, task->scale),
                              kops_value_of(task->work, task->shift)};
    t->weight = (kops_panel){(char *)&constants[0], 0, true};
    t->bias = (kops_panel){(char *)&constants[1], 0, true};
    t->isa = isa, t->spare = memory;
    term_ports terms;
    open_ports(f, memory + kops_spare_bytes(t->by_rows, t->depth, task->work), &terms);
    t->stream = stream && !f->ports[KOPS_FUSED_OUT].buffer;

    kops_fused_fn *kernel = kernel_for(t);
    const unsigned kept = ~f->plan.reduced;
    kops_cursor at = {0};
    kops_cursor_seek(&at, &f->tiling, kept, begin);
    for (int64_t tile = begin; tile < end; tile++) {
        if (tile > begin) kops_cursor_next(&at, &f->tiling, kept);
        t->in = kops_port_read(&f->ports[KOPS_FUSED_IN], &at);
        if (task->addend) t->in = make_terms(f, &terms, &at, t->in);
        if (task->weight) t->weight = kops_port_read(&f->ports[KOPS_FUSED_WEIGHT], &at);
        if (task->bias) t->bias = kops_port_read(&f->ports[KOPS_FUSED_BIAS], &at);
        t->out = kops_port_target(&f->ports[KOPS_FUSED_OUT], &at);
        t->count = t->by_rows ? at.rows : at.cols;
        kernel(t);
        kops_port_commit(&f->ports[KOPS_FUSED_OUT], &at, t->out);
    }
}
