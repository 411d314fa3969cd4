# Tests of matrix products.

TESTS += tests/gemm/netlib.test
EXTRA_DIST += tests/gemm/netlib.test
AM_TESTS_ENVIRONMENT += export BLAS_TESTERS='$(BLAS_TESTERS)';
check_PROGRAMS += tests/gemm/netlib-shim.so
tests_gemm_netlib_shim_so_SOURCES = tests/gemm/netlib_shim.c
tests_gemm_netlib_shim_so_LDFLAGS = -shared

if HAVE_GLIB

gemm_test_support = tests/gemm/product.h tests/gemm/product.c tests/gemm/reference.c \
	tests/gemm/microkernel.c tests/elementwise/meanings.h tests/elementwise/meanings.c \
	tests/elementwise/functions.h tests/elementwise/functions.c

test_programs += tests/gemm/test-gemm
tests_gemm_test_gemm_CPPFLAGS = $(test_cppflags)
tests_gemm_test_gemm_LDADD = $(test_ldadd)
tests_gemm_test_gemm_SOURCES = $(gemm_test_support) \
	tests/gemm/floating_test.c tests/gemm/integer_test.c tests/gemm/onednn_test.c \
	tests/gemm/packed_test.c tests/gemm/refusal_test.c tests/gemm/route_test.c \
	tests/gemm/shape_test.c tests/gemm/microkernel_test.c \
	tests/gemm/activation_test.c tests/gemm/blas_test.c tests/gemm/reproducible_test.c \
	tests/gemm/small_test.c

if HAVE_JANSSON
test_programs += tests/gemm/test-minilm
tests_gemm_test_minilm_CPPFLAGS = $(test_cppflags) -DMINILM='"doc/examples/minilm/minilm"'
tests_gemm_test_minilm_LDADD = $(test_ldadd)
tests_gemm_test_minilm_SOURCES = tests/gemm/minilm_test.c
endif

if X86_64

tests_gemm_test_gemm_LDFLAGS = \
	-Wl,--wrap=dnnl_get_effective_cpu_isa,--wrap=dnnl_gemm_u8s8s32,--wrap=dnnl_gemm_s8s8s32 \
	-Wl,--wrap=dnnl_primitive_execute

# Kernels built a second time. Linked ahead of libkops.a, they take the place of its own. Without
# inlining, each compiles in a second or so, but draws false warnings that the real build lacks.
stand_in_cflags = $(AM_CFLAGS) -DKOPS_GEMM_STAND_INS -fno-inline -w -Wno-psabi
check_LIBRARIES += tests/gemm/libvnni.a tests/gemm/libwide.a
tests_gemm_libvnni_a_CFLAGS = $(stand_in_cflags) $(AVX2_CFLAGS)
tests_gemm_libvnni_a_SOURCES = tests/gemm/stand_ins.h gemm/cpu/gemm_microkernels.c
tests_gemm_libwide_a_CFLAGS = $(stand_in_cflags) -DKOPS_TARGET_WIDE
tests_gemm_libwide_a_SOURCES = gemm/cpu/gemm_microkernels.c gemm/cpu/gemm_block_kernels.c \
	gemm/cpu/gemm_small_kernels.c \
	lib/tile/convert_kernels.c lib/tile/move_kernels.c
stand_in_objects = $(tests_gemm_libvnni_a_OBJECTS) $(tests_gemm_libwide_a_OBJECTS)

test_programs += tests/gemm/test-stand-ins
tests_gemm_test_stand_ins_CPPFLAGS = $(test_cppflags)
tests_gemm_test_stand_ins_LDADD = $(stand_in_objects) $(test_ldadd)
tests_gemm_test_stand_ins_DEPENDENCIES = $(stand_in_objects) tests/support/libsupport.a libkops.a
tests_gemm_test_stand_ins_SOURCES = $(gemm_test_support) tests/gemm/stand_in_test.c

endif
endif
