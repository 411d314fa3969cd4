malformed_target = tests/fuzz/malformed.h tests/fuzz/malformed.c tests/fuzz/descriptors.c \
	tests/fuzz/malformed_calls.c tests/fuzz/malformed_operands.c tests/fuzz/malformed_views.c \
	tests/fuzz/malformed_others.c

# Random calls against the oracles. make check draws 10,000.
test_programs += tests/fuzz/test-random
tests_fuzz_test_random_CPPFLAGS = $(test_cppflags)
tests_fuzz_test_random_LDFLAGS = -Wl,--wrap=kops_workers
tests_fuzz_test_random_LDADD = $(test_ldadd)
tests_fuzz_test_random_SOURCES = \
	$(elementwise_oracles) $(reduce_oracles) $(normalize_oracles) \
	tests/gemm/product.h tests/gemm/product.c tests/gemm/reference.c \
	tests/fuzz/cases.h tests/fuzz/cases.c tests/fuzz/operands.h tests/fuzz/operands.c \
	tests/fuzz/elementwise_cases.c tests/fuzz/reduce_cases.c tests/fuzz/exact_cases.c \
	tests/fuzz/normalize_cases.c tests/fuzz/gemm_cases.c \
	$(malformed_target) tests/fuzz/malformed_test.c

FIRST = 0
CASES = 1000000

check-random: tests/fuzz/test-random$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) KOPS_TEST_FIRST=$(FIRST) KOPS_TEST_CASES=$(CASES) \
		$(EMULATOR) tests/fuzz/test-random$(EXEEXT)

# make fuzz [FUZZ_SECONDS=60], for each target. All of the library but its kernels and its use of
# OpenMP is built anew, with clang's sanitizers, and displaces the archive's objects.
FUZZ_CC = clang
FUZZ_SECONDS = 60
fuzz_flags = -g1 -O1 -fsanitize=fuzzer,address,undefined
fuzzed = $(filter-out lib/runtime/parallel.c,$(libkops_a_SOURCES))
fuzz_objects = $(patsubst %.c,%-fuzz.o,$(filter %.c,$(1)))
fuzzers = tests/fuzz/test-formulas tests/fuzz/test-malformed
EXTRA_DIST += tests/fuzz/formulas.c tests/fuzz/formulas.dict
CLEANFILES += $(fuzzers) $(call fuzz_objects,$(fuzzed) $(malformed_target) tests/fuzz/formulas.c)

%-fuzz.o: %.c libkops.a
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(AM_CPPFLAGS) $(CPPFLAGS) -D_GNU_SOURCE \
		-ffp-contract=off $(fuzz_flags) -c -o $@ $<

tests/fuzz/test-formulas: tests/fuzz/formulas-fuzz.o
tests/fuzz/test-malformed: $(call fuzz_objects,$(malformed_target))
$(fuzzers): $(call fuzz_objects,$(fuzzed))
	$(AM_V_CCLD)$(FUZZ_CC) $(fuzz_flags) -o $@ $^ libkops.a \
		$(subst -fopenmp,-fopenmp=libgomp,$(KOPS_LIBS))

# Large allocations fail, since they would be slow and libFuzzer takes them for faults.
run_fuzzer = KOPS_NUM_THREADS=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
	ASAN_OPTIONS=max_allocation_size_mb=64 \
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -verbosity=0 -print_funcs=0 -print_final_stats=1

fuzz: fuzz-formulas fuzz-malformed
fuzz-formulas: tests/fuzz/test-formulas
	$(run_fuzzer) -max_len=4200 -dict=$(srcdir)/tests/fuzz/formulas.dict
# The entropic schedule would take nine tenths of the time.
fuzz-malformed: tests/fuzz/test-malformed
	$(run_fuzzer) -max_len=128 -len_control=0 -entropic=0
