# Matrix products.

libkops_a_SOURCES += \
	gemm/gemm.c gemm/plan.h gemm/gemm_plan.c gemm/gemm_zero_point.c gemm/gemm_blas.c \
	gemm/cpu/cpu.h gemm/cpu/gemm_cpu.c gemm/cpu/gemm_packed.c \
	gemm/cpu/small.h gemm/cpu/gemm_short.c gemm/cpu/gemm_small.c gemm/cpu/gemm_small_stage.c \
	gemm/cpu/choice.h gemm/cpu/gemm_choice.c gemm/cpu/route.h gemm/cpu/gemm_route.c \
	gemm/cpu/driver.h gemm/cpu/gemm_driver.c gemm/cpu/gemm_epilogue.c \
	gemm/cpu/gemm_share.c gemm/cpu/gemm_room.c \
	gemm/cpu/pack.h gemm/cpu/gemm_pack.c \
	gemm/cpu/onednn.h gemm/cpu/gemm_onednn.c gemm/cpu/gemm_onednn_matmul.c \
	gemm/cpu/kernels.h gemm/cpu/instructions.h gemm/cpu/instructions_neon.h \
	gemm/cpu/lane_products.h gemm/cpu/sweep_splat.h gemm/cpu/sweep_neon.h \
	gemm/cpu/tile.h gemm/cpu/dots.h gemm/cpu/winograd.h

kernel_sources += gemm/cpu/gemm_microkernels.c gemm/cpu/gemm_block_kernels.c \
	gemm/cpu/gemm_small_kernels.c

libkops_a_SOURCES += gemm/cuda/gemm_cuda.h
cuda_kernels += gemm/cuda/gemm_tile_kernels.cu gemm/cuda/gemm_finish_kernels.cu
cuda_sources += \
	gemm/cuda/gemm_cuda.c gemm/cuda/engines.h gemm/cuda/kernels.h \
	gemm/cuda/gemm_tiles.c gemm/cuda/gemm_finish.c \
	gemm/cuda/gemm_staging.c gemm/cuda/cublaslt.h gemm/cuda/gemm_cublaslt.c

# Where to look for cuBLASLt if the loader does not find it.
AM_CPPFLAGS += -DKOPS_CUDA_LIBDIR='"$(CUDA_LIBDIR)"'
