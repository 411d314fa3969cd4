/* A call of kops_scan as a test case, with its oracle. */
#ifndef TESTS_REDUCE_SCAN_H
#define TESTS_REDUCE_SCAN_H

#include "tests/support/support.h"

extern const kops_reduction scan_ops[5];

typedef struct scan {
    kops_reduction op;
    kops_tensor out, x;
    int axis;
    kops_math math;
    const range *expected; /* in row-major order; NULL for the oracle's */
} scan;

void check_scan(scan s);

/* Data for which no running result is a foregone one, and no product leaves the range. */
kops_tensor scan_data(kops_reduction op, kops_dtype dtype, shape s, layout l);

/* What the host's portable path gives for dense operands, to the bit. */
const range *portable_scan(scan s);

#endif
