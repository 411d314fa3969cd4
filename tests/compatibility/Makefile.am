# The public interface, as earlier releases had it.

compatibility_scripts = tests/compatibility/interface.test tests/compatibility/symbols.test
TESTS += $(compatibility_scripts)
EXTRA_DIST += $(compatibility_scripts) tests/compatibility/pins.h \
	tests/compatibility/constants.c tests/compatibility/functions.c tests/compatibility/types.c
AM_TESTS_ENVIRONMENT += export KOPS_ARCHIVES='$(lib_LIBRARIES)';
