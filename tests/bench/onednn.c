/* oneDNN as a contestant, in version 2.6 or 3.x. Primitives, memory objects and weights are all
 * made ready beforehand. A product is entered in each of the ways that oneDNN offers. */
#include "peers.h"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <stdio.h>
#include <string.h>

typedef struct ready_step {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[5];
    int argument_count;
} ready_step;

static dnnl_engine_t engine;
static dnnl_stream_t stream;

static void must(dnnl_status_t status) {
    if (status != dnnl_success) bench_fail("oneDNN", dnnl_status2str(status));
}

#define RELEASER(kind)                         \
    static void release_##kind(void *object) { \
        must(dnnl_##kind##_destroy(object));   \
    }
RELEASER(memory)
RELEASER(primitive)
RELEASER(primitive_attr)
RELEASER(primitive_desc)

static void add_argument(ready_step *ready, int role, dnnl_memory_t memory) {
    bench_defer(release_memory, memory);
    ready->arguments[ready->argument_count++] = (dnnl_exec_arg_t){role, memory};
}

/* The two versions differ in how they describe memory, primitives and scales. */
#if DNNL_VERSION_MAJOR >= 3

typedef const_dnnl_memory_desc_t layout;
RELEASER(memory_desc)

static layout make_layout(const kops_tensor *x, dnnl_data_type_t type, bool any) {
    dnnl_memory_desc_t made;
    must(any ? dnnl_memory_desc_create_with_tag(&made, x->ndim, x->shape, type, dnnl_format_tag_any)
             : dnnl_memory_desc_create_with_strides(&made, x->ndim, x->shape, type, x->stride));
    bench_defer(release_memory_desc, made);
    return made;
}

static void scale_b(ready_step *ready, dnnl_primitive_attr_t attr, kops_tensor scale) {
    must(dnnl_primitive_attr_set_scales_mask(attr, DNNL_ARG_SRC_1, 0));
    dnnl_memory_t memory;
    must(dnnl_memory_create(&memory, make_layout(&scale, dnnl_f32, false), engine, scale.data));
    add_argument(ready, DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC_1, memory);
}

#define SOURCE_AND_RESULT(source, result) source, result
#define dnnl_softmax_v2_forward_primitive_desc_create dnnl_softmax_forward_primitive_desc_create
#define DESCRIBE(made, kind, attr, ...) \
    dnnl_##kind##_primitive_desc_create(made, engine, __VA_ARGS__, attr)

#else

typedef const dnnl_memory_desc_t *layout;

static layout make_layout(const kops_tensor *x, dnnl_data_type_t type, bool any) {
    dnnl_memory_desc_t *made = bench_alloc(sizeof *made);
    must(any ? dnnl_memory_desc_init_by_tag(made, x->ndim, x->shape, type, dnnl_format_tag_any)
             : dnnl_memory_desc_init_by_strides(made, x->ndim, x->shape, type, x->stride));
    return made;
}

static void scale_b(ready_step *ready, dnnl_primitive_attr_t attr, kops_tensor scale) {
    (void)ready;
    must(dnnl_primitive_attr_set_scales(attr, DNNL_ARG_SRC_1, 1, 0, scale.data));
}

static union {
    dnnl_batch_normalization_desc_t batch_normalization_forward;
    dnnl_binary_desc_t binary;
    dnnl_eltwise_desc_t eltwise_forward;
    dnnl_inner_product_desc_t inner_product_forward;
    dnnl_layer_normalization_desc_t layer_normalization_forward;
    dnnl_matmul_desc_t matmul;
    dnnl_reduction_desc_t reduction;
    dnnl_softmax_v2_desc_t softmax_v2_forward;
} operation;

#define SOURCE_AND_RESULT(source, result) source
#define DESCRIBE(made, kind, attr, ...)                           \
    (must(dnnl_##kind##_desc_init(&operation.kind, __VA_ARGS__)), \
     dnnl_primitive_desc_create(made, &operation, attr, engine, NULL))

#endif

typedef struct program {
    int count;
    ready_step steps[];
} program;

const char *onednn_version(void) {
    static char text[32];
    const dnnl_version_t *version = dnnl_version();
    snprintf(text, sizeof text, "%d.%d.%d", version->major, version->minor, version->patch);
    return text;
}

static dnnl_data_type_t type_of(const kops_tensor *x) {
    static const dnnl_data_type_t types[KOPS_F64 + 1] = {
        [KOPS_U8] = dnnl_u8,   [KOPS_I8] = dnnl_s8,     [KOPS_I32] = dnnl_s32,
        [KOPS_F16] = dnnl_f16, [KOPS_BF16] = dnnl_bf16, [KOPS_F32] = dnnl_f32};
    return types[x->dtype];
}

static layout layout_of(const kops_tensor *x) {
    return x->data ? make_layout(x, type_of(x), false) : NULL;
}

static void pass(ready_step *ready, int role, layout shape, void *data) {
    if (!data) return;
    dnnl_memory_t memory;
    must(dnnl_memory_create(&memory, shape, engine, data));
    add_argument(ready, role, memory);
}

static void create(ready_step *ready, dnnl_primitive_desc_t description) {
    bench_defer(release_primitive_desc, description);
    must(dnnl_primitive_create(&ready->primitive, description));
    bench_defer(release_primitive, ready->primitive);
}

static void execute(const ready_step *ready) {
    must(dnnl_primitive_execute(ready->primitive, stream, ready->argument_count, ready->arguments));
}

static void run_program(void *state) {
    const program *all = state;
    for (int i = 0; i < all->count; i++) execute(&all->steps[i]);
    must(dnnl_stream_wait(stream));
}

/* Passes a copy of b in the layout that the primitive likes best. */
static void pass_reordered(ready_step *ready, const_dnnl_primitive_desc_t description,
                           const kops_tensor *b) {
    layout given = layout_of(b);
    layout liked = dnnl_primitive_desc_query_md(description, dnnl_query_weights_md, 0);
    void *copy = bench_alloc((int64_t)dnnl_memory_desc_get_size(liked));
    ready_step reorder = {0};
    dnnl_primitive_desc_t made;
    must(dnnl_reorder_primitive_desc_create(&made, given, engine, liked, engine, NULL));
    create(&reorder, made);
    pass(&reorder, DNNL_ARG_SRC, given, b->data);
    pass(&reorder, DNNL_ARG_DST, liked, copy);
    execute(&reorder);
    must(dnnl_stream_wait(stream));
    pass(ready, DNNL_ARG_WEIGHTS, liked, copy);
}

static dnnl_alg_kind_t algorithm_of(int op) {
    switch (op) {
    case KOPS_OP_EXP: return dnnl_eltwise_exp;
    case KOPS_OP_LOG: return dnnl_eltwise_log;
    case KOPS_OP_TANH: return dnnl_eltwise_tanh;
    case KOPS_OP_GELU: return dnnl_eltwise_gelu_erf;
    case KOPS_OP_ABS: return dnnl_eltwise_abs;
    case KOPS_OP_SQRT: return dnnl_eltwise_sqrt;
    case KOPS_OP_SIGMOID: return dnnl_eltwise_logistic;
    case KOPS_OP_DIV: return dnnl_binary_div;
    case KOPS_OP_MAXIMUM: return dnnl_binary_max;
    case KOPS_MAX: return dnnl_reduction_max;
    case KOPS_NORM2: return dnnl_reduction_norm_lp_sum;
    default: return dnnl_alg_kind_undef;
    }
}

static dnnl_status_t describe(dnnl_primitive_desc_t *made, const bench_step *s,
                              const_dnnl_primitive_attr_t attr, bool inner_product) {
    layout out = layout_of(&s->out), a = layout_of(&s->a), bias = layout_of(&s->bias);
    layout b = s->kind == STEP_LINEAR ? make_layout(&s->b, type_of(&s->b), true) : layout_of(&s->b);
    const dnnl_prop_kind_t forward = dnnl_forward_inference;
    const dnnl_alg_kind_t algorithm = algorithm_of(s->op);
    const int axis = s->axes ? __builtin_ctz(s->axes) : 0;
    const bool alike = !memcmp(s->a.stride, s->out.stride, (size_t)s->a.ndim * sizeof *s->a.stride);
    if (s->op && !algorithm) return dnnl_unimplemented;
    switch (s->kind) {
    case STEP_COPY: return dnnl_reorder_primitive_desc_create(made, a, engine, out, engine, attr);
    case STEP_ADD: return DESCRIBE(made, binary, attr, dnnl_binary_add, a, b, out);
    case STEP_MUL: return DESCRIBE(made, binary, attr, dnnl_binary_mul, a, b, out);
    case STEP_BINARY: return DESCRIBE(made, binary, attr, algorithm, a, b, out);
    case STEP_SUM: return DESCRIBE(made, reduction, attr, dnnl_reduction_sum, a, out, 0, 0);
    case STEP_MEAN: return DESCRIBE(made, reduction, attr, dnnl_reduction_mean, a, out, 0, 0);
    case STEP_STATISTIC: return DESCRIBE(made, reduction, attr, algorithm, a, out, 2, 0);
    case STEP_FUNCTION:
        if (!alike || s->a.dtype < KOPS_F16) return dnnl_unimplemented;
        return DESCRIBE(made, eltwise_forward, attr, forward, algorithm, SOURCE_AND_RESULT(a, out),
                        0, 0);
    case STEP_SOFTMAX:
    case STEP_LOG_SOFTMAX:
        if (s->axes != 1u << axis) return dnnl_unimplemented;
        return DESCRIBE(made, softmax_v2_forward, attr, forward,
                        s->kind == STEP_SOFTMAX ? dnnl_softmax_accurate : dnnl_softmax_log, a, out,
                        axis);
    case STEP_LAYER_NORM:
        if (!alike || s->a.ndim < 2 || axis != s->a.ndim - 1) return dnnl_unimplemented;
        return DESCRIBE(made, layer_normalization_forward, attr, forward, SOURCE_AND_RESULT(a, out),
                        NULL, 0, 0);
    case STEP_BATCH_NORM:
        return DESCRIBE(made, batch_normalization_forward, attr, forward, SOURCE_AND_RESULT(a, out),
                        0, 0);
    case STEP_MATMUL:
    case STEP_LINEAR:
        return inner_product ? DESCRIBE(made, inner_product_forward, attr, forward, a, b, bias, out)
                             : DESCRIBE(made, matmul, attr, a, b, bias, out);
    default: return dnnl_unimplemented;
    }
}

static bool can_describe(const kops_tensor *x) {
    for (int axis = 0; axis < x->ndim; axis++)
        if (x->stride[axis] < 0) return false;
    return !x->data || type_of(x);
}

/* Returns false if oneDNN cannot take the step. */
static bool make_ready(ready_step *ready, bench_step s, bool inner_product) {
    if (!can_describe(&s.out) || !can_describe(&s.a) || !can_describe(&s.b)) return false;
    if (inner_product && s.kind == STEP_LINEAR) {
        s.b = kops_transpose(s.b, 0, 1);
        if (s.bias.data) s.bias = kops_select(s.bias, 0, 0);
    }
    dnnl_primitive_attr_t attr;
    must(dnnl_primitive_attr_create(&attr));
    bench_defer(release_primitive_attr, attr);
    must(dnnl_primitive_attr_set_fpmath_mode(attr, dnnl_fpmath_mode_strict));
    if (s.kind == STEP_ADD && s.alpha != 1)
        scale_b(ready, attr, bench_random(KOPS_F32, SHAPE(1), s.alpha, s.alpha));

    dnnl_primitive_desc_t description;
    const dnnl_status_t status = describe(&description, &s, attr, inner_product);
    if (status == dnnl_unimplemented) return false;
    must(status);
    create(ready, description);
    pass(ready, DNNL_ARG_DST, layout_of(&s.out), s.out.data);
    pass(ready, DNNL_ARG_SRC, layout_of(&s.a), s.a.data);
    pass(ready, DNNL_ARG_BIAS, layout_of(&s.bias), s.bias.data);
    if (s.kind == STEP_LINEAR)
        pass_reordered(ready, description, &s.b);
    else
        pass(ready, s.kind == STEP_MATMUL ? DNNL_ARG_WEIGHTS : DNNL_ARG_SRC_1, layout_of(&s.b),
             s.b.data);
    return true;
}

static void enter_program(bench_problem *p, const bench_step *steps, int count,
                          bool inner_product) {
    program *all = bench_alloc((int64_t)sizeof *all + count * (int64_t)sizeof *all->steps);
    all->count = count;
    for (int i = 0; i < count; i++)
        if (!make_ready(&all->steps[i], steps[i], inner_product)) return;
    bench_enter(p, ONEDNN, run_program, all);
}

static void run_gemm_call(void *state) {
    const bench_step *s = state;
    const int64_t m = s->a.shape[0], k = s->a.shape[1], n = s->b.shape[1];
    const char b_form = is_transposed(&s->b) ? 'T' : 'N';
    const char a_form = is_transposed(&s->a) ? 'T' : 'N';
    const int64_t lda = leading_dimension(&s->a), ldb = leading_dimension(&s->b);
    const void *a = s->a.data, *b = s->b.data;
    void *c = s->out.data;
    const int32_t offset = 0;
    if (s->a.dtype == KOPS_U8)
        must(dnnl_gemm_u8s8s32(a_form, b_form, 'F', m, n, k, 1, a, lda, 0, b, ldb, 0, 0, c, n,
                               &offset));
    else if (s->a.dtype == KOPS_I8)
        must(dnnl_gemm_s8s8s32(a_form, b_form, 'F', m, n, k, 1, a, lda, 0, b, ldb, 0, 0, c, n,
                               &offset));
    else
        must(dnnl_sgemm(a_form, b_form, m, n, k, 1, a, lda, b, ldb, 0, c, n));
}

void onednn_offer(bench_problem *p, const bench_step *steps, int count) {
    if (!engine) {
        must(dnnl_engine_create(&engine, dnnl_cpu, 0));
        must(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    }
    const bench_step *last = &steps[count - 1];
    enter_program(p, steps, count, false);
    if (steps->kind == STEP_LINEAR || last->kind == STEP_LINEAR)
        enter_program(p, steps, count, true);

    const bool is_product = last->kind == STEP_MATMUL || last->kind == STEP_LINEAR;
    if (is_product && count == 1 && !last->bias.data && leading_dimension(&last->a) &&
        leading_dimension(&last->b) && (last->b.dtype == KOPS_I8 || last->b.dtype == KOPS_F32)) {
        bench_step *kept = bench_alloc(sizeof *kept);
        *kept = *last;
        bench_enter(p, ONEDNN, run_gemm_call, kept);
    }
}
