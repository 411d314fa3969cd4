/* Gives each number its kind of call and its settings, and names the number of a case that fails.
 */
#include "tests/fuzz/cases.h"

#include "runtime/parallel.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

/* ---- Settings, with which small arrays take the branches that are meant for huge ones -------- */

static struct setting {
    kops_math math;
    int threads;
    int eagerness;   /* threads start for 2^eagerness times less work than is usual */
    int64_t l1;      /* 0 for the machine's own caches */
    int64_t l2, llc; /* in multiples of l1 */
    bool extensions, chases;
} now;

static void draw_setting(void) {
    now.math = one_in(3) ? KOPS_MATH_DEFAULT : (kops_math)random_in(0, KOPS_MATH_BF16);
    now.threads = (int)random_in(3, one_in(20) ? 17 : 5);
    now.eagerness = one_in(3) ? (int)random_in(6, 17) : 0;
    now.l1 = one_in(2) ? 1024 << random_in(0, 3) : 0;
    now.l2 = 1 << random_in(1, 3);
    now.llc = now.l2 << random_in(0, 2);
    now.extensions = !one_in(4);
    now.chases = one_in(2);
}

static void apply_setting(kops_context *ctx) {
    static kops_machine shrunk;
    SUCCEEDS(kops_set_math(ctx, now.math));
    SUCCEEDS(kops_set_threads(ctx, now.threads));
    if (!now.extensions) ctx->features = 0;
    if (!now.l1) return;
    shrunk = *ctx->machine;
    shrunk.l1 = now.l1, shrunk.l2 = now.l1 * now.l2, shrunk.llc = now.l1 * now.llc;
    ctx->machine = &shrunk;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __real_kops_workers(const kops_call *call, int64_t tasks, int64_t bytes);
int __wrap_kops_workers(const kops_call *call, int64_t tasks, int64_t bytes) {
    return __real_kops_workers(call, tasks, kops_mul_capped(bytes, 1 << now.eagerness));
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* ---- Numbers --------------------------------------------------------------------------------- */

static char how_to_repeat[100];

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier_actions[NSIG];

/* On return the fault comes again, and goes to the earlier handler, which may be a sanitizer's. */
static void name_the_case(int signal) {
    if (write(STDERR_FILENO, how_to_repeat, strlen(how_to_repeat)) < 0) _exit(EXIT_FAILURE);
    sigaction(signal, &earlier_actions[signal], NULL);
}

static uint64_t number_from(const char *variable, uint64_t otherwise) {
    const char *digits = g_getenv(variable);
    if (digits && *digits &&
        !g_ascii_string_to_unsigned(digits, 10, 0, UINT32_MAX, &otherwise, NULL))
        g_error("%s is \"%s\", which is not a 32-bit number", variable, digits);
    return otherwise;
}

/* A case's number picks its slot. A kind with more to vary has more slots. */
static draw_case *const slots[] = {
    draw_arithmetic,      draw_arithmetic, draw_operation,     draw_operation,     draw_operation,
    draw_formula,         draw_take,       draw_reduction,     draw_reduction,     draw_reduction,
    draw_fused_reduction, draw_statistics, draw_scan,          draw_exact,         draw_global,
    draw_layer,           draw_layer,      draw_normalization, draw_normalization, draw_saving,
    draw_product,         draw_product,    draw_product,       draw_product,       draw_blas};

static void run_numbered(uint64_t number, draw_case *draw) {
    snprintf(how_to_repeat, sizeof how_to_repeat,
             "To repeat it: KOPS_TEST_FIRST=%" PRIu64 " KOPS_TEST_CASES=1\n", number);
    start_stream(number);
    draw_setting();
    kops_machine_get(); /* a later probe would undo the next line */
    kops_loads_chase_stores = now.chases;
    draw(now.math);
    if (g_test_failed())
        fail("math %d, eagerness %d, caches of %" PRId64 " times 1, %" PRId64 " and %" PRId64
             " bytes\n%s",
             now.math, now.eagerness, now.l1, now.l2, now.llc, how_to_repeat);
    release_all();
}

static void run_those_of(draw_case *draw) {
    const uint64_t first = number_from("KOPS_TEST_FIRST", 0);
    const uint64_t end = first + number_from("KOPS_TEST_CASES", (uint64_t)rounds(10000));
    EACH(int, signal, fatal_signals)
    sigaction(*signal, &(struct sigaction){.sa_handler = name_the_case}, &earlier_actions[*signal]);
    vary_context = apply_setting;
    for (uint64_t number = first; number < end && !g_test_failed(); number++)
        if (slots[number % COUNT(slots)] == draw) run_numbered(number, draw);
    EACH(int, signal, fatal_signals) sigaction(*signal, &earlier_actions[*signal], NULL);
}

#define KIND(path, draw)                             \
    TEST("/random/" path "/agree-with-the-oracle") { \
        run_those_of(draw);                          \
    }

KIND("elementwise/copies-sums-and-products", draw_arithmetic)
KIND("elementwise/operations", draw_operation)
KIND("elementwise/formulas", draw_formula)
KIND("elementwise/takes", draw_take)
KIND("reduce/reductions", draw_reduction)
KIND("reduce/dots-and-formulas", draw_fused_reduction)
KIND("reduce/statistics", draw_statistics)
KIND("reduce/scans", draw_scan)
KIND("reduce/exact-sums", draw_exact)
KIND("reduce/global-reductions", draw_global)
KIND("normalize/layers", draw_layer)
KIND("normalize/batches", draw_normalization)
KIND("normalize/saved-statistics", draw_saving)
KIND("gemm/products", draw_product)
KIND("gemm/blas-calls", draw_blas)
