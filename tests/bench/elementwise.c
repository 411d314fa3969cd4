/* Problems for kops_add, kops_mul, kops_binary and kops_copy. */
#include "families.h"
#include "peers.h"

#include <math.h>

static double b_element(const bench_problem *p, int64_t index) {
    const kops_tensor b = kops_broadcast(p->b, p->out.ndim, p->out.shape);
    return bench_element(&b, index);
}

static bench_truth true_sum(const bench_problem *p, int64_t index) {
    const double a = bench_element(&p->a, index), b = p->alpha * b_element(p, index);
    return (bench_truth){a + b, fabs(a) + fabs(b)};
}

static bench_truth true_product(const bench_problem *p, int64_t index) {
    const double product = bench_element(&p->a, index) * b_element(p, index);
    return (bench_truth){product, fabs(product)};
}

static bench_truth true_binary(const bench_problem *p, int64_t index) {
    const double a = bench_element(&p->a, index), b = b_element(p, index);
    if (p->row->op == KOPS_OP_DIV) return (bench_truth){a / b, fabs(a / b)};
    return (bench_truth){p->row->op == KOPS_OP_LT ? a < b : fmax(a, b), 0};
}

static bench_truth true_copy(const bench_problem *p, int64_t index) {
    const double a = bench_element(&p->a, index);
    return (bench_truth){p->out.dtype == KOPS_F32 ? (float)a : a, 0};
}

static void run_add(void *state) {
    const bench_problem *p = state;
    bench_must(kops_add(p->ctx, &p->placed.out, &p->placed.a, &p->placed.b, p->alpha));
}

static void run_mul(void *state) {
    const bench_problem *p = state;
    bench_must(kops_mul(p->ctx, &p->placed.out, &p->placed.a, &p->placed.b));
}

static void run_binary(void *state) {
    const bench_problem *p = state;
    bench_must(
        kops_binary(p->ctx, (kops_op)p->row->op, &p->placed.out, &p->placed.a, &p->placed.b));
}

static void run_copy(void *state) {
    const bench_problem *p = state;
    bench_must(kops_copy(p->ctx, &p->placed.out, &p->placed.a));
}

/* Results stay within i8, since kops wraps where oneDNN saturates. */
static kops_tensor operand(const bench_problem *p, step_kind kind, const int64_t *shape,
                           const int64_t *strides) {
    const double most = kind == STEP_MUL && p->row->dtype <= KOPS_I8 ? 11 : 60;
    const bool positive = kind == STEP_COPY || p->row->op == KOPS_OP_DIV;
    const kops_tensor x = bench_strided(p->row->dtype, shape, strides, positive ? 1 : -most, most);
    /* Others truncate where kops rounds. */
    if (p->out.dtype < KOPS_F16 && kind == STEP_COPY)
        bench_must(kops_unary(NULL, KOPS_OP_RINT, &x, &x));
    return x;
}

static void prepare(bench_problem *p, step_kind kind, run_fn *run) {
    const bench_row *row = p->row;
    const int64_t *shape = row->shape;
    const bool floating = row->dtype >= KOPS_F16;
    p->alpha = !(row->variant & (ALPHA | SCALAR)) ? 1 : floating ? 0.37 : 3;
    p->out = bench_output(row, shape);
    p->a = operand(p, kind, shape, row->variant & TRANSPOSED ? SHAPE(1, shape[0]) : row->strides.a);
    bench_step step = {kind, p->out, p->a, .alpha = p->alpha, .op = row->op};
    if (row->variant & SCALAR) {
        p->b = kops_scalar(&p->alpha, KOPS_F64);
        if (!floating) p->b = bench_convert(p->b, KOPS_I64);
        step.b = bench_convert(kops_reshape(p->b, p->out.ndim, SHAPE(1, 1, 1, 1)), KOPS_F32);
    } else if (kind != STEP_COPY) {
        p->b = step.b = operand(p, kind, shape, row->variant & ROW ? SHAPE(0, 1) : row->strides.b);
    }
    if (!(row->variant & TINY)) p->bytes_read = bench_traffic(&p->a) + bench_traffic(&p->b);
    p->bound = bench_epsilon(row->dtype);
    bench_enter(p, KOPS, run, p);
    bench_offer(p, step);
}

void prepare_add(bench_problem *p) {
    p->truth = true_sum;
    prepare(p, STEP_ADD, run_add);
}

void prepare_mul(bench_problem *p) {
    p->truth = true_product;
    prepare(p, STEP_MUL, run_mul);
}

void prepare_binary(bench_problem *p) {
    p->truth = true_binary;
    prepare(p, STEP_BINARY, run_binary);
}

void prepare_copy(bench_problem *p) {
    p->truth = true_copy;
    prepare(p, STEP_COPY, run_copy);
}
