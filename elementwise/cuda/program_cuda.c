/* Makes a formula ready for a launch. */
#include "cuda/gpu.h"
#include "elementwise/cuda/program.h"
#include "elementwise/expr.h"

kops_status kops_gpu_program_of(kops_call *call, kops_gpu_program *out, const kops_expr *expr,
                                kops_dtype work) {
    *out = (kops_gpu_program){.length = expr->step_count};
    const int64_t step_bytes = expr->step_count * (int64_t)sizeof(kops_step);
    if (expr->step_count <= KOPS_NEAR_PROGRAM)
        memcpy(out->steps, expr->steps, (size_t)step_bytes);
    else
        KOPS_TRY(kops_gpu_table(call, expr->steps, step_bytes, &out->far_steps));

    kops_value *literals = out->literals;
    const int64_t bytes = expr->literal_count * (int64_t)sizeof *literals;
    if (expr->literal_count > KOPS_NEAR_PROGRAM) KOPS_TRY(kops_scratch(call, bytes, &literals));
    for (int i = 0; i < expr->literal_count; i++) {
        literals[i].i64 = 0;
        memcpy(&literals[i], kops_number_in(&expr->literals[i], work), (size_t)kops_size(work));
    }
    return literals == out->literals ? KOPS_OK
                                     : kops_gpu_table(call, literals, bytes, &out->far_literals);
}
