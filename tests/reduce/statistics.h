/* A call of kops_minmax, kops_moments or kops_nan_moments. */
#ifndef TESTS_REDUCE_STATISTICS_H
#define TESTS_REDUCE_STATISTICS_H

#include "tests/reduce/reduction.h"

typedef enum form { MINMAX, MOMENTS, NAN_MOMENTS } form;
enum { FIRST = 1, SECOND = 2, BOTH = 3 };

typedef struct request {
    form form;
    int wanted;
    double ddof;
    kops_math math;
    kops_axes axes;
} request;

/* `out` has a tensor for each result that is wanted. */
void check_statistics_into(request q, const kops_tensor *out, kops_tensor x, axis_mask axes);
void check_statistics(request q, kops_dtype out, kops_tensor x, axis_mask axes);

#endif
