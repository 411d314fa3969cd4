/* Each call of oneDNN's that a floating product makes fails in its turn. The one call of an 8-bit
 * product fails in tests/gemm/onednn_test.c. */
#include "tests/support/support.h"

#include "runtime/context.h"

#if KOPS_HAVE_ONEDNN && defined(__x86_64__)

#include <dnnl.h>

static int passing, objects;

static dnnl_status_t counted(dnnl_status_t status, int made) {
    if (status == dnnl_success) objects += made;
    return status;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define FALLIBLE(name, made, parameters, ...)                                              \
    __typeof__(name) __real_##name, __wrap_##name;                                         \
    dnnl_status_t __wrap_##name parameters {                                               \
        return passing-- ? counted(__real_##name(__VA_ARGS__), made) : dnnl_out_of_memory; \
    }
#define DESTRUCTOR(kind)                                                  \
    __typeof__(kind##_destroy) __real_##kind##_destroy;                   \
    dnnl_status_t __wrap_##kind##_destroy(kind##_t object) {              \
        return counted(__real_##kind##_destroy(object), object ? -1 : 0); \
    }

// clang-format off
#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t layout_t;
FALLIBLE(dnnl_memory_desc_create_with_strides, 1,
         (dnnl_memory_desc_t *out, int rank, const dnnl_dims_t extents, dnnl_data_type_t type,
          const dnnl_dims_t strides), out, rank, extents, type, strides)
FALLIBLE(dnnl_matmul_primitive_desc_create, 1,
         (dnnl_primitive_desc_t *out, dnnl_engine_t engine, layout_t a, layout_t b, layout_t bias,
          layout_t c, const_dnnl_primitive_attr_t how), out, engine, a, b, bias, c, how)
DESTRUCTOR(dnnl_memory_desc)
#else
typedef const dnnl_memory_desc_t *layout_t;
FALLIBLE(dnnl_memory_desc_init_by_strides, 0,
         (dnnl_memory_desc_t *out, int rank, const dnnl_dims_t extents, dnnl_data_type_t type,
          const dnnl_dims_t strides), out, rank, extents, type, strides)
FALLIBLE(dnnl_matmul_desc_init, 0,
         (dnnl_matmul_desc_t *out, layout_t a, layout_t b, layout_t bias, layout_t c),
         out, a, b, bias, c)
FALLIBLE(dnnl_primitive_desc_create, 1,
         (dnnl_primitive_desc_t *out, const_dnnl_op_desc_t what, const_dnnl_primitive_attr_t how,
          dnnl_engine_t engine, const_dnnl_primitive_desc_t hint), out, what, how, engine, hint)
#endif
FALLIBLE(dnnl_engine_create, 0, (dnnl_engine_t *out, dnnl_engine_kind_t kind, size_t index),
         out, kind, index) /* which is kept for good */
FALLIBLE(dnnl_memory_create, 1, (dnnl_memory_t *out, layout_t of, dnnl_engine_t engine, void *data),
         out, of, engine, data)
FALLIBLE(dnnl_primitive_attr_create, 1, (dnnl_primitive_attr_t *out), out)
FALLIBLE(dnnl_primitive_attr_set_fpmath_mode, 0,
         (dnnl_primitive_attr_t how, dnnl_fpmath_mode_t mode), how, mode)
FALLIBLE(dnnl_primitive_create, 1, (dnnl_primitive_t *out, const_dnnl_primitive_desc_t choice),
         out, choice)
FALLIBLE(dnnl_stream_create, 1, (dnnl_stream_t *out, dnnl_engine_t engine, unsigned flags),
         out, engine, flags)
FALLIBLE(dnnl_primitive_execute, 0,
         (const_dnnl_primitive_t what, dnnl_stream_t stream, int count,
          const dnnl_exec_arg_t *arguments), what, stream, count, arguments)
FALLIBLE(dnnl_stream_wait, 0, (dnnl_stream_t stream), stream)
DESTRUCTOR(dnnl_memory)
DESTRUCTOR(dnnl_primitive_attr)
DESTRUCTOR(dnnl_primitive_desc)
DESTRUCTOR(dnnl_primitive)
DESTRUCTOR(dnnl_stream)
// clang-format on
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static const char none_failed[] = "no call failed";

/* The last call to fail comes after oneDNN has written its sums, which must not spoil beta's term.
 */
static void multiply_first(const void *calls_that_pass) {
    enum { N = 100, K = 300 };
    const kops_tensor a = constant_array(KOPS_F32, SHAPE(N, K), DENSE, 2);
    const kops_tensor b = constant_array(KOPS_F32, SHAPE(K, N), DENSE, 3);
    kops_context *ctx = kops_default_context();
    ctx->engine = KOPS_ENGINE_ONEDNN, ctx->math = KOPS_MATH_FAST, ctx->threads = 1;
    passing = *(const int *)calls_that_pass;
    for (int beta = 0; beta < 2; beta++) {
        const kops_tensor c = constant_array(KOPS_F32, SHAPE(N, N), DENSE, 5);
        SUCCEEDS(kops_gemm(ctx, &c, &a, &b, 1, beta, NULL));
        for (int64_t i = 0; i < size_of(&c) && !g_test_failed(); i++)
            g_assert_true(get(&c, i) == 6 * K + 5 * beta);
        g_assert_cmpint(objects, ==, 0);
    }
    if (passing >= 0) puts(none_failed);
}

TEST("/runtime/first-use/any-failure-of-onednn-leaves-the-product-to-the-own-kernels") {
    int calls = 0;
    while (!has_words(in_child(multiply_first, &calls), none_failed) && !g_test_failed()) calls++;
    g_assert_cmpint(calls, >, 20);
}

#endif
