/* The arithmetic of one statistic, from sums to coefficients.
 *
 * Data is measured about a pivot near its mean: d = (x - pivot) * scale, summed with its square.
 * Such sums merge by plain addition, across tiles, threads and pooled samples. They also show
 * whether they can be trusted. If the pivot was far from the mean, or the squares left the range,
 * kops_settle moves the pivot or the scale, and the data is measured again. */
#ifndef KOPS_NORMALIZE_STATISTIC_H
#define KOPS_NORMALIZE_STATISTIC_H

#include "normalize/normalize.h"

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

/* z = ((x - pivot) * scale - offset) * factor. A scale of 0 stands for z = 0, whatever x is. */
typedef struct kops_coefficients {
    double pivot, scale, offset, factor;
} kops_coefficients;

/* Powers of two that keep a compute type in range. */
typedef struct kops_range {
    double largest;
    double shrink;      /* makes any sum of squares finite */
    double tiny_square; /* a mean square below this has lost bits to underflow */
    double coarse;      /* around a pivot this large, no deviation but 0 has so small a square */
    double grow;        /* makes the square of any subnormal normal */
    double extreme;     /* a mean or root beyond this, or a root below its inverse, needs care */
    double nudge;       /* lifts any subnormal into the normal range */
} kops_range;

KOPS_INLINE kops_range kops_range_of(kops_dtype work) {
    if (work == KOPS_F32)
        return (kops_range){FLT_MAX, 0x1p-70, 0x1p-110, 0x1p-20, 0x1p100, 0x1p90, 0x1p30};
    return (kops_range){DBL_MAX, 0x1p-560, 0x1p-1000, 0x1p-420, 0x1p600, 0x1p950, 0x1p60};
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
        if (!(m.squares < 0x1p1000))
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

/* The scale for the map. Measuring needs more, as it squares. */
KOPS_INLINE double kops_map_scale(kops_dtype work, double measured_scale, double root) {
    const kops_range range = kops_range_of(work);
    if (measured_scale < 1 || root > range.extreme) return 1 / range.nudge;
    return measured_scale > 1 || root < 1 / range.extreme ? range.nudge : 1;
}

/* sqrt(x^2 + epsilon) * scale, where x * scale is given. */
KOPS_INLINE double kops_scaled_root(double scaled_x, double epsilon, double scale) {
    if (epsilon == 0) return fabs(scaled_x);
    const double square = scaled_x * scaled_x + epsilon;
    if (scale == 1 && square > 0x1p-1000 && square < 0x1p1000) return sqrt(square);
    return hypot(scaled_x, sqrt(epsilon) * scale);
}

KOPS_INLINE kops_coefficients kops_with_factor(kops_dtype work, const kops_statistic *s,
                                               double scale, double factor) {
    const double offset = scale == s->scale ? s->offset : s->offset * (scale / s->scale);
    /* Only a deviation of 0 meets a factor past the limit and still has a finite result. */
    return (kops_coefficients){s->pivot, scale, offset,
                               isinf(factor) ? factor
                                             : kops_limit(factor, kops_range_of(work).largest)};
}

KOPS_INLINE kops_coefficients kops_with_root(kops_dtype work, const kops_statistic *s, double scale,
                                             double scaled_root) {
    if (scaled_root == 0) return (kops_coefficients){0, 0, 0, 0};
    return kops_with_factor(work, s, scale, kops_limit(1 / scaled_root, DBL_MAX));
}

KOPS_INLINE kops_coefficients kops_from_measured(const kops_normalization *task,
                                                 const kops_statistic *s) {
    const double freedom = s->count - task->ddof;
    if (!(freedom > 0)) return (kops_coefficients){0, 0, 0, 0};
    const double variance = (s->squares < 0 ? 0 : s->squares) / freedom;
    if (s->scale == 1 && task->epsilon < 0x1p100)
        return kops_with_root(task->work, s, 1, sqrt(variance + task->epsilon));
    const double scale = kops_map_scale(task->work, s->scale, sqrt(task->epsilon));
    return kops_with_root(
        task->work, s, scale,
        kops_scaled_root(sqrt(variance) * (scale / s->scale), task->epsilon, scale));
}

/* From a stddev or a multiplier. */
KOPS_INLINE kops_coefficients kops_from_given(const kops_normalization *task,
                                              const kops_statistic *s, double spread) {
    if (task->is_multiplier) {
        const double scale = kops_map_scale(task->work, s->scale, 1 / fabs(spread));
        return kops_with_factor(task->work, s, scale,
                                isinf(spread) ? spread : kops_limit(spread / scale, DBL_MAX));
    }
    const double scale =
        kops_map_scale(task->work, s->scale, kops_scaled_root(spread, task->epsilon, 1));
    return kops_with_root(task->work, s, scale,
                          kops_scaled_root(spread * scale, task->epsilon, scale));
}

/* For a spread that the kernel applies by the element. */
KOPS_INLINE kops_coefficients kops_without_spread(kops_dtype work, const kops_statistic *s) {
    const double scale = kops_map_scale(work, s->scale, 1);
    return kops_with_factor(work, s, scale, 1 / scale);
}

#endif
