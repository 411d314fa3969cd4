# Tests of kops_mpi.h and its example. Without Open MPI they say that they are skipped.

mpi_tests = tests/mpi/binding.test tests/mpi/calls.test tests/mpi/header.test tests/mpi/example.test
TESTS += $(mpi_tests)
mpi_scripts = $(mpi_tests) tests/mpi/launch.sh
EXTRA_DIST += $(mpi_scripts)
AM_TESTS_ENVIRONMENT += export MPIRUN='$(MPIRUN)' MPI_CFLAGS='$(MPI_CFLAGS)' MPI_CC='$(CC)' MPI_CXX='$(CXX)';

if HAVE_GLIB
if HAVE_MPI
check_PROGRAMS += tests/mpi/test-mpi doc/examples/cg

tests_mpi_test_mpi_CPPFLAGS = $(test_cppflags) $(MPI_CFLAGS)
tests_mpi_test_mpi_LDFLAGS = -Wl,--wrap=calloc
tests_mpi_test_mpi_LDADD = $(test_ldadd) $(MPI_LIBS)
tests_mpi_test_mpi_SOURCES = \
	tests/mpi/world.h tests/mpi/world.c tests/mpi/splits_test.c tests/mpi/failures_test.c

doc_examples_cg_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
doc_examples_cg_LDADD = $(LDADD) $(MPI_LIBS)
endif
endif
