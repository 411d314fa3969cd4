# GPUs. Each module adds its kernels to cuda_kernels, and its other GPU files to cuda_sources.

cuda_kernels += lib/cuda/copy_kernels.cu
cuda_sources += \
	lib/cuda/runtime.h lib/cuda/gpu_probe.c lib/cuda/gpu_call.c lib/cuda/gpu_memory.c \
	lib/cuda/driver.c lib/cuda/pinned.c lib/cuda/across.c \
	lib/cuda/arguments.h lib/cuda/launch.h lib/cuda/launch.c lib/cuda/space.c lib/cuda/map_cuda.c \
	lib/cuda/kernel.cuh lib/cuda/element.cuh lib/cuda/access.cuh lib/cuda/map.cuh

libkops_a_SOURCES += lib/cuda/gpu.h
if HAVE_CUDA
libkops_a_SOURCES += $(cuda_sources) $(cuda_kernels)
else
libkops_a_SOURCES += lib/cuda/absent.c
endif

# Results need every fused multiply-add written out. A C compiler can link the objects so long as
# they use no exceptions or guarded statics.
AM_NVCCFLAGS = -std=c++20 --fmad=false --compress-mode=size \
	-Xcompiler -O2,-fPIC,-fno-exceptions,-fno-threadsafe-statics $(STRICT_NVCCFLAGS)

nvcc_verbose = $(nvcc_verbose_@AM_V@)
nvcc_verbose_ = $(nvcc_verbose_@AM_DEFAULT_V@)
nvcc_verbose_0 = @echo "  NVCC    " $@;

SUFFIXES = .cu
.cu.o:
	$(nvcc_verbose)$(SHELL) $(srcdir)/lib/cuda/compile $(@:.o=.cu) \
		$(NVCC) $(kops_includes) $(AM_NVCCFLAGS) $(CUDA_ARCH_FLAGS) $(NVCCFLAGS) \
		-MMD -MP -MF $(@:.o=.cu.d) -c -o $@ $<

-include $(cuda_kernels:.cu=.cu.d)
CLEANFILES += $(cuda_kernels:.cu=.cu.d) $(cuda_kernels:.cu=.cu.ptx) $(cuda_kernels:.cu=.cu.report)
EXTRA_DIST += lib/cuda/compile
