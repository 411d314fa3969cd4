/* Builds formulas, and runs them as cases. */
#include "tests/elementwise/formula.h"

enum { TIGHTEST = 14 };

static term new_term(const builder *b, const char *words, int binding) {
    return (term){words, binding, temporary(b->size + 1, sizeof(real)), true};
}

term input(const builder *b, int i) {
    term t = new_term(b, text("%c", 'a' + i), TIGHTEST);
    const shape s = shape_of(b->x);
    for (int64_t j = 0; j < b->size; j++)
        t.values[j] = rounded(b->work, get_broadcast(&b->x[1 + i], &s, j));
    t.constant = false;
    return t;
}

term literal(const builder *b, const char *digits) {
    const term t = new_term(b, digits, TIGHTEST);
    for (int64_t j = 0; j < b->size; j++) t.values[j] = rounded(b->work, strtold(digits, NULL));
    return t;
}

/* A function with no one right answer must give in a formula what it gives alone. */
static void call_alone(const builder *b, kops_op op, const term *args, real *values) {
    kops_tensor x[4] = {array(b->work, SHAPE(b->size), DENSE)};
    for (int i = 0; i < inputs_of(op); i++)
        x[1 + i] = array_of(b->work, SHAPE(b->size), args[i].values);
    SUCCEEDS(call_op(NULL, op, x));
    for (int64_t j = 0; j < b->size; j++) values[j] = get(x, j);
}

static const char *bound(term t, int binding) {
    return t.binding < binding ? text("(%s)", t.text) : t.text;
}

static const char *with_symbol(const meaning *m, const term *x) {
    const int own = m->binding;
    if (inputs_of(m->op) == 1) return text("%s%s", m->symbol, bound(x[0], own));
    if (m->op == KOPS_OP_WHERE) return text("%s?%s:%s", bound(x[0], own + 1), x[1].text, x[2].text);
    if (m->op == KOPS_OP_POW) return text("%s**%s", bound(x[0], own + 1), bound(x[1], own - 1));
    return text("%s %s %s", bound(x[0], own), m->symbol, bound(x[1], own + 1));
}

term applied(const builder *b, kops_op op, const term *args) {
    const meaning *m = meanings;
    while (m->op != op) m++;
    const char *list = args[0].text;
    for (int i = 1; i < inputs_of(op); i++) list = text("%s,%s", list, args[i].text);
    term t = m->symbol && !one_in(8) ? new_term(b, with_symbol(m, args), m->binding)
                                     : new_term(b, text("%s(%s)", m->name, list), TIGHTEST);
    for (int i = 0; i < inputs_of(op); i++) t.constant &= args[i].constant;
    if (op == KOPS_OP_POW && args[1].constant && args[1].values[0] == 2) op = KOPS_OP_SQUARE;
    if (!is_exact(op, b->work)) call_alone(b, op, args, t.values);
    for (int64_t j = 0; is_exact(op, b->work) && j < b->size; j++) {
        real x[3] = {0};
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is a term for each input */
        for (int i = 0; i < inputs_of(op); i++) x[i] = args[i].values[j];
        t.values[j] = result_of(op, b->work, x);
    }
    return t;
}

bool works_in(kops_op op, kops_dtype work) {
    return work == KOPS_I64 ? !is_always_floating(op) : !is_bitwise(op);
}

term random_term(builder *b, int depth) {
    static const char *const whole[] = {"0", "1", "2", "3", "7"}, *const any[] = {"2", "0.1",
                                                                                  "2.5"};
    static const kops_op common[] = {KOPS_OP_ADD, KOPS_OP_SUB, KOPS_OP_MUL};
    if (b->count && one_in(8)) {
        const term t = b->made[random_in(0, MIN(b->count, COUNT(b->made)) - 1)];
        if (strlen(t.text) < 40) return t;
    }
    if (depth == 0 || one_in(8)) {
        if (!one_in(4)) return input(b, (int)random_in(0, b->inputs - 1));
        return literal(b, b->work == KOPS_I64 || one_in(2) ? PICK(whole) : PICK(any));
    }
    kops_op op = one_in(2) ? PICK(common) : PICK(meanings).op;
    while (!works_in(op, b->work)) op = PICK(meanings).op;
    term args[3] = {0};
    for (int i = 0; i < inputs_of(op); i++) args[i] = random_term(b, depth - 1);
    const term t = applied(b, op, args);
    return b->made[b->count++ % COUNT(b->made)] = t;
}

static kops_status call(kops_context *ctx, const kops_tensor *x, const test_case *c) {
    return kops_expr_eval(ctx, c->data, x, x + 1, c->count - 1);
}

void check_term(const builder *b, term t, void (*configure)(kops_context *ctx)) {
    kops_expr *expr = NULL;
    const char *names = text("%.*s", 2 * b->inputs - 1, "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p");
    if (kops_expr_create(&expr, names, t.text) != KOPS_OK) {
        fail("%s: %s", t.text, kops_last_error());
        return;
    }
    range *expected = temporary(b->size + 1, sizeof *expected);
    for (int64_t j = 0; j < b->size; j++) expected[j] = stored(b->x->dtype, b->work, t.values[j]);
    run_case(&(test_case){.label = t.text,
                          .operands = b->x,
                          .count = 1 + b->inputs,
                          .outputs = 1,
                          .call = call,
                          .expected = expected,
                          .data = expr,
                          .configure = configure});
    kops_expr_destroy(expr);
}
