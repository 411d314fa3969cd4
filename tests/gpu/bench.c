/* kops-bench-gpu: times kops on a GPU beside CUB, cuBLAS, a copy and a bare launch. */
#include "bench.h"
#include "tests/bench/families.h"

#include <stdio.h>
#include <stdlib.h>

enum { SKIPPED = 77 }; /* the exit status, as for a test */

const char bench_program[] = "kops-bench-gpu";
const contestant bench_columns[] = {KOPS, CUB, CUBLAS, BANDWIDTH, LAUNCH, CONTESTANTS};
const char bench_legend[] = "copy      a device-to-device copy with the traffic of one pass over "
                            "the inputs and the output\n"
                            "of limit  the time of the copy, or for products cuBLAS, or for tiny "
                            "calls a bare launch, over\n"
                            "          that of kops\n"
                            "target    what that should reach; 83% is 1.2 times a bare launch";
const bool bench_has_targets = true;
/* Filling the queue and waiting for its end take some 10 us together. */
const double bench_shortest_batch = 4e-3;

void gpu_must(cudaError_t error) {
    if (error != cudaSuccess) bench_fail("CUDA", cudaGetErrorString(error));
}

void bench_begin(void) {
    if (!kops_cuda_device_count()) {
        fflush(stdout);
        fprintf(stderr, "%s: found no GPU, so nothing was timed\n", bench_program);
        exit(SKIPPED);
    }
    gpu_open_peers();
}

void bench_wait(void) {
    gpu_must(cudaStreamSynchronize(NULL));
}

static void free_memory(void *memory) {
    gpu_must(cudaFree(memory));
}

void *gpu_alloc(int64_t bytes) {
    void *memory;
    gpu_must(cudaMalloc(&memory, (size_t)(bytes ? bytes : 1)));
    bench_defer(free_memory, memory);
    return memory;
}

/* CUDA moves the data, so that the checks do not lean on the library's transfers. */
static void transfer(void *to, const void *from, int64_t bytes, enum cudaMemcpyKind way) {
    gpu_must(cudaMemcpyAsync(to, from, (size_t)bytes, way, NULL));
    bench_wait();
}

/* A block of host memory, and its copy on the GPU. */
typedef struct twin {
    char *host, *device;
    struct twin *earlier;
} twin;

static twin *twins;

static void forget(void *latest) {
    twins = ((twin *)latest)->earlier;
}

static const twin *twin_of(kops_tensor block) {
    for (const twin *known = twins; known; known = known->earlier)
        if (known->host == block.data) return known;
    twin *made = bench_alloc(sizeof *made);
    *made = (twin){block.data, gpu_alloc(block.shape[0]), twins};
    transfer(made->device, made->host, block.shape[0], cudaMemcpyHostToDevice);
    bench_defer(forget, made);
    return twins = made;
}

kops_tensor bench_place(kops_tensor x) {
    if (x.ndim == 0) return x; /* a scalar, or no tensor at all */
    const twin *block = twin_of(bench_block_of(x.data));
    x.data = block->device + ((char *)x.data - block->host);
    return kops_on(x, KOPS_CUDA(0));
}

void bench_solve(const bench_problem *p, const bench_entry *entry) {
    const int64_t bytes = bench_bytes(&p->out);
    transfer(p->placed.out.data, p->out.data, bytes, cudaMemcpyHostToDevice);
    entry->run(entry->state);
    transfer(p->out.data, p->placed.out.data, bytes, cudaMemcpyDeviceToHost);
}

typedef struct traffic {
    void *to, *from;
    size_t bytes;
} traffic;

static void copy(void *state) {
    const traffic *t = state;
    gpu_must(cudaMemcpyAsync(t->to, t->from, t->bytes, cudaMemcpyDeviceToDevice, NULL));
}

void bench_enter_limits(bench_problem *p) {
    if (p->row->variant & TINY) {
        gpu_enter_launch(p);
        return;
    }
    /* Each byte is both read and written. An odd size could take a slower way. */
    const int64_t bytes = ((p->bytes_read + bench_bytes(&p->out)) / 2 + 255) / 256 * 256;
    traffic *t = bench_alloc(sizeof *t);
    *t = (traffic){gpu_alloc(bytes), gpu_alloc(bytes), (size_t)bytes};
    gpu_must(cudaMemsetAsync(t->from, 0x5a, t->bytes, NULL));
    bench_enter(p, BANDWIDTH, copy, t);
}

bench_limit bench_limit_of(const bench_problem *p, const bench_result results[CONTESTANTS]) {
    (void)results;
    if (p->row->variant & TINY) return (bench_limit){LAUNCH, 1 / 1.2};
    if (p->row->prepare == prepare_product) return (bench_limit){CUBLAS, 0.95};
    /* A fused product is bound by arithmetic, which no peer does alone. */
    return p->multiply_adds ? (bench_limit){.who = PEAK} : (bench_limit){BANDWIDTH, 0.9};
}
