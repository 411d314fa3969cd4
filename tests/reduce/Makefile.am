reduce_oracles = tests/reduce/groups.h \
	tests/reduce/interpreter.h tests/reduce/interpreter.c \
	tests/reduce/oracle.h tests/reduce/oracle.c \
	tests/reduce/reduction.h tests/reduce/reduction.c \
	tests/reduce/statistics.h tests/reduce/statistics.c \
	tests/reduce/bignum.h tests/reduce/bignum.c \
	tests/reduce/exactness.h tests/reduce/exactness.c \
	tests/reduce/scan.h tests/reduce/scan.c

test_programs += tests/reduce/test-reduce
tests_reduce_test_reduce_CPPFLAGS = $(test_cppflags)
tests_reduce_test_reduce_LDADD = $(test_ldadd)
tests_reduce_test_reduce_SOURCES = $(reduce_oracles) \
	tests/reduce/accuracy_test.c \
	tests/reduce/dtypes_test.c tests/reduce/few_terms_test.c \
	tests/reduce/formulas_test.c \
	tests/reduce/operations_test.c tests/reduce/values_test.c tests/reduce/statistics_test.c \
	tests/reduce/refusals_test.c \
	tests/reduce/shapes_test.c \
	tests/reduce/exact_sums_test.c tests/reduce/exact_totals_test.c \
	tests/reduce/known_bits_test.c tests/reduce/same_bits_test.c \
	tests/reduce/scan_test.c tests/reduce/scan_values_test.c \
	tests/reduce/global_test.c
