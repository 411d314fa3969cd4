/* KOPS_VERBOSE: one line a call on standard error. */
#include "runtime/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static _Thread_local char line[KOPS_MESSAGE_SIZE];
static _Thread_local struct timespec start;

void kops_log_begin(const kops_call *call) {
    snprintf(line, sizeof line, "%s:", call->name);
    clock_gettime(CLOCK_MONOTONIC, &start);
}

void kops_log_note(const char *format, ...) {
    const size_t used = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - used, format, arguments);
    va_end(arguments);
}

void kops_log_end(const kops_call *call, kops_status status) {
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    const double us =
        (double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
    if (status == KOPS_OK)
        fprintf(stderr, "%s %s, %.1f us\n", line, kops_isa_names[call->ctx->isa], us);
    else
        fprintf(stderr, "%s refused (%s)\n", line, kops_last_error());
}
