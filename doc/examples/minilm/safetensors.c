/* Reads a safetensors file, and trusts nothing in it. */
#include "safetensors.h"

#include "checks.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { LENGTH_BYTES = 8, LONGEST_HEADER = 100000000 /* the format's own limit */ };

static kops_tensor read_bytes(FILE *stream, const char *path, int64_t count) {
    const kops_tensor bytes = allocate(KOPS_U8, SHAPE(count));
    if (count && fread(bytes.data, (size_t)count, 1, stream) != 1)
        DIE("cannot read %s: %s", path, ferror(stream) ? strerror(errno) : "it has shrunk");
    return bytes;
}

/* Where a tensor's bytes begin, or end. */
static int64_t offset_of(const json_t *entry, size_t which) {
    return json_integer_value(json_array_get(json_object_get(entry, "data_offsets"), which));
}

static json_t *read_header(FILE *stream, const char *path, int64_t *rest) {
    unsigned char bytes[LENGTH_BYTES];
    uint64_t length = 0;
    if (fread(bytes, sizeof bytes, 1, stream) == 1)
        for (int i = LENGTH_BYTES - 1; i >= 0; i--) length = length << 8 | bytes[i];
    if (!length || length > LONGEST_HEADER) DIE("%s is not a safetensors file", path);
    *rest -= LENGTH_BYTES + (int64_t)length;
    if (*rest < 0) DIE("%s is truncated: it ends inside its header", path);

    kops_tensor text = read_bytes(stream, path, (int64_t)length);
    json_error_t error;
    json_t *header = json_loadb(text.data, length, JSON_REJECT_DUPLICATES, &error);
    kops_free(&text);
    if (!json_is_object(header))
        DIE("%s is not a safetensors file: %s", path,
            header ? "its header is no JSON object" : error.text);
    return header;
}

safetensors safetensors_read(const char *path) {
    FILE *stream = fopen(path, "rb");
    struct stat about;
    if (!stream || stat(path, &about)) DIE("cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(about.st_mode)) DIE("%s is not a regular file", path);
    int64_t size = about.st_size;
    safetensors file = {.path = path, .header = read_header(stream, path, &size)};
    const char *name;
    const json_t *entry;
    json_object_foreach(file.header, name, entry) {
        if (offset_of(entry, 1) > size)
            DIE("%s is truncated: %s ends at byte %" PRId64 " of the data, which has %" PRId64,
                path, name, offset_of(entry, 1), size);
    }
    file.data = read_bytes(stream, path, size);
    fclose(stream);
    return file;
}

void safetensors_free(safetensors *file) {
    json_decref(file->header);
    kops_free(&file->data);
}

bool safetensors_has(const safetensors *file, const char *name) {
    return json_object_get(file->header, name) != NULL;
}

static kops_dtype dtype_of(const json_t *entry) {
    static const char *const names[] = {"F16", "BF16", "F32", "F64"};
    const char *name = json_string_value(json_object_get(entry, "dtype"));
    for (int i = 0; name && i < 4; i++)
        if (strcmp(name, names[i]) == 0) return (kops_dtype)(KOPS_F16 + i);
    return 0;
}

kops_tensor safetensors_get(const safetensors *file, const char *name, int ndim,
                            const int64_t *shape) {
    const json_t *entry = json_object_get(file->header, name);
    if (!entry) DIE("%s is not this model: it has no tensor %s", file->path, name);
    const kops_dtype dtype = dtype_of(entry);
    if (!dtype) DIE("%s: %s is not F16, BF16, F32 or F64", file->path, name);

    const json_t *extents = json_object_get(entry, "shape");
    if (json_array_size(extents) != (size_t)ndim)
        DIE("%s is not this model: %s has %zu axes, not %d", file->path, name,
            json_array_size(extents), ndim);
    int64_t found[KOPS_MAX_DIMS], bytes = (int64_t)kops_dtype_size(dtype);
    for (int i = 0; i < ndim; i++) {
        found[i] = json_integer_value(json_array_get(extents, (size_t)i));
        if (shape[i] && found[i] != shape[i])
            DIE("%s is not this model: axis %d of %s has extent %" PRId64 ", not %" PRId64,
                file->path, i, name, found[i], shape[i]);
        if (found[i] < 1 || found[i] > INT64_MAX / bytes)
            DIE("%s is damaged: %s has an extent of %" PRId64, file->path, name, found[i]);
        bytes *= found[i];
    }
    const int64_t begin = offset_of(entry, 0), end = offset_of(entry, 1);
    if (begin < 0 || end < begin || end - begin != bytes || begin % (int64_t)kops_dtype_size(dtype))
        DIE("%s is damaged: the offsets of %s do not fit its shape and dtype", file->path, name);
    return kops_row_major((char *)file->data.data + begin, dtype, ndim, found);
}
