/* Finding GPUs, allocating on them, and refusing operands that are in the wrong place. */
#include "tests/cuda/scenarios.h"

static void work_on_the_host(G_GNUC_UNUSED const void *data) {
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    EACH(operation, op, operations) {
        const workload w = new_workload(op, KOPS_F32, 20, SMALL);
        SUCCEEDS(run_workload(ctx, &w));
    }
    kops_tensor x;
    SUCCEEDS(kops_alloc(ctx, &x, KOPS_F32, 0, NULL, KOPS_HOST));
    kops_free(&x), kops_free(&x);
    SUCCEEDS(kops_synchronize(ctx));
    kops_context_destroy(ctx);
    g_assert_cmpint(stand_in_count().calls, ==, 0);
}

TEST("/cuda/first-use/host-work-makes-no-cuda-call") {
    if (!skips_without_stand_in()) in_child(work_on_the_host, NULL);
}

/* As an MPI rank might: it names its GPU in tensors alone. */
static void work_on_gpu_2(G_GNUC_UNUSED const void *data) {
    const kops_tensor seen = VECTOR(KOPS_F32, 1, 2);
    kops_tensor x;
    SUCCEEDS(kops_alloc(NULL, &x, KOPS_F32, 1, seen.shape, KOPS_CUDA(2)));
    SUCCEEDS(kops_copy(NULL, &x, &seen));
    SUCCEEDS(kops_mul(NULL, &x, &x, &x));
    SUCCEEDS(kops_synchronize(NULL));
    SUCCEEDS(kops_copy(NULL, &seen, &x));
    kops_free(&x);
    g_assert_true(get(&seen, 1) == 4);
    g_assert_cmpint(current_gpu(), ==, 0);
    for (int gpu = 0; gpu < STAND_IN_GPUS; gpu++)
        g_assert_cmpint(stand_in_has_context(gpu), ==, gpu == 2);
    CUDA(cudaFree(NULL));
    g_assert_true(stand_in_has_context(0));
}

TEST("/cuda/first-use/only-the-gpu-that-is-used-gets-a-context") {
    if (!skips_without_stand_in()) in_child(work_on_gpu_2, NULL);
}

static void *wait_for_stream(void *stream) {
    kops_context *ctx = NULL;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_stream(ctx, stream));
    SUCCEEDS(kops_synchronize(ctx));
    kops_context_destroy(ctx);
    return NULL;
}

/* The new thread has no context, and CUDA's runtime would make it one on GPU 0. */
static void wait_for_gpu_2(G_GNUC_UNUSED const void *data) {
    cudaStream_t stream;
    CUDA(cudaSetDevice(2));
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    g_thread_join(g_thread_new("waiter", wait_for_stream, stream));
    for (int gpu = 0; gpu < STAND_IN_GPUS; gpu++)
        g_assert_cmpint(stand_in_has_context(gpu), ==, gpu == 2);
}

TEST("/cuda/first-use/waiting-for-a-stream-gives-no-other-gpu-a-context") {
    if (!skips_without_stand_in()) in_child(wait_for_gpu_2, NULL);
}

static const char *description(void) {
    const size_t size = kops_describe(NULL, 0) + 1;
    char *all = temporary((int64_t)size, 1);
    kops_describe(all, size);
    return all;
}

static void meet_no_driver(G_GNUC_UNUSED const void *data) {
    const char *why = cudaGetErrorString(cudaErrorInsufficientDriver);
    stand_in_fail_after(0, cudaErrorInsufficientDriver);
    g_assert_cmpint(kops_cuda_device_count(), ==, 0);
    kops_tensor x;
    REFUSED(kops_alloc(NULL, &x, KOPS_F32, 0, NULL, KOPS_CUDA(0)), KOPS_ERR_DEVICE, "no GPU", why);
    g_assert_true(has_words(description(), text("GPUs: none (%s)", why)));
}

TEST("/cuda/first-use/without-a-driver-there-is-no-gpu-and-cuda-says-why") {
    if (!skips_without_stand_in()) in_child(meet_no_driver, NULL);
}

TEST("/cuda/describe/shows-each-gpu") {
    int count;
    CUDA(cudaGetDeviceCount(&count));
    g_assert_cmpint(kops_cuda_device_count(), ==, count);
    for (int gpu = 0; gpu < count; gpu++) {
        struct cudaDeviceProp p;
        CUDA(cudaGetDeviceProperties(&p, gpu));
        const char *line = text("GPU %d: %s, sm_%d%d, %d SMs, %zu MiB", gpu, p.name, p.major,
                                p.minor, p.multiProcessorCount, p.totalGlobalMem >> 20);
        if (!has_words(description(), line)) fail("\"%s\" is not in: %s", line, description());
    }
}

static int gpu_of(const void *address) {
    struct cudaPointerAttributes found;
    CUDA(cudaPointerGetAttributes(&found, address));
    return found.device;
}

TEST("/cuda/alloc/gives-aligned-row-major-memory-on-the-gpu-that-is-named") {
    const shape shapes[] = {RANK_0, SHAPE(2, 3, 5), SHAPE(4, 0), SHAPE(129, 65)};
    for (int gpu = 0; gpu < MIN(kops_cuda_device_count(), 2); gpu++) EACH(shape, s, shapes) {
            kops_tensor x = {0};
            SUCCEEDS(kops_alloc(NULL, &x, KOPS_I16, s->ndim, s->extent, KOPS_CUDA(gpu)));
            const kops_tensor wanted = kops_row_major(x.data, KOPS_I16, s->ndim, s->extent);
            g_assert_cmpstr(describe(&x), ==, describe(&wanted));
            g_assert_cmpint(x.device, ==, KOPS_CUDA(gpu));
            g_assert_cmpuint((uintptr_t)x.data % 256, ==, 0);
            g_assert_cmpint(gpu_of(x.data), ==, gpu);
            SUCCEEDS(kops_copy(NULL, &x, KOPS_INT(1))); /* still queued when the memory is freed */
            kops_free(&x);
            if (on_stand_in()) g_assert_cmpint(stand_in_count().device_allocations, ==, 0);
            SUCCEEDS(kops_synchronize(NULL));
        }
}

TEST("/cuda/alloc/more-than-a-gpu-has-is-refused-and-leaves-no-error-behind") {
    kops_tensor *out = array(KOPS_I64, SHAPE(sizeof *out / 8), DENSE).data;
    REFUSED(kops_alloc(NULL, out, KOPS_F64, 1, (int64_t[]){(int64_t)1 << 45}, KOPS_CUDA(0)),
            KOPS_ERR_MEMORY, "kops_alloc", "out of memory");
    g_assert_cmpint(cudaGetLastError(), ==, cudaSuccess);
}

TEST("/cuda/devices/the-current-device-stays-as-it-was") {
    if (skips_without_two_gpus()) return;
    for (int gpu = 0; gpu < 2; gpu++) EACH_SCENARIO(op) {
            job j = new_job(op, gpu);
            switch_gpu(!gpu);
            SUCCEEDS(run_job(&j));
            SUCCEEDS(kops_synchronize(j.ctx));
            SUCCEEDS(kops_synchronize(NULL));
            g_assert_cmpint(current_gpu(), ==, !gpu);
            j.placed.x[1].data = j.host.x[1].data;
            REFUSED(run_job(&j), KOPS_ERR_DEVICE, "host memory");
            g_assert_cmpint(switch_gpu(0), ==, !gpu);
            end_job(&j);
        }
}

/* Operand i of a job on GPU 0 is replaced. Nothing may change, there or on the host. */
static void check_refused(const job *j, int i, kops_tensor x, const char *words) {
    workload w = j->placed;
    w.x[i] = x;
    REFUSED(run_workload(NULL, &w), KOPS_ERR_DEVICE, words);
    SUCCEEDS(kops_synchronize(NULL));
    fetch_mirrors();
    if (!blocks_are_as_saved()) fail("%s changed an array on the GPU", w.op->name);
}

static bool crosses_devices(const operation *op) {
    return g_str_equal(op->name, "kops_copy");
}

TEST("/cuda/refuses/arrays-on-both-the-host-and-a-gpu") {
    EACH(operation, op, operations) {
        if (crosses_devices(op)) continue;
        job j = new_job(op, 0);
        EACH_OPERAND(i, op) check_refused(&j, i, j.host.x[i], "the host");
        end_job(&j);
    }
}

TEST("/cuda/refuses/host-memory-passed-off-as-a-gpu-s") {
    EACH(operation, op, operations) {
        job j = new_job(op, 0);
        EACH_OPERAND(i, op) {
            kops_tensor x = kops_on(j.host.x[i], KOPS_CUDA(0));
            check_refused(&j, i, x, "host memory");
            CUDA(cudaMallocHost(&x.data, block_at(x.data)->size));
            check_refused(&j, i, x, "host memory");
            CUDA(cudaFreeHost(x.data));
        }
        end_job(&j);
    }
    const kops_tensor x = VECTOR(KOPS_F32, 1, 2), impostor = kops_on(x, KOPS_CUDA(0));
    REFUSED(kops_copy(NULL, &x, &impostor), KOPS_ERR_DEVICE, "x", "host memory");
    REFUSED(kops_copy(NULL, &impostor, &x), KOPS_ERR_DEVICE, "out", "host memory");
}

TEST("/cuda/refuses/a-device-that-is-missing") {
    const int missing = kops_cuda_device_count();
    EACH(operation, op, operations) {
        job j = new_job(op, 0);
        EACH_OPERAND(i, op)
        check_refused(&j, i, kops_on(j.placed.x[i], KOPS_CUDA(missing)),
                      text("device %d", missing));
        end_job(&j);
    }
}

TEST("/cuda/refuses/arrays-on-two-gpus-whatever-they-say") {
    if (skips_without_two_gpus()) return;
    EACH(operation, op, operations) {
        job j = new_job(op, 0);
        EACH_OPERAND(i, op) {
            const kops_tensor far = mirrored(array(KOPS_F32, shape_of(&j.host.x[i]), DENSE), 1);
            if (!crosses_devices(op)) check_refused(&j, i, far, "device 1");
            check_refused(&j, i, kops_on(far, KOPS_CUDA(0)), "device 1");
        }
        end_job(&j);
    }
}

TEST("/cuda/devices/samples-of-one-allocation-are-looked-up-once-and-a-stray-is-refused") {
    enum { SAMPLES = 200 };
    const kops_tensor host = random_array(KOPS_F32, SHAPE(SAMPLES, 4), DENSE, ORDINARY);
    const kops_tensor all = mirrored(host, 0);
    kops_tensor *rows = temporary(SAMPLES, sizeof *rows);
    for (int i = 0; i < SAMPLES; i++) rows[i] = kops_select(all, 0, i);
    const kops_batch batch = {rows, SAMPLES};
    const int64_t calls = on_stand_in() ? stand_in_count().calls : 0;
    SUCCEEDS(kops_normalize(NULL, batch, batch, KOPS_AXIS(0), 1, 0, NULL));
    if (on_stand_in()) g_assert_cmpint(stand_in_count().calls - calls, <, SAMPLES / 4);
    SUCCEEDS(kops_synchronize(NULL));

    rows[150].device = KOPS_HOST;
    REFUSED(kops_normalize(NULL, batch, batch, KOPS_AXIS(0), 1, 0, NULL), KOPS_ERR_DEVICE,
            "out[150]");
    rows[150] = kops_on(kops_select(host, 0, 150), KOPS_CUDA(0));
    REFUSED(kops_normalize(NULL, batch, batch, KOPS_AXIS(0), 1, 0, NULL), KOPS_ERR_DEVICE,
            "out[150]", "host memory");
}

TEST("/cuda/devices/managed-memory-serves-as-a-gpu-s") {
    void *memory;
    CUDA(cudaMallocManaged(&memory, 2 * sizeof(float), cudaMemAttachGlobal));
    const kops_tensor x = kops_on(kops_vector(memory, KOPS_F32, 2), KOPS_CUDA(0));
    set(&x, 0, 3), set(&x, 1, -5);
    SUCCEEDS(kops_mul(NULL, &x, &x, &x));
    SUCCEEDS(kops_synchronize(NULL));
    g_assert_true(get(&x, 0) == 9 && get(&x, 1) == 25);
    CUDA(cudaFree(memory));
}

/* As a scalar, the factor goes to f32 and overflows. As an array, it makes the work f64. */
TEST("/cuda/devices/a-rank-0-input-on-a-gpu-is-an-array") {
    const kops_tensor out = array(KOPS_F32, SHAPE(1), DENSE), placed = mirrored(out, 0);
    const kops_tensor x = mirrored(VECTOR(KOPS_F32, 0x1p-100), 0);
    const kops_tensor near = scalar(KOPS_F64, 0x1p200), far = mirrored(near, 0);
    for (int is_array = 0; is_array < 2; is_array++)
        for (int dot = 0; dot < 2; dot++) {
            const kops_tensor *factor = is_array ? &far : &near;
            SUCCEEDS(dot ? kops_dot(NULL, &placed, &x, factor, KOPS_AXIS(0))
                         : kops_mul(NULL, &placed, &x, factor));
            SUCCEEDS(kops_copy(NULL, &out, &placed));
            g_assert_true(get(&out, 0) == (is_array ? 0x1p100 : INFINITY));
        }
    REFUSED(kops_mul(NULL, &out, &out, &far), KOPS_ERR_DEVICE, "b", "CUDA device 0");
}
