/* What only the driver can do. The runtime hands out its functions, so nothing links against it. */
#include "cuda/runtime.h"

#include <cudaTypedefs.h>

static struct {
    PFN_cuCtxGetCurrent_v4000 cuCtxGetCurrent;
    PFN_cuCtxSetCurrent_v4000 cuCtxSetCurrent;
    PFN_cuDeviceGet_v2000 cuDeviceGet;
    PFN_cuDevicePrimaryCtxRetain_v7000 cuDevicePrimaryCtxRetain;
    PFN_cuStreamGetCtx_v9020 cuStreamGetCtx;
    PFN_cuMemGetAddressRange_v3020 cuMemGetAddressRange;
} driver;

/* The types above are those of this version of CUDA. */
enum { DRIVER_API = 12000 };

static cudaError_t find(const char *name, void **function) {
    const cudaError_t error =
        cudaGetDriverEntryPointByVersion(name, function, DRIVER_API, cudaEnableDefault, NULL);
    return error || *function ? error : cudaErrorInsufficientDriver;
}

cudaError_t kops_find_driver(void) {
    cudaError_t error = cudaSuccess;
#define FIND(name) (error = error ? error : find(#name, (void **)&driver.name))
    FIND(cuCtxGetCurrent);
    FIND(cuCtxSetCurrent);
    FIND(cuDeviceGet);
    FIND(cuDevicePrimaryCtxRetain);
    FIND(cuStreamGetCtx);
    FIND(cuMemGetAddressRange);
    return error;
}

/* The runtime's errors have the numbers of the driver's. */
#define DRIVER(call) ((cudaError_t)driver.call)

/* cudaSetDevice would do, but cudaGetDevice gives its last argument while no context is current,
 * and only creating a context on the former device could undo that. */
static cudaError_t use_primary_context(int ordinal) {
    static _Atomic(CUcontext) retained[KOPS_MOST_GPUS]; /* for good */
    CUcontext context = retained[ordinal];
    if (!context) {
        CUdevice device;
        cudaError_t error = DRIVER(cuDeviceGet(&device, ordinal));
        if (!error) error = DRIVER(cuDevicePrimaryCtxRetain(&context, device));
        if (error) return error;
        retained[ordinal] = context;
    }
    return DRIVER(cuCtxSetCurrent(context));
}

cudaError_t kops_begin_visit(kops_gpu_visit *visit, int ordinal) {
    int current = -1;
    cudaError_t error = DRIVER(cuCtxGetCurrent(&visit->context));
    if (!error && visit->context) error = cudaGetDevice(&current);
    visit->switched = current != ordinal;
    if (!error && visit->switched) error = use_primary_context(ordinal);
    if (!error) visit->capture_mode = kops_swap_capture_mode(cudaStreamCaptureModeRelaxed);
    return error;
}

cudaError_t kops_begin_visit_to_stream(kops_gpu_visit *visit, cudaStream_t stream) {
    CUcontext own;
    cudaError_t error = DRIVER(cuCtxGetCurrent(&visit->context));
    if (!error) error = DRIVER(cuStreamGetCtx(stream, &own));
    visit->switched = !error && own != visit->context;
    if (visit->switched) error = DRIVER(cuCtxSetCurrent(own));
    if (!error) visit->capture_mode = kops_swap_capture_mode(cudaStreamCaptureModeRelaxed);
    return error;
}

cudaError_t kops_end_visit(const kops_gpu_visit *visit) {
    kops_swap_capture_mode(visit->capture_mode);
    return visit->switched ? DRIVER(cuCtxSetCurrent(visit->context)) : cudaSuccess;
}

kops_gpu_range kops_gpu_allocation_at(const void *address) {
    CUdeviceptr begin;
    size_t size;
    if (DRIVER(cuMemGetAddressRange(&begin, &size, (uintptr_t)address))) return (kops_gpu_range){0};
    return (kops_gpu_range){(uintptr_t)begin, size};
}
