/* Scans rows along their length, a piece at a time. A piece's total never depends on what came
 * before it, so threads can find the totals first, and get the bits that one thread would. */
#include "reduce/cpu/scan_kernels.h"
#include "runtime/parallel.h"

/* With this many rows for each thread, sharing whole rows wastes less than a second pass would. */
enum { ROWS_PER_WORKER = 4 };

typedef struct buffers {
    char tile[2][KOPS_TILE_BYTES], stage[KOPS_TILE_BYTES];
} buffers;

typedef struct job {
    const kops_scan_kernel_set *kernels;
    kops_isa isa;
    kops_dtype work;
    kops_plan plan; /* axis 0 runs along the rows */
    kops_tiling tiling;
    int64_t pieces;   /* in a row */
    buffers *buffers; /* for each worker; NULL if both arrays are used where they lie */
    bool stream;

    /* For rows that threads share: the tiles of this round, each with a state. */
    int64_t first;
    kops_lone_state *states;
    bool measure;
} job;

/* The plan of the rows' starts, with the rows' own axis put before the others. */
static void plan_rows(kops_plan *plan, const kops_scan_task *task) {
    const kops_scan_array arrays[] = {{*task->x, 0}, {*task->out, 0}};
    kops_plan_segments(plan, &(kops_scan_pass){.task = task, .x = arrays, .out = arrays + 1}, 0, 1);
    kops_plan_finish(plan);
    plan->reduced = 0;
    for (int axis = plan->ndim - 1; axis >= 0; axis--) { /* the last is a spare one */
        plan->shape[axis] = axis ? plan->shape[axis - 1] : task->length;
        for (int i = 0; i < KOPS_COUNT(arrays); i++) {
            int64_t *stride = plan->operands[i].stride;
            stride[axis] = axis ? stride[axis - 1] : kops_scan_step(&arrays[i], task->axis);
        }
    }
}

static kops_port port_of(const job *j, int operand, int worker) {
    buffers *own = j->buffers ? j->buffers + worker : NULL;
    return (kops_port){.tiling = &j->tiling,
                       .operand = &j->plan.operands[operand],
                       .isa = j->isa,
                       .dtype = j->work,
                       .buffer = own ? own->tile[operand] : NULL,
                       .stage = own ? own->stage : NULL};
}

static kops_panel read_tile(const job *j, int worker, const kops_cursor *at) {
    kops_port x = port_of(j, KOPS_SCAN_X, worker);
    return kops_port_read(&x, at);
}

/* Streaming goes by way of the buffer, since aligning the kernel's stores would move its groups. */
static void scan_tile(const job *j, int worker, const kops_cursor *at, kops_panel x,
                      const kops_lone_state *before) {
    const kops_port out = port_of(j, KOPS_SCAN_OUT, worker);
    const kops_block buffer = {out.buffer, at->cols * kops_size(j->work), kops_size(j->work)};
    const kops_panel target = j->stream
                                  ? (kops_panel){.data = buffer.data, .pitch = buffer.row_stride}
                                  : kops_port_target(&out, at);
    j->kernels->along(&(kops_along_args){x, target, at->rows, at->cols, before});
    if (j->stream)
        kops_convert_rows(j->isa, out.operand->dtype, kops_tile_of(&j->tiling, out.operand, at),
                          j->work, buffer, at->rows, at->cols, true);
    else
        kops_port_commit(&out, at, target);
}

static bool ends_row(const job *j, const kops_cursor *at) {
    return at->index[0] + at->cols == j->plan.shape[0];
}

static void run_rows(void *argument, int worker, int64_t begin, int64_t end) {
    const job *j = argument;
    kops_cursor at = {0};
    kops_lone_state states[2];
    kops_cursor_seek(&at, &j->tiling, KOPS_EVERY_AXIS, begin * j->pieces);
    for (int64_t tile = begin * j->pieces; tile < end * j->pieces; tile++) {
        const kops_lone_state *before = at.index[0] ? states + tile % 2 : NULL;
        const kops_panel x = read_tile(j, worker, &at);
        if (!ends_row(j, &at)) j->kernels->total(x.data, before, states + (tile + 1) % 2);
        scan_tile(j, worker, &at, x, before);
        kops_cursor_next(&at, &j->tiling, KOPS_EVERY_AXIS);
    }
    if (j->stream) kops_stream_fence();
}

static void run_pieces(void *argument, int worker, int64_t begin, int64_t end) {
    const job *j = argument;
    kops_cursor at = {0};
    kops_cursor_seek(&at, &j->tiling, KOPS_EVERY_AXIS, j->first + begin);
    for (kops_lone_state *state = j->states + begin; state < j->states + end; state++) {
        if (!j->measure)
            scan_tile(j, worker, &at, read_tile(j, worker, &at), state);
        else if (ends_row(j, &at))
            *state = (kops_lone_state){{0}}; /* no piece follows that would need it */
        else
            j->kernels->total(read_tile(j, worker, &at).data, NULL, state);
        kops_cursor_next(&at, &j->tiling, KOPS_EVERY_AXIS);
    }
    if (j->stream) kops_stream_fence();
}

/* Replaces each piece's total by that of the pieces before it in its row. */
static void chain_totals(const job *j, int64_t count, kops_lone_state *running) {
    for (int64_t done = 0, run; done < count; done += run) {
        const int64_t piece = (j->first + done) % j->pieces;
        const kops_planes totals = {(char *)(j->states + done), sizeof *running, sizeof(int64_t)};
        run = kops_min(j->pieces - piece, count - done);
        j->kernels->across_states(&(kops_across_args){
            totals, totals, {(char *)running, 0, totals.plane}, piece == 0, run, 1});
    }
}

/* Goes in rounds, so that the second pass finds its pieces in the caches. */
static kops_status share_rows(kops_call *call, job *j, int workers, int64_t tiles) {
    const int64_t piece_bytes = KOPS_SCAN_PIECE * kops_size(j->work);
    const int64_t cached = kops_own_cache(call->ctx->machine) / 2 / piece_bytes;
    const int64_t most = kops_clamp(cached, workers, tiles);
    kops_lone_state running;
    KOPS_TRY(kops_scratch(call, most * (int64_t)sizeof running, &j->states));
    for (j->first = 0; j->first < tiles; j->first += most) {
        const int64_t count = kops_min(most, tiles - j->first);
        j->measure = true;
        kops_parallel_for(call, workers, count, run_pieces, j);
        chain_totals(j, count, &running);
        j->measure = false;
        kops_parallel_for(call, workers, count, run_pieces, j);
    }
    return KOPS_OK;
}

kops_status kops_scan_along(kops_call *call, const kops_scan_task *task) {
    job j;
    j.isa = call->ctx->isa, j.work = task->work, j.buffers = NULL, j.measure = false;
    j.kernels = &kops_scan_kernels_for(j.isa)->of[task->op][task->work];
    plan_rows(&j.plan, task);
    const int64_t cols = kops_min(task->length, KOPS_SCAN_PIECE);
    j.tiling = (kops_tiling){.plan = &j.plan,
                             .row_axis = 1,
                             .col_axis = 0,
                             .rows = KOPS_SCAN_PIECE / cols,
                             .cols = cols};
    j.pieces = kops_max(kops_ceil_div(task->length, KOPS_SCAN_PIECE), 1);

    const int64_t tiles = kops_tile_count(&j.tiling, KOPS_EVERY_AXIS), rows = tiles / j.pieces;
    const int64_t bytes = kops_mul_capped(task->rows * task->length, 2 * kops_size(j.work));
    const int workers = kops_workers(call, tiles, bytes);
    const bool direct_out = kops_is_direct(&j.tiling, &j.plan.operands[KOPS_SCAN_OUT], j.work);
    j.stream = task->out->stride[task->axis] == 1 && kops_scan_should_stream(call, task);
    if (j.stream || !direct_out ||
        !kops_is_direct(&j.tiling, &j.plan.operands[KOPS_SCAN_X], j.work))
        KOPS_TRY(kops_scratch(call, workers * (int64_t)sizeof *j.buffers, &j.buffers));

    if (j.pieces > 1 && rows % workers && rows < (int64_t)workers * ROWS_PER_WORKER)
        return share_rows(call, &j, workers, tiles);
    kops_parallel_for(call, workers, rows, run_rows, &j);
    return KOPS_OK;
}
