/* The arithmetic of one statistic, from sums to coefficients.
 *
 * Data is measured about a pivot near its mean: d = (x - pivot) * scale, summed with its square.
 * Such sums merge by plain addition, across tiles, threads and pooled samples. They also show
 * whether they can be trusted. If the pivot was far from the mean, or the squares left the range,
 * kops_settle moves the pivot or the scale, and the data is measured again. */
#ifndef KOPS_NORMALIZE_STATISTIC_H
#define KOPS_NORMALIZE_STATISTIC_H

#include "normalize/task.h"

#include <float.h>
#include <math.h>

/* Each round cuts the pivot's error by a factor near epsilon, and the scale changes only once. */
enum { KOPS_MOST_ROUNDS = 8 };

typedef struct kops_deviations {
    double count, sum, squares; /* of d */
} kops_deviations;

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
    double huge_squares; /* with a sum below this, no deviation or offset is near overflow */
    double shrink;       /* makes any sum of squares finite */
    double tiny_square;  /* a mean square below this has lost bits to underflow */
    double coarse;       /* around a pivot this large, no deviation but 0 has so small a square */
    double grow;         /* makes the square of any subnormal normal */
    double extreme; /* a mean or factor beyond this, or a factor below its inverse, needs care */
    double nudge;   /* lifts any subnormal into the normal range */
    int top;        /* 2 to this power, and to its negative, are well inside the normal range */
} kops_range;

KOPS_INLINE kops_range kops_range_of(kops_dtype work) {
    if (work == KOPS_F32)
        return (kops_range){FLT_MAX, 0x1p200, 0x1p-70, 0x1p-110, 0x1p-20,
                            0x1p100, 0x1p60,  0x1p30,  124};
    return (kops_range){DBL_MAX, 0x1p1000, 0x1p-560, 0x1p-1000, 0x1p-420,
                        0x1p600, 0x1p500,  0x1p60,   1020};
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

/* Moves the pivot to the measured mean, and says whether that changed it. */
KOPS_INLINE bool kops_recenter(kops_dtype work, kops_statistic *s, kops_deviations m) {
    double mean = s->pivot * s->scale + m.sum / m.count;
    if (!isfinite(mean)) return false;
    if (s->scale != 1) mean /= s->scale;
    mean = kops_limit(mean, kops_range_of(work).largest);
    const double old = s->pivot;
    s->pivot = work == KOPS_F32 ? (double)(float)mean : mean;
    return s->pivot != old;
}

/* Takes in the moments of all the data. Gives false if it has to be measured again. With a given
 * mean the pivot is that mean, and stays. */
KOPS_INLINE bool kops_settle(kops_dtype work, bool mean_given, kops_statistic *s,
                             kops_deviations m) {
    const kops_range range = kops_range_of(work);
    s->count = m.count;
    s->offset = mean_given ? 0 : m.sum / m.count;
    s->squares = mean_given ? m.squares : m.squares - m.sum * s->offset;
    if (s->scale == 1) {
        if (!(m.squares < range.huge_squares))
            s->scale = range.shrink;
        else if (m.squares < m.count * range.tiny_square &&
                 (mean_given || fabs(s->pivot) < range.coarse))
            s->scale = range.grow;
        if (s->scale != 1) return false;
    }
    /* Subtracting the offset's share magnifies the sums' errors by their ratio. The bound of 16
     * epsilon allows 3, and the value nearest the mean always gives 2 or less. */
    return !(m.squares > 3 * s->squares) || !kops_recenter(work, s, m);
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
    return kops_in_two_steps(
        task->work, s, 1 / hypot(ldexp(scaled, power - ilogb(unit)), ldexp(least, power)), power);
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

/* `spread` is the group's own, if one is given. One that varies is for the kernel to apply. */
KOPS_INLINE kops_coefficients kops_coefficients_of(const kops_normalization *task,
                                                   const kops_statistic *s, bool spread_varies,
                                                   double spread) {
    if (spread_varies) return kops_in_two_steps(task->work, s, 1, 0);
    return task->spread.count ? kops_from_given(task, s, spread) : kops_from_measured(task, s);
}

/* out = (x - pivot) * gain + bias, with the call's scale and shift folded in. */
typedef struct kops_line {
    double gain, bias;
} kops_line;

KOPS_INLINE kops_line kops_fold(const kops_normalization *task, double offset, double factor) {
    const double gain = factor * task->scale;
    return (kops_line){gain, task->shift - offset * gain};
}

/* Whether that is as good as the coefficients. */
KOPS_INLINE bool kops_can_fold(const kops_normalization *task, kops_coefficients c) {
    const double extreme = kops_range_of(task->work).extreme;
    return c.scale == 1 && c.boost == 1 && fabs(c.pivot) < extreme &&
           fabs(c.offset * c.factor) < extreme && kops_is_moderate(task->work, c.factor) &&
           kops_is_moderate(task->work, task->scale);
}

#endif
