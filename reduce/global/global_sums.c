/* Global sums, dot products and moments, from exact totals. */
#include "reduce/global/exchange.h"
#include "reduce/wide.h"

/* ---- From totals to results ------------------------------------------------------------------ */

static void load(kops_wide *w, const kops_exact *total) {
    kops_wide_clear(w);
    kops_wide_add_total(w, total);
}

static int64_t digit_at(const kops_wide *w, int i) {
    return i >= w->low && i < w->high ? w->digit[i] : 0;
}

/* f64 cannot carry every int64, so this rounds the digits themselves. Those below the point make
 * less than a half, unless the first is at its least. */
static int64_t round_to_int64(const kops_wide *w) {
    enum { ONES = -KOPS_LEAST_PLACE / KOPS_DIGIT_BITS };
    if (w->specials == KOPS_SAW_INFINITY) return INT64_MAX;
    if (w->specials) return w->specials == KOPS_SAW_MINUS_INFINITY ? INT64_MIN : 0;
    if (w->low < w->high && w->high > ONES + 3)
        return w->digit[w->high - 1] < 0 ? INT64_MIN : INT64_MAX;

    __extension__ __int128 whole = 0;
    for (int i = ONES + 2; i >= ONES; i--) whole = whole * 0x100000000 + digit_at(w, i);
    if (digit_at(w, ONES - 1) == INT32_MIN) {
        int next = ONES - 2;
        while (next >= w->low && !w->digit[next]) next--;
        whole -= next >= w->low ? w->digit[next] < 0 : whole % 2 != 0;
    }
    return whole < INT64_MIN ? INT64_MIN : whole > INT64_MAX ? INT64_MAX : (int64_t)whole;
}

/* An f64 that is rounded to odd leaves the one rounding to a narrower dtype's store. */
static bool rounds_again(kops_dtype dtype) {
    return kops_size(dtype) < 8;
}

/* The leading bits of a quotient, in the form of kops_wide_lead's. */
static kops_term divide(kops_term lead, kops_term divisor) {
    const int zeros = __builtin_clzll(divisor.magnitude);
    const uint64_t by = divisor.magnitude << zeros;
    const int shift = lead.magnitude < by ? 64 : 63;
    const kops_u128 dividend = (kops_u128)lead.magnitude << shift;
    lead.magnitude = (uint64_t)(dividend / by) | (dividend % by != 0);
    lead.place -= shift + divisor.place - zeros;
    return lead;
}

static double mean_of(const kops_wide *sum, int64_t n, bool to_odd) {
    if (!n || sum->specials) return kops_special_value(n ? sum->specials : KOPS_SAW_NAN);
    if (sum->low == sum->high) return 0;
    return kops_round_lead(divide(kops_wide_lead(sum), kops_whole_term(n)), to_odd);
}

static kops_term term_at(const kops_wide *w, int i) {
    kops_term t = kops_whole_term(w->digit[i]);
    t.place = i * KOPS_DIGIT_BITS + KOPS_LEAST_PLACE;
    return t;
}

/* (n * squares - sum^2) / n / (n - ddof). The difference is exact, so it may cancel at will. */
static double variance_of(const kops_wide *sum, const kops_wide *squares, int64_t n, double ddof,
                          bool to_odd) {
    const double freedom = (double)n - ddof;
    if (!n || sum->specials || freedom <= 0) return kops_special_value(KOPS_SAW_NAN);
    kops_wide spread;
    kops_wide_clear(&spread);
    for (int i = squares->low; i < squares->high; i++)
        kops_wide_add_product(&spread, term_at(squares, i), kops_whole_term(n));
    for (int i = sum->low; i < sum->high; i++) {
        kops_term negated = term_at(sum, i);
        negated.negative = !negated.negative;
        for (int j = sum->low; j < sum->high; j++)
            kops_wide_add_product(&spread, negated, term_at(sum, j));
    }
    kops_wide_carry(&spread);
    if (spread.low == spread.high || __builtin_isinf(freedom)) return 0;
    const kops_term about_mean = divide(kops_wide_lead(&spread), kops_whole_term(n));
    return kops_round_lead(divide(about_mean, kops_real_term(freedom)), to_odd);
}

/* Each result has taken the place of its total's first word. */
static kops_status store(const kops_exchange *e, const kops_tensor *out, kops_exact *totals,
                         kops_dtype dtype) {
    if (!out) return KOPS_OK;
    const kops_tensor results = kops_results_like(out, (int64_t *)totals, dtype, KOPS_EXACT_WORDS);
    return kops_copy(e->ctx, out, &results);
}

static void put_real(kops_exact *total, double value) {
    memcpy(total->words, &value, sizeof value);
}

/* ---- Sums and dot products ------------------------------------------------------------------- */

static kops_status contribute_sums(kops_exchange *e, const kops_tensor *out,
                                   const kops_named *factors, int count, kops_axes axes) {
    kops_reduce_task task;
    kops_exact *totals = (kops_exact *)e->words;
    KOPS_TRY(kops_exchange_admit(e, &task, &(kops_named){"out", out}, 1, factors, count, axes));
    if (count == 1) return kops_exact_add(e->ctx, totals, e->count, factors->tensor, axes);
    return kops_exact_add_dot(e->ctx, totals, e->count, factors[0].tensor, factors[1].tensor, axes);
}

static kops_status deliver_sums(const kops_exchange *e, const kops_tensor *out) {
    kops_exact *totals = (kops_exact *)e->words;
    const kops_rounding how = rounds_again(out->dtype) ? KOPS_TO_ODD : KOPS_TO_NEAREST;
    for (int64_t i = 0; i < e->count; i++) {
        kops_wide sum;
        load(&sum, totals + i);
        if (out->dtype == KOPS_I64)
            totals[i].words[0] = round_to_int64(&sum);
        else
            put_real(totals + i, kops_wide_round(&sum, how).value);
    }
    return store(e, out, totals, out->dtype == KOPS_I64 ? KOPS_I64 : KOPS_F64);
}

static kops_status sum_products(kops_context *ctx, const char *name, const kops_tensor *out,
                                const kops_named *factors, int factor_count, kops_axes axes,
                                int64_t count, const kops_team *team) {
    kops_exchange e;
    KOPS_TRY(kops_exchange_open(&e, ctx, team, name, KOPS_MERGE_ADD, count, 0, KOPS_EXACT_WORDS));
    const kops_status status =
        kops_exchange_merge(&e, contribute_sums(&e, out, factors, factor_count, axes));
    return kops_exchange_close(&e, status ? status : deliver_sums(&e, out));
}

kops_status kops_global_sum(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                            kops_axes axes, int64_t count, const kops_team *team) {
    return sum_products(ctx, __func__, out, &(kops_named){"x", x}, 1, axes, count, team);
}

kops_status kops_global_dot(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                            const kops_tensor *b, kops_axes axes, int64_t count,
                            const kops_team *team) {
    return sum_products(ctx, __func__, out, (kops_named[]){{"a", a}, {"b", b}}, 2, axes, count,
                        team);
}

/* ---- Moments. The message is the number of terms, their totals, and those of their squares. ---
 */

static kops_status contribute_moments(kops_exchange *e, const kops_tensor *mean,
                                      const kops_tensor *variance, const kops_tensor *x,
                                      kops_axes axes, double ddof) {
    if (__builtin_isnan(ddof)) return KOPS_FAIL(e->name, KOPS_ERR_ARGUMENT, "ddof is NaN");
    kops_reduce_task task;
    const kops_named outputs[] = {{"mean", mean}, {"variance", variance}};
    KOPS_TRY(kops_exchange_admit(e, &task, outputs, 2, &(kops_named){"x", x}, 1, axes));
    kops_exact *sums = (kops_exact *)(e->words + 1);
    e->words[0] = task.depth;
    KOPS_TRY(kops_exact_add(e->ctx, sums, e->count, x, axes));
    return variance ? kops_exact_add_dot(e->ctx, sums + e->count, e->count, x, x, axes) : KOPS_OK;
}

static kops_status deliver_moments(const kops_exchange *e, const kops_tensor *mean,
                                   const kops_tensor *variance, double ddof) {
    const int64_t n = e->words[0];
    kops_exact *sums = (kops_exact *)(e->words + 1), *squares = sums + e->count;
    for (int64_t i = 0; i < e->count; i++) {
        kops_wide sum, square;
        load(&sum, sums + i);
        load(&square, squares + i);
        if (mean) put_real(sums + i, mean_of(&sum, n, rounds_again(mean->dtype)));
        if (variance)
            put_real(squares + i,
                     variance_of(&sum, &square, n, ddof, rounds_again(variance->dtype)));
    }
    KOPS_TRY(store(e, mean, sums, KOPS_F64));
    return store(e, variance, squares, KOPS_F64);
}

kops_status kops_global_moments(kops_context *ctx, const kops_tensor *mean,
                                const kops_tensor *variance, const kops_tensor *x, kops_axes axes,
                                double ddof, int64_t count, const kops_team *team) {
    kops_exchange e;
    KOPS_TRY(kops_exchange_open(&e, ctx, team, __func__, KOPS_MERGE_ADD, count, 1,
                                2 * KOPS_EXACT_WORDS));
    const kops_status status =
        kops_exchange_merge(&e, contribute_moments(&e, mean, variance, x, axes, ddof));
    return kops_exchange_close(&e, status ? status : deliver_moments(&e, mean, variance, ddof));
}
