/* Turns bytes into choices, and judges statuses and messages. */
#include "tests/fuzz/malformed.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A request for too much memory has to fail as it would in a program, and not end the run.
 * NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1";
}

const char *__tsan_default_options(void) {
    return __asan_default_options();
}
/* NOLINTEND(bugprone-reserved-identifier) */

static const uint8_t *next, *end;

int next_below(int bound) {
    return next < end ? *next++ % bound : 0;
}

int64_t next_number(void) {
    static const int powers[] = {31, 32, 40, 56, 58, 59, 60, 61, 62, 63};
    const int kind = next_below(8);
    if (kind < 4) return next_below(20) - 3;
    if (kind == 4) return next_below(256) * 2 - 1 + next_below(2);
    uint64_t bits = 0;
    for (int i = 0; kind == 5 && i < 8; i++) bits = bits << 8 | (uint64_t)next_below(256);
    if (kind == 5) return (int64_t)bits;
    bits = (uint64_t)1 << powers[next_below(LENGTH(powers))];
    bits += (uint64_t)next_below(3) - 1;
    return (int64_t)(next_below(4) == 3 ? -bits : bits);
}

int next_int(void) {
    return (int)next_number();
}

double next_real(void) {
    static const double reals[] = {
        NAN,      INFINITY,     -INFINITY,     0,     -0.0, -1,     0.5,    DBL_MAX,
        -DBL_MAX, DBL_TRUE_MIN, -DBL_TRUE_MIN, 1e-50, 1e50, 0x1p63, -0x1p63};
    return reals[next_below(LENGTH(reals))];
}

void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s; the last error was: %s\n", what, kops_last_error());
    abort();
}

void forget_message(void) {
    kops_exact_merge(NULL, NULL);
}

void require_message(const char *call) {
    const char *message = kops_last_error();
    const size_t length = strlen(call);
    if (strncmp(message, call, length) == 0 && strncmp(message + length, ": ", 2) == 0 &&
        message[length + 2] && !strpbrk(message, "\r\n"))
        return;
    fprintf(stderr, "%s: ", call);
    require(false, "a refusal left no message of one line that names the call");
}

void require_status(const char *call, kops_status status, bool must_fail) {
    require((unsigned)status <= KOPS_ERR_UNSUPPORTED, "the status is no kops_status");
    if (status != KOPS_OK) require_message(call);
    if (status != KOPS_OK || !must_fail) return;
    fprintf(stderr, "%s: ", call);
    require(false, "a bad call was accepted");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    next = data, end = data + size;
    forget_message();
    const int kind = next_below(8);
    (kind == 6 ? try_views : kind == 7 ? try_another_call : try_operation)();
    return 0;
}
