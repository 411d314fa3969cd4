/* kops-info: prints what kops detects on this machine, and what it chooses. */
#include <kops.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "Usage: kops-info [--help | --version]\n"
                            "Prints what kops detects on this machine, and what it chooses.\n";

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return printf("kops %s\n", kops_version()) < 0;
    if (argc == 2 && strcmp(argv[1], "--help") == 0) return fputs(usage, stdout) < 0;
    if (argc > 1) {
        fprintf(stderr, "kops-info: unknown argument %s\n%s", argv[argc - 1], usage);
        return 2;
    }

    /* Creating a context is what reports a senseless KOPS_* variable. */
    kops_context *ctx;
    if (kops_context_create(&ctx) != KOPS_OK) {
        fprintf(stderr, "kops-info: %s\n", kops_last_error());
        return EXIT_FAILURE;
    }
    kops_context_destroy(ctx);

    char text[16384];
    kops_describe(text, sizeof text);
    return fputs(text, stdout) < 0;
}
