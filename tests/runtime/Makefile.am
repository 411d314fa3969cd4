test_programs += tests/runtime/test-runtime
tests_runtime_test_runtime_CPPFLAGS = $(test_cppflags) \
	-DKOPS_INFO='"$(abs_top_builddir)/lib/tools/kops-info$(EXEEXT)"'
tests_runtime_test_runtime_LDADD = $(test_ldadd)
EXTRA_tests_runtime_test_runtime_DEPENDENCIES = lib/tools/kops-info$(EXEEXT)
tests_runtime_test_runtime_SOURCES = \
	tests/runtime/contexts.c tests/runtime/environment.c tests/runtime/fp_state.c \
	tests/runtime/machine.c tests/runtime/messages.c tests/runtime/threads.c
