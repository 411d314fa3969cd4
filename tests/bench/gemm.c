/* Problems for matrix products. A row's shape is m, n and k, and its dtype is that of a. */
#include "families.h"
#include "peers.h"

#include <float.h>
#include <math.h>

static bench_truth true_product(const bench_problem *p, int64_t index) {
    const int64_t n = p->out.shape[1];
    const kops_tensor a = kops_select(p->a, 0, index / n), b = kops_select(p->b, 1, index % n);
    const double bias = p->bias.data ? bench_load(&p->bias, index % n) : 0;
    bench_truth truth = {bias, fabs(bias)};
    for (int64_t i = 0; i < a.shape[0]; i++) {
        const double term = bench_load(&a, i) * bench_load(&b, i * b.stride[0]);
        truth.value += term;
        truth.magnitude += fabs(term);
    }
    return truth;
}

static void run_matmul(void *state) {
    const bench_problem *p = state;
    bench_must(kops_matmul(p->ctx, &p->placed.out, &p->placed.a, &p->placed.b));
}

static void run_packed(void *state) {
    const bench_problem *p = state;
    const kops_gemm_options options = {.bias = p->bias.data ? &p->placed.bias : NULL};
    bench_must(kops_gemm_packed(p->ctx, &p->placed.out, &p->placed.a, p->extra, 1, 0, &options));
}

static void release_packed(void *packed) {
    kops_packed_destroy(packed);
}

/* An operand that may be rounded to bf16 holds values that bf16 has, so that the check is tight. */
static kops_tensor operand(kops_dtype dtype, int64_t rows, int64_t cols, bool fits_bf16) {
    if (dtype == KOPS_U8) return bench_random(dtype, SHAPE(rows, cols), 0, 255);
    if (dtype == KOPS_I8) return bench_random(dtype, SHAPE(rows, cols), -128, 127);
    const kops_tensor x = bench_random(fits_bf16 ? KOPS_BF16 : dtype, SHAPE(rows, cols), -1, 1);
    return fits_bf16 ? bench_convert(x, dtype) : x;
}

/* Peers may use f32 throughout, or whatever bf16 the row allows kops. */
static void offer(bench_problem *p) {
    const unsigned variant = p->row->variant;
    bench_step product = {variant & PACKED ? STEP_LINEAR : STEP_MATMUL, p->out, p->a, p->b,
                          .bias = p->bias};
    bench_offer(p, product);
    if (!(variant & BF16_WEIGHTS)) return;
    product.b = bench_convert(p->b, KOPS_BF16);
    if (variant & BF16_MATH) {
        product.a = bench_convert(p->a, KOPS_BF16);
        bench_offer_steps(p, (bench_step[]){{STEP_COPY, product.a, .a = p->a}, product}, 2);
    } else {
        bench_offer(p, product);
    }
}

void prepare_product(bench_problem *p) {
    const int64_t m = p->row->shape[0], n = p->row->shape[1], k = p->row->shape[2];
    const unsigned variant = p->row->variant;
    const bool floating = p->row->dtype >= KOPS_F16, narrow = variant & BF16_WEIGHTS;
    const kops_dtype b_dtype = floating ? p->row->dtype : KOPS_I8;
    const kops_dtype packed_dtype = narrow ? KOPS_BF16 : b_dtype;
    p->out = bench_tensor(floating ? KOPS_F32 : KOPS_I32, SHAPE(m, n));
    p->a = operand(p->row->dtype, m, k, variant & BF16_MATH);
    p->b = variant & TRANSPOSED ? kops_transpose(operand(b_dtype, n, k, narrow), 0, 1)
                                : operand(b_dtype, k, n, narrow);
    if (floating && variant & PACKED) p->bias = operand(KOPS_F32, 1, n, false);
    p->truth = true_product;
    p->bound = floating ? (double)(k + 8) * FLT_EPSILON : 0;
    p->bytes_read = bench_bytes(&p->a) + k * n * (int64_t)kops_dtype_size(packed_dtype);
    p->multiply_adds = m * n * k;
    p->multiplied_as = variant & BF16_MATH ? KOPS_BF16 : b_dtype;

    if (variant & BF16_MATH) bench_must(kops_set_math(p->ctx, KOPS_MATH_BF16));
    if (variant & PACKED) {
        kops_packed *packed;
        const kops_tensor b = bench_place(p->b);
        bench_must(kops_pack(p->ctx, &packed, &b, packed_dtype));
        bench_defer(release_packed, packed);
        p->extra = packed;
    }
    bench_enter(p, KOPS, variant & PACKED ? run_packed : run_matmul, p);
    offer(p);
}
