# make check-arm and make check-x86: the tests under qemu-user, as other processors. Like make lint,
# these need GNU make.

emulation_scripts = tests/emulated/check tests/emulated/model tests/emulated/sysroot
EXTRA_DIST += $(emulation_scripts)

# ---- Arm: a cross build in arm/build, against Debian's libraries in arm/sysroot

ARM_CPUS = max neoverse-n1 cortex-a53
ARM_SYSROOT = $(abs_builddir)/arm/sysroot
ARM_CONFIGURE_FLAGS = $(if $(STRICT_CFLAGS),--enable-werror)
arm_host = aarch64-linux-gnu
arm_libdir = $(ARM_SYSROOT)/usr/lib/$(arm_host)
qemu_arm = qemu-aarch64 -L /usr/$(arm_host) -E LD_LIBRARY_PATH=$(arm_libdir)

# The build has its own copy of the sources, as that of make sanitize has.
configure-arm:
	$(AM_V_at)$(MKDIR_P) arm/build
	$(AM_V_at)test -d $(ARM_SYSROOT) || $(srcdir)/tests/emulated/sysroot $(ARM_SYSROOT)
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) distdir distdir=arm/source
	$(AM_V_at)cd arm/build && { test -f Makefile || ../source/configure \
		--build=$(build) --host=$(arm_host) CC=$(arm_host)-gcc \
		PKG_CONFIG='env PKG_CONFIG_SYSROOT_DIR=$(ARM_SYSROOT) pkg-config' \
		PKG_CONFIG_LIBDIR=$(arm_libdir)/pkgconfig PKG_CONFIG_PATH= \
		CPPFLAGS=-I$(ARM_SYSROOT)/usr/include/$(arm_host) \
		LDFLAGS=-Wl,-rpath-link,$(arm_libdir) $(ARM_CONFIGURE_FLAGS); }

check-arm: configure-arm
	$(AM_V_at)$(srcdir)/tests/emulated/check '$(qemu_arm)' '$(ARM_CPUS)' \
		$(MAKE) $(AM_MAKEFLAGS) -C arm/build

# The inner loops of the GEMM microkernels, as llvm-mca times them.
arm_microkernels = gemm/cpu/libneon_a-gemm_microkernels.$(OBJEXT)

model-arm: configure-arm
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) -C arm/build $(arm_microkernels)
	$(AM_V_at)$(srcdir)/tests/emulated/model arm/build/$(arm_microkernels)

# clang-tidy, on the files that have or include code for Arm alone.
arm_tidy_stamps = lib/runtime/features.obj lib/tile/libneon_a-convert_kernels.obj \
	gemm/cpu/libneon_a-gemm_microkernels.obj gemm/cpu/libneon_a-gemm_block_kernels.obj \
	tests/runtime/tests_runtime_test_runtime-fp_state.obj

lint-arm: configure-arm
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) -C arm/build lint-tidy tidy_stamps='$(arm_tidy_stamps)' \
		CLANG_TIDY='$(CLANG_TIDY) --extra-arg=--target=$(arm_host)'

# ---- x86: this build's own programs, but for those that test the GPU code

X86_CPUS = qemu64 SandyBridge Haswell

check-x86:
	$(AM_V_at)$(srcdir)/tests/emulated/check qemu-x86_64 '$(X86_CPUS)' \
		$(MAKE) $(AM_MAKEFLAGS) TESTS='$(filter-out tests/cuda/% tests/gpu/%,$(TESTS))'

.PHONY: configure-arm check-arm model-arm lint-arm check-x86
