/* What formulas mean. */
#include "elementwise/expr.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <locale.h>

static kops_status evaluate(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    return kops_expr_eval(ctx, c->data, placed, placed + 1, c->count - 1);
}

/* The output is operands[0]. */
static void check_formula(const char *names, const char *formula, const kops_tensor *operands,
                          int count, real value) {
    kops_expr *expr = NULL;
    if (kops_expr_create(&expr, names, formula) != KOPS_OK) {
        fail("%s: %s", formula, kops_last_error());
        return;
    }
    const range expected = stored_within(operands->dtype, value, 0);
    run_case(&(test_case){.label = formula,
                          .operands = operands,
                          .count = count,
                          .outputs = 1,
                          .call = evaluate,
                          .expected = &expected,
                          .data = expr});
    kops_expr_destroy(expr);
}

/* With three inputs of the output's dtype that hold 2, 3 and 5. */
static void gives_with(const char *names, kops_dtype dtype, const char *formula, real value) {
    const kops_tensor operands[] = {array(dtype, SHAPE(1), DENSE), VECTOR(dtype, 2),
                                    VECTOR(dtype, 3), VECTOR(dtype, 5)};
    check_formula(names, formula, operands, COUNT(operands), value);
}

static void gives(kops_dtype dtype, const char *formula, real value) {
    gives_with("a, b, c", dtype, formula, value);
}

TEST("/elementwise/formula/follows-the-precedence-of-c") {
    static const struct known {
        const char *formula;
        int value;
    } cases[] = {{"a + b * c", 17},  {"a * b + c", 11},     {"(a + b) * c", 25}, {"a - b - c", -6},
                 {"a - (b - c)", 4}, {"a - b + c", 4},      {"-a + b", 1},       {"-(a + b)", -5},
                 {"a * -b", -6},     {"a - -b", 5},         {"- + -a", 2},       {"+c", 5},
                 {"((((b))))", 3},   {"a*a*a - 2*b*c", -22}};
    EACH(struct known, k, cases) {
        gives(KOPS_I32, k->formula, k->value);
        gives(KOPS_F32, k->formula, k->value);
    }
}

TEST("/elementwise/formula/reads-decimal-literals-and-constants") {
    static const struct known {
        const char *formula;
        double value;
    } cases[] = {{"010", 10},   {"1.5", 1.5},       {".25", 0.25},       {"3.", 3},
                 {"1e3", 1000}, {"1E+3", 1000},     {"2.5e-1", 0.25},    {"1.e1", 10},
                 {"0.1", 0.1},  {"5e-324", 5e-324}, {"1e999", INFINITY}, {"-inf", -INFINITY},
                 {"NaN", NAN},  {"pi", M_PI},       {"PI", M_PI},        {"Inf * 0", NAN},
                 {"1e1-1", 9}};
    EACH(struct known, k, cases) gives(KOPS_F64, k->formula, k->value);
}

TEST("/elementwise/formula/a-literal-is-rounded-once-to-the-compute-type") {
    gives(KOPS_F32, "1.00000005960464477539062500001", 0x1.000002p0); /* a tie in f64 */
    gives(KOPS_F32, "4611686293305294849", 0x1.000002p62);            /* 2^62 + 2^38 + 1 */
    gives(KOPS_F16, "a * 65537 - 131072", 2);
    gives(KOPS_I64, "9223372036854775807", INT64_MAX);
}

TEST("/elementwise/formula/one-floating-literal-makes-all-of-it-floating") {
    gives(KOPS_U8, "a * 200", 144);
    gives(KOPS_U8, "a * 200 + 0.", 255);
    gives(KOPS_U8, "a * 2e2", 255);
    gives(KOPS_U8, "0 * pi + a * 200", 255);
    gives(KOPS_I64, "9223372036854775807 + a", INT64_MIN + 1);
}

TEST("/elementwise/formula/each-step-is-rounded-as-written") {
    gives(KOPS_F32, "b + 16777216 - 16777216", 4);
    gives(KOPS_F32, "b + (16777216 - 16777216)", 3);
    gives(KOPS_F32, "b * 8388609 - 25165824", 4); /* fused, it would be 3 */
    gives(KOPS_F64, "b * 8388609 - 25165824", 3);
}

TEST("/elementwise/formula/spacing-and-line-ends-do-not-matter") {
    gives_with("a,b,c", KOPS_I32, "a+b*c", 17);
    gives_with(" a ,\tb\r\n, c\n", KOPS_I32, "\t( a )\r\n + b\v*\fc \r\n", 17);
}

TEST("/elementwise/formula/letter-case-matters-only-between-names-that-differ-in-nothing-else") {
    gives_with("Mass, v_0, _k9", KOPS_I32, "MASS + V_0 * _K9", 17);
    gives_with("t, T, y", KOPS_I32, "t + T * Y", 17);
    gives_with("x, xx, x1", KOPS_I32, "x + xx * x1", 17);
}

TEST("/elementwise/formula/inputs-hide-constants") {
    gives_with("pi, Inf, NAN", KOPS_F32, "pi + Inf * NAN", 17);
    gives_with("Pi, Inf, NaN", KOPS_F32, "floor(pi * Pi) + (inf > Inf) + isnan(nan)", 8);
    gives_with("pi, b, c", KOPS_U8, "pi * 200", 144); /* and are not floating for their name */
}

static int steps_of(const char *formula) {
    kops_expr *expr = NULL;
    SUCCEEDS(kops_expr_create(&expr, "a, b", formula));
    const int steps = expr->step_count;
    kops_expr_destroy(expr);
    return steps;
}

HOST_TEST("/elementwise/formula/constants-are-folded-and-repeats-shared") {
    g_assert_cmpint(steps_of("a / (sqrt(2) + 3 * pi)"), ==, 1);
    g_assert_cmpint(steps_of("sin(a - b) / (1 + sin(a - b))"), ==, 4);
}

TEST("/elementwise/formula/may-have-no-inputs") {
    const kops_tensor out = array(KOPS_F64, RANK_0, DENSE);
    check_formula("", "6 * 7", &out, 1, 42);
    check_formula(" \n", "0.5", &out, 1, 0.5);
}

TEST("/elementwise/formula/works-with-16-inputs") {
    kops_tensor operands[17] = {array(KOPS_I64, SHAPE(1), DENSE)};
    const char *names = "", *formula = "0";
    for (int i = 0; i < 16; i++) {
        operands[1 + i] = VECTOR(KOPS_U8, i);
        names = text("%s%sx%d", names, i ? ", " : "", i);
        formula = text("(%s) * 16 + x%d", formula, i);
    }
    check_formula(names, formula, operands, COUNT(operands), 0x0123456789abcdef);
}

TEST("/elementwise/formula/works-with-64-levels-that-each-hold-values-back") {
    const char *formula = "a + b * -c";
    uint64_t value = (uint64_t)-13;
    for (int level = 0; level < 64; level++) {
        formula = text("a + b * -(%s)", formula);
        value = 2 - 3 * value;
    }
    gives(KOPS_I64, text("(0) + %s + (0)", formula), (int64_t)value);
}

TEST("/elementwise/formula/works-with-4096-characters") {
    char *formula = temporary(4096, 1);
    for (int i = 0; i < 4096; i++) formula[i] = "-a"[i % 2];
    gives(KOPS_I32, formula, -4096);
    memset(formula, '-', 4095);
    gives(KOPS_I32, formula, -2);
}

TEST("/elementwise/formula/runs-of-powers-and-choices-may-fill-all-the-characters") {
    char *formula = temporary(4096, 1);
    for (int i = 0; i < 4093; i++) formula[i] = "a**"[i % 3];
    formula[3] = '0';
    gives(KOPS_F64, formula, 1);
    for (int i = 0; i < 4095; i++) formula[i] = "!a?b:"[i % 5];
    formula[4090] = 'c', formula[4091] = '\0';
    gives(KOPS_I32, formula, 5);
}

TEST("/elementwise/formula/binds-the-other-operators-as-c-does") {
    gives(KOPS_I32, "a | b ^ c & 6", 7);
    gives(KOPS_I32, "a + 1 << 2 + 1", 24);
    gives(KOPS_I32, "c > b > a", 0);
    gives(KOPS_I32, "a & b == b", 0);
    gives(KOPS_I32, "!a + ~b", -4);
    gives(KOPS_I32, "a || 0 && 0", 1);
    gives(KOPS_I32, "c % b * a", 4);
    gives(KOPS_I32, "0 ? a : 0 ? b : c + 1", 6);
    gives(KOPS_I32, "a ? 0 ? b : c : 1", 5);
}

TEST("/elementwise/formula/binds-powers-as-python-does") {
    gives(KOPS_F64, "-a ** 2", -4);
    gives(KOPS_F64, "a ** -a * 8", 2);
    gives(KOPS_F64, "a ** b ** 2", 512);
    gives(KOPS_F64, "a ** -a ** 2", 0.0625);
}

TEST("/elementwise/formula/a-floating-step-makes-all-of-it-floating") {
    gives(KOPS_I32, "c / a * a", 5);
    gives(KOPS_I32, "floor_div(c, a) * a", 4);
    gives(KOPS_U8, "(a * 10) ** 2", 255);
}

TEST("/elementwise/formula/constants-fold-in-the-compute-type") {
    gives(KOPS_F32, "a + (16777216 + 1 - 16777216)", 2);
    gives(KOPS_F64, "a + (16777216 + 1 - 16777216)", 3);
    gives(KOPS_I64, "a + (9007199254740992 + 1 - 9007199254740992)", 3);
    gives(KOPS_F64, "1 / -0 + 1 / (a * -0)", -INFINITY);
}

TEST("/elementwise/formula/functions-take-any-letter-case-and-inputs-hide-them") {
    gives(KOPS_F32, "MAXIMUM( a,\r\n\tSqrt (c + 4) )", 3);
    gives_with("exp, Abs, c", KOPS_I32, "exp * ABS + abs(-c)", 11);
}

static void read_literals_in_locale(const void *folder) {
    g_setenv("LOCPATH", folder, true);
    g_assert_nonnull(setlocale(LC_NUMERIC, "comma"));
    gives(KOPS_F64, "1.5 * a", 3);
    gives(KOPS_F32, "1.5 * a", 3);
    g_assert_cmpstr(text("%.1f", 1.5), ==, "1,5");
}

/* Few machines that build software have such a locale installed, so the test compiles one. */
HOST_TEST("/elementwise/formula/a-point-is-a-point-in-a-locale-of-decimal-commas") {
    const char *folder = temporary_folder(), *source = text("%s/source", folder);
    write_file(source, "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                       "END LC_NUMERIC\n");
    /* Its status only says that the other categories are missing. */
    run_program((const char *[]){"localedef", "-c", "-i", source, text("%s/comma", folder), NULL},
                NULL);
    if (g_access(text("%s/comma/LC_NUMERIC", folder), F_OK) == 0)
        in_child(read_literals_in_locale, folder);
    else
        g_test_skip("localedef cannot make a locale here");
}
