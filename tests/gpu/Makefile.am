# make bench-gpu [FILTER=REGEX] [CSV=FILE], make gpu-bundle, and the checks of nvcc's output.

gpu_bench_sources = $(bench_sources) tests/gpu/bench.h tests/gpu/bench.c tests/gpu/rows.c
gpu_scripts = tests/gpu/bundle tests/gpu/run tests/gpu/bench.test tests/gpu/example.test \
	tests/gpu/compiled-code tests/gpu/compiled-code-faults
EXTRA_DIST += $(gpu_scripts) tests/gpu/hot-kernels tests/gpu/inspect.awk
shell_scripts += $(gpu_scripts) lib/cuda/compile

if HAVE_CUDA

TESTS += tests/gpu/compiled-code tests/gpu/compiled-code-faults
AM_TESTS_ENVIRONMENT += export AWK='$(AWK)' cuda_kernels='$(cuda_kernels)';

EXTRA_PROGRAMS += tests/gpu/kops-bench-gpu
tests_gpu_kops_bench_gpu_SOURCES = $(gpu_bench_sources) \
	tests/gpu/peers.c tests/gpu/cublas.c tests/gpu/cub_calls.h tests/gpu/cub_calls.cu
tests_gpu_kops_bench_gpu_LDADD = $(LDADD) -lstdc++
-include tests/gpu/cub_calls.cu.d
CLEANFILES += tests/gpu/cub_calls.cu.d tests/gpu/cub_calls.cu.ptx tests/gpu/cub_calls.cu.report

bench-gpu: tests/gpu/kops-bench-gpu$(EXEEXT)
	$(AM_V_at)LD_LIBRARY_PATH=$${LD_LIBRARY_PATH:+$$LD_LIBRARY_PATH:}$(CUDA_LIBDIR) \
		tests/gpu/kops-bench-gpu $(bench_arguments)

bundled_programs = $(gpu_test_programs) tests/gpu/kops-bench-gpu$(EXEEXT) $(bin_PROGRAMS)
gpu-bundle: $(bundled_programs)
	@test -n "$(gpu_test_programs)" || { echo "make $@ needs GLib for its tests." >&2; exit 1; }
	$(AM_V_at)STRIP='$(STRIP)' $(srcdir)/tests/gpu/bundle $@ $(bundled_programs)

# The benchmark's checks, and the example, on the stand-in.
if HAVE_GLIB
with_stand_in = $(hosted_kernels) $(tests_cuda_libstandin_a_OBJECTS) libkops.a
check_PROGRAMS += tests/gpu/test-bench tests/gpu/test-example
TESTS += tests/gpu/bench.test tests/gpu/example.test
tests_gpu_test_bench_SOURCES = $(gpu_bench_sources) tests/gpu/no_peers.c
tests_gpu_test_bench_DEPENDENCIES = $(with_stand_in)
tests_gpu_test_bench_LDADD = $(with_stand_in) $(on_stand_in_libs)
tests_gpu_test_example_SOURCES = doc/examples/gpu.c
tests_gpu_test_example_DEPENDENCIES = $(with_stand_in)
tests_gpu_test_example_LDADD = $(with_stand_in) $(on_stand_in_libs)
endif

else

bench-gpu gpu-bundle:
	@echo "make $@ needs a build with CUDA; see configure's summary." >&2; exit 1

endif

clean-local: clean-gpu-bundle
clean-gpu-bundle:
	rm -rf gpu-bundle

.PHONY: bench-gpu gpu-bundle clean-gpu-bundle
