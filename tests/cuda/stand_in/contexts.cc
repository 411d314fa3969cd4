/* Each thread's current device, the devices' primary contexts, and the driver's functions. */
#include "tests/cuda/stand_in/runtime.h"

#include <atomic>
#include <cuda.h>
#include <map>
#include <string>

using namespace stand_in;

struct CUctx_st {
    std::atomic<bool> exists;
};

thread_local int stand_in::current_device;

namespace {

CUctx_st contexts[STAND_IN_GPUS];
thread_local CUcontext current;
thread_local int last_set; /* the current device of a thread with no context */

/* These three cannot fail on a device that works, and are not counted. */
CUresult get_current(CUcontext *context) {
    *context = current;
    return CUDA_SUCCESS;
}

CUresult set_current(CUcontext context) {
    current = context;
    current_device = context ? int(context - contexts) : last_set;
    return CUDA_SUCCESS;
}

CUresult get_device(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUresult(check_device(ordinal));
}

CUresult retain(CUcontext *context, CUdevice device) {
    return CUresult(api_without_context([&] {
        TRY(check_device(device));
        *context = &contexts[device];
        contexts[device].exists = true;
        return cudaSuccess;
    }));
}

CUresult get_stream_context(CUstream stream, CUcontext *context) {
    return CUresult(
        api_without_context([&] { return *context = &contexts[stream->device], cudaSuccess; }));
}

CUresult get_range(CUdeviceptr *begin, size_t *size, CUdeviceptr address) {
    return CUresult(api_without_context([&] {
        if (!current) return cudaErrorDeviceUninitialized;
        const span found = allocation_around(address);
        *begin = found.begin, *size = found.size;
        return found.size ? cudaSuccess : cudaErrorSymbolNotFound;
    }));
}

} // namespace

void stand_in::need_context() {
    set_current(&contexts[current_device]);
    current->exists = true;
}

bool stand_in_has_context(int device) {
    return contexts[device].exists;
}

cudaError_t cudaGetDevice(int *device) {
    return api_without_context([&] { return *device = current_device, cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
    return api_without_context([&] {
        TRY(check_device(device));
        current_device = last_set = device;
        need_context();
        return cudaSuccess;
    });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr, unsigned,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult *driverStatus) {
    return api_without_context([&] {
        const std::map<std::string, void *> functions = {
            {"cuCtxGetCurrent", reinterpret_cast<void *>(get_current)},
            {"cuCtxSetCurrent", reinterpret_cast<void *>(set_current)},
            {"cuDeviceGet", reinterpret_cast<void *>(get_device)},
            {"cuDevicePrimaryCtxRetain", reinterpret_cast<void *>(retain)},
            {"cuStreamGetCtx", reinterpret_cast<void *>(get_stream_context)},
            {"cuMemGetAddressRange", reinterpret_cast<void *>(get_range)}};
        if (!functions.contains(symbol)) stand_in_fault("%s is not implemented", symbol);
        *funcPtr = functions.at(symbol);
        if (driverStatus) *driverStatus = cudaDriverEntryPointSuccess;
        return cudaSuccess;
    });
}
