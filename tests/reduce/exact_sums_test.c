/* In reproducible mode, sums and dot products are the exact value, rounded once. */
#include "tests/reduce/exactness.h"

/* Exponents that reach each way of adding: a few limbs, several rounds of them, and one term at a
 * time; and then products that underflow, and that overflow. */
typedef struct span {
    int least, most;
} span;

static const span f32_spans[] = {{-3, 3}, {-16, 16}, {-45, 45}, {-149, 120}, {-149, -60}, {55, 70}};
static const span f64_spans[] = {{-3, 3},       {-20, 20},     {-70, 70},
                                 {-1074, 1000}, {-1074, -500}, {490, 515}};

static kops_tensor spanning(kops_dtype type, shape s, layout l, int which) {
    const span e = (type == KOPS_F32 ? f32_spans : f64_spans)[which];
    return scattered(type, s, l, e.least, e.most);
}

static void check_sum_and_dot(kops_dtype type, grouping g, layout l, int which) {
    const kops_tensor a = spanning(type, g.shape, l, which);
    const kops_tensor b = spanning(type, l == DENSE ? g.shape : random_part_of(g.shape), l, which);
    check_exact(type, type, a, NULL, g.axes);
    check_exact(type, type, a, &b, g.axes);
    release_all();
}

LARGE_TEST("/reduce/reproducible/sum-is-exact-in-every-tiling") {
    EACH(grouping, g, tilings) EACH(kops_dtype, type, real_types) {
        check_sum_and_dot(*type, *g, DENSE, 0);
        check_sum_and_dot(*type, *g, random_layout(), (int)random_in(1, COUNT(f32_spans) - 1));
    }
}

TEST("/reduce/reproducible/sum-is-exact-however-wide-the-data") {
    static const grouping groupings[] = {{{1, {2300}}, AXIS(0)},
                                         {{2, {3, 70}}, AXIS(1)},
                                         {{2, {19, 35}}, AXIS(0)},
                                         {{2, {37, 3}}, AXIS(1)},
                                         {{2, {301, 3}}, AXIS(0)}};
    EACH(grouping, g, groupings) EACH(kops_dtype, type, real_types) {
        for (int which = 0; which < COUNT(f32_spans); which++)
            check_sum_and_dot(*type, *g, DENSE, which);
    }
}

TEST("/reduce/reproducible/sum-is-exact-for-any-dtypes-and-strides") {
    for (int round = 0; round < rounds(300); round++) {
        const shape s = random_shape(4, 1500);
        const values kind = one_in(2) ? ORDINARY : WILD;
        /* An integer of 32 bits or more would be rounded on its way to the compute type. */
        static const kops_dtype factors[] = {KOPS_BOOL, KOPS_U8,  KOPS_I16, KOPS_F16,
                                             KOPS_BF16, KOPS_F32, KOPS_F64};
        if (!s.ndim) continue;
        const kops_tensor x[] = {
            array(random_dtype(), SHAPE(1), DENSE),
            random_array((kops_dtype)random_in(KOPS_F16, KOPS_F64), s, random_layout(), kind),
            random_array(PICK(factors), s, random_layout(), kind)};
        const int count = (int)random_in(2, 3);
        check_exact(x[0].dtype, compute_type(x, count, 1, false), x[1], count == 3 ? &x[2] : NULL,
                    random_axes(s.ndim));
        release_all();
    }
}

typedef struct known_sum {
    real sum, terms[4];
} known_sum;

/* Hides the terms among pairs that cancel, in each of a few rows, and in each of a few columns. */
static void check_hidden(kops_dtype type, const known_sum *k, int64_t pairs, int which) {
    enum { LINES = 17 };
    const int64_t length = 2 * pairs + COUNT(k->terms);
    const kops_tensor noise = spanning(type, SHAPE(pairs), DENSE, which);
    const kops_tensor x = array(type, SHAPE(LINES, length), one_in(2) ? DENSE : TRANSPOSED);
    real expected[LINES];
    for (int64_t line = 0; line < LINES; line++) {
        const int64_t turn = random_in(0, length - 1);
        for (int64_t i = 0; i < length; i++)
            set(&x, line * length + (i + turn) % length,
                i < pairs       ? get(&noise, i)
                : i < 2 * pairs ? -get(&noise, i - pairs)
                                : k->terms[i - 2 * pairs]);
        expected[line] = k->sum;
    }
    check_bits((fixed_call){.op = KOPS_SUM, .a = x, .axes = AXIS(1)}, type, expected);
    release_all();
}

TEST("/reduce/reproducible/sum-survives-ties-cancellation-and-overflow") {
    EACH(kops_dtype, type, real_types) {
        const real e = epsilon_of(*type), least = tiniest_of(*type), most = most_of(*type);
        const real half_step = ldexpl(e, ilogbl(most) - 1), inf = INFINITY;
        const known_sum sums[] = {{1, {1, e / 2}},
                                  {1 + 2 * e, {1 + e, e / 2}},
                                  {1 + e, {1, e / 2, least}},
                                  {1 + e, {1, e / 2, e * e * e / 1024}},
                                  {1 + e, {1 + e, e / 2, -least}},
                                  {-1 + e / 2, {-1, e / 4, least}},
                                  {-1, {-1, e / 4, -least}},
                                  {3 * least, {least, least, least}},
                                  {most, {most, most, -most}},
                                  {most, {most, half_step, -least}},
                                  {inf, {most, half_step}},
                                  {-inf, {-most, -most}},
                                  {-inf, {-inf, most, most}},
                                  {NAN, {inf, -inf}},
                                  {NAN, {1, NAN}},
                                  {0, {-0.0, -0.0, -0.0, -0.0}},
                                  {0, {-1, 1}}};
        EACH(known_sum, k, sums) {
            check_hidden(*type, k, 0, 0);
            check_hidden(*type, k, 20, 0);
            check_hidden(*type, k, small_tier() ? 9 : 300, 3);
        }
    }
}

TEST("/reduce/reproducible/dot-rounds-no-product") {
    EACH(kops_dtype, type, real_types) {
        const real e = epsilon_of(*type), least = tiniest_of(*type), most = most_of(*type);
        const struct {
            real dot, a[3], b[3];
        } cases[] = {{-e * e, {1 + e, -1}, {1 - e, 1}},
                     {3, {most, 3, most}, {most, 1, -most}},
                     {1 + e, {1, e / 2, least}, {1, 1, least}},
                     {-0.0, {least}, {-least}},
                     {0, {least}, {0.5}},
                     {least, {least, least}, {0.5, least}},
                     {2 * least, {least}, {1.5}},
                     {-INFINITY, {INFINITY, most}, {-1, most}},
                     {NAN, {INFINITY, 1}, {0, 1}}};
        for (int i = 0; i < COUNT(cases); i++)
            for (int64_t length = 3; length < 100; length += 67) {
                const kops_tensor a = constant_array(*type, SHAPE(length), DENSE, 0);
                const kops_tensor b = constant_array(*type, SHAPE(length), DENSE, 0);
                for (int j = 0; j < 3; j++) set(&a, j, cases[i].a[j]), set(&b, j, cases[i].b[j]);
                check_bits((fixed_call){.kind = DOT, .a = a, .b = b, .axes = AXIS(0)}, *type,
                           &cases[i].dot);
            }
    }
}

TEST("/reduce/reproducible/sum-rounds-to-the-compute-type-before-the-store") {
    const kops_tensor x = VECTOR(KOPS_F32, 0x1p25L, 1);
    check_bits((fixed_call){.op = KOPS_SUM, .a = x, .axes = AXIS(0)}, KOPS_I64, &(real){0x1p25L});
}

TEST("/reduce/reproducible/formula-rounds-each-step-and-sums-exactly") {
    for (int round = 0; round < rounds(30); round++) {
        const kops_dtype type = PICK(real_types);
        const shape s = random_shape(3, 5000);
        if (!s.ndim) continue;
        const bool product = one_in(2);
        const fixed_call c = {.op = KOPS_SUM,
                              .formula = product ? "a * b" : "(a - b) * a",
                              .a = spanning(type, s, random_layout(), 1),
                              .b = spanning(type, random_part_of(s), random_layout(), 1),
                              .axes = random_axes(s.ndim)};
        const kops_tensor terms = array(type, s, DENSE);
        for (int64_t i = 0; i < elements_in(s); i++) {
            const real a = get(&c.a, i), b = get_broadcast(&c.b, &s, i);
            set(&terms, i, fused(type, 0, a, product ? b : fused(type, a, b, -1)));
        }
        const bignum *sums = exact_sums(&terms, NULL, c.axes);
        const int64_t count = elements_in(groups_of(s, c.axes));
        real *expected = temporary(count, sizeof *expected);
        for (int64_t i = 0; i < count; i++) expected[i] = big_rounded(&sums[i], type);
        check_bits(c, type, expected);
        release_all();
    }
}
