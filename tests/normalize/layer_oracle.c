/* The definitions of the layers in long double, whose range holds any square of an f64. */
#include "tests/normalize/layer.h"

/* The elements that share statistics. */
typedef struct row {
    int64_t count;
    real origin; /* an element, or for a softmax the greatest */
    total first, second;
    real largest; /* of the finite results */
} row;

typedef struct term {
    row *row;
    real x, z;
} term;

static kops_dtype compute_type_of(const layer *l) {
    const kops_tensor all[] = {l->out, l->sum, l->x, l->addend, l->weight, l->bias};
    kops_tensor present[COUNT(all)];
    int count = 0;
    EACH(kops_tensor, x, all) {
        if (x->dtype) present[count++] = *x;
    }
    return compute_type(present, count, l->sum.dtype ? 2 : 1, true);
}

/* a + b with one rounding, which rounding their sum in long double would not always give. */
static real added(kops_dtype compute, real a, real b) {
    return fused(compute, a, b, 1);
}

static real term_at(const layer *l, kops_dtype compute, const shape *s, int64_t i) {
    const real x = rounded(compute, get(&l->x, i));
    const real addend = l->addend.dtype ? get_broadcast(&l->addend, s, i) : 0;
    if (l->sum.dtype) return rounded(compute, rounded(l->sum.dtype, added(compute, x, addend)));
    if (l->addend.dtype && !is_softmax(l->kind)) return added(compute, x, addend);
    if (l->kind != MASKED_SOFTMAX) return x;
    const real scaled = fused(compute, 0, x, l->scale);
    if (l->addend.dtype == KOPS_BOOL) return addend != 0 ? scaled : -INFINITY;
    return added(compute, scaled, addend);
}

static term *read_terms(const layer *l, kops_dtype compute, int64_t count) {
    const shape s = shape_of(&l->x), kept = groups_of(s, l->axes);
    const int64_t rows = l->kind == GROUP_NORM ? s.extent[0] * l->groups : elements_in(kept);
    row *all = temporary(rows, sizeof *all);
    term *terms = temporary(count, sizeof *terms);
    for (int64_t i = 0; i < count; i++) {
        row *r = &all[l->kind == GROUP_NORM ? i / (count / rows) : broadcast_index(&kept, &s, i)];
        const real x = term_at(l, compute, &s, i);
        terms[i] = (term){r, x, 0};
        if (is_softmax(l->kind) && (!r->count || x > r->origin || isnan(x))) r->origin = x;
        if (!is_softmax(l->kind) && !r->count && isfinite(x)) r->origin = x;
        r->count++;
    }
    return terms;
}

static real deviation(const layer *l, const term *t) {
    if (l->kind == RMS_NORM) return t->x;
    return (t->x - t->row->origin) - value_of(t->row->first) / t->row->count;
}

static void standardize(const layer *l, term *terms, int64_t count) {
    for (term *t = terms; t < terms + count; t++) add_term(&t->row->first, t->x - t->row->origin);
    for (term *t = terms; t < terms + count; t++)
        add_term(&t->row->second, deviation(l, t) * deviation(l, t));
    for (term *t = terms; t < terms + count; t++) {
        const real root = sqrtl(value_of(t->row->second) / t->row->count + l->epsilon);
        t->z = root == 0 ? 0 : deviation(l, t) / root;
    }
}

static void soften(const layer *l, term *terms, int64_t count) {
    for (term *t = terms; t < terms + count; t++) {
        t->z = expl(t->x - t->row->origin);
        add_term(&t->row->first, t->z);
    }
    for (term *t = terms; t < terms + count; t++) {
        const real sum = value_of(t->row->first);
        t->z = l->kind == LOG_SOFTMAX ? t->x - t->row->origin - logl(sum) : t->z / sum;
        if (l->kind == MASKED_SOFTMAX && t->row->origin == -INFINITY) t->z = 0;
    }
}

static real weight_at(const layer *l, const kops_tensor *x, int64_t i, real otherwise) {
    if (!x->dtype) return otherwise;
    const shape s = shape_of(&l->x);
    if (l->kind != GROUP_NORM) return get_broadcast(x, &s, i);
    const int64_t pixels = size_of(&l->x) / s.extent[0] / s.extent[1];
    return get(x, size_of(x) > 1 ? i / pixels % s.extent[1] : 0);
}

static range allowed(const layer *l, kops_dtype compute, const term *t, int64_t i) {
    const real weight = rounded(compute, weight_at(l, &l->weight, i, 1));
    const real bias = rounded(compute, weight_at(l, &l->bias, i, 0));
    const real largest = MAX(t->row->largest, l->kind == LOG_SOFTMAX), scaled = t->z * weight;
    if (t->z == 0 && (largest == 0 || t->x == -INFINITY))
        return stored_within(l->out.dtype, bias, 0);

    const real epsilon = epsilon_of(compute);
    real error = MAX(16 * epsilon * largest, tiniest_of(compute)) * fabsl(weight);
    if (weight != 1 || bias != 0)
        error += epsilon * (1.5 * fabsl(scaled) + fabsl(bias)) + tiniest_of(compute);
    return stored_within(l->out.dtype, scaled + bias, error);
}

const range *layer_oracle(const layer *l) {
    const kops_dtype compute = compute_type_of(l);
    const int64_t count = size_of(&l->x);
    const shape s = shape_of(&l->x);
    term *terms = read_terms(l, compute, count);
    (is_softmax(l->kind) ? soften : standardize)(l, terms, count);
    for (term *t = terms; t < terms + count; t++) {
        /* A log-softmax may be past the compute type's range. */
        if (isinf(rounded(compute, t->z))) t->z = rounded(compute, t->z);
        if (isfinite(t->z)) t->row->largest = MAX(t->row->largest, fabsl(t->z));
    }
    range *expected = temporary(2 * count, sizeof *expected);
    for (int64_t i = 0; i < count; i++) {
        expected[i] = allowed(l, compute, &terms[i], i);
        if (l->sum.dtype)
            expected[count + i] = stored_within(
                l->sum.dtype, added(compute, get(&l->x, i), get_broadcast(&l->addend, &s, i)), 0);
    }
    return expected;
}
