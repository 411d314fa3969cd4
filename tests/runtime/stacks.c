/* Callers and workers with small stacks. */
#include "tests/runtime/errands.h"

#include "runtime/context.h"

#include <errno.h>
#include <pthread.h>

/* The rest of 128 KB is for the caller's own frames and thread-local data. */
enum { MOST_FOR_A_CALL = 96 << 10, PAINTED = 4 << 20, PAINT = 0xa5 };

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ /* NOLINT(bugprone-reserved-identifier): as gcc has it */
#endif
#endif

static bool skips_for_large_frames(void) {
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("AddressSanitizer makes stack frames several times as large");
    return true;
#else
    return false;
#endif
}

/* The larger ones go to a team, of which the caller is one. */
static void run_errands(void) {
    EACH(errand_kind, kind, errand_kinds) {
        for (int i = 0; i < rounds(20); i++, release_all()) {
            const errand e = draw_errand(kind, i % 5 == 4 ? 70000 : 2000);
            kops_context *ctx = context_for(&e, 3);
            if (one_in(4)) SUCCEEDS(kops_set_math(ctx, KOPS_MATH_BF16));
            if (KOPS_HAVE_ONEDNN && one_in(2)) ctx->engine = KOPS_ENGINE_ONEDNN;
            for (int path = 0; path_under_test(path); path++) {
                SUCCEEDS(kops_set_isa(ctx, path_under_test(path)));
                SUCCEEDS(kind->call(ctx, &e));
            }
            kops_context_destroy(ctx);
        }
    }
}

static void nest_a_formula(void) {
    const char *formula = "x";
    for (int level = 0; level < 63; level++) formula = text("sin(x + %s)", formula);
    const kops_tensor x = random_array(KOPS_F64, SHAPE(100), GAPPED, ORDINARY);
    kops_expr *expr = NULL;
    SUCCEEDS(kops_expr_create(&expr, "x", formula));
    SUCCEEDS(kops_expr_eval(NULL, expr, &x, &x, 1));
    kops_expr_destroy(expr);
}

static void *call_everything(G_GNUC_UNUSED void *data) {
    nest_a_formula();
    run_errands();
    return __builtin_frame_address(0);
}

static void measure_the_stack(void) {
    unsigned char *stack = memset(g_malloc(PAINTED), PAINT, PAINTED), *deepest = stack;
    void *top = NULL;
    pthread_attr_t attributes;
    pthread_t caller;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, PAINTED);
    if (pthread_create(&caller, &attributes, call_everything, NULL)) g_error("no thread");
    pthread_join(caller, &top);
    pthread_attr_destroy(&attributes);
    while (*deepest == PAINT) deepest++;
    g_test_message("the deepest call took %d KB", (int)(((unsigned char *)top - deepest) >> 10));
    g_assert_cmpint((unsigned char *)top - deepest, <=, MOST_FOR_A_CALL);
    g_free(stack);
}

#define STACK_TEST "/runtime/threads/callers-and-workers-need-only-128-kb-of-stack"

/* OpenMP reads its variable as the program loads, and the probe should be measured too. */
TEST(STACK_TEST) {
    if (skips_for_large_frames()) return;
    if (g_strcmp0(g_getenv("OMP_STACKSIZE"), "128K") == 0) {
        measure_the_stack();
        return;
    }
    const char *command = text("OMP_STACKSIZE=128K exec %s \"$0\" -p " STACK_TEST, emulator());
    const outcome run =
        run_program((const char *[]){"sh", "-c", command, program_invocation_name, NULL}, NULL);
    if (run.status || !has_words(run.out, "the deepest call"))
        fail("status %d, after:\n%s%s", run.status, run.out, run.err);
}
