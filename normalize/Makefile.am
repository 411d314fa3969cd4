libkops_a_SOURCES += \
	normalize/normalize.h normalize/normalize.c \
	normalize/plan_sample.c normalize/batch_overlap.c \
	normalize/cpu/kernels.h normalize/cpu/normalize_cpu.c \
	normalize/cpu/sample.h normalize/cpu/sample.c \
	normalize/statistic.h

kernel_sources += normalize/cpu/normalize_kernels.c
