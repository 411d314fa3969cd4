/* Launches, and their limits. */
#include "tests/cuda/stand_in/runtime.h"

#include <cstring>

using namespace stand_in;

namespace {

constexpr size_t most_argument_bytes = 32764;

/* The work gets the bytes as they are now. */
cudaError_t launch(cudaStream_t stream, const void *data, size_t bytes,
                   const std::function<void(const void *)> &run) {
    TRY(find_stream(stream));
    if (stream->device != current_device) return cudaErrorInvalidResourceHandle;
    std::vector<max_align_t> copy(bytes / sizeof(max_align_t) + 1);
    memcpy(copy.data(), data, bytes);
    enqueue(stream, [run, copy = std::move(copy)] { run(copy.data()); });
    counts.launches++;
    return cudaSuccess;
}

} // namespace

cudaError_t stand_in_enqueue(cudaStream_t stream, void (*work)(const void *data), const void *data,
                             size_t bytes) {
    return api([&] { return launch(stream, data, bytes, work); });
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    return api([&] {
        const auto *kernel = static_cast<const entry_point *>(func);
        const stand_in_gpu &gpu = stand_in_gpus[current_device];
        if (gridDim.y * gridDim.z * blockDim.y * blockDim.z != 1 || sharedMem)
            stand_in_fault("launches have one axis, and no dynamic shared memory");
        const unsigned blocks = gridDim.x, threads = blockDim.x;
        if (!blocks || blocks > unsigned(gpu.blocks_per_grid) || !threads || threads > most_threads)
            return cudaErrorInvalidConfiguration;
        if (threads > unsigned(gpu.kernel_threads)) return cudaErrorLaunchOutOfResources;
        if (kernel->argument_bytes > most_argument_bytes) return cudaErrorInvalidValue;
        return launch(stream, args[0], kernel->argument_bytes, [=](const void *arguments) {
            run_grid(*kernel, blocks, threads, arguments);
        });
    });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attr, const void *func) {
    return api([&] {
        *attr = {};
        attr->maxThreadsPerBlock = stand_in_gpus[current_device].kernel_threads;
        return func ? cudaSuccess : cudaErrorInvalidDeviceFunction;
    });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t) {
    return api([&] {
        const stand_in_gpu &gpu = stand_in_gpus[current_device];
        *numBlocks = blockSize <= gpu.kernel_threads ? gpu.blocks_per_sm : 0;
        return func ? cudaSuccess : cudaErrorInvalidDeviceFunction;
    });
}
