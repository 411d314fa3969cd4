# Large arrays and large batches.

test_programs += tests/size/test-size
tests_size_test_size_CPPFLAGS = $(test_cppflags)
tests_size_test_size_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=free
tests_size_test_size_LDADD = $(test_ldadd)
tests_size_test_size_SOURCES = \
	tests/size/jobs.h tests/size/jobs.c tests/size/scratch_test.c tests/size/samples_test.c

# Takes minutes and 9 GB, so make check leaves it out.
EXTRA_PROGRAMS += tests/size/test-huge
tests_size_test_huge_CPPFLAGS = $(test_cppflags)
tests_size_test_huge_LDADD = $(test_ldadd)
tests_size_test_huge_SOURCES = tests/size/huge_test.c

check-huge: tests/size/test-huge$(EXEEXT)
	$(EMULATOR) tests/size/test-huge$(EXEEXT)

# Measures time, so it is a benchmark and make check leaves it out.
EXTRA_PROGRAMS += tests/size/bench-growth
tests_size_bench_growth_CPPFLAGS = $(test_cppflags)
tests_size_bench_growth_LDADD = $(test_ldadd)
tests_size_bench_growth_SOURCES = tests/size/jobs.h tests/size/jobs.c tests/size/growth_bench.c

bench-growth: tests/size/bench-growth$(EXEEXT)
	$(EMULATOR) tests/size/bench-growth$(EXEEXT)
