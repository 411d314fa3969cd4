/* Compiles a formula's text by recursive descent:
 *
 *     sum     = product { ("+" | "-") product }
 *     product = factor { "*" factor }
 *     factor  = { "+" | "-" } ( number | name | "(" sum ")" )
 */
#include "elementwise/expr.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

typedef struct parser {
    const char *text, *at;
    const kops_word *names;
    kops_expr *expr;
    kops_step *steps;
    int height, nesting;
    locale_t c_locale; /* so that a point is a point in any locale */
} parser;

#define FAIL(p, format, ...)                                                        \
    KOPS_FAIL("kops_expr_create", KOPS_ERR_ARGUMENT, "formula, column %d: " format, \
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

static void emit(parser *p, kops_step step) {
    p->steps[p->expr->length++] = step;
    p->height += step.kind == KOPS_STEP_BINARY ? -1 : 1;
    if (p->height > p->expr->depth) p->expr->depth = p->height;
}

static void emit_binary(parser *p, kops_binary_op op) {
    emit(p, (kops_step){.kind = KOPS_STEP_BINARY, .op = op});
}

static void emit_literal(parser *p, kops_number literal) {
    emit(p, (kops_step){.kind = KOPS_STEP_LITERAL, .literal = literal});
}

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
    emit_literal(p, literal);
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

static kops_status parse_name(parser *p, kops_word name) {
    static const char *const constants[] = {"inf", "nan", "pi"};
    static const double values[] = {INFINITY, NAN, M_PI};
    int input = 0;
    const int matches = find_input(p, name, &input);
    const int constant = kops_find_word(name, constants, KOPS_COUNT(constants));
    if (matches == 1) {
        emit(p, (kops_step){.kind = KOPS_STEP_INPUT, .input = input});
    } else if (matches == 0 && constant >= 0) {
        emit_literal(p, (kops_number){.f64 = values[constant], .f32 = (float)values[constant]});
        p->expr->floating = true;
    } else {
        return FAIL(p, "\"%.*s\" %s", (int)kops_min(name.length, 60), name.text,
                    matches ? "matches several inputs but for letter case"
                            : "is not among the names");
    }
    p->at += name.length;
    return KOPS_OK;
}

// NOLINTBEGIN(misc-no-recursion): the nesting limit bounds the depth.
static kops_status parse_sum(parser *p);

static kops_status parse_parentheses(parser *p) {
    if (++p->nesting > KOPS_EXPR_NESTING)
        return FAIL(p, "the limit is %d levels of nesting", KOPS_EXPR_NESTING);
    p->at++;
    KOPS_TRY(parse_sum(p));
    if (peek(p) != ')') return expected(p, "+, -, * or ')'");
    p->at++;
    p->nesting--;
    return KOPS_OK;
}

static kops_status parse_factor(parser *p) {
    bool negate = false;
    for (; peek(p) == '+' || peek(p) == '-'; p->at++) negate ^= *p->at == '-';

    const kops_word name = kops_read_name(p->at);
    if (name.length)
        KOPS_TRY(parse_name(p, name));
    else if (kops_is_digit(p->at[*p->at == '.']))
        KOPS_TRY(parse_number(p));
    else if (*p->at == '(')
        KOPS_TRY(parse_parentheses(p));
    else
        return expected(p, "a name, a number or '('");

    if (negate) { /* exact, for signed zeros too */
        emit_literal(p, (kops_number){-1, -1, -1});
        emit_binary(p, KOPS_BINARY_MUL);
    }
    return KOPS_OK;
}

static kops_status parse_product(parser *p) {
    KOPS_TRY(parse_factor(p));
    while (peek(p) == '*') {
        p->at++;
        KOPS_TRY(parse_factor(p));
        emit_binary(p, KOPS_BINARY_MUL);
    }
    return KOPS_OK;
}

static kops_status parse_sum(parser *p) {
    KOPS_TRY(parse_product(p));
    while (peek(p) == '+' || peek(p) == '-') {
        const kops_binary_op op = *p->at++ == '+' ? KOPS_BINARY_ADD : KOPS_BINARY_SUB;
        KOPS_TRY(parse_product(p));
        emit_binary(p, op);
    }
    return KOPS_OK;
}
// NOLINTEND(misc-no-recursion)

kops_status kops_expr_parse(kops_expr *expr, kops_step *steps, const kops_word *names,
                            const char *formula) {
    parser p = {.text = formula, .at = formula, .names = names, .expr = expr, .steps = steps};
    p.c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!p.c_locale)
        return KOPS_FAIL("kops_expr_create", KOPS_ERR_MEMORY, "no memory for a locale");
    expr->steps = steps;
    kops_status status = parse_sum(&p);
    if (status == KOPS_OK && peek(&p)) status = expected(&p, "+, -, * or the end");
    freelocale(p.c_locale);
    return status;
}
