/* A call of kops_take as a test case. */
#ifndef TESTS_ELEMENTWISE_LOOKUP_H
#define TESTS_ELEMENTWISE_LOOKUP_H

#include "tests/support/support.h"

/* For a test_case whose data is the axis. */
kops_status call_take(kops_context *ctx, const kops_tensor *x, const test_case *c);
void check_take(kops_tensor out, kops_tensor x, kops_tensor indices, int axis);
void check_take_with(void (*configure)(kops_context *ctx), const kops_tensor *operands, int axis);

int axis_of(const kops_tensor *x, int axis); /* counted from the first */
shape taken_shape(const kops_tensor *x, const kops_tensor *indices, int axis);
kops_tensor random_indices(kops_dtype dtype, shape s, layout l, int64_t extent);

#endif
