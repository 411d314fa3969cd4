/* The calling thread's latest failure, and the pieces that messages are made of. */
#ifndef KOPS_RUNTIME_ERROR_H
#define KOPS_RUNTIME_ERROR_H

#include "runtime/base.h"

enum { KOPS_MESSAGE_SIZE = 768 };

/* Records "who: message" for kops_last_error(). */
void kops_set_error(const char *who, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

/* Keep the latest message, in KOPS_MESSAGE_SIZE bytes, across steps that may record others. */
void kops_save_error(char *saved);
void kops_restore_error(const char *saved);

/* Records a message and gives the status. A macro, so that compilers see which status it is. */
#define KOPS_FAIL(who, status, ...) (kops_set_error(who, __VA_ARGS__), (status))

/* A shape as "[3, 4]". It is returned by value for use inside one printf call. */
typedef struct kops_shape_text {
    char text[KOPS_MAX_DIMS * 22 + 3];
} kops_shape_text;

kops_shape_text kops_format_shape(int ndim, const int64_t *shape);

#define KOPS_SHAPE_OF(tensor) (kops_format_shape((tensor)->ndim, (tensor)->shape).text)

#endif
