/* Linked into a test program, this makes run_case work on a GPU. It reaches the GPU through CUDA
 * alone, so that no fault in the library's copies can hide one in its kernels. */
#include "tests/cuda/gpus.h"
#include "tests/support/placement.h"

/* A copy of a whole block keeps its arrays' overlaps, canaries, and alignment up to 256 bytes. The
 * ends of the allocation take the place of guard pages. */
static char *mirror_of(GHashTable *mirrors, block *b, cudaStream_t stream) {
    void *mirror = g_hash_table_lookup(mirrors, b);
    if (mirror) return mirror;
    CUDA(cudaMalloc(&mirror, b->size));
    CUDA(cudaMemcpyAsync(mirror, b->memory, b->size, cudaMemcpyHostToDevice, stream));
    g_hash_table_insert(mirrors, b, mirror);
    return mirror;
}

static void move_to_gpu(kops_tensor *x, int gpu, GHashTable *mirrors, cudaStream_t stream) {
    block *b = block_at(x->data);
    x->device = KOPS_CUDA(gpu);
    if (b)
        x->data = mirror_of(mirrors, b, stream) + ((char *)x->data - b->memory);
    else if (size_of(x))
        g_error("an operand is not a view of an array: %s", describe(x));
}

static void bring_back(GHashTable *mirrors, cudaStream_t stream) {
    GHashTableIter each;
    void *key, *mirror;
    for (g_hash_table_iter_init(&each, mirrors); g_hash_table_iter_next(&each, &key, &mirror);) {
        const block *b = key;
        CUDA(cudaMemcpyAsync(b->memory, mirror, b->size, cudaMemcpyDeviceToHost, stream));
        CUDA(cudaStreamSynchronize(stream));
        CUDA(cudaFree(mirror));
    }
}

static kops_status call_on_gpu(const test_case *c, kops_context *ctx, placement where) {
    CUDA(cudaSetDevice(where.gpu));
    cudaStream_t stream = test_stream(where.gpu);
    g_autoptr(GHashTable) mirrors = g_hash_table_new(NULL, NULL);
    g_autofree kops_tensor *placed = g_new(kops_tensor, (size_t)c->count);
    for (int i = 0; i < c->count; i++) {
        placed[i] = c->operands[i];
        if (i < c->outputs || placed[i].ndim || (where.scalars_too && block_at(placed[i].data)))
            move_to_gpu(&placed[i], where.gpu, mirrors, stream);
    }
    CUDA(cudaSetDevice(0)); /* the library must choose the device itself */
    SUCCEEDS(kops_set_stream(ctx, stream));
    const kops_status status = c->call(ctx, placed, c);
    bring_back(mirrors, stream);
    return status;
}

__attribute__((constructor)) static void install(void) {
    static const gpu_driver driver = {call_on_gpu, why_no_gpu, choose_gpu, prepare_gpus};
    gpu_under_test = &driver;
    if (on_stand_in()) g_setenv("KOPS_TEST_SIZE", "small", false);
}
