# KOPS_FIND_ONEDNN: finds oneDNN 2.6 or later, which has no .pc file.
AC_DEFUN([KOPS_FIND_ONEDNN], [
  AC_ARG_WITH([onednn],
    [AS_HELP_STRING([--with-onednn@<:@=PREFIX@:>@],
                    [use oneDNN as a second GEMM engine (default: if found)])],
    [], [with_onednn=check])
  kops_onednn=no
  # Most builds of it bring gcc's OpenMP runtime, which under OMP_PROC_BIND leaves clang's one core.
  AS_IF([test "$with_onednn" = check && test "$OPENMP_LIBS" != "$OPENMP_CFLAGS"], [with_onednn=no])
  AS_IF([test "$with_onednn" != no], [
    ONEDNN_LIBS=-ldnnl
    AS_CASE([$with_onednn], [yes | check], [],
            [ONEDNN_CFLAGS="-isystem $with_onednn/include"
             ONEDNN_LIBS="-L$with_onednn/lib -Wl,-rpath,$with_onednn/lib -ldnnl"])
    kops_saved_cppflags=$CPPFLAGS kops_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $ONEDNN_CFLAGS" LIBS="$LIBS $ONEDNN_LIBS"
    AC_MSG_CHECKING([for oneDNN 2.6 or later])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[
        #include <dnnl.h>
        #if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR < 206
        #error too old
        #endif]], [[return dnnl_get_effective_cpu_isa() == 0;]])], [kops_onednn=yes])
    AC_MSG_RESULT([$kops_onednn])
    CPPFLAGS=$kops_saved_cppflags LIBS=$kops_saved_libs
    AS_IF([test "$kops_onednn" = no && test "$with_onednn" != check],
          [AC_MSG_ERROR([--with-onednn was given, but oneDNN 2.6 or later was not found])])
  ])
  # A program with no matrix product should not have to load it.
  ONEDNN_LIBS="-Wl,--push-state,--as-needed $ONEDNN_LIBS -Wl,--pop-state"
  AS_IF([test "$kops_onednn" = yes], [kops_have_onednn=1],
        [kops_have_onednn=0 ONEDNN_CFLAGS= ONEDNN_LIBS=])
  AC_DEFINE_UNQUOTED([KOPS_HAVE_ONEDNN], [$kops_have_onednn], [1 if the build uses oneDNN, else 0.])
  AM_CONDITIONAL([HAVE_ONEDNN], [test "$kops_onednn" = yes])
  AC_SUBST([ONEDNN_CFLAGS])
  AC_SUBST([ONEDNN_LIBS])
])
