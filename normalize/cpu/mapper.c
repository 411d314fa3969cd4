/* Feeds a sample's tiles, and the coefficients of their statistics, to the map kernels. */
#include "normalize/cpu/mapper.h"

#include "normalize/record.h"

enum {
    /* A tile that needs no buffer hides its bookkeeping. It still has to fit one, for the case that
     * its coefficients turn out to need care. */
    BUFFER_BYTES = 2 * KOPS_TILE_BYTES,
    /* Rows of up to this many columns run as one, if they have no gaps, so that they can stream. */
    WIDEST_FLAT = 1024,
    PLANE = KOPS_SWEEP_WIDTH + 2 * KOPS_SWEEP_LANES
};

typedef struct kops_mapper_memory {
    /* The index needs no buffer, so its place is the stage. */
    _Alignas(KOPS_CACHE_LINE) char buffers[KOPS_SAMPLE_OPERANDS][BUFFER_BYTES];
    kops_value planes[KOPS_PLANES * PLANE];
} kops_mapper_memory;

int64_t kops_mapper_bytes(void) {
    return sizeof(kops_mapper_memory);
}

/* ---- Cutting --------------------------------------------------------------------------------- */

/* Images and halves are common enough for a plain line to read them as they are. */
static kops_dtype stored_type(const kops_mapper *m) {
    const kops_normalization *task = m->tile.task;
    const kops_dtype in = task->in.samples->dtype;
    const bool as_it_is = in == KOPS_U8 || (kops_is_half(in) && in == task->out.samples->dtype);
    return as_it_is && task->work == KOPS_F32 ? in : task->work;
}

static kops_dtype result_type(kops_dtype stored) {
    return stored == KOPS_U8 ? KOPS_F32 : stored;
}

static bool is_direct(const kops_mapper *m) {
    const kops_tiling *tiling = &m->sweep.tiling;
    for (int i = KOPS_SAMPLE_MEAN; i < KOPS_SAMPLE_OPERANDS; i++)
        if (m->run.varies[i]) return false;
    return kops_is_direct(tiling, &m->plan.operands[KOPS_SAMPLE_IN], m->stored) &&
           kops_is_direct(tiling, &m->plan.operands[KOPS_SAMPLE_OUT], result_type(m->stored));
}

static void flatten(kops_mapper *m) {
    kops_tiling *tiling = &m->sweep.tiling;
    if (m->sweep.by_rows || tiling->flat || tiling->cols > WIDEST_FLAT) return;
    tiling->flat = true;
    tiling->flat = is_direct(m);
}

void kops_mapper_cut(kops_mapper *m, const kops_call *call, const kops_normalization *task,
                     int64_t sample) {
    kops_plan_sample(&m->plan, task, sample);
    m->isa = call->ctx->isa, m->index_origin = task->in.samples[sample].data;
    m->tile = (kops_mapped_tile){.task = task};
    m->stored = stored_type(m);
    m->run = (kops_statistic_run){.careful = call->ctx->math == KOPS_MATH_REPRODUCIBLE};
    bool *varies = m->run.varies;
    int64_t size = kops_size(task->work);
    for (int i = 0; i < m->plan.count; i++) {
        varies[i] = i <= KOPS_SAMPLE_OUT || kops_varies_within_group(&m->plan, i);
        size = kops_max(size, kops_size(m->plan.operands[i].dtype));
    }
    varies[KOPS_SAMPLE_WEIGHT] = varies[KOPS_SAMPLE_BIAS] |= varies[KOPS_SAMPLE_WEIGHT];

    kops_sweep_orient(&m->sweep, &m->plan);
    flatten(m);
    const int64_t room = (is_direct(m) ? BUFFER_BYTES : KOPS_TILE_BYTES) / size;
    kops_sweep_size(&m->sweep, room, room);
    m->tiles = m->sweep.groups * m->sweep.steps;
}

/* ---- Coefficients ---------------------------------------------------------------------------- */

/* The planes are packed to this sample's width, so that they share few cache sets. */
static void lay_out_planes(kops_mapper *m) {
    const int64_t width = m->sweep.width;
    m->tile.by_rows = m->sweep.by_rows;
    m->tile.period = width < KOPS_SWEEP_LANES ? kops_round_up(KOPS_SWEEP_LANES, width) : width;
    const int64_t length = kops_round_up(m->tile.period + KOPS_SWEEP_LANES, KOPS_SWEEP_LANES);
    for (int i = 0; i < KOPS_PLANES; i++)
        m->tile.planes[i] = (char *)m->memory->planes + i * length * kops_size(m->tile.task->work);
}

/* Flat rows meet the same coefficients again and again. */
static void repeat(const kops_mapper *m, char *plane) {
    const int64_t size = kops_size(m->tile.task->work);
    const int64_t end = (m->tile.period + KOPS_SWEEP_LANES) * size;
    for (int64_t done = m->run.count * size; done < end; done *= 2)
        memcpy(plane + done, plane, (size_t)kops_min(done, end - done));
}

/* An operand that is constant for each statistic takes its values to its port's buffer. */
static void read_given(kops_mapper *m, const kops_cursor *at, int operand, bool present) {
    if (!present || m->run.varies[operand]) return;
    const kops_port *port = &m->ports[operand];
    kops_transfer(m->isa, port->dtype, (kops_block){port->buffer, 0, kops_size(port->dtype)},
                  port->operand->dtype, kops_group_block(&m->sweep, at, port->operand), 1,
                  m->run.count, port->stage);
    m->run.given[operand] = port->buffer;
}

static void prepare_group(kops_mapper *m, const kops_cursor *at, const kops_record *records) {
    const kops_normalization *task = m->tile.task;
    const kops_block index = kops_group_block(&m->sweep, at, &m->plan.operands[KOPS_SAMPLE_INDEX]);
    m->run.count = kops_group_size(&m->sweep, at);
    m->run.records = records ? records + (index.data - m->index_origin) : NULL;
    m->run.step = index.col_stride;
    read_given(m, at, KOPS_SAMPLE_MEAN, task->mean.count);
    read_given(m, at, KOPS_SAMPLE_SPREAD, task->spread.count);
    read_given(m, at, KOPS_SAMPLE_WEIGHT, task->weight);
    read_given(m, at, KOPS_SAMPLE_BIAS, task->bias);
    kops_norm_map_kernels_for(m->isa)->prepare(&m->tile, &m->run);

    const int planes = m->tile.form == KOPS_MAP_CAREFUL ? KOPS_PLANES : KOPS_PLANE_SCALE;
    for (int i = 0; i < planes && !m->sweep.by_rows && m->sweep.tiling.flat; i++)
        repeat(m, m->tile.planes[i]);

    kops_port *in = &m->ports[KOPS_SAMPLE_IN], *out = &m->ports[KOPS_SAMPLE_OUT];
    m->tile.stored = m->tile.form == KOPS_MAP_LINE ? m->stored : task->work;
    in->dtype = m->tile.stored, in->held = NULL, out->dtype = result_type(m->tile.stored);
    m->tile.stream = m->stream && kops_is_direct(&m->sweep.tiling, out->operand, out->dtype);
}

/* ---- Mapping --------------------------------------------------------------------------------- */

static void open_ports(kops_mapper *m) {
    const kops_normalization *task = m->tile.task;
    /* Where one of weight and bias varies, the other is read as an array too. */
    for (int i = KOPS_SAMPLE_WEIGHT; i < m->plan.count; i++) {
        if (i == KOPS_SAMPLE_WEIGHT ? task->weight : task->bias) continue;
        m->plan.operands[i].data = (char *)(i == KOPS_SAMPLE_WEIGHT ? &task->scale : &task->shift);
        m->plan.operands[i].dtype = KOPS_F64;
    }
    for (int i = 0; i < m->plan.count; i++)
        m->ports[i] = (kops_port){.tiling = &m->sweep.tiling,
                                  .operand = &m->plan.operands[i],
                                  .isa = m->isa,
                                  .dtype = task->work,
                                  .buffer = m->memory->buffers[i],
                                  .stage = m->memory->buffers[KOPS_SAMPLE_INDEX]};
}

static void map_tile(kops_mapper *m, const kops_cursor *at) {
    kops_mapped_tile *t = &m->tile;
    for (int i = 0; i < m->plan.count; i++)
        if (m->run.varies[i])
            t->panels[i] = i == KOPS_SAMPLE_OUT ? kops_port_target(&m->ports[i], at)
                                                : kops_port_read(&m->ports[i], at);
    t->rows = kops_run_count(&m->sweep.tiling, at), t->cols = kops_run_length(&m->sweep.tiling, at);
    kops_norm_map_kernels_for(m->isa)->map[t->stored](t);
    kops_port_commit(&m->ports[KOPS_SAMPLE_OUT], at, t->panels[KOPS_SAMPLE_OUT]);
}

void kops_mapper_run(kops_mapper *m, const kops_record *records, bool stream, char *memory,
                     int64_t begin, int64_t end) {
    const kops_sweep *sweep = &m->sweep;
    m->memory = (kops_mapper_memory *)memory, m->stream = stream;
    lay_out_planes(m);
    open_ports(m);
    kops_cursor at = {0};
    kops_cursor_seek(&at, &sweep->tiling, sweep->kept, begin / sweep->steps);
    for (int64_t tile = begin, step = begin % sweep->steps; tile < end; step = 0) {
        kops_cursor_seek(&at, &sweep->tiling, ~sweep->kept, step);
        prepare_group(m, &at, records);
        for (; step < sweep->steps && tile < end; step++, tile++) {
            map_tile(m, &at);
            kops_cursor_next(&at, &sweep->tiling, ~sweep->kept);
        }
        kops_cursor_next(&at, &sweep->tiling, sweep->kept);
    }
}
