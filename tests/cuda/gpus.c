/* The GPUs that tests run on. */
#include "tests/cuda/gpus.h"

bool on_stand_in(void) {
    return stand_in_count != NULL;
}

void check_cuda(const char *where, const char *call, cudaError_t error) {
    if (error != cudaSuccess) g_error("%s: %s: %s", where, call, cudaGetErrorString(error));
}

int current_gpu(void) {
    int gpu;
    CUDA(cudaGetDevice(&gpu));
    return gpu;
}

int switch_gpu(int gpu) {
    const int before = current_gpu();
    CUDA(cudaSetDevice(gpu));
    return before;
}

cudaStream_t test_stream(int gpu) {
    static cudaStream_t streams[STAND_IN_GPUS];
    if (!streams[gpu]) {
        const int before = switch_gpu(gpu);
        CUDA(cudaStreamCreateWithFlags(&streams[gpu], cudaStreamNonBlocking));
        switch_gpu(before);
    }
    return streams[gpu];
}

bool skips_without_stand_in(void) {
    if (!on_stand_in()) g_test_skip("only the stand-in can show this");
    return !on_stand_in();
}

bool skips_without_two_gpus(void) {
    if (kops_cuda_device_count() < 2) g_test_skip("there is only one GPU");
    return kops_cuda_device_count() < 2;
}

const char *why_no_gpu(void) {
    if (on_stand_in()) return NULL; /* and first-use tests find CUDA unused */
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    return count ? NULL : cudaGetErrorString(error ? error : cudaErrorNoDevice);
}

int choose_gpu(const test_case *c) {
    if (!on_stand_in()) return 0;
    return (int)random_in(0, (c->full_blocks ? STAND_IN_FULL_GPUS : STAND_IN_GPUS) - 1);
}

void prepare_gpus(uint64_t seed) {
    if (on_stand_in()) stand_in_seed(seed);
}
