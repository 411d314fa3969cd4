# The manual, and the examples.

dist_doc_DATA = README.md doc/install.md doc/tensors.md doc/elementwise.md doc/functions.md \
	doc/reduce.md doc/exact.md doc/mpi.md doc/normalize.md doc/gemm.md doc/minilm.md \
	doc/gpu.md \
	doc/performance.md doc/developing.md
include doc/plots/Makefile.am

examplesdir = $(docdir)/examples
dist_examples_DATA = doc/examples/tour.c doc/examples/heat.c doc/examples/layers.c \
	doc/examples/cg.c doc/examples/gpu.c
include doc/examples/minilm/Makefile.am

check_PROGRAMS += doc/examples/tour doc/examples/heat doc/examples/layers doc/examples/gpu
example_tests = doc/examples/tour.test doc/examples/heat.test doc/examples/layers.test \
	doc/examples/gpu.test
TESTS += $(example_tests)
EXTRA_DIST += $(example_tests)

example: doc/examples/tour$(EXEEXT)
	$(AM_V_at)$(EMULATOR) doc/examples/tour

# Builds the example as a user would, from the installed files alone.
installcheck-local:
	$(CC) -o doc/examples/tour-installed $(examplesdir)/tour.c \
		$$(PKG_CONFIG_PATH=$(pkgconfigdir) $(PKG_CONFIG) --cflags --libs kops)
	$(EMULATOR) doc/examples/tour-installed
	$(EMULATOR) $(bindir)/kops-info

CLEANFILES += doc/examples/tour-installed
.PHONY: example
