# The manual, and the examples.

dist_doc_DATA = README.md doc/install.md doc/tutorial.md doc/promises.md doc/translating.md \
	doc/tensors.md doc/threads.md doc/fortran.md doc/dlpack.md \
	doc/elementwise.md doc/functions.md \
	doc/reduce.md doc/exact.md doc/mpi.md doc/normalize.md doc/gemm.md doc/minilm.md doc/gpu.md \
	doc/performance.md doc/developing.md doc/testing.md
dist_man_MANS = doc/man/kops.7 doc/man/kops-info.1
include doc/plots/Makefile.am

examplesdir = $(docdir)/examples
dist_examples_DATA = doc/examples/tour.c doc/examples/heat.c doc/examples/layers.c \
	doc/examples/cg.c doc/examples/gpu.c doc/examples/first.f90
include doc/examples/minilm/Makefile.am

check_PROGRAMS += doc/examples/tour doc/examples/heat doc/examples/layers doc/examples/gpu
example_tests = doc/examples/tour.test doc/examples/heat.test doc/examples/layers.test \
	doc/examples/gpu.test
TESTS += $(example_tests)
EXTRA_DIST += $(example_tests)

# The README lands beside the pages that it links to.
install-data-hook:
	sed 's|](doc/|](|g' $(srcdir)/README.md >"$(DESTDIR)$(docdir)/README.md"

example: doc/examples/tour$(EXEEXT)
	$(AM_V_at)$(EMULATOR) doc/examples/tour

.PHONY: example
