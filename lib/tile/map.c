/* The host driver for elementwise work: picks a tile shape, and shares the tiles among threads. */
#include "tile/map.h"

enum {
    /* Tiles that need no buffer are large enough to hide their bookkeeping. */
    DIRECT_ELEMENTS = 16 << 10,
    /* Past this cost such a tile is a thread's worth of work, so tiles are made smaller. */
    COSTLY = KOPS_BYTES_PER_WORKER / DIRECT_ELEMENTS,
    /* Smaller buffered tiles let one operand's loads overlap the others' work. */
    BUFFERED_BYTES = 4 << 10,
    /* Below this, starting a row costs more than making the tile dense. */
    SHORT_ROW = 16,
    /* A transposed tile spans at least a few cache lines of each operand. */
    TRANSPOSED_COLS = 64,
    TRANSPOSED_BLOCK = 16, /* rows that the widest vectors turn at once */
    /* A tile this small is mostly bookkeeping. */
    TINY_TILE = 64
};

typedef struct map_job {
    const kops_map *map;
    kops_isa isa;
    kops_tiling tiling;
    bool stream, from_memory;
    char *buffers; /* for each worker: the stage, one an operand, and the map's own memory */
    int64_t worker_bytes;
} map_job;

/* The axis along which an input that crosses the output's rows is closest to adjacent, or 0. */
static int find_transposed_axis(const kops_plan *plan) {
    for (int i = 1; i < plan->count; i++) {
        const int64_t *stride = plan->operands[i].stride;
        int best = 0;
        for (int axis = 1; axis < plan->ndim; axis++)
            if (stride[axis] && kops_abs(stride[axis]) < kops_abs(stride[best])) best = axis;
        if (best) return best;
    }
    return 0;
}

static int find_row_axis(const kops_plan *plan) {
    int best = 1;
    for (int axis = 2; axis < plan->ndim && plan->shape[best] < TINY_TILE / plan->shape[0]; axis++)
        if (plan->shape[axis] > plan->shape[best]) best = axis;
    return best;
}

/* The size of the widest element that passes through a buffer, or 0 if none does. */
static int64_t buffered_size(const kops_tiling *tiling, const kops_map *map) {
    int64_t widest = 0;
    for (int i = 0; i < tiling->plan->count; i++) {
        const kops_operand *operand = &tiling->plan->operands[i];
        const kops_dtype dtype = i ? map->in[i - 1] : map->out;
        const bool splat = i && map->splat[i - 1] && kops_is_splat(tiling, operand);
        if (!splat) widest = kops_max(widest, kops_buffered_size(tiling, operand, dtype));
    }
    return widest;
}

static kops_tiling choose_tiling(const kops_plan *plan, const kops_map *map) {
    const int transposed = find_transposed_axis(plan);
    kops_tiling tiling = {.plan = plan, .cols = plan->shape[0]};
    tiling.row_axis = transposed ? transposed : find_row_axis(plan);
    const int64_t height = plan->shape[tiling.row_axis];
    tiling.flat = tiling.cols < SHORT_ROW && height > 1;

    const int64_t size = buffered_size(&tiling, map);
    const int64_t direct = map->cost > COSTLY ? DIRECT_ELEMENTS / 8 : DIRECT_ELEMENTS;
    int64_t room = size ? (transposed ? KOPS_TILE_BYTES : BUFFERED_BYTES) / size : direct;
    if (transposed) {
        /* Bands are made alike, since some threads may get only tiles of the last. */
        const int64_t most = kops_min(height, room / TRANSPOSED_COLS);
        const int64_t even = kops_ceil_div(height, kops_ceil_div(height, most));
        const int64_t rows = kops_min(most, kops_round_up(even, TRANSPOSED_BLOCK));
        room = kops_min(room, rows * (room / rows / TRANSPOSED_COLS * TRANSPOSED_COLS));
        tiling.cols = kops_min(tiling.cols, room / rows);
    }
    tiling.cols = kops_min(tiling.cols, room);
    tiling.rows = height == 1 ? 1 : kops_min(height, room / tiling.cols);
    /* A column of splats passes through a buffer too. */
    tiling.rows = kops_min(tiling.rows, KOPS_TILE_BYTES / (int64_t)sizeof(kops_value));
    /* Flat tiles that hold whole vectors keep the next tile aligned. */
    if (tiling.flat && tiling.rows < height && tiling.rows > KOPS_CACHE_LINE)
        tiling.rows -= tiling.rows % KOPS_CACHE_LINE;
    return tiling;
}

static void run_kernel(const kops_map *map, const kops_map_tile *tile, int inputs) {
    kops_map_args args = {.out = tile->out,
                          .rows = tile->rows,
                          .cols = tile->cols,
                          .parameter = map->parameter,
                          .stream = tile->stream};
    for (int i = 0; i < inputs; i++) args.in[i] = tile->in[i];
    map->kernel(&args);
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

/* Bytes that the call touches, counting once what is broadcast, or seen in several views. */
static int64_t traffic(const kops_plan *plan) {
    int64_t total = 0;
    for (int i = 0; i < plan->count; i++) {
        int64_t bytes = kops_size(plan->operands[i].dtype);
        for (int axis = 0; axis < plan->ndim; axis++)
            if (plan->operands[i].stride[axis]) bytes = kops_mul_capped(bytes, plan->shape[axis]);
        if (!is_shifted_view(plan, i, bytes))
            total += kops_min(bytes, KOPS_LARGEST_SPAN / KOPS_MAX_OPERANDS);
    }
    return total;
}

kops_status kops_map_host(kops_call *call, const kops_map *map, const kops_tensor *out,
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

    map_job job = {.map = map, .isa = call->ctx->isa, .tiling = choose_tiling(&plan, map)};
    const int64_t bytes = traffic(&plan), tiles = kops_tile_count(&job.tiling, KOPS_EVERY_AXIS);
    job.stream = !in_place && kops_should_stream(call, bytes) &&
                 kops_is_direct(&job.tiling, &plan.operands[0], map->out);
    const int64_t effort = kops_mul_capped(kops_plan_extent(&plan, KOPS_EVERY_AXIS), map->cost);
    const int workers = kops_workers(call, tiles, kops_max(bytes, effort));
    job.from_memory = bytes > kops_own_cache(call->ctx->machine) / 2;
    job.worker_bytes = (int64_t)(count + 2) * KOPS_TILE_BYTES +
                       (map->worker ? kops_round_up(map->worker->bytes, KOPS_CACHE_LINE) : 0);
    KOPS_TRY(kops_scratch(call, workers * job.worker_bytes, &job.buffers));
    kops_parallel_for(call, workers, tiles, map_tiles, &job);
    return KOPS_OK;
}
