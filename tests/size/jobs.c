/* The table of jobs. */
#include "tests/size/jobs.h"

static kops_tensor rows_of(kops_tensor x, int64_t length) {
    return kops_matrix(x.data, x.dtype, x.shape[0] / length, length);
}

static kops_tensor columns_of(kops_tensor x, int64_t depth) {
    return kops_matrix(x.data, x.dtype, depth, x.shape[0] / depth);
}

static kops_tensor first(kops_tensor x, int64_t count) {
    return kops_slice(x, 0, 0, count, 1);
}

static kops_tensor *samples_of(kops_tensor x) {
    const int64_t count = x.shape[0] / SAMPLE_LENGTH;
    kops_tensor *samples = temporary(count, sizeof *samples);
    for (int64_t i = 0; i < count; i++)
        samples[i] = kops_slice(x, 0, i * SAMPLE_LENGTH, SAMPLE_LENGTH - i % 5, 1);
    return samples;
}

static kops_tensor pattern(int64_t elements, int step) {
    const kops_tensor x = array(KOPS_F32, SHAPE(elements), DENSE);
    for (int64_t i = 0; i < elements; i++) ((float *)x.data)[i] = (float)(i * step % 101) / 50;
    return x;
}

job_data new_job_data(int64_t elements) {
    job_data d = {.elements = elements};
    d.out = pattern(elements, 7), d.x = pattern(elements, 8), d.y = pattern(elements, 9);
    d.outs = samples_of(d.out), d.samples = samples_of(d.x);
    return d;
}

#define JOB(name) static kops_status name(kops_context *ctx, const job_data *d)

JOB(add) {
    return kops_add(ctx, &d->out, &d->x, &d->y, 2);
}

JOB(transposing_cast) {
    kops_tensor out = rows_of(d->out, 1024);
    const kops_tensor x = kops_transpose(columns_of(d->x, 1024), 0, 1);
    out.dtype = KOPS_F16;
    return kops_copy(ctx, &out, &x);
}

JOB(take_by_bytes) {
    const kops_tensor table = first(d->x, 256),
                      indices = kops_vector(d->y.data, KOPS_U8, d->elements);
    return kops_take(ctx, &d->out, &table, &indices, 0);
}

JOB(formula_in_place) {
    kops_expr *expr = NULL;
    SUCCEEDS(kops_expr_create(&expr, "a, b", "exp(-a * a) * b"));
    const kops_status status = kops_expr_eval(ctx, expr, &d->out, (kops_tensor[]){d->out, d->x}, 2);
    kops_expr_destroy(expr);
    return status;
}

static kops_status reduce(kops_context *ctx, kops_reduction op, const job_data *d, kops_tensor x,
                          int axis) {
    const kops_tensor out = first(d->out, x.shape[!axis]);
    return kops_reduce(ctx, op, &out, &x, KOPS_AXIS(axis));
}

JOB(sum) {
    return reduce(ctx, KOPS_SUM, d, columns_of(d->x, 1), 1);
}

JOB(sums_of_short_rows) {
    return reduce(ctx, KOPS_SUM, d, rows_of(d->x, 4), 1);
}

JOB(sums_of_deep_columns) {
    return reduce(ctx, KOPS_SUM, d, rows_of(d->x, 256), 0);
}

JOB(argmax_of_many_columns) {
    return reduce(ctx, KOPS_ARGMAX, d, columns_of(d->x, 16), 0);
}

JOB(product) {
    return reduce(ctx, KOPS_PROD, d, columns_of(d->x, 1), 1);
}

JOB(moments) {
    const kops_tensor mean = first(d->out, 1), variance = kops_slice(d->out, 0, 1, 1, 1);
    return kops_moments(ctx, &mean, &variance, &d->x, KOPS_ALL_AXES, 0);
}

JOB(exact_dot) {
    return kops_exact_add_dot(ctx, &(kops_exact){0}, 1, &d->x, &d->y, KOPS_ALL_AXES);
}

JOB(scan) {
    return kops_scan(ctx, KOPS_SUM, &d->out, &d->x, 0);
}

JOB(scan_of_columns) {
    const kops_tensor out = rows_of(d->out, 256), x = rows_of(d->x, 256);
    return kops_scan(ctx, KOPS_SUM, &out, &x, 0);
}

static kops_status layer_norm(kops_context *ctx, const job_data *d, int64_t length, int axis) {
    const kops_tensor out = rows_of(d->out, length), x = rows_of(d->x, length);
    return kops_layer_norm(ctx, &out, &x, KOPS_AXIS(axis), NULL, NULL, 1e-5);
}

JOB(layer_norm_of_rows) {
    return layer_norm(ctx, d, 1024, 1);
}

JOB(layer_norm_of_deep_columns) {
    return layer_norm(ctx, d, 256, 0);
}

JOB(softmax_of_one_row) {
    return kops_softmax(ctx, &d->out, &d->x, KOPS_ALL_AXES);
}

static kops_status normalize(kops_context *ctx, const job_data *d, bool pool) {
    const int64_t count = d->elements / SAMPLE_LENGTH;
    return kops_normalize(ctx, (kops_batch){d->outs, count}, (kops_batch){d->samples, count},
                          KOPS_ALL_AXES, 1, 0, &(kops_normalize_options){.pool = pool});
}

JOB(ragged_batch) {
    return normalize(ctx, d, false);
}

JOB(pooled_batch) {
    return normalize(ctx, d, true);
}

/* So many columns that a table of them for each band would be a large part of the whole. */
static kops_status normalize_halves(kops_context *ctx, const job_data *d, bool pool) {
    enum { COLUMNS = 1792 };
    const kops_tensor out = rows_of(d->out, COLUMNS), x = rows_of(d->x, COLUMNS);
    const int64_t rows = x.shape[0] / 2;
    const kops_tensor outs[] = {first(out, rows), kops_slice(out, 0, rows, rows, 1)};
    const kops_tensor samples[] = {first(x, rows), kops_slice(x, 0, rows, rows, 1)};
    return kops_normalize(ctx, (kops_batch){outs, 2}, (kops_batch){samples, 2}, KOPS_AXIS(0), 1, 0,
                          &(kops_normalize_options){.pool = pool});
}

JOB(two_large_samples) {
    return normalize_halves(ctx, d, false);
}

JOB(two_large_samples_pooled) {
    return normalize_halves(ctx, d, true);
}

static kops_status multiply(kops_context *ctx, const job_data *d, kops_tensor a, kops_tensor b) {
    const kops_tensor c = kops_matrix(d->out.data, KOPS_F32, a.shape[0], b.shape[1]);
    return kops_matmul(ctx, &c, &a, &b);
}

JOB(tall_product) {
    return multiply(ctx, d, rows_of(d->x, 64), rows_of(first(d->y, 4096), 64));
}

JOB(wide_product) {
    return multiply(ctx, d, rows_of(first(d->x, 4096), 64), columns_of(d->y, 64));
}

JOB(deep_product) {
    return multiply(ctx, d, columns_of(d->x, 64), rows_of(d->y, 64));
}

JOB(deep_product_of_bytes) {
    kops_tensor a = columns_of(d->x, 64), b = rows_of(d->y, 64);
    a.dtype = KOPS_U8, b.dtype = KOPS_I8;
    return multiply(ctx, d, a, b);
}

JOB(batch_of_products) {
    const int64_t extents[] = {d->elements / 16, 4, 4};
    const kops_tensor c = kops_reshape(d->out, 3, extents), a = kops_reshape(d->x, 3, extents);
    const kops_tensor b = kops_reshape(d->y, 3, extents);
    return kops_matmul(ctx, &c, &a, &b);
}

/* Bytes: a scan's totals and a sample's place in its batch for each element, and one statistic. */
#define SCAN_TOTALS (8.0 / 63)
#define PLACE (16.0 / SAMPLE_LENGTH)
#define RECORD 48.0

#define ROW(call, ...)  \
    {                   \
#call, call, {  \
            __VA_ARGS__ \
        }               \
    }

// clang-format off
const job jobs[] = {
    ROW(add, 0),
    ROW(transposing_cast, 0),
    ROW(take_by_bytes, 0),
    ROW(formula_in_place, 0),
    ROW(sum, 0),
    ROW(sums_of_short_rows, 0),
    ROW(sums_of_deep_columns, 0),
    ROW(argmax_of_many_columns, 0),
    ROW(product, 0),
    ROW(moments, 0),
    ROW(exact_dot, 0),
    ROW(scan, 0, SCAN_TOTALS),
    ROW(scan_of_columns, SCAN_TOTALS, SCAN_TOTALS),
    ROW(layer_norm_of_rows, 0, RECORD / 1024),
    ROW(layer_norm_of_deep_columns, 0),
    ROW(softmax_of_one_row, 0),
    ROW(ragged_batch, PLACE, PLACE + RECORD / SAMPLE_LENGTH),
    ROW(pooled_batch, PLACE, PLACE),
    ROW(two_large_samples, 0),
    ROW(two_large_samples_pooled, 0),
    ROW(tall_product, 0),
    ROW(wide_product, 0),
    ROW(deep_product, 0),
    ROW(deep_product_of_bytes, 0),
    ROW(batch_of_products, 0)};
// clang-format on
const int job_count = COUNT(jobs);
