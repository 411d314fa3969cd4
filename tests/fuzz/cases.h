/* Random calls, each of which follows from its number and the seed alone.
 *
 *     KOPS_TEST_FIRST=70001 KOPS_TEST_CASES=1 tests/fuzz/test-random
 */
#ifndef TESTS_FUZZ_CASES_H
#define TESTS_FUZZ_CASES_H

#include "tests/support/support.h"

/* Each draws a call, and checks it against its family's oracle. The math mode is in force whether
 * or not the case asks for it. */
typedef void draw_case(kops_math math);

draw_case draw_arithmetic, draw_operation, draw_formula, draw_take;
draw_case draw_reduction, draw_fused_reduction, draw_statistics, draw_scan, draw_exact, draw_global;
draw_case draw_layer, draw_normalization, draw_saving;
draw_case draw_product, draw_blas;

#endif
