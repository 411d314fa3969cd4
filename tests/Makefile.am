include tests/gemm/Makefile.am
include tests/bench/Makefile.am
