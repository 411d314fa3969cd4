/* Running totals, and the table of kernels that add to them. */
#ifndef KOPS_REDUCE_CPU_KERNELS_H
#define KOPS_REDUCE_CPU_KERNELS_H

#include "elementwise/cpu/evaluate.h"
#include "reduce/cpu/sweep.h"

#include <string.h>

/* Totals carry more precision than the compute type, so their error does not grow with length.
 * Those of f32 are f64. Those of f64 have a second part, which collects the rounding errors of the
 * first. Those of int64 are int64, in `high`. Both arrays have room for whole vectors. */
typedef struct kops_totals {
    double *high, *low;
} kops_totals;

static inline int64_t kops_totals_bytes(int64_t count) {
    return 2 * kops_round_up(count, KOPS_SWEEP_LANES) * (int64_t)sizeof(double);
}

/* Set number `index` of an array of such sets. */
static inline kops_totals kops_totals_at(void *memory, int64_t count, int64_t index) {
    double *high = (double *)((char *)memory + index * kops_totals_bytes(count));
    return (kops_totals){high, high + kops_round_up(count, KOPS_SWEEP_LANES)};
}

static inline void kops_totals_clear(kops_dtype work, kops_totals totals, int64_t count) {
    memset(totals.high, 0, (size_t)kops_totals_bytes(count) / 2);
    if (work == KOPS_F64) memset(totals.low, 0, (size_t)kops_totals_bytes(count) / 2);
}

/* Adds x to a two-part total. Knuth's two-sum finds the rounding error with no branch. */
static inline void kops_add_compensated(double *high, double *low, double x) {
    const double sum = *high + x, part = sum - *high;
    *low += (*high - (sum - part)) + (x - part);
    *high = sum;
}

/* Once a total is infinite its low part is NaN, and must be left out. */
static inline double kops_compensated_value(double high, double low) {
    return __builtin_isfinite(high) ? high + low : high;
}

typedef void kops_sum_fn(const kops_totals *totals, const kops_terms *terms, int64_t rows,
                         int64_t cols);

typedef struct kops_sum_kernels_of_type {
    kops_sum_fn *by_rows, *by_columns;
    double (*one_row)(const kops_terms *terms, int64_t cols); /* for floating types */
    void (*merge)(kops_totals into, kops_totals from, int64_t count);
    /* Leaves each total, over the divisor, in its high part. For floating types. */
    void (*finish)(kops_totals totals, int64_t count, double divisor);
    /* Whether every total is below the limit in magnitude. NaN is not, and integers are. */
    bool (*all_below)(kops_totals totals, int64_t count, double limit);
} kops_sum_kernels_of_type;

struct kops_sum_kernels {
    /* By compute type. Some narrower dtypes have by_rows and by_columns, which work in f32 and take
     * no second factor. */
    kops_sum_kernels_of_type of[KOPS_DTYPE_END];
};

KOPS_DISPATCH(kops_sum_kernels)

/* Adds a folded group's totals into the first of each output's. */
static inline void kops_totals_unfold(const kops_sum_kernels_of_type *kernels, kops_totals totals,
                                      const kops_sweep *sweep) {
    for (int64_t fold = sweep->fold / 2; fold; fold /= 2) {
        const int64_t half = fold * sweep->tiling.cols;
        kernels->merge(totals, (kops_totals){totals.high + half, totals.low + half}, half);
    }
}

#endif
