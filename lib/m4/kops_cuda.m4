# KOPS_FIND_CUDA: finds nvcc.
AC_DEFUN([KOPS_FIND_CUDA], [
  AC_ARG_WITH([cuda], [AS_HELP_STRING([--without-cuda], [do not look for the CUDA toolkit])],
              [], [with_cuda=check])
  AC_ARG_VAR([NVCC], [the CUDA compiler])
  kops_cuda=no
  AS_IF([test "$with_cuda" != no], [
    AC_PATH_PROG([NVCC], [nvcc])
    AS_IF([test -n "$NVCC"], [kops_cuda="$NVCC found, but this version has no GPU kernels"],
          [test "$with_cuda" != check],
          [AC_MSG_ERROR([--with-cuda was given, but nvcc was not found; set NVCC or PATH])])
  ])
])
