/* Random matrix products. */
#include "tests/elementwise/meanings.h"
#include "tests/fuzz/cases.h"
#include "tests/fuzz/operands.h"
#include "tests/gemm/product.h"

/* The oracle's innermost loop is far faster than its others, so m n k may pass draw_size. */
static sizes draw_sizes(int64_t batch) {
    const int64_t size = draw_size() / batch + 1;
    for (;;) {
        int64_t e[3];
        for (int i = 0; i < 3; i++)
            e[i] = random_shape(1, one_in(2) ? MIN(size, 40) : size).extent[0];
        if (one_in(40)) e[random_in(0, 2)] = 0;
        if (e[0] * e[1] + e[0] * e[2] + e[1] * e[2] <= 6 * size) return (sizes){e[0], e[1], e[2]};
    }
}

static shape matrices(shape batch, int64_t rows, int64_t cols) {
    batch.extent[batch.ndim++] = rows;
    batch.extent[batch.ndim++] = cols;
    return batch;
}

static dtypes draw_dtypes(style st) {
    dtypes d = {.c = dtype_in(st)};
    d.a = dtype_in(st), d.b = dtype_in(st);
    if (one_in(4)) {
        d.a = one_in(2) ? KOPS_U8 : KOPS_I8, d.b = one_in(4) ? KOPS_U8 : KOPS_I8;
        d.c = one_in(2) ? KOPS_I32 : one_in(2) ? KOPS_F32 : d.c;
    } else if (one_in(8)) {
        d.a = d.b = draw_floating(), d.c = KOPS_F32;
    }
    return d;
}

/* The bound allows for no overflow or underflow on the way. */
static void confine_factor(const kops_tensor *x) {
    confine(x, 0x1p-40, 0x1p40);
}

static void pack_for_the_portable_path(kops_context *ctx) {
    SUCCEEDS(kops_set_isa(ctx, "portable"));
}

static void draw_packing(product *p) {
    const kops_dtype own = p->x[B].dtype;
    p->packed_as = one_in(2) ? own : is_floating(own) ? draw_floating() : random_dtype();
    if (one_in(4)) p->before_packing = one_in(2) ? lose_extensions : pack_for_the_portable_path;
}

/* Where the order of a sum is not fixed, its terms have to be such that no order rounds. */
static void draw_activation(product *p) {
    const kops_op op = PICK(meanings).op;
    if (inputs_of(op) != 1 || is_bitwise(op)) return;
    p->activation = op;
    if (p->math != KOPS_MATH_REPRODUCIBLE) {
        p->alpha = rint(p->alpha), p->beta = rint(p->beta);
        p->x[A_SCALE].dtype = p->x[B_SCALE].dtype = 0;
        for (int i = 0; i < OPERANDS; i++)
            if (p->x[i].dtype) randomize(&p->x[i], SMALL);
    }
}

void draw_product(kops_math math) {
    const style st = draw_style();
    const dtypes d = draw_dtypes(st);
    const shape batch = one_in(4) ? random_shape(3, one_in(4) ? 40 : 6) : RANK_0;
    const sizes s = draw_sizes(elements_in(batch));
    const shape of_a = one_in(12) ? SHAPE(s.k) : matrices(draw_part_of(batch), s.m, s.k);
    const shape of_b = one_in(12) ? SHAPE(s.k) : matrices(draw_part_of(batch), s.k, s.n);
    const kops_tensor a = draw_input(st, d.a, of_a), b = draw_input(st, d.b, of_b);
    confine_factor(&a), confine_factor(&b);
    product p = product_from(d.c, a, b);
    p.x[C] = draw_output(st, d.c, shape_of(&p.x[C]));
    p.math = math;
    if (one_in(2)) add_random_terms(&p);
    if (b.ndim == 2 && one_in(4)) draw_packing(&p);
    if (one_in(4)) draw_activation(&p);
    /* Where c is read, another dtype's bits would be values that are not confined. */
    kops_tensor *shared = &p.x[random_in(A, BIAS)];
    if (p.beta == 0 || shared->dtype == d.c) maybe_overlap(&p.x[C], shared, 1);
    check_product(&p);
}

/* ---- The BLAS calls -------------------------------------------------------------------------- */

typedef struct blas_call {
    product p;
    bool by_rows[3];
} blas_call;

static kops_status call_blas(G_GNUC_UNUSED kops_context *ctx, const kops_tensor *x,
                             const test_case *c) {
    const blas_call *b = c->data;
    int trans[3], ld[3];
    for (int i = C; i <= B; i++) {
        trans[i] = b->by_rows[i] == b->by_rows[C] ? KOPS_NO_TRANS : KOPS_TRANS;
        ld[i] = (int)x[i].stride[!b->by_rows[i]];
    }
    const int order = b->by_rows[C] ? KOPS_ROW_MAJOR : KOPS_COL_MAJOR;
    const int m = (int)x[C].shape[0], n = (int)x[C].shape[1], k = (int)x[A].shape[1];
    if (x->dtype == KOPS_F32)
        return kops_sgemm(order, trans[A], trans[B], m, n, k, (float)b->p.alpha, x[A].data, ld[A],
                          x[B].data, ld[B], (float)b->p.beta, x[C].data, ld[C]);
    return kops_dgemm(order, trans[A], trans[B], m, n, k, b->p.alpha, x[A].data, ld[A], x[B].data,
                      ld[B], b->p.beta, x[C].data, ld[C]);
}

/* These calls use the default context, so the settings of cases pass them by. */
void draw_blas(G_GNUC_UNUSED kops_math math) {
    static const double factors[] = {1, 1, -1, 0.5, 3};
    const kops_dtype dtype = one_in(2) ? KOPS_F32 : KOPS_F64;
    const sizes s = draw_sizes(1);
    const shape shapes[] = {SHAPE(s.m, s.n), SHAPE(s.m, s.k), SHAPE(s.k, s.n)};
    blas_call b = {.p.alpha = PICK(factors)};
    b.p.beta = one_in(2) ? 0 : PICK(factors);
    for (int i = C; i <= B; i++) {
        const bool by_rows = b.by_rows[i] = one_in(2);
        const int64_t lines = shapes[i].extent[!by_rows], length = shapes[i].extent[by_rows];
        const int64_t ld = MAX(length, 1) + (one_in(2) ? 0 : random_in(1, 9));
        const kops_tensor all = draw_input((style){.layout = DENSE}, dtype, SHAPE(lines, ld));
        const kops_tensor x = kops_slice(all, 1, ld - MAX(length, 1), length, 1);
        b.p.x[i] = by_rows ? x : kops_transpose(x, 0, 1);
        confine_factor(&x);
    }
    run_case(&(test_case){.label = text("BLAS call with alpha %g and beta %g", b.p.alpha, b.p.beta),
                          .operands = b.p.x,
                          .count = 3,
                          .outputs = 1,
                          .call = call_blas,
                          .expected = allowed_results(&b.p),
                          .data = &b,
                          .best_path_only = true});
}
