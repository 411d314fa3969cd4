AC_INIT([kops], [0.1.0])
AC_CONFIG_SRCDIR([lib/include/kops.h])
AC_CONFIG_AUX_DIR([lib/build-aux])
AC_CONFIG_MACRO_DIRS([lib/m4])
AC_CONFIG_HEADERS([lib/config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects nostdinc -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_CXX dnl only for tests
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])
PKG_PROG_PKG_CONFIG
AC_ARG_VAR([EMULATOR], [the command through which make check runs the programs of a cross build])

# Left to itself, this machine's pkg-config would offer this machine's libraries.
AS_IF([test "$cross_compiling" = yes && test -n "$ac_pt_PKG_CONFIG" &&
       test -z "$PKG_CONFIG_LIBDIR"],
      [PKG_CONFIG="env PKG_CONFIG_LIBDIR=/usr/lib/$host_alias/pkgconfig $PKG_CONFIG"])

KOPS_COMPILER
KOPS_CODE_PATHS

KOPS_OPENMP
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.5], [],
                  [AC_MSG_ERROR([kops needs hwloc 2.5 or later (Debian: libhwloc-dev)])])
KOPS_FIND_ONEDNN
KOPS_FIND_CUDA
AC_SUBST([KOPS_HOST_LIBS], ["$ONEDNN_LIBS $HWLOC_LIBS $OPENMP_LIBS -pthread -lm"])
AC_SUBST([KOPS_LIBS], ["$CUDA_LIBS $KOPS_HOST_LIBS"])
KOPS_FIND_FORTRAN
KOPS_PACKAGING

# The library needs none of these.
KOPS_FIND_MPI
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.62], [have_glib=yes], [have_glib=no])
AM_CONDITIONAL([HAVE_GLIB], [test "$have_glib" = yes])
PKG_CHECK_MODULES([JANSSON], [jansson], [have_jansson=yes], [have_jansson=no])
AM_CONDITIONAL([HAVE_JANSSON], [test "$have_jansson" = yes])
AC_CHECK_HEADERS([dlpack/dlpack.h])
AC_ARG_VAR([BLAS_TESTERS], [the folder of netlib's xscblat3 and xdcblat3, for make check])
: "${BLAS_TESTERS=/usr/lib/$($CC -print-multiarch 2>/dev/null)/blas}"
AC_ARG_WITH([openblas], [AS_HELP_STRING([--without-openblas], [leave OpenBLAS out of make bench])],
            [], [with_openblas=check])
have_openblas=no
AS_IF([test "$with_openblas" != no],
      [PKG_CHECK_MODULES([OPENBLAS], [openblas], [have_openblas=yes],
                         [AS_IF([test "$with_openblas" != check],
                                [AC_MSG_ERROR([--with-openblas was given, but it was not found])])])])
AM_CONDITIONAL([HAVE_OPENBLAS], [test "$have_openblas" = yes])
AM_COND_IF([HAVE_OPENBLAS], [AC_DEFINE([KOPS_HAVE_OPENBLAS], [1], [If make bench uses OpenBLAS.])])
# As system headers, theirs are spared this project's warnings.
HWLOC_CFLAGS=$(echo " $HWLOC_CFLAGS" | sed 's/ -I/ -isystem /g')
GLIB_CFLAGS=$(echo " $GLIB_CFLAGS" | sed 's/ -I/ -isystem /g')
JANSSON_CFLAGS=$(echo " $JANSSON_CFLAGS" | sed 's/ -I/ -isystem /g')
OPENBLAS_CFLAGS=$(echo " $OPENBLAS_CFLAGS" | sed 's/ -I/ -isystem /g')

AC_CONFIG_FILES([Makefile lib/kops.pc])
AC_CONFIG_FILES([lib/packaging/kopsConfig.cmake lib/packaging/kopsConfigVersion.cmake])
AC_OUTPUT

cat <<EOF

kops $PACKAGE_VERSION will install under $prefix

  Compiler                 $CC $CFLAGS
  Code paths               $kops_code_paths
  oneDNN                   $kops_onednn
  CUDA                     $kops_cuda
  Fortran module           $kops_fortran
  GLib, for make check     $have_glib
  Open MPI, for make check $kops_mpi
  OpenBLAS, for make bench $have_openblas
  Jansson, for an example  $have_jansson

EOF
