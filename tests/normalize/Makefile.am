normalize_oracles = \
	tests/normalize/normalization.h tests/normalize/normalization.c tests/normalize/oracle.c \
	tests/normalize/layer.h tests/normalize/layer.c tests/normalize/layer_oracle.c \
	tests/normalize/saving.c

test_programs += tests/normalize/test-normalize
tests_normalize_test_normalize_CPPFLAGS = $(test_cppflags)
tests_normalize_test_normalize_LDADD = $(test_ldadd)
tests_normalize_test_normalize_SOURCES = $(normalize_oracles) \
	tests/normalize/accuracy_test.c \
	tests/normalize/batches_test.c \
	tests/normalize/gpu_tiles_test.c \
	tests/normalize/layers_test.c \
	tests/normalize/layer_values_test.c \
	tests/normalize/options_test.c \
	tests/normalize/refusals_test.c \
	tests/normalize/reproducible_test.c \
	tests/normalize/saved_test.c \
	tests/normalize/sheets_test.c
