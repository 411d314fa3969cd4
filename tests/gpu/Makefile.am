# make bench-gpu [FILTER=REGEX] [CSV=FILE], make gpu-bundle, and the checks of nvcc's output.

gpu_bench_sources = $(bench_sources) tests/gpu/bench.h tests/gpu/bench.c tests/gpu/rows.c

if HAVE_CUDA

EXTRA_PROGRAMS += tests/gpu/kops-bench-gpu
tests_gpu_kops_bench_gpu_SOURCES = $(gpu_bench_sources) \
	tests/gpu/peers.c tests/gpu/cublas.c tests/gpu/cub_calls.h tests/gpu/cub_calls.cu
tests_gpu_kops_bench_gpu_LDADD = $(LDADD) -lstdc++
-include tests/gpu/cub_calls.cu.d
CLEANFILES += tests/gpu/cub_calls.cu.d tests/gpu/cub_calls.cu.ptx tests/gpu/cub_calls.cu.report

bench-gpu: tests/gpu/kops-bench-gpu$(EXEEXT)
	$(AM_V_at)LD_LIBRARY_PATH=$${LD_LIBRARY_PATH:+$$LD_LIBRARY_PATH:}$(CUDA_LIBDIR) \
		tests/gpu/kops-bench-gpu $(bench_arguments)

else

bench-gpu gpu-bundle:
	@echo "make $@ needs a build with CUDA; see configure's summary." >&2; exit 1

endif

.PHONY: bench-gpu gpu-bundle
