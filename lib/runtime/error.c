/* Messages. */
#include "runtime/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[KOPS_MESSAGE_SIZE];

const char *kops_last_error(void) {
    return last_error[0] ? last_error : "no error";
}

void kops_set_error(const char *who, const char *format, ...) {
    const int used = snprintf(last_error, sizeof last_error, "%s: ", who);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error + used, sizeof last_error - (size_t)used, format, arguments);
    va_end(arguments);

    /* Messages quote the user's text, and must stay one line. */
    for (char *c = last_error; *c; c++)
        if ((unsigned char)*c < ' ') *c = ' ';
}

void kops_save_error(char *saved) {
    memcpy(saved, last_error, strlen(last_error) + 1);
}

void kops_restore_error(const char *saved) {
    memcpy(last_error, saved, strlen(saved) + 1);
}

kops_shape_text kops_format_shape(int ndim, const int64_t *shape) {
    kops_shape_text out = {"["};
    int used = 1;
    for (int i = 0; i < ndim; i++)
        used += snprintf(out.text + used, sizeof out.text - (size_t)used, "%s%" PRId64,
                         i ? ", " : "", shape[i]);
    out.text[used] = ']';
    return out;
}
