/* Rows for kops_reduce, kops_dot and kops_expr_reduce. Outputs keep their reduced axes as 1. */
#include "loops.h"
#include "peers.h"

#include <float.h>

enum {
    ROW_MEANS = 1, /* the mean along axis 1, where other rows sum along axis 0 */
    TINY = 2       /* the time is all overhead */
};

static int axis_of(const bench_problem *p) {
    return p->row->variant & ROW_MEANS ? 1 : 0;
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
    if (p->row->variant & ROW_MEANS) sum /= (double)a.shape[0];
    return (bench_truth){sum, sum};
}

static void run_sum(void *state) {
    const bench_problem *p = state;
    bench_must(kops_reduce(p->ctx, KOPS_SUM, &p->out, &p->a, KOPS_AXIS(0)));
}

static void run_mean(void *state) {
    const bench_problem *p = state;
    bench_must(kops_reduce(p->ctx, KOPS_MEAN, &p->out, &p->a, KOPS_AXIS(1)));
}

static void run_dot(void *state) {
    const bench_problem *p = state;
    bench_must(kops_dot(p->ctx, &p->out, &p->a, &p->b, KOPS_AXIS(0)));
}

static void run_outer(void *state) {
    const bench_problem *p = state;
    const kops_tensor inputs[] = {p->a, p->b};
    bench_must(kops_expr_reduce(p->ctx, KOPS_MEAN, p->extra, &p->out, inputs, 2, KOPS_AXIS(1)));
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

static void sum(bench_problem *p) {
    const bool mean = p->row->variant & ROW_MEANS;
    p->a = operand(p, p->row->shape);
    prepare(p, mean ? run_mean : run_sum);
    bench_offer(p, (bench_step){mean ? STEP_MEAN : STEP_SUM, p->out, .a = p->a});
}

static void dot(bench_problem *p) {
    p->a = operand(p, p->row->shape);
    p->b = operand(p, p->row->shape);
    prepare(p, run_dot);
    bench_offer(p, (bench_step){STEP_DOT, p->out, p->a, .b = p->b});
}

static void release_expr(void *expr) {
    kops_expr_destroy(expr);
}

/* oneDNN has to store the product. */
static void outer(bench_problem *p) {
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
    onednn_offer(p, steps, COUNT(steps));
}

static const bench_row rows[] = {
    {"sum f32 16", sum, loop_sum_serial, KOPS_F32, .shape = {16}, TINY},
    {"sum f32 16, one thread", sum, loop_sum_serial, KOPS_F32, .shape = {16}, TINY, .threads = 1},
    {"sum f32 256K", sum, loop_sum_f32, KOPS_F32, .shape = {256 * KI}},
    {"sum f32 32M", sum, loop_sum_f32, KOPS_F32, .shape = {32 * MI}},
    {"sum f64 16M", sum, loop_sum_f64, KOPS_F64, .shape = {16 * MI}},
    {"sum bf16 to f32 4M", sum, loop_sum_bf16, KOPS_BF16, .shape = {4 * MI}, .out_dtype = KOPS_F32},
    {"sum u8 to i64 16M", sum, loop_sum_u8, KOPS_U8, .shape = {16 * MI}, .out_dtype = KOPS_I64},
    {"column sums f32 4096x4096", sum, loop_column_sums, KOPS_F32, .shape = {4 * KI, 4 * KI}},
    {"column sums f32 4Mx2", sum, loop_column_sums, KOPS_F32, .shape = {4 * MI, 2}},
    {"row means f32 4096x1024", sum, loop_row_means, KOPS_F32, .shape = {4 * KI, KI}, ROW_MEANS},
    {"row means f32 256Kx10", sum, loop_row_means, KOPS_F32, .shape = {256 * KI, 10}, ROW_MEANS},
    {"dot f32 1M", dot, loop_dot, KOPS_F32, .shape = {MI}},
    {"outer product's row means 8192x8192", outer, loop_outer_means, KOPS_F32,
     .shape = {8 * KI, 8 * KI}, ROW_MEANS},
};

const bench_family bench_reduce = {"reduce", rows, COUNT(rows)};
