/* The oracle for the statistics that kops_normalize_and_save stores. */
#include "tests/normalize/normalization.h"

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

void check_saved(normalization n) {
    const saving s = {n, n.options.pool ? 1 : (int)n.in.count};
    kops_tensor *operands = temporary(4 * n.in.count, sizeof *operands),
                *next = operands + n.in.count;
    memcpy(operands, n.out.samples, (size_t)n.in.count * sizeof *operands);
    const int64_t elements = elements_of(n.in);
    int64_t statistics = 0;
    for (int i = 0; i < s.tables; i++)
        statistics += elements_in(groups_of(shape_of(&n.in.samples[i]), n.axes));
    range *expected = temporary(elements + 2 * statistics, sizeof *expected),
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
