# The tests in other builds: with sanitizers, with the flags that users bring, for coverage, and with
# faults planted. Like make lint, these targets need GNU make.

variant_scripts = tests/builds/flags.test tests/builds/coverage tests/builds/plant
EXTRA_DIST += $(variant_scripts) tests/builds/faults.txt

# ---- In make check

TESTS += tests/builds/flags.test tests/builds/test-fast-math
check_PROGRAMS += tests/builds/test-fast-math
tests_builds_test_fast_math_SOURCES = tests/builds/fast_math.c
tests_builds_test_fast_math_CFLAGS = $(AM_CFLAGS) -ffast-math
tests_builds_test_fast_math_LDFLAGS = -ffast-math

# ---- Variants

# $(call variant,NAME,OPTIONS) configures variants/NAME as this build was, then with VARIANT_OPTIONS
# and OPTIONS. It copies the sources, since a tree that was configured in place cannot serve another
# build. Instrumented code draws false warnings. A file that was edited during the last run may be
# older than its object, and so is touched.
VARIANT_OPTIONS =
variant = $(MKDIR_P) variants/$1 && $(MAKE) $(AM_MAKEFLAGS) distdir distdir=variants/$1/source && \
	cd variants/$1 && { test ! -f copied || find source -name '*.[ch]' -newer copied -exec touch {} +; } && \
	touch copied && { test -f Makefile || \
	eval source/configure "$$(../../config.status --config)" --disable-werror \
		"$(VARIANT_OPTIONS) $2"; }
all_compilers = CFLAGS='$1' CXXFLAGS='$1' FCFLAGS='$1'

SANITIZE_CFLAGS = -g1 -O1 -fno-inline -fno-sanitize-recover=all \
	-fsanitize=address,undefined,float-cast-overflow

sanitize:
	+$(AM_V_at)$(call variant,$@,$(call all_compilers,$(SANITIZE_CFLAGS)))
	$(MAKE) $(AM_MAKEFLAGS) -C variants/$@ check

# ThreadSanitizer understands only clang's OpenMP runtime. The others would bring gcc's, or in the
# stand-in for CUDA take the sanitizer's hooks for themselves.
THREAD_CC = clang
thread_options = CC='$(THREAD_CC)' CFLAGS='-g1 -O1 -fno-inline -fsanitize=thread' \
	--without-onednn --without-cuda --without-fortran --without-mpi

sanitize-threads:
	+$(AM_V_at)$(call variant,$@,$(thread_options))
	TSAN_OPTIONS='ignore_noninstrumented_modules=1 halt_on_error=1' \
		$(MAKE) $(AM_MAKEFLAGS) -C variants/$@ check

# The other flags that users bring.
HOSTILE_FLAGS = -Ofast -march=native -flto

check-flags:
	+$(AM_V_at)$(call variant,$@,$(call all_compilers,$(HOSTILE_FLAGS)) \
		--prefix=$(abs_builddir)/variants/$@/prefix)
	$(MAKE) $(AM_MAKEFLAGS) -C variants/$@ check
	$(MAKE) $(AM_MAKEFLAGS) -C variants/$@ install
	$(MAKE) $(AM_MAKEFLAGS) -C variants/$@ installcheck

# The lines of the host's library, without the code paths that this processor cannot run. A line
# counts if any code path ran it. tests/support/child.c needs the symbol.
GCOV = gcov
LEAST_COVERAGE = 95
# With threads, gcc would count by atomic operations, at many times the cost.
coverage_options = CFLAGS='-O0 --coverage -fprofile-update=single' LDFLAGS=-Wl,-u,__gcov_dump \
	--without-cuda --without-fortran

coverage:
	+$(AM_V_at)$(call variant,$@,$(coverage_options))
	$(AM_V_at)find variants/$@ -name '*.gcda' -delete
	$(MAKE) $(AM_MAKEFLAGS) -C variants/$@ check
	$(AM_V_at)cd variants/$@ && GCOV='$(GCOV)' source/tests/builds/coverage $(LEAST_COVERAGE)

# make check-planted [FAULTS=regex]
check-planted:
	+$(AM_V_at)$(call variant,$@,CFLAGS='-O1 -fno-inline' --without-cuda)
	+$(AM_V_at)cd variants/$@ && MAKE='$(MAKE)' source/tests/builds/plant '$(FAULTS)'

.PHONY: sanitize sanitize-threads check-flags coverage check-planted
