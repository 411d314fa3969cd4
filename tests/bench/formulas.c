/* Problems for kops_unary and kops_expr_eval. */
#include "families.h"
#include "peers.h"

#include <math.h>

static bench_truth true_function(const bench_problem *p, int64_t index) {
    const double x = bench_element(&p->a, index);
    double y = x;
    if (p->row->op == KOPS_OP_EXP) y = exp(x);
    if (p->row->op == KOPS_OP_LOG) y = log(x);
    if (p->row->op == KOPS_OP_ABS) y = fabs(x);
    if (p->row->op == KOPS_OP_SQRT) y = sqrt(x);
    if (p->row->op == KOPS_OP_SIN) y = sin(x);
    if (p->row->op == KOPS_OP_SIGMOID) y = 1 / (1 + exp(-x));
    if (p->row->op == KOPS_OP_TANH) y = tanh(x);
    if (p->row->op == KOPS_OP_GELU) y = x / 2 * erfc(-x * M_SQRT1_2);
    return (bench_truth){y, fabs(y)};
}

static void run_function(void *state) {
    const bench_problem *p = state;
    bench_must(kops_unary(p->ctx, (kops_op)p->row->op, &p->placed.out, &p->placed.a));
}

void prepare_function(bench_problem *p) {
    const bench_row *row = p->row;
    p->a = bench_strided(row->dtype, row->shape, row->strides.a, 0.01, 8);
    p->out = bench_output(row, row->shape);
    p->truth = true_function;
    p->computes = row->op != KOPS_OP_ABS && row->op != KOPS_OP_SQRT;
    p->bound = (row->op >= KOPS_OP_SIGMOID ? 4 : 2) * bench_epsilon(row->dtype);
    p->bytes_read = bench_traffic(&p->a);
    bench_enter(p, KOPS, run_function, p);
    bench_offer(p, (bench_step){STEP_FUNCTION, p->out, p->a, .op = row->op});
}

typedef struct formula {
    kops_expr *expr;
    int count;
    kops_tensor inputs[5];
} formula;

static void run_formula(void *state) {
    const bench_problem *p = state;
    const formula *f = p->extra;
    bench_must(kops_expr_eval(p->ctx, f->expr, &p->placed.out, f->inputs, f->count));
}

static void enter_formula(bench_problem *p, kops_expr *expr, const kops_tensor *inputs, int count) {
    formula *f = p->extra = bench_alloc(sizeof *f);
    f->expr = expr;
    for (; f->count < count; f->count++) f->inputs[f->count] = bench_place(inputs[f->count]);
    p->out = bench_tensor(p->row->dtype, p->row->shape);
    p->bound = 4 * bench_epsilon(p->row->dtype);
    p->bytes_read = bench_bytes(&p->a) + bench_bytes(&p->b);
    bench_enter(p, KOPS, run_formula, p);
}

static bench_truth true_bell(const bench_problem *p, int64_t index) {
    const double a = bench_element(&p->a, index), b = bench_element(&p->b, index);
    return (bench_truth){a * b + exp(-a * a), fabs(a * b) + 1};
}

void prepare_bell(bench_problem *p) {
    p->a = bench_random(p->row->dtype, p->row->shape, -2, 2);
    p->b = bench_random(p->row->dtype, p->row->shape, -2, 2);
    p->truth = true_bell;
    enter_formula(p, bench_expr("a, b", "a * b + exp(-a * a)"), (kops_tensor[]){p->a, p->b}, 2);
}

static bench_truth true_heat(const bench_problem *p, int64_t index) {
    const int64_t cols = p->out.shape[1], pitch = cols + 2;
    const int64_t at = (index / cols + 1) * pitch + index % cols + 1;
    const double centre = bench_load(&p->a, at);
    const double around = bench_load(&p->a, at - pitch) + bench_load(&p->a, at + pitch) +
                          bench_load(&p->a, at - 1) + bench_load(&p->a, at + 1);
    return (bench_truth){centre + 0.125 * (around - 4 * centre), centre + around};
}

/* The grid has a border of one cell. */
void prepare_heat(bench_problem *p) {
    static const int corners[][2] = {{1, 1}, {0, 1}, {2, 1}, {1, 0}, {1, 2}};
    const int64_t rows = p->row->shape[0], cols = p->row->shape[1];
    p->a = bench_random(p->row->dtype, SHAPE(rows + 2, cols + 2), 0, 1);
    kops_tensor views[COUNT(corners)];
    for (int i = 0; i < COUNT(corners); i++)
        views[i] =
            kops_slice(kops_slice(p->a, 0, corners[i][0], rows, 1), 1, corners[i][1], cols, 1);
    p->truth = true_heat;
    enter_formula(p, bench_expr("c, n, s, w, e", "c + 0.125 * (n + s + w + e - 4 * c)"), views,
                  COUNT(views));
}
