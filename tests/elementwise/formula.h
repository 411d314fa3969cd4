/* Formulas that are built together with their values. */
#ifndef TESTS_ELEMENTWISE_FORMULA_H
#define TESTS_ELEMENTWISE_FORMULA_H

#include "tests/elementwise/meanings.h"

enum { MOST_INPUTS = 16 };

/* A formula's text with no more parentheses than it needs, and its value at each index. */
typedef struct term {
    const char *text;
    int binding;
    real *values;
    bool constant;
} term;

typedef struct builder {
    kops_tensor x[1 + MOST_INPUTS]; /* the output, and the inputs a, b, c and so on */
    int inputs;
    kops_dtype work;
    int64_t size;
    term made[8]; /* some earlier terms, to repeat */
    int count;
} builder;

term input(const builder *b, int i);
term literal(const builder *b, const char *digits);
term applied(const builder *b, kops_op op, const term *args);
#define APPLIED(b, op, ...) applied(b, KOPS_OP_##op, (const term[]){__VA_ARGS__})

bool works_in(kops_op op, kops_dtype work);
term random_term(builder *b, int depth);

/* Runs kops_expr_eval as a case, against the term's values. */
void check_term(const builder *b, term t, void (*configure)(kops_context *ctx));

#endif
