test_programs += tests/tensor/test-tensor
tests_tensor_test_tensor_CPPFLAGS = $(test_cppflags)
tests_tensor_test_tensor_LDADD = $(test_ldadd)
tests_tensor_test_tensor_SOURCES = \
	tests/tensor/alloc.c tests/tensor/axes.c tests/tensor/bad_views.c tests/tensor/huge.c \
	tests/tensor/dlpack.c tests/tensor/malformed.c tests/tensor/views.c
