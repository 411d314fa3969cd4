/* Files and other programs. */
#include "tests/support/outside.h"
#include "tests/support/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>

static GSList *folders;

const char *temporary_folder(void) {
    char *path = g_dir_make_tmp("kops-test-XXXXXX", NULL);
    if (!path) g_error("cannot make a folder in %s", g_get_tmp_dir());
    folders = g_slist_prepend(folders, path);
    return path;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *facts,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

static void remove_folder(void *path) {
    enum { OPEN_AT_ONCE = 8 };
    nftw(path, remove_entry, OPEN_AT_ONCE, FTW_DEPTH | FTW_PHYS);
    g_free(path);
}

void remove_temporary_folders(void) {
    g_slist_free_full(g_steal_pointer(&folders), remove_folder);
}

void write_file(const char *path, const char *contents) {
    g_autofree char *folder = g_path_get_dirname(path);
    FILE *file = g_mkdir_with_parents(folder, 0700) == 0 ? fopen(path, "we") : NULL;
    if (!file || fputs(contents, file) < 0 || fclose(file) != 0) g_error("cannot write %s", path);
}

outcome run_program(const char *const *arguments, const char *const *environment) {
    g_autofree char *out = NULL, *err = NULL;
    int status = 0;
    g_auto(GStrv) variables = g_strdupv((char **)environment);
    const char *sanitizer = g_getenv("TSAN_OPTIONS"); /* without which OpenMP prints a warning */
    if (variables && sanitizer)
        variables = g_environ_setenv(variables, "TSAN_OPTIONS", sanitizer, false);
    if (!g_spawn_sync(NULL, (char **)arguments, variables, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                      &err, &status, NULL))
        return (outcome){-1, "", ""};
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -1, text("%s", out),
                     text("%s", err)};
}
