/* Contexts, their setters and their getters. */
#include "tests/support/support.h"

#include "config.h"

static kops_context *new_context(void) {
    kops_context *ctx = NULL;
    SUCCEEDS(kops_context_create(&ctx));
    return ctx;
}

static const char *settings_of(const kops_context *ctx) {
    return text("%d %s %d", kops_get_threads(ctx), kops_get_isa(ctx), kops_get_math(ctx));
}

static void change_settings(kops_context *ctx) {
    SUCCEEDS(kops_set_threads(ctx, 1001));
    SUCCEEDS(kops_set_isa(ctx, "portable"));
    SUCCEEDS(kops_set_math(ctx, KOPS_MATH_REPRODUCIBLE));
    g_assert_cmpstr(settings_of(ctx), ==, "1001 portable 1");
}

TEST("/runtime/context/settings-change-in-one-context-alone") {
    kops_context *changed = new_context(), *other = new_context();
    const char *first = settings_of(NULL);
    change_settings(changed);
    g_assert_cmpstr(settings_of(other), ==, first);
    g_assert_cmpstr(settings_of(NULL), ==, first);
    kops_context_destroy(changed);
    kops_context_destroy(other);
}

static void change_the_default(G_GNUC_UNUSED const void *data) {
    const char *first = settings_of(NULL);
    change_settings(NULL);
    /* Only an exact sum keeps the 1. */
    const kops_tensor x = VECTOR(KOPS_F32, 0x1p100, 0x1p50, 1, -0x1p50, -0x1p100);
    const kops_tensor sum = scalar(KOPS_F32, 0);
    SUCCEEDS(kops_reduce(NULL, KOPS_SUM, &sum, &x, KOPS_ALL_AXES));
    g_assert_true(get(&sum, 0) == 1);
    kops_context *later = new_context();
    g_assert_cmpstr(settings_of(later), ==, first);
    kops_context_destroy(later);
}

TEST("/runtime/context/the-default-takes-settings-and-does-not-hand-them-on") {
    in_child(change_the_default, NULL);
}

TEST("/runtime/context/zero-threads-means-as-at-first") {
    kops_context *ctx = new_context();
    const int first = kops_get_threads(ctx);
    SUCCEEDS(kops_set_threads(ctx, first + 3));
    SUCCEEDS(kops_set_threads(ctx, 0));
    g_assert_cmpint(kops_get_threads(ctx), ==, first);
    kops_context_destroy(ctx);
}

TEST("/runtime/context/takes-each-listed-code-path-as-people-type-it") {
    kops_context *ctx = new_context();
    for (int i = 0; kops_isa_name(i); i++) {
        g_autofree char *loud = g_ascii_strup(kops_isa_name(i), -1);
        SUCCEEDS(kops_set_isa(ctx, text(" \t%s\r\n", loud)));
        g_assert_cmpstr(kops_get_isa(ctx), ==, kops_isa_name(i));
    }
    kops_context_destroy(ctx);
}

static bool is_listed(const char *name) {
    for (int i = 0; kops_isa_name(i); i++)
        if (g_str_equal(kops_isa_name(i), name)) return true;
    return false;
}

TEST("/runtime/context/a-refused-setting-changes-nothing") {
    kops_context *ctx = new_context();
    const char *first = settings_of(ctx);
    REFUSED(kops_set_threads(ctx, -1), KOPS_ERR_ARGUMENT, "threads", "-1");
    REFUSED(kops_set_math(ctx, (kops_math)4), KOPS_ERR_ARGUMENT, "math", "4");
    REFUSED(kops_set_math(ctx, (kops_math)-1), KOPS_ERR_ARGUMENT, "math", "-1");
    REFUSED(kops_set_isa(ctx, NULL), KOPS_ERR_ARGUMENT, "name", "NULL");
    REFUSED(kops_set_isa(ctx, ""), KOPS_ERR_ARGUMENT, "name");
    REFUSED(kops_set_isa(ctx, "avx"), KOPS_ERR_ARGUMENT, "\"avx\"", "portable");
    static const char *const known[] = {"avx2", "avx512", "neon"};
    for (int i = 0; i < COUNT(known); i++)
        if (!is_listed(known[i]))
            REFUSED(kops_set_isa(ctx, known[i]), KOPS_ERR_UNSUPPORTED, known[i], "processor");
    g_assert_cmpstr(settings_of(ctx), ==, first);
    kops_context_destroy(ctx);
}

TEST("/runtime/context/a-stream-needs-a-build-with-cuda") {
    kops_context *ctx = new_context();
    void *const stream = temporary(1, 1);
    if (KOPS_HAVE_CUDA)
        SUCCEEDS(kops_set_stream(ctx, stream));
    else
        REFUSED(kops_set_stream(ctx, stream), KOPS_ERR_UNSUPPORTED, "CUDA");
    SUCCEEDS(kops_set_stream(ctx, NULL));
    kops_context_destroy(ctx);
}

TEST("/runtime/context/null-is-the-default-except-as-a-result") {
    REFUSED(kops_context_create(NULL), KOPS_ERR_ARGUMENT, "out", "NULL");
    kops_context_destroy(NULL);
    SUCCEEDS(kops_synchronize(NULL));
}
