/* A record of a table of statistics, for the host and GPUs alike.
 *
 * Reductions leave their findings in it. Those are f64, which cannot hold the spread of every f64
 * array, nor does every deviation from a given mean fit the compute type. So some are found again
 * with the terms scaled. The summary that replaces them stays at the scale that suits its size. */
#ifndef KOPS_NORMALIZE_RECORD_H
#define KOPS_NORMALIZE_RECORD_H

#include "normalize/statistic.h"
#include "reduce/states.h"

/* Of the terms times `scale`. That of a softmax has the maximum as its mean, and the sum of
 * exponentials as its squares. */
typedef struct kops_summary {
    double count, scale;
    double mean[2];    /* a high and a low part; 0 where the mean is given */
    double squares[2]; /* of the deviations from the mean in use */
} kops_summary;

typedef union kops_record {
    double findings[6]; /* at kops_findings_at */
    kops_summary summary;
} kops_record;

/* A given mean has one finding, a norm. Otherwise there are up to three, and none is shrunk. */
KOPS_INLINE int kops_findings_at(kops_scale scale) {
    return scale == KOPS_GROWN ? 3 : scale == KOPS_SHRUNK;
}

/* The scales at which findings may be needed, besides the terms' own. */
KOPS_INLINE unsigned kops_other_scales(const kops_normalization *task) {
    if (kops_is_softmax(task->kind)) return 0;
    const bool wide = task->work == KOPS_F64;
    const bool may_overflow = task->mean.count && (wide || task->kind != KOPS_NORM_RMS);
    return (wide ? KOPS_GROWN : 0) | (may_overflow ? KOPS_SHRUNK : 0);
}

KOPS_INLINE double kops_factor_for(const kops_normalization *task, kops_scale scale) {
    return kops_scale_factor(KOPS_REDUCE_SPREAD, task->work, scale);
}

/* The scale that suits a record, by its first findings. */
KOPS_INLINE kops_scale kops_scale_of(const kops_normalization *task, const kops_record *r) {
    const double ordinary = kops_range_of(task->work).ordinary;
    const double mean = fabs(r->findings[0]), root = task->mean.count ? 0 : r->findings[2];
    if (mean * ordinary < 1 && root * ordinary < 1) return KOPS_GROWN;
    return mean < ordinary && root < ordinary ? KOPS_AS_THEY_ARE : KOPS_SHRUNK;
}

KOPS_INLINE kops_summary kops_summary_of(const kops_normalization *task, const kops_record *r,
                                         double count) {
    const double *found = r->findings;
    if (kops_is_softmax(task->kind)) return (kops_summary){count, 1, {found[0], 0}, {found[1], 0}};
    const kops_scale scale = kops_scale_of(task, r);
    const bool found_again = kops_other_scales(task) & scale;
    const double factor = kops_factor_for(task, scale), rest = found_again ? 1 : factor;
    if (found_again) found += kops_findings_at(scale);
    const double root = found[task->mean.count ? 0 : 2] * rest;
    if (task->mean.count) return (kops_summary){count, factor, {0, 0}, {root * root, 0}};
    return (kops_summary){
        count, factor, {found[0] * rest, found[1] * rest}, {root * root * count, 0}};
}

KOPS_INLINE double kops_first_lane(vec v) {
    double x;
    vec_store(KOPS_F64, &x, 0, 1, v);
    return x;
}

KOPS_INLINE vec_moments kops_moments_at(const kops_summary *s, double scale) {
    const kops_dtype t = KOPS_F64;
    const double ratio = scale == s->scale ? 1 : scale / s->scale;
    const vec_moments m = {
        vec_real(t, s->count),
        {vec_real(t, s->mean[0] * ratio), vec_real(t, s->mean[1] * ratio)},
        {vec_real(t, s->squares[0] * ratio * ratio), vec_real(t, s->squares[1] * ratio * ratio)}};
    return m;
}

/* Either may be all zero, for no terms. Not for a softmax. */
KOPS_INLINE kops_summary kops_merge_summaries(const kops_summary *a, const kops_summary *b) {
    if (a->count == 0 || b->count == 0) return a->count == 0 ? *b : *a;
    if (a->count < b->count) { /* the mean moves from the larger side's, or it would cancel */
        const kops_summary *larger = b;
        b = a, a = larger;
    }
    const double scale = a->scale < b->scale ? a->scale : b->scale;
    const double count = a->count + b->count;
    if (!isfinite(a->mean[0] + b->mean[0]))
        return (kops_summary){count, scale, {a->mean[0] + b->mean[0], 0}, {NAN, 0}};
    const vec_moments m = vec_merge_moments(kops_moments_at(a, scale), kops_moments_at(b, scale));
    return (kops_summary){count,
                          scale,
                          {kops_first_lane(m.mean.a), kops_first_lane(m.mean.b)},
                          {kops_first_lane(m.squares.a), kops_first_lane(m.squares.b)}};
}

KOPS_INLINE double kops_squares_of(const kops_summary *s) {
    return isfinite(s->squares[1]) ? s->squares[0] + s->squares[1] : s->squares[0];
}

/* A softmax's sum. That of nothing but -inf is 0. */
KOPS_INLINE double kops_exponentials_of(const kops_summary *s) {
    return s->mean[0] == -HUGE_VAL ? 0 : s->squares[0];
}

/* The mean, or else the stddev, in the compute type. */
KOPS_INLINE double kops_saved_value(const kops_normalization *task, const kops_summary *s,
                                    bool mean) {
    const double freedom = s->count - task->ddof;
    if (s->count == 0 || !(mean || freedom > 0)) return NAN;
    const double x =
        (mean ? s->mean[0] + s->mean[1] : sqrt(kops_squares_of(s) / freedom)) / s->scale;
    return task->work == KOPS_F32 ? (double)(float)x : x;
}

/* `mean` is the given one, if there is one. */
KOPS_INLINE kops_statistic kops_statistic_of(const kops_normalization *task, const kops_summary *s,
                                             double mean) {
    kops_statistic statistic = {mean, s->scale, 0, kops_squares_of(s), s->count};
    if (task->mean.count) return statistic;
    mean = s->mean[0] + s->mean[1];
    if (s->scale != 1) mean /= s->scale;
    statistic.pivot = isfinite(s->mean[0]) ? kops_nearest(task->work, mean) : 0;
    statistic.offset = s->mean[0] - statistic.pivot * s->scale + s->mean[1];
    return statistic;
}

#endif
