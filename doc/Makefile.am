# The manual, and the example.

dist_doc_DATA = doc/gemm.md

examplesdir = $(docdir)/examples
dist_examples_DATA = doc/examples/tour.c

check_PROGRAMS += doc/examples/tour
TESTS += doc/examples/tour.test
EXTRA_DIST += doc/examples/tour.test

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
