/* Memory and operands for one row at a time. */
#include "bench.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Random data repeats after this many elements. It is prime, so that no two rows are alike. */
enum { PERIOD = 65521 };

typedef struct cleanup {
    void (*release)(void *);
    void *object;
    struct cleanup *earlier;
} cleanup;

static cleanup *latest;

void bench_fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s: %s\n", bench_program, what, why);
    exit(EXIT_FAILURE);
}

static void *copy_to_heap(const void *object, size_t size) {
    void *copy = malloc(size);
    if (!copy) bench_fail("malloc", "out of memory");
    return memcpy(copy, object, size);
}

void bench_defer(void (*release)(void *), void *object) {
    latest = copy_to_heap(&(cleanup){release, object, latest}, sizeof(cleanup));
}

void bench_release(void) {
    while (latest) {
        cleanup *done = latest;
        latest = done->earlier;
        done->release(done->object);
        free(done);
    }
}

static void free_tensor(void *tensor) {
    kops_free(tensor);
    free(tensor);
}

/* Every contestant's memory comes from kops_alloc, so that all have the same kind of pages. */
void *bench_alloc(int64_t bytes) {
    kops_tensor block;
    bench_must(kops_alloc(NULL, &block, KOPS_U8, 1, &bytes, KOPS_HOST));
    bench_defer(free_tensor, copy_to_heap(&block, sizeof block));
    /* The threads touch the pages that they will work on, which spreads them over NUMA nodes. */
    char *data = block.data;
#pragma omp parallel for if (bytes > MI)
    for (int64_t at = 0; at < bytes; at += 4 * KI)
        memset(data + at, 0, (size_t)(bytes - at < 4 * KI ? bytes - at : 4 * KI));
    return data;
}

kops_tensor bench_block_of(const void *address) {
    for (const cleanup *c = latest; c; c = c->earlier) {
        const kops_tensor *block = c->object;
        if (c->release == free_tensor &&
            (uintptr_t)address - (uintptr_t)block->data < (uintptr_t)block->shape[0])
            return *block;
    }
    bench_fail("a view", "its memory is not from bench_alloc");
}

static void release_expr(void *expr) {
    kops_expr_destroy(expr);
}

kops_expr *bench_expr(const char *names, const char *formula) {
    kops_expr *expr;
    bench_must(kops_expr_create(&expr, names, formula));
    bench_defer(release_expr, expr);
    return expr;
}

double bench_epsilon(kops_dtype dtype) {
    return dtype == KOPS_F64 ? DBL_EPSILON : dtype >= KOPS_F16 ? FLT_EPSILON : 0;
}

int64_t bench_count(const kops_tensor *x) {
    int64_t count = 1;
    for (int axis = 0; axis < x->ndim; axis++) count *= x->shape[axis];
    return count;
}

int64_t bench_bytes(const kops_tensor *x) {
    return bench_count(x) * (int64_t)kops_dtype_size(x->dtype);
}

kops_tensor bench_tensor(kops_dtype dtype, const int64_t *shape) {
    int ndim = 0;
    int64_t bytes = (int64_t)kops_dtype_size(dtype);
    while (ndim < MOST_AXES && shape[ndim]) bytes *= shape[ndim++];
    return kops_row_major(bench_alloc(bytes), dtype, ndim, shape);
}

kops_tensor bench_convert(kops_tensor x, kops_dtype dtype) {
    const int64_t bytes = bench_count(&x) * (int64_t)kops_dtype_size(dtype);
    const kops_tensor out = kops_row_major(bench_alloc(bytes), dtype, x.ndim, x.shape);
    bench_must(kops_copy(NULL, &out, &x));
    return out;
}

kops_tensor bench_random(kops_dtype dtype, const int64_t *shape, double low, double high) {
    static double values[PERIOD];
    const kops_tensor x = bench_tensor(dtype, shape);
    const int64_t count = bench_count(&x) < PERIOD ? bench_count(&x) : PERIOD;
    for (int i = 0; i < count; i++) values[i] = low + (high - low) * drand48();
    const kops_tensor period = bench_convert(kops_vector(values, KOPS_F64, count), dtype);
    const int64_t bytes = bench_bytes(&x), step = bench_bytes(&period);
    for (int64_t at = 0; at < bytes; at += step)
        memcpy((char *)x.data + at, period.data, (size_t)(bytes - at < step ? bytes - at : step));
    return x;
}

kops_tensor bench_strided(kops_dtype dtype, const int64_t *shape, const int64_t *strides,
                          double low, double high) {
    int64_t extents[MOST_AXES], span = 1, start = 0;
    int ndim = 0;
    bool given = false;
    for (; ndim < MOST_AXES && shape[ndim]; ndim++) {
        const int64_t reach = (shape[ndim] - 1) * strides[ndim];
        extents[ndim] = strides[ndim] ? shape[ndim] : 1;
        span += labs(reach);
        if (reach < 0) start -= reach;
        given |= strides[ndim] != 0;
    }
    if (!given) return bench_random(dtype, shape, low, high);
    const kops_tensor first = kops_select(bench_random(dtype, SHAPE(span), low, high), 0, start);
    return kops_strided(first.data, dtype, ndim, extents, strides);
}

kops_tensor bench_output(const bench_row *row, const int64_t *shape) {
    return bench_strided(row->out_dtype ? row->out_dtype : row->dtype, shape, row->strides.out, 0,
                         0);
}

int64_t bench_traffic(const kops_tensor *x) {
    enum { CACHE_LINE = 64 };
    int64_t apart = CACHE_LINE;
    for (int axis = 0; axis < x->ndim; axis++) {
        const int64_t step = labs(x->stride[axis]) * (int64_t)kops_dtype_size(x->dtype);
        if (x->shape[axis] > 1 && step < apart) apart = step;
    }
    return bench_count(x) > 1 ? bench_count(x) * apart : bench_bytes(x);
}

/* Decodes a 16-bit format here, so that the checks do not lean on the library's conversions. */
static double decode(uint16_t bits, int fraction_bits) {
    const int top = 0x7fff >> fraction_bits, exponent = (bits & 0x7fff) >> fraction_bits;
    const int one = 1 << fraction_bits, fraction = bits & (one - 1);
    const double sign = bits >> 15 ? -1 : 1;
    if (exponent == top) return fraction ? NAN : sign * INFINITY;
    return sign *
           ldexp(exponent ? one + fraction : 2 * fraction, exponent - top / 2 - fraction_bits);
}

double bench_load(const kops_tensor *x, int64_t offset) {
    switch (x->dtype) {
    case KOPS_BOOL:
    case KOPS_U8: return ((const uint8_t *)x->data)[offset];
    case KOPS_I8: return ((const int8_t *)x->data)[offset];
    case KOPS_U16: return ((const uint16_t *)x->data)[offset];
    case KOPS_I16: return ((const int16_t *)x->data)[offset];
    case KOPS_I32: return ((const int32_t *)x->data)[offset];
    case KOPS_I64: return (double)((const int64_t *)x->data)[offset];
    case KOPS_F16: return decode(((const uint16_t *)x->data)[offset], 10);
    case KOPS_BF16: return decode(((const uint16_t *)x->data)[offset], 7);
    case KOPS_F32: return ((const float *)x->data)[offset];
    case KOPS_F64: return ((const double *)x->data)[offset];
    }
    bench_fail("a view", kops_last_error());
}

int64_t bench_offset(const kops_tensor *x, int64_t index) {
    int64_t offset = 0;
    for (int axis = x->ndim - 1; axis > 0; axis--) {
        offset += index % x->shape[axis] * x->stride[axis];
        index /= x->shape[axis];
    }
    return x->ndim ? offset + index * x->stride[0] : 0;
}

double bench_element(const kops_tensor *x, int64_t index) {
    return bench_load(x, bench_offset(x, index));
}

kops_tensor bench_group(kops_tensor x, unsigned axes, const int64_t *shape, int64_t index) {
    for (int axis = x.ndim - 1; axis >= 0; index /= shape[axis--])
        if (!(axes >> axis & 1)) x = kops_select(x, axis, index % shape[axis]);
    return x;
}

typedef struct memo {
    const void *group;
    struct memo *earlier;
    long double contents[];
} memo;

static memo *memos;

static void forget(void *newest) {
    memos = ((memo *)newest)->earlier;
}

void *bench_memo(const kops_tensor *group, int64_t bytes) {
    for (memo *known = memos; known; known = known->earlier)
        if (known->group == group->data) return known->contents;
    memo *made = bench_alloc((int64_t)sizeof *made + bytes);
    made->group = group->data, made->earlier = memos;
    bench_defer(forget, memos = made);
    return made->contents;
}
