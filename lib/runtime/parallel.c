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

void kops_parallel_for(int workers, int64_t tasks, kops_task_fn *run, void *job) {
    if (workers == 1 || tasks <= 1) {
        if (tasks > 0) run(job, 0, 0, tasks);
        return;
    }
#pragma omp parallel num_threads(workers)
    {
        const int worker = omp_get_thread_num(), team = omp_get_num_threads();
        const int64_t begin = kops_split(tasks, team, worker);
        const int64_t end = kops_split(tasks, team, worker + 1);
        kops_fp_state saved; /* a pool thread keeps the state that it was created in */
        kops_fp_enter(&saved);
        if (begin < end) run(job, worker, begin, end);
        kops_fp_leave(&saved);
    }
}
