# Random calls against the oracles. make check draws a few thousand.
test_programs += tests/fuzz/test-random
tests_fuzz_test_random_CPPFLAGS = $(test_cppflags)
tests_fuzz_test_random_LDFLAGS = -Wl,--wrap=kops_workers
tests_fuzz_test_random_LDADD = $(test_ldadd)
tests_fuzz_test_random_SOURCES = \
	$(elementwise_oracles) $(reduce_oracles) $(normalize_oracles) \
	tests/gemm/product.h tests/gemm/product.c tests/gemm/reference.c \
	tests/fuzz/cases.h tests/fuzz/cases.c tests/fuzz/operands.h tests/fuzz/operands.c \
	tests/fuzz/elementwise_cases.c tests/fuzz/reduce_cases.c tests/fuzz/exact_cases.c \
	tests/fuzz/normalize_cases.c tests/fuzz/gemm_cases.c

FIRST = 0
CASES = 1000000

check-random: tests/fuzz/test-random$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) KOPS_TEST_FIRST=$(FIRST) KOPS_TEST_CASES=$(CASES) \
		$(EMULATOR) tests/fuzz/test-random$(EXEEXT)
