/* Runs a case on every code path and thread count, and judges what comes out. */
#include "tests/support/placement.h"

#include "runtime/context.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Odd and above most test machines' cores, so that tasks split unevenly. */
enum { MANY_THREADS = 5 };

void (*vary_context)(kops_context *ctx);

const char *path_under_test(int index) {
    const char *chosen = g_getenv("KOPS_ISA");
    if (!chosen || !*chosen) return kops_isa_name(index);
    return index == 0 ? chosen : NULL;
}

void shrink_caches(kops_context *ctx) {
    static kops_machine shrunk;
    shrunk = *ctx->machine;
    shrunk.l1 = 8 << 10;
    shrunk.l2 = 32 << 10;
    shrunk.llc = 20 << 10;
    ctx->machine = &shrunk;
}

static const char *describe_setting(const kops_context *ctx, placement where) {
    if (on_gpu()) return text("GPU %d%s", where.gpu, where.scalars_too ? ", with any scalars" : "");
    return text("code path %s, %d threads", kops_get_isa(ctx), kops_get_threads(ctx));
}

static void report(const test_case *c, const char *setting, const char *why) {
    enum { MOST_LISTED = 20 };
    const char *lines = text("%s: %s\n  %s, math %d%s", c->label ? c->label : "case", why, setting,
                             c->math, c->configure ? ", configured" : "");
    for (int i = 0; i < MIN(c->count, MOST_LISTED); i++)
        lines = text("%s\n  %s %d: %s", lines, i < c->outputs ? "output" : "input",
                     i < c->outputs ? i : i - c->outputs, describe(&c->operands[i]));
    fail("%s", lines);
}

/* On a GPU they would be arrays, which have a say in the compute type that the oracle used. */
static bool scalars_may_move(const test_case *c) {
    kops_tensor *arrays = temporary(c->count, sizeof *arrays);
    for (int i = 0; i < c->count; i++) arrays[i] = c->operands[i], arrays[i].ndim = 1;
    for (int floating = 0; floating < 2; floating++)
        if (compute_type(arrays, c->count, c->outputs, floating) !=
            compute_type(c->operands, c->count, c->outputs, floating))
            return false;
    return true;
}

static placement choose_placement(const test_case *c) {
    if (!on_gpu()) return (placement){0};
    const int gpu = gpu_under_test->choose_gpu(c);
    return (placement){gpu, one_in(3) && scalars_may_move(c)};
}

/* The one place where operands meet the library. */
static kops_status place_and_call(const test_case *c, kops_context *ctx, placement where) {
    return on_gpu() ? gpu_under_test->call(c, ctx, where) : c->call(ctx, c->operands, c);
}

/* Moves an output's elements to `to`, in row-major order, and puts back what they replaced. */
static char *take_output(const kops_tensor *x, char *to) {
    const int64_t count = size_of(x), size = dtype_bytes(x->dtype);
    if (!count) return to;
    const block *b = block_at(x->data);
    if (!b) g_error("an output is not a view of an array");
    const int64_t run = x->ndim && x->stride[x->ndim - 1] == 1 ? x->shape[x->ndim - 1] : 1;
    const size_t bytes = (size_t)(run * size);
    for (int64_t i = 0; i < count; i += run, to += bytes) {
        char *from = element(x, i);
        memcpy(to, from, bytes);
        memcpy(from, b->saved + (from - b->memory), bytes);
    }
    return to;
}

static real unaligned(kops_dtype dtype, const char *bytes) {
    int64_t aligned = 0;
    memcpy(&aligned, bytes, (size_t)dtype_bytes(dtype));
    return load(dtype, &aligned);
}

/* These two give what is wrong, or NULL. */
static const char *execute(const test_case *c, kops_context *ctx, placement where, char *results) {
    const kops_status status = place_and_call(c, ctx, where);
    if (status != KOPS_OK) return text("status %d, %s", status, kops_last_error());
    for (int i = 0; i < c->outputs; i++) results = take_output(&c->operands[i], results);
    return blocks_are_as_saved() ? NULL : "memory outside the outputs changed";
}

static const char *judge(const test_case *c, const char *results) {
    const range *listed = c->expected;
    for (int output = 0; output < c->outputs; output++) {
        const kops_dtype dtype = c->operands[output].dtype;
        const int64_t count = size_of(&c->operands[output]), size = dtype_bytes(dtype);
        for (int64_t i = 0; i < count; i++, results += size) {
            const range allowed = c->expect ? c->expect(c, output, i) : *listed++;
            const real got = unaligned(dtype == KOPS_BOOL ? KOPS_U8 : dtype, results);
            if (!in_range(allowed, got))
                return text("output %d has %.21Lg at index %" PRId64 ", outside [%.21Lg, %.21Lg]",
                            output, got, i, allowed.least, allowed.most);
        }
    }
    return NULL;
}

/* Judging is slow, so results with the bits of the last accepted ones are spared it. */
typedef struct results {
    char *latest, *accepted;
    size_t bytes;
    bool any_accepted;
} results;

static bool same_but_for_nans(const test_case *c, const char *a, const char *b) {
    for (const kops_tensor *x = c->operands; x < c->operands + c->outputs; x++) {
        const size_t size = (size_t)dtype_bytes(x->dtype);
        for (int64_t left = size_of(x); left > 0; left--, a += size, b += size)
            if (memcmp(a, b, size) != 0 &&
                !(isnan(unaligned(x->dtype, a)) && isnan(unaligned(x->dtype, b))))
                return false;
    }
    return true;
}

static const char *run_on_path(const test_case *c, kops_context *ctx, placement where, results *r) {
    const bool same_for_any_threads = c->math <= KOPS_MATH_REPRODUCIBLE;
    const int threads[] = {1, 2, vary_context ? kops_get_threads(ctx) : MANY_THREADS};
    const int runs = c->best_path_only ? 1 : on_gpu() ? 2 : COUNT(threads);
    for (int i = 0; i < runs; i++) {
        SUCCEEDS(kops_set_threads(ctx, c->best_path_only ? 0 : threads[i]));
        const char *why = execute(c, ctx, where, r->latest);
        if (why) return why;
        if (r->any_accepted && memcmp(r->latest, r->accepted, r->bytes) == 0) continue;
        why = judge(c, r->latest);
        if (why) return why;
        /* Which of two NaNs passes on depends on the loop that meets them, and so on a product's
         * tiles, or on where a thread's buffer lies. */
        const bool differs = !r->any_accepted || !same_but_for_nans(c, r->latest, r->accepted);
        if (i > 0 && same_for_any_threads && differs)
            return on_gpu() ? "the bits differ from run to run"
                            : "the bits differ from those of one thread";
        if (r->any_accepted && differs && kops_get_math(ctx) == KOPS_MATH_REPRODUCIBLE)
            return "the bits differ from those of another code path";
        memcpy(r->accepted, r->latest, r->bytes);
        r->any_accepted = true;
    }
    return NULL;
}

void run_case(const test_case *c) {
    if (g_test_failed()) return;
    results r = {0};
    for (int i = 0; i < c->outputs; i++)
        r.bytes += (size_t)(size_of(&c->operands[i]) * dtype_bytes(c->operands[i].dtype));
    r.latest = g_malloc(r.bytes + 1);
    r.accepted = g_malloc(r.bytes + 1);
    const placement where = choose_placement(c);
    save_blocks();
    for (int path = 0; path_under_test(path) && !g_test_failed(); path++) {
        if ((c->best_path_only || on_gpu()) && path_under_test(path + 1)) continue;
        kops_context *ctx;
        if (kops_context_create(&ctx) != KOPS_OK) g_error("%s", kops_last_error());
        SUCCEEDS(kops_set_isa(ctx, path_under_test(path)));
        SUCCEEDS(kops_set_math(ctx, c->math));
        if (c->configure) c->configure(ctx);
        if (vary_context) vary_context(ctx);
        const char *why = run_on_path(c, ctx, where, &r);
        if (why) report(c, describe_setting(ctx, where), why);
        kops_context_destroy(ctx);
    }
    g_free(r.latest);
    g_free(r.accepted);
}
