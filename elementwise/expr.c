/* The public calls that make and free a formula. */
#include "elementwise/graph.h"

#include <fenv.h>
#include <stdlib.h>

static const char who[] = "kops_expr_create";

static kops_status check_text(const char *name, const char *text) {
    if (!text) return KOPS_FAIL(who, KOPS_ERR_ARGUMENT, "%s is NULL", name);
    if (strnlen(text, KOPS_EXPR_CHARACTERS + 1) <= KOPS_EXPR_CHARACTERS) return KOPS_OK;
    return KOPS_FAIL(who, KOPS_ERR_ARGUMENT, "%s is longer than the limit of %d characters", name,
                     KOPS_EXPR_CHARACTERS);
}

static kops_status bad_names(const char *text, const char *at, const char *problem) {
    return KOPS_FAIL(who, KOPS_ERR_ARGUMENT, "names, column %d: %s", (int)(at - text) + 1, problem);
}

static kops_status read_names(const char *text, kops_word *names, int *count) {
    const char *at = kops_skip_spaces(text);
    for (*count = 0; *at || *count; at = kops_skip_spaces(at + 1)) {
        const kops_word name = kops_read_name(at);
        if (!name.length) return bad_names(text, at, "expected a name");
        if (*count == KOPS_MAX_INPUTS) return bad_names(text, at, "the limit is 16 inputs");
        for (int i = 0; i < *count; i++)
            if (kops_words_equal(names[i], name))
                return bad_names(text, at, "a name appears twice");
        names[(*count)++] = name;
        at = kops_skip_spaces(at + name.length);
        if (!*at) break;
        if (*at != ',') return bad_names(text, at, "expected a comma");
    }
    return KOPS_OK;
}

static kops_status compile(kops_expr *expr, const kops_word *names, const char *formula, int room) {
    /* Sharing keeps values waiting. If that takes too many slots, they are computed anew. */
    for (kops_graph graph = {.shares = true, .isa = KOPS_ISA_PORTABLE};; graph.shares = false) {
        void *rest = kops_graph_begin(&graph, expr->inputs, room, expr + 1);
        int root;
        KOPS_TRY(kops_parse(expr, &graph, names, formula, &root));
        if (kops_schedule(expr, &graph, root, rest)) return KOPS_OK;
        if (!graph.shares)
            return KOPS_FAIL(who, KOPS_ERR_ARGUMENT, "formula keeps over %d values waiting",
                             KOPS_EXPR_SLOTS);
    }
}

kops_status kops_expr_create(kops_expr **out, const char *names, const char *formula) {
    if (!out) return KOPS_FAIL(who, KOPS_ERR_ARGUMENT, "out is NULL");
    KOPS_TRY(check_text("names", names));
    KOPS_TRY(check_text("formula", formula));
    kops_word words[KOPS_MAX_INPUTS];
    int inputs;
    KOPS_TRY(read_names(names, words, &inputs));

    const int room = inputs + (int)strlen(formula);
    kops_expr *expr = malloc(sizeof *expr + (size_t)kops_graph_bytes(room));
    if (!expr) return KOPS_FAIL(who, KOPS_ERR_MEMORY, "no memory for the formula");
    *expr = (kops_expr){.inputs = inputs};

    /* strtod follows the x87 rounding mode, which kops_fp_enter leaves alone. */
    fenv_t caller;
    fegetenv(&caller);
    fesetenv(FE_DFL_ENV);
    const kops_status status = compile(expr, words, formula, room);
    fesetenv(&caller);

    if (status == KOPS_OK)
        *out = expr;
    else
        free(expr);
    return status;
}

void kops_expr_destroy(kops_expr *expr) {
    free(expr);
}
