/* The definition of kops_normalize in long double, whose range holds any square of an f64. */
#include "tests/normalize/normalization.h"

/* The elements that share statistics. */
typedef struct group {
    int64_t count;
    real origin; /* an element; the mean is kept apart from it, or it would lose the spread */
    total from_origin, squares;
    real largest; /* of the finite results */
} group;

typedef struct item {
    group *group;
    real x, mean, spread; /* the last two if they are given */
    real z;
} item;

static kops_batch given_spread(const normalization *n) {
    return n->options.multiplier.count ? n->options.multiplier : n->options.stddev;
}

static const kops_tensor *for_sample(kops_batch given, int64_t sample) {
    return given.count ? &given.samples[given.count == 1 ? 0 : sample] : NULL;
}

static bool is_constant_along(const kops_tensor *given, int ndim, int axis) {
    return axis < ndim - given->ndim || given->shape[axis - (ndim - given->ndim)] == 1;
}

/* Where nothing is computed, statistics are shared by broadcasting alone. */
static axis_mask sharing_axes(const normalization *n, const kops_tensor *mean,
                              const kops_tensor *spread) {
    if (!mean || !spread) return n->axes;
    axis_mask axes = 0;
    for (int axis = 0, ndim = n->in.samples->ndim; axis < ndim; axis++)
        if (is_constant_along(mean, ndim, axis) && is_constant_along(spread, ndim, axis))
            axes |= AXIS(axis);
    return axes;
}

static real read_as(kops_dtype compute, const kops_tensor *x, const shape *s, int64_t index) {
    return x ? rounded(compute, get_broadcast(x, s, index)) : 0;
}

static void read_items(const normalization *n, kops_dtype compute, item *next) {
    group *groups = NULL;
    for (int64_t sample = 0; sample < n->in.count; sample++) {
        const kops_tensor *in = &n->in.samples[sample];
        const kops_tensor *mean = for_sample(n->options.mean, sample);
        const kops_tensor *spread = for_sample(given_spread(n), sample);
        const shape s = shape_of(in), kept = groups_of(s, sharing_axes(n, mean, spread));
        const bool pooled = n->options.pool && !(mean && spread);
        if (!groups || !pooled) groups = temporary(elements_in(kept), sizeof *groups);
        for (int64_t i = 0, count = size_of(in); i < count; i++)
            *next++ = (item){.group = &groups[broadcast_index(&kept, &s, i)],
                             .x = rounded(compute, get(in, i)),
                             .mean = read_as(compute, mean, &s, i),
                             .spread = read_as(compute, spread, &s, i)};
    }
}

static real deviation(const normalization *n, const item *e) {
    if (n->options.mean.count) return e->x - e->mean;
    return (e->x - e->group->origin) - value_of(e->group->from_origin) / e->group->count;
}

static void measure(const normalization *n, item *items, int64_t count) {
    for (const item *e = items; e < items + count; e++) {
        if (!e->group->count++ && isfinite(e->x)) e->group->origin = e->x;
        add_term(&e->group->from_origin, e->x - e->group->origin);
    }
    for (const item *e = items; e < items + count; e++) {
        const real d = deviation(n, e);
        add_term(&e->group->squares, d * d);
    }
}

/* The result before scale and shift. */
static real standardized(const normalization *n, const item *e) {
    if (n->options.multiplier.count) return deviation(n, e) * e->spread;
    const real freedom = e->group->count - (real)n->options.ddof;
    if (!n->options.stddev.count && freedom <= 0) return 0;
    const real variance =
        n->options.stddev.count ? e->spread * e->spread : value_of(e->group->squares) / freedom;
    const real root = sqrtl(variance + n->options.epsilon);
    return root == 0 ? 0 : deviation(n, e) / root;
}

static range allowed(const normalization *n, kops_dtype compute, const item *e) {
    const kops_dtype out = n->out.samples->dtype;
    if (e->z == 0 && e->group->largest == 0)
        return stored_within(out, rounded(compute, n->shift), 0);

    /* Among subnormals, the compute type has nothing finer than its tiniest step. */
    const real epsilon = epsilon_of(compute), scaled = e->z * n->scale;
    real error = MAX(16 * epsilon * e->group->largest, tiniest_of(compute)) * fabs(n->scale);
    /* Scale and shift round to the compute type, and so may the product and the sum. */
    if (n->scale != 1 || n->shift != 0) error += epsilon * (1.5 * fabsl(scaled) + fabs(n->shift));
    return stored_within(out, scaled + n->shift, error);
}

const range *oracle(const normalization *n) {
    const kops_batch operands = operands_of(n);
    const kops_dtype compute =
        compute_type(operands.samples, (int)operands.count, (int)n->out.count, true);
    const int64_t count = elements_of(n->in);

    item *items = temporary(count, sizeof *items);
    read_items(n, compute, items);
    measure(n, items, count);
    for (item *e = items; e < items + count; e++) {
        e->z = standardized(n, e);
        if (isfinite(e->z)) e->group->largest = MAX(e->group->largest, fabsl(e->z));
    }
    range *expected = temporary(count, sizeof *expected);
    for (int64_t i = 0; i < count; i++) expected[i] = allowed(n, compute, &items[i]);
    return expected;
}
