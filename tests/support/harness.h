/* Declaring tests, and what each one has: failure reports, memory and random numbers. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define EACH(type, item, array) \
    for (const type *item = (array); item < (array) + COUNT(array); item++) /* NOLINT */

/* TEST("/module/call/behaviour") { body }. The small tier skips a LARGE_TEST. A program whose cases
 * run on a GPU leaves out a HOST_TEST, and the others leave out a GPU_TEST.
 * Tests under /module/first-use/ run before the others, and call the library only through in_child,
 * so that each of their children meets it unused. */
enum { IS_LARGE = 1, HOST_ONLY = 2, GPU_ONLY = 4 };
#define TEST(path) TEST_WITH(path, 0)
#define LARGE_TEST(path) TEST_WITH(path, IS_LARGE)
#define HOST_TEST(path) TEST_WITH(path, HOST_ONLY)
#define LARGE_HOST_TEST(path) TEST_WITH(path, IS_LARGE | HOST_ONLY)
#define GPU_TEST(path) TEST_WITH(path, GPU_ONLY)
#define TEST_WITH(path, traits) DECLARE_TEST(path, traits, G_PASTE(test_at_line_, __LINE__))
#define DECLARE_TEST(path, traits, body)                                 \
    static void body(void);                                              \
    __attribute__((constructor)) static void G_PASTE(add_, body)(void) { \
        add_test(path, traits, body);                                    \
    }                                                                    \
    static void body(void)
void add_test(const char *path, unsigned traits, void (*body)(void));

bool on_gpu(void); /* whether run_case uses a GPU, be it real or the stand-in */
bool small_tier(void);
int rounds(int in_full_tier); /* how many random cases to draw in this tier */
const char *emulator(void);   /* the command that runs this program, or "" */

/* Marks the test as failed and prints why, with the seed. The test goes on. */
void fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Zeroed memory and formatted text, which last as long as arrays do. */
void *temporary(int64_t count, size_t size);
const char *text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Frees all arrays and temporaries. Each test ends with it, and loops over cases call it. */
void release_all(void);

/* The stream depends on the seed and the test's path alone, so a test repeats when run alone. */
uint64_t random_bits(void);
void start_stream(uint64_t number); /* one that depends on the seed and this number alone */
int64_t random_in(int64_t least, int64_t most);
double random_real(double least, double most);
bool one_in(int n);
#define PICK(array) ((array)[random_in(0, COUNT(array) - 1)])

#endif
