/* The statistics that kops_normalize_and_save stores. */
#include "tests/normalize/normalization.h"

enum { MOST = 3 };

typedef struct saving {
    normalization n;
    int tables; /* of means, and as many of stddevs */
} saving;

/* The operands are the outputs, the means, the stddevs, and then the inputs. */
static kops_status call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    const saving *s = c->data;
    const kops_batch out = {placed, s->n.in.count}, mean = {placed + out.count, s->tables};
    const kops_batch stddev = {mean.samples + s->tables, s->tables};
    return kops_normalize_and_save(ctx, out, mean, stddev,
                                   (kops_batch){stddev.samples + s->tables, out.count},
                                   KOPS_NO_AXES | s->n.axes, s->n.scale, s->n.shift, &s->n.options);
}

/* Sums the power of x - centre over the elements of samples that have one statistic. */
static real moment(kops_batch in, axis_mask axes, int64_t statistic, real centre, int power) {
    total sum = {0};
    for (const kops_tensor *x = in.samples; x < in.samples + in.count; x++) {
        const shape s = shape_of(x), kept = groups_of(s, axes);
        for (int64_t i = 0; i < size_of(x); i++)
            if (broadcast_index(&kept, &s, i) == statistic)
                add_term(&sum, powl(get(x, i) - centre, power));
    }
    return value_of(sum);
}

static range expected_statistic(const normalization *n, int table, int64_t statistic,
                                bool is_mean) {
    const kops_batch in = n->options.pool ? n->in : (kops_batch){n->in.samples + table, 1};
    const real count = moment(in, n->axes, statistic, 0, 0), freedom = count - n->options.ddof;
    const real mean = moment(in, n->axes, statistic, 0, 1) / count;
    const real squares = moment(in, n->axes, statistic, mean, 2);
    const kops_dtype dtype = in.samples->dtype;
    if (count == 0 || (!is_mean && freedom <= 0)) return exactly(NAN);
    const real value = is_mean ? mean : sqrtl(squares / freedom);
    const real error = is_mean ? fabsl(mean) + 8 * sqrtl(squares / count) : 16 * value;
    return stored_within(dtype, value, epsilon_of(dtype) * error + tiniest_of(dtype));
}

static void check_saved(normalization n) {
    const saving s = {n, n.options.pool ? 1 : (int)n.in.count};
    kops_tensor operands[4 * MOST], *next = operands + n.in.count;
    memcpy(operands, n.out.samples, (size_t)n.in.count * sizeof *operands);
    const int64_t elements = elements_of(n.in);
    range *expected = temporary(3 * elements + 1000, sizeof *expected),
          *statistic = expected + elements;
    memcpy(expected, oracle(&n), (size_t)elements * sizeof *expected);
    for (int i = 0; i < 2 * s.tables; i++, next++) {
        const kops_tensor *in = &n.in.samples[i % s.tables];
        *next = array(in->dtype, groups_of(shape_of(in), n.axes), random_output_layout());
        for (int64_t j = 0; j < size_of(next); j++)
            *statistic++ = expected_statistic(&n, i % s.tables, j, i < s.tables);
    }
    memcpy(next, n.in.samples, (size_t)n.in.count * sizeof *operands);
    const int outputs = (int)(next - operands);
    run_case(&(test_case){.label = text("pool %d, ddof %g", (int)n.options.pool, n.options.ddof),
                          .operands = operands,
                          .count = outputs + (int)n.in.count,
                          .outputs = outputs,
                          .call = call,
                          .expected = expected,
                          .data = &s,
                          .math = n.math});
}

TEST("/normalize/saved/statistics-are-right-at-any-size") {
    for (int way = 0; way < 24; way++) {
        const kops_dtype dtype = compute_types[way & 1];
        const real sizes[] = {1, most_of(dtype) / 8, tiniest_of(dtype) * 1000},
                   size = sizes[way / 8];
        const kops_batch in =
            BATCH(array_around(dtype, SHAPE(2, 37, 3), random_layout(), 3 * size, size),
                  array_around(dtype, SHAPE(2, one_in(2), 3), DENSE, -size, size),
                  array_around(dtype, SHAPE(2, 5, 3), random_layout(), 0, size));
        normalization n = normalization_of(dtype, in, AXIS(1));
        n.options = (kops_normalize_options){.epsilon = 0.5, .ddof = one_in(2), .pool = way & 2};
        n.math = way & 4 ? KOPS_MATH_REPRODUCIBLE : KOPS_MATH_DEFAULT;
        check_saved(n);
        release_all();
    }
}

TEST("/normalize/saved/a-small-first-sample-does-not-spoil-the-pooled-mean") {
    const kops_batch in =
        BATCH(VECTOR(KOPS_F64, 1), constant_array(KOPS_F64, SHAPE(9999), DENSE, 0));
    normalization n = normalization_of(KOPS_F64, in, AXIS(0));
    n.options.pool = 1;
    check_saved(n);
}

TEST("/normalize/saved/statistics-of-nothing-are-nan") {
    normalization n =
        normalization_of(KOPS_F32, BATCH(array(KOPS_F32, SHAPE(0, 3), DENSE)), AXIS(0));
    for (n.options.pool = 0; n.options.pool < 2; n.options.pool++) check_saved(n);
}

HOST_TEST("/normalize/saved/a-later-call-takes-them-as-they-are") {
    const kops_tensor x = array_around(KOPS_F32, SHAPE(9, 7, 3), DENSE, 1, 2);
    normalization n = normalization_of(KOPS_F32, BATCH(x), AXIS(0) | AXIS(1));
    n.options = (kops_normalize_options){.epsilon = 0.25, .ddof = 1, .pool = 1};
    const range *first = oracle(&n);
    const kops_batch mean = BATCH(array(KOPS_F32, SHAPE(1, 1, 3), DENSE));
    const kops_batch stddev = BATCH(array(KOPS_F32, SHAPE(1, 1, 3), DENSE)), none = {0};
    const kops_axes axes = KOPS_NO_AXES | n.axes;
    SUCCEEDS(kops_normalize_and_save(NULL, n.out, mean, none, n.in, axes, 1, 0, &n.options));
    SUCCEEDS(kops_normalize_and_save(NULL, n.out, none, stddev, n.in, axes, 1, 0, &n.options));
    n.options.mean = mean, n.options.stddev = stddev;
    run_normalization(&n, first);
}

HOST_TEST("/normalize/saved/may-cover-the-input") {
    const kops_tensor x = VECTOR(KOPS_F64, 1, 3), out = array(KOPS_F64, SHAPE(2), DENSE);
    SUCCEEDS(kops_normalize_and_save(NULL, BATCH(out), BATCH(kops_slice(x, 0, 0, 1, 1)),
                                     BATCH(kops_slice(x, 0, 1, 1, 1)), BATCH(x), KOPS_AXIS(0), 1, 0,
                                     NULL));
    g_assert_true(get(&out, 0) == -1 && get(&out, 1) == 1 && get(&x, 0) == 2 && get(&x, 1) == 1);
}

HOST_TEST("/normalize/saved/refuses/tensors-that-do-not-fit") {
    const kops_tensor x = constant_array(KOPS_F32, SHAPE(4, 3), DENSE, 1);
    const kops_tensor kept = array(KOPS_F32, SHAPE(1, 3), DENSE), dropped = kops_select(kept, 0, 0);
    const kops_batch in = BATCH(x), out = BATCH(array(KOPS_F32, SHAPE(4, 3), DENSE)), none = {0};
    const kops_normalize_options given = {.multiplier = in};
    const kops_axes axes = KOPS_AXIS(0);
    REFUSED(kops_normalize_and_save(NULL, out, BATCH(dropped), none, in, axes, 1, 0, NULL),
            KOPS_ERR_SHAPE, "mean[0]", "[3]", "[1, 3]");
    REFUSED(kops_normalize_and_save(NULL, out, none, BATCH(kept, kept), in, axes, 1, 0, NULL),
            KOPS_ERR_SHAPE, "stddev", "2", "1");
    REFUSED(kops_normalize_and_save(NULL, out, none, BATCH(kept), in, axes, 1, 0, &given),
            KOPS_ERR_ARGUMENT, "stddev", "options");
    REFUSED(kops_normalize_and_save(NULL, out, (kops_batch){NULL, 1}, none, in, axes, 1, 0, NULL),
            KOPS_ERR_ARGUMENT, "mean.samples", "NULL");
}
