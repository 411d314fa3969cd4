/* oneDNN as an engine. The linker sends the library's calls to it through the wrappers here, which
 * count its products and can misreport its instruction set. Without VNNI it is still exact while b
 * stays within -64 to 63, so any x86 machine can run it. */
#include "tests/gemm/product.h"

#include "gemm/cpu/onednn.h"

#if KOPS_HAVE_ONEDNN && defined(__x86_64__)

#include <dnnl.h>
#include <omp.h>

static atomic_int products, products_with_threads;
static dnnl_cpu_isa_t claimed_isa; /* 0 for the truth */
static bool out_of_memory;

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
__typeof__(dnnl_get_effective_cpu_isa) __real_dnnl_get_effective_cpu_isa;
dnnl_cpu_isa_t __wrap_dnnl_get_effective_cpu_isa(void) {
    return claimed_isa ? claimed_isa : __real_dnnl_get_effective_cpu_isa();
}

#define WRAP(name, a_type)                                                                        \
    __typeof__(name) __real_##name;                                                               \
    dnnl_status_t __wrap_##name(char a_order, char b_order, char offset_kind, int64_t m,          \
                                int64_t n, int64_t k, float alpha, const a_type *a,               \
                                int64_t a_pitch, a_type a_zero, const int8_t *b, int64_t b_pitch, \
                                int8_t b_zero, float beta, int32_t *c, int64_t c_pitch,           \
                                const int32_t *offset) {                                          \
        if (out_of_memory) return dnnl_out_of_memory;                                             \
        products_with_threads += omp_get_max_threads() > 1;                                       \
        const dnnl_status_t status =                                                              \
            __real_##name(a_order, b_order, offset_kind, m, n, k, alpha, a, a_pitch, a_zero, b,   \
                          b_pitch, b_zero, beta, c, c_pitch, offset);                             \
        products += status == dnnl_success;                                                       \
        return status;                                                                            \
    }
WRAP(dnnl_gemm_u8s8s32, uint8_t)
WRAP(dnnl_gemm_s8s8s32, int8_t)

__typeof__(dnnl_primitive_execute) __real_dnnl_primitive_execute;
dnnl_status_t __wrap_dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream,
                                            int count, const dnnl_exec_arg_t *arguments) {
    if (out_of_memory) return dnnl_out_of_memory;
    products_with_threads += omp_get_max_threads() > 1;
    const dnnl_status_t status = __real_dnnl_primitive_execute(primitive, stream, count, arguments);
    products += status == dnnl_success;
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static void force_onednn(kops_context *ctx) {
    ctx->engine = KOPS_ENGINE_ONEDNN;
}

static void forbid_onednn(kops_context *ctx) {
    ctx->engine = KOPS_ENGINE_OWN;
}

/* Checks the product while oneDNN claims `isa`, and tells whether it did any of the work. */
static bool runs_in_onednn(product p, dnnl_cpu_isa_t isa) {
    const int callers_threads = omp_get_max_threads();
    if (!p.configure) p.configure = force_onednn;
    products = 0;
    claimed_isa = isa;
    check_and_release(p);
    claimed_isa = 0;
    g_assert_cmpint(products_with_threads, ==, 0);
    g_assert_cmpint(omp_get_max_threads(), ==, callers_threads);
    return products > 0;
}

static product with_7_bit_b(product p) {
    for (int64_t i = 0; i < size_of(&p.x[B]); i++) set(&p.x[B], i, random_in(-64, 63));
    return p;
}

static const dtypes pairs[] = {{KOPS_I32, KOPS_U8, KOPS_I8}, {KOPS_I32, KOPS_I8, KOPS_I8}};
static const sizes modest = {20, 33, 50};
static const dnnl_cpu_isa_t vnni = dnnl_cpu_isa_avx512_core_vnni;

/* For an odd n, valgrind takes the last column of oneDNN 2.6's results for uninitialised. It does
 * so without kops too, and no contents of the stack, heap or registers change the values. */
HOST_TEST("/gemm/onednn/runs-8-bit-products-stored-by-rows-or-columns") {
    static const layout layouts[] = {DENSE, PADDED, TRANSPOSED};
    static const sizes all[] = {{20, 33, 50}, {1, 40, 9}, {40, 1, 9}, {5, 6, 1}, {3, 4, 9000}};
    EACH(dtypes, d, pairs) EACH(sizes, s, all) EACH(layout, of_a, layouts) {
        product p = with_7_bit_b(product_of(*d, *s, PICK(layouts), *of_a, PICK(layouts)));
        if (one_in(2)) add_random_terms(&p);
        g_assert_true(runs_in_onednn(p, vnni));
    }
}

LARGE_HOST_TEST("/gemm/onednn/shares-a-product-among-threads") {
    EACH(dtypes, d, pairs) {
        g_assert_true(
            runs_in_onednn(with_7_bit_b(dense_product(*d, (sizes){150, 170, 300})), vnni));
    }
}

static void multiply_on_threads(G_GNUC_UNUSED const void *data) {
    const sizes threaded = {100, 110, 200};
    product floating = dense_product((dtypes){KOPS_F32, KOPS_F32, KOPS_F32}, threaded);
    floating.math = KOPS_MATH_FAST;
    g_assert_true(runs_in_onednn(floating, vnni));
    g_assert_true(runs_in_onednn(with_7_bit_b(dense_product(pairs[0], threaded)), vnni));
}

HOST_TEST("/gemm/onednn/works-in-a-child-whose-parent-has-used-it") {
    multiply_on_threads(NULL);
    in_child(multiply_on_threads, NULL);
}

HOST_TEST("/gemm/onednn/is-exact-past-2-to-the-24-and-2-to-the-31") {
    const int64_t k = 140001;
    const product p = product_from(KOPS_I64, constant_array(KOPS_U8, SHAPE(2, k), DENSE, 255),
                                   constant_array(KOPS_I8, SHAPE(k, 2), DENSE, 63));
    g_assert_true(runs_in_onednn(p, vnni));
}

HOST_TEST("/gemm/onednn/is-never-used-where-it-would-saturate") {
    static const dnnl_cpu_isa_t without_vnni[] = {dnnl_cpu_isa_sse41, dnnl_cpu_isa_avx2,
                                                  dnnl_cpu_isa_avx512_core};
    EACH(dtypes, d, pairs) {
        EACH(dnnl_cpu_isa_t, isa, without_vnni) {
            g_assert_false(runs_in_onednn(dense_product(*d, modest), *isa));
        }
        /* On this machine as it is, either engine may run, and the result must be exact. */
        runs_in_onednn(dense_product(*d, modest), 0);
    }
}

HOST_TEST("/gemm/onednn/leaves-the-rest-to-the-own-kernels") {
    g_assert_false(runs_in_onednn(product_of(pairs[0], modest, DENSE, GAPPED, DENSE), vnni));
    g_assert_false(runs_in_onednn(product_of(pairs[0], modest, DENSE, DENSE, REVERSED), vnni));
    g_assert_false(runs_in_onednn(dense_product(pairs[0], (sizes){4, 5, 0}), vnni));
    product p = dense_product(pairs[0], modest);
    p.x[C] = kops_slice(p.x[C], 0, modest.m - 1, modest.m, -1);
    g_assert_false(runs_in_onednn(p, vnni));
    p = dense_product(pairs[0], modest);
    p.configure = forbid_onednn;
    g_assert_false(runs_in_onednn(p, dnnl_cpu_isa_avx512_core_amx));
}

static const dtypes f32 = {KOPS_F32, KOPS_F32, KOPS_F32}, bf16 = {KOPS_F32, KOPS_BF16, KOPS_BF16};

static product in_mode(kops_math math, product p) {
    p.math = math;
    return p;
}

HOST_TEST("/gemm/onednn/runs-f32-products-in-the-fast-and-bf16-modes-alone") {
    static const layout layouts[] = {DENSE, PADDED, TRANSPOSED};
    static const sizes all[] = {{20, 33, 50}, {1, 40, 9}, {40, 1, 9}, {5, 6, 1}, {3, 4, 9000}};
    for (kops_math math = KOPS_MATH_DEFAULT; math <= KOPS_MATH_BF16; math++)
        EACH(sizes, s, all) EACH(layout, of_a, layouts) {
            product p = product_of(f32, *s, PICK(layouts), *of_a, PICK(layouts));
            if (one_in(2)) add_random_terms(&p);
            g_assert_cmpint(runs_in_onednn(in_mode(math, p), dnnl_cpu_isa_avx2), ==,
                            math >= KOPS_MATH_FAST);
        }
}

HOST_TEST("/gemm/onednn/leaves-the-activation-to-the-epilogue") {
    product p = in_mode(KOPS_MATH_FAST, dense_product(f32, modest));
    randomize(&p.x[A], SMALL), randomize(&p.x[B], SMALL);
    p.activation = KOPS_OP_RELU;
    g_assert_true(runs_in_onednn(p, dnnl_cpu_isa_avx2));
}

/* Where oneDNN lacks bf16 it declines, and the own kernels get the rounded factors. */
HOST_TEST("/gemm/onednn/runs-bf16-products-where-it-has-the-instructions") {
    const dnnl_cpu_isa_t isa = dnnl_cpu_isa_avx512_core_bf16;
    const bool able = (__real_dnnl_get_effective_cpu_isa() & isa) == isa;
    const product all[] = {
        in_mode(KOPS_MATH_FAST, dense_product(bf16, modest)),
        in_mode(KOPS_MATH_BF16, product_of(f32, modest, DENSE, TRANSPOSED, PADDED))};
    EACH(product, p, all) {
        product forced = *p;
        forced.configure = force_onednn;
        products = 0;
        claimed_isa = isa;
        check_product(&forced);
        claimed_isa = 0;
        if (able) g_assert_cmpint(products, >, 0);
    }
}

/* Hands it panels that were laid out by plain loops, as AVX-512's microkernels have them. */
HOST_TEST("/gemm/onednn/reads-packed-panels-as-they-are") {
    enum { M = 5, N = 150, K = 64, WIDTH = KOPS_ONEDNN_PANEL_WIDTH };
    const dtypes both[] = {f32, bf16};
    EACH(dtypes, d, both) {
        const product p = dense_product(*d, (sizes){M, N, K});
        const int64_t group = 4 / dtype_bytes(d->b);
        const kops_tensor panels = constant_array(d->b, SHAPE(3, K, WIDTH), DENSE, 0);
        for (int64_t k = 0; k < K; k++)
            for (int64_t n = 0; n < N; n++)
                set(&panels,
                    (n / WIDTH * K + k - k % group) * WIDTH + n % WIDTH * group + k % group,
                    get(&p.x[B], k * N + n));
        const range *allowed = allowed_results(&p);
        const kops_gemm_part part = {kops_gemm_matrix_of(&p.x[C], 0),
                                     kops_gemm_matrix_of(&p.x[A], 0),
                                     {d->b, {.data = panels.data}},
                                     M,
                                     N,
                                     K,
                                     .in_panels = true};
        const bool done = kops_gemm_onednn(&part);
        g_assert_true(done || d->b == KOPS_BF16);
        for (int64_t i = 0; done && i < size_of(&p.x[C]); i++)
            g_assert_true(in_range(allowed[i], get(&p.x[C], i)));
    }
}

/* Asks without running, since this machine may lack AVX-512. */
static bool is_chosen(dtypes d, kops_math math, sizes s, dnnl_cpu_isa_t isa) {
    const product p = dense_product(d, s);
    const kops_gemm_request request = {.c = &p.x[C], .a = &p.x[A], .b = &p.x[B], .alpha = 1};
    kops_context ctx = *kops_default_context();
    ctx.isa = KOPS_ISA_AVX512;
    ctx.engine = KOPS_ENGINE_AUTO;
    ctx.math = math;
    kops_gemm_plan plan;
    SUCCEEDS(kops_plan_gemm(&(kops_call){.name = "test", .ctx = &ctx}, &plan, &request));
    claimed_isa = isa;
    const bool chosen = kops_gemm_onednn_dtype(&ctx, &plan) != 0;
    claimed_isa = 0;
    return chosen;
}

HOST_TEST("/gemm/onednn/is-chosen-unasked-only-for-large-products-on-amx") {
    const sizes large = {64, 64, 256};
    const dnnl_cpu_isa_t amx = dnnl_cpu_isa_avx512_core_amx;
    g_assert_true(is_chosen(pairs[0], KOPS_MATH_DEFAULT, large, amx));
    g_assert_false(is_chosen(pairs[0], KOPS_MATH_DEFAULT, large, vnni));
    g_assert_false(is_chosen(pairs[0], KOPS_MATH_DEFAULT, modest, amx));
    g_assert_true(is_chosen(bf16, KOPS_MATH_FAST, large, amx));
    g_assert_true(is_chosen(f32, KOPS_MATH_BF16, large, amx));
    g_assert_false(is_chosen(f32, KOPS_MATH_FAST, large, amx));
    g_assert_false(is_chosen(bf16, KOPS_MATH_DEFAULT, large, amx));
    g_assert_false(is_chosen(bf16, KOPS_MATH_FAST, large, dnnl_cpu_isa_avx512_core_bf16));
}

HOST_TEST("/gemm/onednn/failure-falls-back-to-the-own-kernels") {
    out_of_memory = true;
    EACH(dtypes, d, pairs) g_assert_false(runs_in_onednn(dense_product(*d, modest), vnni));
    g_assert_false(runs_in_onednn(in_mode(KOPS_MATH_FAST, dense_product(f32, modest)), vnni));
    out_of_memory = false;
}

#else

HOST_TEST("/gemm/onednn/is-in-this-build") {
    g_test_skip("built without oneDNN for x86");
}

#endif
