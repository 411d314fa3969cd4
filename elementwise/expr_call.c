/* What the calls that evaluate a formula share. */
#include "elementwise/graph.h"
#include "tile/kernels.h"

/* Compiling a formula anew takes about as long as one light step on this many elements. */
enum { WORTH_BINDING = 8 << 10 };

static const kops_step copy = {KOPS_DO_COPY, 1, 0, true, {0}, KOPS_PLACE_OUT, 1, 0};
static const kops_step product = {KOPS_DO_MUL, 2, 0, true, {0, 1}, KOPS_PLACE_OUT, 3, 0};
const kops_expr kops_expr_identity = {.steps = &copy, .step_count = 1, .inputs = 1, .length = 1};
const kops_expr kops_expr_product = {.steps = &product, .step_count = 1, .inputs = 2, .length = 3};

int kops_expr_factors(const kops_expr *expr, int factors[2]) {
    const kops_step *s = expr->steps;
    if (expr->step_count > 1 || expr->literal_count) return 0;
    if (s->op != KOPS_DO_COPY && s->op != KOPS_DO_MUL && s->op != KOPS_DO_SQUARE) return 0;
    factors[0] = s->args[0], factors[1] = s->args[s->inputs - 1];
    return s->op == KOPS_DO_COPY ? 1 : 2;
}

kops_status kops_expr_check_count(const kops_call *call, const kops_expr *expr,
                                  const kops_tensor *inputs, int count) {
    if (!expr) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "expr is NULL");
    if (count != expr->inputs)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "count is %d, but the formula has %d inputs", count, expr->inputs);
    if (count && !inputs) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "inputs is NULL");
    return KOPS_OK;
}

const char *kops_expr_input_name(int i) {
    static const char *const names[KOPS_MAX_INPUTS] = {
        "inputs[0]",  "inputs[1]",  "inputs[2]",  "inputs[3]", "inputs[4]",  "inputs[5]",
        "inputs[6]",  "inputs[7]",  "inputs[8]",  "inputs[9]", "inputs[10]", "inputs[11]",
        "inputs[12]", "inputs[13]", "inputs[14]", "inputs[15]"};
    return names[i];
}

static bool has_step_of_scalars(const kops_expr *expr, const kops_tensor *const *inputs) {
    unsigned arrays = 0;
    for (int i = 0; i < expr->inputs; i++) arrays |= (unsigned)!kops_is_scalar(inputs[i]) << i;
    for (int n = 0; n < expr->node_count; n++)
        if (kops_node_inputs(&expr->nodes[n]) && !(expr->nodes[n].depends & arrays)) return true;
    return false;
}

/* Builds the graph again with literals for the scalars, which folds whatever needs only them. */
static int rebuild(kops_graph *graph, const kops_expr *expr, const kops_tensor *const *inputs,
                   int *renamed) {
    for (int n = 0; n < expr->node_count; n++) {
        const kops_node *node = &expr->nodes[n];
        kops_number value = node->value;
        if (node->op == KOPS_NODE_LITERAL) {
            renamed[n] = kops_graph_literal(graph, value);
        } else if (node->op != KOPS_NODE_INPUT) {
            int args[3] = {0};
            for (int i = 0; i < kops_node_inputs(node); i++) args[i] = renamed[node->args[i]];
            renamed[n] = kops_graph_apply(graph, node->op, args);
        } else if (kops_is_scalar(inputs[n])) {
            kops_convert(graph->isa, graph->work, (void *)kops_number_in(&value, graph->work),
                         inputs[n]->dtype, inputs[n]->data, 1);
            renamed[n] = kops_graph_literal(graph, value);
        } else {
            renamed[n] = n;
        }
    }
    return renamed[expr->node_count - 1];
}

static kops_status bind_scalars(kops_call *call, const kops_expr **expr,
                                const kops_tensor *const *inputs, kops_dtype work) {
    const int room = (*expr)->inputs + (*expr)->node_count;
    kops_expr *bound;
    int *renamed;
    KOPS_TRY(kops_scratch(call, (int64_t)sizeof *bound + kops_graph_bytes(room), &bound));
    KOPS_TRY(kops_scratch(call, room * (int64_t)sizeof *renamed, &renamed));
    *bound = **expr;
    kops_graph graph = {.shares = bound->shares, .isa = call->ctx->isa, .work = work};
    void *rest = kops_graph_begin(&graph, bound->inputs, room, bound + 1);
    const int root = rebuild(&graph, *expr, inputs, renamed);
    if (kops_schedule(bound, &graph, root, rest)) *expr = bound;
    return KOPS_OK;
}

kops_status kops_expr_prepare(kops_call *call, const kops_expr **expr,
                              const kops_tensor *const *inputs, kops_dtype work, int64_t elements) {
    if ((*expr)->bitwise && work != KOPS_I64)
        return KOPS_FAIL(call->name, KOPS_ERR_DTYPE,
                         "expr has the bit operation KOPS_OP_%s, but its work is in %s",
                         (*expr)->bitwise, kops_dtype_name(work));
    if (elements < WORTH_BINDING || !has_step_of_scalars(*expr, inputs)) return KOPS_OK;
    return bind_scalars(call, expr, inputs, work);
}
