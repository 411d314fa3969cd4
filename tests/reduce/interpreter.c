/* A recursive-descent parser, and a walk over its tree. */
#include "tests/reduce/interpreter.h"

static const node *new_node(node n) {
    n.floating |= (n.left && n.left->floating) || (n.right && n.right->floating);
    return memcpy(temporary(1, sizeof n), &n, sizeof n);
}

static bool takes(const char **at, const char *token) {
    *at += strspn(*at, " ");
    if (!g_str_has_prefix(*at, token)) return false;
    *at += strlen(token);
    return true;
}

static const node *parse_sum(const char **at);

static const node *parse_factor(const char **at) {
    if (takes(at, "+")) return parse_factor(at);
    if (takes(at, "-")) return new_node((node){NEGATE, .left = parse_factor(at)});
    if (takes(at, "(")) {
        const node *inside = parse_sum(at);
        if (!takes(at, ")")) g_error("a parenthesis is missing before \"%s\"", *at);
        return inside;
    }
    if (takes(at, "pi")) return new_node((node){LITERAL, .value = M_PIl, .floating = true});

    const char *start = *at;
    char *end;
    const real value = strtold(start, &end);
    if (end == start) return new_node((node){INPUT, .input = *(*at)++ - 'a'});
    *at = end;
    const bool floating = start + strspn(start, "0123456789") < end;
    return new_node((node){LITERAL, .value = value, .floating = floating});
}

static const node *parse_product(const char **at) {
    const node *tree = parse_factor(at);
    while (takes(at, "*")) tree = new_node((node){MULTIPLY, tree, .right = parse_factor(at)});
    return tree;
}

static const node *parse_sum(const char **at) {
    const node *tree = parse_product(at);
    for (bool plus; (plus = takes(at, "+")) || takes(at, "-");)
        tree = new_node((node){plus ? ADD : SUBTRACT, tree, .right = parse_product(at)});
    return tree;
}

const node *parse(const char *formula) {
    const node *tree = parse_sum(&formula);
    if (*formula) g_error("a formula goes on with \"%s\"", formula);
    return tree;
}

real evaluate(const node *tree, kops_dtype compute, const real *inputs) {
    if (tree->kind == INPUT) return inputs[tree->input];
    if (tree->kind == LITERAL) return rounded(compute, tree->value);
    const real left = evaluate(tree->left, compute, inputs);
    if (tree->kind == NEGATE) return fused(compute, -0.0, -1, left);
    const real right = evaluate(tree->right, compute, inputs);
    if (tree->kind == MULTIPLY) return fused(compute, -0.0, left, right);
    return fused(compute, left, tree->kind == ADD ? 1 : -1, right);
}
