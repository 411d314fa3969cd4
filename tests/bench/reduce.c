/* Problems for kops_reduce, kops_dot and kops_expr_reduce. Outputs keep their reduced axes as 1. */
#include "families.h"
#include "peers.h"

#include <float.h>

static int axis_of(const bench_problem *p) {
    return p->row->variant & ALONG_ROWS ? 1 : 0;
}

/* The terms of one output that come from x. */
static kops_tensor terms_of(const bench_problem *p, kops_tensor x, int64_t index) {
    if (x.ndim == 1) return x;
    return kops_select(kops_broadcast(x, 2, p->row->shape), 1 - axis_of(p), index);
}

/* No term is negative, so a result is its own magnitude. The sum is Kahan's. */
static bench_truth true_sum(const bench_problem *p, int64_t index) {
    const kops_tensor a = terms_of(p, p->a, index), b = p->b.data ? terms_of(p, p->b, index) : p->b;
    double sum = 0, excess = 0;
    for (int64_t i = 0; i < a.shape[0]; i++) {
        const double factor = b.data ? bench_load(&b, i * b.stride[0]) : 1;
        const double term = bench_load(&a, i * a.stride[0]) * factor - excess, next = sum + term;
        excess = (next - sum) - term;
        sum = next;
    }
    if (p->row->variant & MEAN) sum /= (double)a.shape[0];
    return (bench_truth){sum, sum};
}

static void run_sum(void *state) {
    const bench_problem *p = state;
    const kops_reduction op = p->row->variant & MEAN ? KOPS_MEAN : KOPS_SUM;
    bench_must(kops_reduce(p->ctx, op, &p->placed.out, &p->placed.a, KOPS_AXIS(axis_of(p))));
}

static void run_dot(void *state) {
    const bench_problem *p = state;
    bench_must(kops_dot(p->ctx, &p->placed.out, &p->placed.a, &p->placed.b, KOPS_AXIS(0)));
}

static void run_outer(void *state) {
    const bench_problem *p = state;
    const kops_tensor inputs[] = {p->placed.a, p->placed.b};
    bench_must(
        kops_expr_reduce(p->ctx, KOPS_MEAN, p->extra, &p->placed.out, inputs, 2, KOPS_AXIS(1)));
}

static kops_tensor operand(const bench_problem *p, const int64_t shape[3]) {
    return bench_random(p->row->dtype, shape, 0, 255);
}

/* Everything that follows from the inputs. */
static void prepare(bench_problem *p, run_fn *run) {
    const bench_row *row = p->row;
    int64_t shape[3] = {row->shape[0], row->shape[1]};
    shape[axis_of(p)] = 1;
    p->out = bench_tensor(row->out_dtype ? row->out_dtype : row->dtype, shape);
    p->truth = true_sum;
    if (row->dtype >= KOPS_F16) p->bound = 4 * (row->dtype == KOPS_F64 ? DBL_EPSILON : FLT_EPSILON);
    if (!(row->variant & TINY)) p->bytes_read = bench_bytes(&p->a) + bench_bytes(&p->b);
    bench_enter(p, KOPS, run, p);
}

void prepare_sum(bench_problem *p) {
    const bool mean = p->row->variant & MEAN;
    p->a = operand(p, p->row->shape);
    prepare(p, run_sum);
    bench_offer(p, (bench_step){mean ? STEP_MEAN : STEP_SUM, p->out, .a = p->a});
}

void prepare_dot(bench_problem *p) {
    p->a = operand(p, p->row->shape);
    p->b = operand(p, p->row->shape);
    prepare(p, run_dot);
    bench_offer(p, (bench_step){STEP_DOT, p->out, p->a, .b = p->b});
}

static void release_expr(void *expr) {
    kops_expr_destroy(expr);
}

/* Peers have to store the product. */
void prepare_outer(bench_problem *p) {
    const int64_t *shape = p->row->shape;
    kops_expr *expr;
    bench_must(kops_expr_create(&expr, "a, b", "a * b"));
    bench_defer(release_expr, expr);
    p->extra = expr;
    p->a = operand(p, SHAPE(shape[0], 1));
    p->b = operand(p, SHAPE(1, shape[1]));
    p->multiply_adds = shape[0] * shape[1];
    p->multiplied_as = KOPS_F32;
    prepare(p, run_outer);
    const kops_tensor product = bench_tensor(KOPS_F32, shape);
    const bench_step steps[] = {{STEP_MATMUL, product, p->a, .b = p->b},
                                {STEP_MEAN, p->out, .a = product}};
    bench_offer_steps(p, steps, COUNT(steps));
}
