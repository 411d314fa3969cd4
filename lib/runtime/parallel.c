/* Threads, from OpenMP: HPC codes already have its pool, and a second one would fight it. */
#include "runtime/parallel.h"

#include <omp.h>
#include <pthread.h>

/* OpenMP aborts when it cannot start a thread, so an absurd setting must not reach it. */
enum { MOST_WORKERS = 1024 };

static bool forked;

static void note_fork(void) {
    forked = true;
}

/* libgomp hangs in a child whose parent had a pool. First use would be too late to ask for notice:
 * the program may have used OpenMP and forked before it. */
__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

int kops_workers(const kops_call *call, int64_t tasks, int64_t bytes) {
    const int64_t useful = kops_min(tasks, bytes / KOPS_BYTES_PER_WORKER);
    if (useful < 2 || forked || omp_get_level() > 0) return 1;
    return (int)kops_min(useful, kops_min(call->ctx->threads, MOST_WORKERS));
}

/* libgomp ends the threads that a smaller team leaves out, the program's threadprivate data with
 * them, and starts new ones for the next larger team. So all teams have one size, and some of
 * their threads may get no work. */
static int team_for(const kops_call *call, int workers) {
    const int64_t usual = kops_max(omp_get_max_threads(), call->ctx->machine->cores);
    return (int)kops_clamp(kops_min(call->ctx->threads, usual), workers, MOST_WORKERS);
}

static void work(int workers, int64_t tasks, kops_task_fn *run, void *job) {
    const int worker = omp_get_thread_num();
    const int64_t sharers = kops_min(omp_get_num_threads(), workers);
    if (worker >= sharers) return;
    const int64_t begin = kops_split(tasks, sharers, worker),
                  end = kops_split(tasks, sharers, worker + 1);
    kops_fp_state saved;
    kops_fp_enter(&saved);
    if (begin < end) run(job, worker, begin, end);
    kops_fp_leave(&saved);
}

void kops_parallel_for(const kops_call *call, int workers, int64_t tasks, kops_task_fn *run,
                       void *job) {
    if (workers == 1 || tasks <= 1) {
        if (tasks > 0) run(job, 0, 0, tasks);
        return;
    }
    /* A pool thread keeps the FP state that it was started in, and the program's regions will get
     * it too, so that has to be the program's. */
    kops_fp_state caller = call->caller_fp;
    kops_fp_leave(&caller);
#pragma omp parallel num_threads(team_for(call, workers))
    work(workers, tasks, run, job);
    kops_fp_enter(&caller);
}
