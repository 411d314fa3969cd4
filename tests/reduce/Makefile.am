test_programs += tests/reduce/test-reduce
tests_reduce_test_reduce_CPPFLAGS = $(test_cppflags)
tests_reduce_test_reduce_LDADD = $(test_ldadd)
tests_reduce_test_reduce_SOURCES = \
	tests/reduce/groups.h \
	tests/reduce/interpreter.h tests/reduce/interpreter.c \
	tests/reduce/reduction.h tests/reduce/reduction.c \
	tests/reduce/accuracy_test.c \
	tests/reduce/dtypes_test.c \
	tests/reduce/formulas_test.c \
	tests/reduce/refusals_test.c \
	tests/reduce/shapes_test.c
