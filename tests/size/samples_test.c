/* A million tiny samples in one call. Each has values of its own, whose results are known. */
#include "tests/support/support.h"

enum { SAMPLES = 1000003, ROOM = 6 };

static float level_of(int64_t sample) {
    return (float)(sample % 1009);
}

static int64_t length_of(int64_t sample) {
    return sample % 4 * 2;
}

/* Sample i is in row i, and swings by 2 about its level. */
static kops_tensor swinging_rows(void) {
    const kops_tensor x = array(KOPS_F32, SHAPE(SAMPLES, ROOM), DENSE);
    float *values = x.data;
    for (int64_t i = 0; i < SAMPLES * ROOM; i++)
        values[i] = level_of(i / ROOM) + (i % 2 ? 2.0f : -2.0f);
    return x;
}

static kops_batch ragged(kops_tensor rows) {
    kops_tensor *samples = temporary(SAMPLES, sizeof *samples);
    for (int64_t i = 0; i < SAMPLES; i++)
        samples[i] = kops_vector((float *)rows.data + i * ROOM, KOPS_F32, length_of(i));
    return (kops_batch){samples, SAMPLES};
}

/* Says whether the element is within the error, and fails if not. */
static bool holds(const kops_tensor *x, int64_t index, double wanted, double error) {
    const double got = ((const float *)x->data)[index];
    if (fabs(got - wanted) <= error) return true;
    fail("element %.0f is %.9g instead of %.9g", (double)index, got, wanted);
    return false;
}

LARGE_TEST("/size/samples/a-ragged-batch-is-normalized-in-place") {
    const kops_tensor x = swinging_rows();
    const kops_batch batch = ragged(x);
    SUCCEEDS(kops_normalize(NULL, batch, batch, KOPS_ALL_AXES, 1, 0, NULL));
    for (int64_t i = 0; i < SAMPLES * ROOM; i++) {
        const double sign = i % 2 ? 1 : -1;
        const bool used = i % ROOM < length_of(i / ROOM);
        if (!holds(&x, i, used ? sign : level_of(i / ROOM) + 2 * sign, used ? 16 * 0x1p-23 : 0))
            break;
    }
}

LARGE_TEST("/size/samples/a-ragged-batch-is-pooled") {
    const kops_tensor x = swinging_rows(), out = array(KOPS_F32, shape_of(&x), DENSE);
    double count = 0, sum = 0, squares = 0; /* whole numbers, which stay exact */
    for (int64_t i = 0; i < SAMPLES; i++) {
        const double n = (double)length_of(i), level = level_of(i);
        count += n, sum += n * level, squares += n * (level * level + 4);
    }
    const double mean = sum / count, stddev = sqrt(squares / count - mean * mean);
    SUCCEEDS(kops_normalize(NULL, ragged(out), ragged(x), KOPS_ALL_AXES, 1, 0,
                            &(kops_normalize_options){.pool = 1}));
    for (int64_t i = 0; i < SAMPLES * ROOM; i++)
        if (i % ROOM < length_of(i / ROOM) &&
            !holds(&out, i, (((float *)x.data)[i] - mean) / stddev,
                   16 * 0x1p-23 * (mean + 2) / stddev))
            break;
}

LARGE_TEST("/size/samples/rows-are-reduced-and-scanned") {
    const kops_tensor x = swinging_rows();
    const kops_tensor mean = array(KOPS_F32, SHAPE(SAMPLES), DENSE),
                      variance = array(KOPS_F32, SHAPE(SAMPLES), DENSE);
    SUCCEEDS(kops_moments(NULL, &mean, &variance, &x, KOPS_AXIS(1), 0));
    SUCCEEDS(kops_scan(NULL, KOPS_SUM, &x, &x, 1));
    for (int64_t i = 0; i < SAMPLES; i++)
        if (!holds(&mean, i, level_of(i), 4 * 0x1p-23 * (level_of(i) + 2)) ||
            !holds(&variance, i, 4, 64 * 0x1p-23) ||
            !holds(&x, i * ROOM + 2, 3 * level_of(i) - 2, 0))
            break;
}

/* Each row is read as a of 2 x 3 and as b of 3 x 2. */
LARGE_TEST("/size/samples/a-batch-of-matrices-is-multiplied") {
    const kops_tensor x = swinging_rows(), c = array(KOPS_F32, SHAPE(SAMPLES, 2, 2), DENSE);
    const kops_tensor a = kops_reshape(x, 3, (int64_t[]){SAMPLES, 2, 3}),
                      b = kops_reshape(x, 3, (int64_t[]){SAMPLES, 3, 2});
    SUCCEEDS(kops_matmul(NULL, &c, &a, &b));
    for (int64_t i = 0; i < SAMPLES * 4; i++) {
        const double level = level_of(i / 4);
        const double row_sum = 3 * level + (i / 2 % 2 ? 2 : -2), column = level + (i % 2 ? 2 : -2);
        if (!holds(&c, i, row_sum * column, 0)) break;
    }
}
