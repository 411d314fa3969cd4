# make bench [FILTER=REGEX] [CSV=FILE] [SWEEP=CASES [FROM=CASE]] [PYTORCH=PYTHON] [ISA=avx2]

# What the benchmarks of the host and of GPUs share.
bench_sources = \
	tests/bench/bench.h tests/bench/main.c tests/bench/data.c tests/bench/measure.c \
	tests/bench/report.h tests/bench/report.c tests/bench/peers.h tests/bench/families.h \
	tests/bench/sweep.h tests/bench/sweep.c tests/bench/ranking.h tests/bench/ranking.c \
	tests/bench/elementwise.c tests/bench/formulas.c tests/bench/reduce.c \
	tests/bench/normalize.c tests/bench/layers.c tests/bench/gemm.c
bench_arguments = $(if $(CSV),--csv '$(CSV)') $(if $(SWEEP),--sweep '$(SWEEP)') \
	$(if $(FROM),--from '$(FROM)') '$(value FILTER)'

EXTRA_PROGRAMS += tests/bench/kops-bench
tests_bench_kops_bench_SOURCES = $(bench_sources) \
	tests/bench/rows.c tests/bench/host.c tests/bench/absent.c tests/bench/pytorch.c \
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

# The same objects, for pytorch.py to load.
EXTRA_PROGRAMS += tests/bench/kops-bench.so
EXTRA_DIST += tests/bench/pytorch.py
tests_bench_kops_bench_so_SOURCES = $(tests_bench_kops_bench_SOURCES)
tests_bench_kops_bench_so_LDADD = $(tests_bench_kops_bench_LDADD)
tests_bench_kops_bench_so_LDFLAGS = -shared -Wl,-Bsymbolic

# ISA=avx2 caps every library. The loops and the limits keep all that the processor has.
capped_to_avx2 = ONEDNN_MAX_CPU_ISA=AVX2 OPENBLAS_CORETYPE=Haswell ATEN_CPU_CAPABILITY=avx2 \
	MKL_ENABLE_INSTRUCTIONS=AVX2
bench_program = tests/bench/kops-bench$(if $(PYTORCH),.so)$(EXEEXT)

bench: $(bench_program)
	$(AM_V_at)$(if $(ISA),KOPS_ISA='$(ISA)' $(capped_to_$(ISA))) \
		$(if $(PYTORCH),$(PYTORCH) $(srcdir)/tests/bench/pytorch.py) $(bench_program) $(bench_arguments)

.PHONY: bench
