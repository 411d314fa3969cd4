# What every family stands on.

include_HEADERS = lib/include/kops.h
pkginclude_HEADERS = \
	lib/include/kops/context.h \
	lib/include/kops/elementwise.h \
	lib/include/kops/gemm.h \
	lib/include/kops/normalize.h \
	lib/include/kops/reduce.h \
	lib/include/kops/status.h \
	lib/include/kops/tensor.h

libkops_a_SOURCES += \
	lib/runtime/arch.h lib/runtime/base.h lib/runtime/text.h \
	lib/runtime/call.h lib/runtime/log.c lib/runtime/scratch.c \
	lib/runtime/context.h lib/runtime/context.c lib/runtime/environment.c lib/runtime/describe.c \
	lib/runtime/error.h lib/runtime/error.c \
	lib/runtime/machine.h lib/runtime/machine.c \
	lib/runtime/features.c lib/runtime/quota.c lib/runtime/topology.c \
	lib/runtime/parallel.h lib/runtime/parallel.c \
	lib/simd/vec.h lib/simd/convert.h lib/simd/lanes.h \
	lib/simd/portable.h lib/simd/x86.h lib/simd/avx2.h lib/simd/avx512.h \
	lib/tensor/check.h lib/tensor/check.c lib/tensor/place.h \
	lib/tensor/dtype.h lib/tensor/dtype.c \
	lib/tensor/plan.h lib/tensor/plan.c lib/tensor/short_way.h \
	lib/tensor/view.h lib/tensor/view.c lib/tensor/alloc.c \
	lib/tile/kernels.h lib/tile/transfer.c \
	lib/tile/map.h lib/tile/map.c lib/tile/map_row.c \
	lib/tile/copy.h lib/tile/copy.c \
	lib/tile/tiling.h lib/tile/tiling.c

kernel_sources += lib/tile/convert_kernels.c lib/tile/move_kernels.c

bin_PROGRAMS = lib/tools/kops-info

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = lib/kops.pc
