/* Readies a product's operands on a GPU and hands it to an engine, and packs weights there. */
#include "gemm/cuda/gemm_cuda.h"
#include "gemm/cuda/engines.h"
#include "tensor/view.h"
#include "tile/copy.h"

/* x with `ndim` axes, of which its own two are the last. */
static kops_tensor with_batch_axes(const kops_tensor *x, int ndim) {
    kops_tensor out = {.data = x->data, .dtype = x->dtype, .device = x->device, .ndim = ndim};
    for (int axis = 0; axis < ndim; axis++) {
        const int own = axis - (ndim - 2);
        out.shape[axis] = own < 0 ? 1 : x->shape[own];
        out.stride[axis] = out.shape[axis] > 1 ? x->stride[own] : 0;
    }
    return out;
}

static kops_tensor columns_of(const kops_packed *packed) {
    kops_tensor b = kops_gemm_flipped(&packed->memory);
    b.shape[0] = packed->k;
    return with_batch_axes(&b, 2);
}

static void read_packed(kops_gemm_plan *plan) {
    const kops_tensor columns = columns_of(plan->packed);
    kops_tensor *b = &plan->x[KOPS_GEMM_B];
    b->data = columns.data;
    b->device = columns.device;
    for (int axis = 0; axis < 2; axis++) b->stride[b->ndim - 2 + axis] = columns.stride[axis];
}

static kops_status find_b_sums(kops_call *call, kops_gemm_plan *plan) {
    const kops_tensor *b = &plan->x[KOPS_GEMM_B];
    kops_tensor *sums = &plan->x[KOPS_GEMM_B_SUMS];
    if (!plan->bytes || !plan->packed || !plan->packed->sums.dtype)
        return kops_gemm_sum_columns(call, sums, KOPS_I64, b, kops_gemm_sum_type(plan), 1);
    *sums = with_batch_axes(&plan->packed->sums, b->ndim);
    return KOPS_OK;
}

kops_status kops_gemm_cuda(kops_call *call, kops_gemm_plan *plan) {
    for (int i = 0; i < KOPS_GEMM_OPERANDS; i++)
        if (plan->overlaps >> i & 1) KOPS_TRY(kops_detach(call, &plan->x[i]));
    if (!plan->k) return kops_gemm_finish_cuda(call, plan, &(kops_gemm_sums){0});
    if (plan->packed) read_packed(plan);
    if (kops_gemm_has(plan, KOPS_GEMM_A_ZERO)) KOPS_TRY(find_b_sums(call, plan));

    bool done = false;
    if (call->ctx->engine != KOPS_ENGINE_OWN && !kops_gemm_is_ordered(plan))
        KOPS_TRY(kops_gemm_by_cublas(call, plan, &done));
    return done ? KOPS_OK : kops_gemm_by_tiles(call, plan);
}

static kops_status keep_sums(kops_call *call, kops_tensor *kept, kops_dtype dtype,
                             const kops_tensor *b, double factor) {
    kops_tensor sums;
    KOPS_TRY(kops_gemm_sum_columns(call, &sums, dtype, b, KOPS_I32, factor));
    KOPS_TRY(kops_allocate(call, kept, dtype, sums.ndim, sums.shape, call->device));
    return kops_copy_within(call, kept, &sums);
}

/* Columns suit tensor cores, which for bytes take nothing else, and thin tiles. */
kops_status kops_pack_cuda(kops_call *call, kops_packed *packed, const kops_tensor *b,
                           kops_dtype dtype) {
    const int64_t k = packed->k = b->shape[0], n = packed->n = b->shape[1];
    const int64_t shape[] = {n, k <= KOPS_LARGEST_SPAN ? kops_gemm_pitch(k, dtype) : k};
    KOPS_TRY(kops_allocate(call, &packed->memory, dtype, 2, shape, call->device));
    if (!k || !n) return KOPS_OK;
    const kops_tensor columns = columns_of(packed);
    KOPS_TRY(kops_copy_within(call, &columns, b));
    if (dtype != KOPS_I8) return KOPS_OK;
    KOPS_TRY(keep_sums(call, &packed->sums, KOPS_I64, &columns, 1));
    return keep_sums(call, &packed->shifts, KOPS_I32, &columns, KOPS_GEMM_SHIFT);
}
