# KOPS_FIND_CUDA: finds nvcc, its toolkit, and the flags for the chosen architectures.
AC_DEFUN([KOPS_FIND_CUDA], [
  AC_ARG_WITH([cuda], [AS_HELP_STRING([--without-cuda], [leave out the GPU code (default: built if nvcc is found)])],
              [], [with_cuda=check])
  AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST],
                    [GPU architectures; the last also gets PTX (default: 75,80,90)])],
    [], [with_cuda_arch=75,80,90])
  AC_ARG_VAR([NVCC], [the CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [more flags for the CUDA compiler])
  kops_cuda=no kops_have_cuda=0
  # The nvcc on the PATH builds for this machine, so a cross build has to ask for one.
  AS_IF([test "$cross_compiling$with_cuda$NVCC" = yescheck],
        [with_cuda=no kops_cuda="no (a cross build needs NVCC set)"])
  AS_IF([test "$with_cuda" != no], [
    AC_PATH_PROG([NVCC], [nvcc])
    AS_IF([test -z "$NVCC"], [kops_cuda="no (nvcc was not found; set NVCC or PATH)"],
          [KOPS_CUDA_ARCHITECTURES
           KOPS_CUDA_TOOLKIT])
    AS_IF([test $kops_have_cuda = 0 && test "$with_cuda" != check],
          [AC_MSG_ERROR([--with-cuda was given, but the answer is $kops_cuda])])
  ])
  AS_IF([test $kops_have_cuda = 0], [CUDA_CFLAGS= CUDA_LIBS=])
  AC_DEFINE_UNQUOTED([KOPS_HAVE_CUDA], [$kops_have_cuda], [1 if the build has GPU code, else 0.])
  AM_CONDITIONAL([HAVE_CUDA], [test $kops_have_cuda = 1])
  AC_SUBST([CUDA_ARCH_FLAGS])
  AC_SUBST([CUDA_CFLAGS])
  AC_SUBST([CUDA_LIBS])
  AC_SUBST([CUDA_LIBDIR])
])

# Takes 80, sm_80 or 8.0, with commas, semicolons or spaces between.
AC_DEFUN([KOPS_CUDA_ARCHITECTURES], [
  kops_archs=$(echo "$with_cuda_arch" | tr 'SM,;' 'sm  ' | sed 's/sm_*//g; s/\.//g')
  kops_arch= kops_arch_names= CUDA_ARCH_FLAGS=
  for kops_arch in $kops_archs; do
    AS_IF([! "$NVCC" --list-gpu-code | grep -qx "sm_$kops_arch"],
          [AC_MSG_ERROR([--with-cuda-arch names $kops_arch, which nvcc --list-gpu-code does not])])
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode arch=compute_$kops_arch,code=sm_$kops_arch"
    kops_arch_names="$kops_arch_names sm_$kops_arch"
  done
  AS_IF([test -z "$kops_arch"], [AC_MSG_ERROR([--with-cuda-arch names no architecture])])
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode arch=compute_$kops_arch,code=compute_$kops_arch"
])

# nvcc itself says where its headers and libraries are. A C program must link what it compiles.
AC_DEFUN([KOPS_CUDA_TOOLKIT], [
  AC_MSG_CHECKING([for a working CUDA toolkit, version 13 or later])
  cat >conftest_cuda.cu <<EOF
static_assert(CUDART_VERSION >= 13000, "too old");
__global__ void kernel() {}
EOF
  "$NVCC" --dryrun -c conftest_cuda.cu >conftest.paths 2>&1
  CUDA_CFLAGS=$(sed -n 's/^#\$ INCLUDES= *"-I\(@<:@^"@:>@*\)".*/-isystem \1/p' conftest.paths)
  CUDA_LIBDIR=$(sed -n 's/^#\$ LIBRARIES=.*"-L\(@<:@^"@:>@*\)" *$/\1/p' conftest.paths)
  AS_IF([test -d "$CUDA_LIBDIR"], [CUDA_LIBDIR=$(cd "$CUDA_LIBDIR" && pwd -P)])
  CUDA_LIBS="${CUDA_LIBDIR:+-L$CUDA_LIBDIR }-lcudart_static -ldl -lrt"
  kops_cuda="no ($NVCC is older than CUDA 13, or does not work; see config.log)"
  kops_saved_cppflags=$CPPFLAGS kops_saved_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $CUDA_CFLAGS" LIBS="conftest_cuda.o $LIBS $CUDA_LIBS -pthread"
  AS_IF(["$NVCC" -Xcompiler -fPIC,-fno-exceptions,-fno-threadsafe-statics $NVCCFLAGS \
           -c conftest_cuda.cu >&AS_MESSAGE_LOG_FD 2>&1],
    [AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cuda_runtime_api.h>]],
                                     [[int n; return cudaGetDeviceCount(&n);]])],
                    [kops_have_cuda=1 kops_cuda="yes, for$kops_arch_names and PTX"])])
  CPPFLAGS=$kops_saved_cppflags LIBS=$kops_saved_libs
  rm -f conftest_cuda.* conftest.paths
  AC_MSG_RESULT([$kops_cuda])
])
