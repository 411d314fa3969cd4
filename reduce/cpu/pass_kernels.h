/* The kernels of reproducible reductions, besides those of exact sums. */
#ifndef KOPS_REDUCE_CPU_PASS_KERNELS_H
#define KOPS_REDUCE_CPU_PASS_KERNELS_H

#include "reduce/cpu/exact_sums.h"

/* A vec_findings for each output of a group. The arrays have room for whole vectors. */
typedef struct kops_findings {
    double *count, *result[KOPS_MOST_RESULTS];
    void *greatest; /* result[0] in the compute type, for exponentials */
} kops_findings;

/* Running products. Each is a mantissa in [1, 2) or (-2, -1], or else 0, infinite or NaN, times 2
 * to a whole exponent. */
typedef struct kops_products {
    double *mantissa, *exponent;
} kops_products;

/* A tile's rows belong to outputs if `by_rows`, and otherwise its columns do. */
struct kops_pass_kernels {
    /* Replaces a tile of the compute type by a pass's terms, which it writes to `buffer`. */
    void (*map)(const kops_recipe *recipe, kops_pass pass, const kops_findings *findings,
                bool by_rows, kops_exact_tile *tile, char *buffer);
    /* Raises each output's value to the greatest of its terms. */
    void (*greatest)(double *values, bool by_rows, const kops_exact_tile *tile);
    void (*conclude)(const kops_recipe *recipe, kops_pass pass, const kops_findings *findings,
                     const double *values, const double *roots, int64_t count);
    /* Multiplies product i by column i, row after row. */
    void (*multiply)(kops_products products, const kops_exact_tile *tile);
    /* Leaves each product's value in its mantissa. */
    void (*evaluate)(kops_products products, int64_t count);
};

KOPS_DISPATCH(kops_pass_kernels)

#endif
