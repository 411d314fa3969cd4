# What every family stands on.

include_HEADERS = lib/include/kops.h lib/include/kops_dlpack.h lib/include/kops_mpi.h
pkginclude_HEADERS = \
	lib/include/kops/context.h \
	lib/include/kops/dltensor.h \
	lib/include/kops/elementwise.h \
	lib/include/kops/exact.h \
	lib/include/kops/gemm.h \
	lib/include/kops/global.h \
	lib/include/kops/normalize.h \
	lib/include/kops/reduce.h \
	lib/include/kops/status.h \
	lib/include/kops/tensor.h \
	lib/include/kops/version.h

libkops_a_SOURCES += \
	lib/runtime/arch.h lib/runtime/base.h lib/runtime/text.h \
	lib/runtime/call.h lib/runtime/log.c lib/runtime/scratch.c \
	lib/runtime/context.h lib/runtime/context.c lib/runtime/environment.c lib/runtime/describe.c \
	lib/runtime/error.h lib/runtime/error.c \
	lib/runtime/machine.h lib/runtime/machine.c \
	lib/runtime/features.c lib/runtime/quota.c lib/runtime/topology.c \
	lib/runtime/parallel.h lib/runtime/parallel.c \
	lib/tensor/check.h lib/tensor/check.c lib/tensor/place.h \
	lib/tensor/dtype.h lib/tensor/dtype.c \
	lib/tensor/plan.h lib/tensor/plan.c lib/tensor/short_way.h \
	lib/tensor/view.h lib/tensor/view.c lib/tensor/alloc.c lib/tensor/dltensor.c

include lib/simd/Makefile.am
include lib/tile/Makefile.am

bin_PROGRAMS = lib/tools/kops-info

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = lib/kops.pc
cmakedir = $(libdir)/cmake/kops
cmake_DATA = lib/packaging/kopsConfig.cmake lib/packaging/kopsConfigVersion.cmake
EXTRA_DIST += lib/packaging/spack/package.py
