/* Problems for the norms of a network's layers, and softmax. Unless a row names axes, each row of
 * a matrix has its own statistics; group norm takes batch x channels x pixels. */
#include "families.h"
#include "peers.h"

#include <math.h>

/* A capped row may have any number of channels. */
static int64_t groups(const bench_problem *p) {
    return p->row->shape[1] % 16 ? 1 : 16;
}

static unsigned axes_of(const bench_problem *p) {
    return p->row->axes ? p->row->axes : 1 << 1;
}

/* To the checks and to peers, each group of a group norm is a row of a matrix. */
static kops_tensor as_seen(const bench_problem *p, kops_tensor x) {
    if (p->row->prepare != prepare_group_norm) return x;
    const int64_t rows = x.shape[0] * groups(p);
    return kops_reshape(x, 2, SHAPE(rows, bench_count(&x) / rows));
}

/* Of the elements that share statistics. */
typedef struct statistics {
    double least, most, mean, root, exps;
    bool known;
} statistics;

static statistics find_statistics(const kops_tensor *x, step_kind kind) {
    const int64_t n = bench_count(x);
    const double origin = kind == STEP_RMS_NORM ? 0 : bench_element(x, 0);
    statistics s = {INFINITY, -INFINITY, .known = true};
    bench_sum sum = {0}, squares = {0}, exps = {0};
    for (int64_t i = 0; i < n; i++) {
        const double term = bench_element(x, i);
        const long double deviation = (long double)term - origin;
        if (term < s.least) s.least = term;
        if (term > s.most) s.most = term;
        if (kind == STEP_LAYER_NORM) bench_add(&sum, deviation);
        if (kind >= STEP_SOFTMAX) bench_add(&exps, exp(term));
        bench_add(&squares, deviation * deviation);
    }
    s.mean = (double)(origin + sum.value / n), s.exps = (double)exps.value;
    s.root = sqrt((double)((squares.value - sum.value * sum.value / n) / n));
    return s;
}

static bench_truth true_result(const bench_problem *p, int64_t index) {
    const step_kind kind = *(const step_kind *)p->extra;
    const kops_tensor a = as_seen(p, p->a), group = bench_group(a, axes_of(p), a.shape, index);
    statistics *s = bench_memo(&group, sizeof *s);
    if (!s->known) *s = find_statistics(&group, kind);
    const double x = bench_element(&a, index), reach = fmax(s->most - s->mean, s->mean - s->least);
    if (kind == STEP_SOFTMAX) return (bench_truth){exp(x) / s->exps, exp(s->most) / s->exps};
    if (kind == STEP_LOG_SOFTMAX)
        return (bench_truth){x - log(s->exps), fmax(1, log(s->exps) - s->least)};
    return s->root ? (bench_truth){(x - s->mean) / s->root, reach / s->root} : (bench_truth){0};
}

static void run(void *state) {
    const bench_problem *p = state;
    const kops_tensor *out = &p->placed.out, *x = &p->placed.a;
    const kops_axes axes = bench_axes(axes_of(p));
    switch (*(const step_kind *)p->extra) {
    case STEP_LAYER_NORM: bench_must(kops_layer_norm(p->ctx, out, x, axes, NULL, NULL, 0)); break;
    case STEP_RMS_NORM: bench_must(kops_rms_norm(p->ctx, out, x, axes, NULL, 0)); break;
    case STEP_SOFTMAX: bench_must(kops_softmax(p->ctx, out, x, axes)); break;
    default: bench_must(kops_log_softmax(p->ctx, out, x, axes));
    }
}

static void run_group_norm(void *state) {
    const bench_problem *p = state;
    bench_must(kops_group_norm(p->ctx, &p->placed.out, &p->placed.a, groups(p), NULL, NULL, 0));
}

static void prepare(bench_problem *p, run_fn *in_kops, step_kind kind) {
    const bench_row *row = p->row;
    p->a = bench_strided(row->dtype, row->shape, row->strides.a, -4, 4);
    p->out = bench_output(row, row->shape);
    *(step_kind *)(p->extra = bench_alloc(sizeof kind)) = kind;
    p->truth = true_result;
    p->computes = kind >= STEP_SOFTMAX;
    p->bound = 16 * bench_epsilon(row->dtype);
    p->bytes_read = bench_traffic(&p->a);
    bench_enter(p, KOPS, in_kops, p);
    bench_offer(p, (bench_step){kind, as_seen(p, p->out), as_seen(p, p->a), .axes = axes_of(p)});
}

void prepare_layer_norm(bench_problem *p) {
    prepare(p, run, STEP_LAYER_NORM);
}

void prepare_rms_norm(bench_problem *p) {
    prepare(p, run, STEP_RMS_NORM);
}

void prepare_group_norm(bench_problem *p) {
    prepare(p, run_group_norm, STEP_LAYER_NORM);
}

void prepare_softmax(bench_problem *p) {
    prepare(p, run, p->row->variant & LOGARITHM ? STEP_LOG_SOFTMAX : STEP_SOFTMAX);
}
