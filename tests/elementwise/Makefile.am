elementwise_oracles = \
	tests/elementwise/request.h tests/elementwise/request.c \
	tests/elementwise/meanings.h tests/elementwise/meanings.c \
	tests/elementwise/functions.h tests/elementwise/functions.c \
	tests/elementwise/op_case.h tests/elementwise/op_case.c \
	tests/elementwise/formula.h tests/elementwise/formula.c \
	tests/elementwise/lookup.h tests/elementwise/lookup.c

test_programs += tests/elementwise/test-elementwise
tests_elementwise_test_elementwise_CPPFLAGS = $(test_cppflags)
tests_elementwise_test_elementwise_LDADD = $(test_ldadd)
tests_elementwise_test_elementwise_SOURCES = $(elementwise_oracles) \
	tests/elementwise/conversions.c tests/elementwise/arithmetic.c \
	tests/elementwise/shapes.c tests/elementwise/overlap.c \
	tests/elementwise/formula_values.c tests/elementwise/formula_errors.c \
	tests/elementwise/operations_test.c tests/elementwise/formula_arrays.c \
	tests/elementwise/take.c tests/elementwise/moves.c \
	tests/elementwise/function_errors.c tests/elementwise/function_bits.c

# Takes minutes, so make check leaves it out.
EXTRA_PROGRAMS += tests/elementwise/test-worst-errors
tests_elementwise_test_worst_errors_CPPFLAGS = $(test_cppflags)
tests_elementwise_test_worst_errors_LDADD = $(test_ldadd)
tests_elementwise_test_worst_errors_SOURCES = \
	tests/elementwise/functions.h tests/elementwise/functions.c \
	tests/elementwise/meanings.h tests/elementwise/meanings.c tests/elementwise/worst_errors.c

check-functions: tests/elementwise/test-worst-errors$(EXEEXT)
	$(EMULATOR) tests/elementwise/test-worst-errors$(EXEEXT)
