# The Fortran module. It sees only the public headers. Its sources are installed as they lie here,
# since a .mod file serves only the compiler that wrote it.

fortran_parts = \
	lib/fortran/kops/constants.inc lib/fortran/kops/types.inc \
	lib/fortran/kops/c_basics.inc lib/fortran/kops/c_operations.inc \
	lib/fortran/kops/c_bridge.inc lib/fortran/kops/errors.inc lib/fortran/kops/arguments.inc \
	lib/fortran/kops/context.inc lib/fortran/kops/tensor.inc lib/fortran/kops/elementwise.inc \
	lib/fortran/kops/reduce.inc lib/fortran/kops/exact.inc lib/fortran/kops/global.inc \
	lib/fortran/kops/normalize.inc lib/fortran/kops/gemm.inc
fortran_bridge = lib/fortran/kops/bridge.h lib/fortran/kops/descriptor.c lib/fortran/kops/message.c
EXTRA_DIST += $(fortran_parts)

AM_FCFLAGS = $(KOPS_FCFLAGS)
fortran_module = lib/fortran/kops.$(OBJEXT)
fortran_ldadd = libkops_fortran.a $(LDADD)

if HAVE_FORTRAN
lib_LIBRARIES += libkops_fortran.a
libkops_fortran_a_SOURCES = lib/fortran/kops.f90 $(fortran_bridge)
libkops_fortran_a_CPPFLAGS = -I$(srcdir)/lib/include $(FC_BINDING_CFLAGS)

pkgconfig_DATA += lib/fortran/kops-fortran.pc
include_HEADERS += lib/fortran/kops.f90
nodist_include_HEADERS = kops.mod
pkginclude_HEADERS += $(fortran_parts) $(fortran_bridge)
CLEANFILES += kops.mod

$(fortran_module): $(fortran_parts)

# The compiler writes this beside the Makefile, and leaves its date alone if it has not changed. So
# what uses the module depends on the object instead.
kops.mod: $(fortran_module)
	@test -f $@ || { rm -f $(fortran_module) && $(MAKE) $(AM_MAKEFLAGS) $(fortran_module); }
endif
