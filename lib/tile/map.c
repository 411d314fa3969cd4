/* The host driver for elementwise work: shares its tiles among threads. */
#include "tile/map.h"

typedef struct map_job {
    const kops_map *map;
    kops_isa isa;
    kops_tiling tiling;
    bool stream, from_memory;
    char *buffers; /* for each worker: the stage, one an operand, and the map's own memory */
    int64_t worker_bytes;
} map_job;

static void run_kernel(const kops_map *map, const kops_map_tile *tile, int inputs) {
    kops_map_args args = {.out = tile->out,
                          .rows = tile->rows,
                          .cols = tile->cols,
                          .parameter = map->parameter,
                          .stream = tile->stream};
    for (int i = 0; i < inputs; i++) args.in[i] = tile->in[i];
    map->kernel(&args);
}

/* A copy between two layouts needs no buffer, unless it is to stream from there. */
static void move_tiles(void *context, int worker, int64_t begin, int64_t end) {
    (void)worker;
    const map_job *job = context;
    const kops_tiling *tiling = &job->tiling;
    const kops_operand *to = tiling->plan->operands, *from = to + 1;
    kops_cursor at;
    kops_cursor_seek(&at, tiling, KOPS_EVERY_AXIS, begin);
    for (int64_t t = begin; t < end; t++, kops_cursor_next(&at, tiling, KOPS_EVERY_AXIS))
        kops_move_kernels_for(job->isa)->move(kops_size(to->dtype), kops_tile_of(tiling, to, &at),
                                              kops_tile_of(tiling, from, &at), at.rows, at.cols);
}

static void map_tiles(void *context, int worker, int64_t begin, int64_t end) {
    const map_job *job = context;
    const kops_map *map = job->map;
    const kops_tiling *tiling = &job->tiling;
    const int count = tiling->plan->count;
    char *stage = job->buffers + worker * job->worker_bytes;
    char *memory = stage + (int64_t)(count + 1) * KOPS_TILE_BYTES;
    kops_port ports[KOPS_MAX_OPERANDS];
    for (int i = 0; i < count; i++)
        ports[i] = (kops_port){.tiling = tiling,
                               .operand = &tiling->plan->operands[i],
                               .isa = job->isa,
                               .dtype = i ? map->in[i - 1] : map->out,
                               .splat_dtype = i ? map->splat[i - 1] : 0,
                               .buffer = stage + (int64_t)(i + 1) * KOPS_TILE_BYTES,
                               .stage = stage};
    if (map->worker) map->worker->start(map->worker->context, memory);

    kops_map_tile tile;
    tile.stream = job->stream, tile.from_memory = job->from_memory;
    kops_cursor at;
    kops_cursor_seek(&at, tiling, KOPS_EVERY_AXIS, begin);
    for (int64_t t = begin; t < end; t++, kops_cursor_next(&at, tiling, KOPS_EVERY_AXIS)) {
        for (int i = 1; i < count; i++) tile.in[i - 1] = kops_port_read(&ports[i], &at);
        tile.out = kops_port_target(&ports[0], &at);
        tile.rows = kops_run_count(tiling, &at);
        tile.cols = kops_run_length(tiling, &at);
        if (map->worker)
            map->worker->run(memory, &tile);
        else
            run_kernel(map, &tile, count - 1);
        kops_port_commit(&ports[0], &at, tile.out);
    }
    if (job->stream) kops_stream_fence();
}

/* Whether an input is an earlier one, shifted by a small part of its `bytes`, as in a stencil. */
static bool is_shifted_view(const kops_plan *plan, int i, int64_t bytes) {
    const kops_operand *x = &plan->operands[i];
    for (const kops_operand *y = &plan->operands[1]; y < x; y++)
        if (kops_abs((int64_t)((uintptr_t)x->data - (uintptr_t)y->data)) < bytes / 8) return true;
    return false;
}

/* Bytes that the call touches, counting once what is broadcast, or seen in several views. With
 * `lines`, the gaps that come along count too. */
static int64_t traffic(const kops_plan *plan, bool lines) {
    int64_t total = 0;
    for (int i = 0; i < plan->count; i++) {
        const kops_operand *x = &plan->operands[i];
        int64_t bytes = lines ? kops_fetched_size(plan, x) : kops_size(x->dtype);
        for (int axis = 0; axis < plan->ndim; axis++)
            if (x->stride[axis]) bytes = kops_mul_capped(bytes, plan->shape[axis]);
        if (!is_shifted_view(plan, i, bytes))
            total += kops_min(bytes, KOPS_LARGEST_SPAN / KOPS_MAX_OPERANDS);
    }
    return total;
}

/* Whether an input's rows are short and far apart. Their loads come late, and streamed stores would
 * compete with them for the few lines that a core can have on the way. */
static bool is_scattered(const kops_tiling *tiling) {
    enum { LONGEST_ROW = 512 };
    const kops_plan *plan = tiling->plan;
    for (const kops_operand *x = plan->operands + 1; x < plan->operands + plan->count; x++) {
        const int64_t size = kops_size(x->dtype), bytes = plan->shape[tiling->col_axis] * size;
        if (x->stride[tiling->col_axis] == size && bytes >= KOPS_CACHE_LINE &&
            bytes <= LONGEST_ROW && kops_abs(x->stride[tiling->row_axis]) >= 2 * bytes)
            return true;
    }
    return false;
}

int64_t kops_try_map(kops_call *call, const kops_map *map, const kops_tensor *out,
                     const kops_tensor *const *inputs, int count) {
    kops_plan plan;
    kops_plan_begin(&plan, out->ndim, out->shape, 0);
    kops_plan_add(&plan, out);
    bool in_place = false; /* the output's lines are then in cache already */
    for (int i = 0; i < count; i++) {
        kops_plan_add(&plan, inputs[i]);
        in_place |= inputs[i]->data == out->data;
    }
    kops_plan_finish(&plan);

    const int64_t bytes = traffic(&plan, false);
    const int64_t lines = bytes < KOPS_TILE_BYTES ? 0 : traffic(&plan, true);
    map_job job = {.map = map,
                   .isa = call->ctx->isa,
                   .from_memory = bytes > kops_own_cache(call->ctx->machine) / 2};
    job.tiling = kops_map_tiling(&plan, map, bytes > kops_own_cache(call->ctx->machine),
                                 kops_workers(call, INT64_MAX, INT64_MAX));
    const int64_t tiles = kops_tile_count(&job.tiling, KOPS_EVERY_AXIS);
    job.stream = !in_place && kops_should_stream(call, bytes) && !is_scattered(&job.tiling) &&
                 kops_is_direct(&job.tiling, &plan.operands[0], map->out);
    const int64_t effort = kops_mul_capped(kops_plan_extent(&plan, KOPS_EVERY_AXIS), map->cost);
    const int workers = kops_workers(call, tiles, kops_max(kops_max(bytes, lines), effort));
    if (map->copies && !job.stream && !in_place && !plan.operands[0].uneven &&
        !plan.operands[1].uneven) {
        kops_parallel_for(call, workers, tiles, move_tiles, &job);
        return 0;
    }
    job.worker_bytes = (int64_t)(count + 2) * KOPS_TILE_BYTES +
                       (map->worker ? kops_round_up(map->worker->bytes, KOPS_CACHE_LINE) : 0);
    job.buffers = kops_try_scratch(call, workers * job.worker_bytes);
    if (!job.buffers) return workers * job.worker_bytes;
    kops_parallel_for(call, workers, tiles, map_tiles, &job);
    return 0;
}
