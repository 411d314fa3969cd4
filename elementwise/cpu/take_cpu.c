/* kops_take on the host: checks every index, and then shares tiles of the output among threads. */
#include "elementwise/cpu/take_kernels.h"
#include "elementwise/take.h"
#include "runtime/parallel.h"
#include "tile/map.h"

#include <inttypes.h>

enum {
    INDICES_A_TASK = 4 << 10,
    /* Small tiles let the loads of one overlap the stores of the one before. */
    TILE_BYTES = 4 << 10,
    /* An element picked alone costs about as much as this many bytes in a run. */
    BYTES_A_PICK = 32
};

typedef struct check_job {
    const struct kops_take_kernels *kernels;
    const kops_tensor *indices;
    int64_t count, extent;
    bool failed;
} check_job;

static void check_part(void *context, int worker, int64_t begin, int64_t end) {
    (void)worker;
    check_job *job = context;
    const kops_dtype dtype = job->indices->dtype;
    const int64_t first = begin * INDICES_A_TASK, stop = kops_min(end * INDICES_A_TASK, job->count);
    const char *indices = (const char *)job->indices->data + first * kops_size(dtype);
    if (!job->kernels->in_range(dtype, indices, stop - first, job->extent))
        __atomic_store_n(&job->failed, true, __ATOMIC_RELAXED);
}

static kops_status refuse_index(const kops_call *call, const kops_take_task *task) {
    const kops_dtype dtype = task->indices.dtype;
    const int64_t extent = task->x.shape[task->axis];
    const char *p = task->indices.data;
    while ((uint64_t)kops_index_at(dtype, p) < (uint64_t)extent) p += kops_size(dtype);
    return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                     "indices holds %" PRId64 ", outside axis %d of x, which has extent %" PRId64,
                     kops_index_at(dtype, p), task->axis, extent);
}

/* Leaves the indices as i32 or i64 with no gaps, and all in range. */
static kops_status prepare_indices(kops_call *call, kops_take_task *task) {
    kops_tensor *indices = &task->indices;
    kops_footprint print = kops_footprint_of(indices);
    if (!print.elements) return KOPS_OK;
    const kops_dtype dtype = indices->dtype == KOPS_I64 ? KOPS_I64 : KOPS_I32;
    if (!print.dense || indices->dtype != dtype) {
        const kops_tensor original = *indices;
        KOPS_TRY(kops_scratch_like(call, indices, &original, dtype));
        KOPS_TRY(kops_copy_distinct(call, indices, &original));
        print = kops_footprint_of(indices);
    }
    const int64_t bytes = (int64_t)(print.end - print.begin);
    check_job job = {kops_take_kernels_for(call->ctx->isa), indices, bytes / kops_size(dtype),
                     task->x.shape[task->axis], false};
    const int64_t tasks = kops_ceil_div(job.count, INDICES_A_TASK);
    kops_parallel_for(call, kops_workers(call, tasks, bytes), tasks, check_part, &job);
    return job.failed ? refuse_index(call, task) : KOPS_OK;
}

typedef struct take_job {
    kops_isa isa;
    kops_tiling tiling;
    int64_t step;
    bool prefetch, stream;
    char *buffers; /* for each worker, a tile and a stage; NULL if the kernel writes out itself */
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
                        .index_dtype = operands[KOPS_TAKE_INDICES].dtype};
    kops_cursor at;
    kops_cursor_seek(&at, tiling, KOPS_EVERY_AXIS, begin);
    for (int64_t tile = begin; tile < end; tile++, kops_cursor_next(&at, tiling, KOPS_EVERY_AXIS)) {
        const kops_block out = kops_tile_of(tiling, &operands[KOPS_TAKE_OUT], &at);
        a.out = buffer ? (kops_block){buffer, at.cols * a.size, a.size} : out;
        a.x = kops_tile_of(tiling, &operands[KOPS_TAKE_X], &at);
        a.indices = kops_tile_of(tiling, &operands[KOPS_TAKE_INDICES], &at);
        a.rows = at.rows, a.cols = at.cols;
        a.fetchable = job->prefetch ? height - at.index[tiling->row_axis] : 0;
        kops_take_kernels_for(job->isa)->take(&a);
        if (buffer) deliver(job, &a, out, buffer + TILE_BYTES);
    }
    if (job->stream) kops_stream_fence();
}

kops_status kops_take_cpu(kops_call *call, kops_take_task *task) {
    KOPS_TRY(prepare_indices(call, task));
    const int64_t elements = kops_footprint_of(task->out).elements;
    if (!elements) return KOPS_OK;

    kops_plan plan;
    take_job job = {.isa = call->ctx->isa, .step = kops_plan_take(&plan, task)};
    const kops_dtype to = task->out->dtype, from = task->x.dtype;
    const int64_t size = kops_max(kops_size(to), kops_size(from)), room = TILE_BYTES / size;
    job.tiling = (kops_tiling){.plan = &plan, .row_axis = 1, .cols = kops_min(plan.shape[0], room)};
    job.tiling.rows = kops_min(plan.shape[1], room / job.tiling.cols);

    const kops_footprint table = kops_footprint_of(&task->x);
    const int64_t bytes = kops_mul_capped(elements, size);
    const bool runs = plan.operands[KOPS_TAKE_X].stride[0] == kops_size(from);
    job.prefetch = (int64_t)(table.end - table.begin) > call->ctx->machine->l2;
    job.stream =
        kops_should_stream(call, bytes) && plan.operands[KOPS_TAKE_OUT].stride[0] == kops_size(to);

    const int64_t tiles = kops_tile_count(&job.tiling, KOPS_EVERY_AXIS);
    const int64_t picks = runs ? elements / plan.shape[0] : elements;
    const int workers = kops_workers(
        call, tiles, kops_max(kops_mul_capped(bytes, 2), kops_mul_capped(picks, BYTES_A_PICK)));
    if (job.stream || to != from || from == KOPS_BOOL)
        KOPS_TRY(kops_scratch(call, (int64_t)workers * 2 * TILE_BYTES, &job.buffers));
    kops_parallel_for(call, workers, tiles, take_tiles, &job);
    return KOPS_OK;
}
