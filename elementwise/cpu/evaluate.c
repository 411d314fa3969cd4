/* The stack machine over tiles. */
#include "elementwise/cpu/evaluate.h"

#include "elementwise/cpu/kernels.h"

int64_t kops_evaluator_bytes(const kops_expr *expr) {
    return (int64_t)(expr->inputs + expr->depth + 2) * KOPS_TILE_BYTES;
}

void kops_evaluator_init(kops_evaluator *e, const kops_expr *expr, const kops_tiling *tiling,
                         kops_isa isa, kops_dtype work, char *memory) {
    e->expr = expr, e->tiling = tiling, e->isa = isa, e->work = work;
    char *stage = memory;
    for (int i = 0; i < expr->inputs; i++)
        e->ports[i] = (kops_port){.tiling = tiling,
                                  .operand = &tiling->plan->operands[i],
                                  .isa = isa,
                                  .dtype = work,
                                  .splat_dtype = work,
                                  .buffer = memory += KOPS_TILE_BYTES,
                                  .stage = stage};
    for (int i = 0; i < expr->depth; i++) e->buffers[i] = memory += KOPS_TILE_BYTES;
    e->spare = memory + KOPS_TILE_BYTES;
}

static bool ends_in_product(const kops_expr *expr) {
    const kops_step *last = &expr->steps[expr->length - 1];
    return last->kind == KOPS_STEP_BINARY && last->op == KOPS_BINARY_MUL;
}

int64_t kops_evaluator_buffered_size(const kops_expr *expr, const kops_tiling *tiling,
                                     kops_dtype work) {
    int64_t widest = expr->length > (ends_in_product(expr) ? 3 : 1) ? kops_size(work) : 0;
    bool any_array = false;
    for (int i = 0; i < expr->length; i++) {
        if (expr->steps[i].kind != KOPS_STEP_INPUT) continue;
        const kops_operand *operand = &tiling->plan->operands[expr->steps[i].input];
        if (kops_is_splat(tiling, operand)) continue;
        any_array = true;
        widest = kops_max(widest, kops_buffered_size(tiling, operand, work));
    }
    return any_array ? widest : kops_size(work);
}

static kops_panel number_panel(const kops_evaluator *e, const kops_number *number) {
    return (kops_panel){.data = (char *)kops_number_in(number, e->work), .splat = true};
}

/* Computes the value for a place on the stack. What is constant along an axis is computed once
 * along it, unless the result must be `whole` rows. */
static kops_panel combine(kops_evaluator *e, const kops_cursor *at, int place, kops_binary_op op,
                          kops_panel a, kops_panel b, bool whole) {
    const bool splat = a.splat && b.splat && !whole;
    const bool one_row = e->tiling->flat || (!a.pitch && !b.pitch);
    const int64_t cols = splat ? 1 : kops_run_length(e->tiling, at);
    const kops_panel out = {e->spare, one_row ? 0 : cols * kops_size(e->work), splat};
    const kops_map_args args = {
        .out = out, .in = {a, b}, .rows = one_row ? 1 : at->rows, .cols = cols};
    kops_binary_kernels_for(e->isa)->run[op][e->work](&args);
    e->spare = e->buffers[place];
    e->buffers[place] = out.data;
    return out;
}

static void run_steps(kops_evaluator *e, const kops_cursor *at, int length, kops_panel *stack) {
    int height = 0;
    for (const kops_step *step = e->expr->steps; step < e->expr->steps + length; step++) {
        if (step->kind == KOPS_STEP_INPUT) {
            stack[height++] = kops_port_read(&e->ports[step->input], at);
        } else if (step->kind == KOPS_STEP_LITERAL) {
            stack[height++] = number_panel(e, &step->literal);
        } else {
            const int top = --height - 1;
            stack[top] = combine(e, at, top, step->op, stack[top], stack[top + 1], false);
        }
    }
}

kops_terms kops_evaluate(kops_evaluator *e, const kops_cursor *at) {
    static const kops_number one = {1, 1, 1};
    const bool product = ends_in_product(e->expr);
    kops_panel stack[KOPS_EXPR_DEPTH];
    stack[0] = stack[1] = (kops_panel){0};
    run_steps(e, at, e->expr->length - product, stack);

    if (!stack[0].splat) return (kops_terms){stack[0], product ? stack[1] : (kops_panel){0}};
    if (product && !stack[1].splat) return (kops_terms){stack[1], stack[0]};
    const kops_panel factor = product ? stack[1] : number_panel(e, &one);
    return (kops_terms){.a = combine(e, at, 0, KOPS_BINARY_MUL, stack[0], factor, true)};
}

kops_terms kops_evaluate_times(kops_evaluator *e, const kops_cursor *at,
                               const kops_number *factor) {
    kops_terms terms = kops_evaluate(e, at);
    if (terms.b.data) terms.a = combine(e, at, 0, KOPS_BINARY_MUL, terms.a, terms.b, true);
    terms.b = number_panel(e, factor);
    return terms;
}
