# make bench [FILTER=REGEX] [CSV=FILE]

# What the benchmarks of the host and of GPUs share.
bench_sources = \
	tests/bench/bench.h tests/bench/main.c tests/bench/data.c tests/bench/measure.c \
	tests/bench/report.h tests/bench/report.c tests/bench/peers.h tests/bench/families.h \
	tests/bench/elementwise.c tests/bench/formulas.c tests/bench/reduce.c \
	tests/bench/normalize.c tests/bench/layers.c tests/bench/gemm.c
bench_arguments = $(if $(CSV),--csv '$(CSV)') '$(value FILTER)'

EXTRA_PROGRAMS += tests/bench/kops-bench
tests_bench_kops_bench_SOURCES = $(bench_sources) \
	tests/bench/rows.c tests/bench/host.c tests/bench/absent.c \
	tests/bench/loops.h tests/bench/loops.c tests/bench/limits.c
tests_bench_kops_bench_LDADD = $(LDADD) $(OPENBLAS_LIBS)

if HAVE_ONEDNN
tests_bench_kops_bench_SOURCES += tests/bench/onednn.c
endif
if HAVE_OPENBLAS
tests_bench_kops_bench_SOURCES += tests/bench/openblas.c
endif

# Automake's flags for a target come before the user's CFLAGS, whose -O2 would win.
native_objects = tests/bench/loops.$(OBJEXT) tests/bench/limits.$(OBJEXT)
$(native_objects): override CFLAGS += -O3 -march=native -ffp-contract=fast
openblas_object = tests/bench/openblas.$(OBJEXT)
$(openblas_object): override CPPFLAGS += $(OPENBLAS_CFLAGS)

bench: tests/bench/kops-bench$(EXEEXT)
	$(AM_V_at)tests/bench/kops-bench $(bench_arguments)

.PHONY: bench
