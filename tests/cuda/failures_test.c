/* Each CUDA call that an operation makes fails in its turn. */
#include "tests/cuda/scenarios.h"

typedef struct trial {
    const operation *op;
    int calls_that_pass;
} trial;

static const char none_failed[] = "no call failed";

/* After a call that succeeds, so that what the library keeps for later calls is in place. */
static stand_in_counts settled_counts(const job *j) {
    SUCCEEDS(kops_synchronize(j->ctx));
    SUCCEEDS(run_job(j));
    SUCCEEDS(kops_synchronize(j->ctx));
    return stand_in_count();
}

/* cuBLASLt has its own words for a call of its that fails. */
static bool gives_the_cause(const char *message) {
    return has_words(message, cudaGetErrorString(cudaErrorLaunchFailure)) ||
           has_words(message, "cublasLtMatmul failed");
}

/* The library may go on after a failure that costs nothing, such as one in tidying up. */
static const char *fail_one_call(const job *j, int calls_that_pass) {
    stand_in_fail_after(calls_that_pass, cudaErrorLaunchFailure);
    const kops_status status = run_job(j);
    const char *failed = stand_in_stop_failing();
    if (status == KOPS_OK) {
        check_job(j);
    } else if (status != KOPS_ERR_DEVICE || !gives_the_cause(kops_last_error())) {
        fail("%s: when %s fails, the status is %d: %s", j->host.op->name, failed, status,
             kops_last_error());
    }
    if (!failed) puts(none_failed);
    g_assert_cmpint(current_gpu(), ==, 0);
    return failed;
}

/* The GPU is not the current one, which takes the most calls. */
static void fail_in_first_use(const void *data) {
    const trial *t = data;
    const job j = new_job(t->op, 1);
    fail_one_call(&j, t->calls_that_pass);
}

TEST("/cuda/first-use/any-cuda-failure-gives-its-message") {
    if (skips_without_stand_in()) return;
    trial t = {&long_formula, 0};
    while (!has_words(in_child(fail_in_first_use, &t), none_failed) && !g_test_failed())
        t.calls_that_pass++;
    g_assert_cmpint(t.calls_that_pass, >, 20);
}

static void fail_each_call(job j) {
    stand_in_counts before = settled_counts(&j);
    for (int passing = 0; !g_test_failed(); passing++) {
        const char *failed = fail_one_call(&j, passing);
        if (!failed) return;
        switch_gpu(0);
        const stand_in_counts after = settled_counts(&j);
        if (!g_str_has_prefix(failed, "cudaFree") &&
            (after.device_allocations != before.device_allocations ||
             after.host_allocations != before.host_allocations))
            fail("%s leaks memory when %s fails", j.host.op->name, failed);
        before = after;
    }
}

static void fail_in_scenario(const void *op) {
    fail_each_call(new_job(op, 1));
}

/* The source is transposed, so that each copy takes scratch and a launch. */
static void fail_in_copies(G_GNUC_UNUSED const void *data) {
    job j = new_job(&operations[0], 1);
    j.host.x[1] = random_array(KOPS_F32, shape_of(j.host.x), TRANSPOSED, ORDINARY);
    j.placed.x[1] = mirrored(j.host.x[1], 2);
    fail_each_call(j);
    j.placed.x[0] = j.host.x[0] = array(KOPS_F32, shape_of(j.host.x), DENSE);
    SUCCEEDS(kops_set_stream(j.ctx, test_stream(2)));
    fail_each_call(j);
}

/* Comes first so that no idle pinned memory, left by other tests, hides the loss of some. */
TEST("/cuda/first-use/a-cuda-failure-leaks-nothing-and-later-calls-work") {
    if (skips_without_stand_in()) return;
    EACH_SCENARIO(op) in_child(fail_in_scenario, op);
    in_child(fail_in_copies, NULL);
}

TEST("/cuda/failures/a-failure-of-queued-work-shows-at-the-wait") {
    if (skips_without_stand_in()) return;
    job j = new_job(&long_formula, 0);
    SUCCEEDS(run_job(&j));
    stand_in_fail_after(1, cudaErrorLaunchFailure); /* the first asks for the stream's context */
    REFUSED(kops_synchronize(j.ctx), KOPS_ERR_DEVICE, "kops_synchronize", "cudaStreamSynchronize",
            cudaGetErrorString(cudaErrorLaunchFailure));
    g_assert_cmpint(cudaGetLastError(), ==, cudaSuccess);
    end_job(&j);
}
