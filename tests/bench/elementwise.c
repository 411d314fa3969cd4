/* Problems for kops_add, kops_mul and kops_copy. */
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

static bench_truth true_copy(const bench_problem *p, int64_t index) {
    return (bench_truth){bench_element(&p->a, index), 0};
}

static void run_add(void *state) {
    const bench_problem *p = state;
    bench_must(kops_add(p->ctx, &p->placed.out, &p->placed.a, &p->placed.b, p->alpha));
}

static void run_mul(void *state) {
    const bench_problem *p = state;
    bench_must(kops_mul(p->ctx, &p->placed.out, &p->placed.a, &p->placed.b));
}

static void run_copy(void *state) {
    const bench_problem *p = state;
    bench_must(kops_copy(p->ctx, &p->placed.out, &p->placed.a));
}

/* Results stay within i8, since kops wraps where oneDNN saturates. */
static kops_tensor operand(const bench_problem *p, step_kind kind, const int64_t shape[3]) {
    const double most = kind == STEP_MUL && p->row->dtype == KOPS_I8 ? 11 : 60;
    return bench_random(p->row->dtype, shape, -most, most);
}

static void prepare(bench_problem *p, step_kind kind, run_fn *run) {
    const bench_row *row = p->row;
    const int64_t *shape = row->shape;
    const bool floating = row->dtype >= KOPS_F16;
    p->alpha = !(row->variant & (ALPHA | SCALAR)) ? 1 : floating ? 0.37 : 3;
    p->out = bench_tensor(row->out_dtype ? row->out_dtype : row->dtype, shape);
    p->a = row->variant & TRANSPOSED
               ? kops_transpose(operand(p, kind, SHAPE(shape[1], shape[0])), 0, 1)
               : operand(p, kind, shape);
    bench_step step = {kind, p->out, p->a, .alpha = p->alpha};
    if (row->variant & SCALAR) {
        p->b = kops_scalar(&p->alpha, KOPS_F64);
        if (!floating) p->b = bench_convert(p->b, KOPS_I64);
        step.b = bench_convert(kops_unsqueeze(p->b, 0), KOPS_F32);
    } else if (kind != STEP_COPY) {
        p->b = step.b = operand(p, kind, row->variant & ROW ? SHAPE(1, shape[1]) : shape);
    }
    if (!(row->variant & TINY)) p->bytes_read = bench_bytes(&p->a) + bench_bytes(&p->b);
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

void prepare_copy(bench_problem *p) {
    p->truth = true_copy;
    prepare(p, STEP_COPY, run_copy);
}
