/* Shares one dense row among threads. The job is kept small, since each cache line of it has to
 * reach every thread before that can start. */
#include "tile/map.h"

enum { TASK_ELEMENTS = 1024 }; /* whole cache lines, in any dtype */

typedef struct row_job {
    _Alignas(KOPS_CACHE_LINE) kops_map_args args;
    kops_map_fn *kernel;
    kops_row_sizes sizes;
} row_job;

static void map_part(void *context, int worker, int64_t begin, int64_t end) {
    (void)worker;
    const row_job *job = context;
    const int64_t first = begin * TASK_ELEMENTS;
    kops_map_args args = job->args;
    args.cols = kops_min(end * TASK_ELEMENTS, args.cols) - first;
    args.out.data += first * job->sizes.out;
    for (int i = 0; i < KOPS_MAP_INPUTS; i++)
        if (job->sizes.in[i]) args.in[i].data += first * job->sizes.in[i];
    job->kernel(&args);
}

bool kops_share_row(const kops_call *call, kops_map_fn *kernel, const kops_map_args *args,
                    kops_row_sizes sizes) {
    row_job job = {*args, kernel, sizes};
    const int64_t bytes = args->cols * (sizes.out + sizes.in[0] + sizes.in[1] + sizes.in[2]);
    if (kops_should_stream(call, bytes)) return false;
    const int64_t tasks = kops_ceil_div(args->cols, TASK_ELEMENTS);
    const int workers = kops_workers(call, tasks, bytes + args->cols * sizes.cost);
    kops_parallel_for(call, workers, tasks, map_part, &job);
    return true;
}
