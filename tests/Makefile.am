# make check. Each program speaks TAP; support/support.h tells how to run a part of one.

LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/lib/build-aux/tap-driver.sh
LOG_COMPILER = $(EMULATOR)

# Tests run more threads than there are cores, where spinning would only keep the others waiting.
# A test that starts one of the build's programs does so through EMULATOR, which is usually empty.
AM_TESTS_ENVIRONMENT = export OMP_WAIT_POLICY=passive EMULATOR='$(EMULATOR)'; \
	unset KOPS_MATH KOPS_VERBOSE OMP_PROC_BIND OMP_PLACES GOMP_CPU_AFFINITY KMP_AFFINITY;

test_cppflags = -D_GNU_SOURCE $(AM_CPPFLAGS) $(GLIB_CFLAGS)
test_ldadd = tests/support/libsupport.a $(LDADD) $(GLIB_LIBS)

if HAVE_GLIB

check_LIBRARIES += tests/support/libsupport.a
tests_support_libsupport_a_CPPFLAGS = $(test_cppflags)
tests_support_libsupport_a_SOURCES = \
	tests/support/support.h \
	tests/support/array.h tests/support/array.c tests/support/generate.c \
	tests/support/case.h tests/support/case.c tests/support/refusal.c tests/support/placement.h \
	tests/support/child.h tests/support/child.c \
	tests/support/harness.h tests/support/harness.c \
	tests/support/operations.h tests/support/operations.c \
	tests/support/oracle.h tests/support/oracle.c \
	tests/support/outside.h tests/support/outside.c

test_programs = tests/support/test-support
tests_support_test_support_CPPFLAGS = $(test_cppflags)
tests_support_test_support_LDADD = $(test_ldadd)
tests_support_test_support_SOURCES = tests/support/self_test.c

include tests/elementwise/Makefile.am
include tests/normalize/Makefile.am
include tests/reduce/Makefile.am
include tests/runtime/Makefile.am
include tests/tensor/Makefile.am
include tests/fuzz/Makefile.am
include tests/size/Makefile.am

check_PROGRAMS += $(test_programs)
TESTS += $(test_programs)

else

check-local:
	@echo "make check needs GLib 2.62 or later (Debian: libglib2.0-dev)." \
	      "Install it and run configure again." >&2; exit 1

endif

include tests/compatibility/Makefile.am
include tests/gemm/Makefile.am
include tests/mpi/Makefile.am
include tests/cuda/Makefile.am
include tests/bench/Makefile.am

.PHONY: fuzz fuzz-formulas fuzz-malformed check-functions check-random check-huge bench-growth
