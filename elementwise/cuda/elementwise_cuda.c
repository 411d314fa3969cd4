/* Hands arithmetic to the GPU's map kernels. */
#include "cuda/launch.h"
#include "elementwise/cuda/kernels.h"
#include "elementwise/elementwise.h"

kops_status kops_elementwise_cuda(const kops_call *call, const kops_elementwise *task) {
    const kops_dtype out = task->out->dtype;
    const bool suits =
        out != KOPS_BOOL && (kops_is_floating(out) ? kops_lane_type(out) : KOPS_I64) == task->work;
    const kops_gpu_map map = {.kernel = kops_binary_kernel,
                              .op = (int)task->op,
                              .work = task->work,
                              .shared = suits ? out : 0,
                              .scalar = kops_lane_type(out),
                              .parameter = task->alpha};
    return kops_map_cuda(call, &map, task->out, task->in, 2);
}
