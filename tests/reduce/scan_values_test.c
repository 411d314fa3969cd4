/* The accuracy of scans, their special values, and their bits in reproducible mode. */
#include "tests/reduce/scan.h"

#include <inttypes.h>

static const kops_dtype floating[] = {KOPS_F32, KOPS_F64};

static void check_values(kops_reduction op, kops_tensor x, kops_tensor wanted) {
    range *expected = temporary(size_of(&x), sizeof *expected);
    for (int64_t i = 0; i < size_of(&x); i++) expected[i] = exactly(get(&wanted, i));
    for (kops_math math = KOPS_MATH_DEFAULT; math <= KOPS_MATH_REPRODUCIBLE; math++)
        check_scan((scan){op, array(x.dtype, shape_of(&x), DENSE), x, 0, math, expected});
}

TEST("/reduce/scan/logsumexp-passes-over-minus-infinity") {
    check_values(KOPS_LOGSUMEXP, VECTOR(KOPS_F32, 2, -INFINITY, -INFINITY, 1),
                 VECTOR(KOPS_F32, 2, 2, 2, 2.3132617L));
    EACH(kops_dtype, d, floating) {
        check_values(KOPS_LOGSUMEXP, VECTOR(*d, -INFINITY, -INFINITY, -1e30L, 1e30L, INFINITY, 1),
                     VECTOR(*d, -INFINITY, -INFINITY, -1e30L, 1e30L, INFINITY, INFINITY));
    }
}

TEST("/reduce/scan/zeros-keep-their-signs") {
    EACH(kops_dtype, d, floating) {
        check_values(KOPS_SUM, VECTOR(*d, -0.0, -0.0, 0, -0.0), VECTOR(*d, -0.0, -0.0, 0, 0));
        check_values(KOPS_PROD, VECTOR(*d, -2, 0, -3, 5), VECTOR(*d, -2, -0.0, 0, 0));
        check_values(KOPS_MIN, VECTOR(*d, 0, -0.0, 0), VECTOR(*d, 0, -0.0, -0.0));
        check_values(KOPS_MAX, VECTOR(*d, -0.0, 0, -0.0), VECTOR(*d, -0.0, 0, 0));
    }
}

TEST("/reduce/scan/a-product-does-not-overflow-or-underflow-on-the-way") {
    EACH(kops_dtype, d, floating) {
        const real big = *d == KOPS_F32 ? 0x1p100L : 0x1p900L, least = tiniest_of(*d);
        check_values(KOPS_PROD, VECTOR(*d, big, big, 1 / big, 1 / big, 3 * least, least, big),
                     VECTOR(*d, big, INFINITY, big, 1, 3 * least, 0, 0));
        check_values(KOPS_PROD, VECTOR(*d, least, 0.125, big),
                     VECTOR(*d, least, 0, least / 8 * big));
        check_values(KOPS_PROD, VECTOR(*d, 0, 2, INFINITY, 1), VECTOR(*d, 0, 0, NAN, NAN));
        const kops_tensor x = constant_array(*d, SHAPE(700), DENSE, big);
        set(&x, 0, 0);
        check_values(KOPS_PROD, x, constant_array(*d, SHAPE(700), DENSE, 0));
    }
}

LARGE_TEST("/reduce/scan/a-product-comes-back-from-an-exponent-that-f32-cannot-hold") {
    const int64_t half = 400001;
    const kops_tensor x = constant_array(KOPS_F32, SHAPE(2 * half), DENSE, 0x1p-125L);
    const kops_tensor products = constant_array(KOPS_F32, SHAPE(2 * half), DENSE, 0);
    for (int64_t i = half; i < 2 * half; i++) set(&x, i, 0x1p125L);
    set(&products, 0, 0x1p-125L);
    set(&products, 2 * half - 2, 0x1p-125L);
    set(&products, 2 * half - 1, 1);
    check_values(KOPS_PROD, x, products);
}

TEST("/reduce/scan/special-values-in-every-position") {
    static const real specials[] = {NAN, INFINITY, -INFINITY, 0};
    enum { N = 70 };
    EACH(kops_reduction, op, scan_ops) {
        EACH(real, special, specials) {
            const kops_dtype dtype = PICK(floating);
            const kops_tensor x = scan_data(*op, dtype, SHAPE(N, N), DENSE);
            for (int64_t i = 0; i < N; i++) set(&x, i * N + i, *special);
            for (int64_t i = 0; i < N; i += 3) set(&x, i * N + random_in(0, N - 1), PICK(specials));
            check_scan((scan){.op = *op,
                              .out = array(dtype, SHAPE(N, N), DENSE),
                              .x = x,
                              .axis = one_in(3) ? 0 : 1});
            release_all();
        }
    }
}

TEST("/reduce/scan/an-infinity-lasts-through-later-pieces") {
    EACH(kops_dtype, d, floating) {
        const kops_tensor x = scan_data(KOPS_SUM, *d, SHAPE(4200), DENSE);
        set(&x, 70, INFINITY), set(&x, 4150, -INFINITY);
        for (kops_math math = KOPS_MATH_DEFAULT; math <= KOPS_MATH_REPRODUCIBLE; math++)
            check_scan((scan){KOPS_SUM, array(*d, SHAPE(4200), DENSE), x, 0, math, NULL});
    }
}

/* Equal terms make a plain loop's roundings all lean one way. */
TEST("/reduce/scan/error-does-not-grow-with-length") {
    const int64_t n = small_tier() ? 5000 : 100000;
    const shape shapes[] = {SHAPE(n), SHAPE(n / 3, 3), SHAPE(500, n / 500)};
    EACH(shape, s, shapes) {
        EACH(kops_dtype, d, floating) {
            check_scan((scan){.op = KOPS_SUM,
                              .out = array(*d, *s, DENSE),
                              .x = constant_array(*d, *s, DENSE, 0.1L)});
            release_all();
        }
    }
    const kops_tensor ramp = array(KOPS_F32, SHAPE(n), DENSE);
    for (int64_t i = 0; i < n; i++) set(&ramp, i, (real)i * 0x1p-20L);
    check_scan((scan){.op = KOPS_LOGSUMEXP, .out = array(KOPS_F32, SHAPE(n), DENSE), .x = ramp});
}

static const kops_reduction inexact_ops[] = {KOPS_SUM, KOPS_PROD, KOPS_LOGSUMEXP};

TEST("/reduce/scan/reproducible-bits-for-any-layout-and-for-a-row-alone") {
    const shape shapes[] = {SHAPE(37, 3), SHAPE(19, 131), SHAPE(2, 4200)};
    EACH(kops_reduction, op, inexact_ops) {
        EACH(shape, all, shapes) {
            const kops_dtype d = PICK(floating);
            scan s = {*op,
                      array(d, *all, random_output_layout()),
                      scan_data(*op, d, *all, random_layout()),
                      -1,
                      KOPS_MATH_REPRODUCIBLE,
                      NULL};
            s.expected = portable_scan(s);
            check_scan(s);
            s.x = kops_select(s.x, 0, 1), s.out = array(d, shape_of(&s.x), DENSE);
            s.expected += all->extent[1];
            check_scan(s);
            release_all();
        }
    }
}

/* With the test above, this holds every processor and GPU to one set of bits. The hashes pin the
 * order of the work; that the values are right is the oracle's to say. */
HOST_TEST("/reduce/scan/reproducible-bits-are-those-of-every-machine") {
    static const uint64_t wanted[][2] = {{0xdfec717cd793d7be, 0x33bcf5b3e2fca0d3},
                                         {0xace77d70afe216d5, 0xf0f033fe1dd0f538},
                                         {0x0d9ee0464bf9a295, 0x9e3dbef5f7f5c5c9}};
    enum { N = 4500 };
    for (int i = 0; i < COUNT(inexact_ops); i++) {
        for (int d = 0; d < COUNT(floating); d++) {
            const kops_tensor x = array(floating[d], SHAPE(N), DENSE);
            uint64_t bits = 1, hash = 0;
            for (int64_t k = 0; k < N; k++) {
                bits = bits * 6364136223846793005U + 1442695040888963407U;
                const int64_t draw = (int64_t)bits >> 16;
                set(&x, k, inexact_ops[i] == KOPS_PROD ? 1 + draw * 0x1p-52L : draw * 0x1p-45L);
            }
            const scan s = {inexact_ops[i],
                            array(floating[d], SHAPE(N), DENSE),
                            x,
                            0,
                            KOPS_MATH_REPRODUCIBLE,
                            NULL};
            check_scan(s);
            const range *results = portable_scan(s);
            for (int64_t k = 0; k < N; k++) {
                const double value = (double)results[k].least;
                memcpy(&bits, &value, sizeof bits);
                hash = (hash ^ hash >> 29 ^ bits) * 0x9e3779b97f4a7c15U;
            }
            if (hash != wanted[i][d])
                fail("scan %d of %s hashes to %#" PRIx64, s.op, dtype_name(x.dtype), hash);
        }
    }
}
