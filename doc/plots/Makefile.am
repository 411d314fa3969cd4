# make plots redraws the manual's pictures in the source tree. It measures the errors again, and takes
# the speeds from performance.md.

dist_doc_DATA += doc/error.svg doc/speed.svg
EXTRA_DIST += doc/plots/speed.awk
EXTRA_PROGRAMS += doc/plots/error

plots: doc/plots/error$(EXEEXT)
	$(AM_V_GEN)doc/plots/error >doc/error.tmp && mv doc/error.tmp $(srcdir)/doc/error.svg
	$(AM_V_at)cd $(srcdir)/doc && $(AWK) -f plots/speed.awk performance.md >speed.svg

.PHONY: plots
