/* Draws the errands' operands, and makes their calls. */
#include "tests/runtime/errands.h"

/* ---- Operands -------------------------------------------------------------------------------- */

/* Some errands are long dense rows and scalars, which have ways of their own. */
static bool plain;

static kops_dtype some_real(void) {
    static const kops_dtype dtypes[] = {KOPS_F32, KOPS_F32, KOPS_F64, KOPS_F16, KOPS_BF16};
    return PICK(dtypes);
}

static layout some_layout(void) {
    return plain || one_in(2) ? DENSE : random_output_layout();
}

/* A prime number of values, over and over, which is far quicker than drawing each. */
static kops_tensor input(kops_dtype dtype, shape s) {
    const kops_tensor x = array(dtype, s, some_layout());
    const kops_tensor values = random_array(dtype, SHAPE(251), DENSE, ORDINARY);
    const size_t period = (size_t)(size_of(&values) * dtype_bytes(dtype));
    if (is_floating(dtype) && one_in(8)) /* squares overflow, so they are summed again, scaled */
        for (int i = 0; i < 9; i++) set(&values, i, most_of(dtype) / (2 + i));
    const block *b = block_at(x.data);
    for (size_t at = 0; at < b->size; at += period)
        memcpy(b->memory + at, values.data, MIN(period, b->size - at));
    return x;
}

/* Now and then it lies, backwards, over the first input. */
static kops_tensor output(const errand *e, shape s) {
    const kops_tensor *x = e->in;
    if (e->out->dtype || !size_of(x) || elements_in(s) > size_of(x) || !one_in(4))
        return array(one_in(4) ? some_real() : x->dtype, s, some_layout());
    const block *b = block_at(x->data);
    kops_tensor out =
        kops_row_major(b->memory + b->size - dtype_bytes(x->dtype), x->dtype, s.ndim, s.extent);
    for (int axis = 0; axis < s.ndim; axis++) out.stride[axis] *= -1;
    return out;
}

static shape reduced_shape(const errand *e) {
    shape s = shape_of(e->in);
    for (int axis = 0; axis < s.ndim; axis++)
        if (e->axes >> axis & 1) s.extent[axis] = 1;
    return s;
}

static const kops_tensor *present(const kops_tensor *x) {
    return x->dtype ? x : NULL;
}

static void draw_map(errand *e) {
    e->in[1] = input(e->in->dtype, shape_of(e->in));
    for (int i = 2; i < 4; i++)
        e->in[i] = input(some_real(), plain ? RANK_0 : random_part_of(shape_of(e->in)));
    e->out[0] = output(e, shape_of(e->in));
}

static void draw_map_with_sum(errand *e) {
    draw_map(e);
    if (!one_in(4)) e->out[1] = output(e, shape_of(e->in));
}

static void draw_take(errand *e) {
    shape s = shape_of(e->in);
    const int axis = e->choice % 3;
    e->in[1] =
        array(one_in(2) ? KOPS_I64 : KOPS_I16, SHAPE(MIN(s.extent[axis], 5000)), some_layout());
    for (int64_t i = 0; i < e->in[1].shape[0]; i++)
        set(e->in + 1, i, random_in(0, e->in[1].shape[0] - 1));
    s.extent[axis] = e->in[1].shape[0];
    e->out[0] = output(e, s);
}

static void draw_reduction(errand *e) {
    e->in[1] = input(e->in->dtype, shape_of(e->in));
    for (int i = 2; i < 4; i++) e->in[i] = input(e->in->dtype, RANK_0);
    e->out[0] = output(e, reduced_shape(e));
}

static void draw_two_reductions(errand *e) {
    for (int i = 0; i < 2; i++) e->out[i] = output(e, reduced_shape(e));
}

static void draw_moments(errand *e) {
    if (one_in(6)) e->in->shape[__builtin_ctzll(e->axes)] = 0;
    draw_two_reductions(e);
}

/* Each result has a total of 1,280 bytes, so they are kept few. */
static void draw_few_results(errand *e) {
    for (int axis = 0; elements_in(reduced_shape(e)) > 600; axis++) e->axes |= KOPS_AXIS(axis);
    e->in[1] = input(some_real(), shape_of(e->in));
}

static void draw_totals(errand *e) {
    draw_few_results(e);
    e->out[0] = array(KOPS_I64, SHAPE(elements_in(reduced_shape(e)), KOPS_EXACT_WORDS), DENSE);
    memset(e->out->data, 0, (size_t)size_of(e->out) * sizeof(int64_t));
}

static void draw_global(errand *e) {
    draw_few_results(e);
    draw_two_reductions(e);
    for (int i = 2; i < 4; i++) e->out[i] = array(KOPS_I64, reduced_shape(e), some_layout());
}

static void draw_batch(errand *e) {
    e->axes |= KOPS_AXIS(0); /* along which the samples differ */
    e->out[0] = output(e, shape_of(e->in));
    e->in[1] = input(some_real(), reduced_shape(e));
    for (int i = 1; i < 3; i++) e->out[i] = output(e, reduced_shape(e));
}

static void draw_groups(errand *e) {
    shape s = shape_of(e->in);
    if (one_in(4)) /* the highest rank, which leaves no axis for the groups */
        for (s.extent[0] = MIN(s.extent[0], 9); s.ndim < KOPS_MAX_DIMS;) s.extent[s.ndim++] = 1;
    e->in[0] = input(e->in->dtype, s);
    for (int i = 1; i < 3; i++) e->in[i] = input(some_real(), SHAPE(s.extent[1]));
    e->out[0] = output(e, s);
}

/* The first input is a batch of a. Then come b, the bias, the scales and the zero point. */
static void draw_product(errand *e) {
    static const int64_t widths[] = {1, 4, 19, 70};
    const int64_t batches = e->in->shape[0], m = e->in->shape[1], k = e->in->shape[2];
    const int64_t wanted = PICK(widths), n = MIN(wanted, 4 * MIN(k, batches * m));
    const bool bytes = one_in(3);
    if (bytes) e->in[0] = input(KOPS_U8, shape_of(e->in));
    e->in[1] = input(bytes && !one_in(4)  ? KOPS_I8
                     : one_in(4) || bytes ? some_real()
                                          : e->in->dtype,
                     SHAPE(k, n));
    if (one_in(2)) e->in[2] = input(some_real(), SHAPE(n));
    if (one_in(4)) e->in[3] = input(some_real(), SHAPE(m, 1));
    if (one_in(4)) e->in[4] = input(some_real(), SHAPE(n));
    if (bytes && one_in(2)) e->in[5] = input(KOPS_U8, SHAPE(m, 1));
    e->out[0] = bytes ? input(KOPS_F32, SHAPE(batches, m, n)) : output(e, SHAPE(batches, m, n));
}

/* ---- Calls ----------------------------------------------------------------------------------- */

#define CALL(name) static kops_status name(kops_context *ctx, const errand *e)

CALL(copy) {
    return kops_copy(ctx, e->out, e->in);
}

CALL(take) {
    return kops_take(ctx, e->out, e->in, e->in + 1, e->choice % 3);
}

CALL(add) {
    return kops_add(ctx, e->out, e->in, e->in + 1 + e->choice % 2, 0.3);
}

CALL(unary) {
    return kops_unary(ctx, (kops_op)(KOPS_OP_EXP + e->choice % 12), e->out, e->in);
}

CALL(binary) {
    return kops_binary(ctx, (kops_op)(KOPS_OP_DIV + e->choice % 4), e->out, e->in, e->in + 2);
}

CALL(ternary) {
    return kops_ternary(ctx, KOPS_OP_LERP, e->out, e->in, e->in + 1, e->in + 2);
}

static kops_reduction reduction_of(const errand *e) {
    static const kops_reduction all[] = {KOPS_SUM,    KOPS_PROD,      KOPS_MAX,
                                         KOPS_NORM2,  KOPS_LOGSUMEXP, KOPS_NANMEAN,
                                         KOPS_NANMIN, KOPS_ALL,       KOPS_COUNT_NONZERO};
    const bool ordered = e->math == KOPS_MATH_REPRODUCIBLE && e->choice % 2; /* its own driver */
    return ordered ? KOPS_PROD : all[e->choice % COUNT(all)];
}

/* The last term needs only scalars, if c and d are such, and is then worked out first. */
static kops_status run_formula(kops_context *ctx, const errand *e, bool reduces) {
    kops_expr *expr = NULL;
    kops_status status = kops_expr_create(&expr, "a, b, c, d", "tanh(a) * b + abs(b) ** (c * d)");
    if (status) return status;
    status = reduces ? kops_expr_reduce(ctx, reduction_of(e), expr, e->out, e->in, 4, e->axes)
                     : kops_expr_eval(ctx, expr, e->out, e->in, 4);
    kops_expr_destroy(expr);
    return status;
}

CALL(expr_eval) {
    return run_formula(ctx, e, false);
}

CALL(expr_reduce) {
    return run_formula(ctx, e, true);
}

CALL(reduce) {
    return kops_reduce(ctx, reduction_of(e), e->out, e->in, e->axes);
}

CALL(dot) {
    return kops_dot(ctx, e->out, e->in, e->in + 1, e->axes);
}

CALL(minmax) {
    return kops_minmax(ctx, e->out, e->out + 1, e->in, e->axes);
}

CALL(moments) {
    return (e->choice % 2 ? kops_moments : kops_nan_moments)(ctx, e->out, e->out + 1, e->in,
                                                             e->axes, 1);
}

CALL(scan) {
    static const kops_reduction all[] = {KOPS_SUM, KOPS_SUM, KOPS_PROD, KOPS_MAX, KOPS_LOGSUMEXP};
    return kops_scan(ctx, all[e->choice % COUNT(all)], e->out, e->in, __builtin_ctzll(e->axes));
}

CALL(exact_add) {
    const int64_t count = e->out->shape[0];
    if (e->choice % 2) return kops_exact_add(ctx, e->out->data, count, e->in, e->axes);
    return kops_exact_add_dot(ctx, e->out->data, count, e->in, e->in + 1, e->axes);
}

static int merge_alone(G_GNUC_UNUSED void *link, G_GNUC_UNUSED kops_merge how,
                       G_GNUC_UNUSED int64_t *words, G_GNUC_UNUSED int count) {
    return 0;
}

static const kops_team alone = {.merge = merge_alone};

CALL(global_sum) {
    const int64_t count = size_of(e->out);
    if (e->choice % 2) return kops_global_sum(ctx, e->out, e->in, e->axes, count, &alone);
    return kops_global_dot(ctx, e->out, e->in, e->in + 1, e->axes, count, &alone);
}

CALL(global_moments) {
    return kops_global_moments(ctx, e->out, e->out + 1, e->in, e->axes, 1, size_of(e->out), &alone);
}

CALL(global_extrema) {
    const kops_extrema out = {e->out, e->out + 2, e->out + 1, e->out + 3};
    return kops_global_extrema(ctx, &out, e->in, e->axes, (int64_t[3]){0}, e->in->shape,
                               size_of(e->out), &alone);
}

enum { MOST_SAMPLES = 5 };

/* Cuts axis 0 into ever longer samples, of which some may be empty. */
static kops_batch batch_of(const kops_tensor *x, int64_t count, kops_tensor *samples) {
    for (int64_t i = 0, first = 0; i < count; first += samples[i++].shape[0]) {
        const int64_t end = x->shape[0] * (i + 1) * (i + 1) / (count * count);
        samples[i] = *x, samples[i].shape[0] = end - first;
        samples[i].data = (char *)x->data + first * x->stride[0] * dtype_bytes(x->dtype);
    }
    return (kops_batch){samples, count};
}

CALL(normalize) {
    kops_tensor out[MOST_SAMPLES], in[MOST_SAMPLES];
    const int count = 1 + e->choice % MOST_SAMPLES;
    const kops_normalize_options options = {.mean = {e->in + 1, e->choice % 3 == 0},
                                            .pool = e->choice % 2};
    return kops_normalize(ctx, batch_of(e->out, count, out), batch_of(e->in, count, in), e->axes, 2,
                          1, &options);
}

CALL(normalize_and_save) {
    kops_tensor out[MOST_SAMPLES], in[MOST_SAMPLES];
    const int count = 1 + e->choice % MOST_SAMPLES;
    return kops_normalize_and_save(ctx, batch_of(e->out, count, out), (kops_batch){e->out + 1, 1},
                                   (kops_batch){e->out + 2, 1}, batch_of(e->in, count, in), e->axes,
                                   1, 0, &(kops_normalize_options){.pool = count > 1});
}

CALL(layer_norm) {
    if (e->choice % 2) return kops_rms_norm(ctx, e->out, e->in, e->axes, e->in + 2, 1e-5);
    return kops_layer_norm(ctx, e->out, e->in, e->axes, e->in + 2, e->in + 3, 1e-5);
}

CALL(add_layer_norm) {
    const kops_tensor *sum = present(e->out + 1), *in = e->in;
    if (e->choice % 2)
        return kops_add_rms_norm(ctx, e->out, sum, in, in + 1, e->axes, in + 2, 1e-5);
    return kops_add_layer_norm(ctx, e->out, sum, in, in + 1, e->axes, in + 2, in + 3, 1e-5);
}

CALL(group_norm) {
    const int64_t groups = e->in->shape[1] % 4 ? 1 : 4;
    return kops_group_norm(ctx, e->out, e->in, groups, e->in + 1, e->in + 2, 1e-5);
}

CALL(softmax) {
    return (e->choice % 2 ? kops_softmax : kops_log_softmax)(ctx, e->out, e->in, e->axes);
}

CALL(masked_softmax) {
    return kops_masked_softmax(ctx, e->out, e->in, e->axes, 0.3, e->in + 2);
}

static kops_gemm_options options_of(const errand *e) {
    return (kops_gemm_options){.bias = present(e->in + 2),
                               .a_scale = present(e->in + 3),
                               .b_scale = present(e->in + 4),
                               .a_zero = present(e->in + 5),
                               .activation = e->choice % 3 ? KOPS_OP_NONE : KOPS_OP_GELU};
}

CALL(gemm) {
    const kops_gemm_options options = options_of(e);
    return kops_gemm(ctx, e->out, e->in, e->in + 1, 1, e->choice % 2, &options);
}

/* Weights that were packed for another code path have to be unpacked. */
CALL(gemm_packed) {
    const kops_gemm_options options = options_of(e);
    const char *path = kops_get_isa(ctx);
    kops_packed *b = NULL;
    if (e->choice % 2) kops_set_isa(ctx, "portable");
    kops_status status = kops_pack(ctx, &b, e->in + 1, e->in[1].dtype);
    kops_set_isa(ctx, path);
    if (!status) status = kops_gemm_packed(ctx, e->out, e->in, b, 1, 0, &options);
    kops_packed_destroy(b);
    return status;
}

#define KIND(call, draw) \
    { #call, draw, call }
const errand_kind errand_kinds[] = {
    KIND(copy, draw_map),
    KIND(take, draw_take),
    KIND(add, draw_map),
    KIND(unary, draw_map),
    KIND(binary, draw_map),
    KIND(ternary, draw_map),
    KIND(expr_eval, draw_map),
    KIND(reduce, draw_reduction),
    KIND(dot, draw_reduction),
    KIND(expr_reduce, draw_reduction),
    KIND(minmax, draw_two_reductions),
    KIND(moments, draw_moments),
    KIND(scan, draw_map),
    KIND(exact_add, draw_totals),
    KIND(global_sum, draw_global),
    KIND(global_moments, draw_global),
    KIND(global_extrema, draw_global),
    KIND(normalize, draw_batch),
    KIND(normalize_and_save, draw_batch),
    KIND(layer_norm, draw_map),
    KIND(add_layer_norm, draw_map_with_sum),
    KIND(group_norm, draw_groups),
    KIND(softmax, draw_map),
    KIND(masked_softmax, draw_map),
    KIND(gemm, draw_product),
    KIND(gemm_packed, draw_product),
};

errand draw_errand(const errand_kind *kind, int64_t elements) {
    static const int64_t extents[] = {1, 1, 3, 16, 37, 260};
    shape s = {.ndim = 3};
    plain = one_in(3);
    const int64_t longest = plain ? 2 : random_in(0, 2);
    for (int i = 1; i < 3; elements /= s.extent[(longest + i++) % 3]) {
        const int64_t wanted = plain ? random_in(1, 2) : PICK(extents);
        s.extent[(longest + i) % 3] = MIN(wanted, elements);
    }
    s.extent[longest] = elements;
    errand e = {.kind = kind, .math = one_in(3) ? KOPS_MATH_REPRODUCIBLE : KOPS_MATH_DEFAULT};
    e.axes = KOPS_NO_AXES | (kops_axes)(plain ? 4 : random_in(1, 7));
    e.choice = (int)random_in(0, 1 << 20);
    e.in[0] = input(some_real(), s);
    kind->draw(&e);
    return e;
}
