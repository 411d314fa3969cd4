# KOPS_PACKAGING: what the files for pkg-config and CMake need. They give each folder relative to
# their own, so that an installed tree can be moved.
AC_DEFUN([KOPS_PACKAGING], [
  kops_between() (
    test "$prefix" = NONE && prefix=$ac_default_prefix
    test "$exec_prefix" = NONE && exec_prefix=$prefix
    eval "eval from=\\\"$[1]\\\" to=\\\"$[2]\\\""
    realpath --no-symlinks --canonicalize-missing --relative-to="$from/" "$to/"
  )
  KOPS_PC_TO_PREFIX=$(kops_between '$libdir/pkgconfig' '$prefix') ||
    AC_MSG_ERROR([kops needs the realpath of GNU coreutils])
  AC_SUBST([KOPS_PC_TO_PREFIX])
  AC_SUBST([KOPS_INCLUDEDIR], ["\${prefix}/$(kops_between '$prefix' '$includedir')"])
])
