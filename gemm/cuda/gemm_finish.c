/* Lays out a GPU's sums, and launches the epilogue that makes c of them. */
#include "gemm/cuda/engines.h"
#include "gemm/cuda/kernels.h"

kops_status kops_gemm_rows_in_scratch(kops_call *call, kops_tensor *x, kops_dtype dtype,
                                      int64_t copies, int64_t *bytes) {
    int64_t count = 1;
    for (int axis = x->ndim - 1; axis >= 0; axis--) {
        const int64_t extent = x->shape[axis];
        x->stride[axis] = extent > 1 ? count : 0;
        count =
            kops_mul_capped(count, axis == x->ndim - 1 ? kops_gemm_pitch(extent, dtype) : extent);
    }
    x->dtype = dtype;
    x->device = call->device;
    *bytes = kops_mul_capped(count, kops_size(dtype));
    return kops_gpu_scratch(call, kops_mul_capped(*bytes, copies), &x->data);
}

static bool is_finished(const kops_gemm_plan *plan, const kops_gemm_sums *sums) {
    return sums->x.data == plan->x[KOPS_GEMM_C].data && plan->alpha == 1 && !plan->activation &&
           !kops_gemm_has_from(plan, KOPS_GEMM_BIAS) && !sums->offset.dtype;
}

kops_status kops_gemm_finish_cuda(kops_call *call, const kops_gemm_plan *plan,
                                  const kops_gemm_sums *sums) {
    if (is_finished(plan, sums)) return KOPS_OK;
    const kops_tensor *x = plan->x, *c = &x[KOPS_GEMM_C];
    const kops_tensor *const terms[] = {[KOPS_TERM_C] = c,
                                        [KOPS_TERM_SUMS] = &sums->x,
                                        [KOPS_TERM_BIAS] = &x[KOPS_GEMM_BIAS],
                                        [KOPS_TERM_A_SCALE] = &x[KOPS_GEMM_A_SCALE],
                                        [KOPS_TERM_B_SCALE] = &x[KOPS_GEMM_B_SCALE],
                                        [KOPS_TERM_A_ZERO] = &x[KOPS_GEMM_A_ZERO],
                                        [KOPS_TERM_B_SUMS] = &x[KOPS_GEMM_B_SUMS],
                                        [KOPS_TERM_OFFSET] = &sums->offset};
    static const kops_tensor absent = {.dtype = KOPS_U8};
    kops_plan loops;
    kops_plan_begin(&loops, c->ndim, c->shape, 0);
    for (int i = 0; i < KOPS_TERMS; i++)
        kops_plan_add(&loops, terms[i]->dtype ? terms[i] : &absent);
    kops_plan_finish(&loops);

    kops_gemm_finish_arguments p = {
        .slices = sums->slices,
        .slice_bytes = sums->slice_bytes,
        .alpha = kops_value_of(plan->work, plan->alpha),
        .beta = kops_value_of(plan->work, plan->beta),
        .activation = plan->activation ? kops_operation_of(plan->activation) : KOPS_DO_COPY,
        .bytes = plan->bytes,
        .reads_c = plan->beta != 0};
    for (int i = 0; i < KOPS_TERMS; i++) {
        if (!terms[i]->dtype) continue;
        /* The plan gave scalars c's axes, but they alone are on the host. */
        kops_tensor term = *terms[i];
        if (term.device == KOPS_HOST) term.ndim = 0;
        kops_gpu_operand_of(call, &p.x[i], &loops.operands[i], &term,
                            i == KOPS_TERM_A_ZERO ? KOPS_I64 : plan->work);
        p.step[i] = loops.operands[i].stride[0];
    }
    while (1 << p.spread < KOPS_WARP && KOPS_GEMM_FINISH_DEPTH << p.spread < loops.shape[0])
        p.spread++;
    kops_space_of(&p.space, 0, &loops, ~0u, KOPS_GEMM_FINISH_DEPTH << p.spread, p.x);

    kops_kernel *kernel = kops_gemm_finish_kernel(plan->work);
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    return kops_launch(call, kernel, kops_ceil_div(p.space.count << p.spread, fit.threads),
                       fit.threads, &p);
}
