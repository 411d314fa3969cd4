/* Calls from many threads, from OpenMP regions, and after fork. */
#include "tests/support/operations.h"
#include "tests/support/support.h"

#include "runtime/parallel.h"

#include <omp.h>
#include <pthread.h>

enum { CALLERS = 4, CROWD = 64, OPERATIONS = COUNT(operations) };

/* One workload for each operation. Callers share the inputs, and each has its own outputs. */
typedef struct caller {
    kops_context *ctx;
    workload work[OPERATIONS];
    int first, refusals;
    pthread_barrier_t *start;
} caller;

static caller caller_of_size(int threads, int64_t size) {
    caller c = {0};
    if (threads) {
        SUCCEEDS(kops_context_create(&c.ctx));
        SUCCEEDS(kops_set_threads(c.ctx, threads));
    }
    for (int i = 0; i < OPERATIONS; i++)
        c.work[i] = new_workload(&operations[i], KOPS_F32, size, ORDINARY);
    return c;
}

static caller new_caller(int threads) {
    return caller_of_size(threads, THREADED_SIZE);
}

static caller imitate(caller c, int first) {
    for (int i = 0; i < OPERATIONS; i++) c.work[i] = with_new_output(c.work[i]);
    c.first = first;
    return c;
}

static void *call_each_operation(void *data) {
    caller *c = data;
    if (c->start) pthread_barrier_wait(c->start);
    for (int i = 0; i < OPERATIONS; i++)
        c->refusals += run_workload(c->ctx, &c->work[(c->first + i) % OPERATIONS]) != KOPS_OK;
    return NULL;
}

static void check_agreement(const caller *a, const caller *b) {
    g_assert_cmpint(a->refusals + b->refusals, ==, 0);
    for (int i = 0; i < OPERATIONS; i++)
        if (!same_output_bits(&a->work[i], &b->work[i])) fail("%s differs", operations[i].name);
}

static void call_at_once(caller alone, int count) {
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, (unsigned)count);
    caller *callers = temporary(count, sizeof *callers);
    GThread *threads[CROWD];
    for (int i = 0; i < count; i++) {
        callers[i] = imitate(alone, i / 2); /* some in step, and some not */
        callers[i].start = &start;
        threads[i] = g_thread_new("caller", call_each_operation, &callers[i]);
    }
    for (int i = 0; i < count; i++) g_thread_join(threads[i]);
    pthread_barrier_destroy(&start);
    call_each_operation(&alone);
    for (int i = 0; i < count; i++) check_agreement(&alone, &callers[i]);
}

TEST("/runtime/threads/many-callers-share-a-context") {
    const caller c = new_caller(3);
    for (int i = 0; i < rounds(10); i++) call_at_once(c, CALLERS);
    kops_context_destroy(c.ctx);
}

static kops_expr *shared_formula;
static kops_packed *shared_weights;

#define OPERATION(name)                                                                      \
    static kops_status name(kops_context *ctx, const kops_tensor *out, const kops_tensor *a, \
                            G_GNUC_UNUSED const kops_tensor *b)

/* Each call binds its own scalar into the formula. */
OPERATION(evaluate_shared) {
    const kops_tensor inputs[] = {*a, kops_scalar(a->data, a->dtype)};
    return kops_expr_eval(ctx, shared_formula, out, inputs, 2);
}

OPERATION(reduce_shared) {
    const kops_tensor inputs[] = {*a, kops_scalar(a->data, a->dtype)};
    return kops_expr_reduce(ctx, KOPS_SUM, shared_formula, out, inputs, 2, KOPS_AXIS(0));
}

OPERATION(multiply_shared) {
    return kops_gemm_packed(ctx, out, a, shared_weights, 1, 0, NULL);
}

TEST("/runtime/threads/many-callers-share-a-formula-and-a-packed-matrix") {
    static const operation sharers[] = {{"a formula", {"out", "x"}, SAME_SHAPES, evaluate_shared},
                                        {"its sum", {"out", "x"}, COLUMN_SUMS, reduce_shared},
                                        {"weights", {"c", "a"}, MATRIX_PRODUCT, multiply_shared}};
    caller c = caller_of_size(3, 1);
    for (int i = 0; i < OPERATIONS; i++)
        c.work[i] = new_workload(&sharers[i % COUNT(sharers)], KOPS_F32, THREADED_SIZE, ORDINARY);
    const kops_tensor b =
        random_array(KOPS_F32, SHAPE(c.work[2].x[1].shape[1], THREADED_SIZE), DENSE, ORDINARY);
    SUCCEEDS(kops_expr_create(&shared_formula, "x, s", "x * sin(s + 1) + tanh(x)"));
    SUCCEEDS(kops_pack(c.ctx, &shared_weights, &b, KOPS_BF16));
    for (int i = 0; i < rounds(3); i++) call_at_once(c, CALLERS);
    kops_expr_destroy(shared_formula);
    kops_packed_destroy(shared_weights);
    kops_context_destroy(c.ctx);
}

/* For a call that has work for any number of them. */
static int workers_for(const kops_context *ctx) {
    return kops_workers(&(kops_call){.ctx = ctx}, INT32_MAX, INT64_MAX);
}

TEST("/runtime/threads/the-setting-is-an-upper-bound") {
    caller three = new_caller(3), absurd = imitate(three, 0);
    g_assert_cmpint(workers_for(three.ctx), ==, 3);
    call_each_operation(&three);
    SUCCEEDS(kops_set_threads(absurd.ctx, INT32_MAX));
    call_each_operation(&absurd);
    check_agreement(&three, &absurd);
    kops_context_destroy(three.ctx);
}

TEST("/runtime/threads/inside-an-openmp-region-a-call-runs-on-its-own-thread") {
    caller outside = new_caller(3);
    call_each_operation(&outside);
    static const int teams[] = {1, CALLERS};
    EACH(int, team, teams) {
        caller inside[CALLERS];
        int workers[CALLERS];
        for (int i = 0; i < *team; i++) inside[i] = imitate(outside, i);
#pragma omp parallel for num_threads(*team)
        for (int i = 0; i < *team; i++) {
            call_each_operation(&inside[i]);
            workers[i] = workers_for(outside.ctx);
        }
        for (int i = 0; i < *team; i++) {
            check_agreement(&outside, &inside[i]);
            g_assert_cmpint(workers[i], ==, 1);
        }
    }
    kops_context_destroy(outside.ctx);
}

static void repeat_in_child(const void *data) {
    const caller *parent = data;
    caller child = imitate(*parent, 0);
    g_assert_cmpint(workers_for(child.ctx), ==, 1);
    if (g_test_failed()) return; /* the calls would hang */
    call_each_operation(&child);
    check_agreement(parent, &child);
}

TEST("/runtime/fork/a-child-repeats-what-its-parent-did-on-threads") {
    caller parent = new_caller(3);
    call_each_operation(&parent);
    in_child(repeat_in_child, &parent);
    g_assert_cmpint(workers_for(parent.ctx), ==, 3);
    kops_context_destroy(parent.ctx);
}

static void begin_in_child(G_GNUC_UNUSED const void *data) {
    caller c = new_caller(3);
    g_assert_cmpint(workers_for(c.ctx), ==, 1);
    if (!g_test_failed()) call_each_operation(&c);
    g_assert_cmpint(c.refusals, ==, 0);
    kops_context_destroy(c.ctx);
}

TEST("/runtime/first-use/may-be-in-a-child-whose-parent-has-used-openmp") {
    int team = 0;
#pragma omp parallel num_threads(2) reduction(+ : team)
    team++;
    g_assert_cmpint(team, >, 0);
    in_child(begin_in_child, NULL);
}

TEST("/runtime/threads/a-call-with-little-work-ends-none-of-the-programs-threads") {
    enum { TEAM = 12 };
    static _Thread_local bool marked;
    const int usual = omp_get_max_threads();
    omp_set_num_threads(TEAM);
    kops_context *ctx = NULL;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_threads(ctx, TEAM));
    const workload w = new_workload(&operations[0], KOPS_F32, THREADED_SIZE, SMALL);
    int kept = 0;
#pragma omp parallel
    marked = true;
    SUCCEEDS(run_workload(ctx, &w));
#pragma omp parallel reduction(+ : kept)
    kept += marked;
    g_assert_cmpint(kept, ==, TEAM);
    kops_context_destroy(ctx);
    omp_set_num_threads(usual);
}

static void use_first_in_a_region(G_GNUC_UNUSED const void *data) {
    g_unsetenv("KOPS_NUM_THREADS");
    g_setenv("OMP_NUM_THREADS", "7,1", true);
#pragma omp parallel num_threads(1)
    {
        omp_set_num_threads(1); /* as OpenMP would have, had it read the variable */
        kops_get_threads(NULL);
    }
    g_assert_cmpint(kops_get_threads(NULL), ==, 7);
}

TEST("/runtime/first-use/inside-a-region-takes-the-outermost-thread-count") {
    in_child(use_first_in_a_region, NULL);
}

/* This needs a formula that the library makes at first use. */
OPERATION(normalize_about_1) {
    return kops_normalize(ctx, (kops_batch){out, 1}, (kops_batch){a, 1}, KOPS_AXIS(0), 1, 0,
                          &(kops_normalize_options){.mean = {KOPS_REAL(1), 1}});
}

static void race_to_the_probe(G_GNUC_UNUSED const void *data) {
    static const operation first = {"a given mean", {"out", "in"}, SAME_SHAPES, normalize_about_1};
    enum { SIZE = 40 };
    caller c = caller_of_size(0, SIZE);
    c.work[0].op = &first;
    call_at_once(c, CROWD);
}

/* Last here, and so first to run: qemu 7.2 cannot start threads in the child of a process that has
 * some. */
TEST("/runtime/first-use/64-callers-may-be-first-at-once") {
    in_child(race_to_the_probe, NULL);
}
