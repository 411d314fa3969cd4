/* Copies of arrays on GPUs. Linked into a test program, this makes run_case use them. It reaches
 * the GPU through CUDA alone, so that no fault in the library's copies can hide one in a kernel. */
#include "tests/cuda/gpus.h"
#include "tests/support/placement.h"

typedef struct mirror {
    struct mirror *next;
    const block *of;
    char *memory;
    int gpu;
} mirror;

static mirror *mirrors;

static void transfer(const mirror *m, bool to_gpu) {
    cudaStream_t stream = test_stream(m->gpu);
    char *host = m->of->memory;
    CUDA(cudaMemcpyAsync(to_gpu ? m->memory : host, to_gpu ? host : m->memory, m->of->size,
                         cudaMemcpyDefault, stream));
    CUDA(cudaStreamSynchronize(stream));
}

static const mirror *mirror_of(const block *b, int gpu) {
    for (const mirror *m = mirrors; m; m = m->next)
        if (m->of == b) return m;
    mirror *m = g_new(mirror, 1);
    *m = (mirror){mirrors, b, NULL, gpu};
    const int before = switch_gpu(gpu);
    CUDA(cudaMalloc((void **)&m->memory, b->size));
    transfer(m, true);
    switch_gpu(before);
    return mirrors = m;
}

kops_tensor mirrored(kops_tensor x, int gpu) {
    const block *b = block_at(x.data);
    if (!b && size_of(&x)) g_error("an operand is not a view of an array: %s", describe(&x));
    if (b) x.data = mirror_of(b, gpu)->memory + ((char *)x.data - b->memory);
    x.device = KOPS_CUDA(gpu);
    return x;
}

void refresh_mirrors(void) {
    for (const mirror *m = mirrors; m; m = m->next) transfer(m, true);
}

void fetch_mirrors(void) {
    for (const mirror *m = mirrors; m; m = m->next) transfer(m, false);
}

void drop_mirrors(void) {
    while (mirrors) {
        g_autofree mirror *m = mirrors;
        mirrors = m->next;
        CUDA(cudaFree(m->memory));
    }
}

static kops_tensor place(const test_case *c, int i, placement where) {
    const kops_tensor x = c->operands[i];
    const site s = c->sites ? c->sites[i] : ON_THE_GPU;
    const bool is_scalar = i >= c->outputs && !x.ndim && !(where.scalars_too && block_at(x.data));
    if (s == ON_THE_HOST || is_scalar) return x;
    return mirrored(x, s == ON_THE_GPU ? where.gpu : (where.gpu + 1) % kops_cuda_device_count());
}

/* The current device stays 0, so the library must choose the right one itself. */
static kops_status call_on_gpu(const test_case *c, kops_context *ctx, placement where) {
    g_autofree kops_tensor *placed = g_new(kops_tensor, (size_t)c->count);
    for (int i = 0; i < c->count; i++) placed[i] = place(c, i, where);
    SUCCEEDS(kops_set_stream(ctx, test_stream(where.gpu)));
    const kops_status status = c->call(ctx, placed, c);
    fetch_mirrors();
    drop_mirrors();
    return status;
}

__attribute__((constructor)) static void install(void) {
    static const gpu_driver driver = {call_on_gpu, why_no_gpu, choose_gpu, prepare_gpus,
                                      drop_mirrors};
    gpu_under_test = &driver;
    if (on_stand_in()) g_setenv("KOPS_TEST_SIZE", "small", false);
}
