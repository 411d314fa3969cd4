/* Makes products, and hands them to the library. */
#include "tests/gemm/product.h"

product product_of(dtypes d, sizes s, layout of_c, layout of_a, layout of_b) {
    return (product){.x = {array(d.c, SHAPE(s.m, s.n), of_c),
                           random_array(d.a, SHAPE(s.m, s.k), of_a, ORDINARY),
                           random_array(d.b, SHAPE(s.k, s.n), of_b, ORDINARY)},
                     .alpha = 1};
}

product dense_product(dtypes d, sizes s) {
    return product_of(d, s, DENSE, DENSE, DENSE);
}

product product_from(kops_dtype c, kops_tensor a, kops_tensor b) {
    shape s = {MAX(MAX(a.ndim, b.ndim) - 2, 0), {0}};
    for (int axis = 0; axis < s.ndim; axis++) {
        const int in_a = axis + a.ndim - 2 - s.ndim, in_b = axis + b.ndim - 2 - s.ndim;
        const int64_t of_a = in_a < 0 ? 1 : a.shape[in_a], of_b = in_b < 0 ? 1 : b.shape[in_b];
        s.extent[axis] = of_a == 1 ? of_b : of_a;
    }
    if (a.ndim > 1) s.extent[s.ndim++] = a.shape[a.ndim - 2];
    if (b.ndim > 1) s.extent[s.ndim++] = b.shape[b.ndim - 1];
    return (product){.x = {array(c, s, DENSE), a, b}, .alpha = 1};
}

/* Broadcasts to c, and is constant along one of its axes unless that is -1. */
static kops_tensor random_option(const product *p, kops_dtype dtype, int constant_axis) {
    shape s = shape_of(&p->x[C]);
    if (constant_axis >= 0) s.extent[constant_axis] = 1;
    return random_array(dtype, random_part_of(s), random_layout(),
                        is_floating(dtype) ? ORDINARY : SMALL);
}

void add_random_terms(product *p) {
    static const double factors[] = {1, -1, 3, 0.5, -1.7};
    const kops_dtype dtype = p->x[C].dtype;
    const int last = p->x[C].ndim - 1, kinds = is_floating(dtype) ? COUNT(factors) : 3;
    const int cols = p->x[B].ndim > 1 ? last : -1;
    const int rows = p->x[A].ndim > 1 ? last - (cols >= 0) : -1;
    p->alpha = one_in(2) ? 1 : factors[random_in(0, kinds - 1)];
    p->beta = one_in(2) ? 0 : factors[random_in(0, kinds - 1)];
    if (p->beta != 0) randomize(&p->x[C], ORDINARY);
    if (one_in(2)) p->x[BIAS] = random_option(p, dtype, -1);
    if (one_in(3)) p->x[A_SCALE] = random_option(p, dtype, cols);
    if (one_in(3)) p->x[B_SCALE] = random_option(p, dtype, rows);
    if (one_in(3) && !is_floating(p->x[A].dtype)) p->x[A_ZERO] = random_option(p, KOPS_I32, cols);
}

void keep_from_small_kernels(product *p) {
    const kops_tensor *c = &p->x[C];
    const int64_t n = c->shape[1], k = p->x[B].shape[0];
    if ((c->dtype >= KOPS_F32 || k * n <= 1024) && !p->packed_as && !p->x[BIAS].dtype)
        p->x[BIAS] = random_array(c->dtype, SHAPE(n), DENSE, SMALL);
}

void lose_extensions(kops_context *ctx) {
    ctx->features = 0;
}

static const kops_tensor *option(const product *p, int which) {
    return p->x[which].dtype ? &p->x[which] : NULL;
}

kops_status multiply(kops_context *ctx, const product *p) {
    const kops_tensor *x = p->x;
    const kops_gemm_options options = {.a_zero = option(p, A_ZERO),
                                       .a_scale = option(p, A_SCALE),
                                       .b_scale = option(p, B_SCALE),
                                       .bias = option(p, BIAS),
                                       .activation = p->activation};
    const bool plain = !options.a_zero && !options.a_scale && !options.b_scale && !options.bias &&
                       !options.activation;
    if (!p->packed_as)
        return kops_gemm(ctx, &x[C], &x[A], &x[B], p->alpha, p->beta, plain ? NULL : &options);

    kops_context packer = *(ctx ? ctx : kops_default_context());
    if (p->before_packing) p->before_packing(&packer);
    kops_packed *packed = NULL;
    kops_status status = kops_pack(&packer, &packed, &x[B], p->packed_as);
    if (status == KOPS_OK)
        status = kops_gemm_packed(ctx, &x[C], &x[A], packed, p->alpha, p->beta, &options);
    kops_packed_destroy(packed);
    return status;
}

typedef struct trial {
    const product *product;
    kops_engine engine;
} trial;

static kops_status call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    const trial *t = c->data;
    product p = *t->product;
    if (on_gpu()) ctx->engine = t->engine;
    for (int i = 0; i < OPERANDS; i++)
        if (p.x[i].dtype) p.x[i] = *placed++;
    return multiply(ctx, &p);
}

void check_with_engine(const product *p, kops_engine on_a_gpu) {
    static const char *const names[] = {"c", "a", "b", "bias", "a_scale", "b_scale", "a_zero"};
    if (g_test_failed()) return;
    kops_tensor operands[OPERANDS];
    test_case c = {.label = text("alpha %g, beta %g, activation %d, packed as %s, operands",
                                 p->alpha, p->beta, p->activation,
                                 p->packed_as ? dtype_name(p->packed_as) : "nothing"),
                   .operands = operands,
                   .outputs = 1,
                   .call = call,
                   .expected = allowed_results(p),
                   .data = &(trial){p, on_a_gpu},
                   .math = p->math,
                   .configure = p->configure,
                   .best_path_only = p->best_path_only};
    for (int i = 0; i < OPERANDS; i++) {
        if (!p->x[i].dtype) continue;
        operands[c.count++] = p->x[i];
        c.label = text("%s %s", c.label, names[i]);
    }
    if (on_gpu()) c.label = text("engine %d, %s", on_a_gpu, c.label);
    run_case(&c);
}

void check_product(const product *p) {
    check_with_engine(p, KOPS_ENGINE_OWN);
    if (on_gpu()) check_with_engine(p, KOPS_ENGINE_CUBLAS);
}

void check_and_release(product p) {
    check_product(&p);
    release_all();
}

static void multiply_aloud(const void *data) {
    const product *p = data;
    kops_context ctx = *kops_default_context();
    ctx.math = p->math;
    ctx.verbose = true;
    if (p->configure) p->configure(&ctx);
    SUCCEEDS(multiply(&ctx, p));
}

void check_route(const product *p, const char *words) {
    const char *log = in_child(multiply_aloud, p);
    if (!g_test_failed() && !has_words(log, words)) fail("\"%s\" is not in: %s", words, log);
}

void check_every_tile(product model, dtypes d, int64_t tile_cols) {
    enum { MOST_ROWS = 6, PANELS_FOR_ONE_ROW = 4 };
    for (int64_t m = 1; m <= MOST_ROWS + 1; m++)
        for (int64_t quarters = 1; quarters <= 4; quarters++) {
            const int64_t panels = m <= 2 ? PANELS_FOR_ONE_ROW : 1;
            const int64_t short_by = one_in(3) ? 0 : random_in(0, tile_cols / 4 - 1);
            const sizes s = {m, panels * tile_cols + quarters * tile_cols / 4 - short_by,
                             random_in(1, 21)};
            product p = model;
            memcpy(p.x, product_of(d, s, PADDED, DENSE, one_in(2) ? DENSE : TRANSPOSED).x,
                   sizeof p.x);
            p.alpha = 1;
            if (one_in(2)) p.x[BIAS] = random_array(d.c, SHAPE(s.n), DENSE, SMALL);
            if (is_floating(d.c) && one_in(3)) p.alpha = -1.5;
            if (is_floating(d.c) && one_in(3)) p.beta = 0.5, randomize(&p.x[C], ORDINARY);
            keep_from_small_kernels(&p);
            check_and_release(p);
        }
}
