# make plots measures again, and redraws the manual's pictures in the source tree.

dist_doc_DATA += doc/error.svg
EXTRA_PROGRAMS += doc/plots/error

plots: doc/plots/error$(EXEEXT)
	$(AM_V_GEN)doc/plots/error >doc/error.tmp && mv doc/error.tmp $(srcdir)/doc/error.svg

.PHONY: plots
