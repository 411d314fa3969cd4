/* The stand-in runs sound kernels as a GPU does, and stops faulty ones. */
#include "tests/cuda/gpus.h"
#include "tests/cuda/stand_in/samples.h"

static cudaError_t launch(sample_arguments p, unsigned blocks, unsigned threads,
                          cudaStream_t stream) {
    return cudaLaunchKernel(sample_kernel()->entry, (dim3){blocks, 1, 1}, (dim3){threads, 1, 1},
                            (void *[]){&p}, 0, stream);
}

static int *run(sample which, unsigned blocks, kops_tensor x) {
    CUDA(launch((sample_arguments){which, mirrored(x, 0).data}, blocks, SAMPLE_THREADS,
                test_stream(0)));
    fetch_mirrors();
    return x.data;
}

static kops_tensor zeros(int64_t count) {
    return constant_array(KOPS_I32, SHAPE(count), DENSE, 0);
}

static void run_one_block(const void *arguments) {
    CUDA(launch(*(const sample_arguments *)arguments, 1, SAMPLE_THREADS, NULL));
    CUDA(cudaDeviceSynchronize());
}

static void check_fault_on(int *x, sample which, const char *words) {
    aborts_in_child(run_one_block, &(sample_arguments){which, x}, words);
}

static void check_fault(sample which, const char *words) {
    check_fault_on(mirrored(zeros(SAMPLE_THREADS), 0).data, which, words);
}

TEST("/stand-in/catches/a-missing-barrier-in-any-order-of-threads") {
    for (uint64_t seed = 1; seed <= 5; seed++) {
        stand_in_seed(seed);
        check_fault(NO_BARRIER_BEFORE_READ, "missing barrier");
        check_fault(NO_BARRIER_BEFORE_REUSE, "missing barrier");
        check_fault(WARP_BARRIER_ACROSS_WARPS, "missing barrier");
    }
}

TEST("/stand-in/catches/an-index-out-of-bounds-and-names-the-thread") {
    check_fault(PAST_SHARED_ARRAY, "out of bounds\n  in thread 63 of 64");
    check_fault(PAST_ALLOCATION, "out of bounds, or freed\n  in thread 63 of 64");
}

TEST("/stand-in/catches/a-misaligned-vector") {
    check_fault(MISALIGNED_VECTOR, "misaligned access");
}

TEST("/stand-in/catches/barriers-and-shuffles-that-some-threads-miss") {
    check_fault(BARRIER_OF_SOME, "divergent barrier: only 63 of 64");
    check_fault(TWO_BARRIERS, "divergent barrier: threads wait at lines");
    check_fault(SHUFFLE_OF_SOME, "divergent warp");
}

TEST("/stand-in/catches/a-kernel-in-memory-that-is-not-its-gpu-s") {
    static int global[SAMPLE_THREADS];
    check_fault_on(global, REVERSE, "host memory");
    check_fault_on(zeros(SAMPLE_THREADS).data, REVERSE, "host memory");
    check_fault_on(mirrored(zeros(SAMPLE_THREADS), 1).data, REVERSE, "another device's memory");
    int *freed = mirrored(zeros(SAMPLE_THREADS), 0).data;
    drop_mirrors();
    check_fault_on(freed, REVERSE, "freed");
}

static void touch(const void *address) {
    printf("%d", *(const volatile int *)address);
}

TEST("/stand-in/catches/the-host-in-device-memory") {
    aborts_in_child(touch, mirrored(zeros(1), 0).data, "host code touched device memory");
}

TEST("/stand-in/kernels/threads-meet-in-shared-memory") {
    const kops_tensor x = zeros(SAMPLE_THREADS);
    for (int t = 0; t < SAMPLE_THREADS; t++) set(&x, t, t);
    const int *reversed = run(REVERSE, 1, x);
    for (int t = 0; t < SAMPLE_THREADS; t++)
        g_assert_cmpint(reversed[t], ==, SAMPLE_THREADS - 1 - t);
}

TEST("/stand-in/kernels/shuffles-and-votes-give-what-cuda-documents") {
    const int *x = run(SHUFFLE_AND_VOTE, 1, zeros(9 * SAMPLE_THREADS));
    for (int t = 0; t < SAMPLE_THREADS; t++) {
        const int wanted[] = {t ^ 1,
                              t % 32 < 29 ? t + 3 : t,
                              t % 8 < 3 ? t : t - 3,
                              t ^ 5,
                              t / 16 * 16 + 2,
                              0x11111111,
                              40,
                              1,
                              0};
        for (int i = 0; i < COUNT(wanted); i++)
            g_assert_cmpint(x[i * SAMPLE_THREADS + t], ==, wanted[i]);
    }
}

TEST("/stand-in/kernels/shared-memory-starts-as-garbage-in-every-block") {
    const int *x = run(READ_FRESH_SHARED, 2, zeros(SAMPLE_THREADS));
    for (int t = 0; t < SAMPLE_THREADS; t++) g_assert_cmpint(x[t], >, 1 << 30);
}

TEST("/stand-in/kernels/blocks-and-threads-change-their-order") {
    enum { BLOCKS = 6, ALL = BLOCKS * SAMPLE_THREADS, RUNS = 30 };
    int block_leads = 0, warp_leads = 0, thread_leads = 0;
    for (int i = 0; i < RUNS; i++) {
        const int *x = run(TAKE_TICKETS, BLOCKS, zeros(1 + ALL)), *tickets = x + 1;
        g_assert_cmpint(x[0], ==, ALL);
        block_leads += tickets[0] < tickets[SAMPLE_THREADS];
        warp_leads += tickets[0] < tickets[KOPS_WARP];
        thread_leads += tickets[0] < tickets[1];
    }
    g_assert_true(block_leads % RUNS && warp_leads % RUNS && thread_leads % RUNS);
}

TEST("/stand-in/refuses/a-launch-past-a-limit-or-on-another-gpu-s-stream") {
    const sample_arguments p = {REVERSE, NULL};
    const stand_in_gpu usual = stand_in_gpus[0];
    stand_in_gpus[0].blocks_per_grid = 7, stand_in_gpus[0].kernel_threads = 32;
    g_assert_cmpint(launch(p, 0, 32, NULL), ==, cudaErrorInvalidConfiguration);
    g_assert_cmpint(launch(p, 8, 32, NULL), ==, cudaErrorInvalidConfiguration);
    g_assert_cmpint(launch(p, 1, 1025, NULL), ==, cudaErrorInvalidConfiguration);
    g_assert_cmpint(launch(p, 1, 33, NULL), ==, cudaErrorLaunchOutOfResources);
    g_assert_cmpint(launch(p, 1, 32, test_stream(1)), ==, cudaErrorInvalidResourceHandle);
    g_assert_cmpint(cudaGetLastError(), ==, cudaErrorInvalidResourceHandle);
    const dim3 one = {1, 1, 1};
    void *list[] = {temporary(OVERSIZED_BYTES, 1)};
    g_assert_cmpint(cudaLaunchKernel(oversized_kernel()->entry, one, one, list, 0, NULL), ==,
                    cudaErrorInvalidValue);
    stand_in_gpus[0] = usual;
}
