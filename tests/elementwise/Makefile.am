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

# make fuzz [FUZZ_SECONDS=60]. The compiler of formulas is built anew, with clang's sanitizers.
FUZZ_CC = clang
FUZZ_SECONDS = 60
fuzzed = tests/elementwise/fuzz_formulas.c elementwise/expr.c elementwise/expr_call.c \
	elementwise/parse.c elementwise/graph.c elementwise/schedule.c
EXTRA_DIST += tests/elementwise/fuzz_formulas.c tests/elementwise/formulas.dict
CLEANFILES += tests/elementwise/fuzz-formulas

fuzz: libkops.a
	$(AM_V_CCLD)$(FUZZ_CC) $(AM_CPPFLAGS) -D_GNU_SOURCE -g -O1 -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o tests/elementwise/fuzz-formulas \
		$(addprefix $(srcdir)/,$(fuzzed)) libkops.a $(subst -fopenmp,-fopenmp=libgomp,$(KOPS_LIBS))
	KOPS_NUM_THREADS=1 tests/elementwise/fuzz-formulas -max_total_time=$(FUZZ_SECONDS) \
		-max_len=4200 -dict=$(srcdir)/tests/elementwise/formulas.dict

# Takes minutes, so make check leaves it out.
EXTRA_PROGRAMS += tests/elementwise/test-worst-errors
tests_elementwise_test_worst_errors_CPPFLAGS = $(test_cppflags)
tests_elementwise_test_worst_errors_LDADD = $(test_ldadd)
tests_elementwise_test_worst_errors_SOURCES = \
	tests/elementwise/functions.h tests/elementwise/functions.c \
	tests/elementwise/meanings.h tests/elementwise/meanings.c tests/elementwise/worst_errors.c

check-functions: tests/elementwise/test-worst-errors$(EXEEXT)
	$(EMULATOR) tests/elementwise/test-worst-errors$(EXEEXT)
