/* The header's definitions of the reductions, in long double. */
#include "tests/reduce/oracle.h"

bool is_floating_reduction(kops_reduction op) {
    return op >= KOPS_MEAN;
}

bool gives_index(kops_reduction op) {
    return op == KOPS_ARGMIN || op == KOPS_ARGMAX;
}

terms without_nan(terms t) {
    terms kept = {t.at, 0};
    for (int64_t i = 0; i < t.count; i++)
        if (!isnan(t.at[i])) kept.at[kept.count++] = t.at[i];
    return kept;
}

range within_bound(kops_dtype out, kops_dtype compute, real value, real magnitude) {
    return stored_within(out, value, 4 * epsilon_of(compute) * magnitude);
}

/* A result below the normal range is rounded to a multiple of the least subnormal. */
static range within_ratio(kops_dtype out, kops_dtype compute, real value, real epsilons) {
    const real error = epsilons * epsilon_of(compute) * fabsl(value) + tiniest_of(compute) / 2;
    const range allowed = stored_within(out, value, error),
                wide = stored_within(compute, value, error);
    return (range){isinf(wide.least) ? rounded(out, wide.least) : allowed.least,
                   isinf(wide.most) ? rounded(out, wide.most) : allowed.most};
}

static real itself(real x) {
    return x;
}

static real square(real x) {
    return x * x;
}

static real exp_of(real x) {
    return expl(x);
}

static real sum_about(terms t, real centre, real (*f)(real)) {
    total sum = {0};
    for (int64_t i = 0; i < t.count; i++) add_term(&sum, f(t.at[i] - centre));
    return value_of(sum);
}

static int64_t nonzero(terms t) {
    int64_t count = 0;
    for (int64_t i = 0; i < t.count; i++) count += t.at[i] != 0;
    return count;
}

/* The first NaN, or else the first of the greatest of the terms times a sign. */
static int64_t best_index(terms t, int sign) {
    int64_t best = 0;
    for (int64_t i = 1; i < t.count && !isnan(t.at[best]); i++)
        if (isnan(t.at[i]) || t.at[i] * sign > t.at[best] * sign) best = i;
    return best;
}

static real extreme(terms t, int sign) {
    if (!t.count) return NAN;
    real best = t.at[best_index(t, sign)];
    for (int64_t i = 0; i < t.count; i++)
        if (t.at[i] == best && !signbit(t.at[i]) == (sign > 0)) best = t.at[i];
    return best;
}

static real largest_magnitude(terms t) {
    return t.count ? fmaxl(fabsl(extreme(t, 1)), fabsl(extreme(t, -1))) : 0;
}

static int64_t wrapping(kops_reduction op, terms t) {
    uint64_t result = op == KOPS_PROD;
    for (int64_t i = 0; i < t.count; i++) {
        const uint64_t term = (uint64_t)(int64_t)t.at[i], size = t.at[i] < 0 ? -term : term;
        if (op == KOPS_PROD)
            result *= term;
        else if (op == KOPS_NORM_INF)
            result = MAX(result, size);
        else
            result += op == KOPS_NORM1 ? size : term;
    }
    return (int64_t)result;
}

static real product(terms t) {
    long_product p = {1, 0};
    real value = 1;
    for (int64_t i = 0; i < t.count; i++) value = add_factor(&p, t.at[i]);
    return value;
}

static range mean(kops_dtype out, kops_dtype compute, terms t) {
    const real value = t.count ? sum_about(t, 0, itself) / t.count : NAN;
    const real magnitude = sum_about(t, 0, fabsl) / MAX(t.count, 1);
    const range allowed = within_bound(out, compute, value,
                                       magnitude + tiniest_of(compute) / epsilon_of(compute) / 8);
    if (out != compute || !isfinite(value)) return allowed;
    /* The bound may reach past the largest value, but a mean of finite terms fits. */
    return (range){MAX(allowed.least, least_of(out)), MIN(allowed.most, most_of(out))};
}

static range logsumexp(kops_dtype out, kops_dtype compute, terms t) {
    const real top = t.count ? extreme(t, 1) : -INFINITY;
    if (!isfinite(top)) return stored(out, compute, top);
    const real rest = logl(sum_about(t, top, exp_of));
    return within_bound(out, compute, top + rest, 1 + fabsl(top) + rest);
}

range reduced(kops_reduction op, kops_dtype out, kops_dtype compute, terms t) {
    const bool wraps = compute == KOPS_I64;
    switch (op) {
    case KOPS_NANSUM: return reduced(KOPS_SUM, out, compute, without_nan(t));
    case KOPS_NANMEAN: return reduced(KOPS_MEAN, out, compute, without_nan(t));
    case KOPS_NANMIN: return reduced(KOPS_MIN, out, compute, without_nan(t));
    case KOPS_NANMAX: return reduced(KOPS_MAX, out, compute, without_nan(t));
    case KOPS_MIN: return stored(out, compute, extreme(t, -1));
    case KOPS_MAX: return stored(out, compute, extreme(t, 1));
    case KOPS_ARGMIN: return exactly(best_index(t, -1));
    case KOPS_ARGMAX: return exactly(best_index(t, 1));
    case KOPS_ANY: return exactly(nonzero(t) > 0);
    case KOPS_ALL: return exactly(nonzero(t) == t.count);
    case KOPS_COUNT_NONZERO: return stored(out, KOPS_I64, nonzero(t));
    case KOPS_MEAN: return mean(out, compute, t);
    case KOPS_NORM2: return within_ratio(out, compute, sqrtl(sum_about(t, 0, square)), 16);
    case KOPS_LOGSUMEXP: return logsumexp(out, compute, t);
    default: break;
    }
    if (wraps) return stored(out, compute, wrapping(op, t));
    if (op == KOPS_NORM_INF) return stored(out, compute, largest_magnitude(t));
    if (op == KOPS_PROD) return within_ratio(out, compute, product(t), t.count);
    const real magnitude = sum_about(t, 0, fabsl);
    return within_bound(out, compute, op == KOPS_NORM1 ? magnitude : sum_about(t, 0, itself),
                        magnitude);
}

range variance_of(kops_dtype out, kops_dtype compute, terms t, double ddof) {
    if (!t.count || (double)t.count <= ddof) return stored(out, compute, NAN);
    const real centre = sum_about(t, 0, itself) / t.count;
    const real squares =
        sum_about(t, centre, square) - square(sum_about(t, centre, itself)) / t.count;
    return within_ratio(out, compute, squares / ((double)t.count - ddof), 16);
}
