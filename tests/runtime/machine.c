/* The probe, the default number of threads, and the reports on both. */
#include "tests/runtime/topologies.h"
#include "tests/support/support.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

TEST("/runtime/machine/code-paths-run-from-portable-to-the-best") {
    const char *wanted = "portable", *listed = kops_isa_name(0);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) wanted = "portable avx2";
    if (__builtin_cpu_supports("avx512bw")) wanted = "portable avx2 avx512";
#elif defined(__aarch64__)
    wanted = "portable neon";
#endif
    for (int i = 1; kops_isa_name(i); i++) listed = text("%s %s", listed, kops_isa_name(i));
    g_assert_cmpstr(listed, ==, wanted);
    g_assert_null(kops_isa_name(-1));
    g_assert_null(kops_isa_name(INT32_MAX));
}

static void bind_then_probe(G_GNUC_UNUSED const void *data) {
    g_unsetenv("KOPS_NUM_THREADS");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    /* Every thread, since an emulator has one of its own. */
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    for (const char *id; (id = g_dir_read_name(threads));)
        g_assert_cmpint(sched_setaffinity((pid_t)strtol(id, NULL, 10), sizeof one, &one), ==, 0);
    g_assert_cmpint(kops_get_threads(NULL), ==, 1);
}

TEST("/runtime/first-use/a-process-bound-to-one-core-gets-one-thread") {
    if (g_getenv("OMP_NUM_THREADS") || omp_get_num_places())
        g_test_skip("OpenMP's settings come before the binding");
    else
        in_child(bind_then_probe, NULL);
}

static void set_openmp_then_probe(const void *data) {
    const int *threads = data;
    g_unsetenv("KOPS_NUM_THREADS");
    omp_set_num_threads(*threads);
    g_assert_cmpint(kops_get_threads(NULL), ==, *threads);
}

TEST("/runtime/first-use/omp_set_num_threads-sets-the-default") {
    in_child(set_openmp_then_probe, &(int){1});
    in_child(set_openmp_then_probe, &(int){(int)sysconf(_SC_NPROCESSORS_ONLN) + 3});
}

typedef struct cgroup {
    int processors;
    const char *membership;
    const char *files[3][2]; /* a path under the root, and its contents */
} cgroup;

static void check_quota(const cgroup *c) {
    const char *folder = temporary_folder(), *membership = text("%s/membership", folder);
    if (c->membership) write_file(membership, c->membership);
    write_file(text("%s/cpu.max", folder), "1 100000\n"); /* above the root, so never to be read */
    for (int i = 0; i < COUNT(c->files) && c->files[i][0]; i++)
        write_file(text("%s/root/%s", folder, c->files[i][0]), c->files[i][1]);
    g_assert_cmpint(kops_probe_quota(membership, text("%s/root", folder)), ==, c->processors);
}

TEST("/runtime/quota/version-2-gives-the-tightest-ancestor-rounded-up") {
    static const cgroup cases[] = {
        {4, "0::/\n", {{"cpu.max", "400000 100000\n"}}},
        {3, "0::/job", {{"job/cpu.max", "125000 50000"}}},
        {1, "0::/job\n", {{"job/cpu.max", "1000 100000\n"}}},
        {0, "0::/job\n", {{"job/cpu.max", "max 100000\n"}}},
        {2, "0::/a/b\n", {{"a/b/cpu.max", "8 1\n"}, {"a/cpu.max", "2 1\n"}, {"cpu.max", "5 1\n"}}},
        {6, "0::/a b:c\n", {{"a b:c/cpu.max", "6 1\n"}, {"other/cpu.max", "1 1\n"}}},
        /* A container may see its host's path, with its own group mounted at the root. */
        {7, "0::/host/container\n", {{"cpu.max", "7 1\n"}}},
    };
    EACH(cgroup, c, cases) check_quota(c);
}

TEST("/runtime/quota/version-1-follows-the-cpu-controller") {
    static const char quota[] = "cpu/job/cpu.cfs_quota_us", period[] = "cpu/job/cpu.cfs_period_us";
    static const cgroup cases[] = {
        {3, "5:memory:/x\n4:cpuacct,cpu:/job\n0::/\n", {{quota, "250000\n"}, {period, "100000\n"}}},
        {2, "4:cpu:/job/step\n", {{quota, "200000\n"}, {period, "100000\n"}}},
        {0, "4:cpu:/job\n", {{quota, "-1\n"}, {period, "100000\n"}}},
        {0, "4:cpuset:/job\n3:cpuacct:/job\n", {{quota, "100000\n"}, {period, "100000\n"}}},
    };
    EACH(cgroup, c, cases) check_quota(c);
}

TEST("/runtime/quota/missing-or-senseless-files-mean-no-limit") {
    static const cgroup cases[] = {
        {0, NULL, {{"cpu.max", "1 1\n"}}},
        {0, "\nnonsense\n0:\n", {{"cpu.max", "1 1\n"}}},
        {0, "0::/\n", {{"cpu.max", ""}}},
        {0, "0::/\n", {{"cpu.max", "100000\n"}}},
        {0, "0::/\n", {{"cpu.max", "100000 0\n"}}},
        {0, "0::/\n", {{"cpu.max", "99999999999999999999 1\n"}}},
    };
    EACH(cgroup, c, cases) check_quota(c);
}

static const char *description(void) {
    const size_t length = kops_describe(NULL, 0);
    char *page = temporary((int64_t)length, 1);
    kops_describe(page, length + 1);
    return page;
}

TEST("/runtime/describe/gives-names-and-values-that-agree-with-the-getters") {
    const char *page = description();
    g_assert_true(g_regex_match_simple("\\A([^:\n]+: [^\n]+\n)+\\z", page, 0, 0));
    g_assert_cmpstr(kops_version(), ==, PACKAGE_VERSION);
    g_assert_true(has_words(page, "version: " PACKAGE_VERSION));
    g_assert_true(has_words(page, text("chosen code path: %s", kops_get_isa(NULL))));
    g_assert_true(has_words(page, text("threads: %d", kops_get_threads(NULL))));
}

TEST("/runtime/version/macros-agree-with-the-library") {
    enum { MAJOR = KOPS_VERSION_MAJOR, MINOR = KOPS_VERSION_MINOR, PATCH = KOPS_VERSION_PATCH };
    g_assert_cmpstr(text("%d.%d.%d", MAJOR, MINOR, PATCH), ==, kops_version());
    g_assert_true(KOPS_VERSION_AT_LEAST(MAJOR, MINOR, PATCH));
    g_assert_true(KOPS_VERSION_AT_LEAST(MAJOR, MINOR - 1, PATCH + 5));
    g_assert_false(KOPS_VERSION_AT_LEAST(MAJOR, MINOR, PATCH + 1));
    g_assert_false(KOPS_VERSION_AT_LEAST(MAJOR + 1, 0, 0));
}

TEST("/runtime/describe/cuts-its-text-as-snprintf-does") {
    const char *whole = description();
    for (size_t size = 0; size <= strlen(whole) + 2; size++) {
        char *page = array(KOPS_U8, SHAPE((int64_t)size), DENSE).data;
        g_assert_cmpuint(kops_describe(page, size), ==, strlen(whole));
        if (size) g_assert_cmpstr(page, ==, text("%.*s", (int)size - 1, whole));
    }
}

/* kops-info with up to one argument, and with no variables for kops or OpenMP but those given. */
static outcome info_under(const char *launcher, const char *argument, const char *variable,
                          const char *another) {
    const char *libraries = g_getenv("LD_LIBRARY_PATH");
    const char *command = text("exec %s %s \"$@\"", launcher, emulator());
    return run_program((const char *[]){"sh", "-c", command, "sh", KOPS_INFO, argument, NULL},
                       (const char *[]){text("LD_LIBRARY_PATH=%s", libraries ? libraries : ""),
                                        text("PATH=%s", g_getenv("PATH")), variable, another,
                                        NULL});
}

static outcome info(const char *argument, const char *variable, const char *another) {
    return info_under("", argument, variable, another);
}

TEST("/runtime/kops-info/shows-what-the-variables-choose") {
    const outcome run = info(NULL, "KOPS_ISA=Portable", "KOPS_MATH=fast");
    g_assert_cmpint(run.status, ==, 0);
    g_assert_true(has_words(run.out, "chosen code path: portable"));
    g_assert_true(has_words(run.out, "math: fast"));
    g_assert_cmpstr(run.err, ==, "");
}

/* make check-arm and make check-x86 know what each processor that they emulate has. */
TEST("/runtime/kops-info/an-emulated-processor-gets-its-own-code-path-and-extensions") {
    const char *path = g_getenv("KOPS_TEST_BEST_PATH"), *more = g_getenv("KOPS_TEST_EXTENSIONS");
    if (!path || !more) {
        g_test_skip("the processor is not a known one");
        return;
    }
    const char *page = info(NULL, NULL, NULL).out;
    if (!strstr(page, text("\nchosen code path: %s\n", path)) ||
        !strstr(page, text(" %s\nGEMM extensions: %s\n", path, more)))
        fail("expected %s with the extensions \"%s\", but got:\n%s", path, more, page);
}

TEST("/runtime/kops-info/explains-itself-and-fails-on-nonsense") {
    g_assert_cmpstr(info("--version", NULL, NULL).out, ==, "kops " PACKAGE_VERSION "\n");
    g_assert_true(has_words(info("--help", NULL, NULL).out, "Usage: kops-info"));
    const outcome argument = info("--fast", NULL, NULL), variable = info(NULL, "KOPS_MATH=x", NULL);
    g_assert_true(argument.status == 2 && !*argument.out && has_words(argument.err, "--fast"));
    g_assert_true(variable.status == 1 && !*variable.out && has_words(variable.err, "KOPS_MATH"));
}

static int threads_under(const char *launcher, const char *variable, const char *another) {
    const char *line = strstr(info_under(launcher, NULL, variable, another).out, "\nthreads:");
    return line ? (int)strtol(strchr(line, ':') + 1, NULL, 10) : 0;
}

static int threads_with(const char *variable, const char *another) {
    return threads_under("", variable, another);
}

/* OpenMP reads its variables as the program loads, so these need a new program. */
TEST("/runtime/kops-info/threads-come-from-kops-then-openmp-then-the-cores") {
    g_assert_cmpint(threads_with("KOPS_NUM_THREADS=3", "OMP_NUM_THREADS=37"), ==, 3);
    g_assert_cmpint(threads_with("KOPS_NUM_THREADS=", "OMP_NUM_THREADS=37"), ==, 37);
    g_assert_cmpint(threads_with("OMP_NUM_THREADS=5,2", NULL), ==, 5);
    const int cores = threads_with(NULL, NULL);
    g_assert_true(cores >= 1 && cores <= omp_get_num_procs());
    /* This binds the first thread to one core, but leaves the others to its team. */
    g_assert_cmpint(threads_with("OMP_PROC_BIND=true", NULL), ==, cores);
}

/* The first and last processors that this test may use, and how many cores Linux says they are. */
static int find_two_processors(int *first, int *last) {
    cpu_set_t own;
    *first = *last = -1;
    if (sched_getaffinity(0, sizeof own, &own) != 0) return 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET((size_t)cpu, &own)) *first = *first < 0 ? cpu : *first, *last = cpu;
    g_auto(GStrv) siblings = g_new0(char *, 3);
    for (int i = 0; i < 2; i++) {
        const char *folder = text("/sys/devices/system/cpu/cpu%d/topology", i ? *last : *first);
        if (!g_file_get_contents(text("%s/thread_siblings", folder), siblings + i, NULL, NULL))
            return 0;
    }
    return g_str_equal(siblings[0], siblings[1]) ? 1 : 2;
}

TEST("/runtime/kops-info/threads-follow-taskset-and-openmps-places") {
    int first, last;
    int cores = find_two_processors(&first, &last);
    if (!cores || run_program((const char *[]){"taskset", "--version", NULL}, NULL).status) {
        g_test_skip("there is no taskset, or Linux does not tell which processors share a core");
        return;
    }
    if (kops_machine_get()->quota == 1) cores = 1;
    const char *one = text("taskset -c %d", last), *two = text("taskset -c %d,%d", first, last);
    static const char *const bindings[] = {NULL, "OMP_PROC_BIND=true", "OMP_PROC_BIND=spread",
                                           "OMP_PLACES=threads"};
    for (int i = 0; i < COUNT(bindings); i++) {
        g_assert_cmpint(threads_under(one, bindings[i], NULL), ==, 1);
        g_assert_cmpint(threads_under(two, bindings[i], NULL), ==, cores);
    }
    g_assert_cmpint(threads_under(two, text("OMP_PLACES={%d}", last), NULL), ==, 1);
    g_assert_cmpint(threads_under(one, "OMP_NUM_THREADS=3", NULL), ==, 3);
}

TEST("/runtime/kops-info/a-large-server-gets-a-thread-for-each-core") {
    const int quota = kops_machine_get()->quota;
    const int wanted = quota ? MIN(quota, 128) : 128;
    g_assert_cmpint(threads_with("HWLOC_SYNTHETIC=" LARGE_SERVER, NULL), ==, wanted);
    /* OpenMP's places are this machine's, and say nothing of that one. */
    g_assert_cmpint(threads_with("HWLOC_SYNTHETIC=" LARGE_SERVER, "OMP_PROC_BIND=true"), ==,
                    wanted);
}
