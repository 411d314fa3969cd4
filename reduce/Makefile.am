libkops_a_SOURCES += \
	reduce/operations.h reduce/range.h reduce/states.h \
	reduce/reduce.h reduce/reduce.c reduce/reduce_task.c reduce/door.h reduce/door.c \
	reduce/cpu/reduce_cpu.c reduce/cpu/short_calls.h reduce/cpu/short_lines.c \
	reduce/cpu/reducer.h reduce/cpu/reducer.c \
	reduce/cpu/feeder.h reduce/cpu/feeder_cut.c reduce/cpu/feeder.c \
	reduce/cpu/sweep.h reduce/cpu/sweep.c \
	reduce/cpu/kernels.h reduce/cpu/total.h reduce/cpu/walker.h reduce/cpu/walk.h \
	reduce/cpu/sums.h reduce/cpu/extremes.h reduce/cpu/rows.h reduce/cpu/across.h \
	reduce/cpu/shallow.h
kernel_sources += \
	reduce/cpu/sum_kernels.c reduce/cpu/extreme_kernels.c reduce/cpu/index_kernels.c \
	reduce/cpu/tally_kernels.c reduce/cpu/product_kernels.c reduce/cpu/moment_kernels.c \
	reduce/cpu/logsumexp_kernels.c reduce/cpu/row_kernels.c reduce/cpu/shallow_kernels.c
cuda_kernels += reduce/cuda/sum_kernels.cu reduce/cuda/state_kernels.cu
cuda_sources += \
	reduce/cuda/kernels.h reduce/cuda/reduce_cuda.c \
	reduce/cuda/reduce.cuh reduce/cuda/total.cuh reduce/cuda/states.cuh

# Exact totals, and the reproducible reductions.
libkops_a_SOURCES += \
	reduce/exact.c reduce/wide.h reduce/limbs.h \
	reduce/reproducible.h reduce/reproducible.c reduce/passes.h reduce/formulas.h \
	reduce/cpu/exact_sums.h reduce/cpu/exact_sums.c \
	reduce/cpu/term_reader.h reduce/cpu/term_reader.c \
	reduce/cpu/pass_kernels.h reduce/cpu/passes_cpu.c reduce/cpu/ordered_product_cpu.c
kernel_sources += reduce/cpu/exact_kernels.c reduce/cpu/pass_kernels.c
cuda_kernels += reduce/cuda/reproducible_kernels.cu
cuda_sources += reduce/cuda/pass_kernels.h reduce/cuda/outcome.cuh reduce/cuda/passes_cuda.c

# Scans.
libkops_a_SOURCES += \
	reduce/scan.h reduce/scan.c reduce/scan_operations.h reduce/scan_state.h reduce/scan_passes.c \
	reduce/cpu/scan_kernels.h reduce/cpu/scan_cpu.c reduce/cpu/scan_along.c reduce/cpu/scan_across.c
kernel_sources += reduce/cpu/scan_kernels.c
cuda_kernels += reduce/cuda/scan_kernels.cu
cuda_sources += reduce/cuda/scan_kernels.h reduce/cuda/scan_cuda.c

# What kops_mpi.h calls.
libkops_a_SOURCES += \
	reduce/global/exchange.h reduce/global/exchange.c \
	reduce/global/global_sums.c reduce/global/global_extrema.c
