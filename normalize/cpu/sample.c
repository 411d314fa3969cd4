/* Feeds a sample's tiles and coefficients to the kernels. */
#include "normalize/cpu/sample.h"

enum {
    /* Columns that still read whole cache lines well when a group is narrowed to fit L2. */
    NARROWEST_GROUP = 64,
    /* A tile that needs no buffer hides its bookkeeping, and is in L2 for its second pass. */
    DIRECT_BYTES = 64 << 10,
    COEFFICIENTS = KOPS_SWEEP_WIDTH + KOPS_SWEEP_LANES
};

typedef struct kops_sample_memory {
    _Alignas(KOPS_CACHE_LINE) char buffers[KOPS_SAMPLE_INDEX][KOPS_TILE_BYTES],
        stage[KOPS_TILE_BYTES];
    kops_value coefficients[5 * COEFFICIENTS], given[KOPS_SWEEP_WIDTH];
    double totals[4 * KOPS_SWEEP_WIDTH];
    kops_statistic statistics[KOPS_SWEEP_WIDTH];
    kops_deviations measured[KOPS_SWEEP_WIDTH];
} kops_sample_memory;

int64_t kops_sample_memory_bytes(void) {
    return sizeof(kops_sample_memory);
}

/* Images are common enough for kernels to read their bytes as they are. */
static kops_dtype input_type(const kops_normalization *task) {
    return task->in.samples->dtype == KOPS_U8 && task->work == KOPS_F32 ? KOPS_U8 : task->work;
}

static bool needs_no_buffer(const kops_sweep *sweep, const kops_normalization *task) {
    const kops_plan *plan = sweep->tiling.plan;
    return kops_is_direct(&sweep->tiling, &plan->operands[KOPS_SAMPLE_IN], input_type(task)) &&
           kops_is_direct(&sweep->tiling, &plan->operands[KOPS_SAMPLE_OUT], task->work) &&
           !kops_varies_within_group(plan, KOPS_SAMPLE_MEAN) &&
           !kops_varies_within_group(plan, KOPS_SAMPLE_SPREAD);
}

bool kops_sample_cut(kops_plan *plan, kops_sweep *sweep, const kops_normalization *task,
                     int64_t index) {
    kops_plan_sample(plan, task, index);
    int64_t size = kops_size(task->work);
    for (int i = 0; i < KOPS_SAMPLE_INDEX; i++)
        if (i <= KOPS_SAMPLE_OUT || kops_varies_within_group(plan, i))
            size = kops_max(size, kops_size(plan->operands[i].dtype));
    const int64_t local_width = KOPS_LOCAL_ELEMENTS / kops_plan_extent(plan, plan->reduced);

    kops_sweep_orient(sweep, plan);
    const int64_t room = (needs_no_buffer(sweep, task) ? DIRECT_BYTES : KOPS_TILE_BYTES) / size;
    const bool narrow =
        !sweep->by_rows && local_width >= NARROWEST_GROUP && kops_computes_statistics(task);
    kops_sweep_size(sweep, room, narrow ? local_width : room);
    return sweep->width <= local_width * sweep->fold;
}

void kops_sample_init(kops_sample *s, const kops_normalization *task, kops_isa isa, void *memory,
                      bool stream) {
    s->task = task, s->isa = isa, s->memory = memory;
    s->statistics = s->memory->statistics, s->measured = s->memory->measured;
    s->stream = stream;
}

void kops_sample_open(kops_sample *s, int64_t index) {
    kops_sample_cut(&s->plan, &s->sweep, s->task, index);
    for (int i = 0; i < KOPS_SAMPLE_INDEX; i++)
        s->ports[i] =
            (kops_port){.tiling = &s->sweep.tiling,
                        .operand = &s->plan.operands[i],
                        .isa = s->isa,
                        .dtype = i == KOPS_SAMPLE_IN ? input_type(s->task) : s->task->work,
                        .buffer = s->memory->buffers[i],
                        .stage = s->memory->stage};
    s->mean_varies = kops_varies_within_group(&s->plan, KOPS_SAMPLE_MEAN);
    s->spread_varies = kops_varies_within_group(&s->plan, KOPS_SAMPLE_SPREAD);
    s->index_origin = s->task->in.samples[index].data;

    /* The arrays are packed to this sample's width, so that they share few cache sets. */
    const int64_t width = s->sweep.width;
    const int64_t period =
        width < KOPS_SWEEP_LANES ? kops_round_up(KOPS_SWEEP_LANES, width) : width;
    const int64_t bytes =
        kops_round_up(period + KOPS_SWEEP_LANES, KOPS_SWEEP_LANES) * kops_size(s->task->work);
    char *first = (char *)s->memory->coefficients;
    s->args = (kops_normalize_args){
        .task = s->task,
        .by_rows = s->sweep.by_rows,
        .period = period,
        .bytes = input_type(s->task) == KOPS_U8,
        .pivot = first,
        .scale = first + bytes,
        .offset = first + 2 * bytes,
        .factor = first + 3 * bytes,
        .boost = first + 4 * bytes,
        .stream = s->stream && kops_is_direct(&s->sweep.tiling, &s->plan.operands[KOPS_SAMPLE_OUT],
                                              s->task->work),
        .sums = kops_totals_at(s->memory->totals, width, 0),
        .squares = kops_totals_at(s->memory->totals, width, 1)};
}

void kops_sample_seek(kops_sample *s, int64_t group) {
    s->at = (kops_cursor){0};
    kops_cursor_seek(&s->at, &s->sweep.tiling, s->sweep.kept, group);
    s->size = kops_group_size(&s->sweep, &s->at);
    for (int64_t i = 0; i < s->size; i++) s->statistics[i] = (kops_statistic){.scale = 1};
}

void kops_sample_numbering(const kops_sample *s, int64_t *first, int64_t *stride) {
    const kops_block index =
        kops_group_block(&s->sweep, &s->at, &s->plan.operands[KOPS_SAMPLE_INDEX]);
    *first = index.data - s->index_origin;
    *stride = index.col_stride;
}

static double get(kops_dtype type, const void *array, int64_t i) {
    if (type == KOPS_U8) return ((const uint8_t *)array)[i];
    return type == KOPS_F32 ? (double)((const float *)array)[i] : ((const double *)array)[i];
}

static void put(kops_dtype work, void *array, int64_t i, double x) {
    if (work == KOPS_F32)
        ((float *)array)[i] = (float)x;
    else
        ((double *)array)[i] = x;
}

/* The group's values of a given statistic, in the compute type. */
static const void *read_given(kops_sample *s, int index) {
    const kops_operand *operand = &s->plan.operands[index];
    const kops_block values = {(char *)s->memory->given, 0, kops_size(s->task->work)};
    kops_transfer(s->isa, s->task->work, values, operand->dtype,
                  kops_group_block(&s->sweep, &s->at, operand), 1, s->size, s->memory->stage);
    return values.data;
}

static void read_given_mean(kops_sample *s) {
    if (!s->task->mean.count || s->mean_varies) return;
    const void *means = read_given(s, KOPS_SAMPLE_MEAN);
    for (int64_t i = 0; i < s->size; i++) s->statistics[i].pivot = get(s->task->work, means, i);
}

/* Folded columns meet the same coefficients again and again along a row. */
static void repeat(const kops_sample *s, char *array) {
    if (s->sweep.by_rows || !s->sweep.tiling.flat) return;
    const int64_t size = kops_size(s->task->work), end = (s->args.period + KOPS_SWEEP_LANES) * size;
    for (int64_t done = s->size * size; done < end; done *= 2)
        memcpy(array + done, array, (size_t)kops_min(done, end - done));
}

static kops_panel read_if(kops_sample *s, bool wanted, int operand) {
    return wanted ? kops_port_read(&s->ports[operand], &s->at) : (kops_panel){0};
}

static void measure_tile(kops_sample *s) {
    const kops_dtype work = s->task->work;
    const kops_sweep_shape shape = kops_sweep_shape_at(&s->sweep, &s->at);
    const kops_panel in = read_if(s, true, KOPS_SAMPLE_IN),
                     mean = read_if(s, s->mean_varies, KOPS_SAMPLE_MEAN);
    for (int rest = 0; rest <= (shape.rest > 0); rest++) {
        s->args.in = kops_sweep_panel(&s->sweep, in, input_type(s->task), rest ? shape.rows : 0);
        s->args.mean = kops_sweep_panel(&s->sweep, mean, work, rest ? shape.rows : 0);
        s->args.rows = rest ? 1 : shape.rows;
        s->args.cols = rest ? shape.rest : shape.cols;
        kops_normalize_kernels_for(s->isa)->of[work].measure(&s->args);
    }
}

static void finish_totals(const kops_sample *s, kops_totals totals) {
    const kops_sum_kernels_of_type *kernels = &kops_sum_kernels_for(s->isa)->of[s->task->work];
    kops_totals_unfold(kernels, totals, &s->sweep);
    kernels->finish(totals, s->size, 1);
}

void kops_sample_measure(kops_sample *s, int64_t begin, int64_t end) {
    const kops_dtype work = s->task->work;
    const kops_sweep *sweep = &s->sweep;
    read_given_mean(s);
    s->args.careful = s->mean_varies;
    for (int64_t i = 0; i < s->size; i++) {
        put(work, s->args.pivot, i, s->statistics[i].pivot);
        put(work, s->args.scale, i, s->statistics[i].scale);
        s->args.careful |= s->statistics[i].scale != 1;
    }
    repeat(s, s->args.pivot);
    if (s->args.careful) repeat(s, s->args.scale);
    kops_totals_clear(work, s->args.sums, sweep->width);
    kops_totals_clear(work, s->args.squares, sweep->width);

    int64_t count = 0;
    kops_cursor_seek(&s->at, &sweep->tiling, ~sweep->kept, begin);
    for (int64_t step = begin; step < end;
         step++, kops_cursor_next(&s->at, &sweep->tiling, ~sweep->kept)) {
        measure_tile(s);
        count += sweep->by_rows ? kops_run_length(&sweep->tiling, &s->at) : s->at.rows;
    }
    finish_totals(s, s->args.sums);
    finish_totals(s, s->args.squares);
    for (int64_t i = 0; i < s->size; i++)
        s->measured[i] =
            (kops_deviations){(double)count, s->args.sums.high[i], s->args.squares.high[i]};
}

/* A few elements from across one tile usually give a pivot that is near enough to the mean. */
static void guess_pivots(kops_sample *s) {
    enum { PICKS = 4 };
    const kops_sweep *sweep = &s->sweep;
    const kops_dtype type = input_type(s->task);
    kops_cursor_seek(&s->at, &sweep->tiling, ~sweep->kept, sweep->steps / 2);
    kops_panel in = read_if(s, true, KOPS_SAMPLE_IN);
    if (sweep->tiling.flat) in.pitch = s->at.cols * kops_size(type);
    const int64_t depth = sweep->by_rows ? kops_run_length(&sweep->tiling, &s->at) : s->at.rows;
    const int64_t along = sweep->by_rows ? kops_size(type) : in.pitch;
    const int64_t across = sweep->by_rows ? in.pitch : kops_size(type);
    for (int64_t i = 0; i < s->size; i++) {
        double sum = 0;
        for (int64_t pick = 0; pick < PICKS; pick++)
            sum += get(type, in.data + i * across + depth * pick / PICKS * along, 0);
        kops_recenter(s->task->work, &s->statistics[i], (kops_deviations){PICKS, sum, 0});
    }
}

void kops_sample_settle(kops_sample *s) {
    const kops_dtype work = s->task->work;
    const bool mean_given = s->task->mean.count;
    /* One tile's mean is usually pivot enough, and spares the group a second pass. */
    if (s->sweep.steps > 1 && !mean_given) {
        kops_sample_measure(s, s->sweep.steps / 2 - 1, s->sweep.steps / 2);
        for (int64_t i = 0; i < s->size; i++)
            kops_recenter(work, &s->statistics[i], s->measured[i]);
    } else if (!mean_given)
        guess_pivots(s);
    bool settled = false;
    for (int round = 0; round < KOPS_MOST_ROUNDS && !settled; round++) {
        kops_sample_measure(s, 0, s->sweep.steps);
        settled = true;
        for (int64_t i = 0; i < s->size; i++)
            settled &= kops_settle(work, mean_given, &s->statistics[i], s->measured[i]);
    }
}

static kops_coefficients coefficients_of(const kops_sample *s, const void *given_spreads,
                                         int64_t i) {
    return kops_coefficients_of(s->task, &s->statistics[i], s->spread_varies,
                                given_spreads ? get(s->task->work, given_spreads, i) : 0);
}

static void set_coefficients(kops_sample *s) {
    const kops_dtype work = s->task->work;
    kops_normalize_args *args = &s->args;
    read_given_mean(s);
    const void *spreads =
        s->task->spread.count && !s->spread_varies ? read_given(s, KOPS_SAMPLE_SPREAD) : NULL;
    args->careful = s->mean_varies || s->spread_varies;
    for (int64_t i = 0; i < s->size; i++) {
        const kops_coefficients c = coefficients_of(s, spreads, i);
        put(work, args->pivot, i, c.pivot), put(work, args->scale, i, c.scale);
        put(work, args->offset, i, c.offset), put(work, args->factor, i, c.factor);
        put(work, args->boost, i, c.boost);
        args->careful |= !kops_can_fold(s->task, c);
    }
    for (int64_t i = 0; i < s->size && !args->careful; i++) {
        const kops_line line =
            kops_fold(s->task, get(work, args->offset, i), get(work, args->factor, i));
        put(work, args->factor, i, line.gain), put(work, args->offset, i, line.bias);
    }
    repeat(s, args->pivot), repeat(s, args->offset), repeat(s, args->factor);
    if (args->careful) repeat(s, args->scale), repeat(s, args->boost);
}

void kops_sample_apply(kops_sample *s, int64_t begin, int64_t end) {
    const kops_tiling *tiling = &s->sweep.tiling;
    kops_normalize_args *args = &s->args;
    set_coefficients(s);
    kops_cursor_seek(&s->at, tiling, ~s->sweep.kept, begin);
    for (int64_t step = begin; step < end;
         step++, kops_cursor_next(&s->at, tiling, ~s->sweep.kept)) {
        args->in = read_if(s, true, KOPS_SAMPLE_IN);
        args->mean = read_if(s, s->mean_varies, KOPS_SAMPLE_MEAN);
        args->spread = read_if(s, s->spread_varies, KOPS_SAMPLE_SPREAD);
        args->out = kops_port_target(&s->ports[KOPS_SAMPLE_OUT], &s->at);
        args->rows = kops_run_count(tiling, &s->at);
        args->cols = kops_run_length(tiling, &s->at);
        kops_normalize_kernels_for(s->isa)->of[s->task->work].apply(args);
        kops_port_commit(&s->ports[KOPS_SAMPLE_OUT], &s->at, args->out);
    }
}
