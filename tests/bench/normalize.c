/* Problems for kops_normalize. A row's shape is the number of samples, their mean length, and the
 * number of channels or bands that each have their own statistics. */
#include "families.h"
#include "peers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static bench_truth true_result(const bench_problem *p, int64_t index) {
    const ragged_batch *batch = p->extra;
    const kops_tensor *in = batch->in.samples;
    for (; index >= bench_count(in); in++) index -= bench_count(in);
    const int64_t kept = batch->axis ? index / in->shape[1] : index % in->shape[1];
    const bench_moments *m = &batch->moments[(in - batch->in.samples) * p->row->shape[2] + kept];
    return (bench_truth){(bench_load(in, index) - m->mean) / m->stddev, m->reach / m->stddev};
}

static bench_moments find_moments(const ragged_batch *batch, int64_t sample, int64_t kept) {
    const kops_tensor x = kops_select(batch->in.samples[sample], 1 - batch->axis, kept);
    const int64_t n = x.shape[0];
    double sum = 0, squares = 0, reach = 0;
    for (int64_t i = 0; i < n; i++) sum += bench_load(&x, i * x.stride[0]);
    const double mean = batch->mean.data ? bench_load(&batch->mean, kept) : sum / (double)n;
    for (int64_t i = 0; i < n; i++) {
        const double distance = fabs(bench_load(&x, i * x.stride[0]) - mean);
        squares += distance * distance;
        if (distance > reach) reach = distance;
    }
    const double stddev = sqrt(squares / (double)n);
    return (bench_moments){mean, batch->mean.data ? bench_load(&batch->stddev, kept) : stddev,
                           reach};
}

static void run(void *state) {
    const bench_problem *p = state;
    const ragged_batch *batch = p->extra;
    bench_must(kops_normalize(p->ctx, batch->placed.out, batch->placed.in, KOPS_AXIS(batch->axis),
                              1, 0, &batch->placed.options));
}

/* Cuts a vector into samples of the given lengths. */
static kops_batch cut(const bench_problem *p, kops_tensor whole, const int64_t *lengths) {
    const int64_t count = p->row->shape[0], kept = p->row->shape[2];
    kops_tensor *samples = bench_alloc(count * (int64_t)sizeof *samples);
    for (int64_t i = 0, at = 0; i < count; at += lengths[i++] * kept)
        samples[i] = kops_reshape(kops_slice(whole, 0, at, lengths[i] * kept, 1), 2,
                                  p->row->variant & BY_BAND ? SHAPE(kept, lengths[i])
                                                            : SHAPE(lengths[i], kept));
    return (kops_batch){samples, count};
}

/* Each of these writes oneDNN's steps for one sample, and returns how many. */
typedef int recipe_fn(const bench_problem *p, kops_tensor out, kops_tensor in, bench_step *steps);
enum { MOST_STEPS = 3 };

static int by_layer_norm(const bench_problem *p, kops_tensor out, kops_tensor in,
                         bench_step *steps) {
    if (p->row->variant & BY_BAND) {
        steps[0] = (bench_step){STEP_LAYER_NORM, out, in, .axes = 1 << 1};
        return 1;
    }
    const kops_tensor planes = kops_matrix(p->b.data, KOPS_F32, in.shape[1], in.shape[0]);
    steps[0] = (bench_step){STEP_COPY, planes, .a = kops_transpose(in, 0, 1)};
    steps[1] = (bench_step){STEP_LAYER_NORM, planes, planes, .axes = 1 << 1};
    steps[2] = (bench_step){STEP_COPY, kops_transpose(out, 0, 1), .a = planes};
    return 3;
}

static int by_batch_norm(const bench_problem *p, kops_tensor out, kops_tensor in,
                         bench_step *steps) {
    (void)p;
    steps[0] = (bench_step){STEP_COPY, out, .a = in};
    steps[1] = (bench_step){STEP_BATCH_NORM, out, .a = out};
    return 2;
}

static int by_arithmetic(const bench_problem *p, kops_tensor out, kops_tensor in,
                         bench_step *steps) {
    const ragged_batch *batch = p->extra;
    const kops_tensor scale = bench_convert(batch->stddev, KOPS_F32);
    float *values = scale.data;
    for (int64_t i = 0; i < bench_count(&scale); i++) values[i] = 1 / values[i];
    steps[0] = (bench_step){STEP_ADD, out, in, batch->mean, .alpha = -1};
    steps[1] = (bench_step){STEP_MUL, out, out, .b = scale};
    return 2;
}

static void offer(bench_problem *p, recipe_fn *recipe) {
    const ragged_batch *batch = p->extra;
    bench_step *steps = bench_alloc(MOST_STEPS * batch->in.count * (int64_t)sizeof *steps);
    int count = 0;
    for (int64_t i = 0; i < batch->in.count; i++)
        count += recipe(p, batch->out.samples[i], batch->in.samples[i], steps + count);
    bench_offer_steps(p, steps, count);
}

static kops_batch place(kops_batch batch) {
    kops_tensor *samples = bench_alloc(batch.count * (int64_t)sizeof *samples);
    for (int64_t i = 0; i < batch.count; i++) samples[i] = bench_place(batch.samples[i]);
    return (kops_batch){samples, batch.count};
}

static void make_batch(bench_problem *p, ragged_batch *batch) {
    const int64_t count = p->row->shape[0], length = p->row->shape[1], kept = p->row->shape[2];
    int64_t *lengths = bench_alloc(count * (int64_t)sizeof *lengths), total = 0;
    for (int64_t i = 0; i < count; i++) total += lengths[i] = length / 2 + lrand48() % length;
    p->a = bench_random(p->row->dtype, SHAPE(total * kept), 0, 255);
    p->b = bench_tensor(KOPS_F32, SHAPE(2 * length * kept)); /* oneDNN's room for one sample */
    p->out = bench_tensor(KOPS_F32, SHAPE(total * kept));
    batch->in = cut(p, p->a, lengths);
    batch->out = cut(p, p->out, lengths);
    batch->placed.in = place(batch->in);
    batch->placed.out = place(batch->out);
    batch->axis = p->row->variant & BY_BAND ? 1 : 0;
    if (p->row->variant & GIVEN) {
        batch->mean = bench_random(KOPS_F32, SHAPE(1, kept), 100, 130);
        batch->stddev = bench_random(KOPS_F32, SHAPE(1, kept), 50, 60);
        batch->placed.options.mean = place((kops_batch){&batch->mean, 1});
        batch->placed.options.stddev = place((kops_batch){&batch->stddev, 1});
    }
    batch->moments = bench_alloc(count * kept * (int64_t)sizeof *batch->moments);
    for (int64_t i = 0; i < count * kept; i++)
        batch->moments[i] = find_moments(batch, i / kept, i % kept);
}

void prepare_ragged(bench_problem *p) {
    p->extra = bench_alloc(sizeof(ragged_batch));
    make_batch(p, p->extra);
    p->truth = true_result;
    p->bound = 16 * FLT_EPSILON;
    p->bytes_read = bench_bytes(&p->a);
    bench_enter(p, KOPS, run, p);
    offer(p, p->row->variant & GIVEN ? by_arithmetic : by_layer_norm);
    if (!p->row->variant) offer(p, by_batch_norm);
}
