/* Builds normalizations, and runs them as cases. */
#include "tests/normalize/normalization.h"

kops_batch batch_of(const kops_tensor *samples, int64_t count) {
    kops_tensor *copy = temporary(count, sizeof *copy);
    return (kops_batch){memcpy(copy, samples, (size_t)count * sizeof *copy), count};
}

int64_t elements_of(kops_batch batch) {
    int64_t count = 0;
    for (int64_t i = 0; i < batch.count; i++) count += size_of(&batch.samples[i]);
    return count;
}

kops_tensor array_around(kops_dtype dtype, shape s, layout l, real centre, real radius) {
    const kops_tensor x = array(dtype, s, l);
    for (int64_t i = 0, count = size_of(&x); i < count; i++)
        set(&x, i, centre + radius * random_real(-1, 1));
    return x;
}

normalization normalization_of(kops_dtype out, kops_batch in, axis_mask axes) {
    kops_tensor *outputs = temporary(in.count, sizeof *outputs);
    for (int64_t i = 0; i < in.count; i++) outputs[i] = array(out, shape_of(&in.samples[i]), DENSE);
    return (normalization){{outputs, in.count}, in, axes, .scale = 1};
}

enum { BATCHES = 5 };

typedef struct batches {
    kops_batch *each[BATCHES];
} batches;

static batches batches_of(normalization *n) {
    return (batches){
        {&n->out, &n->in, &n->options.mean, &n->options.stddev, &n->options.multiplier}};
}

kops_batch operands_of(const normalization *n) {
    normalization copy = *n;
    const batches all = batches_of(&copy);
    int64_t count = 0;
    for (int b = 0; b < BATCHES; b++) count += all.each[b]->count;
    kops_tensor *operands = temporary(count, sizeof *operands), *next = operands;
    for (int b = 0; b < BATCHES; b++)
        for (int64_t i = 0; i < all.each[b]->count; i++) *next++ = all.each[b]->samples[i];
    return (kops_batch){operands, count};
}

typedef struct arguments {
    normalization n;
    kops_axes axes;
} arguments;

static kops_status call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    arguments a = *(const arguments *)c->data;
    const batches all = batches_of(&a.n);
    for (int b = 0; b < BATCHES; placed += all.each[b++]->count)
        all.each[b]->samples = all.each[b]->count ? placed : NULL;
    return kops_normalize(ctx, a.n.out, a.n.in, a.axes, a.n.scale, a.n.shift, &a.n.options);
}

static const char *describe_options(const normalization *n) {
    const kops_normalize_options *o = &n->options;
    return text("axis mask %#x, scale %g, shift %g, epsilon %g, ddof %g, pool %d, "
                "%d means, %d stddevs, %d multipliers",
                n->axes, n->scale, n->shift, o->epsilon, o->ddof, (int)o->pool, (int)o->mean.count,
                (int)o->stddev.count, (int)o->multiplier.count);
}

void run_normalization(const normalization *n, const range *expected) {
    const kops_batch operands = operands_of(n);
    run_case(&(test_case){.label = describe_options(n),
                          .operands = operands.samples,
                          .count = (int)operands.count,
                          .outputs = (int)n->out.count,
                          .call = call,
                          .expected = expected,
                          .data = &(arguments){*n, spell_axes(n->axes, n->in.samples->ndim)},
                          .math = n->math,
                          .configure = n->small_caches ? shrink_caches : NULL});
}

void check_normalization(normalization n) {
    if (!g_test_failed()) run_normalization(&n, oracle(&n));
}

static void run_against(const normalization *n, const real *values, int64_t step, real error) {
    range *expected = temporary(elements_of(n->out), sizeof *expected);
    for (int64_t i = 0, count = elements_of(n->out); i < count; i++)
        expected[i] = stored_within(n->out.samples->dtype, values[i * step], error);
    run_normalization(n, expected);
}

void check_results(normalization n, const real *values) {
    const kops_dtype out = n.out.samples->dtype;
    real largest = 0;
    for (int64_t i = 0; i < elements_of(n.out); i++) largest = MAX(largest, fabsl(values[i]));
    run_against(&n, values, 1, is_floating(out) ? 16 * epsilon_of(out) * largest : 0);
    check_normalization(n); /* which tests the oracle */
}

void check_one_result(normalization n, real value) {
    run_against(&n, &value, 0, 0);
}
