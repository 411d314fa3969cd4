/* Forks a child and collects its verdict. */
#include "tests/support/child.h"
#include "tests/support/harness.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only there to end a deadlock, so it is far above what the slowest build needs. */
enum { SECONDS_UNTIL_HUNG = 300 };

/* Only in the build of make coverage, where _exit would lose a child's counts. */
__attribute__((weak)) void __gcov_dump(void); /* NOLINT */

#ifdef __SANITIZE_ADDRESS__
static int count_awake_threads(void) {
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    int awake = 0;
    for (const char *id; (id = g_dir_read_name(tasks));) {
        g_autofree char *path = g_strdup_printf("/proc/self/task/%s/stat", id);
        g_autofree char *stat = NULL;
        awake += g_file_get_contents(path, &stat, NULL, NULL) && !strstr(stat, ") S ");
    }
    return awake;
}
#endif

/* AddressSanitizer's allocator does not take its locks across a fork. A thread that a smaller team
 * has left out holds them as it ends, and the child would wait for them for ever. */
static void let_threads_end(void) {
#ifdef __SANITIZE_ADDRESS__
    for (int naps = 0; naps < 1000 && count_awake_threads() > 1; naps++) g_usleep(1000);
#endif
}

static const char *run_child(void (*body)(const void *data), const void *data, int *status) {
    int ends[2];
    fflush(NULL);
    if (pipe(ends) != 0) g_error("no pipe for a child");
    let_threads_end();
    const pid_t child = fork();
    if (child < 0) g_error("fork failed");
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        alarm(SECONDS_UNTIL_HUNG);
        body(data);
        fflush(NULL);
        if (__gcov_dump) __gcov_dump();
        _exit(g_test_failed());
    }
    close(ends[1]);
    const char *printed = "";
    char piece[4096];
    for (ssize_t length; (length = read(ends[0], piece, sizeof piece)) > 0;)
        printed = text("%s%.*s", printed, (int)length, piece);
    close(ends[0]);
    waitpid(child, status, 0);
    return printed;
}

const char *in_child(void (*body)(const void *data), const void *data) {
    if (g_test_failed()) return ""; /* the child would inherit the verdict */
    int status = -1;
    const char *printed = run_child(body, data, &status);
    if (status != 0)
        fail("the child ended with wait status %#x, and printed:\n%s", status, printed);
    return printed;
}

void aborts_in_child(void (*body)(const void *data), const void *data, const char *words) {
    int status = 0;
    const char *printed = run_child(body, data, &status);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT || !strstr(printed, words))
        fail("instead of aborting with \"%s\", the child ended with wait status %#x, and "
             "printed:\n%s",
             words, status, printed);
}
