/* A call of kops_unary, kops_binary or kops_ternary as a test case, with its oracle. */
#ifndef TESTS_ELEMENTWISE_OP_CASE_H
#define TESTS_ELEMENTWISE_OP_CASE_H

#include "tests/elementwise/meanings.h"

/* x is the output, and then the inputs. */
test_case case_of(const meaning *m, const kops_tensor *x);

#endif
