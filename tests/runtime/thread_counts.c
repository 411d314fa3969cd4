/* Any number of threads gives the same bits. */
#include "tests/runtime/errands.h"
#include "tests/runtime/ledger.h"

enum { MOST_THREADS = 257, KINDS = COUNT(errand_kinds) };

static void compare_with_one_thread(const errand *e, int first, int step) {
    g_autoptr(GBytes) wanted = results_of(e, 1);
    for (int threads = first; threads <= MOST_THREADS && !g_test_failed(); threads += step) {
        kops_context *ctx = context_for(e, threads);
        SUCCEEDS(e->kind->call(ctx, e));
        if (!leaves_results(e, wanted))
            fail("%d threads give other bits than one\n%s", threads, describe_errand(e));
        kops_context_destroy(ctx);
    }
}

/* The calls take turns, so that every count meets one of them. */
TEST("/runtime/threads/from-1-to-257-give-the-same-bits") {
    const int draws = small_tier() ? KINDS : 3 * KINDS;
    every_task_is_worth_a_thread = true;
    for (int i = 0; i < draws; i++, release_all()) {
        const errand e = draw_errand(&errand_kinds[i % KINDS], small_tier() ? 20000 : 150000);
        compare_with_one_thread(&e, 2 + i, small_tier() ? MOST_THREADS - 2 - i : draws);
    }
    every_task_is_worth_a_thread = false;
}

LARGE_TEST("/runtime/threads/257-give-the-same-bits-in-calls-that-have-work-for-them") {
    EACH(errand_kind, kind, errand_kinds) {
        const errand e = draw_errand(kind, 2200000);
        compare_with_one_thread(&e, MOST_THREADS, 1);
        release_all();
    }
}

/* Whole numbers, whose sums are exact in any order. A few are larger than the rest. */
static void check_large_reduction(kops_context *ctx, int64_t rows, int64_t cols, int axis) {
    const int64_t count = axis ? rows : cols;
    const kops_tensor x = array(KOPS_F32, SHAPE(rows, cols), DENSE);
    const kops_tensor got = array(KOPS_I64, SHAPE(count), DENSE);
    int64_t *sums = temporary(count, sizeof *sums), *places = temporary(count, sizeof *places);
    float *data = x.data, *greatest = temporary(count, sizeof *greatest);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++, data++) {
            const int64_t i = axis ? row : col, value = (int64_t)(random_bits() >> 59) + 1;
            *data = (float)(random_bits() % 999 ? value % 3 + 1 : value);
            sums[i] += (int64_t)*data;
            if (*data > greatest[i]) greatest[i] = *data, places[i] = axis ? col : row;
        }
    for (int pass = 0; pass < 3; pass++) {
        const bool index = pass == 2;
        SUCCEEDS(kops_set_math(ctx, pass == 1 ? KOPS_MATH_REPRODUCIBLE : KOPS_MATH_DEFAULT));
        SUCCEEDS(kops_reduce(ctx, index ? KOPS_ARGMAX : KOPS_SUM, &got, &x, KOPS_AXIS(axis)));
        if (memcmp(got.data, index ? places : sums, (size_t)count * sizeof *sums) != 0)
            fail("pass %d is wrong along axis %d of %s", pass, axis, describe(&x));
    }
}

LARGE_TEST("/runtime/threads/reductions-that-are-cut-for-128-cores-are-right") {
    static const int64_t rows[] = {1, 5, 130, 601, 4099, 70001, 1500007};
    kops_context *ctx = context_for(&(errand){0}, 128);
    every_task_is_worth_a_thread = true; /* so that threads share the merging too */
    EACH(int64_t, r, rows) for (int axis = *r == 1; axis < 2; axis++, release_all()) {
        check_large_reduction(ctx, *r, 4600000 / *r, axis);
    }
    every_task_is_worth_a_thread = false;
    kops_context_destroy(ctx);
}

/* Few threads take wide tiles, and many take narrow ones. Some columns overflow, and are redone. */
static void compare_widths(int64_t rows, int64_t cols, int64_t overflowing) {
    static const kops_reduction ops[] = {KOPS_SUM, KOPS_PROD, KOPS_MEAN, KOPS_NORM2,
                                         KOPS_LOGSUMEXP};
    const kops_tensor x = array(KOPS_F32, SHAPE(rows, cols), DENSE);
    const kops_tensor y[] = {array(KOPS_F32, SHAPE(cols), DENSE),
                             array(KOPS_F32, SHAPE(cols), DENSE)};
    for (int64_t i = 0; i < size_of(&x); i++)
        ((float *)x.data)[i] = (float)(random_real(0.5, 1.5) * (i % cols % overflowing ? 1 : 1e30));
    kops_context *contexts[] = {context_for(&(errand){0}, 1), context_for(&(errand){0}, 128)};
    for (int op = 0; op <= COUNT(ops); op++) {
        for (int i = 0; i < 2; i++) {
            SUCCEEDS(op < COUNT(ops) ? kops_reduce(contexts[i], ops[op], y + i, &x, KOPS_AXIS(0))
                                     : kops_moments(contexts[i], NULL, y + i, &x, KOPS_AXIS(0), 0));
        }
        if (memcmp(y[0].data, y[1].data, (size_t)cols * sizeof(float)) != 0)
            fail("operation number %d differs for %s", op, describe(&x));
    }
    kops_context_destroy(contexts[0]), kops_context_destroy(contexts[1]);
}

LARGE_TEST("/runtime/threads/the-width-of-a-tile-changes-no-columns-bits") {
    compare_widths(1100, 4001, 50);
    compare_widths(20, 270001, 5003);
}
