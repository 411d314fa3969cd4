/* What each reduction may give for a list of terms. */
#ifndef TESTS_REDUCE_ORACLE_H
#define TESTS_REDUCE_ORACLE_H

#include "tests/reduce/groups.h"

typedef struct terms {
    real *at; /* values of the compute type, in row-major order */
    int64_t count;
} terms;

static const kops_reduction every_reduction[] = {
    KOPS_SUM,    KOPS_PROD,   KOPS_MIN,           KOPS_MAX,   KOPS_ARGMIN,    KOPS_ARGMAX,
    KOPS_ANY,    KOPS_ALL,    KOPS_COUNT_NONZERO, KOPS_NORM1, KOPS_NORM_INF,  KOPS_NANSUM,
    KOPS_NANMIN, KOPS_NANMAX, KOPS_MEAN,          KOPS_NORM2, KOPS_LOGSUMEXP, KOPS_NANMEAN};

bool is_floating_reduction(kops_reduction op);
bool gives_index(kops_reduction op);

range reduced(kops_reduction op, kops_dtype out, kops_dtype compute, terms t);
range variance_of(kops_dtype out, kops_dtype compute, terms t, double ddof);
terms without_nan(terms t); /* in the same memory */

/* The header's bound, given the same sum or mean of the terms' magnitudes. */
range within_bound(kops_dtype out, kops_dtype compute, real value, real magnitude);

#endif
