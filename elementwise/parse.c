/* Reads a formula's text by operator precedence. Operators wait on a stack of their own, since a
 * run of signs, powers or conditions may be thousands long. */
#include "elementwise/graph.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

/* How tightly an operator binds: as in C, and a power as in Python. A bracket is an open '(' or
 * '?', which only its partner takes off the stack. */
typedef enum binding {
    BRACKET,
    CHOICE,
    OR,
    AND,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    EQUALITY,
    ORDER,
    SHIFT,
    SUM,
    PRODUCT,
    PREFIX,
    POWER
} binding;

typedef struct symbol {
    const char *text;
    kops_operation op;
    binding binding;
} symbol;

/* Longer ones first. */
static const symbol infixes[] = {{"**", KOPS_DO_POW, POWER},
                                 {"<<", KOPS_DO_SHIFT_LEFT, SHIFT},
                                 {">>", KOPS_DO_SHIFT_RIGHT, SHIFT},
                                 {"<=", KOPS_DO_LE, ORDER},
                                 {">=", KOPS_DO_GE, ORDER},
                                 {"==", KOPS_DO_EQ, EQUALITY},
                                 {"!=", KOPS_DO_NE, EQUALITY},
                                 {"&&", KOPS_DO_AND, AND},
                                 {"||", KOPS_DO_OR, OR},
                                 {"*", KOPS_DO_MUL, PRODUCT},
                                 {"/", KOPS_DO_DIV, PRODUCT},
                                 {"%", KOPS_DO_MOD, PRODUCT},
                                 {"+", KOPS_DO_ADD, SUM},
                                 {"-", KOPS_DO_SUB, SUM},
                                 {"<", KOPS_DO_LT, ORDER},
                                 {">", KOPS_DO_GT, ORDER},
                                 {"&", KOPS_DO_BIT_AND, BIT_AND},
                                 {"^", KOPS_DO_BIT_XOR, BIT_XOR},
                                 {"|", KOPS_DO_BIT_OR, BIT_OR}};

static const symbol prefixes[] = {
    {"-", KOPS_DO_NEG, PREFIX}, {"!", KOPS_DO_NOT, PREFIX}, {"~", KOPS_DO_BIT_NOT, PREFIX}};

/* An operation that waits for its last operand. Plain parentheses have KOPS_DO_COPY. */
typedef struct pending {
    kops_operation op;
    binding binding;
    char closer; /* that a bracket expects next: ',', ')' or ':' */
    int commas;  /* that are still to come */
} pending;

typedef struct parser {
    const char *text, *at;
    const kops_word *names;
    kops_expr *expr;
    kops_graph *graph;
    pending *top; /* the lowest is a bracket that the end of the text closes */
    int *values;  /* past the last node on their stack */
    int nesting;
    locale_t c_locale; /* so that a point is a point in any locale */
} parser;

static const char who[] = "kops_expr_create";

#define FAIL(p, format, ...)                                         \
    KOPS_FAIL(who, KOPS_ERR_ARGUMENT, "formula, column %d: " format, \
              (int)((p)->at - (p)->text) + 1, __VA_ARGS__)

static kops_status expected(const parser *p, const char *what) {
    if (!*p->at) return FAIL(p, "expected %s, but the formula ends", what);
    if (*p->at < ' ' || *p->at > '~')
        return FAIL(p, "expected %s, but found byte 0x%02x", what, (unsigned char)*p->at);
    return FAIL(p, "expected %s, but found '%c'", what, *p->at);
}

static char peek(parser *p) {
    p->at = kops_skip_spaces(p->at);
    return *p->at;
}

static const symbol *take_symbol(parser *p, const symbol *symbols, int count) {
    for (const symbol *s = symbols; s < symbols + count; s++) {
        if (p->at[0] != s->text[0] || (s->text[1] && p->at[1] != s->text[1])) continue;
        p->at += strlen(s->text);
        return s;
    }
    return NULL;
}

/* ---- The stacks ------------------------------------------------------------------------------ */

static bool is_two(const kops_node *node) {
    return node->op == KOPS_NODE_LITERAL && node->value.f64 == 2 && node->value.f32 == 2;
}

static void apply_top(parser *p) {
    kops_operation op = p->top->op;
    p->top--;
    if (op == KOPS_DO_COPY) return;
    p->expr->floating |= kops_has_trait(op, KOPS_FLOATING);
    if (kops_has_trait(op, KOPS_BITWISE)) p->expr->bitwise = kops_operation_name(op);
    int *args = p->values - kops_facts_of(op).inputs;
    /* The product is the correctly rounded power, and far faster. */
    if (op == KOPS_DO_POW && is_two(&p->graph->nodes[args[1]])) op = KOPS_DO_SQUARE;
    args[0] = kops_graph_apply(p->graph, op, args);
    p->values = args + 1;
}

static void apply_tighter_than(parser *p, binding limit) {
    while (p->top->binding > limit) apply_top(p);
}

static kops_status open_parenthesis(parser *p, kops_operation op) {
    if (peek(p) != '(') return expected(p, "'(' after the name of a function");
    if (++p->nesting > KOPS_EXPR_NESTING)
        return FAIL(p, "the limit is %d levels of nesting", KOPS_EXPR_NESTING);
    const int commas = kops_facts_of(op).inputs - 1;
    *++p->top = (pending){op, BRACKET, commas ? ',' : ')', commas};
    p->at++;
    return KOPS_OK;
}

/* ---- Operands -------------------------------------------------------------------------------- */

static bool is_letter(char c) {
    return c == '_' || (kops_lower(c) >= 'a' && kops_lower(c) <= 'z');
}

kops_word kops_read_name(const char *text) {
    int length = 0;
    while (is_letter(text[length]) || (length && kops_is_digit(text[length]))) length++;
    return (kops_word){text, length};
}

static const char *skip_digits(const char *text) {
    while (kops_is_digit(*text)) text++;
    return text;
}

static kops_status parse_number(parser *p) {
    const char *start = p->at, *digits_end = skip_digits(start);
    p->at = *digits_end == '.' ? skip_digits(digits_end + 1) : digits_end;
    if (kops_lower(*p->at) == 'e') {
        p->at += p->at[1] == '+' || p->at[1] == '-' ? 2 : 1;
        if (!kops_is_digit(*p->at)) return expected(p, "the digits of an exponent");
        p->at = skip_digits(p->at);
    }
    kops_number literal = {.f64 = strtod_l(start, NULL, p->c_locale),
                           .f32 = strtof_l(start, NULL, p->c_locale)};
    if (p->at == digits_end) {
        errno = 0;
        literal.i64 = strtoll(start, NULL, 10);
        if (errno) {
            p->at = start;
            return FAIL(p, "%s", "this integer does not fit int64; write it with a point");
        }
    }
    p->expr->floating |= p->at != digits_end;
    *p->values++ = kops_graph_literal(p->graph, literal);
    return KOPS_OK;
}

/* How many inputs have this name, in any letter case if none has it exactly. */
static int find_input(const parser *p, kops_word name, int *input) {
    int matches = 0;
    for (int i = 0; i < p->expr->inputs; i++) {
        if (!kops_words_match(p->names[i], name)) continue;
        *input = i;
        if (kops_words_equal(p->names[i], name)) return 1;
        matches++;
    }
    return matches;
}

/* The operation that a name stands for, or -1. An input hides it, but not from a call that spells
 * the name in another letter case. */
static int find_function(const parser *p, kops_word name, bool called) {
    static const char *const functions[] = {KOPS_EACH_PUBLIC_OPERATION(KOPS_OPERATION_NAME)};
    int input = 0;
    if (find_input(p, name, &input) && (!called || kops_words_equal(p->names[input], name)))
        return -1;
    return kops_find_word(name, functions, KOPS_COUNT(functions));
}

static kops_status parse_name(parser *p, kops_word name, bool called) {
    static const char *const constants[] = {"inf", "nan", "pi"};
    static const double values[] = {INFINITY, NAN, M_PI};
    int input = 0;
    const int matches = find_input(p, name, &input);
    const int constant = kops_find_word(name, constants, KOPS_COUNT(constants));
    /* Beside an input named Pi, pi is still the constant. */
    const bool spells_constant = constant >= 0 &&
                                 kops_words_equal(name, kops_read_name(constants[constant])) &&
                                 !(matches && kops_words_equal(name, p->names[input]));
    if (matches == 1 && !spells_constant) {
        *p->values++ = input;
    } else if (constant >= 0 && (matches == 0 || spells_constant)) {
        const kops_number literal = {.f64 = values[constant], .f32 = (float)values[constant]};
        *p->values++ = kops_graph_literal(p->graph, literal);
        p->expr->floating = true;
    } else {
        const char *unknown = called ? "is not among the functions" : "is not among the names";
        return FAIL(p, "\"%.*s\" %s", (int)kops_min(name.length, 60), name.text,
                    matches ? "matches several inputs but for letter case" : unknown);
    }
    p->at += name.length;
    return KOPS_OK;
}

/* Reads up to the next name or number, and that too. */
static kops_status parse_operand(parser *p) {
    for (;;) {
        while (peek(p) == '+') p->at++;
        const symbol *prefix = take_symbol(p, prefixes, KOPS_COUNT(prefixes));
        const kops_word name = kops_read_name(p->at);
        if (prefix) {
            *++p->top = (pending){.op = prefix->op, .binding = prefix->binding};
        } else if (*p->at == '(') {
            KOPS_TRY(open_parenthesis(p, KOPS_DO_COPY));
        } else if (name.length) {
            const bool called = *kops_skip_spaces(p->at + name.length) == '(';
            const int function = find_function(p, name, called);
            if (function < 0) return parse_name(p, name, called);
            p->at += name.length;
            KOPS_TRY(open_parenthesis(p, (kops_operation)function));
        } else {
            return kops_is_digit(p->at[*p->at == '.']) ? parse_number(p)
                                                       : expected(p, "a name, a number or '('");
        }
    }
}

/* ---- Operators ------------------------------------------------------------------------------- */

static kops_status expected_closer(const parser *p) {
    const pending *bracket = p->top;
    if (!bracket->closer) return expected(p, "an operator or the end");
    if (bracket->closer == ':') return expected(p, "an operator or ':'");
    const int inputs = kops_facts_of(bracket->op).inputs;
    if (bracket->op != KOPS_DO_COPY && (*p->at == ',' || *p->at == ')'))
        return FAIL(p, "expected '%c', since this function takes %d argument%s", bracket->closer,
                    inputs, inputs == 1 ? "" : "s");
    return expected(p, bracket->closer == ',' ? "an operator or ','" : "an operator or ')'");
}

/* Reads up to the next operand. `more` says whether there is one. */
static kops_status parse_operator(parser *p, bool *more) {
    for (*more = true;; p->nesting--, apply_top(p)) {
        const char next = peek(p);
        const symbol *infix = take_symbol(p, infixes, KOPS_COUNT(infixes));
        if (infix) { /* only powers and choices group from the right */
            apply_tighter_than(p, infix->binding == POWER ? POWER : infix->binding - 1);
            *++p->top = (pending){.op = infix->op, .binding = infix->binding};
            return KOPS_OK;
        }
        apply_tighter_than(p, next == '?' ? CHOICE : BRACKET);
        if (next == '?')
            *++p->top = (pending){.op = KOPS_DO_WHERE, .binding = BRACKET, .closer = ':'};
        else if (next != p->top->closer)
            return expected_closer(p);
        if (next == ':') p->top->binding = CHOICE;
        if (next == ',' && --p->top->commas == 0) p->top->closer = ')';
        *more = next != '\0';
        p->at += *more;
        if (next != ')') return KOPS_OK;
    }
}

static kops_status parse_all(parser *p, int *root) {
    *p->top = (pending){.op = KOPS_DO_COPY, .binding = BRACKET};
    for (bool more = true; more;) {
        KOPS_TRY(parse_operand(p));
        KOPS_TRY(parse_operator(p, &more));
    }
    *root = p->values[-1];
    return KOPS_OK;
}

kops_status kops_parse(kops_expr *expr, kops_graph *graph, const kops_word *names,
                       const char *formula, int *root) {
    const size_t room = strlen(formula) + 1;
    pending *stack = calloc(room, sizeof(pending) + sizeof(int));
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    kops_status status;
    if (stack && c_locale) {
        parser p = {formula, formula, names, expr, graph, stack, (int *)(stack + room),
                    0,       c_locale};
        status = parse_all(&p, root);
    } else {
        status = KOPS_FAIL(who, KOPS_ERR_MEMORY, "no memory to read the formula");
    }
    if (c_locale) freelocale(c_locale);
    free(stack);
    return status;
}
