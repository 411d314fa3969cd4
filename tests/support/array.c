/* Guarded memory, layouts in it, and access to elements. */
#include "tests/support/array.h"

#include "runtime/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Large in every dtype, so that reading a gap shows. NaN would survive a stray read and write. */
enum { CANARY = 0x7b };

static GSList *blocks;

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Unlike a processor, qemu 7.2 faults on the lanes that a masked load of AVX leaves out. */
static int guard_protection(void) {
    return strstr(emulator(), "qemu-x86_64") ? PROT_READ : PROT_NONE;
}

static block *new_block(size_t bytes) {
    const size_t page = page_size(), size = (bytes / page + 1) * page;
    char *guard =
        mmap(NULL, size + 2 * page, guard_protection(), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard + page, size, PROT_READ | PROT_WRITE) != 0)
        g_error("no memory for an array of %zu bytes", bytes);
    block *b = g_new(block, 1);
    *b = (block){memset(guard + page, CANARY, size), NULL, size};
    blocks = g_slist_prepend(blocks, b);
    return b;
}

static void free_block(void *data) {
    block *b = data;
    munmap(b->memory - page_size(), b->size + 2 * page_size());
    g_free(b->saved);
    g_free(b);
}

void release_arrays(void) {
    g_slist_free_full(g_steal_pointer(&blocks), free_block);
}

block *block_at(const void *address) {
    for (GSList *link = blocks; link; link = link->next) {
        block *b = link->data;
        if ((uintptr_t)address - (uintptr_t)b->memory <= b->size) return b;
    }
    return NULL;
}

void save_blocks(void) {
    for (GSList *link = blocks; link; link = link->next) {
        block *b = link->data;
        if (!b->saved) b->saved = g_malloc(b->size);
        memcpy(b->saved, b->memory, b->size);
    }
}

bool blocks_are_as_saved(void) {
    for (GSList *link = blocks; link; link = link->next) {
        const block *b = link->data;
        if (b->saved && memcmp(b->saved, b->memory, b->size) != 0) return false;
    }
    return true;
}

/* From the innermost axis out. */
static void order_axes(int ndim, layout l, int *order) {
    for (int i = 0; i < ndim; i++) {
        const int other = l == SHUFFLED ? (int)random_in(0, i) : i;
        order[i] = order[other];
        order[other] = l == TRANSPOSED ? i : ndim - 1 - i;
    }
}

static void choose_strides(kops_tensor *x, layout l) {
    int order[KOPS_MAX_DIMS] = {0};
    order_axes(x->ndim, l, order);
    const int64_t repeated = l == BROADCAST && x->ndim ? random_in(0, x->ndim - 1) : -1;
    int64_t step = l == GAPPED || (l == SHUFFLED && one_in(3)) ? random_in(2, 3) : 1;
    for (int i = 0; i < x->ndim; i++) {
        if (l == BROADCAST && (i == repeated || one_in(4))) continue;
        x->stride[order[i]] = l == REVERSED || (l == SHUFFLED && one_in(3)) ? -step : step;
        step *= MAX(x->shape[order[i]], 1);
        if (l == PADDED || (l == SHUFFLED && one_in(3))) step += random_in(1, 5);
    }
}

kops_tensor array(kops_dtype dtype, shape s, layout l) {
    kops_tensor x = {.dtype = dtype, .ndim = s.ndim};
    memcpy(x.shape, s.extent, sizeof x.shape);
    choose_strides(&x, l);
    /* Views leave old axes past the last, which no call may believe. */
    for (int i = x.ndim; i < KOPS_MAX_DIMS; i++) x.shape[i] = 2000, x.stride[i] = 1;
    const int64_t size = dtype_bytes(dtype);
    int64_t below = 0, span = elements_in(s) ? size : 0;
    for (int i = 0; i < x.ndim && span; i++) {
        const int64_t reach = (x.shape[i] - 1) * x.stride[i] * size;
        span += llabs(reach);
        below += MAX(-reach, 0);
    }
    const block *b = new_block((size_t)(span + size));
    const int64_t start = l == REVERSED ? 0 : l == OFFSET ? size : (int64_t)b->size - span;
    x.data = b->memory + start + below;
    return x;
}

void make_chase(kops_tensor *in, kops_tensor *out) {
    kops_machine_get(); /* a later probe would undo the next line */
    kops_loads_chase_stores = true;
    const int64_t size = dtype_bytes(out->dtype), gap = (1 << 20) + size * random_in(1, 256 / size);
    char *memory = new_block((size_t)(gap + size_of(out) * size))->memory;
    in->data = memcpy(memory, in->data, (size_t)(size_of(in) * dtype_bytes(in->dtype)));
    out->data = memory + gap;
}

kops_tensor constant_array(kops_dtype dtype, shape s, layout l, real value) {
    const kops_tensor x = array(dtype, s, l);
    for (int64_t i = 0, count = size_of(&x); i < count; i++) set(&x, i, value);
    return x;
}

kops_tensor array_of(kops_dtype dtype, shape s, const real *row_major) {
    const kops_tensor x = array(dtype, s, DENSE);
    for (int64_t i = 0, count = size_of(&x); i < count; i++) set(&x, i, row_major[i]);
    return x;
}

kops_tensor scalar(kops_dtype dtype, real value) {
    return array_of(dtype, RANK_0, &value);
}

shape shape_of(const kops_tensor *x) {
    shape s = {.ndim = x->ndim};
    memcpy(s.extent, x->shape, sizeof s.extent);
    return s;
}

int64_t elements_in(shape s) {
    int64_t count = 1;
    for (int i = 0; i < s.ndim; i++) count *= s.extent[i];
    return count;
}

int64_t size_of(const kops_tensor *x) {
    return elements_in(shape_of(x));
}

void *element(const kops_tensor *x, int64_t index) {
    int64_t offset = 0;
    for (int i = x->ndim - 1; i > 0; index /= x->shape[i--])
        offset += index % x->shape[i] * x->stride[i];
    if (x->ndim) offset += index * x->stride[0];
    return (char *)x->data + offset * dtype_bytes(x->dtype);
}

real get(const kops_tensor *x, int64_t index) {
    return load(x->dtype, element(x, index));
}

void set(const kops_tensor *x, int64_t index, real value) {
    store(x->dtype, element(x, index), value);
}

int64_t broadcast_index(const shape *part, const shape *s, int64_t index) {
    int64_t own = 0, step = 1;
    for (int i = part->ndim - 1, j = s->ndim - 1; i >= 0; index /= s->extent[j--], i--) {
        if (part->extent[i] > 1) own += index % s->extent[j] * step;
        step *= part->extent[i];
    }
    return own;
}

real get_broadcast(const kops_tensor *x, const shape *s, int64_t index) {
    int64_t offset = 0;
    for (int i = x->ndim - 1, j = s->ndim - 1; i >= 0; index /= s->extent[j--], i--)
        if (x->shape[i] > 1) offset += index % s->extent[j] * x->stride[i];
    return load(x->dtype, (char *)x->data + offset * dtype_bytes(x->dtype));
}

static const char *list(int count, const int64_t *numbers) {
    const char *so_far = "";
    for (int i = 0; i < count; i++)
        so_far = text("%s%s%" PRId64, so_far, i ? ", " : "", numbers[i]);
    return so_far;
}

const char *describe(const kops_tensor *x) {
    return text("%s, shape [%s], strides [%s], at %p", dtype_name(x->dtype),
                list(x->ndim, x->shape), list(x->ndim, x->stride), x->data);
}
