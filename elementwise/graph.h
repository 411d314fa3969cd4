/* A formula on its way from text to steps: a graph in which constants are folded, and equal parts
 * are one node. Nothing here recurses, since a graph may be thousands of nodes deep. */
#ifndef KOPS_ELEMENTWISE_GRAPH_H
#define KOPS_ELEMENTWISE_GRAPH_H

#include "elementwise/expr.h"

enum { KOPS_NODE_INPUT = KOPS_OPERATIONS, KOPS_NODE_LITERAL };

/* Nodes are known by their index. The inputs come first, and any node after its operands. */
typedef struct kops_node {
    uint16_t op; /* a kops_operation, or one of the two above */
    uint16_t args[3];
    uint16_t depends;  /* as in a step */
    kops_number value; /* of a literal */
} kops_node;

typedef struct kops_graph {
    kops_node *nodes;
    int count, inputs;
    uint16_t *table; /* a hash table of nodes, in which 0 is empty and others count from 1 */
    uint32_t table_mask;
    bool shares;     /* equal operations are one node; without that, the graph is a tree */
    kops_isa isa;    /* the code path that folds constants */
    kops_dtype work; /* the compute type that they are folded in; 0 for all three */
} kops_graph;

static inline int kops_node_inputs(const kops_node *node) {
    return node->op < KOPS_OPERATIONS ? kops_facts_of(node->op).inputs : 0;
}

/* For a graph of at most `room` nodes, inputs included, and its program. */
int64_t kops_graph_bytes(int room);
/* Gives the end of the memory that the graph takes, where kops_schedule may go on. */
void *kops_graph_begin(kops_graph *graph, int inputs, int room, void *memory);

int kops_graph_literal(kops_graph *graph, kops_number value);
int kops_graph_apply(kops_graph *graph, kops_operation op, const int *args);

int64_t kops_schedule_bytes(int room);
/* Sets expr's program, which lies in `memory`. Fails if shared values need too many slots. */
bool kops_schedule(kops_expr *expr, const kops_graph *graph, int root, void *memory);

/* Adds a formula over the given names to a graph, with at most a node a character. Sets what the
 * text alone says of expr's compute type. */
kops_status kops_parse(kops_expr *expr, kops_graph *graph, const kops_word *names,
                       const char *formula, int *root);

/* The name that starts at text; it is empty if none does. */
kops_word kops_read_name(const char *text);

#endif
