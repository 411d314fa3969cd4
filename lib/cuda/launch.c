/* Sizes and launches kernels. */
#include "cuda/launch.h"
#include "cuda/runtime.h"

_Static_assert(KOPS_COUNT(((kops_kernel *)0)->fits) == KOPS_MOST_GPUS, "a fit for each GPU");

/* A fit is kept in one word, so that threads can share it with no lock. */
enum { THREAD_BITS = 16 };

static kops_status measure_kernel(const kops_call *call, const void *entry, uint32_t *word) {
    struct cudaFuncAttributes attributes;
    KOPS_CUDA_TRY(call, cudaFuncGetAttributes(&attributes, entry));
    const int64_t most = kops_min(attributes.maxThreadsPerBlock, call->gpu->threads_per_block);
    int threads = KOPS_MOST_THREADS, resident;
    while (threads > most && threads > KOPS_WARP) threads /= 2;
    KOPS_CUDA_TRY(call,
                  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, entry, threads, 0));
    *word = (uint32_t)kops_max(resident, 1) << THREAD_BITS | (uint32_t)threads;
    return KOPS_OK;
}

kops_status kops_fit_kernel(const kops_call *call, kops_kernel *kernel, kops_fit *fit) {
    uint32_t *kept = &kernel->fits[call->gpu->ordinal];
    uint32_t word = __atomic_load_n(kept, __ATOMIC_RELAXED);
    if (!word) {
        KOPS_TRY(measure_kernel(call, kernel->entry, &word));
        __atomic_store_n(kept, word, __ATOMIC_RELAXED);
    }
    *fit = (kops_fit){(int)(word & ((1u << THREAD_BITS) - 1)),
                      (int64_t)(word >> THREAD_BITS) * call->gpu->sms};
    return KOPS_OK;
}

kops_status kops_launch(const kops_call *call, const kops_kernel *kernel, int64_t blocks,
                        int threads, const void *arguments) {
    const dim3 grid = {(unsigned)kops_min(blocks, call->gpu->blocks_per_grid), 1, 1};
    const dim3 block = {(unsigned)threads, 1, 1};
    void *list[] = {(void *)arguments};
    if (call->ctx->verbose) kops_log_note(" launch %u x %d,", grid.x, threads);
    return KOPS_CUDA_STATUS(
        call, cudaLaunchKernel(kernel->entry, grid, block, list, 0, kops_stream(call)));
}
