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

  # clang's OpenMP code needs its own runtime, whichever compiler links the user's program.
  kops_openmp_libs=$OPENMP_CFLAGS
  for kops_word in $($CC '-###' $OPENMP_CFLAGS -x c /dev/null 2>&1 | grep -e '"-lomp"' | tr -d '"'); do
    AS_CASE([$kops_word], [-L*], [
      AS_IF([test -f "${kops_word#-L}/libomp.so"], [
        kops_folder=$(realpath "${kops_word#-L}")
        kops_openmp_libs="-L$kops_folder -Wl,-rpath,$kops_folder -lomp"
        break])])
  done
  # A program with no matrix product should not have to load oneDNN.
  kops_onednn_libs=${ONEDNN_LIBS:+-Wl,--push-state,--as-needed $ONEDNN_LIBS -Wl,--pop-state}
  AC_SUBST([KOPS_USER_LIBS],
           [$(echo $CUDA_LIBS $kops_onednn_libs $HWLOC_LIBS $kops_openmp_libs -pthread -lm)])
])
