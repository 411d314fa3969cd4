# One make process builds everything, so that -j spans the modules. Each module's own Makefile.am
# adds its files to the lists below.

ACLOCAL_AMFLAGS = -I lib/m4

kops_includes = -I$(srcdir) -I$(srcdir)/lib -I$(srcdir)/lib/include -Ilib
AM_CPPFLAGS = $(kops_includes) $(HWLOC_CFLAGS) $(ONEDNN_CFLAGS) $(CUDA_CFLAGS)
AM_CFLAGS = -std=c11 -fPIC -Wall -Wextra $(KOPS_FP_CFLAGS) $(OPENMP_CFLAGS) $(STRICT_CFLAGS)
LDADD = libkops.a $(KOPS_LIBS)

lib_LIBRARIES = libkops.a
libkops_a_SOURCES =
libkops_a_LIBADD = $(libportable_a_OBJECTS)
libkops_a_DEPENDENCIES = $(libkops_a_LIBADD)

# These sources are compiled once for each code path. The libraries only give the objects their
# flags and names, and are never archived themselves.
kernel_sources =
EXTRA_LIBRARIES = libportable.a
libportable_a_SOURCES = $(kernel_sources)
libportable_a_CFLAGS = $(AM_CFLAGS)

if X86_64
EXTRA_LIBRARIES += libavx2.a libavx512.a
libavx2_a_SOURCES = $(kernel_sources)
libavx2_a_CFLAGS = $(AM_CFLAGS) $(AVX2_CFLAGS)
libavx512_a_SOURCES = $(kernel_sources)
libavx512_a_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS)
libkops_a_LIBADD += $(libavx2_a_OBJECTS) $(libavx512_a_OBJECTS)
endif

if AARCH64
EXTRA_LIBRARIES += libneon.a
libneon_a_SOURCES = $(kernel_sources)
libneon_a_CFLAGS = $(AM_CFLAGS) -DKOPS_TARGET_NEON
libkops_a_LIBADD += $(libneon_a_OBJECTS)
endif

# Automake's flags for a target come before the user's CFLAGS, whose -g would win.
$(libkops_a_LIBADD): override CFLAGS += $(KERNEL_CFLAGS)

cuda_kernels =
cuda_sources =
check_PROGRAMS =
check_LIBRARIES =
EXTRA_PROGRAMS =
TESTS =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = bootstrap

include lib/Makefile.am
include lib/cuda/Makefile.am
include elementwise/Makefile.am
include reduce/Makefile.am
include normalize/Makefile.am
include gemm/Makefile.am
include lib/fortran/Makefile.am
include tests/Makefile.am
include tests/install/Makefile.am
include tests/fortran/Makefile.am
include tests/hygiene.am
include tests/builds/Makefile.am
include tests/emulated/Makefile.am
include tests/gpu/Makefile.am
include doc/Makefile.am
