# KOPS_COMPILER: the flags that keep results right, and --enable-werror.
AC_DEFUN([KOPS_COMPILER], [
  # Every fused multiply-add is written out, and compensated sums need IEEE arithmetic.
  AC_SUBST([KOPS_FP_CFLAGS], ["-ffp-contract=off -fno-math-errno"])
  _KOPS_UNDO_HARMFUL_FLAGS
  _KOPS_REQUIRE_IEEE

  # With -g, gcc keeps a scope for each inlined call, even in dead code: over 10 GB for one file.
  AS_IF([! $CC $CFLAGS -dM -E -x c /dev/null | grep -E '__(clang|NO_INLINE)__' >/dev/null],
        [KERNEL_CFLAGS=-g0])
  AC_SUBST([KERNEL_CFLAGS])

  AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [add -Wconversion, and make warnings errors])])
  AS_IF([test "$enable_werror" = yes],
        [STRICT_CFLAGS="-Wconversion -Werror" STRICT_NVCCFLAGS="-Werror all-warnings"])
  # With no optimiser gcc's intrinsics are macros, whose masks draw that warning.
  AS_IF([test "$enable_werror" = yes &&
         ! $CC $CFLAGS -dM -E -x c /dev/null | grep __OPTIMIZE__ >/dev/null],
        [STRICT_CFLAGS="$STRICT_CFLAGS -Wno-sign-conversion"])
  AC_SUBST([STRICT_CFLAGS])
  AC_SUBST([STRICT_NVCCFLAGS])
])

# The user's CFLAGS come last on the command line, so what undoes them has to follow them there.
# Link-time optimisation could move the caller's arithmetic across the switch of FP state, and would
# make an archive that only one version of one compiler can link.
AC_DEFUN([_KOPS_UNDO_HARMFUL_FLAGS], [
  # -fno-fast-math alone would leave -Ofast's licence to invent stores, which race between threads.
  CFLAGS=$(AS_ECHO(["$CFLAGS"]) | sed 's/-Ofast/-O3/g')
  # clang warns unless contraction is off before -fno-fast-math, which then turns it on.
  AS_CASE([" $CC $CPPFLAGS $CFLAGS"], [*" -f"*],
          [CFLAGS="$CFLAGS -ffp-contract=off -fno-fast-math $KOPS_FP_CFLAGS -fno-lto"])
  AS_CASE([" $FCFLAGS"], [*" -flto"*], [FCFLAGS="$FCFLAGS -fno-lto"])
])

# Refuses what the above does not undo. FLT_EVAL_METHOD's 16 only concerns _Float16.
AC_DEFUN([_KOPS_REQUIRE_IEEE], [
  AC_MSG_CHECKING([whether $CC keeps to IEEE arithmetic])
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
      #if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || __FLT_EVAL_METHOD__ % 16
      #error
      #endif
      extern char constants_are_double[sizeof 0.1 == sizeof(double) ? 1 : -1];]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([kops needs each operation and constant rounded to its own type, as IEEE 754 has it.
Take flags like -mfpmath=387 and -fsingle-precision-constant out of: $CC $CPPFLAGS $CFLAGS])])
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
