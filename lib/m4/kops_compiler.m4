# KOPS_COMPILER: the flags that keep results right, and --enable-werror.
AC_DEFUN([KOPS_COMPILER], [
  # Every fused multiply-add is written out, and compensated sums need IEEE arithmetic. The user's
  # CFLAGS come last on the command line, so these follow them there too, and undo -Ofast.
  AC_SUBST([KOPS_FP_CFLAGS], ["-ffp-contract=off -fno-math-errno"])
  AS_CASE([" $CFLAGS "], [*" -Ofast "* | *math* | *fp-contract*],
          [CFLAGS="$CFLAGS -fno-fast-math $KOPS_FP_CFLAGS"])

  # With -g, gcc would spend a third of its time tracking variables through unrolled kernels.
  KERNEL_CFLAGS=-fno-var-tracking-assignments
  AS_IF([! $CC -Werror $KERNEL_CFLAGS -E -x c /dev/null >/dev/null 2>&1], [KERNEL_CFLAGS=])
  AC_SUBST([KERNEL_CFLAGS])

  AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [add -Wconversion, and make warnings errors])])
  AS_IF([test "$enable_werror" = yes],
        [STRICT_CFLAGS="-Wconversion -Werror" STRICT_NVCCFLAGS="-Werror all-warnings"])
  AC_SUBST([STRICT_CFLAGS])
  AC_SUBST([STRICT_NVCCFLAGS])
])

# KOPS_CODE_PATHS: the flags for each instruction set of the host's architecture.
AC_DEFUN([KOPS_CODE_PATHS], [
  kops_code_paths=portable
  AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
  AM_COND_IF([X86_64], [
    kops_code_paths="portable avx2 avx512"
    kops_avx2="-mavx2 -mfma -mf16c -mbmi2"
    AVX2_CFLAGS="-DKOPS_TARGET_AVX2 $kops_avx2"
    AVX512_CFLAGS="-DKOPS_TARGET_AVX512 $kops_avx2 -mavx512f -mavx512dq -mavx512bw -mavx512vl"

    AC_MSG_CHECKING([whether $CC knows AVX-512 with VNNI and BF16])
    kops_saved_cflags=$CFLAGS
    CFLAGS="$CFLAGS $AVX512_CFLAGS -mavxvnni -mavx512vnni -mavx512bf16"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <immintrin.h>]])], [AC_MSG_RESULT([yes])],
      [AC_MSG_RESULT([no])
       AC_MSG_ERROR([kops needs gcc 11, clang 12 or later; set CC to one])])
    CFLAGS=$kops_saved_cflags
  ])
  AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])
  AM_COND_IF([AARCH64], [kops_code_paths="portable neon"])
  AC_SUBST([AVX2_CFLAGS])
  AC_SUBST([AVX512_CFLAGS])
])

# KOPS_OPENMP: the flags to compile with, and in OPENMP_LIBS those with which any compiler can link.
AC_DEFUN([KOPS_OPENMP], [
  AC_OPENMP
  AS_IF([test -z "$OPENMP_CFLAGS" && test "$ac_cv_prog_c_openmp" != "none needed"],
        [AC_MSG_ERROR([kops needs a compiler with OpenMP (for clang, install libomp-dev)])])
  OPENMP_LIBS=$OPENMP_CFLAGS
  # clang's OpenMP code needs its own runtime, whichever compiler links the user's program.
  for kops_word in $($CC '-###' $OPENMP_CFLAGS -x c /dev/null 2>&1 | grep -e '"-lomp"' | tr -d '"'); do
    AS_CASE([$kops_word], [-L*], [
      AS_IF([test -f "${kops_word#-L}/libomp.so"], [
        kops_folder=$(realpath "${kops_word#-L}")
        OPENMP_LIBS="-L$kops_folder -Wl,-rpath,$kops_folder -lomp"
        break])])
  done
])
