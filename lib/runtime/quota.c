/* Reads the CPU quota of the process's cgroup, which hwloc and OpenMP both ignore. Threads beyond
 * the quota are throttled, and the rest then wait for them at every barrier. */
#include "runtime/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number in the given field (0 or 1) of folder/name. Gives 0 for "max" or no such file. */
static int64_t read_field(const char *folder, const char *name, int field) {
    char path[PATH_MAX + 32], words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    const int found = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    return field < found ? strtoll(words[field], NULL, 10) : 0;
}

static int64_t quota_of(const char *folder, bool unified) {
    const int64_t time = read_field(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const int64_t period = read_field(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return time > 0 && period > 0 ? kops_ceil_div(time, period) : INT_MAX;
}

/* Every ancestor's quota applies too. */
static int64_t tightest_quota(const char *root, const char *group, bool unified) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s/", root, unified ? "" : "/cpu", group);
    int64_t tightest = INT_MAX;
    for (char *end; (end = strrchr(folder, '/')) && end >= folder + strlen(root);) {
        *end = '\0';
        tightest = kops_min(tightest, quota_of(folder, unified));
    }
    return tightest;
}

static bool lists_cpu(char *controllers) {
    for (char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0) return true;
    return false;
}

int kops_probe_quota(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file) return 0;
    int64_t tightest = INT_MAX;
    /* Each line is "id:controllers:path". Version 2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group) continue;
        const bool unified = !*controllers;
        if (unified || lists_cpu(controllers))
            tightest = kops_min(tightest, tightest_quota(root, group, unified));
    }
    fclose(file);
    return tightest < INT_MAX ? (int)tightest : 0;
}
