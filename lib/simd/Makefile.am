# The vector layer, its targets, and the functions written over it.

libkops_a_SOURCES += \
	lib/simd/vec.h lib/simd/convert.h lib/simd/lanes.h lib/simd/real.h \
	lib/simd/portable.h lib/simd/fused.h lib/simd/x86.h lib/simd/avx2.h lib/simd/avx512.h \
	lib/simd/neon.h lib/simd/cuda.h \
	lib/simd/math.h lib/simd/polynomials.h lib/simd/algebra.h lib/simd/erf.h lib/simd/exp.h \
	lib/simd/log.h lib/simd/pow.h lib/simd/sigmoid.h lib/simd/trig.h

EXTRA_DIST += lib/simd/fit.py
