/* Runs errands, and compares what they leave. */
#include "tests/runtime/errands.h"

const char *describe_errand(const errand *e) {
    const char *lines = text("%s, axes %#x, choice %d, math %d", e->kind->name, (unsigned)e->axes,
                             e->choice, e->math);
    EACH_OUTPUT(x, e) lines = text("%s\n  output: %s", lines, describe(x));
    EACH(kops_tensor, x, e->in) {
        if (x->dtype) lines = text("%s\n  input: %s", lines, describe(x));
    }
    return lines;
}

kops_context *context_for(const errand *e, int threads) {
    kops_context *ctx = NULL;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_math(ctx, e->math));
    SUCCEEDS(kops_set_threads(ctx, threads));
    return ctx;
}

GBytes *take_results(const errand *e) {
    GByteArray *all = g_byte_array_new();
    EACH_OUTPUT(x, e) {
        const block *b = block_at(x->data);
        g_byte_array_append(all, (const guint8 *)b->memory, (guint)b->size);
        memcpy(b->memory, b->saved, b->size);
    }
    return g_byte_array_free_to_bytes(all);
}

GBytes *results_of(const errand *e, int threads) {
    kops_context *ctx = context_for(e, threads);
    save_blocks();
    if (e->kind->call(ctx, e)) fail("%s\n%s", kops_last_error(), describe_errand(e));
    kops_context_destroy(ctx);
    return take_results(e);
}

bool leaves_results(const errand *e, GBytes *wanted) {
    g_autoptr(GBytes) got = take_results(e);
    return g_bytes_equal(got, wanted);
}
