/* A tour of kops: five workloads, each with results that are known beforehand, and its speed.
 *
 *     cc tour.c $(pkg-config --cflags --libs kops) && ./a.out
 */
#include <kops.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int wrong_results;

static void must(kops_status status) {
    if (status == KOPS_OK) return;
    fprintf(stderr, "%s\n", kops_last_error());
    exit(EXIT_FAILURE);
}

/* A new matrix, filled by broadcasting `fill`. */
static kops_tensor matrix(kops_dtype dtype, int64_t rows, int64_t cols, const kops_tensor *fill) {
    kops_tensor x;
    must(kops_alloc(NULL, &x, dtype, 2, (int64_t[]){rows, cols}, KOPS_HOST));
    must(kops_copy(NULL, &x, fill));
    return x;
}

static void free_all(kops_tensor *const *tensors) {
    while (*tensors) kops_free(*tensors++);
}

/* Prints the last element of a matrix of any dtype, and notes if it is not the expected one. */
static void show(const char *label, kops_tensor x, double expected, double tolerance) {
    double value = NAN;
    const kops_tensor out = kops_scalar(&value, KOPS_F64);
    const kops_tensor last = kops_select(kops_select(x, 0, x.shape[0] - 1), 0, x.shape[1] - 1);
    must(kops_copy(NULL, &out, &last));
    printf("  %-58s %.8g\n", label, value);
    if (fabs(value - expected) <= tolerance) return;
    printf("  WRONG: expected %.8g\n", expected);
    wrong_results++;
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Makes a call a few times, and prints its best rate in billions of units a second. */
#define TIME(label, work, unit, call)                                  \
    do {                                                               \
        double best = INFINITY;                                        \
        for (int run = 0; run < 5; run++) {                            \
            const double start = now();                                \
            must(call);                                                \
            best = fmin(best, now() - start);                          \
        }                                                              \
        printf("  %-58s %.1f %s\n", label, (work) / best / 1e9, unit); \
    } while (0)

static void add_and_multiply(void) {
    puts("1. Add and multiply in the compute type");
    kops_tensor x = matrix(KOPS_F16, 2000, 2000, KOPS_REAL(60000));
    kops_tensor y = matrix(KOPS_F16, 2000, 2000, KOPS_REAL(0));

    /* Neither -120000 nor 65536 fits f16, and neither is ever rounded to it. */
    TIME("add, 2000 x 2000 f16", 3 * 2 * 4e6, "GB/s", kops_add(NULL, &y, &x, &x, -2));
    show("60000 + (-2) * 60000 in f16", y, -60000, 0);
    must(kops_copy(NULL, &x, KOPS_REAL(0.01)));
    must(kops_mul(NULL, &y, &x, KOPS_REAL(65536)));
    show("0.01 * 65536 in f16", y, 655.5, 0);
    free_all((kops_tensor *[]){&x, &y, NULL});
}

static void normalize_images(void) {
    puts("2. Normalize a ragged batch");
    enum { IMAGES = 8 };
    kops_tensor in[IMAGES], out[IMAGES]; /* pixels x channels */
    const kops_tensor dark = kops_vector((uint8_t[]){10, 20, 30}, KOPS_U8, 3);
    const kops_tensor light = kops_vector((uint8_t[]){250, 120, 40}, KOPS_U8, 3);
    double elements = 0;
    for (int i = 0; i < IMAGES; i++) {
        /* The last fifth of each image is light, which is two deviations above the mean. */
        const int64_t fifth = 20000 + 5000 * i;
        in[i] = matrix(KOPS_U8, 5 * fifth, 3, &dark);
        out[i] = matrix(KOPS_F32, 5 * fifth, 3, KOPS_REAL(0));
        const kops_tensor bottom = kops_slice(in[i], 0, 4 * fifth, fifth, 1);
        must(kops_copy(NULL, &bottom, &light));
        elements += 5 * (double)fifth * 3;
    }

    const kops_batch images = {in, IMAGES}, results = {out, IMAGES};
    TIME("8 u8 images of 8 sizes to f32, by channel", (1 + 4) * elements, "GB/s",
         kops_normalize(NULL, results, images, KOPS_AXIS(0), 1, 0, NULL));
    show("a light pixel of the smallest image", out[0], 2, 4e-6);
    show("a light pixel of the largest image", out[IMAGES - 1], 2, 4e-6);
    for (int i = 0; i < IMAGES; i++) free_all((kops_tensor *[]){&in[i], &out[i], NULL});
}

static void sum_without_drift(void) {
    puts("3. Sums that do not drift");
    kops_tensor ones = matrix(KOPS_F32, 20000000, 2, KOPS_REAL(1));
    kops_tensor sums = matrix(KOPS_F32, 1, 2, KOPS_REAL(0));
    TIME("column sums, 20,000,000 x 2 f32", 4 * 4e7, "GB/s",
         kops_reduce(NULL, KOPS_SUM, &sums, &ones, KOPS_AXIS(0)));
    show("of ones, where a plain f32 loop stops at 16777216", sums, 2e7, 0);

    /* A column and a row broadcast to their outer product, which is never stored. */
    kops_tensor factors[] = {matrix(KOPS_F32, 8000, 1, KOPS_REAL(3)),
                             matrix(KOPS_F32, 1, 8000, KOPS_REAL(0.1))};
    kops_tensor means = matrix(KOPS_F32, 8000, 1, KOPS_REAL(0));
    kops_expr *product;
    must(kops_expr_create(&product, "a, b", "a * b"));
    TIME("row means of an 8000 x 8000 outer product", 2 * 64e6, "Gop/s",
         kops_expr_reduce(NULL, KOPS_MEAN, product, &means, factors, 2, KOPS_AXIS(1)));
    show("of 3 * 0.1", means, 0.3, 2e-7);
    kops_expr_destroy(product);
    free_all((kops_tensor *[]){&ones, &sums, &factors[0], &factors[1], &means, NULL});
}

static void multiply_int8(void) {
    puts("4. Exact int8 matrix products");
    kops_tensor a = matrix(KOPS_U8, 512, 1023, KOPS_INT(255));
    kops_tensor b = matrix(KOPS_I8, 1023, 512, KOPS_INT(127));
    kops_tensor c = matrix(KOPS_I32, 512, 512, KOPS_INT(0));
    TIME("512 x 1023 u8 by 1023 x 512 i8", 2.0 * 512 * 1023 * 512, "Gop/s",
         kops_matmul(NULL, &c, &a, &b));
    show("1023 * 255 * 127, which no f32 holds", c, 33129855, 0);

    const kops_tensor two_columns = kops_slice(a, 1, 0, 2, 1), two_rows = kops_slice(b, 0, 0, 2, 1);
    must(kops_matmul(NULL, &c, &two_columns, &two_rows));
    show("[255, 255] . [127, 127], which no i16 holds", c, 64770, 0);
    free_all((kops_tensor *[]){&a, &b, &c, NULL});
}

static void multiply_by_packed_weights(void) {
    puts("5. f32 by weights that are packed once");
    kops_tensor x = matrix(KOPS_F32, 128, 768, KOPS_REAL(0.5));
    kops_tensor weights = matrix(KOPS_F32, 768, 768, KOPS_REAL(0.25));
    kops_tensor bias = matrix(KOPS_F32, 1, 768, KOPS_REAL(4));
    kops_tensor y = matrix(KOPS_F32, 128, 768, KOPS_REAL(NAN)); /* beta is 0, so y is not read */
    const kops_gemm_options options = {.bias = &bias};
    kops_context *ctx;
    must(kops_context_create(&ctx));

    for (int bf16 = 0; bf16 <= 1; bf16++) {
        kops_packed *packed;
        must(kops_set_math(ctx, bf16 ? KOPS_MATH_BF16 : KOPS_MATH_DEFAULT));
        must(kops_pack(ctx, &packed, &weights, bf16 ? KOPS_BF16 : KOPS_F32));
        TIME(bf16 ? "the same, with bf16 weights and math" : "128 x 768 by 768 x 768, with a bias",
             2.0 * 128 * 768 * 768, "Gop/s", kops_gemm_packed(ctx, &y, &x, packed, 1, 0, &options));
        show("768 * 0.5 * 0.25 + 4", y, 100, 0);
        must(kops_copy(ctx, &y, KOPS_REAL(NAN)));
        kops_packed_destroy(packed);
    }
    kops_context_destroy(ctx);
    free_all((kops_tensor *[]){&x, &weights, &bias, &y, NULL});
}

int main(void) {
    printf("kops %s, code path %s, threads %d\n", kops_version(), kops_get_isa(NULL),
           kops_get_threads(NULL));
    add_and_multiply();
    normalize_images();
    sum_without_drift();
    multiply_int8();
    multiply_by_packed_weights();
    return wrong_results ? EXIT_FAILURE : EXIT_SUCCESS;
}
