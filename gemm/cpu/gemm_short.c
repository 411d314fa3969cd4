/* One small product of two matrices, which skips the plan. Whatever this turns down goes the
 * general way, which alone refuses. */
#include "gemm/cpu/small.h"
#include "tensor/short_way.h"

bool kops_gemm_short(const kops_call *call, const kops_gemm_request *request) {
    const kops_tensor *c = request->c, *a = request->a, *b = request->b;
    if (request->options || call->ctx->verbose || !kops_is_short_matrix(a) ||
        !kops_is_short_matrix(b) || !kops_is_short_matrix(c))
        return false;
    if (a->shape[1] != b->shape[0] || c->shape[0] != a->shape[0] || c->shape[1] != b->shape[1] ||
        !c->stride[0] || !c->stride[1] || !kops_matrices_are_apart(c, a) ||
        !kops_matrices_are_apart(c, b))
        return false;

    kops_typing typing = kops_typing_for(c->dtype, false);
    kops_typing_add(&typing, a);
    kops_typing_add(&typing, b);
    kops_small_job job;
    if (!kops_small_begin(&job, call->ctx, kops_compute_type(typing), c, a, b, request->alpha,
                          request->beta) ||
        job.task_rows != job.shape.m || job.task_cols != job.shape.n)
        return false;
    kops_small_run(&job, &job.shape);
    return true;
}
