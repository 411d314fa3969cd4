/* Runs the passes of a scan with a segment in each lane. Where neighbouring segments are not
 * neighbours in memory, tiles are transposed on the way in and out. */
#include "reduce/cpu/scan_kernels.h"
#include "runtime/parallel.h"
#include "tensor/check.h"
#include "tile/copy.h"

enum {
    VECTOR = 16,        /* lanes that fill any code path's vectors */
    MOST_LANES = 1024,  /* whose states fill one buffer */
    WORTH_A_TILE = 256, /* elements that pay for finding a tile */
    SHORT_ROW = 512,    /* not worth cutting, however few rows there are */
    STEPS_PER_ROW = 16  /* up to this ratio, the rows alone keep the threads busy */
};

/* A worker's memory. Each holds two planes. */
typedef struct buffers {
    char tile[KOPS_TILE_BYTES], states[KOPS_TILE_BYTES], stage[KOPS_TILE_BYTES];
} buffers;

typedef struct team {
    int workers;
    buffers *buffers;
} team;

/* One array of a pass, and the form in which the kernel takes it. */
typedef struct side {
    const kops_operand *operand;
    int64_t step, plane;
    kops_dtype dtype;
    int parts;
    bool direct, stream;
} side;

/* A tile's columns are segments along one axis. A short axis inside that one, such as three
 * channels, gives the tile its rows, and the kernel takes them side by side as more lanes. */
typedef struct job {
    kops_across_fn *kernel;
    kops_isa isa;
    kops_plan plan;
    kops_tiling tiling;
    side x, out, totals;
    int64_t steps, steps_per_tile;
    buffers *buffers;
} job;

static char *find(const job *j, const side *s, const kops_cursor *at, int64_t step) {
    return s->operand->data + kops_cursor_offset(at, &j->plan, s->operand) + step * s->step;
}

/* Copies `steps` steps between an array and a buffer, which is indexed by step, row and column. */
static void move(const job *j, const side *s, const kops_cursor *at, char *array,
                 kops_planes buffer, int64_t steps, bool inward, char *stage) {
    const int64_t size = kops_size(s->dtype), row_stride = s->operand->stride[j->tiling.row_axis];
    const bool in_one = at->rows > 1 && (steps == 1 || s->step == at->rows * row_stride);
    const int64_t moves = in_one ? 1 : at->rows, rows = in_one ? steps * at->rows : steps;
    for (int part = 0; part < s->parts; part++) {
        for (int64_t i = 0; i < moves; i++) {
            const kops_block far = {array + part * s->plane + i * row_stride,
                                    in_one ? row_stride : s->step,
                                    s->operand->stride[j->tiling.col_axis]};
            const kops_block near = {buffer.data + part * buffer.plane + i * at->cols * size,
                                     in_one ? at->cols * size : buffer.pitch, size};
            if (inward)
                kops_transfer(j->isa, s->dtype, near, s->operand->dtype, far, rows, at->cols,
                              stage);
            else if (s->stream)
                kops_convert_rows(j->isa, s->operand->dtype, far, s->dtype, near, rows, at->cols,
                                  true);
            else
                kops_transfer(j->isa, s->operand->dtype, far, s->dtype, near, rows, at->cols,
                              stage);
        }
    }
}

static kops_planes planes_of(const side *s, char *array, char *buffer, int64_t lanes) {
    if (s->direct) return (kops_planes){array, s->step, s->plane};
    return (kops_planes){buffer, lanes * kops_size(s->dtype), KOPS_TILE_BYTES / 2};
}

static void run_tile(const job *j, const kops_cursor *at, buffers *own) {
    const bool writes = j->out.operand->data, cut = j->totals.operand->data;
    kops_across_args args = {.lanes = at->rows * at->cols, .fresh = !(cut && writes)};
    char *totals = cut ? find(j, &j->totals, at, 0) : NULL;
    args.states = planes_of(&j->totals, totals, own->states, args.lanes);
    const bool moves_totals = cut && !j->totals.direct;
    if (moves_totals && writes) move(j, &j->totals, at, totals, args.states, 1, true, own->stage);

    for (int64_t step = 0; step < j->steps; step += args.steps, args.fresh = false) {
        char *x = find(j, &j->x, at, step), *out = writes ? find(j, &j->out, at, step) : NULL;
        args.steps = kops_min(j->steps_per_tile, j->steps - step);
        args.x = planes_of(&j->x, x, own->tile, args.lanes);
        if (writes) args.out = planes_of(&j->out, out, own->tile, args.lanes);
        if (!j->x.direct) move(j, &j->x, at, x, args.x, args.steps, true, own->stage);
        j->kernel(&args);
        if (writes && !j->out.direct)
            move(j, &j->out, at, out, args.out, args.steps, false, own->stage);
    }
    if (moves_totals && !writes) move(j, &j->totals, at, totals, args.states, 1, false, own->stage);
}

static void run_tiles(void *argument, int worker, int64_t begin, int64_t end) {
    const job *j = argument;
    kops_cursor at = {0};
    kops_cursor_seek(&at, &j->tiling, KOPS_EVERY_AXIS, begin);
    for (int64_t tile = begin; tile < end; tile++) {
        run_tile(j, &at, &j->buffers[worker]);
        kops_cursor_next(&at, &j->tiling, KOPS_EVERY_AXIS);
    }
    if (j->out.stream) kops_stream_fence();
}

/* The columns go along the innermost axis that is long enough, or else the longest. */
static void choose_axes(job *j) {
    const int64_t *shape = j->plan.shape;
    int col = 0;
    for (int axis = 1; axis < j->plan.ndim; axis++) {
        if (shape[col] >= VECTOR && shape[col] * j->steps >= WORTH_A_TILE) break;
        if (shape[axis] > shape[col]) col = axis;
    }
    const int row = col && shape[0] <= MOST_LANES / VECTOR ? 0 : j->plan.ndim - 1;
    j->tiling =
        (kops_tiling){.plan = &j->plan, .row_axis = row, .col_axis = col, .rows = shape[row]};
}

static side side_of(const job *j, int index, const kops_scan_array *array,
                    const kops_scan_pass *pass) {
    const kops_scan_task *task = pass->task;
    const bool states = pass->of_states || index == KOPS_SCAN_TOTALS;
    side s = {.operand = &j->plan.operands[index],
              .step = kops_scan_step(array, task->axis),
              .plane = array ? array->plane : 0,
              .dtype = states ? kops_state_type(task->op, task->work) : task->work,
              .parts = states ? kops_state_parts(task->op, task->work) : 1};
    s.direct = array && j->tiling.rows == 1 && s.operand->dtype == s.dtype &&
               (j->plan.shape[j->tiling.col_axis] == 1 ||
                s.operand->stride[j->tiling.col_axis] == kops_size(s.dtype));
    return s;
}

static bool is_transposed(const job *j, const side *s) {
    return s->step && kops_abs(s->step) < kops_abs(s->operand->stride[j->tiling.col_axis]);
}

/* Tiles are wide where memory runs across the segments, and deep where it runs along them. */
static void size_tiles(job *j, int workers) {
    const int64_t rows = j->tiling.rows, extent = j->plan.shape[j->tiling.col_axis];
    const int64_t widest =
        kops_max(kops_size(j->x.dtype) * j->x.parts,
                 kops_max(kops_size(j->x.operand->dtype), kops_size(j->out.operand->dtype)));
    const int64_t room = KOPS_TILE_BYTES / widest;
    int64_t cols = MOST_LANES / rows;
    if (is_transposed(j, &j->x) || is_transposed(j, &j->out))
        cols = kops_min(cols, room / rows / kops_min(j->steps, KOPS_SCAN_SEGMENT));
    cols = kops_max(cols / VECTOR, 1) * VECTOR;

    /* Equal parts, in a number that the threads can share evenly. */
    const int64_t others = kops_plan_extent(&j->plan, KOPS_EVERY_AXIS) / extent / rows;
    int64_t parts = kops_ceil_div(extent, cols);
    if (others < workers || others % workers) parts = kops_round_up(parts, workers);
    j->tiling.cols = kops_min(kops_round_up(kops_ceil_div(extent, parts), VECTOR), extent);

    const bool buffered = !j->x.direct || (j->out.operand->data && !j->out.direct);
    j->steps_per_tile = buffered ? room / (rows * j->tiling.cols) : j->steps;
}

/* The bytes that move in about the time that an element takes. */
static int64_t cost_of(const kops_scan_task *task) {
    return kops_size(task->work) * (task->op == KOPS_SCAN_LOGSUMEXP ? 16 : 2);
}

static void run_segments(const kops_call *call, const kops_scan_pass *pass, const team *t,
                         int64_t first, int64_t count, int64_t steps) {
    if (!count || !steps) return;
    const kops_scan_task *task = pass->task;
    const kops_scan_kernel_set *set =
        &kops_scan_kernels_for(call->ctx->isa)->of[task->op][task->work];
    job j;
    j.kernel = pass->of_states ? set->across_states : set->across;
    j.isa = call->ctx->isa, j.steps = steps, j.buffers = t->buffers;
    kops_plan_segments(&j.plan, pass, first, count);
    kops_plan_finish(&j.plan);
    choose_axes(&j);
    j.x = side_of(&j, KOPS_SCAN_X, pass->x, pass);
    j.out = side_of(&j, KOPS_SCAN_OUT, pass->out, pass);
    j.totals = side_of(&j, KOPS_SCAN_TOTALS, pass->totals, pass);

    j.out.stream = pass->out && !pass->of_states && j.tiling.rows == 1 &&
                   j.plan.shape[j.tiling.col_axis] >= MOST_LANES &&
                   j.out.operand->stride[j.tiling.col_axis] == kops_size(task->out->dtype) &&
                   kops_scan_should_stream(call, task);
    j.out.direct &= !j.out.stream;

    const int64_t bytes = kops_mul_capped(task->rows * count * steps, cost_of(task));
    const int workers = kops_workers(call, t->workers, bytes);
    size_tiles(&j, workers);
    kops_parallel_for(call, workers, kops_tile_count(&j.tiling, KOPS_EVERY_AXIS), run_tiles, &j);
}

/* The whole segments, and then each row's short last one. */
static kops_status run_pass(kops_call *call, const kops_scan_pass *pass, void *own) {
    const int64_t length = pass->x->view.shape[pass->task->axis], whole = length / pass->segment;
    run_segments(call, pass, own, 0, whole, pass->segment);
    run_segments(call, pass, own, whole, 1, length % pass->segment);
    return KOPS_OK;
}

static bool stays_whole(const kops_call *call, int64_t rows, int64_t length) {
    (void)call;
    return length <= SHORT_ROW || length / STEPS_PER_ROW <= rows;
}

/* Whether the steps, x's lanes and out's are three different axes, which no tile here has together.
 * x is then better copied to out first, if that loses nothing and nothing can fail after it. */
static bool layouts_clash(const kops_call *call, const kops_scan_task *task,
                          const kops_scan_back_end *back_end) {
    const kops_tensor *x = task->x, *out = task->out;
    if (task->rows * task->length < KOPS_TILE_BYTES ||
        !kops_scan_stays_whole(call, task, task->length, back_end) ||
        (out->dtype != x->dtype && out->dtype != task->work))
        return false;
    const int own = kops_innermost_axis(out, 0);
    return own != task->axis && own != kops_innermost_axis(x, 1u << task->axis);
}

kops_status kops_scan_across(kops_call *call, const kops_scan_task *task) {
    const int64_t elements = task->rows * task->length;
    team t = {kops_workers(call, elements, kops_mul_capped(elements, cost_of(task))), NULL};
    KOPS_TRY(kops_scratch(call, t.workers * (int64_t)sizeof *t.buffers, &t.buffers));
    const kops_scan_back_end back_end = {run_pass, stays_whole, &t};
    kops_scan_task own = *task;
    if (layouts_clash(call, task, &back_end)) {
        KOPS_TRY(kops_copy_within(call, task->out, task->x));
        own.x = task->out;
    }
    return kops_scan_in_passes(call, &own, &back_end);
}
