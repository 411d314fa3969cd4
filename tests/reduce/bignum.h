/* Exact sums of products in schoolbook arithmetic, which shares nothing with the library's. */
#ifndef TESTS_REDUCE_BIGNUM_H
#define TESTS_REDUCE_BIGNUM_H

#include "tests/support/support.h"

enum { BIG_WORDS = 150, BIG_LEAST_PLACE = -2304 };

/* All zero is 0. The positive terms and the negative ones add up apart, as unsigned integers. */
typedef struct bignum {
    uint32_t words[2][BIG_WORDS];
    bool infinite[2], nan;
} bignum;

/* The factors are values of any dtypes. */
void big_add_product(bignum *sum, real a, real b);

/* Rounded to even, to f32 or f64. An exact zero is +0. */
real big_rounded(const bignum *sum, kops_dtype type);

/* As kops/exact.h lays it out. */
kops_exact big_total(const bignum *sum);

#endif
