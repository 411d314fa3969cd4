/* The formula and the error bound of kops_gemm, as plain loops. */
#include "tests/elementwise/functions.h"
#include "tests/gemm/product.h"

/* A batch of matrices, dense, with the axis of k last. */
typedef struct factor {
    shape batch;
    int64_t lines;
    real *value;
    real *blur; /* how far the math mode lets each value move, or NULL */
} factor;

typedef struct reference {
    const product *p;
    kops_dtype compute;
    shape c;
    int64_t k;
    factor a, b;
} reference;

static factor read_factor(const reference *r, int which) {
    const product *p = r->p;
    kops_tensor x = p->x[which];
    if (which == B && x.ndim > 1) x = kops_transpose(x, -1, -2);
    const kops_dtype dtype = which == B && p->packed_as ? p->packed_as : x.dtype;
    const int64_t count = size_of(&x);
    factor f = {shape_of(&x), x.ndim > 1 ? x.shape[x.ndim - 2] : 1, temporary(count, sizeof(real)),
                NULL};
    f.batch.ndim = MAX(x.ndim - 2, 0);
    if (p->math == KOPS_MATH_BF16) f.blur = temporary(count, sizeof(real));
    for (int64_t i = 0; i < count; i++) {
        real value = get(&x, i);
        if (dtype != x.dtype)
            value = is_floating(x.dtype) ? rounded(dtype, value) : wrapped(dtype, (int64_t)value);
        f.value[i] = value;
        if (f.blur && dtype == KOPS_F32) f.blur[i] = fabsl(rounded(KOPS_BF16, value) - value);
    }
    return f;
}

static kops_dtype compute_type_of(const product *p) {
    kops_tensor present[OPERANDS];
    int count = 0;
    for (int i = 0; i < OPERANDS; i++)
        if (p->x[i].dtype) present[count++] = p->x[i];
    if (p->packed_as) present[B].dtype = p->packed_as;
    const bool reads_floating_c = p->beta != 0 && is_floating(p->x[C].dtype);
    return compute_type(present, count, 1,
                        !is_whole(p->alpha) || !is_whole(p->beta) || reads_floating_c ||
                            (p->activation && is_always_floating(p->activation)));
}

static real term(const reference *r, int which, int64_t index, real if_absent) {
    const kops_tensor *x = &r->p->x[which];
    if (!x->dtype || (which == C && r->p->beta == 0)) return if_absent;
    return get_broadcast(x, &r->c, index);
}

static uint64_t bits(real whole) {
    return (uint64_t)(int64_t)whole;
}

static range activated(const reference *r, real x) {
    const kops_op op = r->p->activation;
    const kops_dtype dtype = r->p->x[C].dtype;
    if (op && !is_exact(op, r->compute)) return allowed_for(op, dtype, r->compute, (real[3]){x});
    return stored(dtype, r->compute, op ? result_of(op, r->compute, &x) : x);
}

/* Element `index` of c, from the lines of a and b that start at i and j. */
static range integer_result(const reference *r, int64_t index, int64_t i, int64_t j) {
    const uint64_t zero = bits(term(r, A_ZERO, index, 0));
    uint64_t sum = 0;
    for (int64_t at = 0; at < r->k; at++)
        sum += (bits(r->a.value[i + at]) - zero) * bits(r->b.value[j + at]);
    sum *= bits(r->p->alpha) * bits(term(r, A_SCALE, index, 1)) * bits(term(r, B_SCALE, index, 1));
    sum += bits(r->p->beta) * bits(term(r, C, index, 0)) + bits(term(r, BIAS, index, 0));
    return activated(r, (int64_t)sum);
}

static bool has_bytes(const product *p) {
    return dtype_bytes(p->x[A].dtype) == 1 &&
           dtype_bytes(p->packed_as ? p->packed_as : p->x[B].dtype) == 1;
}

/* The reproducible mode's order, with each of its roundings. */
static range ordered_result(const reference *r, int64_t index, int64_t i, int64_t j) {
    const product *p = r->p;
    const real zero = term(r, A_ZERO, index, 0);
    real x = 0;
    for (int64_t at = 0; at < r->k; at++) {
        const real a = r->a.value[i + at] - zero, b = r->b.value[j + at];
        x = has_bytes(p) ? x + a * b : fused(r->compute, x, a, b);
    }
    x = rounded(r->compute, x + 0);
    const real factors[] = {term(r, A_SCALE, index, 1), term(r, B_SCALE, index, 1), p->alpha};
    EACH(real, scale, factors) x = fused(r->compute, -0.0L, x, *scale);
    if (p->beta != 0) x = fused(r->compute, x, p->beta, term(r, C, index, 0));
    if (p->x[BIAS].dtype) x = fused(r->compute, x, 1, term(r, BIAS, index, 0));
    return activated(r, x);
}

static range floating_result(const reference *r, int64_t index, int64_t i, int64_t j) {
    const product *p = r->p;
    const real zero = term(r, A_ZERO, index, 0);
    real sum = 0, magnitude = 0, blur = 0;
    for (int64_t at = 0; at < r->k; at++) {
        const real a = r->a.value[i + at], b = r->b.value[j + at];
        sum += (a - zero) * b;
        magnitude += fabsl(a - zero) * fabsl(b);
        if (r->a.blur)
            blur +=
                r->a.blur[i + at] * fabsl(b) + r->b.blur[j + at] * (fabsl(a) + r->a.blur[i + at]);
    }
    const bool exact = has_bytes(p);
    const real scale = p->alpha * term(r, A_SCALE, index, 1) * term(r, B_SCALE, index, 1);
    const real old = p->beta * term(r, C, index, 0), bias = term(r, BIAS, index, 0);
    magnitude = fabsl(scale * (exact ? sum : magnitude)) + fabsl(old) + fabsl(bias);
    const real error = ((exact ? 0 : r->k) + 8) * epsilon_of(r->compute) * magnitude;
    return stored_within(p->x[C].dtype, scale * sum + old + bias, error + fabsl(scale) * blur);
}

const range *allowed_results(const product *p) {
    const kops_tensor *a = &p->x[A];
    reference r = {
        .p = p, .compute = compute_type_of(p), .c = shape_of(&p->x[C]), .k = a->shape[a->ndim - 1]};
    const int64_t count = size_of(&p->x[C]);
    range *allowed = temporary(count, sizeof *allowed);
    r.a = read_factor(&r, A);
    r.b = read_factor(&r, B);
    shape batch = r.c;
    batch.ndim = MAX(r.a.batch.ndim, r.b.batch.ndim);
    const int64_t m = r.a.lines, n = r.b.lines;
    const bool ordered = p->math == KOPS_MATH_REPRODUCIBLE || p->activation;
    for (int64_t index = 0; index < count; index++) {
        const int64_t row = broadcast_index(&r.a.batch, &batch, index / n / m) * m + index / n % m;
        const int64_t col = broadcast_index(&r.b.batch, &batch, index / n / m) * n + index % n;
        allowed[index] = (!is_floating(r.compute) ? integer_result
                          : ordered               ? ordered_result
                                    : floating_result)(&r, index, row * r.k, col * r.k);
    }
    return allowed;
}
