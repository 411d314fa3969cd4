# KOPS_FIND_MPI: finds Open MPI, for the tests of kops_mpi.h. The library itself uses no MPI.
AC_DEFUN([KOPS_FIND_MPI], [
  AC_ARG_WITH([mpi],
    [AS_HELP_STRING([--with-mpi], [test kops_mpi.h under Open MPI (default: if found)])],
    [], [with_mpi=check])
  AC_ARG_VAR([MPIRUN], [Open MPI's mpirun, for make check])
  kops_mpi=no
  AS_IF([test "$with_mpi" != no && test "$cross_compiling" != yes], [
    AC_CHECK_PROGS([MPIRUN], [mpirun.openmpi mpirun])
    PKG_CHECK_MODULES([MPI], [ompi-c], [
      AS_IF([test -n "$MPIRUN" && $MPIRUN --version 2>&1 | grep -E 'Open (MPI|RTE)|OpenRTE' >/dev/null],
            [kops_mpi=yes])], [:])
  ])
  AS_IF([test "$kops_mpi" = no && test "$with_mpi" = yes],
        [AC_MSG_ERROR([--with-mpi needs a native build and Open MPI (Debian: libopenmpi-dev openmpi-bin)])])
  AS_IF([test "$kops_mpi" = no], [MPIRUN= MPI_CFLAGS= MPI_LIBS=])
  # As system headers, MPI's are spared this project's warnings.
  MPI_CFLAGS=$(echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem /g')
  AM_CONDITIONAL([HAVE_MPI], [test "$kops_mpi" = yes])
])
