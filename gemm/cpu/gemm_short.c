/* One small product of two matrices, which skips the plan. Whatever this turns down goes the
 * general way, which alone refuses. */
#include "gemm/cpu/small.h"
#include "tensor/short_way.h"

enum { LONGEST = 1 << 16 }; /* side, so that no offset can overflow */

/* Whether x is such a matrix on the host, whose strides run forwards and are not huge. */
KOPS_INLINE bool is_plain(const kops_tensor *x, int64_t rows, int64_t cols) {
    return kops_has_host_data(x) && x->ndim == 2 && x->shape[0] == rows && x->shape[1] == cols &&
           (uint64_t)(x->stride[0] | x->stride[1]) <= INT32_MAX;
}

KOPS_INLINE uintptr_t end_of(const kops_tensor *x) {
    const int64_t last = (x->shape[0] - 1) * x->stride[0] + (x->shape[1] - 1) * x->stride[1];
    return (uintptr_t)x->data + (uintptr_t)((last + 1) * kops_size(x->dtype));
}

KOPS_INLINE bool are_apart(const kops_tensor *x, const kops_tensor *y) {
    return end_of(x) <= (uintptr_t)y->data || end_of(y) <= (uintptr_t)x->data;
}

bool kops_gemm_short(const kops_call *call, const kops_gemm_request *request) {
    const kops_tensor *c = request->c, *a = request->a, *b = request->b;
    if (request->options || call->ctx->verbose || !a || !b || a->ndim != 2 || b->ndim != 2)
        return false;
    const int64_t m = a->shape[0], k = a->shape[1], n = b->shape[1];
    if ((((uint64_t)m - 1) | ((uint64_t)n - 1) | ((uint64_t)k - 1)) >= LONGEST ||
        !is_plain(c, m, n) || !is_plain(a, m, k) || !is_plain(b, k, n) || !c->stride[0] ||
        !c->stride[1] || !are_apart(c, a) || !are_apart(c, b))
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
