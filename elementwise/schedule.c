/* Orders a graph's nodes so that few values wait, and turns them into steps. */
#include "elementwise/graph.h"

/* A node, and what is worked out about it. */
typedef struct item {
    uint16_t op, inputs, args[3];
    uint16_t uses;  /* that are still to come */
    uint16_t need;  /* the most values that wait while it is computed, its own included */
    uint16_t place; /* KOPS_NOWHERE until it has one */
    bool ordered;
} item;

typedef struct scheduler {
    kops_expr *expr;
    const kops_node *nodes;
    kops_number *literals;
    kops_step *steps;
    item *items;
    uint16_t *order, *path;
    uint32_t busy_slots;
} scheduler;

int64_t kops_schedule_bytes(int room) {
    return room *
           (int64_t)(sizeof(kops_number) + sizeof(kops_step) + sizeof(item) + 2 * sizeof(uint16_t));
}

static void count_uses(scheduler *s, int root) {
    for (int n = 0; n <= root; n++) {
        const kops_node *node = &s->nodes[n];
        s->items[n] = (item){.op = node->op,
                             .inputs = (uint16_t)kops_node_inputs(node),
                             .args = {node->args[0], node->args[1], node->args[2]},
                             .uses = n == root,
                             .place = node->op == KOPS_NODE_INPUT ? (uint16_t)n : KOPS_NOWHERE};
    }
    for (const item *it = &s->items[root]; it > s->items; it--)
        for (int i = 0; it->uses && i < it->inputs; i++) s->items[it->args[i]].uses++;
}

/* A weighted sum then takes one step a term, and never leaves the accumulator. */
static void absorb_product(const scheduler *s, item *sum) {
    if (sum->op != KOPS_DO_ADD && sum->op != KOPS_DO_SUB) return;
    for (int side = 1; side >= (sum->op == KOPS_DO_SUB); side--) {
        const item *product = &s->items[sum->args[side]];
        if (product->op != KOPS_DO_MUL || product->uses > 1) continue;
        sum->op = sum->op == KOPS_DO_ADD ? KOPS_DO_ADD_PRODUCT : KOPS_DO_SUB_PRODUCT;
        sum->inputs = 3;
        sum->args[0] = sum->args[!side];
        sum->args[1] = product->args[0], sum->args[2] = product->args[1];
        return;
    }
}

/* Ershov's number: an operand is computed while those that need at least as much are waiting. */
static uint16_t need_of(const scheduler *s, const item *it) {
    int64_t need = it->inputs > 0;
    for (int i = 0; i < it->inputs; i++) {
        const int own = s->items[it->args[i]].need;
        int waiting = 0;
        for (int j = 0; j < it->inputs; j++) waiting += j != i && s->items[it->args[j]].need >= own;
        if (own) need = kops_max(need, own + waiting);
    }
    return (uint16_t)need;
}

/* Depth first, and the neediest operand first. Gives the number of operations. */
static int put_in_order(scheduler *s, int root) {
    int count = 0, depth = 0;
    s->path[depth++] = (uint16_t)root;
    while (depth) {
        item *it = &s->items[s->path[depth - 1]];
        int need = 0;
        for (int i = 0; i < it->inputs; i++) {
            const item *operand = &s->items[it->args[i]];
            if (operand->ordered || operand->need <= need) continue;
            need = operand->need, s->path[depth] = it->args[i];
        }
        if (need)
            depth++;
        else
            it->ordered = true, s->order[count++] = s->path[--depth];
    }
    return count;
}

static uint16_t use(scheduler *s, int n) {
    item *it = &s->items[n];
    if (it->op == KOPS_NODE_LITERAL && it->place == KOPS_NOWHERE) {
        it->place = (uint16_t)(KOPS_FIRST_LITERAL + s->expr->literal_count);
        s->literals[s->expr->literal_count++] = s->nodes[n].value;
    }
    if (--it->uses == 0 && it->inputs && it->place != KOPS_NOWHERE)
        s->busy_slots &= ~(1u << (it->place - KOPS_FIRST_SLOT));
    return it->place;
}

/* Which of next's operands can stay in the accumulator after node n, or -1. */
static int handed_on(const scheduler *s, int n, const item *next) {
    if (kops_facts_of(s->items[n].op).cost || kops_facts_of(next->op).cost) return -1;
    for (int i = 0; i < next->inputs; i++)
        if (next->args[i] == n) return i;
    return -1;
}

static kops_step step_for(scheduler *s, int n, int held) {
    const item *it = &s->items[n];
    const bool swap = held == 1 && kops_has_trait(it->op, KOPS_COMMUTES);
    kops_step step = {.op = (uint8_t)it->op,
                      .inputs = (uint8_t)it->inputs,
                      .held = held < 0 || swap ? 0 : (uint8_t)held,
                      .loads = held < 0,
                      .keep = KOPS_PLACE_OUT,
                      .depends = s->nodes[n].depends};
    for (int i = 0; i < it->inputs; i++) step.args[i ^ swap] = use(s, it->args[i]);
    return step;
}

static bool emit_steps(scheduler *s, int count) {
    for (int at = 0, held = -1; at < count; at++) {
        const int n = s->order[at];
        item *it = &s->items[n];
        s->steps[at] = step_for(s, n, held);
        if (at == count - 1) break;
        held = handed_on(s, n, &s->items[s->order[at + 1]]);
        if (held < 0 || it->uses > 1) {
            const int slot = __builtin_ctz(~s->busy_slots);
            if (slot == KOPS_EXPR_SLOTS) return false;
            s->busy_slots |= 1u << slot;
            s->expr->slots = (int)kops_max(s->expr->slots, slot + 1);
            it->place = (uint16_t)(KOPS_FIRST_SLOT + slot);
        }
        s->steps[at].keep = it->place;
    }
    s->expr->step_count = count;
    return true;
}

static void count_repeats(kops_step *steps, int count) {
    for (int at = count - 2; at >= 0; at--) {
        const kops_step *next = &steps[at + 1];
        if (next->op == steps[at].op && next->held == steps[at].held && !next->loads &&
            steps[at].keep == KOPS_NOWHERE)
            steps[at].repeats = (uint16_t)(next->repeats + 1);
    }
}

static void weigh(kops_expr *expr) {
    expr->length = 0, expr->calls = false;
    for (const kops_step *step = expr->steps; step < expr->steps + expr->step_count; step++) {
        const int cost = kops_facts_of(step->op).cost;
        expr->length += 1 + cost;
        expr->calls |= cost > 0;
    }
}

bool kops_schedule(kops_expr *expr, const kops_graph *graph, int root, void *memory) {
    const int count = root + 1;
    scheduler s = {.expr = expr, .nodes = graph->nodes, .literals = memory};
    s.steps = (kops_step *)(s.literals + count), s.items = (item *)(s.steps + count);
    s.order = (uint16_t *)(s.items + count), s.path = s.order + count;
    expr->steps = s.steps, expr->literals = s.literals;
    expr->literal_count = expr->slots = 0;
    expr->nodes = graph->nodes, expr->node_count = count, expr->shares = graph->shares;

    count_uses(&s, root);
    for (item *it = s.items; it < s.items + count; it++) {
        absorb_product(&s, it);
        it->need = need_of(&s, it);
    }
    if (s.items[root].inputs) {
        if (!emit_steps(&s, put_in_order(&s, root))) return false;
    } else {
        s.steps[0] = kops_lone_step(KOPS_DO_COPY);
        s.steps[0].args[0] = use(&s, root), s.steps[0].depends = s.nodes[root].depends;
        expr->step_count = 1;
    }
    count_repeats(s.steps, expr->step_count);
    weigh(expr);
    return true;
}
