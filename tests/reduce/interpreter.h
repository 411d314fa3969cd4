/* Formulas as trees, evaluated one element at a time. Inputs are named a, b, c and so on. */
#ifndef TESTS_REDUCE_INTERPRETER_H
#define TESTS_REDUCE_INTERPRETER_H

#include "tests/support/support.h"

typedef struct node {
    enum { INPUT, LITERAL, NEGATE, ADD = '+', SUBTRACT = '-', MULTIPLY = '*' } kind;
    const struct node *left, *right;
    int input;
    real value;
    bool floating; /* there is a floating literal in this tree */
} node;

const node *parse(const char *formula); /* which is well formed */

/* Rounds or wraps each step to the compute type, which the inputs have already. */
real evaluate(const node *tree, kops_dtype compute, const real *inputs);

#endif
