/* Formulas and lists of names that kops_expr_create refuses, and where it says the fault is. */
#include "tests/support/support.h"

static void refuses(const char *names, const char *formula, const char *place, const char *cause) {
    kops_expr *const untouched = temporary(1, 1), *expr = untouched;
    REFUSED(kops_expr_create(&expr, names, formula), KOPS_ERR_ARGUMENT, "kops_expr_create", place,
            cause);
    g_assert_true(expr == untouched);
}

typedef struct mistake {
    const char *text;
    int column;
    const char *cause;
} mistake;

HOST_TEST("/elementwise/formula-errors/give-the-column-and-the-cause") {
    static const mistake mistakes[] = {
        {"", 1, "ends"},
        {"   ", 4, "ends"},
        {"a +", 4, "ends"},
        {"-", 2, "ends"},
        {"(a + b", 7, "')'"},
        {"a + b)", 6, "')'"},
        {"()", 2, "')'"},
        {"* a", 1, "'*'"},
        {"a * * b", 5, "'*'"},
        {"a *** b", 5, "'*'"},
        {"a = b", 3, "'='"},
        {"a < = b", 5, "'='"},
        {"a ? b", 6, "':'"},
        {"(a ? b)", 7, "':'"},
        {"a : b", 3, "':'"},
        {"a ? (b : a)", 8, "')'"},
        {"exp", 4, "'('"},
        {"exp a", 5, "'('"},
        {"exp()", 5, "')'"},
        {"exp(a, b)", 6, "1 argument"},
        {"pow(a)", 6, "2 arguments"},
        {"pow(a b)", 7, "','"},
        {"clamp(a, b, 1, 2)", 14, "3 arguments"},
        {"(a, b)", 3, "','"},
        {"a + zork(b)", 5, "functions"},
        {"copy(a)", 1, "functions"},
        {"a b", 3, "'b'"},
        {"2a", 2, "'a'"},
        {"a (b)", 3, "'('"},
        {"a $ b", 3, "'$'"},
        {"a %s b", 4, "\"s\""},
        {"1,5", 2, "','"},
        {"1.2.3", 4, "'.'"},
        {"a + .", 5, "'.'"},
        {"0x10", 2, "'x'"},
        {"1.5f", 4, "'f'"},
        {"1e", 3, "exponent"},
        {"1e+ 5", 4, "exponent"},
        {"a + 9223372036854775808", 5, "int64"},
        {"a + speed", 5, "\"speed\""},
        {"ab", 1, "\"ab\""},
        {"infinite", 1, "\"infinite\""},
        {"a +\r\n\t?", 7, "'?'"},
        {"a \xe2\x88\x92 b", 3, "0xe2"}, /* a typesetter's minus */
    };
    EACH(mistake, m, mistakes) {
        refuses("a, b", m->text, text("formula, column %d", m->column), m->cause);
    }
}

HOST_TEST("/elementwise/formula-errors/a-bad-list-of-names-gives-the-column") {
    static const mistake mistakes[] = {
        {"a,", 3, "name"},   {", a", 1, "name"},   {"a,, b", 3, "name"},    {"a, 2b", 4, "name"},
        {"a b", 3, "comma"}, {"a; b", 2, "comma"}, {"a, b, a", 7, "twice"},
    };
    EACH(mistake, m, mistakes) refuses(m->text, "1", text("names, column %d", m->column), m->cause);
}

HOST_TEST("/elementwise/formula-errors/a-name-may-not-match-two-inputs") {
    refuses("ab, AB", "ab + Ab", "column 6", "letter case");
}

static const char *repeated(const char *piece, int times) {
    return times ? text("%s%s", piece, repeated(piece, times - 1)) : "";
}

HOST_TEST("/elementwise/formula-errors/one-past-each-limit-is-refused") {
    refuses("a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", "a", "names, column 33", "16");
    refuses("a", text("%sa%s", repeated("(", 65), repeated(")", 65)), "column 65", "64");
    refuses("a", text("%sa%s", repeated("abs(", 65), repeated(")", 65)), "column 260", "64");
    refuses("a", text("%4097s", "a"), "formula", "4096");
    refuses(text("%4097s", "a"), "a", "names", "4096");
}

HOST_TEST("/elementwise/formula-errors/null-is-refused-by-name") {
    refuses(NULL, "1", "names", "NULL");
    refuses("a", NULL, "formula", "NULL");
    REFUSED(kops_expr_create(NULL, "a", "a"), KOPS_ERR_ARGUMENT, "out", "NULL");
    kops_expr_destroy(NULL);
}

/* The text ends at a guard page, so a parser that looks past its end faults. */
HOST_TEST("/elementwise/formula-errors/any-text-is-compiled-or-refused-at-a-column-within-it") {
    static const char alphabet[] = "aab019..eE+-**(()) _,?:<=!&";
    for (int i = 0; i < rounds(3000); i++) {
        const int64_t length = random_in(0, 8);
        char *formula = constant_array(KOPS_U8, SHAPE(length + 1), DENSE, 0).data;
        for (int j = 0; j < length; j++) formula[j] = alphabet[random_in(0, COUNT(alphabet) - 2)];
        kops_expr *expr = NULL;
        if (kops_expr_create(&expr, "a, b", formula) != KOPS_OK) {
            const char *place = strstr(kops_last_error(), "column ");
            const long column = place ? strtol(place + strlen("column "), NULL, 10) : 0;
            if (column < 1 || column > length + 1) fail("\"%s\": %s", formula, kops_last_error());
        }
        kops_expr_destroy(expr);
        release_all();
    }
}
