test_programs += tests/runtime/test-runtime
tests_runtime_test_runtime_CPPFLAGS = $(test_cppflags) \
	-DKOPS_INFO='"$(abs_top_builddir)/lib/tools/kops-info$(EXEEXT)"'
tests_runtime_test_runtime_LDADD = $(test_ldadd)
EXTRA_tests_runtime_test_runtime_DEPENDENCIES = lib/tools/kops-info$(EXEEXT)
errands = tests/runtime/errands.h tests/runtime/errands.c tests/runtime/errand_results.c
topologies = tests/runtime/topologies.h tests/runtime/topologies.c
tests_runtime_test_runtime_SOURCES = $(errands) $(topologies) tests/runtime/other_machines.c \
	tests/runtime/contexts.c tests/runtime/environment.c tests/runtime/fp_state.c \
	tests/runtime/machine.c tests/runtime/messages.c tests/runtime/stacks.c tests/runtime/threads.c

# The linker sends the library's calls of these functions to the tests, which make them fail.
heap_sources = tests/runtime/heap.h tests/runtime/heap.c
heap_wraps = -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=free,--wrap=newlocale \
	-Wl,--wrap=pthread_setspecific
test_programs += tests/runtime/test-faults
tests_runtime_test_faults_CPPFLAGS = $(test_cppflags)
tests_runtime_test_faults_LDADD = $(test_ldadd)
tests_runtime_test_faults_LDFLAGS = $(heap_wraps) -Wl,--wrap=fopen \
	-Wl,--wrap=hwloc_bitmap_alloc,--wrap=hwloc_topology_init,--wrap=hwloc_topology_load \
	-Wl,--wrap=hwloc_topology_set_flags,--wrap=hwloc_get_cpubind,--wrap=hwloc_bitmap_and \
	-Wl,--wrap=hwloc_bitmap_free,--wrap=hwloc_topology_destroy \
	-Wl,--wrap=dnnl_engine_create,--wrap=dnnl_primitive_attr_set_fpmath_mode \
	-Wl,--wrap=dnnl_memory_create,--wrap=dnnl_memory_destroy \
	-Wl,--wrap=dnnl_primitive_attr_create,--wrap=dnnl_primitive_attr_destroy \
	-Wl,--wrap=dnnl_primitive_desc_create,--wrap=dnnl_matmul_primitive_desc_create \
	-Wl,--wrap=dnnl_primitive_desc_destroy,--wrap=dnnl_primitive_execute \
	-Wl,--wrap=dnnl_primitive_create,--wrap=dnnl_primitive_destroy \
	-Wl,--wrap=dnnl_stream_create,--wrap=dnnl_stream_wait,--wrap=dnnl_stream_destroy \
	-Wl,--wrap=dnnl_memory_desc_init_by_strides,--wrap=dnnl_matmul_desc_init \
	-Wl,--wrap=dnnl_memory_desc_create_with_strides,--wrap=dnnl_memory_desc_destroy
tests_runtime_test_faults_SOURCES = $(errands) $(heap_sources) tests/runtime/out_of_memory.c \
	tests/runtime/onednn_faults.c tests/runtime/probe_faults.c

# These tests watch how the planners share work among threads.
test_programs += tests/runtime/test-sharing
tests_runtime_test_sharing_CPPFLAGS = $(test_cppflags)
tests_runtime_test_sharing_LDADD = $(test_ldadd)
tests_runtime_test_sharing_LDFLAGS = -Wl,--wrap=kops_workers,--wrap=kops_parallel_for \
	-Wl,--wrap=kops_port_read,--wrap=kops_cursor_next,--wrap=kops_gemm_drive
tests_runtime_test_sharing_SOURCES = $(errands) tests/runtime/ledger.h tests/runtime/ledger.c \
	$(topologies) tests/runtime/balance.c tests/runtime/thread_counts.c
