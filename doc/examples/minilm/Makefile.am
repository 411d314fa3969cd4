# The example that runs a transformer. It alone needs Jansson.

minilm_sources = doc/examples/minilm/main.c doc/examples/minilm/checks.h \
	doc/examples/minilm/model.h doc/examples/minilm/model.c \
	doc/examples/minilm/safetensors.h doc/examples/minilm/safetensors.c

minilmdir = $(examplesdir)/minilm
dist_minilm_DATA = $(minilm_sources) doc/examples/minilm/tokens.py doc/examples/minilm/compare.py

if HAVE_JANSSON
noinst_PROGRAMS = doc/examples/minilm/minilm
doc_examples_minilm_minilm_SOURCES = $(minilm_sources)
doc_examples_minilm_minilm_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
doc_examples_minilm_minilm_LDADD = $(LDADD) $(JANSSON_LIBS)
endif
