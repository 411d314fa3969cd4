/* Cuts a ragged batch into tiles of about equal size, and launches the passes over them. Only the
 * plans and the GPU's size have a say, so results are the same from run to run. */
#include "cuda/launch.h"
#include "normalize/cuda/ways.h"
#include "tile/kernels.h"

#include <string.h>

enum {
    /* Elements for each thread. Fewer do not pay for a tile's barriers and coefficients. */
    USUAL_SHARE = 32,
    /* Statistics with more than this are cut into chunks. It grows with the batch, up to what is
     * still in L2 when it is mapped, while each resident block has WAVES tiles. */
    LEAST_LIMIT = 64,
    WAVES = 8,
    /* Neighbouring elements of a row that threads read together: whole sectors of memory. */
    SHORTEST_RUN = 16,
    /* A partial should stand for this many elements, so shallower samples of a pool share one. */
    PARTIAL_DEPTH = 32
};

typedef struct table {
    const kops_call *call;
    kops_normalize_arguments *p;
    kops_kernel *kernels[KOPS_PASSES]; /* those for packs may be NULL */
    int threads;
    int64_t limit;

    kops_gpu_sample *samples;
    kops_inner_axis *axes;
    int64_t axis_count, partials, tiles[KOPS_PASSES];
    kops_gpu_sample *leader; /* a shallow sample that takes followers, or NULL */
    int64_t leader_depth;    /* with theirs */
} table;

/* ---- Describing a sample --------------------------------------------------------------------- */

/* Puts the kept axes in the order and direction that number the statistics. */
static int list_kept_axes(kops_plan *plan, int *list) {
    const int64_t *index = plan->operands[KOPS_SAMPLE_INDEX].stride;
    int count = 0;
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (!index[axis]) continue;
        for (int i = 0; i < KOPS_SAMPLE_ARRAYS && index[axis] < 0; i++) {
            kops_operand *x = &plan->operands[i];
            x->data += x->stride[axis] * (plan->shape[axis] - 1);
            x->stride[axis] = -x->stride[axis];
        }
        int place = count++;
        for (; place && kops_abs(index[list[place - 1]]) > kops_abs(index[axis]); place--)
            list[place] = list[place - 1];
        list[place] = axis;
    }
    return count;
}

static int list_reduced_axes(const kops_plan *plan, int *list) {
    int count = 0;
    for (int axis = 0; axis < plan->ndim; axis++)
        if (kops_plan_reduces(plan, axis) && plan->shape[axis] > 1) list[count++] = axis;
    return count;
}

/* Gives the number of inner axes. */
static uint8_t describe_side(table *t, kops_side *side, const kops_plan *plan, const int *list,
                             int count) {
    side->count = 1;
    for (int k = 0; k < count; k++) {
        int64_t *stride = side->stride;
        if (k < count - 1) {
            kops_inner_axis *inner = &t->axes[t->axis_count++];
            inner->extent = kops_divisor_of(plan->shape[list[k]], true);
            stride = inner->stride;
        }
        for (int i = 0; i < KOPS_SAMPLE_ARRAYS; i++) stride[i] = plan->operands[i].stride[list[k]];
        side->count *= plan->shape[list[k]];
    }
    return (uint8_t)kops_max(count - 1, 0);
}

static void describe(table *t, kops_gpu_sample *s, int64_t index) {
    const kops_normalization *task = &t->p->task;
    kops_plan plan;
    kops_plan_sample(&plan, task, index);
    *s = (kops_gpu_sample){.first_partial = -1,
                           .first_axis = t->axis_count,
                           .by_rows = kops_plan_reduces(&plan, 0),
                           .mean_varies = kops_varies_within_group(&plan, KOPS_SAMPLE_MEAN),
                           .spread_varies = kops_varies_within_group(&plan, KOPS_SAMPLE_SPREAD)};
    int list[KOPS_PLAN_AXES];
    s->kept_axes = describe_side(t, &s->kept, &plan, list, list_kept_axes(&plan, list));
    s->reduced_axes = describe_side(t, &s->reduced, &plan, list, list_reduced_axes(&plan, list));

    const kops_batch batches[] = {task->in, task->out, task->mean, task->spread};
    for (int i = 0; i < KOPS_SAMPLE_ARRAYS; i++) {
        const kops_tensor *x = kops_batch_item(batches[i], index);
        if (x && kops_is_scalar(x))
            kops_convert(t->call->ctx->isa, task->work, &s->x[i].value, x->dtype, x->data, 1);
        else if (x)
            s->x[i].data = plan.operands[i].data, s->dtype[i] = (uint8_t)x->dtype;
    }
}

/* ---- Sharing it among threads ---------------------------------------------------------------- */

/* The extent of the first kept axis. */
static int64_t channels_of(const table *t, const kops_gpu_sample *s) {
    return s->kept_axes ? (int64_t)t->axes[s->first_axis].extent.value : s->kept.count;
}

/* Whether the input and the output both move by this many elements. */
static bool steps_by(const kops_gpu_sample *s, const int64_t *stride, int64_t elements) {
    for (int i = KOPS_SAMPLE_IN; i <= KOPS_SAMPLE_OUT; i++)
        if (stride[i] != elements * kops_size((kops_dtype)s->dtype[i])) return false;
    return true;
}

/* Packs need gapless runs: a row of one statistic, or a few interleaved channels. */
static bool has_packs(const table *t, const kops_gpu_sample *s) {
    if (!t->kernels[KOPS_MAP_PACKS] || s->mean_varies || s->spread_varies || s->reduced_axes)
        return false;
    if (s->by_rows) return steps_by(s, s->reduced.stride, 1);
    const int64_t channels = channels_of(t, s);
    /* A tile is only one such run, so many short ones would leave most threads idle. */
    if (s->kept_axes && channels * s->reduced.count < (int64_t)t->threads * KOPS_TILE_LANES)
        return false;
    return channels <= t->threads && steps_by(s, s->reduced.stride, channels) &&
           steps_by(s, s->kept_axes ? t->axes[s->first_axis].stride : s->kept.stride, 1);
}

/* A whole number of pixels lies between a thread's packs, so that each lane keeps its channel. */
static void share_channels(const table *t, kops_gpu_sample *s) {
    const int channels = (int)channels_of(t, s);
    const int period = channels / (int)kops_min(channels & -channels, KOPS_TILE_LANES);
    s->width = (uint8_t)channels;
    s->sharers = (uint8_t)(t->threads / period * period);
}

static void share_statistics(const table *t, kops_gpu_sample *s, int lanes) {
    const int64_t depth = s->reduced.count, statistics = s->kept.count;
    const int64_t least = s->by_rows ? kops_max(kops_min(depth, SHORTEST_RUN) / lanes, 1) : 1;
    const int64_t most = t->threads / (s->by_rows ? 1 : kops_min(channels_of(t, s), KOPS_WARP));
    const int64_t sharers = kops_clamp(kops_ceil_div(depth, USUAL_SHARE), least, most);
    int64_t width = kops_min(t->threads / sharers, statistics);
    /* Rows, unlike columns, lose nothing by being dealt evenly among the tiles. */
    if (s->by_rows) width = (statistics - 1) / ((statistics - 1) / width + 1) + 1;
    s->width = (uint8_t)width;
    s->sharers = (uint8_t)kops_min(t->threads / width, depth);
}

static bool is_shallow(const table *t, const kops_gpu_sample *s) {
    return t->p->task.pool && s->reduced.count < PARTIAL_DEPTH;
}

/* Has the last shallow sample's tiles measure this one too, if their partials need the depth. */
static bool follow(table *t, kops_gpu_sample *s) {
    const bool follows = is_shallow(t, s) && t->leader && t->leader_depth < PARTIAL_DEPTH;
    if (follows) {
        t->leader->followers++, t->leader_depth += s->reduced.count;
        s->first_partial = t->leader->first_partial;
    } else {
        t->leader = is_shallow(t, s) ? s : NULL, t->leader_depth = s->reduced.count;
    }
    return follows;
}

static int64_t merging_tiles(const table *t, const kops_gpu_sample *s, int64_t chunks) {
    return kops_ceil_div(s->kept.count, kops_merging_width(chunks, t->threads));
}

static void cut(table *t, kops_gpu_sample *s) {
    const kops_normalization *task = &t->p->task;
    const bool packs = !is_shallow(t, s) && has_packs(t, s);
    if (packs && !s->by_rows)
        share_channels(t, s);
    else
        share_statistics(t, s, packs ? KOPS_TILE_LANES : 1);
    const int64_t depth = s->reduced.count;
    s->chunk = kops_ceil_div(depth, kops_ceil_div(depth, t->limit * t->threads / s->width));
    const int64_t chunks = kops_ceil_div(depth, s->chunk);
    const int64_t tiles = kops_ceil_div(s->kept.count, s->width) * chunks;

    memcpy(s->first_tile, t->tiles, sizeof t->tiles);
    t->tiles[packs ? KOPS_MAP_PACKS : KOPS_MAP_ELEMENTS] += tiles;
    if (!kops_computes_statistics(task) || (chunks == 1 && !task->pool) || follow(t, s)) return;
    t->tiles[packs ? KOPS_MEASURE_PACKS : KOPS_MEASURE_ELEMENTS] += tiles;
    s->first_partial = t->partials;
    t->partials += s->kept.count * chunks;
    if (task->pool)
        t->p->pool_chunks += chunks;
    else
        t->tiles[KOPS_MERGE_PARTIALS] += merging_tiles(t, s, chunks);
}

/* ---- The batch ------------------------------------------------------------------------------- */

/* All passes must agree on the tiles, and so on the threads in a block. */
static kops_status choose_kernels(table *t) {
    const kops_normalization *task = &t->p->task;
    if (task->work == KOPS_F32 && task->out.samples->dtype == KOPS_F32)
        t->kernels[KOPS_MEASURE_PACKS] = t->kernels[KOPS_MAP_PACKS] =
            kops_normalize_packs_kernel(task->in.samples->dtype);
    t->kernels[KOPS_MEASURE_ELEMENTS] = t->kernels[KOPS_MAP_ELEMENTS] =
        kops_normalize_elements_kernel(task->work);
    t->kernels[KOPS_MERGE_PARTIALS] = kops_merge_partials_kernel();

    int64_t resident_threads = 1;
    t->threads = KOPS_TILE_THREADS;
    for (int pass = KOPS_MERGE_PARTIALS; pass < KOPS_PASSES; pass++) {
        if (!t->kernels[pass]) continue;
        kops_fit fit;
        KOPS_TRY(kops_fit_kernel(t->call, t->kernels[pass], &fit));
        t->threads = (int)kops_min(t->threads, fit.threads);
        resident_threads = kops_max(resident_threads, fit.blocks * fit.threads);
    }
    t->limit =
        kops_clamp(task->elements / (resident_threads * WAVES), LEAST_LIMIT, KOPS_MOST_SHARE);
    return KOPS_OK;
}

static kops_status fill_table(kops_call *call, table *t) {
    kops_normalize_arguments *p = t->p;
    const kops_batch in = p->task.in;
    const int64_t each = (int64_t)(sizeof *t->samples + (size_t)in.samples->ndim * sizeof *t->axes);
    KOPS_TRY(kops_scratch(call, kops_mul_capped(in.count, each), &t->samples));
    t->axes = (kops_inner_axis *)(t->samples + in.count);
    for (int64_t i = 0; i < in.count; i++) {
        if (!kops_footprint_of(&in.samples[i]).elements) continue;
        kops_gpu_sample *s = &t->samples[p->count++];
        describe(t, s, i);
        cut(t, s);
    }
    if (p->pool_chunks)
        t->tiles[KOPS_MERGE_PARTIALS] = merging_tiles(t, t->samples, p->pool_chunks);
    return KOPS_OK;
}

static kops_status send_table(kops_call *call, const table *t) {
    kops_normalize_arguments *p = t->p;
    const size_t sample_bytes = (size_t)p->count * sizeof *t->samples;
    const size_t axis_bytes = (size_t)t->axis_count * sizeof *t->axes;
    if (p->count <= KOPS_NEAR_SAMPLES && t->axis_count <= KOPS_NEAR_AXES) {
        memcpy(p->near_samples, t->samples, sample_bytes);
        memcpy(p->near_axes, t->axes, axis_bytes);
        return KOPS_OK;
    }
    memmove(t->samples + p->count, t->axes, axis_bytes); /* over the places of empty samples */
    KOPS_TRY(
        kops_gpu_table(call, t->samples, (int64_t)(sample_bytes + axis_bytes), &p->far_samples));
    p->far_axes = (const kops_inner_axis *)(p->far_samples + p->count);
    return KOPS_OK;
}

kops_status kops_normalize_ragged(kops_call *call, const kops_normalization *task) {
    kops_normalize_arguments p = {.task = *task};
    p.task.pool &= task->in.count > 1; /* a pool of one needs no partials */
    table t = {.call = call, .p = &p};
    KOPS_TRY(choose_kernels(&t));
    KOPS_TRY(fill_table(call, &t));
    KOPS_TRY(send_table(call, &t));
    if (t.partials)
        KOPS_TRY(
            kops_gpu_scratch(call, kops_mul_capped(t.partials, sizeof *p.partials), &p.partials));
    for (p.pass = 0; p.pass < KOPS_PASSES; p.pass++) {
        p.tiles = t.tiles[p.pass];
        if (p.tiles) KOPS_TRY(kops_launch(call, t.kernels[p.pass], p.tiles, t.threads, &p));
    }
    return KOPS_OK;
}
