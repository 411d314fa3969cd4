/* Which engine runs a product on a GPU, and what happens when cuBLASLt will not. */
#include "tests/gemm/cublaslt.h"
#include "tests/gemm/product.h"

#include <dlfcn.h>

static const dtypes f32 = {KOPS_F32, KOPS_F32, KOPS_F32}, f16 = {KOPS_F16, KOPS_F16, KOPS_F16};
static const dtypes u8_i8 = {KOPS_I32, KOPS_U8, KOPS_I8}, i8_i8 = {KOPS_I32, KOPS_I8, KOPS_I8};
static const dtypes kinds[] = {{KOPS_F32, KOPS_F32, KOPS_F32},    {KOPS_F64, KOPS_F64, KOPS_F64},
                               {KOPS_F16, KOPS_F16, KOPS_F16},    {KOPS_F32, KOPS_F16, KOPS_F16},
                               {KOPS_BF16, KOPS_BF16, KOPS_BF16}, {KOPS_F32, KOPS_F32, KOPS_BF16},
                               {KOPS_I32, KOPS_I8, KOPS_I8},      {KOPS_I32, KOPS_U8, KOPS_I8},
                               {KOPS_I32, KOPS_I8, KOPS_U8},      {KOPS_F32, KOPS_U8, KOPS_I8}};

/* Checks the product, and tells whether cuBLASLt ran it. */
static bool runs_in_cublas(product p, kops_engine engine) {
    spy.products = 0;
    check_with_engine(&p, engine);
    release_all();
    return spy.products > 0;
}

static bool is_regular(const kops_tensor *x) {
    const int64_t *extent = x->shape + x->ndim - 2, *stride = x->stride + x->ndim - 2;
    const int64_t pitch = MAX(stride[0], stride[1]);
    return MIN(stride[0], stride[1]) == 1 &&
           (extent[0] | extent[1] | pitch | (int64_t)(uintptr_t)x->data) % 16 == 0;
}

/* The real cuBLASLt may decline all but aligned matrices whose sizes are multiples of 16. */
static bool reaches_cublas(product p, kops_engine engine) {
    const bool regular = is_regular(&p.x[C]) && is_regular(&p.x[A]) && is_regular(&p.x[B]);
    g_autofree char *factors = g_strdup_printf("%s @ %s", describe(&p.x[A]), describe(&p.x[B]));
    if (runs_in_cublas(p, engine)) return true;
    g_test_message("cuBLASLt did not run %s", factors);
    return !on_stand_in() && !regular;
}

static product random_product(void) {
    const dtypes d = PICK(kinds);
    const sizes s = {random_in(1, 20), random_in(1, 20), random_in(1, 70)};
    product p = product_of(d, s, random_output_layout(), random_layout(), random_layout());
    if (one_in(3)) p.packed_as = d.b;
    if (one_in(2)) add_random_terms(&p);
    return p;
}

static product with_bias(product p) {
    p.x[BIAS] = random_array(p.x[C].dtype, SHAPE(p.x[C].shape[1]), DENSE, ORDINARY);
    return p;
}

GPU_TEST("/gemm/cublas/takes-any-layout-and-terms-when-asked") {
    if (lacks_cublaslt()) return;
    for (int round = 0; round < 300; round++)
        g_assert_true(reaches_cublas(random_product(), KOPS_ENGINE_CUBLAS) || g_test_failed());
}

/* 8 x 8, with `pitch` elements from row to row, and `skip` before the first. */
static kops_tensor window(kops_dtype dtype, int64_t pitch, int64_t skip) {
    const kops_tensor all = random_array(dtype, SHAPE(256), DENSE, ORDINARY);
    return kops_strided(element(&all, skip), dtype, 2, (int64_t[]){8, 8}, (int64_t[]){pitch, 1});
}

GPU_TEST("/gemm/cublas/takes-any-alignment-of-each-matrix") {
    static const int64_t places[][2] = {{16, 0}, {16, 1}, {16, 2}, {16, 4},
                                        {9, 0},  {10, 0}, {12, 0}};
    if (lacks_cublaslt()) return;
    for (int i = 0; i < COUNT(places); i++)
        for (int which = C; which <= B; which++) EACH(dtypes, d, kinds) {
                product p = product_of(*d, (sizes){8, 8, 8}, DENSE, DENSE, TRANSPOSED);
                p.x[which] = window(p.x[which].dtype, places[i][0], places[i][1]);
                if (which == B) p.x[B] = kops_transpose(p.x[B], 0, 1);
                g_assert_true(reaches_cublas(p, KOPS_ENGINE_CUBLAS) || g_test_failed());
            }
}

GPU_TEST("/gemm/cublas/never-runs-under-the-own-engine") {
    EACH(dtypes, d, kinds) {
        g_assert_false(runs_in_cublas(dense_product(*d, (sizes){68, 68, 68}), KOPS_ENGINE_OWN));
    }
}

GPU_TEST("/gemm/cublas/leaves-other-integers-to-the-own-kernel") {
    static const dtypes all[] = {{KOPS_I32, KOPS_U8, KOPS_U8},
                                 {KOPS_I32, KOPS_BOOL, KOPS_I8},
                                 {KOPS_I32, KOPS_I32, KOPS_I32}};
    EACH(dtypes, d, all) {
        g_assert_false(runs_in_cublas(dense_product(*d, (sizes){12, 12, 12}), KOPS_ENGINE_CUBLAS));
    }
}

GPU_TEST("/gemm/cublas/takes-bytes-only-while-i32-holds-their-sums") {
    if (lacks_cublaslt()) return;
    for (int64_t k = 1 << 16; k < 3 << 16; k *= 2) {
        const product p = product_from(KOPS_I64, constant_array(KOPS_U8, SHAPE(1, k), DENSE, 255),
                                       constant_array(KOPS_I8, SHAPE(k, 4), TRANSPOSED, -128));
        g_assert_true(k == 1 << 16 ? reaches_cublas(p, KOPS_ENGINE_CUBLAS)
                                   : !runs_in_cublas(p, KOPS_ENGINE_CUBLAS));
    }
}

GPU_TEST("/gemm/cublas/takes-a-batch-as-one-product") {
    if (lacks_cublaslt()) return;
    const shape batch = SHAPE(2, 3, 8, 8),
                parts[] = {batch, SHAPE(3, 8, 8), SHAPE(2, 1, 8, 8), SHAPE(8, 8)};
    EACH(dtypes, d, kinds) EACH(shape, of_a, parts) {
        product p = product_from(d->c, random_array(d->a, *of_a, random_layout(), ORDINARY),
                                 random_array(d->b, batch, random_layout(), ORDINARY));
        if (one_in(2)) p.x[C] = array(d->c, batch, random_output_layout());
        if (one_in(2)) p.x[BIAS] = random_array(d->c, SHAPE(8), DENSE, ORDINARY);
        p.best_path_only = true;
        g_assert_true(reaches_cublas(p, KOPS_ENGINE_CUBLAS));
        g_assert_cmpint(spy.products, <=, 1);
    }
}

GPU_TEST("/gemm/cublas/is-chosen-unasked-where-it-pays") {
    static const struct choice {
        bool cublas;
        dtypes dtypes;
        sizes sizes;
        layout of_b;
        kops_dtype packed_as;
    } choices[] = {{false, {KOPS_F32, KOPS_F32, KOPS_F32}, {64, 64, 64}, DENSE, 0},
                   {true, {KOPS_F32, KOPS_F32, KOPS_F32}, {65, 64, 64}, DENSE, 0},
                   {true, {KOPS_F32, KOPS_F32, KOPS_F32}, {80, 64, 64}, DENSE, 0},
                   {true, {KOPS_F32, KOPS_F32, KOPS_F32}, {1, 600, 500}, DENSE, KOPS_F32},
                   {false, {KOPS_F32, KOPS_F32, KOPS_F32}, {70, 70, 70}, GAPPED, 0},
                   {true, {KOPS_I32, KOPS_I8, KOPS_I8}, {70, 72, 72}, TRANSPOSED, 0},
                   {false, {KOPS_I32, KOPS_I8, KOPS_I8}, {70, 72, 72}, DENSE, 0},
                   {true, {KOPS_I32, KOPS_U8, KOPS_I8}, {133, 256, 256}, DENSE, KOPS_I8},
                   {true, {KOPS_F16, KOPS_F16, KOPS_F16}, {133, 256, 257}, DENSE, KOPS_F16},
                   {false, {KOPS_F32, KOPS_F32, KOPS_F32}, {8, 1040, 1040}, DENSE, KOPS_BF16}};
    if (lacks_cublaslt()) return;
    EACH(struct choice, c, choices) {
        product p = product_of(c->dtypes, c->sizes, DENSE, DENSE, c->of_b);
        p.packed_as = c->packed_as;
        p.best_path_only = true;
        if (c->cublas ? !reaches_cublas(p, KOPS_ENGINE_AUTO) : runs_in_cublas(p, KOPS_ENGINE_AUTO))
            fail("choice %d went to the other engine", (int)(c - choices));
    }
}

/* run_case picks among the stand-in's GPUs, of which one is too old for bf16. */
GPU_TEST("/gemm/cublas/rounds-f32-to-bf16-only-in-that-mode") {
    if (lacks_cublaslt()) return;
    struct cudaDeviceProp gpu;
    CUDA(cudaGetDeviceProperties(&gpu, 0));
    static const kops_math modes[] = {KOPS_MATH_DEFAULT, KOPS_MATH_FAST, KOPS_MATH_BF16};
    EACH(kops_math, math, modes) {
        bool as_bf16 = false;
        for (int round = 0; round < 16; round++) {
            product p = with_bias(dense_product(f32, (sizes){16, 32, 16}));
            p.packed_as = KOPS_BF16;
            p.math = *math;
            g_assert_true(runs_in_cublas(p, KOPS_ENGINE_CUBLAS));
            as_bf16 |= spy.factor == CUDA_R_16BF;
        }
        g_assert_cmpint(as_bf16, ==, *math == KOPS_MATH_BF16 && gpu.major >= 8);
    }
}

GPU_TEST("/gemm/cublas/adds-a-bias-or-the-shift-of-u8-itself-unless-it-declines") {
    if (lacks_cublaslt()) return;
    const sizes s = {16, 32, 48};
    for (int declines = 0; declines <= 1; declines++)
        for (int i = 0; i < 3; i++) {
            const product p =
                i ? with_bias(dense_product(i == 1 ? f32 : f16, s)) : dense_product(u8_i8, s);
            spy.row_fails = declines ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_SUCCESS;
            g_assert_true(runs_in_cublas(p, KOPS_ENGINE_CUBLAS));
            if (on_stand_in() || declines || i == 1) /* the other rows have a pitch of 0 */
                g_assert_cmpint(spy.wrote_a_row, ==, !declines);
            else if (!spy.wrote_a_row)
                g_test_message("cuBLASLt declined the row of product %d", i);
        }
    spy.row_fails = CUBLAS_STATUS_SUCCESS;
}

GPU_TEST("/gemm/cublas/is-asked-once-for-an-algorithm") {
    if (lacks_cublaslt()) return;
    spy.searches = 0;
    g_assert_true(runs_in_cublas(dense_product(i8_i8, (sizes){48, 80, 112}), KOPS_ENGINE_CUBLAS));
    g_assert_cmpint(spy.products, ==, 2);
    g_assert_cmpint(spy.searches, ==, 1);
}

GPU_TEST("/gemm/cublas/declined-products-go-to-the-own-kernel") {
    if (lacks_cublaslt()) return;
    spy.product_fails = CUBLAS_STATUS_NOT_SUPPORTED;
    for (int round = 0; round < 40; round++)
        g_assert_false(runs_in_cublas(random_product(), KOPS_ENGINE_CUBLAS));
    spy.product_fails = CUBLAS_STATUS_SUCCESS;

    const sizes unseen = {112, 16, 48};
    spy.search_fails = CUBLAS_STATUS_INTERNAL_ERROR;
    g_assert_false(runs_in_cublas(dense_product(f32, unseen), KOPS_ENGINE_CUBLAS));
    spy.search_fails = CUBLAS_STATUS_SUCCESS;
    g_assert_true(runs_in_cublas(dense_product(f32, unseen), KOPS_ENGINE_CUBLAS));
}

/* The library looks for cuBLASLt once, so this takes a process of its own. */
GPU_TEST("/gemm/cublas/may-be-absent") {
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    spy.absent = true;
    for (int round = 0; round < 20; round++)
        g_assert_false(runs_in_cublas(random_product(), KOPS_ENGINE_CUBLAS));
    g_assert_nonnull(spy.file);
    g_assert_false(g_test_failed());
}

GPU_TEST("/gemm/cublas/the-real-library-has-every-symbol") {
    if (lacks_cublaslt()) return;
    g_assert_true(runs_in_cublas(dense_product(f32, (sizes){16, 16, 16}), KOPS_ENGINE_CUBLAS));
    void *library = open_real_cublaslt();
    if (!library) {
        g_test_skip(dlerror());
        return;
    }
    g_assert_nonnull(spy.symbols[0]);
    for (int i = 0; spy.symbols[i]; i++)
        if (!real_symbol(library, spy.symbols[i])) fail("%s has no %s", spy.file, spy.symbols[i]);
}
