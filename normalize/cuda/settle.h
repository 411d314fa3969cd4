/* How a tile of a ragged batch keeps its sums in range.
 *
 * Data is measured about a pivot near its mean: d = (x - pivot) * scale, summed with its square.
 * The sums show whether they can be trusted. If the pivot was far from the mean, or the squares
 * left the range, kops_settle moves the pivot or the scale, and the data is measured again. */
#ifndef KOPS_NORMALIZE_CUDA_SETTLE_H
#define KOPS_NORMALIZE_CUDA_SETTLE_H

#include "normalize/statistic.h"
#include "reduce/range.h"

/* Each round cuts the pivot's error by a factor near epsilon, and the scale changes only once. */
enum { KOPS_MOST_ROUNDS = 8 };

typedef struct kops_deviations {
    double count, sum, squares; /* of d */
} kops_deviations;

/* Moves the pivot to the measured mean, and says whether that changed it. */
KOPS_INLINE bool kops_recenter(kops_dtype work, kops_statistic *s, kops_deviations m) {
    double mean = s->pivot * s->scale + m.sum / m.count;
    if (!isfinite(mean)) return false;
    if (s->scale != 1) mean /= s->scale;
    const double old = s->pivot;
    s->pivot = kops_nearest(work, mean);
    return s->pivot != old;
}

/* Takes in the moments of all the data. Gives false if it has to be measured again. With a given
 * mean the pivot is that mean, and stays. */
KOPS_INLINE bool kops_settle(kops_dtype work, bool mean_given, kops_statistic *s,
                             kops_deviations m) {
    /* With a sum of squares below this, no deviation or offset is near overflow. */
    const double huge = work == KOPS_F32 ? 0x1p200 : 0x1p1000;
    s->count = m.count;
    s->offset = mean_given ? 0 : m.sum / m.count;
    s->squares = mean_given ? m.squares : m.squares - m.sum * s->offset;
    if (s->scale == 1) {
        if (!(m.squares < huge))
            s->scale = kops_scale_factor(KOPS_REDUCE_SPREAD, work, KOPS_SHRUNK);
        else if (m.squares < m.count * kops_tiny_square(work) &&
                 (mean_given || fabs(s->pivot) < kops_coarse_mean(work)))
            s->scale = kops_scale_factor(KOPS_REDUCE_SPREAD, work, KOPS_GROWN);
        if (s->scale != 1) return false;
    }
    /* Subtracting the offset's share magnifies the sums' errors by their ratio. The bound of 16
     * epsilon allows 3, and the value nearest the mean always gives 2 or less. */
    return !(m.squares > 3 * s->squares) || !kops_recenter(work, s, m);
}

#endif
