/* The epilogue of every product: slices, zero point, scales, c, bias, activation and the store.
 * It works on pieces that stay in L1, and leaves out each step that a product does not need. */
#include "elementwise/cpu/interpreter.h"
#include "elementwise/cpu/kernels.h"
#include "gemm/cpu/driver.h"

typedef struct piece {
    const kops_gemm_job *job;
    kops_gemm_area area;
    kops_gemm_stage *stage;
} piece;

/* What the stage's tiles hold. */
enum { TOTAL, RESULT, SPARE };

static kops_gemm_matrix tile(const piece *p, int which, kops_dtype type) {
    return kops_gemm_rows(type, p->stage->tile[which], p->area.cols * kops_size(type));
}

static bool is_panel_of(const piece *p, kops_gemm_matrix x, kops_dtype type) {
    return x.dtype == type && (x.at.col_stride == kops_size(type) || p->area.cols == 1);
}

/* x as rows of `type`: itself, or else a copy in one of the tiles. */
static kops_gemm_matrix as(const piece *p, kops_gemm_matrix x, kops_dtype type, int which) {
    if (is_panel_of(p, x, type)) return x;
    const kops_gemm_matrix copy = tile(p, which, type);
    kops_gemm_copy(p->job->isa, copy, x, p->area.rows, p->area.cols, p->stage);
    return copy;
}

static kops_panel option(const piece *p, kops_gemm_operand operand) {
    if (!kops_gemm_has(p->job->plan, operand)) return (kops_panel){0};
    return kops_gemm_panel(kops_gemm_operand_at(p->job, operand, p->area));
}

/* total + sign * x * scale, in the TOTAL tile. */
static kops_gemm_matrix add_to(const piece *p, kops_gemm_matrix total, double sign, kops_panel x,
                               kops_panel scale) {
    const kops_dtype type = p->job->total;
    const kops_gemm_matrix out = tile(p, TOTAL, type);
    const kops_gemm_terms terms = {.out = kops_gemm_panel(out),
                                   .x = x,
                                   .scales = {scale},
                                   .y = kops_gemm_panel(as(p, total, type, TOTAL)),
                                   .alpha = kops_value_of(type, sign),
                                   .beta = kops_value_of(type, 1),
                                   .rows = p->area.rows,
                                   .cols = p->area.cols};
    kops_gemm_block_kernels_for(p->job->isa)->combine(type, &terms);
    return out;
}

/* (a - a_zero) @ b, from the sums of the first slice. */
static kops_gemm_matrix product(const piece *p, kops_gemm_matrix total) {
    const kops_gemm_job *job = p->job;
    for (int64_t slice = 1; slice < job->route.slices; slice++) {
        const kops_gemm_matrix sums = kops_gemm_partial_at(job, p->area, slice);
        total =
            add_to(p, total, 1, kops_gemm_panel(as(p, sums, job->total, SPARE)), (kops_panel){0});
    }
    if (kops_gemm_has(job->plan, KOPS_GEMM_A_ZERO))
        total = add_to(p, total, -1, option(p, KOPS_GEMM_B_SUMS), option(p, KOPS_GEMM_A_ZERO));
    return total;
}

void kops_gemm_activate(const kops_gemm_job *job, kops_gemm_area area, kops_gemm_matrix x) {
    if (!job->plan->activation) return;
    const kops_operation op = kops_operation_of(job->plan->activation);
    const kops_panel rows = {.data = x.at.data, .pitch = x.at.row_stride};
    const kops_map_args args = {.out = rows, .in = {rows}, .rows = area.rows, .cols = area.cols};
    if (kops_has_trait(op, KOPS_TESTS)) /* whose own kernel writes bools */
        kops_apply_to_tile(job->isa, op, job->work, &args);
    else
        kops_operation_kernel(job->isa, op, job->work)(&args);
}

/* Whether c is the product as it is. */
static bool is_plain(const kops_gemm_plan *plan) {
    return plan->alpha == 1 && plan->beta == 0 && !plan->activation &&
           !kops_gemm_has_from(plan, KOPS_GEMM_BIAS);
}

static void finish_piece(const piece *p, kops_gemm_matrix sums) {
    const kops_gemm_job *job = p->job;
    const kops_gemm_plan *plan = job->plan;
    const kops_dtype work = job->work;
    const kops_gemm_matrix c = kops_gemm_operand_at(job, KOPS_GEMM_C, p->area);
    const kops_gemm_matrix x = as(p, product(p, sums), work, RESULT);
    if (is_plain(plan)) {
        kops_gemm_copy(job->isa, c, x, p->area.rows, p->area.cols, p->stage);
        return;
    }
    const bool in_place = is_panel_of(p, c, work);
    const kops_gemm_matrix out = in_place ? c : tile(p, RESULT, work);
    kops_gemm_terms terms = {.out = kops_gemm_panel(out),
                             .x = kops_gemm_panel(x),
                             .scales = {option(p, KOPS_GEMM_A_SCALE), option(p, KOPS_GEMM_B_SCALE)},
                             .bias = option(p, KOPS_GEMM_BIAS),
                             .alpha = kops_value_of(work, plan->alpha),
                             .beta = kops_value_of(work, plan->beta),
                             .rows = p->area.rows,
                             .cols = p->area.cols,
                             .fused = plan->reproducible};
    if (plan->beta != 0) terms.y = kops_gemm_panel(as(p, c, work, SPARE));
    kops_gemm_block_kernels_for(job->isa)->combine(work, &terms);
    kops_gemm_activate(job, p->area, out);
    if (!in_place) kops_gemm_copy(job->isa, c, out, p->area.rows, p->area.cols, p->stage);
}

void kops_gemm_finish(const kops_gemm_job *job, kops_gemm_area area, kops_gemm_matrix sums,
                      kops_gemm_stage *stage) {
    /* Long rows suit a c stored by rows, and a transposition needs a cache line each way. */
    enum { LINE_OF_ROWS = 16 };
    const bool by_rows = kops_gemm_adjacent(&job->plan->x[KOPS_GEMM_C], -1);
    const int64_t cols = kops_min(area.cols, KOPS_GEMM_STAGE / (by_rows ? 1 : LINE_OF_ROWS));
    const int64_t rows = KOPS_GEMM_STAGE / cols;
    for (int64_t row = 0; row < area.rows; row += rows)
        for (int64_t col = 0; col < area.cols; col += cols) {
            const piece p = {job,
                             {area.batch, area.row + row, area.col + col,
                              kops_min(rows, area.rows - row), kops_min(cols, area.cols - col)},
                             stage};
            finish_piece(&p, kops_gemm_corner(sums, row, col));
        }
}
