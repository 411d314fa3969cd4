libkops_a_SOURCES += \
	normalize/normalize.h normalize/normalize.c \
	normalize/plan_sample.c normalize/batch_overlap.c \
	normalize/cpu/kernels.h normalize/cpu/normalize_cpu.c \
	normalize/cpu/sample.h normalize/cpu/sample.c \
	normalize/task.h normalize/statistic.h

kernel_sources += normalize/cpu/normalize_kernels.c

cuda_kernels += normalize/cuda/normalize_kernels.cu
cuda_sources += \
	normalize/cuda/kernels.h normalize/cuda/normalize_cuda.c \
	normalize/cuda/tile.cuh normalize/cuda/board.cuh \
	normalize/cuda/packs.cuh normalize/cuda/elements.cuh
