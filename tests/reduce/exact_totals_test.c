/* kops_exact: its words, and how they add, merge and round. */
#include "tests/reduce/exactness.h"

#include <fenv.h>

TEST("/reduce/exact/words-are-as-documented-for-any-dtypes-and-strides") {
    for (int round = 0; round < rounds(300); round++) {
        const shape s = random_shape(3, 400);
        const axis_mask axes = random_axes(s.ndim) | (elements_in(s) > 40 ? AXIS(0) : 0);
        const values kind = one_in(3) ? WILD : ORDINARY;
        const kops_tensor a = random_array(random_dtype(), s, random_layout(), kind);
        const kops_tensor b =
            random_array(random_dtype(), random_part_of(s), random_layout(), kind);
        check_words(a, one_in(2) ? &b : NULL, axes);
    }
}

TEST("/reduce/exact/words-do-not-depend-on-how-the-work-is-shared") {
    const int64_t length = small_tier() ? 2500 : 40001;
    for (int wide = 0; wide < 2; wide++)
        for (layout l = DENSE; l <= TRANSPOSED; l += TRANSPOSED) {
            const kops_tensor a =
                scattered(KOPS_F64, SHAPE(2, length), l, -1074 * wide, 1023 * wide);
            const kops_tensor b = scattered(KOPS_F64, SHAPE(length), DENSE, -1074 * wide, 9);
            check_words(a, &b, AXIS(1));
            check_words(random_array(KOPS_I64, SHAPE(2, length), l, ORDINARY), NULL, AXIS(1));
        }
}

TEST("/reduce/exact/rounds-no-integer-or-scalar") {
    const kops_tensor limits = VECTOR(KOPS_I64, INT64_MIN, INT64_MAX, INT64_MIN, 0x1p53L + 1);
    check_words(limits, &limits, AXIS(0));
    const kops_tensor tenth = scalar(KOPS_F64, 0.1);
    check_words(VECTOR(KOPS_F16, 3, 0.5), &tenth, AXIS(0));
    const kops_tensor large = scalar(KOPS_I64, 0x1p62L + 1);
    check_words(VECTOR(KOPS_F32, 3, 0x1p-149L), &large, AXIS(0));
    const kops_tensor odd = VECTOR(KOPS_I32, INT32_MAX, 0x1p24L + 1);
    check_words(VECTOR(KOPS_F32, 3, 5), &odd, AXIS(0));
}

static bool same_words(const kops_exact *a, const kops_exact *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static void check_value(const kops_exact *total, real expected) {
    const real got = kops_exact_value(total);
    if (!in_range(exactly(expected), got)) fail("the value is %La, and not %La", got, expected);
}

HOST_TEST("/reduce/exact/is-the-same-however-split-ordered-and-merged") {
    for (int round = 0; round < rounds(100); round++) {
        const int64_t length = random_in(1, 300);
        const int least = (int)random_in(-1074, 1023), most = (int)random_in(least, 1023);
        const kops_tensor a = scattered(KOPS_F64, SHAPE(length), DENSE, least, most);
        const kops_tensor b = scattered(KOPS_F64, SHAPE(length), DENSE, -least / 2 - 500, 1);
        kops_exact running = {{0}}, merged = {{0}}, added = {{0}};
        for (int64_t end = length, n; end > 0; end -= n) {
            n = random_in(0, end);
            const kops_tensor p = kops_slice(a, 0, end - n, n, 1),
                              q = kops_slice(b, 0, end - n, n, 1);
            kops_exact part = {{0}};
            SUCCEEDS(kops_exact_add_dot(NULL, &part, 1, &p, &q, KOPS_ALL_AXES));
            SUCCEEDS(kops_exact_add_dot(NULL, &running, 1, &q, &p, KOPS_ALL_AXES));
            kops_exact_merge(&merged, &part);
            for (int i = 0; i < KOPS_EXACT_WORDS; i++) added.words[i] += part.words[i];
        }
        const bignum *sum = exact_sums(&a, &b, AXIS(0));
        const kops_exact whole = big_total(sum);
        check_value(&added, big_rounded(sum, KOPS_F64));
        kops_exact_merge(&added, &(kops_exact){{0}});
        g_assert_true(same_words(&running, &whole));
        g_assert_true(same_words(&merged, &whole));
        g_assert_true(same_words(&added, &whole));
        release_all();
    }
}

HOST_TEST("/reduce/exact/adding-the-words-merges-a-billion-totals") {
    const real copies = 0x1p30L;
    for (int round = 0; round < rounds(100); round++) {
        const kops_tensor x = round % 10 ? scattered(KOPS_F64, SHAPE(99), DENSE, -1074, 900)
                                         : random_array(KOPS_F64, SHAPE(9), DENSE, WILD);
        kops_exact total = {{0}};
        SUCCEEDS(kops_exact_add(NULL, &total, 1, &x, KOPS_ALL_AXES));
        for (int i = 0; i < KOPS_EXACT_WORDS; i++) total.words[i] *= (int64_t)copies;
        const kops_tensor once = scalar(KOPS_F64, copies), twice = scalar(KOPS_F64, 2 * copies);
        check_value(&total, big_rounded(exact_sums(&x, &once, AXIS(0)), KOPS_F64));
        kops_exact_merge(&total, &total);
        const kops_exact doubled = big_total(exact_sums(&x, &twice, AXIS(0)));
        g_assert_true(same_words(&total, &doubled));
        release_all();
    }
}

LARGE_HOST_TEST("/reduce/exact/holds-many-of-the-largest-products") {
    const int64_t length = 1 << 18;
    const double most = (double)most_of(KOPS_F64), least = -most;
    const kops_tensor a = kops_broadcast(kops_scalar(&most, KOPS_F64), 1, &length);
    const kops_tensor b = kops_broadcast(kops_scalar(&least, KOPS_F64), 1, &length);
    kops_exact total = {{0}};
    SUCCEEDS(kops_exact_add_dot(NULL, &total, 1, &a, &a, KOPS_ALL_AXES));
    check_value(&total, INFINITY);
    SUCCEEDS(kops_exact_add(NULL, &total, 1, KOPS_REAL(0x1p-1074), KOPS_ALL_AXES));
    SUCCEEDS(kops_exact_add_dot(NULL, &total, 1, &a, &b, KOPS_ALL_AXES));
    check_value(&total, 0x1p-1074L);
}

HOST_TEST("/reduce/exact/ignores-the-rounding-mode") {
    const kops_tensor x = scattered(KOPS_F64, SHAPE(1000), DENSE, -20, 20);
    const bignum *sum = exact_sums(&x, &x, AXIS(0));
    const real expected = big_rounded(sum, KOPS_F64);
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    EACH(int, mode, modes) {
        kops_exact total = {{0}};
        fesetround(*mode);
        SUCCEEDS(kops_exact_add_dot(NULL, &total, 1, &x, &x, KOPS_ALL_AXES));
        check_value(&total, expected);
        g_assert_cmpint(fegetround(), ==, *mode);
        fesetround(FE_TONEAREST);
    }
}

HOST_TEST("/reduce/exact/reads-inputs-before-it-writes-totals") {
    enum { TOTALS = 3000 }; /* several groups */
    kops_exact *totals = temporary(TOTALS, sizeof *totals);
    for (int i = 0; i < TOTALS; i++) totals[i].words[68] = i; /* the digit that is worth 1 */
    const kops_tensor units = kops_select(kops_matrix(totals, KOPS_I64, TOTALS, 160), 1, 68);
    const kops_tensor reversed = kops_slice(units, 0, TOTALS - 1, TOTALS, -1);
    SUCCEEDS(kops_exact_add(NULL, totals, TOTALS, &reversed, KOPS_NO_AXES));
    for (int i = 0; i < TOTALS; i++) check_value(&totals[i], TOTALS - 1);
}

HOST_TEST("/reduce/exact/refuses-bad-arguments") {
    const kops_tensor x = constant_array(KOPS_F32, SHAPE(3, 4), DENSE, 1);
    const kops_tensor y = constant_array(KOPS_F32, SHAPE(5), DENSE, 1);
    kops_exact *totals = constant_array(KOPS_I64, SHAPE(4, KOPS_EXACT_WORDS), DENSE, 0).data;
    const kops_axes rows = KOPS_AXIS(1);
    REFUSED(kops_exact_add(NULL, totals, 4, &x, rows), KOPS_ERR_SHAPE, "count", "4", "3");
    REFUSED(kops_exact_add(NULL, totals, -3, &x, rows), KOPS_ERR_SHAPE, "count", "-3");
    REFUSED(kops_exact_add(NULL, NULL, 3, &x, rows), KOPS_ERR_ARGUMENT, "totals", "NULL");
    void *const askew = (char *)totals + 4;
    REFUSED(kops_exact_add(NULL, askew, 3, &x, rows), KOPS_ERR_ARGUMENT, "totals", "aligned");
    REFUSED(kops_exact_add(NULL, totals, 3, NULL, rows), KOPS_ERR_ARGUMENT, "x", "NULL");
    REFUSED(kops_exact_add(NULL, totals, 3, &x, 1), KOPS_ERR_ARGUMENT, "axes");
    REFUSED(kops_exact_add_dot(NULL, totals, 3, &x, &y, rows), KOPS_ERR_SHAPE, "b", "[5]");
    const int64_t absurd = (int64_t)1 << 58;
    const kops_tensor many = kops_broadcast(*KOPS_REAL(1), 1, &absurd);
    REFUSED(kops_exact_add(NULL, totals, absurd, &many, KOPS_NO_AXES), KOPS_ERR_ARGUMENT, "count");

    const kops_tensor none = kops_slice(x, 0, 0, 0, 1);
    SUCCEEDS(kops_exact_add(NULL, NULL, 0, &none, rows));
    kops_exact_merge(totals, NULL);
    g_assert_true(has_words(kops_last_error(), "other"));
    check_value(totals, 0);
    check_value(NULL, NAN);
    g_assert_true(has_words(kops_last_error(), "total"));
}
