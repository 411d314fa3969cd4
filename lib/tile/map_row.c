/* Shares one dense row among threads. The job is kept small, since each cache line of it has to
 * reach every thread before that can start. */
#include "runtime/parallel.h"
#include "tile/map.h"

enum { TASK_ELEMENTS = 1024 }; /* whole cache lines, in any dtype */

typedef struct row_job {
    _Alignas(KOPS_CACHE_LINE) kops_map_args args;
    kops_map_fn *kernel;
    int64_t out_size, in_size;
} row_job;

static bool is_array(kops_panel panel) {
    return panel.data && !panel.splat;
}

static void map_part(void *context, int worker, int64_t begin, int64_t end) {
    (void)worker;
    const row_job *job = context;
    const int64_t first = begin * TASK_ELEMENTS;
    kops_map_args args = job->args;
    args.cols = kops_min(end * TASK_ELEMENTS, args.cols) - first;
    args.out.data += first * job->out_size;
    for (int i = 0; i < KOPS_MAP_INPUTS; i++)
        if (is_array(args.in[i])) args.in[i].data += first * job->in_size;
    job->kernel(&args);
}

bool kops_share_row(const kops_call *call, kops_map_fn *kernel, const kops_map_args *args,
                    kops_dtype out, kops_dtype in) {
    row_job job = {*args, kernel, kops_size(out), kops_size(in)};
    const int arrays = is_array(args->in[0]) + is_array(args->in[1]);
    const int64_t bytes = args->cols * (job.out_size + arrays * job.in_size);
    if (kops_should_stream(call, bytes)) return false;
    const int64_t tasks = kops_ceil_div(args->cols, TASK_ELEMENTS);
    kops_parallel_for(call, kops_workers(call, tasks, bytes), tasks, map_part, &job);
    return true;
}
