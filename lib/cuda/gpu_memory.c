/* Device memory: for tensors, and as scratch in a stream's order. */
#include "cuda/runtime.h"

#include <pthread.h>
#include <string.h>

/* What a pool keeps when its stream is waited for. The default, 0, would make each call that
 * follows a wait map its scratch anew. */
#define KEPT_SCRATCH ((uint64_t)256 << 20)

struct kops_gpu_block {
    struct kops_gpu_block *next;
    void *memory;
    int index; /* among the call's */
};

kops_status kops_gpu_allocate(const kops_call *call, int64_t bytes, void **memory) {
    return KOPS_CUDA_STATUS(call, cudaMalloc(memory, (size_t)kops_max(bytes, 1)));
}

void kops_gpu_free(void *memory, int device) {
    const kops_gpu *gpus;
    const char *why;
    const int ordinal = device - KOPS_CUDA(0);
    if (ordinal < 0 || ordinal >= kops_gpus(&gpus, &why)) return;
    kops_gpu_visit visit;
    const cudaError_t astray = kops_begin_visit(&visit, ordinal); /* which is no reason to leak */
    if (cudaFree(memory) || astray) cudaGetLastError();
    if (astray) return;
    kops_pinned_trim();
    kops_end_visit(&visit);
}

static kops_status make_pool(const kops_call *call, _Atomic(cudaMemPool_t) *slot) {
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = call->gpu->ordinal}};
    cudaMemPool_t pool;
    uint64_t kept = KEPT_SCRATCH;
    KOPS_CUDA_TRY(call, cudaMemPoolCreate(&pool, &properties));
    *slot = pool;
    return KOPS_CUDA_STATUS(call,
                            cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
}

/* The library has its own pools, and leaves the settings of the program's alone. */
static kops_status find_pool(const kops_call *call, cudaMemPool_t *pool) {
    static _Atomic(cudaMemPool_t) pools[KOPS_MOST_GPUS];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    _Atomic(cudaMemPool_t) *slot = &pools[call->gpu->ordinal];
    kops_status status = KOPS_OK;
    if (!*slot) {
        pthread_mutex_lock(&lock);
        if (!*slot) status = make_pool(call, slot);
        pthread_mutex_unlock(&lock);
    }
    *pool = *slot;
    return status;
}

/* The first few take no host memory, so that a copy to a GPU can fail only in CUDA. */
static kops_status take_block(kops_call *call, struct kops_gpu_block **block) {
    static _Thread_local struct kops_gpu_block first[4];
    const int index = call->gpu_blocks ? call->gpu_blocks->index + 1 : 0;
    if (index < KOPS_COUNT(first))
        *block = &first[index];
    else
        KOPS_TRY(kops_scratch(call, sizeof **block, block));
    (*block)->index = index;
    return KOPS_OK;
}

kops_status kops_gpu_scratch(kops_call *call, int64_t bytes, void *pointer_out) {
    cudaMemPool_t pool;
    struct kops_gpu_block *block;
    KOPS_TRY(find_pool(call, &pool));
    KOPS_TRY(take_block(call, &block));
    KOPS_CUDA_TRY(call, cudaMallocFromPoolAsync(&block->memory, (size_t)kops_max(bytes, 1), pool,
                                                kops_stream(call)));
    block->next = call->gpu_blocks;
    call->gpu_blocks = block;
    memcpy(pointer_out, &block->memory, sizeof block->memory);
    return KOPS_OK;
}

kops_status kops_gpu_scratch_release(kops_call *call, const struct kops_gpu_block *mark) {
    kops_status status = KOPS_OK;
    for (; call->gpu_blocks != mark; call->gpu_blocks = call->gpu_blocks->next)
        if (KOPS_CUDA_STATUS(call, cudaFreeAsync(call->gpu_blocks->memory, kops_stream(call))))
            status = KOPS_ERR_DEVICE;
    return status;
}

kops_status kops_gpu_table(kops_call *call, const void *data, int64_t bytes, void *pointer_out) {
    void *pinned, *table;
    KOPS_TRY(kops_pinned(call, bytes, &pinned));
    KOPS_TRY(kops_gpu_scratch(call, bytes, &table));
    memcpy(pinned, data, (size_t)bytes);
    memcpy(pointer_out, &table, sizeof table);
    return KOPS_CUDA_STATUS(call, cudaMemcpyAsync(table, pinned, (size_t)bytes,
                                                  cudaMemcpyHostToDevice, kops_stream(call)));
}
