/* kops_expr_eval on whole arrays, against formulas that are built together with their values. */
#include "tests/elementwise/meanings.h"

enum { MOST_INPUTS = 16, TIGHTEST = 14 };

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

static term new_term(const builder *b, const char *words, int binding) {
    return (term){words, binding, temporary(b->size + 1, sizeof(real)), true};
}

static term input(const builder *b, int i) {
    term t = new_term(b, text("%c", 'a' + i), TIGHTEST);
    const shape s = shape_of(b->x);
    for (int64_t j = 0; j < b->size; j++)
        t.values[j] = rounded(b->work, get_broadcast(&b->x[1 + i], &s, j));
    t.constant = false;
    return t;
}

static term literal(const builder *b, const char *digits) {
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

static term applied(const builder *b, kops_op op, const term *args) {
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
        for (int i = 0; i < inputs_of(op); i++) x[i] = args[i].values[j];
        t.values[j] = result_of(op, b->work, x);
    }
    return t;
}

#define APPLIED(b, op, ...) applied(b, KOPS_OP_##op, (const term[]){__VA_ARGS__})

static bool works_in(kops_op op, kops_dtype work) {
    return work == KOPS_I64 ? !is_always_floating(op) : !is_bitwise(op);
}

static term random_term(builder *b, int depth) {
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

static kops_status evaluate(kops_context *ctx, const kops_tensor *x, const test_case *c) {
    return kops_expr_eval(ctx, c->data, x, x + 1, c->count - 1);
}

static void check_term(const builder *b, term t, void (*configure)(kops_context *ctx)) {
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
                          .call = evaluate,
                          .expected = expected,
                          .data = expr,
                          .configure = configure});
    kops_expr_destroy(expr);
}

static const kops_dtype compute_types[] = {KOPS_I64, KOPS_F32, KOPS_F64};

static builder new_builder(kops_dtype work, shape s, int inputs, layout out, layout in) {
    builder b = {{array(work, s, out)}, .inputs = inputs, .work = work, .size = elements_in(s)};
    for (int i = 1; i <= inputs; i++) b.x[i] = random_array(work, s, in, ORDINARY);
    return b;
}

TEST("/elementwise/formula-arrays/each-operation-works-on-each-operand-in-registers") {
    EACH(meaning, m, meanings) EACH(kops_dtype, work, compute_types) {
        for (int held = -1; works_in(m->op, *work) && held < inputs_of(m->op); held++) {
            builder b = new_builder(*work, SHAPE(37), 3, DENSE, DENSE);
            term args[3];
            for (int i = 0; i < 3; i++) {
                randomize(&b.x[1 + i], one_in(2) ? WILD : SMALL);
                args[i] = i == held ? APPLIED(&b, NEG, input(&b, i)) : input(&b, i);
            }
            check_term(&b, applied(&b, m->op, args), NULL);
            release_all();
        }
    }
}

TEST("/elementwise/formula-arrays/random-ones-match-on-any-shapes-strides-and-dtypes") {
    for (int round = 0; round < rounds(1500); round++) {
        const shape s = random_shape(4, one_in(50) ? 12000 : 400);
        const kops_dtype last = one_in(3) ? KOPS_I64 : one_in(2) ? KOPS_F32 : KOPS_F64;
        builder b = {.inputs = (int)random_in(1, 5), .size = elements_in(s)};
        for (int i = 0; i <= b.inputs; i++) {
            const kops_dtype dtype =
                i == 1 || one_in(2) ? last : (kops_dtype)random_in(KOPS_BOOL, last);
            b.x[i] = i ? random_array(dtype, one_in(3) ? random_part_of(s) : s, random_layout(),
                                      one_in(2) ? SMALL : ORDINARY)
                       : array(dtype, s, random_output_layout());
        }
        b.work = compute_type(b.x, 1 + b.inputs, 1, false);
        check_term(&b, random_term(&b, (int)random_in(0, 4)), NULL);
        release_all();
    }
}

/* (a - b) * (a - b) + a * 3 keeps a value waiting; with a function it goes in strips. */
static term sample_term(const builder *b, bool with_function) {
    term d = APPLIED(b, SUB, input(b, 0), input(b, 1));
    if (with_function) d = APPLIED(b, MOD, d, literal(b, "3"));
    const term t = APPLIED(b, ADD, APPLIED(b, MUL, d, APPLIED(b, ABS, d)),
                           APPLIED(b, MUL, input(b, 0), literal(b, "3")));
    return with_function && one_in(2) ? APPLIED(b, MOD, t, input(b, 1)) : t;
}

TEST("/elementwise/formula-arrays/every-length-works-in-place-and-past-the-caches") {
    for (int64_t n = 1; n < 1700; n += (n < 150 ? 1 : 7) * (small_tier() ? 9 : 1)) {
        builder b = new_builder(PICK(compute_types), one_in(2) ? SHAPE(n) : SHAPE(3, n), 2,
                                one_in(2) ? PADDED : OFFSET, one_in(2) ? DENSE : OFFSET);
        const term t = sample_term(&b, one_in(2));
        check_term(&b, t, shrink_caches);
        b.x[0] = b.x[random_in(1, 2)];
        check_term(&b, t, NULL);
        release_all();
    }
}

/* The larger call has enough elements for what needs only scalars to be done first. */
TEST("/elementwise/formula-arrays/scalars-and-columns-give-what-arrays-would") {
    for (int round = 0; round < rounds(100); round++) {
        const shape s = SHAPE(one_in(2) ? 3 : 70, 120);
        builder b = new_builder(PICK(compute_types), s, 4, DENSE, DENSE);
        b.x[2] = random_array(b.work, one_in(2) ? RANK_0 : SHAPE(s.extent[0], 1), DENSE, ORDINARY);
        b.x[3] = scalar(KOPS_U8, random_in(0, 9));
        b.x[4] = random_array(b.work, RANK_0, DENSE, ORDINARY);
        const term common =
            APPLIED(&b, MOD, APPLIED(&b, MUL, input(&b, 1), input(&b, 3)), input(&b, 2));
        check_term(&b,
                   APPLIED(&b, ADD, APPLIED(&b, MOD, common, literal(&b, "2")), random_term(&b, 2)),
                   NULL);
        release_all();
    }
}

/* Each shared part waits from the first sum to the second. There are slots for 16 such values. */
TEST("/elementwise/formula-arrays/any-number-of-parts-may-be-repeated") {
    static const int counts[] = {3, 14, 15, 16, 17, 60};
    EACH(int, count, counts) EACH(kops_dtype, work, compute_types) {
        const builder b = new_builder(*work, SHAPE(one_in(2) ? 40 : 600), 2, DENSE, DENSE);
        const kops_op op = one_in(2) ? KOPS_OP_SUB : KOPS_OP_MOD;
        term sum = input(&b, 1);
        for (int i = 0; i < 2 * *count; i++) {
            const term args[] = {input(&b, 0), literal(&b, text("%d", 1 + i % *count))};
            const term part = applied(&b, op, args);
            sum = APPLIED(&b, SUB, sum, part);
        }
        check_term(&b, sum, NULL);
        release_all();
    }
}

TEST("/elementwise/formula-arrays/a-stencil-may-write-the-grid-that-it-reads") {
    EACH(kops_dtype, work, compute_types) for (int in_place = 0; in_place < 2; in_place++) {
        const int64_t rows = 9, cols = random_in(20, 300);
        const kops_tensor grid = random_array(*work, SHAPE(rows + 2, cols + 2), DENSE, ORDINARY);
        builder b = new_builder(*work, SHAPE(rows, cols), 5, DENSE, DENSE);
        static const int corners[][2] = {{1, 1}, {0, 1}, {2, 1}, {1, 0}, {1, 2}};
        for (int i = 0; i < 5; i++)
            b.x[1 + i] =
                kops_slice(kops_slice(grid, 0, corners[i][0], rows, 1), 1, corners[i][1], cols, 1);
        term t = APPLIED(&b, MUL, literal(&b, "4"), input(&b, 0));
        for (int i = 1; i < 5; i++) t = APPLIED(&b, SUB, t, input(&b, i));
        if (in_place) b.x[0] = b.x[1];
        check_term(&b, t, NULL);
    }
}

HOST_TEST("/elementwise/formula-arrays/refusals-name-the-cause") {
    const kops_tensor out = array(KOPS_F32, SHAPE(3), DENSE), n = VECTOR(KOPS_I32, 1, 2, 3);
    const kops_tensor x = VECTOR(KOPS_F32, 1, 2, 3), two = VECTOR(KOPS_I32, 1, 2);
    const kops_tensor total = array(KOPS_F32, RANK_0, DENSE), floats[] = {x, x}, ints[] = {n, n};
    kops_expr *expr = NULL, *halved = NULL;
    SUCCEEDS(kops_expr_create(&expr, "a, b", "a & b"));
    SUCCEEDS(kops_expr_create(&halved, "a, b", "a + (1 << 2) / b"));
    REFUSED(kops_expr_eval(NULL, expr, &out, floats, 2), KOPS_ERR_DTYPE, "KOPS_OP_BIT_AND", "f32");
    REFUSED(kops_expr_eval(NULL, halved, &n, ints, 2), KOPS_ERR_DTYPE, "KOPS_OP_SHIFT_LEFT", "f64");
    REFUSED(kops_expr_reduce(NULL, KOPS_SUM, expr, &total, floats, 2, KOPS_ALL_AXES),
            KOPS_ERR_DTYPE, "KOPS_OP_BIT_AND");
    REFUSED(kops_expr_reduce(NULL, KOPS_MEAN, expr, &total, ints, 2, KOPS_ALL_AXES), KOPS_ERR_DTYPE,
            "KOPS_OP_BIT_AND");
    REFUSED(kops_expr_eval(NULL, expr, &out, ints, 1), KOPS_ERR_ARGUMENT, "count", "2 inputs");
    REFUSED(kops_expr_eval(NULL, expr, &out, NULL, 2), KOPS_ERR_ARGUMENT, "inputs", "NULL");
    REFUSED(kops_expr_eval(NULL, NULL, &out, ints, 2), KOPS_ERR_ARGUMENT, "expr", "NULL");
    REFUSED(kops_expr_eval(NULL, expr, &out, (kops_tensor[]){n, two}, 2), KOPS_ERR_SHAPE,
            "inputs[1]", "[2]");
    kops_expr_destroy(expr);
    kops_expr_destroy(halved);
}
