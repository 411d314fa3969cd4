# The library as its users meet it: the headers under each compiler, and make installcheck.

install_scripts = tests/install/headers.test tests/install/follow tests/install/moved \
	tests/install/size
EXTRA_DIST += $(install_scripts) tests/install/consumer.c
TESTS += tests/install/headers.test
AM_TESTS_ENVIRONMENT += export NVCC='$(NVCC)';

as_a_user = PATH="$(DESTDIR)$(bindir):$$PATH" CMAKE_PREFIX_PATH="$(DESTDIR)$(libdir)/cmake" \
	PKG_CONFIG_PATH="$(DESTDIR)$(pkgconfigdir)$${PKG_CONFIG_PATH:+:$$PKG_CONFIG_PATH}"

installcheck-local: installcheck-fortran
	$(as_a_user) && export PKG_CONFIG_PATH && $(CC) -o doc/examples/tour-installed \
		"$(DESTDIR)$(examplesdir)/tour.c" $$($(PKG_CONFIG) --cflags --libs kops)
	$(EMULATOR) doc/examples/tour-installed
	$(EMULATOR) "$(DESTDIR)$(bindir)/kops-info"
	test -n "$(EMULATOR)" || $(MAKE) $(AM_MAKEFLAGS) installcheck-native

# These go by the manual, which has the machine's own compilers.
installcheck-native:
	$(as_a_user) $(srcdir)/tests/install/follow "$(DESTDIR)$(docdir)/README.md"
	$(as_a_user) $(srcdir)/tests/install/follow "$(DESTDIR)$(docdir)/tutorial.md"
	$(as_a_user) CFLAGS='$(CFLAGS)' $(srcdir)/tests/install/size
	MAKE='$(MAKE)' $(srcdir)/tests/install/moved "$(libdir)" "$(docdir)"

CLEANFILES += doc/examples/tour-installed
.PHONY: installcheck-native
