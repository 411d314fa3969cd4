/* kops_expr_reduce against the interpreter. */
#include "tests/reduce/reduction.h"

static void check_value(const char *formula, kops_dtype dtype, real a, real b, real expected) {
    const kops_tensor inputs[] = {VECTOR(dtype, a), VECTOR(dtype, b)};
    const reduction r = formula_of(dtype, KOPS_SUM, formula, inputs, 2, AXIS(0));
    check_all_are(r, exactly(expected));
    check(r); /* which tests the interpreter */
}

TEST("/reduce/formula/has-the-precedence-of-c") {
    check_value("a + b * 2", KOPS_I32, 3, 5, 13);
    check_value("(a + b) * 2", KOPS_I32, 3, 5, 16);
    check_value("a - b - 1", KOPS_I32, 3, 5, -3);
    check_value("a - (b - 1)", KOPS_I32, 3, 5, -1);
    check_value("-a + b * -b", KOPS_I32, 3, 5, -28);
}

TEST("/reduce/formula/rounds-each-step-as-written") {
    check_value("a + b - a + 1", KOPS_F32, 0x1p24L, 1, 1);
    check_value("a * a - b + 1e-30", KOPS_F32, 1 + 0x1p-12L, 1 + 0x1p-11L, 1e-30f);
    check_value("a * a - b + 1e-30", KOPS_F64, 1 + 0x1p-27L, 1 + 0x1p-26L, 1e-30);
    check_value("a * a * b", KOPS_F32, 0x1p100L, 0x1p-100L, INFINITY);
}

TEST("/reduce/formula/a-floating-literal-makes-all-the-work-floating") {
    check_value("a + b * 100", KOPS_U8, 7, 3, 51);
    check_value("a + b * 100.", KOPS_U8, 7, 3, 255);
    check_value("a + b * 1e2", KOPS_U8, 7, 3, 255);
    check_value("a + b * pi", KOPS_I32, 7, 100, 321);
}

TEST("/reduce/formula/inf-and-nan-pass-on") {
    check_value("a - b * inf", KOPS_F32, 1, 2, -INFINITY);
    check_value("a - b * inf", KOPS_F32, 1, 0, NAN);
    check_value("a + 0 * nan", KOPS_F64, 1, 2, NAN);
}

TEST("/reduce/formula/an-unused-input-still-has-a-say-in-the-shape") {
    const kops_tensor inputs[] = {scalar(KOPS_I32, 3), array(KOPS_U8, SHAPE(37, 301), DENSE)};
    check_all_are(formula_of(KOPS_I32, KOPS_SUM, "a", inputs, 2, AXIS(1)), exactly(3 * 301));
    check_all_are(formula_of(KOPS_I32, KOPS_SUM, "2 * a", inputs, 2, AXIS(0)), exactly(6 * 37));
    check_all_are(formula_of(KOPS_F32, KOPS_MEAN, "1.5", inputs, 2, every_axis(2)), exactly(1.5));
}

TEST("/reduce/formula/needs-no-inputs") {
    check_all_are(formula_of(KOPS_I32, KOPS_SUM, "2 * 3 + 1", NULL, 0, 0), exactly(7));
}

TEST("/reduce/formula/squared-distances-work-in-every-tiling") {
    EACH(grouping, t, tilings) {
        const kops_dtype dtype = PICK(floating_compute_types);
        const shape centres = groups_of(t->shape, one_in(2) ? t->axes : ~t->axes);
        const kops_tensor inputs[] = {random_array(dtype, t->shape, DENSE, ORDINARY),
                                      random_array(dtype, centres, DENSE, ORDINARY)};
        check(formula_of(dtype, PICK(sum_and_mean), "(a - b) * (a - b)", inputs, 2, t->axes));
        release_all();
    }
}

/* Each level holds a value while the next is worked out, so this needs the most buffers. */
TEST("/reduce/formula/takes-sixteen-inputs-at-the-deepest-nesting") {
    kops_tensor inputs[MOST_INPUTS];
    for (int i = 0; i < MOST_INPUTS; i++)
        inputs[i] = random_array(KOPS_I32, SHAPE(7, 401), random_layout(), ORDINARY);
    const char *formula = "a * b - c * d";
    for (int level = 0; level < 64; level++) {
        const int x = 'a' + level % MOST_INPUTS, y = 'a' + (level + 5) % MOST_INPUTS;
        formula = text("%c * %c - %c * %c * (%s)", x, x, y, x, formula);
    }
    for (int axis = 0; axis < 2; axis++)
        check(formula_of(KOPS_I64, KOPS_SUM, formula, inputs, MOST_INPUTS, AXIS(axis)));
}

static const char *random_formula(int inputs, int depth, bool floating) {
    static const char *const whole[] = {"0", "1", "2", "7", "100"};
    static const char *const fractional[] = {"0.1", "2.", ".5", "3e-2", "1.25E+1", "pi"};
    if (depth == 0 || one_in(6)) {
        if (!one_in(5)) return text("%c", (int)('a' + random_in(0, inputs - 1)));
        return floating && one_in(2) ? PICK(fractional) : PICK(whole);
    }
    const char *left = random_formula(inputs, depth - 1, floating);
    if (one_in(8)) return text("%c(%s)", one_in(4) ? '+' : '-', left);
    const char *right = random_formula(inputs, depth - 1, floating);
    const char *both = text("%s %c %s", left, "+-*"[random_in(0, 2)], right);
    return one_in(2) ? text("(%s)", both) : both;
}

TEST("/reduce/formula/random-ones-agree-with-the-interpreter") {
    for (int round = 0; round < rounds(800); round++) {
        const shape s = random_shape(4, one_in(20) ? 30000 : 1500);
        const bool floating = !one_in(3);
        const int count = (int)random_in(1, 5);
        kops_tensor inputs[MOST_INPUTS];
        int ndim = 0;
        for (int i = 0; i < count; i++) {
            const kops_dtype dtype =
                floating ? random_dtype() : (kops_dtype)random_in(KOPS_BOOL, KOPS_I64);
            /* Integers of full range would soon overflow floating work. */
            inputs[i] = random_array(dtype, one_in(3) ? s : random_part_of(s), random_layout(),
                                     floating && !is_floating(dtype) ? SMALL : ORDINARY);
            ndim = MAX(ndim, inputs[i].ndim);
        }
        const kops_dtype widest = floating ? PICK(floating_compute_types) : KOPS_I64;
        check(formula_of(one_in(4) ? random_dtype() : widest,
                         floating ? PICK(sum_and_mean) : KOPS_SUM,
                         random_formula(count, (int)random_in(0, 4), floating), inputs, count,
                         random_axes(ndim)));
        release_all();
    }
}
