libkops_a_SOURCES += \
	reduce/reduce.h reduce/reduce.c \
	reduce/cpu/kernels.h reduce/cpu/total.h reduce/cpu/sum_cpu.c reduce/cpu/short_calls.h \
	reduce/cpu/sweep.h reduce/cpu/sweep.c

kernel_sources += reduce/cpu/sum_kernels.c

cuda_kernels += reduce/cuda/sum_kernels.cu
cuda_sources += reduce/cuda/kernels.h reduce/cuda/total.cuh reduce/cuda/sum_cuda.c
