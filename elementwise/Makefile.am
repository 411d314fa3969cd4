libkops_a_SOURCES += \
	elementwise/operations.h elementwise/elementwise.h elementwise/elementwise.c \
	elementwise/expr.h elementwise/expr.c elementwise/parse.c \
	elementwise/cpu/elementwise_cpu.c elementwise/cpu/short_calls.h \
	elementwise/cpu/evaluate.h elementwise/cpu/evaluate.c \
	elementwise/cpu/kernels.h

kernel_sources += elementwise/cpu/binary_kernels.c

cuda_kernels += elementwise/cuda/binary_kernels.cu
cuda_sources += elementwise/cuda/kernels.h elementwise/cuda/elementwise_cuda.c
