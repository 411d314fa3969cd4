/* A safetensors file: the length of a header, that header in JSON, and then the tensors' bytes. */
#ifndef SAFETENSORS_H
#define SAFETENSORS_H

#include <jansson.h>
#include <kops.h>
#include <stdbool.h>

typedef struct safetensors {
    const char *path;
    json_t *header;
    kops_tensor data; /* bytes */
} safetensors;

safetensors safetensors_read(const char *path);
void safetensors_free(safetensors *file);

bool safetensors_has(const safetensors *file, const char *name);

/* A view of a floating tensor that must have this shape. An extent of 0 stands for any. */
kops_tensor safetensors_get(const safetensors *file, const char *name, int ndim,
                            const int64_t *shape);

#endif
