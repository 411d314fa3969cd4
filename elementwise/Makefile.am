libkops_a_SOURCES += \
	elementwise/operations.h elementwise/lanewise.h \
	elementwise/elementwise.h elementwise/elementwise.c elementwise/narrow.c \
	elementwise/copy_call.c \
	elementwise/step.h elementwise/expr.h elementwise/expr.c elementwise/expr_call.c \
	elementwise/graph.h elementwise/graph.c elementwise/parse.c elementwise/schedule.c \
	elementwise/cpu/elementwise_cpu.c elementwise/cpu/short_calls.h \
	elementwise/cpu/evaluate.h elementwise/cpu/evaluate.c \
	elementwise/cpu/kernels.h elementwise/cpu/interpreter.h

kernel_sources += \
	elementwise/cpu/light_kernels.c elementwise/cpu/function_kernels.c \
	elementwise/cpu/interpreter_kernels.c

cuda_kernels += elementwise/cuda/binary_kernels.cu elementwise/cuda/strand_kernels.cu
cuda_sources += \
	elementwise/cuda/kernels.h elementwise/cuda/elementwise_cuda.c elementwise/cuda/apply.cuh \
	elementwise/cuda/program.h elementwise/cuda/program_cuda.c elementwise/cuda/interpreter.cuh

libkops_a_SOURCES += \
	elementwise/take.h elementwise/take.c elementwise/cpu/take_kernels.h elementwise/cpu/take_cpu.c
kernel_sources += elementwise/cpu/take_kernels.c
cuda_kernels += elementwise/cuda/take_kernels.cu
cuda_sources += elementwise/cuda/take_kernels.h elementwise/cuda/take_cuda.c
