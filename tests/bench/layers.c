/* Problems for the norms of a network's layers, and softmax. Each row of a matrix has its own
 * statistics; group norm takes batch x channels x pixels. */
#include "families.h"
#include "peers.h"

#include <math.h>

/* A capped row may have any number of channels. */
static int64_t groups(const bench_problem *p) {
    return p->row->shape[1] % 16 ? 1 : 16;
}

static int64_t sharing_statistics(const bench_problem *p) {
    const int64_t *shape = p->row->shape;
    return shape[2] ? shape[1] / groups(p) * shape[2] : shape[1];
}

static bench_truth true_norm(const bench_problem *p, int64_t index) {
    const int64_t n = sharing_statistics(p), first = index - index % n;
    double mean = 0, squares = 0, reach = 0;
    for (int64_t i = 0; p->row->prepare != prepare_rms_norm && i < n; i++)
        mean += bench_load(&p->a, first + i) / (double)n;
    for (int64_t i = 0; i < n; i++) {
        const double distance = fabs(bench_load(&p->a, first + i) - mean);
        squares += distance * distance;
        reach = fmax(reach, distance);
    }
    const double root = sqrt(squares / (double)n);
    return (bench_truth){(bench_load(&p->a, index) - mean) / root, reach / root};
}

static bench_truth true_softmax(const bench_problem *p, int64_t index) {
    const int64_t n = sharing_statistics(p), first = index - index % n;
    double sum = 0, most = 0;
    for (int64_t i = 0; i < n; i++) {
        const double term = exp(bench_load(&p->a, first + i));
        sum += term;
        most = fmax(most, term);
    }
    return (bench_truth){exp(bench_load(&p->a, index)) / sum, most / sum};
}

static void run_layer_norm(void *state) {
    const bench_problem *p = state;
    bench_must(kops_layer_norm(p->ctx, &p->placed.out, &p->placed.a, KOPS_AXIS(1), NULL, NULL, 0));
}

static void run_rms_norm(void *state) {
    const bench_problem *p = state;
    bench_must(kops_rms_norm(p->ctx, &p->placed.out, &p->placed.a, KOPS_AXIS(1), NULL, 0));
}

static void run_group_norm(void *state) {
    const bench_problem *p = state;
    bench_must(kops_group_norm(p->ctx, &p->placed.out, &p->placed.a, groups(p), NULL, NULL, 0));
}

static void run_softmax(void *state) {
    const bench_problem *p = state;
    bench_must(kops_softmax(p->ctx, &p->placed.out, &p->placed.a, KOPS_AXIS(1)));
}

/* Peers see a matrix whose rows share statistics. */
static void prepare(bench_problem *p, run_fn *run, step_kind kind) {
    const bench_row *row = p->row;
    p->a = bench_random(row->dtype, row->shape, -4, 4);
    p->out = bench_tensor(row->dtype, row->shape);
    p->truth = kind == STEP_SOFTMAX ? true_softmax : true_norm;
    p->bound = 16 * bench_epsilon(row->dtype);
    p->bytes_read = bench_bytes(&p->a);
    bench_enter(p, KOPS, run, p);
    const int64_t n = sharing_statistics(p), matrix[] = {bench_count(&p->a) / n, n};
    bench_offer(
        p, (bench_step){kind, kops_reshape(p->out, 2, matrix), .a = kops_reshape(p->a, 2, matrix)});
}

void prepare_layer_norm(bench_problem *p) {
    prepare(p, run_layer_norm, STEP_LAYER_NORM);
}

void prepare_rms_norm(bench_problem *p) {
    prepare(p, run_rms_norm, STEP_RMS_NORM);
}

void prepare_group_norm(bench_problem *p) {
    prepare(p, run_group_norm, STEP_LAYER_NORM);
}

void prepare_softmax(bench_problem *p) {
    prepare(p, run_softmax, STEP_SOFTMAX);
}
