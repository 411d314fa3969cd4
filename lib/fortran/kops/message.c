/* The library's messages, restated with Fortran's shapes, dimensions and indices. */
#include "bridge.h"

#include <ctype.h>
#include <kops.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[KOPS_FORTRAN_MESSAGE_SIZE] = "no error";
static _Thread_local char view_message[KOPS_FORTRAN_MESSAGE_SIZE];

const char *kops_fortran_message(void) {
    return message;
}

void kops_fortran_set_message(const char *text) {
    snprintf(message, sizeof message, "%s", text);
}

void kops_fortran_blame_view(void) {
    memcpy(view_message, message, sizeof message);
}

static void append(const char *format, ...) {
    const size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

static bool message_ends_with(const char *end) {
    const size_t used = strlen(message), length = strlen(end);
    return used >= length && !strcmp(message + used - length, end);
}

/* Each of these restates what `at` starts with and gives the rest, or gives NULL. */

static const char *restate_shape(const char *at, kops_fortran_layout layout) {
    if (*at != '[') return NULL;
    long long extents[KOPS_MAX_DIMS];
    int count = 0;
    for (char *end; *at != ']'; at = end) {
        if (!*at || count == KOPS_MAX_DIMS) return NULL;
        extents[count++] = strtoll(at + 1, &end, 10);
        if (end == at + 1) return NULL;
    }
    const bool factor = message_ends_with(" a has shape ") || message_ends_with(" b has shape ");
    const bool swapped = count > 1 && (layout == KOPS_FORTRAN_ALL_SWAPPED ||
                                       (layout == KOPS_FORTRAN_FACTORS_SWAPPED && factor));
    for (int d = 0; d < count; d++)
        append(d ? ", %lld" : "[%lld", extents[count - 1 - (swapped && d < 2 ? 1 - d : d)]);
    append("]");
    return at + 1;
}

/* An element of a list of tensors, such as in[0]. */
static const char *restate_item(const char *at) {
    if (!isalpha((unsigned char)at[0]) || at[1] != '[') return NULL;
    char *end;
    const long long index = strtoll(at + 2, &end, 10);
    if (*end != ']') return NULL;
    append("%c(%lld)", at[0], index + 1);
    return end + 1;
}

static const char *restate_number(const char *at, int rank) {
    char *end;
    const long long number = strtoll(at, &end, 10);
    if (end == at || *at == ' ') return NULL;
    if (message_ends_with(" dimension "))
        append("%lld", number < 0 ? -number : rank - number);
    else if (message_ends_with(" index ") || message_ends_with(" origin ") ||
             message_ends_with(" indices holds "))
        append("%lld", (long long)((unsigned long long)number + 1));
    else
        return NULL;
    return end;
}

static const char *restate_words(const char *at) {
    static const struct {
        const char *c, *fortran;
    } words[] = {{", which is not a set; write KOPS_AXIS(i)", ", outside 1 to the input's rank"},
                 {": axes ", ": dim "},
                 {" axes", " dimensions"},
                 {" axis", " dimension"},
                 {" options.", " "},
                 {" expr is NULL", " expr has not been created"},
                 {" b is NULL", " b has not been packed"}};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (!starts_with(at, words[i].c)) continue;
        append("%s", words[i].fortran);
        return at + strlen(words[i].c);
    }
    return NULL;
}

/* The library knows nothing of the views that the module refused. */
static const char *restate_bad_view(const char *at) {
    if (!starts_with(at, " has dtype 0,")) return NULL;
    char *other_rank = strstr(message, " failed: ");
    if (other_rank) {
        *other_rank = 0;
        append(" failed, and its message says why");
    } else if (view_message[0]) {
        append(" is unset or a refused view; the latest was %s", view_message);
    } else {
        append(" is unset, or has been freed");
    }
    return "";
}

void kops_fortran_restate(int rank, kops_fortran_layout layout) {
    const char *at = kops_last_error();
    if (layout == KOPS_FORTRAN_NO_TENSORS) {
        kops_fortran_set_message(at); /* it may quote the caller's own text */
        return;
    }
    message[0] = 0;
    while (*at) {
        const char *rest = restate_bad_view(at);
        if (!rest) rest = restate_words(at);
        if (!rest) rest = restate_item(at);
        if (!rest) rest = restate_shape(at, layout);
        if (!rest) rest = restate_number(at, rank);
        if (!rest) append("%c", *at);
        at = rest ? rest : at + 1;
    }
}
