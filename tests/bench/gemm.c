/* Problems for matrix products. A row's shape is m, n and k, and its dtype is that of a. */
#include "families.h"
#include "peers.h"

#include <math.h>

/* The `extra` of a product. */
typedef struct product {
    kops_packed *packed;
    kops_gemm_options options;
    kops_tensor c, a, b, scale; /* placed, and with any batch axis */
} product;

static bench_truth true_product(const bench_problem *p, int64_t index) {
    const int64_t m = p->row->shape[0], n = p->row->shape[1], k = p->row->shape[2];
    const kops_tensor a = kops_select(p->a, 0, index / n);
    const kops_tensor b = kops_select(kops_slice(p->b, 0, index / n / m * k, k, 1), 1, index % n);
    const double bias = p->bias.data ? bench_load(&p->bias, index % n) : 0;
    bench_truth truth = {bias, fabs(bias)};
    for (int64_t i = 0; i < k; i++) {
        const double term = bench_element(&a, i) * bench_element(&b, i);
        truth.value += term;
        truth.magnitude += fabs(term);
    }
    if (p->row->op) /* GELU, whose slope is below 1.13 */
        truth =
            (bench_truth){truth.value / 2 * erfc(-truth.value * M_SQRT1_2), 1.13 * truth.magnitude};
    return truth;
}

static void run_matmul(void *state) {
    const bench_problem *p = state;
    const product *x = p->extra;
    bench_must(kops_matmul(p->ctx, &x->c, &x->a, &x->b));
}

static void run_packed(void *state) {
    const bench_problem *p = state;
    const product *x = p->extra;
    bench_must(kops_gemm_packed(p->ctx, &x->c, &x->a, x->packed, 1, 0, &x->options));
}

static void release_packed(void *packed) {
    kops_packed_destroy(packed);
}

/* An operand that may be rounded to bf16 holds values that bf16 has, so that the check is tight. */
static kops_tensor operand(kops_dtype dtype, int64_t rows, int64_t cols, const int64_t *strides,
                           bool fits_bf16) {
    const double low = dtype == KOPS_U8   ? 0
                       : dtype == KOPS_I8 ? -128
                                          : -1,
                 high = dtype >= KOPS_F16 ? 1 : low + 255;
    const kops_tensor x = bench_strided(dtype, SHAPE(rows, cols), strides, low, high);
    if (fits_bf16) {
        const kops_tensor rounded = bench_convert(x, KOPS_BF16);
        bench_must(kops_copy(NULL, &x, &rounded));
    }
    return x;
}

static kops_tensor batched(const bench_problem *p, kops_tensor x) {
    const int64_t batch = p->row->batch;
    return batch ? kops_reshape(x, 3, SHAPE(batch, x.shape[0] / batch, x.shape[1])) : x;
}

/* Peers may use f32 throughout, or whatever bf16 the row allows kops. */
static void offer(bench_problem *p) {
    const unsigned variant = p->row->variant;
    bench_step step = {variant & PACKED ? STEP_LINEAR : STEP_MATMUL, batched(p, p->out),
                       batched(p, p->a), batched(p, p->b), .bias = p->bias};
    const bench_step activation = {STEP_FUNCTION, p->out, p->out, .op = p->row->op};
    bench_offer_steps(p, (bench_step[]){step, activation}, p->row->op ? 2 : 1);
    if (!(variant & BF16_WEIGHTS)) return;
    step.b = bench_convert(p->b, KOPS_BF16);
    if (variant & BF16_MATH) {
        step.a = bench_convert(p->a, KOPS_BF16);
        bench_offer_steps(p, (bench_step[]){{STEP_COPY, step.a, .a = p->a}, step}, 2);
    } else {
        bench_offer(p, step);
    }
}

/* Peers get i8 weights as f32, which with scales of 1 is the same problem. */
static void pack(bench_problem *p, product *x, kops_dtype dtype) {
    const bool scaled = p->row->variant & I8_WEIGHTS;
    const kops_tensor b = bench_place(p->b);
    bench_must(kops_pack(p->ctx, &x->packed, &b, dtype));
    bench_defer(release_packed, x->packed);
    if (scaled) {
        p->b = bench_convert(p->b, KOPS_F32);
        x->scale = bench_place(bench_random(KOPS_F32, SHAPE(p->b.shape[1]), 1, 1));
    }
    x->options = (kops_gemm_options){.b_scale = scaled ? &x->scale : NULL,
                                     .bias = p->bias.data ? &p->placed.bias : NULL,
                                     .activation = (kops_op)p->row->op};
}

void prepare_product(bench_problem *p) {
    const bench_row *row = p->row;
    const int64_t m = row->shape[0], n = row->shape[1], k = row->shape[2];
    const int64_t count = row->batch ? row->batch : 1;
    const unsigned variant = row->variant;
    const bool floating = row->dtype >= KOPS_F16, narrow = variant & BF16_WEIGHTS;
    const kops_dtype sum = !floating ? KOPS_I32 : row->dtype == KOPS_F64 ? KOPS_F64 : KOPS_F32;
    const kops_dtype b_dtype = floating && !(variant & I8_WEIGHTS) ? row->dtype : KOPS_I8;
    const kops_dtype packed_dtype = narrow ? KOPS_BF16 : b_dtype;
    p->out = bench_tensor(sum, SHAPE(count * m, n));
    p->a = operand(row->dtype, count * m, k, row->strides.a, variant & BF16_MATH);
    p->b =
        operand(b_dtype, count * k, n, variant & TRANSPOSED ? SHAPE(1, k) : row->strides.b, narrow);
    if (floating && variant & PACKED) p->bias = bench_random(KOPS_F32, SHAPE(1, n), -1, 1);
    p->truth = true_product;
    p->bound = (double)(k + 8) * bench_epsilon(sum);
    p->bytes_read = bench_bytes(&p->a) + count * k * n * (int64_t)kops_dtype_size(packed_dtype);
    p->multiply_adds = count * m * n * k;
    p->multiplied_as = variant & BF16_MATH || row->dtype == KOPS_BF16 ? KOPS_BF16
                       : floating                                     ? sum
                                                                      : KOPS_I8;
    if (variant & TINY) p->bytes_read = p->multiply_adds = 0;

    if (variant & BF16_MATH) bench_must(kops_set_math(p->ctx, KOPS_MATH_BF16));
    if (variant & REPRODUCIBLE) bench_must(kops_set_math(p->ctx, KOPS_MATH_REPRODUCIBLE));
    product *x = p->extra = bench_alloc(sizeof *x);
    if (variant & PACKED) pack(p, x, packed_dtype);
    x->c = bench_place(batched(p, p->out));
    x->a = bench_place(batched(p, p->a)), x->b = bench_place(batched(p, p->b));
    bench_enter(p, KOPS, variant & PACKED ? run_packed : run_matmul, p);
    offer(p);
}
