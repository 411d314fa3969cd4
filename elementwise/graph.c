/* Builds a formula's graph. Nothing is reordered or simplified in a way that could change a bit. */
#include "elementwise/graph.h"

#include "elementwise/cpu/interpreter.h"

static uint32_t table_size(int room) {
    return 4u << (31 - __builtin_clz((unsigned)room | 1));
}

int64_t kops_graph_bytes(int room) {
    return room * (int64_t)sizeof(kops_node) + table_size(room) * (int64_t)sizeof(uint16_t) +
           kops_schedule_bytes(room);
}

void *kops_graph_begin(kops_graph *graph, int inputs, int room, void *memory) {
    graph->nodes = memory, graph->count = graph->inputs = inputs;
    graph->table = (uint16_t *)(graph->nodes + room), graph->table_mask = table_size(room) - 1;
    memset(graph->table, 0, table_size(room) * sizeof *graph->table);
    for (int i = 0; i < inputs; i++)
        graph->nodes[i] = (kops_node){.op = KOPS_NODE_INPUT, .depends = (uint16_t)(1 << i)};
    return graph->table + table_size(room);
}

/* What tells nodes apart. Literals differ by their bits, so that 0 is not -0. */
typedef struct key {
    uint64_t words[4];
} key;

static key key_of(const kops_node *node) {
    key k = {{node->op, (uint64_t)node->value.i64}};
    for (int i = 0; i < 3; i++) k.words[0] = k.words[0] << 16 | node->args[i];
    memcpy(&k.words[2], &node->value.f64, sizeof node->value.f64);
    memcpy(&k.words[3], &node->value.f32, sizeof node->value.f32);
    return k;
}

static int append(kops_graph *graph, const kops_node *node) {
    graph->nodes[graph->count] = *node;
    return graph->count++;
}

static int find_or_append(kops_graph *graph, const kops_node *node) {
    const key wanted = key_of(node);
    uint64_t hash = 0;
    for (int i = 0; i < KOPS_COUNT(wanted.words); i++)
        hash = (hash ^ hash >> 32 ^ wanted.words[i]) * 0x9e3779b97f4a7c15u;
    for (uint64_t at = hash >> 48;; at++) {
        uint16_t *entry = &graph->table[at & graph->table_mask];
        if (!*entry) *entry = (uint16_t)(append(graph, node) + 1);
        const key found = key_of(&graph->nodes[*entry - 1]);
        if (memcmp(&found, &wanted, sizeof found) == 0) return *entry - 1;
    }
}

int kops_graph_literal(kops_graph *graph, kops_number value) {
    return find_or_append(graph, &(kops_node){.op = KOPS_NODE_LITERAL, .value = value});
}

/* The kernels do the arithmetic, so a folded step is rounded as any other. */
static kops_number fold(const kops_graph *graph, const kops_node *node) {
    static const kops_dtype types[] = {KOPS_I64, KOPS_F32, KOPS_F64};
    const kops_operation_facts facts = kops_facts_of(node->op);
    kops_number result = {0};
    for (const kops_dtype *type = types; type < types + KOPS_COUNT(types); type++) {
        if (!KOPS_WORKS_IN(*type, facts.traits) || (graph->work && graph->work != *type)) continue;
        kops_map_args args = {
            .out.data = (char *)kops_number_in(&result, *type), .rows = 1, .cols = 1};
        for (int i = 0; i < facts.inputs; i++)
            args.in[i].data = (char *)kops_number_in(&graph->nodes[node->args[i]].value, *type);
        kops_apply_to_tile(graph->isa, node->op, *type, &args);
    }
    return result;
}

int kops_graph_apply(kops_graph *graph, kops_operation op, const int *args) {
    if (op == KOPS_DO_MUL && args[0] == args[1]) op = KOPS_DO_SQUARE;
    const bool swap = kops_has_trait(op, KOPS_COMMUTES) && args[0] > args[1];
    kops_node node = {.op = (uint16_t)op};
    for (int i = 0; i < kops_facts_of(op).inputs; i++) {
        node.args[i] = (uint16_t)args[i ^ swap];
        node.depends |= graph->nodes[args[i]].depends;
    }
    if (!node.depends) return kops_graph_literal(graph, fold(graph, &node));
    return graph->shares ? find_or_append(graph, &node) : append(graph, &node);
}
