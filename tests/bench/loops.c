/* The plain OpenMP loops, compiled with -O3 -march=native. They are written with care but without
 * tuning: unit strides inside, restrict, simd reductions, and constants where a user has them. */
#include "loops.h"

#include <math.h>
#include <string.h>

#define PRAGMA(text) _Pragma(#text)

static float from_bf16(uint16_t x) {
    const uint32_t bits = (uint32_t)x << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint16_t to_bf16(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* Names a problem's operands, for the loop that follows. */
#define OPERANDS(out_type, a_type, b_type) \
    typedef out_type out_element;          \
    const bench_problem *p = state;        \
    out_element *out = p->out.data;        \
    const a_type *a = p->a.data;           \
    const b_type *b __attribute__((unused)) = p->b.data

/* Elementwise */

#define MAP(name, out_type, in_type, formula)                            \
    void name(void *state) {                                             \
        OPERANDS(out_type, in_type, in_type);                            \
        const int64_t n = p->out.shape[0];                               \
        const float alpha __attribute__((unused)) = (float)p->alpha;     \
        PRAGMA(omp parallel for simd)                                    \
        for (int64_t i = 0; i < n; i++) out[i] = (out_element)(formula); \
    }

MAP(loop_add_i8, int8_t, int8_t, a[i] + b[i])
MAP(loop_add_i64, int64_t, int64_t, a[i] + b[i])
MAP(loop_add_f32, float, float, a[i] + b[i])
MAP(loop_add_f64, double, double, a[i] + b[i])
MAP(loop_add_bf16, uint16_t, uint16_t, to_bf16(from_bf16(a[i]) + alpha * from_bf16(b[i])))
MAP(loop_mul_f32, float, float, a[i] * b[i])
MAP(loop_copy_u8_f32, float, uint8_t, a[i])
MAP(loop_copy_f32_bf16, uint16_t, float, to_bf16(a[i]))
MAP(loop_exp, float, float, expf(a[i]))
MAP(loop_log_f64, double, double, log(a[i]))
MAP(loop_gelu, float, float, a[i] / 2 * (1 + erff(a[i] * (float)M_SQRT1_2)))
MAP(loop_bell, float, float, a[i] * b[i] + expf(-a[i] * a[i]))
#ifdef __FLT16_MAX__
MAP(loop_add_f16, _Float16, _Float16, (float)a[i] + alpha * (float)b[i])
MAP(loop_scale_f16, _Float16, _Float16, (float)a[i] * alpha)
#endif

#define MAP_MATRIX(name, columns, formula)                                    \
    void name(void *state) {                                                  \
        OPERANDS(float, float, float);                                        \
        const int64_t rows = p->out.shape[0];                                 \
        PRAGMA(omp parallel for)                                              \
        for (int64_t i = 0; i < rows; i++) {                                  \
            const int64_t cols = (columns);                                   \
            for (int64_t j = 0; j < cols; j++) out[i * cols + j] = (formula); \
        }                                                                     \
    }

MAP_MATRIX(loop_add_row, p->out.shape[1], a[i * cols + j] + b[j])
MAP_MATRIX(loop_add_triple, 3, a[i * cols + j] + b[j])
MAP_MATRIX(loop_add_transposed, p->out.shape[1], a[j * rows + i] + b[i * cols + j])
MAP_MATRIX(loop_transpose, p->out.shape[1], a[j * rows + i])

void loop_planes(void *state) {
    OPERANDS(float, uint8_t, uint8_t);
    const int64_t pixels = p->out.shape[1];
#pragma omp parallel for simd
    for (int64_t i = 0; i < pixels; i++)
        for (int c = 0; c < 3; c++) out[c * pixels + i] = a[3 * i + c];
}

void loop_heat(void *state) {
    OPERANDS(double, double, double);
    const int64_t rows = p->out.shape[0], cols = p->out.shape[1], pitch = cols + 2;
#pragma omp parallel for
    for (int64_t i = 0; i < rows; i++) {
        const double *c = a + (i + 1) * pitch + 1;
#pragma omp simd
        for (int64_t j = 0; j < cols; j++)
            out[i * cols + j] =
                c[j] + 0.125 * (c[j - pitch] + c[j + pitch] + c[j - 1] + c[j + 1] - 4 * c[j]);
    }
}

void loop_add_serial(void *state) {
    OPERANDS(float, float, float);
    for (int64_t i = 0; i < p->out.shape[0]; i++) out[i] = a[i] + b[i];
}

/* Reductions */

#define SUM(name, directive, sum_type, in_type, term)  \
    void name(void *state) {                           \
        OPERANDS(sum_type, in_type, in_type);          \
        const int64_t n = p->a.shape[0];               \
        out_element sum = 0;                           \
        PRAGMA(omp directive reduction(+ : sum))       \
        for (int64_t i = 0; i < n; i++) sum += (term); \
        *out = sum;                                    \
    }

SUM(loop_sum_f32, parallel for simd, float, float, a[i])
SUM(loop_sum_f64, parallel for simd, double, double, a[i])
SUM(loop_sum_bf16, parallel for simd, float, uint16_t, from_bf16(a[i]))
SUM(loop_sum_u8, parallel for simd, int64_t, uint8_t, a[i])
SUM(loop_dot, parallel for simd, float, float, a[i] * b[i])

static SUM(sum_squares, parallel for simd, float, float, a[i] * a[i])

void loop_norm2(void *state) {
    float *out = ((const bench_problem *)state)->out.data;
    sum_squares(state);
    *out = sqrtf(*out);
}

void loop_max(void *state) {
    OPERANDS(float, float, float);
    const int64_t n = p->a.shape[0];
    float most = -INFINITY;
#pragma omp parallel for simd reduction(max : most)
    for (int64_t i = 0; i < n; i++) most = a[i] > most ? a[i] : most;
    *out = most;
}

void loop_sum_serial(void *state) {
    OPERANDS(float, float, float);
    float sum = 0;
    for (int64_t i = 0; i < p->a.shape[0]; i++) sum += a[i];
    *out = sum;
}

void loop_column_sums(void *state) {
    OPERANDS(float, float, float);
    const int64_t rows = p->a.shape[0], cols = p->a.shape[1];
    memset(out, 0, (size_t)cols * sizeof *out);
#pragma omp parallel for reduction(+ : out[:cols])
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++) out[j] += a[i * cols + j];
}

#define ROW_MEANS(name, columns, term)                          \
    void name(void *state) {                                    \
        OPERANDS(float, float, float);                          \
        const int64_t rows = p->out.shape[0], cols = (columns); \
        PRAGMA(omp parallel for)                                \
        for (int64_t i = 0; i < rows; i++) {                    \
            float sum = 0;                                      \
            PRAGMA(omp simd reduction(+ : sum))                 \
            for (int64_t j = 0; j < cols; j++) sum += (term);   \
            out[i] = sum / (float)cols;                         \
        }                                                       \
    }

ROW_MEANS(loop_row_means, p->a.shape[1], a[i * cols + j])
ROW_MEANS(loop_outer_means, p->b.shape[1], a[i] * b[j])

/* Runs a statement for each row x, of n elements, in a matrix. */
#define EACH_ROW(name, out_type, statement)           \
    void name(void *state) {                          \
        OPERANDS(out_type, float, float);             \
        const int64_t n = p->a.shape[1];              \
        PRAGMA(omp parallel for)                      \
        for (int64_t i = 0; i < p->a.shape[0]; i++) { \
            const float *x = a + i * n;               \
            statement;                                \
        }                                             \
    }

static float mean_of(const float *x, int64_t n) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += x[i];
    return sum / (float)n;
}

static float variance_about(float mean, const float *x, int64_t n) {
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < n; i++) squares += (x[i] - mean) * (x[i] - mean);
    return squares / (float)n;
}

static int64_t argmax(const float *x, int64_t n) {
    int64_t best = 0;
    for (int64_t i = 1; i < n; i++) best = x[i] > x[best] ? i : best;
    return best;
}

static float max_of(const float *x, int64_t n) {
    float most = -INFINITY;
#pragma omp simd reduction(max : most)
    for (int64_t i = 0; i < n; i++) most = x[i] > most ? x[i] : most;
    return most;
}

static float logsumexp(const float *x, int64_t n) {
    const float most = max_of(x, n);
    float sum = 0;
    for (int64_t i = 0; i < n; i++) sum += expf(x[i] - most);
    return most + logf(sum);
}

static void running_sum(float *restrict out, const float *restrict x, int64_t n) {
    float sum = 0;
    for (int64_t i = 0; i < n; i++) out[i] = sum += x[i];
}

EACH_ROW(loop_row_variances, float, out[i] = variance_about(mean_of(x, n), x, n))
EACH_ROW(loop_row_argmax, int64_t, out[i] = argmax(x, n))
EACH_ROW(loop_row_logsumexp, float, out[i] = logsumexp(x, n))
EACH_ROW(loop_running_sums, float, running_sum(out + i * n, x, n))

/* Normalization */

static void normalize_about(float mean, float *restrict out, const float *restrict x, int64_t n) {
    const float scale = 1 / sqrtf(variance_about(mean, x, n));
    for (int64_t i = 0; i < n; i++) out[i] = (x[i] - mean) * scale;
}

static void softmax(float *restrict out, const float *restrict x, int64_t n) {
    const float most = max_of(x, n);
    float sum = 0;
    for (int64_t i = 0; i < n; i++) sum += out[i] = expf(x[i] - most);
    const float scale = 1 / sum;
    for (int64_t i = 0; i < n; i++) out[i] *= scale;
}

EACH_ROW(loop_layer_norm, float, normalize_about(mean_of(x, n), out + i * n, x, n))
EACH_ROW(loop_rms_norm, float, normalize_about(0, out + i * n, x, n))
EACH_ROW(loop_softmax, float, softmax(out + i * n, x, n))

static void scale_image(const ragged_batch *batch, int64_t sample, const float mean[3],
                        const float stddev[3]) {
    const uint8_t *restrict in = batch->in.samples[sample].data;
    float *restrict out = batch->out.samples[sample].data;
    const int64_t pixels = batch->in.samples[sample].shape[0];
    const float shift[3] = {mean[0], mean[1], mean[2]};
    const float scale[3] = {1 / stddev[0], 1 / stddev[1], 1 / stddev[2]};
    for (int64_t i = 0; i < pixels; i++)
        for (int c = 0; c < 3; c++) out[3 * i + c] = ((float)in[3 * i + c] - shift[c]) * scale[c];
}

void loop_images_given(void *state) {
    const ragged_batch *batch = ((const bench_problem *)state)->extra;
#pragma omp parallel for schedule(dynamic)
    for (int64_t sample = 0; sample < batch->in.count; sample++)
        scale_image(batch, sample, batch->mean.data, batch->stddev.data);
}

void loop_images(void *state) {
    const ragged_batch *batch = ((const bench_problem *)state)->extra;
#pragma omp parallel for schedule(dynamic)
    for (int64_t sample = 0; sample < batch->in.count; sample++) {
        const uint8_t *in = batch->in.samples[sample].data;
        const int64_t pixels = batch->in.samples[sample].shape[0];
        int64_t sums[3] = {0}, squares[3] = {0};
        for (int64_t i = 0; i < pixels; i++)
            for (int c = 0; c < 3; c++) {
                sums[c] += in[3 * i + c];
                squares[c] += in[3 * i + c] * in[3 * i + c];
            }
        float mean[3], stddev[3];
        for (int c = 0; c < 3; c++) {
            const double centre = (double)sums[c] / (double)pixels;
            mean[c] = (float)centre;
            stddev[c] = (float)sqrt((double)squares[c] / (double)pixels - centre * centre);
        }
        scale_image(batch, sample, mean, stddev);
    }
}

void loop_spectrograms(void *state) {
    const ragged_batch *batch = ((const bench_problem *)state)->extra;
#pragma omp parallel for schedule(dynamic)
    for (int64_t sample = 0; sample < batch->in.count; sample++) {
        const kops_tensor *in = &batch->in.samples[sample];
        const int64_t frames = in->shape[1];
        for (int64_t at = 0; at < in->shape[0] * frames; at += frames) {
            const float *x = (const float *)in->data + at;
            normalize_about(mean_of(x, frames), (float *)batch->out.samples[sample].data + at, x,
                            frames);
        }
    }
}

/* Matrix products, in the loop order that suits the layout of b. */

#define GEMM(name, sum_type, a_type, b_type)                                                   \
    void name(void *state) {                                                                   \
        OPERANDS(sum_type, a_type, b_type);                                                    \
        const out_element *bias = p->bias.data;                                                \
        const int64_t m = p->row->shape[0], n = p->row->shape[1], k = p->row->shape[2];        \
        PRAGMA(omp parallel for if (!(p->row->variant & TINY)))                                \
        for (int64_t i = 0; i < p->a.shape[0]; i++) {                                          \
            const b_type *its_b = b + i / m * k * n;                                           \
            out_element *restrict row = out + i * n;                                           \
            for (int64_t j = 0; j < n; j++) row[j] = bias ? bias[j] : 0;                       \
            if (p->b.stride[1] == 1) {                                                         \
                for (int64_t l = 0; l < k; l++)                                                \
                    for (int64_t j = 0; j < n; j++) row[j] += a[i * k + l] * its_b[l * n + j]; \
                continue;                                                                      \
            }                                                                                  \
            for (int64_t j = 0; j < n; j++) {                                                  \
                out_element sum = 0;                                                           \
                PRAGMA(omp simd reduction(+ : sum))                                            \
                for (int64_t l = 0; l < k; l++) sum += a[i * k + l] * b[j * k + l];            \
                row[j] += sum;                                                                 \
            }                                                                                  \
        }                                                                                      \
    }

GEMM(loop_gemm_f32, float, float, float)
GEMM(loop_gemm_f64, double, double, double)
GEMM(loop_gemm_u8, int32_t, uint8_t, int8_t)
GEMM(loop_gemm_i8, int32_t, int8_t, int8_t)
