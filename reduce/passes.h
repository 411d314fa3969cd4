/* Reproducible reductions as passes over each output's terms. A pass finds an exact sum or a
 * maximum, which no order can change, and formulas.h turns those into results. */
#ifndef KOPS_REDUCE_PASSES_H
#define KOPS_REDUCE_PASSES_H

#include "reduce/operations.h"
#include "reduce/wide.h"

typedef enum kops_pass {
    KOPS_PASS_END,
    KOPS_PASS_TERMS,
    KOPS_PASS_SQUARES,
    KOPS_PASS_GREATEST,
    KOPS_PASS_PRODUCT, /* in the order of kops_product_order */
    /* Reads no terms: it takes count times the mean from the sum that the last pass left. */
    KOPS_PASS_REMAINDER,
    /* These sum a function of each term. */
    KOPS_PASS_COUNT,   /* 1, or 0 for NaN */
    KOPS_PASS_NUMBERS, /* x, or 0 for NaN */
    KOPS_PASS_MAGNITUDES,
    KOPS_PASS_DEVIATIONS,  /* the square of x - mean */
    KOPS_PASS_EXPONENTIALS /* exp(x - greatest) */
} kops_pass;

enum { KOPS_MOST_PASSES = 4, KOPS_LIMBS = 3 };

typedef struct kops_recipe {
    kops_pass passes[KOPS_MOST_PASSES + 1];
    kops_reduce_op op;
    kops_dtype work;
    kops_rounding rounding;
    bool skip_nan;
    double depth, ddof;
    double coarse; /* an exponential below this is rounded to a multiple of its last place */
} kops_recipe;

KOPS_INLINE bool kops_pass_maps_terms(kops_pass pass) {
    return pass >= KOPS_PASS_COUNT;
}

/* Whether a result, found in f64, is rounded to f32 before it is stored. Only normalization has f64
 * outputs for f32 work, and it wants their range. */
KOPS_INLINE bool kops_passes_through_f32(kops_dtype work, kops_dtype out) {
    return work == KOPS_F32 && out != KOPS_F32 && out != KOPS_F64;
}

/* A product takes its terms in row-major order, cut into segments. Term j of a segment goes to
 * chain j % chains. The chains of each segment, and then the segments, are multiplied in order.
 * Every step rounds to 53 bits, with no limit on the exponent. */
typedef struct kops_product_order {
    int64_t segments, length; /* the length is a multiple of the chains */
    int chains;
} kops_product_order;

enum { KOPS_CHAINS = 16 };

#endif
