# KOPS_FIND_FORTRAN: finds a Fortran 2018 compiler that works together with the C compiler.
AC_DEFUN([KOPS_FIND_FORTRAN], [
  AC_ARG_WITH([fortran],
    [AS_HELP_STRING([--with-fortran], [build the Fortran module (default: if FC can)])],
    [], [with_fortran=check])
  AC_ARG_VAR([FC_BINDING_CFLAGS], [C flags that find FC's ISO_Fortran_binding.h])
  kops_fortran=no
  AS_IF([test "$with_fortran" != no], [
    AC_PROG_FC
    AS_IF([test -n "$FC"], [_KOPS_TRY_FORTRAN])
  ])
  AS_IF([test "$kops_fortran" = no && test "$with_fortran" = yes],
        [AC_MSG_ERROR([--with-fortran needs a Fortran 2018 compiler that links with $CC's OpenMP
(Debian: gfortran 12 or later); config.log has the details])])
  AM_CONDITIONAL([HAVE_FORTRAN], [test "$kops_fortran" != no])

  AS_IF([test "$ac_cv_fc_compiler_gnu" = yes], [
    KOPS_FCFLAGS="-std=f2018 -fPIC -Wall -Wextra"
    AS_IF([test "$enable_werror" = yes], [KOPS_FCFLAGS="$KOPS_FCFLAGS -Werror"])
  ])
  AC_SUBST([KOPS_FCFLAGS])
  AC_CONFIG_FILES([lib/fortran/kops-fortran.pc])
])

# Passes a section of a component to C, as kops_view does. That rules out a compiler for another
# machine, the header of another compiler, another OpenMP runtime, and descriptors that are wrong.
AC_DEFUN([_KOPS_TRY_FORTRAN], [
  # The header lies among gcc's own, which must not come before those of clang or clang-tidy.
  AS_IF([test -z "$FC_BINDING_CFLAGS"], [
    kops_header=$($FC -print-file-name=include/ISO_Fortran_binding.h 2>/dev/null)
    AS_IF([test -f "$kops_header"], [FC_BINDING_CFLAGS="-idirafter ${kops_header%/*}"])
  ])

  AC_MSG_CHECKING([whether $FC passes Fortran 2018 descriptors to $CC])
  cat >conftest_c.c <<_KOPS_EOF
#include <ISO_Fortran_binding.h>
int agrees(const CFI_cdesc_t *a) {
    int right = 0;
#pragma omp parallel num_threads(1)
    right = a->rank == 1 && a->dim->extent == 2 && a->dim->sm == 16 && *(float *)a->base_addr == 2;
    return right;
}
_KOPS_EOF
  cat >conftest.f90 <<_KOPS_EOF
program conftest
    use, intrinsic :: iso_c_binding
    interface
        integer(c_int) function agrees(a) bind(c)
            import
            real(c_float), pointer, intent(in) :: a(..)
        end function
    end interface
    type :: point
        real(c_float) :: x, y
    end type
    type(point), target :: p(3) = point(1, 2)
    if (agrees(p(::2)%y) /= 1) error stop
contains
    subroutine any_rank(a)
        integer :: a(..)
        select rank (a)
        rank (0)
        end select
    end subroutine
end program
_KOPS_EOF
  AS_IF([AC_RUN_LOG([$CC $CPPFLAGS $FC_BINDING_CFLAGS $OPENMP_CFLAGS $CFLAGS -c conftest_c.c]) &&
         AC_RUN_LOG([$FC $FCFLAGS $LDFLAGS -o conftest$EXEEXT conftest.f90 conftest_c.$OBJEXT \
                     $OPENMP_LIBS $LIBS]) &&
         { test "$cross_compiling" = yes || AC_RUN_LOG([./conftest$EXEEXT]); }],
        [kops_fortran="$FC $FCFLAGS"
         AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])])
  rm -f conftest_c.c conftest_c.$OBJEXT conftest.f90 conftest$EXEEXT
])
