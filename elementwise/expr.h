/* A compiled formula. Its text becomes a graph (parse.c, graph.c), and that a list of steps
 * (schedule.c). */
#ifndef KOPS_ELEMENTWISE_EXPR_H
#define KOPS_ELEMENTWISE_EXPR_H

#include "elementwise/elementwise.h"
#include "elementwise/step.h"
#include "runtime/text.h"

enum { KOPS_EXPR_CHARACTERS = 4096, KOPS_EXPR_NESTING = 64 };

/* A literal is rounded once to each compute type, since the type is known only at the call. */
typedef struct kops_number {
    int64_t i64;
    double f64;
    float f32;
} kops_number;

struct kops_expr {
    const kops_step *steps;
    const kops_number *literals;
    int step_count, literal_count, slots;
    int inputs;
    int length;    /* its time on one vector, as a number of vectors moved through the L2 cache */
    bool calls;    /* a step is not light */
    bool floating; /* a literal or an operation is */
    const char *bitwise;           /* the name of an operation that refuses floating work */
    const struct kops_node *nodes; /* the graph, up to its root */
    int node_count;
    bool shares; /* its repeated parts are computed once */
};

static inline const void *kops_number_in(const kops_number *literal, kops_dtype work) {
    if (work == KOPS_F32) return &literal->f32;
    return work == KOPS_F64 ? (const void *)&literal->f64 : &literal->i64;
}

/* The formulas "x" and "a * b". */
extern const kops_expr kops_expr_identity, kops_expr_product;

/* 1 if the formula is one input, 2 if it is the product of two, and otherwise 0. `factors` gets
 * their indices; a lone input's twice. */
int kops_expr_factors(const kops_expr *expr, int factors[2]);

/* The formula that is one operation on its inputs. */
static inline kops_expr kops_expr_of_step(const kops_step *lone) {
    return (kops_expr){.steps = lone,
                       .step_count = 1,
                       .inputs = lone->inputs,
                       .calls = kops_facts_of(lone->op).cost > 0};
}

/* ---- For calls that take a formula ----------------------------------------------------------- */

/* Refuses a NULL formula or list of inputs, and a count that is not the formula's. */
kops_status kops_expr_check_count(const kops_call *call, const kops_expr *expr,
                                  const kops_tensor *inputs, int count);

/* "inputs[i]", for messages. */
const char *kops_expr_input_name(int i);

/* Refuses a compute type that a step has no meaning in. If the call has enough elements to gain by
 * it, *expr becomes a formula of the same inputs in which all that depends only on scalars is
 * done, and which lasts until the call ends. */
kops_status kops_expr_prepare(kops_call *call, const kops_expr **expr,
                              const kops_tensor *const *inputs, kops_dtype work, int64_t elements);

#endif
