/* Shares a plan's small products among threads: a batch of them, or the many rows of one. */
#include "gemm/cpu/pack.h"
#include "gemm/cpu/small.h"

/* The kernels take each tile through a whole run of products, which has to stay in L1. */
enum { RUN_BYTES = 4 << 10 };

typedef struct batch {
    kops_small_job job;
    int64_t parts;      /* of a product's rows, or of its columns */
    int64_t extent;     /* of the innermost axis of the batch */
    int64_t run_length; /* the most products in one call of a kernel */
} batch;

/* A task is one part of one product. */
static void run_tasks(void *data, int worker, int64_t begin, int64_t end) {
    (void)worker;
    const batch *all = data;
    const kops_small_job *job = &all->job;
    kops_gemm_small s = job->shape;
    while (begin < end) {
        const int64_t index = begin / all->parts, part = begin % all->parts;
        const bool by_cols = job->task_cols < job->shape.n;
        const int64_t row = by_cols ? 0 : part * job->task_rows,
                      col = by_cols ? part * job->task_cols : 0;
        int64_t count =
            all->parts > 1 ? 1 : kops_min(end - begin, all->extent - index % all->extent);
        begin += count;
        s.m = kops_min(job->shape.m - row, job->task_rows);
        s.n = kops_min(job->shape.n - col, job->task_cols);
        s.c.data = kops_gemm_matrix_of(job->c, index).at.data + row * s.c.row_stride +
                   col * s.c.col_stride;
        s.a.data = kops_gemm_matrix_of(job->a, index).at.data + row * s.a.row_stride;
        s.b.data = kops_gemm_matrix_of(job->b, index).at.data + col * s.b.col_stride;
        for (; count; count -= s.count) {
            s.count = kops_min(count, all->run_length);
            kops_small_run(job, &s);
            s.c.data += s.count * s.c_next;
            s.a.data += s.count * s.a_next;
            s.b.data += s.count * s.b_next;
        }
    }
}

/* Runs go along the innermost axis that has more than one product. Gives its extent. */
static int64_t find_runs(kops_small_job *job) {
    int axis = job->c->ndim - 3;
    while (axis >= 0 && job->c->shape[axis] == 1) axis--;
    if (axis < 0) return 1;
    job->shape.c_next = job->c->stride[axis] * kops_size(job->c->dtype);
    job->shape.a_next = job->a->stride[axis] * kops_size(job->a->dtype);
    job->shape.b_next = job->b->stride[axis] * kops_size(job->b->dtype);
    return job->c->shape[axis];
}

bool kops_gemm_small_cpu(const kops_call *call, const kops_gemm_plan *plan) {
    const kops_tensor *x = plan->x;
    batch all;
    kops_small_job *job = &all.job;
    if (plan->packed || plan->activation || kops_gemm_has_from(plan, KOPS_GEMM_BIAS) || !plan->k ||
        !kops_small_begin(job, call->ctx, plan->work, &x[KOPS_GEMM_C], &x[KOPS_GEMM_A],
                          &x[KOPS_GEMM_B], plan->alpha, plan->beta))
        return false;

    const int64_t rows = kops_min(job->shape.m, job->task_rows);
    const int64_t bands = kops_ceil_div(job->shape.m, rows);
    all.parts = bands * kops_ceil_div(job->shape.n, job->task_cols);
    all.extent = find_runs(job);
    all.run_length = kops_max(RUN_BYTES / kops_small_bytes(job, rows), 1);
    const int64_t tasks = plan->batches * all.parts;
    const int64_t cycles = kops_mul_capped(plan->batches * bands, kops_small_cycles(job, rows));
    if (KOPS_UNLIKELY(call->ctx->verbose)) kops_log_note(" small %s,", kops_dtype_name(job->type));
    kops_parallel_for(call, kops_gemm_workers(call, tasks, cycles), tasks, run_tasks, &all);
    return true;
}
