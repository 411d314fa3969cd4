/* The probe, when hwloc fails or the cgroup's files are made up. */
#include "tests/runtime/topologies.h"
#include "tests/support/support.h"

#include <errno.h>
#include <hwloc.h>
#include <omp.h>

static const char *failing = ""; /* the function of hwloc's that does */
static int failures;
static int bitmaps, topologies; /* made, and not yet given back */
static const char *false_root;  /* for the files of the cgroup */

static bool fails(const char *wrapper) {
    const bool now = g_str_equal(wrapper + strlen("__wrap_"), failing);
    if (now) failures++, errno = ENOMEM;
    return now;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define FALLIBLE(type, name, failure, parameters, ...)                 \
    __typeof__(name) __real_##name;                                    \
    type __wrap_##name parameters {                                    \
        return fails(__func__) ? failure : __real_##name(__VA_ARGS__); \
    }
FALLIBLE(int, hwloc_topology_set_flags, -1, (hwloc_topology_t t, unsigned long flags), t, flags)
FALLIBLE(int, hwloc_topology_load, -1, (hwloc_topology_t t), t)
FALLIBLE(int, hwloc_get_cpubind, -1, (hwloc_topology_t t, hwloc_cpuset_t set, int how), t, set, how)
FALLIBLE(int, hwloc_bitmap_and, -1,
         (hwloc_bitmap_t out, hwloc_const_bitmap_t a, hwloc_const_bitmap_t b), out, a, b)

__typeof__(hwloc_bitmap_alloc) __real_hwloc_bitmap_alloc;
hwloc_bitmap_t __wrap_hwloc_bitmap_alloc(void) {
    if (fails(__func__)) return NULL;
    bitmaps++;
    return __real_hwloc_bitmap_alloc();
}

__typeof__(hwloc_bitmap_free) __real_hwloc_bitmap_free;
void __wrap_hwloc_bitmap_free(hwloc_bitmap_t bitmap) {
    bitmaps -= bitmap != NULL;
    __real_hwloc_bitmap_free(bitmap);
}

__typeof__(hwloc_topology_init) __real_hwloc_topology_init;
int __wrap_hwloc_topology_init(hwloc_topology_t *topology) {
    if (fails(__func__)) return -1;
    topologies++;
    return __real_hwloc_topology_init(topology);
}

__typeof__(hwloc_topology_destroy) __real_hwloc_topology_destroy;
void __wrap_hwloc_topology_destroy(hwloc_topology_t topology) {
    topologies--;
    __real_hwloc_topology_destroy(topology);
}

__typeof__(fopen) __real_fopen;
FILE *__wrap_fopen(const char *path, const char *mode) {
    return __real_fopen(false_root ? text("%s%s", false_root, path) : path, mode);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static void pretend_to_be_a_large_server(void) {
    g_unsetenv("KOPS_NUM_THREADS");
    g_setenv("HWLOC_SYNTHETIC", LARGE_SERVER, true);
}

/* A probe that cannot learn the binding must not take the server's 128 cores for its own. */
static void probe_without(const void *function) {
    enum { N = 200 };
    pretend_to_be_a_large_server();
    failing = function;
    const kops_tensor a = constant_array(KOPS_F32, SHAPE(N, N), DENSE, 2);
    const kops_tensor c = array(KOPS_F32, SHAPE(N, N), DENSE);
    SUCCEEDS(kops_matmul(NULL, &c, &a, &a));
    for (int64_t i = 0; i < size_of(&c) && !g_test_failed(); i++)
        g_assert_true(get(&c, i) == 4 * N);
    g_assert_cmpint(failures, ==, 1);
    g_assert_cmpint(bitmaps, ==, 0);
    g_assert_cmpint(topologies, ==, 0);
    const kops_machine *machine = kops_machine_get();
    g_assert_cmpint(machine->cores, ==, omp_get_num_procs());
    g_assert_true(machine->l1 > 0 && machine->l1 < machine->l2 && machine->l2 < machine->llc);
}

TEST("/runtime/first-use/any-failure-of-hwloc-leaves-openmps-count-and-assumed-caches") {
    static const char *const functions[] = {"hwloc_bitmap_alloc",  "hwloc_topology_init",
                                            "hwloc_topology_load", "hwloc_topology_set_flags",
                                            "hwloc_get_cpubind",   "hwloc_bitmap_and"};
    for (int i = 0; i < COUNT(functions); i++) in_child(probe_without, functions[i]);
}

typedef struct quota {
    const char *root;
    int threads;
} quota;

static void probe_in_cgroup(const void *data) {
    const quota *q = data;
    pretend_to_be_a_large_server();
    false_root = q->root;
    g_assert_cmpint(kops_get_threads(NULL), ==, q->threads);
}

TEST("/runtime/first-use/threads-are-the-lesser-of-the-cores-and-the-quota") {
    if (g_getenv("OMP_NUM_THREADS")) {
        g_test_skip("OpenMP's setting comes before the quota");
        return;
    }
    static const struct {
        const char *limit;
        int threads;
    } cases[] = {{"1150000 100000", 12}, {"50000000 100000", 128}, {"max 100000", 128}};
    for (int i = 0; i < COUNT(cases); i++) {
        const quota q = {temporary_folder(), cases[i].threads};
        write_file(text("%s/proc/self/cgroup", q.root), "0::/job\n");
        write_file(text("%s/sys/fs/cgroup/job/cpu.max", q.root), cases[i].limit);
        in_child(probe_in_cgroup, &q);
    }
}
