/* kops_take on the host: checks every index, and then shares tiles of the output among threads. */
#include "elementwise/cpu/take_kernels.h"
#include "elementwise/take.h"
#include "runtime/parallel.h"
#include "tile/map.h"

#include <inttypes.h>

enum {
    INDICES_A_TASK = 4 << 10,
    INDICES_A_TILE = 2 << 10, /* where they are converted */
    /* Small tiles let the loads of one overlap the stores of the one before. */
    TILE_BYTES = 4 << 10,
    /* An element picked alone costs about as much as this many bytes in a run. */
    BYTES_A_PICK = 32
};

/* ---- Indices. Kernels read them as i32 or i64, and check only those that have no gaps ---------
 */

typedef struct index_room {
    int64_t indices[INDICES_A_TILE], stage[INDICES_A_TILE];
} index_room;

static kops_dtype kernel_dtype(kops_dtype own) {
    return own == KOPS_I64 ? KOPS_I64 : KOPS_I32;
}

static kops_tiling tiles_of(const kops_plan *plan, int64_t elements) {
    const int64_t cols = kops_min(plan->shape[0], elements);
    return (kops_tiling){.plan = plan,
                         .row_axis = 1,
                         .rows = kops_min(plan->shape[1], elements / cols),
                         .cols = cols};
}

/* A tile's indices with no gaps, each of which is converted once however it is broadcast. */
static kops_block convert_indices(kops_isa isa, const kops_tiling *tiling,
                                  const kops_operand *indices, const kops_cursor *at,
                                  index_room *room) {
    const kops_block from = kops_tile_of(tiling, indices, at);
    const kops_dtype dtype = kernel_dtype(indices->dtype);
    const int64_t rows = from.row_stride ? at->rows : 1, cols = from.col_stride ? at->cols : 1;
    const kops_block to = {(char *)room->indices, cols * kops_size(dtype), kops_size(dtype)};
    kops_transfer_tile(isa, dtype, to, indices->dtype, from, rows, cols, room->stage);
    return (kops_block){to.data, from.row_stride ? to.row_stride : 0,
                        from.col_stride ? to.col_stride : 0};
}

typedef struct check_job {
    kops_isa isa;
    const kops_tensor *indices;
    int64_t count, extent;
    kops_tiling tiling;
    index_room *rooms;        /* one a worker; NULL if the indices are read where they lie */
    _Atomic int64_t bad_task; /* the first, or INT64_MAX */
} check_job;

/* Gives the indices of a task, and their count. */
static const char *indices_of(const check_job *job, int worker, int64_t task, int64_t *count) {
    if (!job->rooms) {
        const int64_t first = task * INDICES_A_TASK;
        *count = kops_min(job->count - first, INDICES_A_TASK);
        return (const char *)job->indices->data + first * kops_size(job->indices->dtype);
    }
    kops_cursor at = {0};
    kops_cursor_seek(&at, &job->tiling, KOPS_EVERY_AXIS, task);
    *count = at.rows * at.cols;
    return convert_indices(job->isa, &job->tiling, job->tiling.plan->operands, &at,
                           &job->rooms[worker])
        .data;
}

static void check_part(void *context, int worker, int64_t begin, int64_t end) {
    check_job *job = context;
    for (int64_t task = begin, count; task < end; task++) {
        const char *indices = indices_of(job, worker, task, &count);
        if (kops_take_kernels_for(job->isa)->in_range(kernel_dtype(job->indices->dtype), indices,
                                                      count, job->extent))
            continue;
        for (int64_t seen = job->bad_task; task < seen;)
            if (atomic_compare_exchange_weak(&job->bad_task, &seen, task)) break;
        return;
    }
}

static kops_status refuse_index(const kops_call *call, const check_job *job, int axis) {
    const kops_dtype dtype = kernel_dtype(job->indices->dtype);
    int64_t count;
    const char *p = indices_of(job, 0, job->bad_task, &count);
    while ((uint64_t)kops_index_at(dtype, p) < (uint64_t)job->extent) p += kops_size(dtype);
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                     "indices holds %" PRId64 ", outside axis %d of x, which has extent %" PRId64,
                     kops_index_at(dtype, p), axis, job->extent);
}

static kops_status check_indices(kops_call *call, const kops_take_task *task, bool ready) {
    kops_tensor indices = task->indices;
    for (int axis = 0; axis < indices.ndim; axis++)
        if (!indices.stride[axis]) indices.shape[axis] = 1;
    check_job job = {call->ctx->isa, &indices, kops_footprint_of(&indices).elements,
                     task->x.shape[task->axis], .bad_task = INT64_MAX};
    int64_t tasks = kops_ceil_div(job.count, INDICES_A_TASK);
    const int workers = kops_workers(
        call, tasks, kops_mul_capped(job.count, kops_size(kernel_dtype(indices.dtype))));
    kops_plan plan;
    if (!ready) {
        kops_plan_begin(&plan, indices.ndim, indices.shape, 0);
        kops_plan_add(&plan, &indices);
        kops_plan_finish(&plan);
        job.tiling = tiles_of(&plan, INDICES_A_TILE);
        tasks = kops_tile_count(&job.tiling, KOPS_EVERY_AXIS);
        KOPS_TRY(kops_scratch(call, workers * (int64_t)sizeof *job.rooms, &job.rooms));
    }
    kops_parallel_for(call, workers, tasks, check_part, &job);
    return job.bad_task == INT64_MAX ? KOPS_OK : refuse_index(call, &job, task->axis);
}

/* Checks the indices, and says whether they are as kernels want them. Few are made so at once,
 * since the rows of a table can then be fetched ahead. Many are converted a tile at a time. */
static kops_status prepare_indices(kops_call *call, kops_take_task *task, bool *ready) {
    kops_tensor *indices = &task->indices;
    const kops_footprint print = kops_footprint_of(indices);
    const kops_dtype dtype = kernel_dtype(indices->dtype);
    *ready = print.dense && indices->dtype == dtype;
    if (!print.elements) return KOPS_OK;
    if (!*ready && print.elements <= call->ctx->machine->l2 / kops_size(dtype)) {
        const kops_tensor original = *indices;
        KOPS_TRY(kops_scratch_like(call, indices, &original, dtype));
        KOPS_TRY(kops_copy_distinct(call, indices, &original));
        *ready = true;
    }
    return check_indices(call, task, *ready);
}

/* ---- Elements -------------------------------------------------------------------------------- */

typedef struct take_job {
    kops_isa isa;
    kops_tiling tiling;
    int64_t step;
    bool prefetch, stream;
    char *buffers; /* for each worker, a tile and a stage; NULL if the kernel writes out itself */
    index_room *rooms; /* as in check_job */
} take_job;

static void deliver(const take_job *job, const kops_take_args *a, kops_block out, char *stage) {
    const kops_operand *operands = job->tiling.plan->operands;
    const kops_dtype to = operands[KOPS_TAKE_OUT].dtype, from = operands[KOPS_TAKE_X].dtype;
    if (from == KOPS_BOOL)
        kops_convert(job->isa, from, a->out.data, from, a->out.data, a->rows * a->cols);
    if (job->stream)
        kops_convert_rows(job->isa, to, out, from, a->out, a->rows, a->cols, true);
    else
        kops_transfer_tile(job->isa, to, out, from, a->out, a->rows, a->cols, stage);
}

static void take_tiles(void *context, int worker, int64_t begin, int64_t end) {
    const take_job *job = context;
    const kops_tiling *tiling = &job->tiling;
    const kops_operand *operands = tiling->plan->operands;
    const int64_t height = tiling->plan->shape[tiling->row_axis];
    char *buffer = job->buffers ? job->buffers + (int64_t)worker * 2 * TILE_BYTES : NULL;
    kops_take_args a = {.size = kops_size(operands[KOPS_TAKE_X].dtype),
                        .step = job->step,
                        .index_dtype = kernel_dtype(operands[KOPS_TAKE_INDICES].dtype)};
    kops_cursor at;
    kops_cursor_seek(&at, tiling, KOPS_EVERY_AXIS, begin);
    for (int64_t tile = begin; tile < end; tile++, kops_cursor_next(&at, tiling, KOPS_EVERY_AXIS)) {
        const kops_block out = kops_tile_of(tiling, &operands[KOPS_TAKE_OUT], &at);
        a.out = buffer ? (kops_block){buffer, at.cols * a.size, a.size} : out;
        a.x = kops_tile_of(tiling, &operands[KOPS_TAKE_X], &at);
        const kops_operand *indices = &operands[KOPS_TAKE_INDICES];
        a.indices = job->rooms
                        ? convert_indices(job->isa, tiling, indices, &at, &job->rooms[worker])
                        : kops_tile_of(tiling, indices, &at);
        a.rows = at.rows, a.cols = at.cols;
        a.fetchable = job->prefetch ? height - at.index[tiling->row_axis] : 0;
        kops_take_kernels_for(job->isa)->take(&a);
        if (buffer) deliver(job, &a, out, buffer + TILE_BYTES);
    }
    if (job->stream) kops_stream_fence();
}

kops_status kops_take_cpu(kops_call *call, kops_take_task *task) {
    bool ready;
    KOPS_TRY(prepare_indices(call, task, &ready));
    const int64_t elements = kops_footprint_of(task->out).elements;
    if (!elements) return KOPS_OK;

    kops_plan plan;
    take_job job = {.isa = call->ctx->isa, .step = kops_plan_take(&plan, task)};
    const kops_dtype to = task->out->dtype, from = task->x.dtype;
    const int64_t size = kops_max(kops_size(to), kops_size(from)), room = TILE_BYTES / size;
    job.tiling = tiles_of(&plan, ready ? room : kops_min(room, INDICES_A_TILE));

    const kops_footprint table = kops_footprint_of(&task->x);
    const int64_t bytes = kops_mul_capped(elements, size);
    const bool runs = plan.operands[KOPS_TAKE_X].stride[0] == kops_size(from);
    job.prefetch = ready && (int64_t)(table.end - table.begin) > call->ctx->machine->l2;
    job.stream =
        kops_should_stream(call, bytes) && plan.operands[KOPS_TAKE_OUT].stride[0] == kops_size(to);

    const int64_t tiles = kops_tile_count(&job.tiling, KOPS_EVERY_AXIS);
    const int64_t picks = runs ? elements / plan.shape[0] : elements;
    const int workers = kops_workers(
        call, tiles, kops_max(kops_mul_capped(bytes, 2), kops_mul_capped(picks, BYTES_A_PICK)));
    if (job.stream || to != from || from == KOPS_BOOL)
        KOPS_TRY(kops_scratch(call, (int64_t)workers * 2 * TILE_BYTES, &job.buffers));
    if (!ready) KOPS_TRY(kops_scratch(call, workers * (int64_t)sizeof *job.rooms, &job.rooms));
    kops_parallel_for(call, workers, tiles, take_tiles, &job);
    return KOPS_OK;
}
