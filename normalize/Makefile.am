libkops_a_SOURCES += \
	normalize/normalize.h normalize/normalize.c normalize/layers.c \
	normalize/plan_sample.c normalize/batch_overlap.c normalize/find.c \
	normalize/task.h normalize/record.h normalize/statistic.h normalize/lines.h \
	normalize/cpu/kernels.h normalize/cpu/lanes.h \
	normalize/cpu/batch.h normalize/cpu/normalize_cpu.c normalize/cpu/table.c \
	normalize/cpu/fusion.h normalize/cpu/fusion_cut.c normalize/cpu/fusion.c \
	normalize/cpu/mapper.h normalize/cpu/mapper.c

kernel_sources += \
	normalize/cpu/norm_row_kernels.c normalize/cpu/norm_column_kernels.c \
	normalize/cpu/norm_sheet_kernels.c normalize/cpu/norm_term_kernels.c \
	normalize/cpu/norm_map_kernels.c

cuda_kernels += normalize/cuda/ragged_kernels.cu normalize/cuda/layer_kernels.cu
cuda_sources += \
	normalize/cuda/ways.h normalize/cuda/normalize_cuda.c \
	normalize/cuda/layer.h normalize/cuda/layer_cuda.c \
	normalize/cuda/ragged.h normalize/cuda/ragged_cuda.c \
	normalize/cuda/settle.h normalize/cuda/tile.cuh normalize/cuda/board.cuh \
	normalize/cuda/packs.cuh normalize/cuda/elements.cuh
