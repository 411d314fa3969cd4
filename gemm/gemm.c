/* The public calls on matrix products. */
#include "gemm/cpu/cpu.h"
#include "gemm/cuda/gemm_cuda.h"

#include "tensor/place.h"

#include <stdlib.h>

static kops_status place(kops_call *call, const kops_gemm_request *request) {
    static const kops_gemm_options none;
    static const char *const names[] = {"a", "b", "a_zero", "a_scale", "b_scale", "bias"};
    const kops_gemm_options *o = request->options ? request->options : &none;
    const kops_tensor *b = request->packed ? &request->packed->memory : request->b;
    const kops_tensor *const inputs[] = {request->a, b, o->a_zero, o->a_scale, o->b_scale, o->bias};
    KOPS_TRY(kops_place_first(call, "c", request->c));
    for (int i = 0; i < KOPS_COUNT(names); i++)
        if (inputs[i]) KOPS_TRY(kops_place_input(call, names[i], inputs[i]));
    return KOPS_OK;
}

KOPS_APART kops_status plan_and_run(kops_call *call, const kops_gemm_request *request) {
    kops_gemm_plan plan;
    KOPS_TRY(kops_plan_gemm(call, &plan, request));
    KOPS_TRY(place(call, request));
    if (!plan.batches) return KOPS_OK;
    if (!plan.k) kops_gemm_drop(&plan, KOPS_GEMM_A_ZERO);
    if (kops_gemm_has(&plan, KOPS_GEMM_A_ZERO) && !plan.bytes && kops_is_floating(plan.work))
        KOPS_TRY(kops_gemm_subtract_zero(call, &plan));
    return KOPS_ON_GPU(call) ? kops_gemm_cuda(call, &plan) : kops_gemm_cpu(call, &plan);
}

kops_status kops_multiply(kops_call *call, const kops_gemm_request *request) {
    return kops_gemm_short(call, request) ? KOPS_OK : plan_and_run(call, request);
}

kops_status kops_gemm(kops_context *ctx, const kops_tensor *c, const kops_tensor *a,
                      const kops_tensor *b, double alpha, double beta,
                      const kops_gemm_options *options) {
    const kops_gemm_request request = {c, a, b, NULL, alpha, beta, options};
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, kops_multiply(&call, &request));
}

kops_status kops_matmul(kops_context *ctx, const kops_tensor *c, const kops_tensor *a,
                        const kops_tensor *b) {
    const kops_gemm_request request = {.c = c, .a = a, .b = b, .alpha = 1};
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, kops_multiply(&call, &request));
}

kops_status kops_gemm_packed(kops_context *ctx, const kops_tensor *c, const kops_tensor *a,
                             const kops_packed *b, double alpha, double beta,
                             const kops_gemm_options *options) {
    const kops_gemm_request request = {c, a, NULL, b, alpha, beta, options};
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, kops_multiply(&call, &request));
}

static kops_status check_weights(const kops_call *call, const kops_tensor *b, kops_dtype dtype) {
    kops_footprint print;
    KOPS_TRY(kops_check_input(call, "b", b, &print));
    if (b->ndim != 2)
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "b has shape %s, but must be a matrix",
                         KOPS_SHAPE_OF(b));
    if (!kops_is_dtype(dtype))
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "dtype is %d, which is no kops_dtype",
                         (int)dtype);
    if (kops_is_floating(b->dtype) && !kops_is_floating(dtype))
        return KOPS_FAIL(call->name, KOPS_ERR_DTYPE,
                         "b is %s and dtype is %s; quantize b before packing it",
                         kops_dtype_name(b->dtype), kops_dtype_name(dtype));
    return KOPS_OK;
}

static kops_status pack(kops_call *call, kops_packed **out, const kops_tensor *b,
                        kops_dtype dtype) {
    if (!out) return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "out is NULL");
    KOPS_TRY(check_weights(call, b, dtype));
    KOPS_TRY(kops_place_first(call, "b", b));
    *out = calloc(1, sizeof **out);
    if (!*out) return KOPS_FAIL(call->name, KOPS_ERR_MEMORY, "no memory for the packed matrix");
    return KOPS_ON_GPU(call) ? kops_pack_cuda(call, *out, b, dtype)
                             : kops_pack_cpu(call, *out, b, dtype);
}

kops_status kops_pack(kops_context *ctx, kops_packed **out, const kops_tensor *b,
                      kops_dtype dtype) {
    kops_call call;
    kops_packed *made = NULL; /* kept back until the call has ended, which can fail on a GPU */
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    const kops_status status = kops_call_end(&call, pack(&call, out ? &made : NULL, b, dtype));
    if (out && status == KOPS_OK)
        *out = made;
    else
        kops_packed_destroy(made);
    return status;
}

void kops_packed_destroy(kops_packed *b) {
    if (!b) return;
    kops_free(&b->memory);
    kops_free(&b->sums);
    kops_free(&b->shifts);
    free(b);
}
