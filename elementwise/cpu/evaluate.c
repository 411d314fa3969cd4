/* Formulas and operations on tiles, for other families. */
#include "elementwise/cpu/evaluate.h"

#include "elementwise/cpu/interpreter.h"

int64_t kops_evaluator_bytes(const kops_expr *expr) {
    return (int64_t)(expr->inputs + 2) * KOPS_TILE_BYTES + kops_interpreter_bytes(expr);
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
    e->spare = memory += KOPS_TILE_BYTES;
    e->interpreter = (kops_interpreter *)(memory + KOPS_TILE_BYTES), e->started = false;
}

static bool is_array(const kops_tiling *tiling, int place) {
    return place < KOPS_MAX_INPUTS && !kops_is_splat(tiling, &tiling->plan->operands[place]);
}

/* Whether the formula's one step can be left to the consumer. */
static bool is_terms_already(const kops_expr *expr, const kops_tiling *tiling) {
    const kops_step *s = expr->steps;
    return expr->step_count == 1 &&
           (s->op == KOPS_DO_COPY || s->op == KOPS_DO_MUL || s->op == KOPS_DO_SQUARE) &&
           (is_array(tiling, s->args[0]) || is_array(tiling, s->args[s->inputs - 1]));
}

static unsigned inputs_used(const kops_expr *expr) {
    return expr->steps[expr->step_count - 1].depends;
}

int64_t kops_evaluator_buffered_size(const kops_expr *expr, const kops_tiling *tiling,
                                     kops_dtype work) {
    int64_t widest = is_terms_already(expr, tiling) ? 0 : kops_size(work);
    for (int i = 0; i < expr->inputs; i++)
        if (inputs_used(expr) >> i & 1 && is_array(tiling, i))
            widest = kops_max(widest, kops_buffered_size(tiling, &tiling->plan->operands[i], work));
    return widest;
}

static kops_panel number_panel(const kops_evaluator *e, const kops_number *number) {
    return (kops_panel){.data = (char *)kops_number_in(number, e->work), .splat = true};
}

static kops_panel read_place(kops_evaluator *e, const kops_cursor *at, int place) {
    if (place < KOPS_MAX_INPUTS) return kops_port_read(&e->ports[place], at);
    return number_panel(e, &e->expr->literals[place - KOPS_FIRST_LITERAL]);
}

/* Rows that are all alike are computed once. */
static kops_panel compute(kops_evaluator *e, const kops_cursor *at) {
    static const kops_number unused;
    kops_map_tile tile;
    bool rows_differ = false;
    for (int i = 0; i < e->expr->inputs; i++) {
        tile.in[i] =
            inputs_used(e->expr) >> i & 1 ? read_place(e, at, i) : number_panel(e, &unused);
        rows_differ |= tile.in[i].pitch && !e->tiling->flat;
    }
    tile.rows = rows_differ ? at->rows : 1, tile.cols = kops_run_length(e->tiling, at);
    tile.out = (kops_panel){e->spare, rows_differ ? tile.cols * kops_size(e->work) : 0, false};
    tile.stream = tile.from_memory = false;
    const struct kops_interpreter_kernels *kernels = kops_interpreter_kernels_for(e->isa);
    if (!e->started) kernels->start(e->interpreter, e->expr, e->work);
    e->started = true;
    kernels->run(e->interpreter, &tile);
    return tile.out;
}

kops_terms kops_evaluate(kops_evaluator *e, const kops_cursor *at) {
    if (!is_terms_already(e->expr, e->tiling)) return (kops_terms){.a = compute(e, at)};
    const kops_step *s = e->expr->steps;
    const kops_panel a = read_place(e, at, s->args[0]);
    if (s->op == KOPS_DO_COPY) return (kops_terms){.a = a};
    const kops_panel b = s->op == KOPS_DO_MUL ? read_place(e, at, s->args[1]) : a;
    return a.splat ? (kops_terms){b, a} : (kops_terms){a, b};
}

kops_terms kops_evaluate_times(kops_evaluator *e, const kops_cursor *at,
                               const kops_number *factor) {
    return (kops_terms){compute(e, at), number_panel(e, factor)};
}

void kops_apply_to_tile(kops_isa isa, kops_operation op, kops_dtype work,
                        const kops_map_args *args) {
    /* kops_interpreter_bytes for three inputs, with room for the head. */
    _Alignas(KOPS_CACHE_LINE) char memory[(KOPS_MAP_INPUTS + 4) * KOPS_BLOCK_ROOM];
    const kops_step step = kops_lone_step(op);
    const kops_expr expr = kops_expr_of_step(&step);
    kops_map_tile tile;
    tile.out = args->out, tile.rows = args->rows, tile.cols = args->cols,
    tile.stream = args->stream, tile.from_memory = false;
    for (int i = 0; i < expr.inputs; i++) tile.in[i] = args->in[i];
    kops_interpreter_kernels_for(isa)->start((kops_interpreter *)memory, &expr, work);
    kops_interpreter_kernels_for(isa)->run(memory, &tile);
}
