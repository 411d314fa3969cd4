/* Problems for the reduce family. Outputs keep their reduced axes as 1. */
#include "families.h"
#include "peers.h"

#include <math.h>

static unsigned axes_of(const bench_problem *p) {
    return p->row->axes ? p->row->axes : p->row->variant & ALONG_ROWS ? 1 << 1 : 1 << 0;
}

/* The terms of one output that come from x. */
static kops_tensor terms_of(const bench_problem *p, kops_tensor x, int64_t index) {
    return bench_group(kops_broadcast(x, x.ndim, p->row->shape), axes_of(p), p->out.shape, index);
}

/* No term is negative, so a result is its own magnitude. */
static bench_truth true_sum(const bench_problem *p, int64_t index) {
    const kops_tensor a = terms_of(p, p->a, index), b = p->b.data ? terms_of(p, p->b, index) : p->b;
    const int64_t n = bench_count(&a);
    bench_sum total = {0};
    for (int64_t i = 0; i < n; i++)
        bench_add(&total, (long double)bench_element(&a, i) * (b.data ? bench_element(&b, i) : 1));
    const double sum = (double)(total.value / (p->row->variant & MEAN ? n : 1));
    return (bench_truth){sum, sum};
}

static void run_sum(void *state) {
    const bench_problem *p = state;
    const kops_reduction op = p->row->variant & MEAN ? KOPS_MEAN : KOPS_SUM;
    bench_must(kops_reduce(p->ctx, op, &p->placed.out, &p->placed.a, bench_axes(axes_of(p))));
}

static void run_dot(void *state) {
    const bench_problem *p = state;
    bench_must(
        kops_dot(p->ctx, &p->placed.out, &p->placed.a, &p->placed.b, bench_axes(axes_of(p))));
}

static void run_outer(void *state) {
    const bench_problem *p = state;
    const kops_tensor inputs[] = {p->placed.a, p->placed.b};
    bench_must(
        kops_expr_reduce(p->ctx, KOPS_MEAN, p->extra, &p->placed.out, inputs, 2, KOPS_AXIS(1)));
}

static kops_tensor operand(const bench_problem *p, const int64_t *strides) {
    return bench_strided(p->row->dtype, p->row->shape, strides, 0, 255);
}

/* An exact sum's time depends on how far its terms differ in size. */
static void spread(const kops_tensor *x, int binades) {
    const kops_tensor scales = bench_random(KOPS_F64, SHAPE(x->shape[0]), 0, binades);
    double *scale = scales.data;
    for (int64_t i = 0; i < x->shape[0]; i++) scale[i] = ldexp(1, -(int)scale[i]);
    bench_must(kops_mul(NULL, x, x, &scales));
}

/* Everything that follows from the inputs. */
static void prepare(bench_problem *p, run_fn *run) {
    const bench_row *row = p->row;
    int64_t shape[MOST_AXES];
    for (int axis = 0; axis < MOST_AXES; axis++)
        shape[axis] = axes_of(p) >> axis & 1 ? 1 : row->shape[axis];
    p->out = bench_output(row, shape);
    p->truth = true_sum;
    p->bound = 4 * bench_epsilon(row->dtype);
    if (row->variant & REPRODUCIBLE) bench_must(kops_set_math(p->ctx, KOPS_MATH_REPRODUCIBLE));
    if (!(row->variant & TINY)) p->bytes_read = bench_traffic(&p->a) + bench_traffic(&p->b);
    bench_enter(p, KOPS, run, p);
}

void prepare_sum(bench_problem *p) {
    const bool mean = p->row->variant & MEAN;
    p->a = operand(p, p->row->strides.a);
    if (p->row->binades) spread(&p->a, p->row->binades);
    prepare(p, run_sum);
    bench_offer(p, (bench_step){mean ? STEP_MEAN : STEP_SUM, p->out, .a = p->a});
}

void prepare_dot(bench_problem *p) {
    p->a = operand(p, p->row->strides.a);
    p->b = operand(p, p->row->strides.b);
    prepare(p, run_dot);
    bench_offer(p, (bench_step){STEP_DOT, p->out, p->a, .b = p->b});
}

/* Peers have to store the product. */
void prepare_outer(bench_problem *p) {
    const int64_t *shape = p->row->shape;
    p->extra = bench_expr("a, b", "a * b");
    p->a = operand(p, SHAPE(1, 0));
    p->b = operand(p, SHAPE(0, 1));
    p->multiply_adds = shape[0] * shape[1];
    p->multiplied_as = KOPS_F32;
    prepare(p, run_outer);
    const kops_tensor product = bench_tensor(KOPS_F32, shape);
    const bench_step steps[] = {{STEP_MATMUL, product, p->a, .b = p->b},
                                {STEP_MEAN, p->out, .a = product}};
    bench_offer_steps(p, steps, COUNT(steps));
}

/* A row with no op asks for the variance. */
static bench_truth true_statistic(const bench_problem *p, int64_t index) {
    const kops_tensor x = terms_of(p, p->a, index);
    const double n = (double)bench_count(&x);
    const double first = bench_element(&x, 0); /* deviations from it lose nothing to a mean */
    bench_sum deviations = {0}, spread = {0}, squares = {0}, exps = {0};
    double most = -1, where = 0;
    for (int64_t i = 0; (double)i < n; i++) {
        const double term = bench_element(&x, i);
        bench_add(&deviations, term - first);
        bench_add(&spread, (term - first) * (term - first));
        bench_add(&squares, term * term);
        if (p->row->op == KOPS_LOGSUMEXP) bench_add(&exps, exp(term));
        if (term > most) most = term, where = (double)i;
    }
    double value = (double)((spread.value - deviations.value * deviations.value / n) / n);
    if (p->row->op == KOPS_MAX) return (bench_truth){most, 0};
    if (p->row->op == KOPS_ARGMAX) return (bench_truth){where, 0};
    if (p->row->op == KOPS_NORM2) value = sqrt((double)squares.value);
    if (p->row->op == KOPS_LOGSUMEXP) value = log((double)exps.value);
    return (bench_truth){value, p->row->op == KOPS_LOGSUMEXP ? 1 + value : value};
}

static void run_statistic(void *state) {
    const bench_problem *p = state;
    bench_must(kops_reduce(p->ctx, (kops_reduction)p->row->op, &p->placed.out, &p->placed.a,
                           bench_axes(axes_of(p))));
}

static void run_variance(void *state) {
    const bench_problem *p = state;
    bench_must(kops_moments(p->ctx, NULL, &p->placed.out, &p->placed.a, bench_axes(axes_of(p)), 0));
}

static void prepare_from_terms(bench_problem *p, run_fn *run) {
    p->a = bench_strided(p->row->dtype, p->row->shape, p->row->strides.a, 0, 16);
    prepare(p, run);
    p->truth = true_statistic;
    p->computes = p->row->op == KOPS_LOGSUMEXP;
    p->bound = 16 * bench_epsilon(p->row->dtype);
}

void prepare_statistic(bench_problem *p) {
    prepare_from_terms(p, run_statistic);
    bench_offer(p, (bench_step){STEP_STATISTIC, p->out, p->a, .op = p->row->op});
}

void prepare_variance(bench_problem *p) {
    prepare_from_terms(p, run_variance);
    bench_offer(p, (bench_step){STEP_VARIANCE, p->out, .a = p->a});
}

static int scanned_axis(const bench_problem *p) {
    return p->row->axes ? __builtin_ctz(p->row->axes) : p->a.ndim - 1;
}

/* Indices come in rising order, so each line's sum goes on from where it was. */
static bench_truth true_running_sum(const bench_problem *p, int64_t index) {
    const int axis = scanned_axis(p);
    const kops_tensor line = bench_group(p->a, 1u << axis, p->a.shape, index);
    struct {
        bench_sum sum;
        int64_t terms;
    } *so_far = bench_memo(&line, sizeof *so_far);
    for (int inner = axis + 1; inner < p->a.ndim; inner++) index /= p->a.shape[inner];
    while (so_far->terms <= index % line.shape[0])
        bench_add(&so_far->sum, bench_element(&line, so_far->terms++));
    return (bench_truth){(double)so_far->sum.value, (double)so_far->sum.value};
}

static void run_running_sum(void *state) {
    const bench_problem *p = state;
    bench_must(kops_scan(p->ctx, KOPS_SUM, &p->placed.out, &p->placed.a, scanned_axis(p)));
}

void prepare_running_sum(bench_problem *p) {
    p->a = operand(p, p->row->strides.a);
    p->out = bench_output(p->row, p->row->shape);
    p->truth = true_running_sum;
    p->bound = 4 * bench_epsilon(p->row->dtype);
    p->bytes_read = bench_traffic(&p->a);
    bench_enter(p, KOPS, run_running_sum, p);
    bench_offer(p, (bench_step){STEP_RUNNING_SUM, p->out, p->a, .axes = 1u << scanned_axis(p)});
}
