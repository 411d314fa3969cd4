# The manual, and the examples.

dist_doc_DATA = README.md doc/install.md doc/tensors.md doc/elementwise.md doc/reduce.md \
	doc/normalize.md doc/gemm.md doc/gpu.md doc/performance.md doc/developing.md

examplesdir = $(docdir)/examples
dist_examples_DATA = doc/examples/tour.c doc/examples/gpu.c

check_PROGRAMS += doc/examples/tour doc/examples/gpu
TESTS += doc/examples/tour.test doc/examples/gpu.test
EXTRA_DIST += doc/examples/tour.test doc/examples/gpu.test

example: doc/examples/tour$(EXEEXT)
	$(AM_V_at)doc/examples/tour

# Builds the example as a user would, from the installed files alone.
installcheck-local:
	$(CC) -o doc/examples/tour-installed $(examplesdir)/tour.c \
		$$(PKG_CONFIG_PATH=$(pkgconfigdir) $(PKG_CONFIG) --cflags --libs kops)
	doc/examples/tour-installed
	$(bindir)/kops-info

CLEANFILES += doc/examples/tour-installed
.PHONY: example
