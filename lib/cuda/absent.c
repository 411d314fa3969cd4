/* A build without CUDA. No call gets a GPU, so KOPS_ON_GPU hides the rest of gpu.h. */
#include "cuda/gpu.h"

int kops_gpus(const kops_gpu **list, const char **why) {
    *list = NULL;
    *why = "this build has no CUDA";
    return 0;
}

kops_status kops_gpu_enter(kops_call *call, const char *name, int device) {
    return KOPS_FAIL(call->name, KOPS_ERR_DEVICE,
                     "%s is on CUDA device %d, but this build has no CUDA", name,
                     device - KOPS_CUDA(0));
}

kops_status kops_gpu_synchronize(kops_call *call) {
    (void)call;
    return KOPS_OK;
}
