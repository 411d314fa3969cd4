/* The library's only use of threads.
 *
 * Where order can change a result, callers cut work into tasks by shape alone and combine partial
 * results in index order. Which thread runs a task then makes no difference to the bits. */
#ifndef KOPS_RUNTIME_PARALLEL_H
#define KOPS_RUNTIME_PARALLEL_H

#include "runtime/call.h"

/* A thread pays for its waking once it has about this many bytes to move: some 2 us of work. */
enum { KOPS_BYTES_PER_WORKER = 128 << 10 };

/* How many threads to use for `tasks` tasks that together take as long as moving `bytes` through
 * the L2 cache. It is 1 inside an OpenMP region and after fork(). */
int kops_workers(const kops_call *call, int64_t tasks, int64_t bytes);

/* Does tasks begin to end - 1. No two threads have the same worker number at once. */
typedef void kops_task_fn(void *job, int worker, int64_t begin, int64_t end);

/* Gives each of up to `workers` threads one run of tasks, in the standard FP state. The split is
 * static, so that a thread meets the same pages in every call. */
void kops_parallel_for(const kops_call *call, int workers, int64_t tasks, kops_task_fn *run,
                       void *job);

#endif
