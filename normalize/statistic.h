/* From one statistic to the coefficients that map its elements, at any size that the compute type
 * has. Only exact and correctly rounded operations are used, so every device gets the same bits. */
#ifndef KOPS_NORMALIZE_STATISTIC_H
#define KOPS_NORMALIZE_STATISTIC_H

#include "normalize/task.h"

#include <float.h>
#include <math.h>

typedef struct kops_statistic {
    double pivot;   /* a value of the compute type */
    double scale;   /* a power of two */
    double offset;  /* (mean - pivot) * scale */
    double squares; /* about the mean, times scale^2 */
    double count;
} kops_statistic;

/* z = ((x - pivot) * scale - offset) * factor * boost. Scale and boost are powers of two, and are 1
 * unless the data or the root is extreme. A scale of 0 stands for z = 0, whatever x is. */
typedef struct kops_coefficients {
    double pivot, scale, offset, factor, boost;
} kops_coefficients;

/* Powers of two that keep a compute type in range. */
typedef struct kops_range {
    double largest;
    double ordinary; /* data of a size between this and its inverse needs no scale */
    double extreme;  /* a mean or factor beyond this, or a factor below its inverse, needs care */
    double nudge;    /* lifts any subnormal into the normal range */
    int top;         /* 2 to this power, and to its negative, are well inside the normal range */
} kops_range;

KOPS_INLINE kops_range kops_range_of(kops_dtype work) {
    if (work == KOPS_F32) return (kops_range){FLT_MAX, 0x1p50, 0x1p60, 0x1p30, 124};
    return (kops_range){DBL_MAX, 0x1p400, 0x1p500, 0x1p60, 1020};
}

/* Whether a product of two such numbers is sure to be normal. */
KOPS_INLINE bool kops_is_moderate(kops_dtype work, double x) {
    const double extreme = kops_range_of(work).extreme;
    return fabs(x) < extreme && fabs(x) * extreme > 1;
}

/* NaN stays NaN. */
KOPS_INLINE double kops_limit(double x, double largest) {
    if (x > largest) return largest;
    return x < -largest ? -largest : x;
}

/* The value of the compute type that is nearest to a finite x. */
KOPS_INLINE double kops_nearest(kops_dtype work, double x) {
    x = kops_limit(x, kops_range_of(work).largest);
    return work == KOPS_F32 ? (double)(float)x : x;
}

/* An exponent from logb, which is not finite for 0, infinity and NaN. */
KOPS_INLINE int kops_exponent(double logarithm) {
    return (int)fmin(fmax(logarithm, -4096.0), 4096.0);
}

KOPS_INLINE bool kops_is_plain(kops_dtype work, const kops_statistic *s, double factor) {
    return s->scale == 1 && kops_is_moderate(work, factor);
}

KOPS_INLINE kops_coefficients kops_in_one_step(const kops_statistic *s, double factor) {
    return (kops_coefficients){s->pivot, 1, s->offset, factor, 1};
}

/* Multiplies by fraction * 2^power, in two like steps. Each intermediate then lies between the
 * deviation and the result, and leaves the range no sooner than they do. */
KOPS_INLINE kops_coefficients kops_in_two_steps(kops_dtype work, const kops_statistic *s,
                                                double fraction, int power) {
    const kops_range range = kops_range_of(work);
    double scale = 1;
    if (s->scale != 1) scale = s->scale > 1 ? range.nudge : 1 / range.nudge;
    const int both =
        (int)kops_clamp(power - ilogb(scale), -2 * (int64_t)range.top, 2 * (int64_t)range.top);
    return (kops_coefficients){s->pivot, scale, s->offset * (scale / s->scale),
                               ldexp(fraction, both / 2), ldexp(1.0, both - both / 2)};
}

KOPS_INLINE kops_coefficients kops_all_zero(void) {
    return (kops_coefficients){0, 0, 0, 0, 0};
}

/* Divides by sqrt(stddev^2 + epsilon), where `scaled` is stddev times `unit`, a power of two. */
KOPS_INLINE kops_coefficients kops_from_extreme(const kops_normalization *task,
                                                const kops_statistic *s, double scaled,
                                                double unit) {
    if (scaled == 0 && task->epsilon == 0) return kops_all_zero();
    const double least = sqrt(task->epsilon);
    const int power = -kops_exponent(fmax(logb(scaled) - logb(unit), logb(least)));
    const double a = ldexp(scaled, power - ilogb(unit)), b = ldexp(least, power);
    return kops_in_two_steps(task->work, s, 1 / sqrt(a * a + b * b), power);
}

KOPS_INLINE kops_coefficients kops_from_measured(const kops_normalization *task,
                                                 const kops_statistic *s) {
    const double freedom = s->count - task->ddof;
    if (!(freedom > 0)) return kops_all_zero();
    const double variance = (s->squares < 0 ? 0 : s->squares) / freedom;
    const double plain = 1 / sqrt(variance + task->epsilon);
    return kops_is_plain(task->work, s, plain)
               ? kops_in_one_step(s, plain)
               : kops_from_extreme(task, s, sqrt(variance), s->scale);
}

/* From a stddev or a multiplier. */
KOPS_INLINE kops_coefficients kops_from_given(const kops_normalization *task,
                                              const kops_statistic *s, double spread) {
    const double plain = task->is_multiplier ? spread : 1 / sqrt(spread * spread + task->epsilon);
    if (kops_is_plain(task->work, s, plain)) return kops_in_one_step(s, plain);
    if (!task->is_multiplier) return kops_from_extreme(task, s, spread, 1);
    const int power = kops_exponent(logb(spread));
    return kops_in_two_steps(task->work, s, ldexp(spread, -power), power);
}

/* For a spread that the kernel applies. That may be of any size, so a scale could take the result
 * out of range on the way. Only data whose offset would be subnormal gets one. */
KOPS_INLINE kops_coefficients kops_before_spread(kops_dtype work, const kops_statistic *s) {
    const kops_range range = kops_range_of(work);
    const double size = fmax(fabs(s->pivot), sqrt(s->squares / s->count) / s->scale);
    if (s->scale > 1 && size * range.extreme * range.nudge < 1)
        return kops_in_two_steps(work, s, 1, 0);
    return (kops_coefficients){s->pivot, 1, s->offset / s->scale, 1, 1};
}

/* `spread` is the group's own, if one is given. One that varies is for the kernel to apply. */
KOPS_INLINE kops_coefficients kops_coefficients_of(const kops_normalization *task,
                                                   const kops_statistic *s, bool spread_varies,
                                                   double spread) {
    if (spread_varies) return kops_before_spread(task->work, s);
    return task->spread.count ? kops_from_given(task, s, spread) : kops_from_measured(task, s);
}

/* out = (x - pivot) * gain + bias, with a weight and a bias folded in. */
typedef struct kops_line {
    double gain, bias;
} kops_line;

KOPS_INLINE kops_line kops_fold(double offset, double factor, double weight, double bias) {
    const double gain = factor * weight;
    return (kops_line){gain, bias - offset * gain};
}

/* Whether that is as good as the coefficients. */
KOPS_INLINE bool kops_can_fold(kops_dtype work, kops_coefficients c, double weight) {
    const double extreme = kops_range_of(work).extreme;
    return c.scale == 1 && c.boost == 1 && fabs(c.pivot) < extreme &&
           fabs(c.offset * c.factor) < extreme && kops_is_moderate(work, c.factor) &&
           kops_is_moderate(work, weight);
}

/* The same for a statistic whose data is constant, with a factor of 0. Padding and blank channels
 * are too common to be left to the careful way. */
KOPS_INLINE bool kops_is_blank(const kops_normalization *task, const kops_statistic *s,
                               double weight) {
    return !task->spread.count && s->squares == 0 && s->offset == 0 &&
           kops_is_moderate(task->work, weight);
}

#endif
