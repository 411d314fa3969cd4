/* The values of global reductions, for a team of one. tests/mpi splits them over ranks. */
#include "tests/reduce/exactness.h"

/* Each of these reduces axis 0. */
static kops_status sum(kops_context *ctx, const kops_tensor *placed,
                       G_GNUC_UNUSED const test_case *c) {
    return kops_global_sum(ctx, placed, placed + 1, KOPS_AXIS(0), size_of(placed), &team_of_one);
}

static kops_status dot(kops_context *ctx, const kops_tensor *placed,
                       G_GNUC_UNUSED const test_case *c) {
    return kops_global_dot(ctx, placed, placed + 1, placed + 2, KOPS_AXIS(0), size_of(placed),
                           &team_of_one);
}

static kops_status moments(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    return kops_global_moments(ctx, placed, placed + 1, placed + 2, KOPS_AXIS(0),
                               *(const double *)c->data, size_of(placed), &team_of_one);
}

static void check_sum(kops_dtype dtype, kops_tensor x, real wanted) {
    run_case(&(test_case){.label = text("sum that should be %La", wanted),
                          .operands = (kops_tensor[]){array(dtype, RANK_0, DENSE), x},
                          .count = 2,
                          .outputs = 1,
                          .sites = (site[]){one_in(2) ? ON_THE_HOST : ON_THE_GPU, ON_THE_GPU},
                          .call = sum,
                          .expected = (range[]){exactly(wanted)}});
}

TEST("/reduce/global/a-sum-is-rounded-once-to-any-dtype") {
    static const kops_dtype floating[] = {KOPS_F16, KOPS_BF16, KOPS_F32, KOPS_F64};
    EACH(kops_dtype, d, floating) {
        const real ulp = epsilon_of(*d);
        check_sum(*d, VECTOR(KOPS_F64, 1e300, 1, ulp / 2, -1e300), 1);
        check_sum(*d, VECTOR(KOPS_F64, 1e300, 1, ulp / 2, 1e-300, -1e300), 1 + ulp);
        check_sum(*d, VECTOR(KOPS_F64, -1, -ulp, -ulp / 2, 1e-300), -1 - ulp);
        check_sum(*d, VECTOR(KOPS_F64, most_of(*d), most_of(*d)), INFINITY);
    }
    EACH_DTYPE(d) {
        if (is_floating(d) || d == KOPS_BOOL) continue;
        const real even = most_of(d) - 3, rest = fmodl(even, 1024);
        check_sum(d, VECTOR(KOPS_F64, even - rest, rest, 0.5), even);
        check_sum(d, VECTOR(KOPS_F64, even - rest, rest, 0.5, 1e-300), even + 1);
        check_sum(d, VECTOR(KOPS_F64, even - rest, rest, 1.5), even + 2);
        check_sum(d, VECTOR(KOPS_F64, even - rest, rest, 1.5, -1e-300), even + 1);
        check_sum(d, VECTOR(KOPS_F64, even - rest, rest, 4), most_of(d));
        check_sum(d, VECTOR(KOPS_F64, -1e300, 1), least_of(d));
        check_sum(d, VECTOR(KOPS_F64, INFINITY, 1), most_of(d));
        check_sum(d, VECTOR(KOPS_F64, INFINITY, -INFINITY), 0);
    }
    check_sum(KOPS_I64, VECTOR(KOPS_F64, -2, -0.5), -2);
    check_sum(KOPS_I64, VECTOR(KOPS_I64, INT64_MAX, INT64_MAX, INT64_MIN), INT64_MAX - 1);
    check_sum(KOPS_BOOL, VECTOR(KOPS_F64, 1, 0x1p-1074, -1), 1);
}

TEST("/reduce/global/no-product-is-rounded") {
    const kops_tensor a = VECTOR(KOPS_F64, 1 + 0x1p-52, -1, 1e300, 1e300);
    const kops_tensor b = VECTOR(KOPS_F64, 1 - 0x1p-52, 1, 1e300, -1e300);
    run_case(&(test_case){.operands = (kops_tensor[]){array(KOPS_F32, RANK_0, DENSE), a, b},
                          .count = 3,
                          .outputs = 1,
                          .call = dot,
                          .expected = (range[]){exactly(-0x1p-104)}});
}

static void check_moments(kops_dtype dtype, kops_tensor x, double ddof, const range *expected) {
    const shape kept = x.ndim > 1 ? SHAPE(x.shape[1]) : RANK_0;
    run_case(&(test_case){
        .operands = (kops_tensor[]){array(dtype, kept, GAPPED), array(dtype, kept, DENSE), x},
        .count = 3,
        .outputs = 2,
        .call = moments,
        .data = &ddof,
        .expected = expected});
}

/* Small whole numbers, shifted and scaled, have moments that integers give exactly. */
TEST("/reduce/global/moments-are-within-a-rounding-when-the-mean-dwarfs-the-spread") {
    enum { COLUMNS = 3 };
    for (int round = 0; round < rounds(100); round++, release_all()) {
        const kops_dtype dtype = one_in(3) ? KOPS_F32 : KOPS_F64;
        const int64_t n = random_in(2, 300),
                      shift = random_in(-(1LL << 52), 1LL << 52) >> random_in(0, 52);
        const real scale =
            ldexpl(1, (int)(dtype == KOPS_F32 ? random_in(-50, 50) : random_in(-500, 500)));
        const double ddof = (double)random_in(-1, 3) / 2;
        const kops_tensor x =
            random_array(KOPS_F64, SHAPE(n, COLUMNS), random_output_layout(), SMALL);
        range expected[2 * COLUMNS];
        for (int column = 0; column < COLUMNS; column++) {
            real total = 0, squares = 0;
            for (int64_t i = column; i < n * COLUMNS; i += COLUMNS) {
                const real k = get(&x, i);
                total += k, squares += k * k;
                set(&x, i, (k + shift) * scale);
            }
            const real mean = (total + (real)shift * n) / n * scale;
            const real variance =
                (n * squares - total * total) / n / ((real)n - ddof) * scale * scale;
            expected[column] = stored_within(dtype, mean, fabsl(mean) * 0x1p-60L);
            expected[COLUMNS + column] = stored_within(dtype, variance, variance * 0x1p-60L);
        }
        check_moments(dtype, x, ddof, expected);
    }
}

TEST("/reduce/global/moments-at-the-extremes") {
    const real most = most_of(KOPS_F64), tenth = 0.1;
    const struct {
        kops_tensor x;
        double ddof;
        real mean, variance;
    } cases[] = {{VECTOR(KOPS_F64, most, most, most), 0, most, 0},
                 {VECTOR(KOPS_F64, most, -most), 0, 0, INFINITY},
                 {VECTOR(KOPS_F64, tenth, tenth, tenth), 1, tenth, 0},
                 {VECTOR(KOPS_F64, 0x1p-1074, 0x3p-1074), 0, 0x2p-1074, 0},
                 {VECTOR(KOPS_F64, 0x1p500, 0x1p-1074), 0, 0x1p499, 0x1p998},
                 {VECTOR(KOPS_I64, INT64_MAX, INT64_MAX - 2), 1, 0x1p63, 2},
                 {VECTOR(KOPS_F64, 1, 3), 2, 2, NAN},
                 {VECTOR(KOPS_F32, 1, -INFINITY), 0, -INFINITY, NAN},
                 {VECTOR(KOPS_F32, 1, NAN), 0, NAN, NAN}};
    for (int i = 0; i < COUNT(cases); i++)
        check_moments(KOPS_F64, cases[i].x, cases[i].ddof,
                      (range[]){exactly(cases[i].mean), exactly(cases[i].variance)});
}

static const int64_t origin[] = {10, 0, 20}, whole[] = {12, 0, 1LL << 40};

static kops_status extrema(kops_context *ctx, const kops_tensor *placed,
                           G_GNUC_UNUSED const test_case *c) {
    const kops_axes first = KOPS_AXIS(0), last = KOPS_AXIS(2);
    return kops_global_extrema(ctx, &(kops_extrema){placed, placed + 1, placed + 2, placed + 3},
                               placed + 4, first | last, origin, whole, 2, &team_of_one);
}

static range index_of(int64_t i, int64_t k) {
    return exactly((origin[0] + i) * whole[2] + origin[2] + k);
}

TEST("/reduce/global/indices-of-extrema-are-into-the-whole-array") {
    const kops_tensor x =
        array_of(KOPS_F16, SHAPE(2, 2, 3),
                 (real[]){5, 9, 9, /**/ 1, 2, 3, /**/ 4, -7, -7, /**/ NAN, 0, NAN});
    const kops_tensor operands[] = {
        array(KOPS_F32, SHAPE(2), DENSE), array(KOPS_I64, SHAPE(2), GAPPED),
        array(KOPS_F16, SHAPE(1, 2, 1), DENSE), array(KOPS_F64, SHAPE(2), DENSE), x};
    const range expected[] = {exactly(-7), exactly(NAN), index_of(1, 1), index_of(1, 0),
                              exactly(9),  exactly(NAN), index_of(0, 1), index_of(1, 0)};
    run_case(&(test_case){
        .operands = operands, .count = 5, .outputs = 4, .call = extrema, .expected = expected});
}

static int give_error(G_GNUC_UNUSED void *link, G_GNUC_UNUSED kops_merge how,
                      G_GNUC_UNUSED int64_t *words, G_GNUC_UNUSED int count) {
    return 17;
}

TEST("/reduce/global/refuses-bad-arguments") {
    const kops_tensor x = VECTOR(KOPS_F32, 1, 2, 3), out = scalar(KOPS_U8, 0);
    const kops_axes all = KOPS_ALL_AXES;
    const kops_extrema index = {.argmax = &out};
    const int64_t one = 1, three = 3, many = 257, negative = -1;
    REFUSED(kops_global_sum(NULL, &out, &x, all, 1, NULL), KOPS_ERR_ARGUMENT, "kops_global_sum",
            "team");
    REFUSED(kops_global_sum(NULL, NULL, &x, all, 1, &team_of_one), KOPS_ERR_ARGUMENT, "out",
            "NULL");
    REFUSED(kops_global_sum(NULL, &out, &x, 0, 1, &team_of_one), KOPS_ERR_ARGUMENT, "axes");
    REFUSED(kops_global_sum(NULL, &out, &x, all, 2, &team_of_one), KOPS_ERR_SHAPE, "count", "2",
            "[3]");
    REFUSED(kops_global_sum(NULL, &out, &x, all, 1, &(kops_team){.merge = give_error}),
            KOPS_ERR_DEVICE, "collective", "17");
    REFUSED(kops_global_moments(NULL, &out, NULL, &x, all, NAN, 1, &team_of_one), KOPS_ERR_ARGUMENT,
            "ddof");
    REFUSED(kops_global_extrema(NULL, NULL, &x, all, &one, &many, 1, &team_of_one),
            KOPS_ERR_ARGUMENT, "out");
    REFUSED(kops_global_extrema(NULL, &index, &x, all, NULL, &many, 1, &team_of_one),
            KOPS_ERR_ARGUMENT, "origin", "NULL");
    REFUSED(kops_global_extrema(NULL, &index, &x, all, &one, &three, 1, &team_of_one),
            KOPS_ERR_SHAPE, "origin 1", "whole");
    REFUSED(kops_global_extrema(NULL, &index, &x, all, &negative, &three, 1, &team_of_one),
            KOPS_ERR_SHAPE, "origin -1");
    REFUSED(kops_global_extrema(NULL, &index, &x, all, &one, &many, 1, &team_of_one),
            KOPS_ERR_DTYPE, "argmax", "256");
}
