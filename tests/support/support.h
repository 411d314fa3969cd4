/* All that a test file needs. A test program is its files plus this library, which holds main.
 *
 *     KOPS_ISA=avx2 tests/reduce/test-reduce -p /reduce/sum    some tests, on one code path
 *     KOPS_TEST_SIZE=small                                     drops the large cases
 *     KOPS_TEST_ONLY='/sum/|^/gemm'                            keeps the paths that match
 *     KOPS_TEST_SEED=7                                         draws other random cases
 */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "tests/support/array.h"
#include "tests/support/case.h"
#include "tests/support/child.h"
#include "tests/support/harness.h"
#include "tests/support/oracle.h"
#include "tests/support/outside.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#endif
