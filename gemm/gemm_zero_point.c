/* Takes a zero point off a before a floating product. Correcting the product afterwards, as exact
 * ones do, would cancel: the error would go with a's size, not with its distance from the zero. */
#include "elementwise/elementwise.h"
#include "gemm/plan.h"
#include "tile/copy.h"

kops_status kops_gemm_subtract_zero(kops_call *call, kops_gemm_plan *plan) {
    kops_tensor a = plan->x[KOPS_GEMM_A], zero = plan->x[KOPS_GEMM_A_ZERO], model = a;
    for (int axis = 0; axis < a.ndim; axis++)
        if (!a.stride[axis] && zero.stride[axis]) model.stride[axis] = INT64_MAX; /* outermost */
    KOPS_TRY(kops_scratch_like(call, &plan->x[KOPS_GEMM_A], &model, plan->work));
    plan->overlaps &= ~(1u << KOPS_GEMM_A);
    kops_gemm_drop(plan, KOPS_GEMM_A_ZERO);

    kops_tensor out = plan->x[KOPS_GEMM_A];
    for (int axis = 0; axis < a.ndim; axis++) {
        if (!out.stride[axis]) out.shape[axis] = 1;
        a.shape[axis] = zero.shape[axis] = out.shape[axis];
    }
    if (zero.device != a.device) zero.ndim = 0; /* it was a host scalar */
    return kops_run_operation(call, KOPS_OP_SUB, KOPS_F64, &out,
                              (const kops_tensor *[]){&a, &zero});
}
