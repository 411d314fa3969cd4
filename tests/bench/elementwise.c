/* Rows for kops_add, kops_mul and kops_copy. */
#include "loops.h"
#include "peers.h"

#include <float.h>
#include <math.h>

enum {
    ALPHA = 1,      /* alpha is not 1 */
    SCALAR = 2,     /* b is alpha itself */
    ROW = 4,        /* b is one row, broadcast */
    TRANSPOSED = 8, /* a is stored by columns */
    TINY = 16       /* the time is all overhead */
};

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
    bench_must(kops_add(p->ctx, &p->out, &p->a, &p->b, p->alpha));
}

static void run_mul(void *state) {
    const bench_problem *p = state;
    bench_must(kops_mul(p->ctx, &p->out, &p->a, &p->b));
}

static void run_copy(void *state) {
    const bench_problem *p = state;
    bench_must(kops_copy(p->ctx, &p->out, &p->a));
}

/* Sums stay within i8, since kops wraps where oneDNN saturates. */
static kops_tensor operand(kops_dtype dtype, const int64_t shape[3]) {
    return bench_random(dtype, shape, -60, 60);
}

static void prepare(bench_problem *p, step_kind kind, run_fn *run) {
    const bench_row *row = p->row;
    const int64_t *shape = row->shape;
    p->alpha = row->variant & (ALPHA | SCALAR) ? 0.37 : 1;
    p->out = bench_tensor(row->out_dtype ? row->out_dtype : row->dtype, shape);
    p->a = row->variant & TRANSPOSED
               ? kops_transpose(operand(row->dtype, SHAPE(shape[1], shape[0])), 0, 1)
               : operand(row->dtype, shape);
    bench_step step = {kind, p->out, p->a, .alpha = p->alpha};
    if (row->variant & SCALAR) {
        p->b = kops_scalar(&p->alpha, KOPS_F64);
        step.b = bench_convert(kops_unsqueeze(p->b, 0), KOPS_F32);
    } else if (kind != STEP_COPY) {
        p->b = step.b = operand(row->dtype, row->variant & ROW ? SHAPE(1, shape[1]) : shape);
    }
    if (!(row->variant & TINY)) p->bytes_read = bench_bytes(&p->a) + bench_bytes(&p->b);
    if (row->dtype >= KOPS_F16) p->bound = row->dtype == KOPS_F64 ? DBL_EPSILON : FLT_EPSILON;
    bench_enter(p, KOPS, run, p);
    bench_offer(p, step);
}

static void add(bench_problem *p) {
    p->truth = true_sum;
    prepare(p, STEP_ADD, run_add);
}

static void mul(bench_problem *p) {
    p->truth = true_product;
    prepare(p, STEP_MUL, run_mul);
}

static void copy(bench_problem *p) {
    p->truth = true_copy;
    prepare(p, STEP_COPY, run_copy);
}

static const bench_row rows[] = {
    {"add f32 16", add, loop_add_serial, KOPS_F32, .shape = {16}, TINY},
    {"add f32 16, one thread", add, loop_add_serial, KOPS_F32, .shape = {16}, TINY, .threads = 1},
    {"add f32 64K", add, loop_add_f32, KOPS_F32, .shape = {64 * KI}},
    {"add f32 16M", add, loop_add_f32, KOPS_F32, .shape = {16 * MI}},
    {"add f64 1M", add, loop_add_f64, KOPS_F64, .shape = {MI}},
    {"add alpha f16 16M", add, loop_add_f16, KOPS_F16, .shape = {16 * MI}, ALPHA},
    {"add alpha bf16 1M", add, loop_add_bf16, KOPS_BF16, .shape = {MI}, ALPHA},
    {"add i8 16M", add, loop_add_i8, KOPS_I8, .shape = {16 * MI}},
    {"add i64 4M", add, loop_add_i64, KOPS_I64, .shape = {4 * MI}},
    {"add row f32 1024x1024", add, loop_add_row, KOPS_F32, .shape = {KI, KI}, ROW},
    {"add row f32 1Mx3", add, loop_add_triple, KOPS_F32, .shape = {MI, 3}, ROW},
    {"add transposed f32 2000x2000", add, loop_add_transposed, KOPS_F32, .shape = {2000, 2000},
     TRANSPOSED},
    {"mul f32 1M", mul, loop_mul_f32, KOPS_F32, .shape = {MI}},
    {"mul scalar f16 4M", mul, loop_scale_f16, KOPS_F16, .shape = {4 * MI}, SCALAR},
    {"copy u8 to f32 4M", copy, loop_copy_u8_f32, KOPS_U8, .shape = {4 * MI},
     .out_dtype = KOPS_F32},
    {"copy f32 to bf16 4M", copy, loop_copy_f32_bf16, KOPS_F32, .shape = {4 * MI},
     .out_dtype = KOPS_BF16},
    {"copy transposed f32 4096x4096", copy, loop_transpose, KOPS_F32, .shape = {4 * KI, 4 * KI},
     TRANSPOSED},
};

const bench_family bench_elementwise = {"elementwise", rows, COUNT(rows)};
