/* kops_copy between the host and a GPU, and between GPUs. */
#include "tests/cuda/gpus.h"

static kops_status copy(kops_context *ctx, const kops_tensor *x, G_GNUC_UNUSED const test_case *c) {
    return kops_copy(ctx, x, x + 1);
}

static range expect(const test_case *c, int output, int64_t index) {
    const kops_tensor *out = &c->operands[output], *x = &c->operands[1];
    const shape s = shape_of(out);
    return stored(out->dtype, x->dtype, get_broadcast(x, &s, index));
}

static void check_copy(const site *sites, kops_tensor out, kops_tensor x) {
    run_case(&(test_case){.label = "copy",
                          .operands = (kops_tensor[]){out, x},
                          .count = 2,
                          .outputs = 1,
                          .sites = sites,
                          .call = copy,
                          .expect = expect});
    release_all();
}

static void check_copies(site to, site from) {
    const site sites[] = {to, from};
    const shape s = SHAPE(5, 7), none = SHAPE(3, 0);
    EACH_DTYPE(a)
    EACH_DTYPE(b) check_copy(sites, array(a, s, DENSE), random_array(b, s, DENSE, WILD));
    EACH_OUTPUT_LAYOUT(a)
    EACH_LAYOUT(b) check_copy(sites, array(KOPS_F32, s, a), random_array(KOPS_F32, s, b, WILD));
    check_copy(sites, array(KOPS_F32, none, DENSE), array(KOPS_F32, none, DENSE));
    for (int i = 0; i < rounds(2000); i++) {
        const shape whole = one_in(10) ? RANK_0 : random_shape(5, i % 8 ? 600 : 30000);
        const kops_tensor out = array(random_dtype(), whole, random_output_layout());
        const shape part = one_in(2) ? whole : random_part_of(whole);
        check_copy(
            sites, out,
            random_array(one_in(2) ? out.dtype : random_dtype(), part, random_layout(), WILD));
    }
}

TEST("/cuda/copy/uploads-any-dtypes-strides-and-broadcasts") {
    check_copies(ON_THE_GPU, ON_THE_HOST);
}

TEST("/cuda/copy/downloads-any-dtypes-strides-and-broadcasts") {
    check_copies(ON_THE_HOST, ON_THE_GPU);
}

TEST("/cuda/copy/moves-any-dtypes-strides-and-broadcasts-between-gpus") {
    if (!skips_without_two_gpus()) check_copies(ON_THE_GPU, ON_ANOTHER_GPU);
}

static kops_tensor vector_on(int gpu, int64_t n) {
    kops_tensor x = {0};
    SUCCEEDS(kops_alloc(NULL, &x, KOPS_I32, 1, &n, KOPS_CUDA(gpu)));
    return x;
}

static void check_all_are(kops_context *ctx, const kops_tensor *x, real value) {
    const kops_tensor seen = array(x->dtype, shape_of(x), DENSE);
    SUCCEEDS(kops_copy(ctx, &seen, x));
    for (int64_t i = 0; i < size_of(x) && !g_test_failed(); i++)
        g_assert_true(get(&seen, i) == value);
}

TEST("/cuda/copy/between-gpus-takes-its-turn-in-both-default-streams") {
    if (skips_without_two_gpus()) return;
    kops_tensor from = vector_on(0, 1000), to = vector_on(1, 1000);
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    for (int named = 0; named < 2; named++) {
        SUCCEEDS(kops_set_stream(ctx, named ? cudaStreamLegacy : NULL));
        SUCCEEDS(kops_copy(ctx, &from, KOPS_INT(1)));
        SUCCEEDS(kops_copy(ctx, &to, &from));
        SUCCEEDS(kops_copy(ctx, &from, KOPS_INT(2)));
        check_all_are(ctx, &from, 2);
        check_all_are(ctx, &to, 1);
    }
    kops_context_destroy(ctx);
    kops_free(&from), kops_free(&to);
}

TEST("/cuda/copy/its-source-on-another-gpu-may-be-freed-at-once") {
    if (skips_without_two_gpus()) return;
    kops_tensor from = vector_on(1, 1000), to = vector_on(0, 1000);
    SUCCEEDS(kops_copy(NULL, &from, KOPS_INT(7)));
    SUCCEEDS(kops_synchronize(NULL));
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_stream(ctx, test_stream(0)));
    SUCCEEDS(kops_copy(ctx, &to, &from));
    kops_free(&from);
    check_all_are(ctx, &to, 7);
    kops_context_destroy(ctx);
    kops_free(&to);
}

TEST("/cuda/copy/queued-uploads-from-one-array-each-keep-their-values") {
    enum { UPLOADS = 20, N = 100 };
    kops_tensor all = vector_on(0, UPLOADS * N), parts[UPLOADS];
    const kops_tensor source = array(KOPS_I32, SHAPE(N), DENSE);
    for (int i = 0; i < UPLOADS; i++) {
        parts[i] = kops_slice(all, 0, i * N, N, 1);
        SUCCEEDS(kops_copy(NULL, &source, KOPS_INT(i)));
        SUCCEEDS(kops_copy(NULL, &parts[i], &source));
    }
    for (int i = 0; i < UPLOADS; i++) check_all_are(NULL, &parts[i], i);
    kops_free(&all);
}

TEST("/cuda/copy/uses-its-pinned-memory-again") {
    if (skips_without_stand_in()) return;
    kops_tensor x = vector_on(0, 50000);
    const kops_tensor source = array(KOPS_I32, shape_of(&x), DENSE);
    const int64_t before = stand_in_count().host_allocations;
    for (int i = 0; i < 10; i++) {
        SUCCEEDS(kops_copy(NULL, &x, &source));
        SUCCEEDS(kops_synchronize(NULL));
    }
    g_assert_cmpint(stand_in_count().host_allocations, <=, before + 1);
    kops_free(&x);
}

/* Gives the pinned bytes that there are once it is queued. */
static int64_t upload_zeros(const kops_tensor *x, int64_t n) {
    int32_t *zeros = g_new0(int32_t, (size_t)n);
    const kops_tensor source = kops_vector(zeros, KOPS_I32, n), part = kops_slice(*x, 0, 0, n, 1);
    SUCCEEDS(kops_copy(NULL, &part, &source));
    g_free(zeros);
    return stand_in_count().host_bytes;
}

static void upload_much_and_little(G_GNUC_UNUSED const void *data) {
    enum { MANY = (64 << 20) + 1 }; /* just past what is kept */
    kops_tensor x = vector_on(0, MANY);
    const int64_t large = upload_zeros(&x, MANY);
    CUDA(cudaDeviceSynchronize());
    const int64_t small = upload_zeros(&x, 1) - large;
    /* 16 KB and its record, so the idle buffer was neither taken nor freed. */
    g_assert_cmpint(small >> 10, ==, 16);
    SUCCEEDS(kops_synchronize(NULL));
    g_assert_cmpint(stand_in_count().host_bytes, ==, small);
}

TEST("/cuda/first-use/a-huge-pinned-buffer-serves-no-small-upload-and-goes-at-the-next-wait") {
    if (!skips_without_stand_in()) in_child(upload_much_and_little, NULL);
}

static int64_t calls_to_upload(const kops_tensor *x) {
    const int64_t before = stand_in_count().calls;
    upload_zeros(x, 1);
    return stand_in_count().calls - before;
}

TEST("/cuda/copy/an-upload-asks-after-no-more-pinned-buffers-than-it-needs") {
    if (skips_without_stand_in()) return;
    enum { QUEUED = 40 };
    kops_tensor x = vector_on(0, 1);
    for (int i = 0; i < QUEUED; i++) upload_zeros(&x, 1);
    CUDA(cudaDeviceSynchronize());
    for (int i = 0; i < QUEUED; i++) g_assert_cmpint(calls_to_upload(&x), <, QUEUED / 4);
    kops_free(&x);
}
