/* Running totals, and the table of kernels that add to them. */
#ifndef KOPS_REDUCE_CPU_KERNELS_H
#define KOPS_REDUCE_CPU_KERNELS_H

#include "reduce/cpu/reducer.h"
#include "reduce/cpu/sweep.h"

/* Totals carry more precision than the compute type, so their error does not grow with length.
 * Those of f32 are f64. Those of f64 have a second part, which collects the rounding errors of the
 * first. Those of int64 are int64, in `high`. Both arrays have room for whole vectors. */
typedef struct kops_totals {
    double *high, *low;
} kops_totals;

/* Adds x to a two-part total. Knuth's two-sum finds the rounding error with no branch. */
static inline void kops_add_compensated(double *high, double *low, double x) {
    const double sum = *high + x, part = sum - *high;
    *low += (*high - (sum - part)) + (x - part);
    *high = sum;
}

/* What a kernel makes of each element x. The last three give two terms, for two pairs of planes. */
typedef enum kops_sum_form {
    KOPS_FORM_PLAIN,
    KOPS_FORM_TIMES_ARRAY,
    KOPS_FORM_TIMES_SPLAT,
    KOPS_FORM_MAGNITUDE,
    KOPS_FORM_SQUARE,
    KOPS_FORM_EXP,           /* exp(x - centre) */
    KOPS_FORM_NUMBERS,       /* x and 1, unless x is NaN */
    KOPS_FORM_DEVIATION,     /* x - centre, and its square */
    KOPS_FORM_NAN_DEVIATION, /* the same, unless x is NaN */
    KOPS_FORM_END
} kops_sum_form;

typedef struct kops_sum_kernels_of_type {
    kops_add_fn *add[KOPS_FORM_END]; /* to totals in a pair of planes; the reducer is not used */
    /* Writes a tile's terms densely, with their second factor if any, and times `factor`. */
    void (*multiply)(void *out, const kops_reduce_tile *tile, double factor);
    void (*merge)(kops_totals into, kops_totals from, int64_t count);
} kops_sum_kernels_of_type;

struct kops_sum_kernels {
    void (*describe)(kops_reducer *r);
    /* By compute type. f16 and bf16 have plain sums and sums of squares, which work in f32. */
    kops_sum_kernels_of_type of[KOPS_DTYPE_END];
};

KOPS_DISPATCH(kops_sum_kernels)

#endif
