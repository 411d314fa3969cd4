/* Parts of tests that need a process of their own. */
#ifndef TESTS_SUPPORT_CHILD_H
#define TESTS_SUPPORT_CHILD_H

/* Runs body in a fork, without exec, which qemu-user lacks. The test fails if the child fails,
 * crashes or hangs. Gives all that the child printed. */
const char *in_child(void (*body)(const void *data), const void *data);

/* The same for a body that must abort, having printed these words. */
void aborts_in_child(void (*body)(const void *data), const void *data, const char *words);

#endif
