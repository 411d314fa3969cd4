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

typedef struct moments {
    int64_t count;
    total sum, squares; /* the latter about the mean */
} moments;

/* For each statistic of a table. */
static const moments *moments_of(const normalization *n, int table, int64_t statistics) {
    const kops_batch in = n->options.pool ? n->in : (kops_batch){n->in.samples + table, 1};
    moments *all = temporary(statistics, sizeof *all);
    for (int pass = 0; pass < 2; pass++)
        for (const kops_tensor *x = in.samples; x < in.samples + in.count; x++) {
            const shape s = shape_of(x), kept = groups_of(s, n->axes);
            for (int64_t i = 0, count = size_of(x); i < count; i++) {
                moments *m = &all[broadcast_index(&kept, &s, i)];
                const real term = get(x, i) - (pass ? value_of(m->sum) / m->count : 0);
                add_term(pass ? &m->squares : &m->sum, pass ? term * term : term);
                m->count += !pass;
            }
        }
    return all;
}

static range expected_statistic(const normalization *n, moments m, bool is_mean) {
    const real count = m.count, freedom = count - n->options.ddof;
    const real mean = value_of(m.sum) / count, squares = value_of(m.squares);
    const kops_dtype dtype = n->in.samples->dtype;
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
        const moments *m = moments_of(&n, i % s.tables, size_of(next));
        for (int64_t j = 0; j < size_of(next); j++)
            *statistic++ = expected_statistic(&n, m[j], i < s.tables);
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
