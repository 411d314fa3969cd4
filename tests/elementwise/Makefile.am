test_programs += tests/elementwise/test-elementwise
tests_elementwise_test_elementwise_CPPFLAGS = $(test_cppflags)
tests_elementwise_test_elementwise_LDADD = $(test_ldadd)
tests_elementwise_test_elementwise_SOURCES = \
	tests/elementwise/request.h tests/elementwise/request.c \
	tests/elementwise/conversions.c tests/elementwise/arithmetic.c \
	tests/elementwise/shapes.c tests/elementwise/overlap.c \
	tests/elementwise/formula_values.c tests/elementwise/formula_errors.c
