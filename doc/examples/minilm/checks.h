/* In this example, any failure ends the program. */
#ifndef CHECKS_H
#define CHECKS_H

#include <kops.h>
#include <stdio.h>
#include <stdlib.h>

#define DIE(...) (fprintf(stderr, "minilm: " __VA_ARGS__), fputc('\n', stderr), exit(EXIT_FAILURE))

static inline void must(kops_status status) {
    if (status != KOPS_OK) DIE("%s", kops_last_error());
}

/* The arguments `ndim, shape` of a call. */
#define SHAPE(...)                                                           \
    (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), (int64_t[]) { \
        __VA_ARGS__                                                          \
    }

static inline kops_tensor allocate(kops_dtype dtype, int ndim, const int64_t *shape) {
    kops_tensor x;
    must(kops_alloc(NULL, &x, dtype, ndim, shape, KOPS_HOST));
    return x;
}

#endif
