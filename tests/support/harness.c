/* The main function of every test program, and the state of the running test. */
#include "tests/support/harness.h"
#include "tests/support/array.h"
#include "tests/support/outside.h"
#include "tests/support/placement.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct test {
    const char *path;
    unsigned traits;
    void (*body)(void);
} test;

static GArray *tests;
static GPtrArray *temporaries;
static uint64_t seed, random_state;
static bool small;

const gpu_driver *gpu_under_test;

void add_test(const char *path, unsigned traits, void (*body)(void)) {
    if (!tests) tests = g_array_new(false, false, sizeof(test));
    const unsigned place = strstr(path, "/first-use/") ? 0 : tests->len;
    g_array_insert_vals(tests, place, &(test){path, traits, body}, 1);
}

bool on_gpu(void) {
    return gpu_under_test != NULL;
}

bool small_tier(void) {
    return small;
}

int rounds(int in_full_tier) {
    return small ? (in_full_tier + 9) / 10 : in_full_tier;
}

const char *emulator(void) {
    const char *command = g_getenv("EMULATOR");
    return command ? command : "";
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) lines = g_strsplit(why, "\n", 0);
    for (char **line = lines; *line; line++) g_test_message("%s", *line);
    g_test_message("KOPS_TEST_SEED=%" PRIu64 " KOPS_TEST_SIZE=%s", seed, small ? "small" : "full");
    g_test_fail();
}

void *temporary(int64_t count, size_t size) {
    void *memory = g_malloc0_n((size_t)count + 1, size);
    g_ptr_array_add(temporaries, memory);
    return memory;
}

const char *text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *made = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(temporaries, made);
    return made;
}

void release_all(void) {
    release_arrays();
    g_ptr_array_set_size(temporaries, 0);
}

/* SplitMix64. */
uint64_t random_bits(void) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

void start_stream(uint64_t number) {
    random_state = seed << 32 ^ number;
    random_state = random_bits(); /* or the streams of near numbers would be related */
}

int64_t random_in(int64_t least, int64_t most) {
    return least + (int64_t)(random_bits() % (uint64_t)(most - least + 1));
}

double random_real(double least, double most) {
    return least + (most - least) * ((double)(random_bits() >> 11) * 0x1p-53);
}

bool one_in(int n) {
    return random_in(1, n) == 1;
}

static void run_test(const void *data) {
    const test *t = data;
    if (t->traits & IS_LARGE && small) {
        g_test_skip("too large for KOPS_TEST_SIZE=small");
        return;
    }
    random_state = seed << 32 ^ g_str_hash(t->path);
    if (on_gpu()) gpu_under_test->prepare(random_state);
    t->body();
    if (on_gpu()) gpu_under_test->tidy();
    release_all();
    remove_temporary_folders();
}

static void read_settings(void) {
    const char *size = g_getenv("KOPS_TEST_SIZE"), *number = g_getenv("KOPS_TEST_SEED");
    small = g_strcmp0(size, "small") == 0;
    if (size && *size && !small && !g_str_equal(size, "full"))
        g_error("KOPS_TEST_SIZE is \"%s\", which is neither small nor full", size);
    if (number && *number && !g_ascii_string_to_unsigned(number, 10, 0, UINT32_MAX, &seed, NULL))
        g_error("KOPS_TEST_SEED is \"%s\", which is not a 32-bit number", number);
}

int main(int argc, char **argv) {
    enum { NOT_RUN = 77 }; /* as Automake has it */
    const char *why = on_gpu() ? gpu_under_test->why_no_gpu() : NULL;
    if (why) {
        fprintf(stderr, "No GPU was found (%s). No test was run.\n", why);
        return NOT_RUN;
    }
    /* Without --keep-going, GLib stops at the first test that fails. */
    static char **arguments;
    arguments = g_new0(char *, (size_t)argc + 2);
    for (int i = 0; i < argc; i++) arguments[i] = argv[i];
    arguments[argc++] = "--keep-going";
    g_test_init(&argc, &arguments, NULL);
    g_test_set_nonfatal_assertions();
    read_settings();
    temporaries = g_ptr_array_new_with_free_func(g_free);
    const char *only = g_getenv("KOPS_TEST_ONLY");
    for (unsigned i = 0; i < tests->len; i++) {
        const test *t = &g_array_index(tests, test, i);
        if (only && !g_regex_match_simple(only, t->path, 0, 0)) continue;
        if (!(t->traits & (on_gpu() ? HOST_ONLY : GPU_ONLY)))
            g_test_add_data_func(t->path, t, run_test);
    }
    return g_test_run();
}
