/* The frame of every call, errors and faults, and the devices. */
#include "tests/cuda/stand_in/runtime.h"

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <utility>

using namespace stand_in;

stand_in_gpu stand_in_gpus[] = {
    /* sm, SMs, blocks per SM, blocks per grid, threads */
    {9, 0, 4, 2, INT_MAX, 256},
    {7, 5, 3, 4, 3, 256},
    {8, 0, 108, 8, INT_MAX, 64},
    {9, 0, 2, 3, 5, 32}};

stand_in_counts stand_in::counts;

namespace {

std::mutex lock;
thread_local cudaError_t last_error;

struct {
    int64_t call; /* counted from 1 */
    cudaError_t error;
    const char *name;
} failure;

} // namespace

cudaError_t stand_in::check_device(int device) {
    return device >= 0 && device < STAND_IN_GPUS ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t stand_in::api(const std::function<cudaError_t()> &body, const char *name) {
    need_context();
    return api_without_context(body, name);
}

cudaError_t stand_in::api_without_context(const std::function<cudaError_t()> &body,
                                          const char *name) {
    const std::lock_guard hold(lock);
    const bool fails = ++counts.calls == failure.call;
    if (fails) failure.name = name;
    const cudaError_t error = fails ? failure.error : body();
    close_device_memory();
    if (error && error != cudaErrorNotReady) last_error = error;
    return error;
}

stand_in_counts stand_in_count() {
    const std::lock_guard hold(lock);
    return counts;
}

void stand_in_fail_after(int64_t calls, cudaError_t error) {
    const std::lock_guard hold(lock);
    failure = {counts.calls + calls + 1, error, nullptr};
}

const char *stand_in_stop_failing() {
    const std::lock_guard hold(lock);
    return std::exchange(failure, {}).name;
}

void stand_in_fault(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs("\n", stderr);
    print_running_thread();
    abort();
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInsufficientDriver: return "the driver is too old for the runtime";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorStreamCaptureUnsupported: return "not permitted while a stream is capturing";
    case cudaErrorStreamCaptureInvalidated: return "an earlier error spoilt the capture";
    case cudaErrorStreamCaptureImplicit: return "the legacy stream would depend on a capture";
    default: return "unknown error";
    }
}

cudaError_t cudaGetDeviceCount(int *count) {
    return api_without_context([&] { return *count = STAND_IN_GPUS, cudaSuccess; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device) {
    return api_without_context([&] {
        TRY(check_device(device));
        const stand_in_gpu &gpu = stand_in_gpus[device];
        *prop = {};
        snprintf(prop->name, sizeof prop->name, "Stand-in %c", 'A' + device);
        prop->major = gpu.major, prop->minor = gpu.minor;
        prop->multiProcessorCount = gpu.sms;
        prop->maxGridSize[0] = gpu.blocks_per_grid;
        prop->maxThreadsPerBlock = most_threads;
        prop->warpSize = warp_size;
        prop->sharedMemPerBlock = 48 << 10;
        prop->l2CacheSize = 1 << 20;
        prop->totalGlobalMem = gpu_bytes;
        return cudaSuccess;
    });
}
