# Tests of the GPU code. A suite's objects are linked twice more: with a stand-in for the CUDA
# runtime, for make check, and with the real one, for make check-gpu.

gpu_test_programs =

if HAVE_GLIB
if HAVE_CUDA

# As in the top Makefile.am, these libraries only give their objects flags and names.
EXTRA_LIBRARIES += tests/cuda/libstandin.a tests/cuda/libmirror.a
tests_cuda_libmirror_a_CPPFLAGS = $(test_cppflags)
tests_cuda_libmirror_a_SOURCES = tests/cuda/gpus.h tests/cuda/gpus.c tests/cuda/mirror.c

stand_in_cxxflags = -std=c++20 -Wall -Wextra $(KOPS_FP_CFLAGS)
tests_cuda_libstandin_a_CXXFLAGS = $(stand_in_cxxflags) $(STRICT_CFLAGS)
tests_cuda_libstandin_a_SOURCES = \
	tests/cuda/stand_in/stand_in.h tests/cuda/stand_in/runtime.h \
	tests/cuda/stand_in/prelude.h tests/cuda/stand_in/kernel.h \
	tests/cuda/stand_in/contexts.cc \
	tests/cuda/stand_in/calls.cc tests/cuda/stand_in/memory.cc tests/cuda/stand_in/streams.cc \
	tests/cuda/stand_in/graphs.cc tests/cuda/stand_in/launch.cc tests/cuda/stand_in/threads.cc \
	tests/cuda/stand_in/fiber.h tests/cuda/stand_in/fiber.cc tests/cuda/stand_in/access.cc

# Kernels as C++. The sanitizers' flags make them report every access to stand_in/access.cc.
hosted_flags = -O1 -g1 -fno-fast-math -fno-strict-aliasing -fno-exceptions -Wno-unknown-pragmas \
	-fno-sanitize=address -fsanitize=thread,alignment,bounds -fsanitize-recover=alignment,bounds \
	--param tsan-instrument-func-entry-exit=0 -include $(srcdir)/tests/cuda/stand_in/prelude.h

%-hosted.o: %.cu
	$(AM_V_CXX)$(MKDIR_P) $(@D) && $(CXX) $(AM_CPPFLAGS) $(CPPFLAGS) $(stand_in_cxxflags) \
		$(CXXFLAGS) $(hosted_flags) -MMD -MP -MF $(@:.o=.cu.d) -c -o $@ -x c++ $<

hosted_kernels = $(cuda_kernels:.cu=-hosted.o)
-include $(cuda_kernels:.cu=-hosted.cu.d)
CLEANFILES += $(hosted_kernels) $(cuda_kernels:.cu=-hosted.cu.d)

# What follows a suite's objects. Hosted kernels come before libkops.a, and so displace nvcc's.
on_gpu = $(tests_cuda_libmirror_a_OBJECTS) tests/support/libsupport.a libkops.a
on_gpu_libs = $(KOPS_LIBS) $(GLIB_LIBS)
on_stand_in = $(hosted_kernels) $(tests_cuda_libstandin_a_OBJECTS) $(on_gpu)
on_stand_in_libs = $(KOPS_HOST_LIBS) $(GLIB_LIBS) -lstdc++

elementwise_cases = $(tests_elementwise_test_elementwise_OBJECTS)
test_programs += tests/cuda/test-elementwise
tests_cuda_test_elementwise_SOURCES =
tests_cuda_test_elementwise_DEPENDENCIES = $(elementwise_cases) $(on_stand_in)
tests_cuda_test_elementwise_LDADD = $(elementwise_cases) $(on_stand_in) $(on_stand_in_libs)
gpu_test_programs += tests/cuda/test-gpu-elementwise
tests_cuda_test_gpu_elementwise_SOURCES =
tests_cuda_test_gpu_elementwise_DEPENDENCIES = $(elementwise_cases) $(on_gpu)
tests_cuda_test_gpu_elementwise_LDADD = $(elementwise_cases) $(on_gpu) $(on_gpu_libs)

reduce_cases = $(tests_reduce_test_reduce_OBJECTS)
test_programs += tests/cuda/test-reduce
tests_cuda_test_reduce_SOURCES =
tests_cuda_test_reduce_DEPENDENCIES = $(reduce_cases) $(on_stand_in)
tests_cuda_test_reduce_LDADD = $(reduce_cases) $(on_stand_in) $(on_stand_in_libs)
gpu_test_programs += tests/cuda/test-gpu-reduce
tests_cuda_test_gpu_reduce_SOURCES =
tests_cuda_test_gpu_reduce_DEPENDENCIES = $(reduce_cases) $(on_gpu)
tests_cuda_test_gpu_reduce_LDADD = $(reduce_cases) $(on_gpu) $(on_gpu_libs)

normalize_cases = $(tests_normalize_test_normalize_OBJECTS)
test_programs += tests/cuda/test-normalize
tests_cuda_test_normalize_CPPFLAGS = $(test_cppflags)
tests_cuda_test_normalize_SOURCES = tests/normalize/gpu_streams_test.c
tests_cuda_test_normalize_DEPENDENCIES = $(normalize_cases) $(on_stand_in)
tests_cuda_test_normalize_LDADD = $(normalize_cases) $(on_stand_in) $(on_stand_in_libs)
gpu_test_programs += tests/cuda/test-gpu-normalize
tests_cuda_test_gpu_normalize_CPPFLAGS = $(test_cppflags)
tests_cuda_test_gpu_normalize_SOURCES = $(tests_cuda_test_normalize_SOURCES)
tests_cuda_test_gpu_normalize_DEPENDENCIES = $(normalize_cases) $(on_gpu)
tests_cuda_test_gpu_normalize_LDADD = $(normalize_cases) $(on_gpu) $(on_gpu_libs)

# Products have cases for a GPU alone, and a stand-in for cuBLASLt.
EXTRA_LIBRARIES += tests/gemm/libgpu.a
tests_gemm_libgpu_a_CPPFLAGS = $(test_cppflags)
tests_gemm_libgpu_a_SOURCES = tests/gemm/cublaslt.h tests/gemm/cublaslt_spy.c \
	tests/gemm/gpu_engine_test.c tests/gemm/gpu_stream_test.c
gemm_cases = $(tests_gemm_test_gemm_OBJECTS) $(tests_gemm_libgpu_a_OBJECTS)
gemm_spies = $(tests_gemm_test_gemm_LDFLAGS) -Wl,--wrap=dlopen,--wrap=dlsym
test_programs += tests/cuda/test-gemm
tests_cuda_test_gemm_CPPFLAGS = $(test_cppflags)
tests_cuda_test_gemm_SOURCES = tests/gemm/cublaslt_stand_in.c
tests_cuda_test_gemm_DEPENDENCIES = $(gemm_cases) $(on_stand_in)
tests_cuda_test_gemm_LDFLAGS = $(gemm_spies)
tests_cuda_test_gemm_LDADD = $(gemm_cases) $(on_stand_in) $(on_stand_in_libs) -ldl
gpu_test_programs += tests/cuda/test-gpu-gemm
tests_cuda_test_gpu_gemm_SOURCES =
tests_cuda_test_gpu_gemm_DEPENDENCIES = $(gemm_cases) $(on_gpu)
tests_cuda_test_gpu_gemm_LDFLAGS = $(gemm_spies)
tests_cuda_test_gpu_gemm_LDADD = $(gemm_cases) $(on_gpu) $(on_gpu_libs)

# The rules of devices, which hold for every operation.
EXTRA_LIBRARIES += tests/cuda/libdevices.a
tests_cuda_libdevices_a_CPPFLAGS = $(test_cppflags)
tests_cuda_libdevices_a_SOURCES = \
	tests/cuda/scenarios.h tests/cuda/scenarios.c tests/cuda/probe.h \
	tests/cuda/copies_test.c tests/cuda/devices_test.c tests/cuda/failures_test.c \
	tests/cuda/graphs_test.c tests/cuda/indices_test.c tests/cuda/streams_test.c
device_cases = $(tests_cuda_libdevices_a_OBJECTS)
test_programs += tests/cuda/test-devices
tests_cuda_test_devices_CPPFLAGS = $(test_cppflags)
tests_cuda_test_devices_SOURCES = tests/gemm/cublaslt_spy.c tests/gemm/cublaslt_stand_in.c \
	$(errands) $(heap_sources) tests/cuda/memory_test.c
tests_cuda_test_devices_LDFLAGS = -Wl,--wrap=dlopen,--wrap=dlsym $(heap_wraps)
tests_cuda_test_devices_DEPENDENCIES = \
	$(device_cases) tests/cuda/probe_kernels-hosted.o $(on_stand_in)
tests_cuda_test_devices_LDADD = $(tests_cuda_test_devices_DEPENDENCIES) $(on_stand_in_libs) -ldl
gpu_test_programs += tests/cuda/test-gpu-devices
tests_cuda_test_gpu_devices_SOURCES =
tests_cuda_test_gpu_devices_DEPENDENCIES = $(device_cases) tests/cuda/probe_kernels.o $(on_gpu)
tests_cuda_test_gpu_devices_LDADD = $(tests_cuda_test_gpu_devices_DEPENDENCIES) $(on_gpu_libs)
tests/cuda/probe_kernels.o: tests/cuda/$(am__dirstamp)

# The stand-in's own tests.
test_programs += tests/cuda/test-stand-in
tests_cuda_test_stand_in_CPPFLAGS = $(test_cppflags)
tests_cuda_test_stand_in_SOURCES = tests/cuda/stand_in/samples.h \
	tests/cuda/stand_in/kernels_test.c tests/cuda/stand_in/runtime_test.c
tests_cuda_test_stand_in_DEPENDENCIES = tests/cuda/stand_in/sample_kernels-hosted.o $(on_stand_in)
tests_cuda_test_stand_in_LDADD = $(tests_cuda_test_stand_in_DEPENDENCIES) $(on_stand_in_libs)

endif
endif

test_kernels = tests/cuda/probe_kernels.cu tests/cuda/stand_in/sample_kernels.cu
EXTRA_DIST += $(test_kernels)
-include $(test_kernels:.cu=.cu.d) $(test_kernels:.cu=-hosted.cu.d)
CLEANFILES += $(test_kernels:.cu=.o) $(test_kernels:.cu=.cu.d) \
	$(test_kernels:.cu=.cu.ptx) $(test_kernels:.cu=.cu.report) \
	$(test_kernels:.cu=-hosted.o) $(test_kernels:.cu=-hosted.cu.d)

EXTRA_PROGRAMS += $(gpu_test_programs)

# A program that finds no GPU says so, and ends with status 77.
check-gpu: $(gpu_test_programs)
	@test -n "$(gpu_test_programs)" || \
		{ echo "make check-gpu needs a build with CUDA and GLib. No test was run." >&2; exit 1; }
	@failed=; for program in $(gpu_test_programs); do \
		./$$program; status=$$?; \
		test $$status != 77 || exit 1; \
		test $$status = 0 || failed="$$failed $$program"; \
	done; \
	test -z "$$failed" || { echo "Failed on the GPU:$$failed" >&2; exit 1; }; \
	echo "All tests passed on the GPU."

.PHONY: check-gpu
