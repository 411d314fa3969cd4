/* The KOPS_* variables. The default context reads them once, so each case has its own process. */
#include "tests/support/operations.h"
#include "tests/support/support.h"

#include "runtime/context.h"

typedef struct setting {
    const char *variable, *value;
    const char *effect; /* words in what settings_of gives; for a senseless value, in the message */
} setting;

static void clear_variables(void) {
    static const char *const names[] = {"KOPS_NUM_THREADS", "KOPS_ISA", "KOPS_MATH", "KOPS_VERBOSE",
                                        "KOPS_GEMM_ENGINE"};
    for (int i = 0; i < COUNT(names); i++) g_unsetenv(names[i]);
}

static const char *settings_of(const kops_context *ctx) {
    static const char *const engines[] = {[KOPS_ENGINE_AUTO] = "auto",
                                          [KOPS_ENGINE_OWN] = "own",
                                          [KOPS_ENGINE_ONEDNN] = "onednn",
                                          [KOPS_ENGINE_CUBLAS] = "cublas"};
    return text("threads %d, isa %s, math %d, engine %s, verbose %d", kops_get_threads(ctx),
                kops_get_isa(ctx), kops_get_math(ctx), engines[ctx->engine], ctx->verbose);
}

static const char *new_settings(void) {
    kops_context *ctx = NULL;
    SUCCEEDS(kops_context_create(&ctx));
    const char *settings = ctx ? settings_of(ctx) : "";
    kops_context_destroy(ctx);
    return settings;
}

static void takes_effect(const void *data) {
    const setting *s = data;
    clear_variables();
    const char *wanted = s->effect ? s->effect : new_settings();
    g_setenv(s->variable, s->value, true);
    const char *got = new_settings();
    if (!has_words(got, wanted)) fail("%s=\"%s\" gives %s", s->variable, s->value, got);
    g_assert_cmpstr(settings_of(kops_default_context()), ==, got);
}

TEST("/runtime/first-use/variables-work-as-people-type-them") {
    static const setting settings[] = {
        {"KOPS_NUM_THREADS", "1", "threads 1"},
        {"KOPS_NUM_THREADS", " 37\r\n", "threads 37"},
        {"KOPS_NUM_THREADS", "010", "threads 10"},
        {"KOPS_ISA", "portable", "isa portable"},
        {"KOPS_ISA", "\tPortable \r", "isa portable"},
        {"KOPS_MATH", "default", "math 0"},
        {"KOPS_MATH", "REPRODUCIBLE", "math 1"},
        {"KOPS_MATH", " Fast ", "math 2"},
        {"KOPS_MATH", "bF16\r\n", "math 3"},
        {"KOPS_VERBOSE", "1\n", "verbose 1"},
        {"KOPS_VERBOSE", " True", "verbose 1"},
        {"KOPS_VERBOSE", "0", "verbose 0"},
        {"KOPS_VERBOSE", "OFF", "verbose 0"},
        {"KOPS_GEMM_ENGINE", "Auto", "engine auto"},
        {"KOPS_GEMM_ENGINE", " KOPS\r\n", "engine own"},
    };
    EACH(setting, s, settings) in_child(takes_effect, s);
}

TEST("/runtime/first-use/an-empty-variable-is-unset") {
    static const setting settings[] = {
        {"KOPS_NUM_THREADS", "", NULL},  {"KOPS_NUM_THREADS", " \r\n", NULL},
        {"KOPS_NUM_THREADS", "0", NULL}, {"KOPS_ISA", "", NULL},
        {"KOPS_ISA", " ", NULL},         {"KOPS_MATH", "\n", NULL},
        {"KOPS_VERBOSE", "", NULL},      {"KOPS_GEMM_ENGINE", "\t", NULL},
    };
    EACH(setting, s, settings) in_child(takes_effect, s);
}

static void fails_everything(const setting *s, kops_status status) {
    clear_variables();
    kops_context *earlier = NULL, *ctx = NULL;
    SUCCEEDS(kops_context_create(&earlier));
    g_setenv(s->variable, s->value, true);
    REFUSED(kops_context_create(&ctx), status, s->variable, s->effect);
    g_assert_null(ctx);
    EACH(operation, op, operations) {
        const workload w = new_workload(op, KOPS_F32, 3, SMALL);
        REFUSED(run_workload(NULL, &w), status, s->variable, s->effect);
        SUCCEEDS(run_workload(earlier, &w));
    }
    kops_tensor x;
    REFUSED(kops_alloc(NULL, &x, KOPS_F32, 0, NULL, KOPS_HOST), status, s->variable);
    REFUSED(kops_synchronize(NULL), status, s->variable);
    g_assert_cmpint(kops_get_threads(NULL), >, 0);
    kops_context_destroy(earlier);
}

static void is_senseless(const void *s) {
    fails_everything(s, KOPS_ERR_ARGUMENT);
}

static void is_unsupported(const void *s) {
    fails_everything(s, KOPS_ERR_UNSUPPORTED);
}

TEST("/runtime/first-use/a-senseless-variable-is-named-by-every-call-that-would-use-it") {
    static const setting settings[] = {
        {"KOPS_NUM_THREADS", "many", "many"},
        {"KOPS_NUM_THREADS", "-2", "-2"},
        {"KOPS_NUM_THREADS", "2.5", "2.5"},
        {"KOPS_NUM_THREADS", "4 4", "4 4"},
        {"KOPS_NUM_THREADS", "4294967297", "4294967297"},
        {"KOPS_NUM_THREADS", "99999999999999999999", "99999999999999999999"},
        {"KOPS_ISA", "avx", "\"avx\""},
        {"KOPS_ISA", "portable\nplease", "please"},
        {"KOPS_MATH", "faster", "faster"},
        {"KOPS_MATH", "1", "reproducible"},
        {"KOPS_VERBOSE", "loud", "loud"},
        {"KOPS_GEMM_ENGINE", "blas", "blas"},
    };
    EACH(setting, s, settings) in_child(is_senseless, s);
}

TEST("/runtime/first-use/a-variable-cannot-choose-what-is-not-there") {
#ifdef __x86_64__
    in_child(is_unsupported, &(setting){"KOPS_ISA", "neon", "processor"});
#else
    in_child(is_unsupported, &(setting){"KOPS_ISA", "avx2", "processor"});
#endif
    in_child(KOPS_HAVE_ONEDNN ? takes_effect : is_unsupported,
             &(setting){"KOPS_GEMM_ENGINE", "oneDNN", "onednn"});
    in_child(KOPS_HAVE_CUDA ? takes_effect : is_unsupported,
             &(setting){"KOPS_GEMM_ENGINE", "cuBLAS", "cublas"});
}

static void chooses_the_best(G_GNUC_UNUSED const void *data) {
    clear_variables();
    int last = 0;
    while (kops_isa_name(last + 1)) last++;
    g_assert_cmpstr(kops_get_isa(NULL), ==, kops_isa_name(last));
    g_assert_cmpint(kops_get_math(NULL), ==, KOPS_MATH_DEFAULT);
}

TEST("/runtime/first-use/with-no-variables-the-best-code-path-is-chosen") {
    in_child(chooses_the_best, NULL);
}

static void call_everything(const void *verbose) {
    clear_variables();
    g_setenv("KOPS_ISA", "portable", true);
    if (verbose) g_setenv("KOPS_VERBOSE", verbose, true);
    EACH(operation, op, operations) {
        const workload w = new_workload(op, KOPS_F32, 7, SMALL);
        SUCCEEDS(run_workload(NULL, &w));
    }
    g_assert_cmpint(kops_copy(NULL, NULL, NULL), ==, KOPS_ERR_ARGUMENT);
}

TEST("/runtime/first-use/nothing-is-printed-unless-verbose") {
    g_assert_cmpstr(in_child(call_everything, NULL), ==, "");
    g_assert_cmpstr(in_child(call_everything, "0"), ==, "");
}

TEST("/runtime/first-use/verbose-logs-each-call-with-shapes-code-path-and-time") {
    const char *log = in_child(call_everything, "1");
    EACH(operation, op, operations) {
        const char *line = text("^%s: .*f32\\[7, 7\\].* portable, [0-9.]+ us$", op->name);
        if (!g_regex_match_simple(line, log, G_REGEX_MULTILINE, 0))
            fail("no line is like %s in:\n%s", line, log);
    }
    g_assert_true(has_words(log, "refused (kops_copy: out is NULL)"));
}
