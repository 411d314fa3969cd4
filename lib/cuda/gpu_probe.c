/* Finds the GPUs, once, when something first asks for them. */
#include "cuda/runtime.h"

#include <hwloc/cudart.h>
#include <pthread.h>
#include <stdio.h>

static kops_gpu gpus[KOPS_MOST_GPUS];
static int gpu_count;
static cudaError_t trouble;

static void find_near_cores(void) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0) return;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    if (near && hwloc_topology_load(topology) == 0)
        for (kops_gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
            if (hwloc_cudart_get_device_cpuset(topology, gpu->ordinal, near) == 0)
                hwloc_bitmap_list_snprintf(gpu->near_cores, sizeof gpu->near_cores, near);
    hwloc_bitmap_free(near);
    hwloc_topology_destroy(topology);
}

static cudaError_t read_gpu(kops_gpu *gpu, int ordinal) {
    struct cudaDeviceProp p;
    const cudaError_t error = cudaGetDeviceProperties(&p, ordinal);
    if (error != cudaSuccess) return error;
    *gpu = (kops_gpu){.ordinal = ordinal,
                      .major = p.major,
                      .minor = p.minor,
                      .sms = p.multiProcessorCount,
                      .threads_per_block = p.maxThreadsPerBlock,
                      .blocks_per_grid = p.maxGridSize[0],
                      .shared_per_block = (int64_t)p.sharedMemPerBlock,
                      .l2 = p.l2CacheSize,
                      .memory = (int64_t)p.totalGlobalMem,
                      .near_cores = "unknown"};
    snprintf(gpu->name, sizeof gpu->name, "%s", p.name);
    return cudaSuccess;
}

static void probe(void) {
    kops_fp_state saved; /* the driver's arithmetic must not fire the caller's traps */
    kops_fp_enter(&saved);
    int count = 0; /* which a failure leaves unwritten */
    trouble = cudaGetDeviceCount(&count);
    if (!trouble) trouble = kops_find_driver();
    while (!trouble && gpu_count < kops_min(count, KOPS_MOST_GPUS)) {
        trouble = read_gpu(&gpus[gpu_count], gpu_count);
        if (!trouble) gpu_count++;
    }
    if (trouble) cudaGetLastError();
    if (gpu_count) find_near_cores();
    kops_fp_leave(&saved);
}

int kops_gpus(const kops_gpu **list, const char **why) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe);
    *list = gpus;
    *why = gpu_count && !trouble ? NULL : cudaGetErrorString(trouble ? trouble : cudaErrorNoDevice);
    return gpu_count;
}
