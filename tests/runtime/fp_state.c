/* The caller's floating-point state neither affects a result nor is changed by a call. */
#include "tests/support/operations.h"
#include "tests/support/support.h"

#include <fenv.h>
#include <omp.h>

#ifdef __x86_64__
enum { FLUSH_BITS = 0x8040, FLAG_BITS = 0x3f };
#define read_control() __builtin_ia32_stmxcsr()
#define write_control(bits) __builtin_ia32_ldmxcsr(bits)
#else
#include <fpu_control.h>
/* FZ and FZ16, with the others that change results: AHP, DN, EBF, NEP, AH and FIZ. A processor
 * ignores the ones that it lacks. */
enum { FLUSH_BITS = 1 << 24 | 1 << 19 | 1 << 26 | 1 << 25 | 1 << 13 | 7, FLAG_BITS = 0 };
#define write_control(bits) _FPU_SETCW(bits)
static unsigned read_control(void) {
    fpu_control_t bits;
    _FPU_GETCW(bits);
    return bits;
}
#endif

typedef struct fp_state {
    int rounding, traps;
    bool flush;
} fp_state;

/* All of the calling thread's state but the sticky flags, as one number. */
static uint64_t snapshot(void) {
    return (uint64_t)(read_control() & ~(unsigned)FLAG_BITS) << 32 |
           (unsigned)(fegetround() | fegetexcept());
}

static uint64_t enter(fp_state state) {
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(state.rounding);
    feenableexcept(state.traps);
    if (state.flush) write_control(read_control() | FLUSH_BITS);
    return snapshot();
}

static bool leave(uint64_t entered) {
    const bool kept = snapshot() == entered;
    fesetenv(FE_DFL_ENV);
    return kept;
}

/* The library's workers are the program's OpenMP threads, so all of them are put in the state.
 * LLVM's runtime undoes what the first thread does to it inside a region. */
static bool run_in_state(kops_context *ctx, const workload *w, fp_state state,
                         kops_status *status) {
    enum { TEAM = 2 };
    uint64_t entered[TEAM] = {0};
    bool kept = true;
    SUCCEEDS(kops_set_threads(ctx, TEAM));
#pragma omp parallel num_threads(TEAM)
    if (omp_get_thread_num()) entered[omp_get_thread_num()] = enter(state);
    entered[0] = enter(state);
    *status = run_workload(ctx, w);
#pragma omp parallel num_threads(TEAM) reduction(&& : kept)
    if (omp_get_thread_num()) kept = leave(entered[omp_get_thread_num()]);
    return leave(entered[0]) && kept;
}

static void check_workload(const workload *w, fp_state state) {
    const workload twin = with_new_output(*w);
    for (int path = 0; path_under_test(path); path++) {
        kops_context *ctx = NULL;
        kops_status status;
        SUCCEEDS(kops_context_create(&ctx));
        SUCCEEDS(kops_set_isa(ctx, path_under_test(path)));
        const bool kept = run_in_state(ctx, &twin, state, &status);
        SUCCEEDS(status);
        SUCCEEDS(run_workload(ctx, w));
        if (!kept || !same_output_bits(w, &twin))
            fail("%s on %s, %s: the %s changed", w->op->name, path_under_test(path), describe(w->x),
                 kept ? "result" : "state");
        kops_context_destroy(ctx);
    }
}

/* The first input is scaled by `tiny` times its dtype's least subnormal, unless that is 0. */
static void check_state(fp_state state, values kind, real tiny) {
    const int64_t sizes[] = {5, small_tier() ? 33 : THREADED_SIZE};
    EACH(operation, op, operations) EACH(int64_t, n, sizes) {
        for (kops_dtype dtype = KOPS_F32; dtype <= KOPS_F64; dtype++) {
            workload w = new_workload(op, dtype, *n, kind);
            for (int64_t i = 0; tiny != 0 && i < size_of(&w.x[1]); i++)
                set(&w.x[1], i, get(&w.x[1], i) * tiny * tiniest_of(dtype));
            if (one_in(3))
                w.x[0] = array(tiny != 0 ? KOPS_F64 : random_dtype(), shape_of(w.x), DENSE);
            check_workload(&w, state);
            release_all();
        }
    }
}

TEST("/runtime/fp-state/flush-to-zero-does-not-reach-subnormals") {
    check_state((fp_state){.rounding = FE_TONEAREST, .flush = true}, ORDINARY, 4096);
}

TEST("/runtime/fp-state/the-rounding-mode-changes-no-bit") {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    EACH(int, mode, modes) check_state((fp_state){.rounding = *mode}, ORDINARY, 0);
}

TEST("/runtime/fp-state/traps-do-not-fire") {
    const bool can_trap = feenableexcept(FE_DIVBYZERO) != -1;
    fesetenv(FE_DFL_ENV);
    if (!can_trap) {
        g_test_skip("this processor has no floating-point traps");
        return;
    }
    check_state((fp_state){.rounding = FE_TONEAREST, .traps = FE_ALL_EXCEPT}, WILD, 0);
}

static const fp_state strangest = {FE_UPWARD, FE_ALL_EXCEPT, true};

TEST("/runtime/fp-state/a-refused-call-restores-it-too") {
    EACH(operation, op, operations) {
        workload w = new_workload(op, KOPS_F32, 3, SMALL);
        w.x[1].data = NULL;
        const uint64_t entered = enter(strangest);
        const kops_status status = run_workload(NULL, &w);
        g_assert_true(leave(entered));
        g_assert_cmpint(status, ==, KOPS_ERR_ARGUMENT);
    }
}

static void probe_and_log_in_state(G_GNUC_UNUSED const void *data) {
    g_setenv("KOPS_VERBOSE", "1", true);
    EACH(operation, op, operations) {
        const workload w = new_workload(op, KOPS_F32, 40, ORDINARY);
        const uint64_t entered = enter(strangest);
        const kops_status status = run_workload(NULL, &w);
        g_assert_true(leave(entered));
        SUCCEEDS(status);
    }
}

TEST("/runtime/first-use/traps-do-not-fire-in-the-probe-or-the-log") {
    in_child(probe_and_log_in_state, NULL);
}

static void *start_the_pool_in_state(void *ctx) {
    const workload w = new_workload(&operations[1], KOPS_F32, THREADED_SIZE, SMALL);
    const uint64_t entered = enter((fp_state){.rounding = FE_UPWARD});
    const kops_status status = run_workload(ctx, &w);
    volatile float tiny = 0x1p-30F;
    int rounded_up = 0;
#pragma omp parallel num_threads(2) reduction(+ : rounded_up)
    rounded_up += 1 + tiny > 1;
    g_assert_true(leave(entered));
    SUCCEEDS(status);
    g_assert_cmpint(rounded_up, ==, 2);
    return NULL;
}

/* A new thread gets a new pool. */
TEST("/runtime/fp-state/threads-that-a-call-starts-keep-the-callers") {
    kops_context *ctx = NULL;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_threads(ctx, 2));
    g_thread_join(g_thread_new("caller", start_the_pool_in_state, ctx));
    kops_context_destroy(ctx);
}
