/* Files and other programs. */
#ifndef TESTS_SUPPORT_OUTSIDE_H
#define TESTS_SUPPORT_OUTSIDE_H

/* A new, empty folder. It goes, with all that is in it, when the test ends. */
const char *temporary_folder(void);
void remove_temporary_folders(void);

void write_file(const char *path, const char *contents); /* and the folders above it */

typedef struct outcome {
    int status; /* the exit status; -1 if the program could not start, or crashed */
    const char *out, *err;
} outcome;

/* Both lists end with NULL. The environment holds just the given "NAME=value" strings, or is this
 * process's if it is NULL. */
outcome run_program(const char *const *arguments, const char *const *environment);

#endif
