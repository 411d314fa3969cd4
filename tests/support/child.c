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

static const char *run_child(void (*body)(const void *data), const void *data, int *status) {
    int ends[2];
    fflush(NULL);
    if (pipe(ends) != 0) g_error("no pipe for a child");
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
