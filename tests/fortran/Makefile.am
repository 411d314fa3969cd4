# Tests of the Fortran module and its example. Only drift.test runs without a Fortran compiler.

fortran_tests = tests/fortran/stops.test doc/examples/first.test
fortran_scripts = tests/fortran/drift tests/fortran/drift.test $(fortran_tests)
EXTRA_DIST += $(fortran_scripts) tests/fortran/from-c.awk tests/fortran/from-fortran.awk
TESTS += tests/fortran/drift.test
AM_TESTS_ENVIRONMENT += export KOPS_CC='$(CC)' KOPS_AWK='$(AWK)' KOPS_FC='$(FC) $(FCFLAGS)';

fortran_checks = tests/fortran/checks.$(OBJEXT)
fortran_users = $(tests_fortran_test_fortran_OBJECTS) $(doc_examples_first_OBJECTS)
fortran_objects = $(fortran_module) $(fortran_users)

if HAVE_FORTRAN
check_PROGRAMS += tests/fortran/test-fortran doc/examples/first
TESTS += tests/fortran/test-fortran $(fortran_tests)
CLEANFILES += checks.mod teams.mod doc/examples/first-installed

tests_fortran_test_fortran_LDADD = $(fortran_ldadd)
tests_fortran_test_fortran_SOURCES = \
	tests/fortran/checks.f90 tests/fortran/main.f90 tests/fortran/views.f90 \
	tests/fortran/context.f90 tests/fortran/elementwise.f90 tests/fortran/reduce.f90 \
	tests/fortran/global.f90 tests/fortran/normalize.f90 tests/fortran/gemm.f90

doc_examples_first_LDADD = $(fortran_ldadd)
doc_examples_first_SOURCES = doc/examples/first.f90

$(fortran_users): $(fortran_module)
tests/fortran/main.$(OBJEXT) tests/fortran/views.$(OBJEXT) tests/fortran/context.$(OBJEXT) \
tests/fortran/elementwise.$(OBJEXT) tests/fortran/reduce.$(OBJEXT) tests/fortran/global.$(OBJEXT) \
tests/fortran/normalize.$(OBJEXT) tests/fortran/gemm.$(OBJEXT): $(fortran_checks)

# Builds the example as a user would. It changes folder, to be out of sight of the build's kops.mod.
installcheck-fortran:
	$(MKDIR_P) doc/examples
	$(as_a_user) && export PKG_CONFIG_PATH && cd doc/examples && $(FC) -o first-installed \
		"$(DESTDIR)$(examplesdir)/first.f90" $$($(PKG_CONFIG) --cflags --libs kops-fortran)
	$(EMULATOR) doc/examples/first-installed
else
installcheck-fortran:
endif

.PHONY: installcheck-fortran
