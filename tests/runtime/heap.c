/* Counts allocations, and makes them fail. Shared libraries, GLib among them, are not affected. */
#include "tests/runtime/heap.h"

#include <errno.h>
#include <glib.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

_Atomic bool arenas_are_allowed;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool watched, for_good, failed;
    int passing;
    GHashTable *blocks;
} heap;

/* Keys count up. Sanitizers make theirs before this, and the library later. */
static pthread_key_t first_late_key = UINT_MAX;

__attribute__((constructor)) static void mark_early_keys(void) {
    pthread_key_create(&first_late_key, NULL);
}

void watch_heap(int passing, bool for_good) {
    pthread_mutex_lock(&lock);
    if (!heap.blocks) heap.blocks = g_hash_table_new(NULL, NULL);
    heap.watched = true, heap.failed = false, heap.passing = passing, heap.for_good = for_good;
    pthread_mutex_unlock(&lock);
}

bool stop_watching(void) {
    pthread_mutex_lock(&lock);
    const bool failed = heap.failed;
    heap.watched = false;
    pthread_mutex_unlock(&lock);
    return failed;
}

int blocks_in_use(void) {
    pthread_mutex_lock(&lock);
    const int count = heap.blocks ? (int)g_hash_table_size(heap.blocks) : 0;
    pthread_mutex_unlock(&lock);
    return count;
}

static bool may_allocate(void) {
    pthread_mutex_lock(&lock);
    const bool fails = heap.watched && (heap.passing-- == 0 || (heap.failed && heap.for_good));
    heap.failed |= fails;
    pthread_mutex_unlock(&lock);
    return !fails;
}

static void *noted(void *memory) {
    pthread_mutex_lock(&lock);
    if (memory && heap.watched) g_hash_table_add(heap.blocks, memory);
    pthread_mutex_unlock(&lock);
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(malloc) __real_malloc;
__typeof__(calloc) __real_calloc;
__typeof__(aligned_alloc) __real_aligned_alloc;
__typeof__(free) __real_free;
__typeof__(newlocale) __real_newlocale;
__typeof__(pthread_setspecific) __real_pthread_setspecific;

void *__wrap_malloc(size_t size) {
    return may_allocate() ? noted(__real_malloc(size)) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate() ? noted(__real_calloc(count, size)) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return may_allocate() ? noted(__real_aligned_alloc(alignment, size)) : NULL;
}

void __wrap_free(void *memory) {
    pthread_mutex_lock(&lock);
    if (heap.blocks) g_hash_table_remove(heap.blocks, memory);
    pthread_mutex_unlock(&lock);
    __real_free(memory);
}

locale_t __wrap_newlocale(int mask, const char *name, locale_t base) {
    return may_allocate() ? __real_newlocale(mask, name, base) : (locale_t)0;
}

/* A sanitizer that is linked statically comes here too, in a thread that it has yet to set up. */
#if __has_attribute(disable_sanitizer_instrumentation)
__attribute__((disable_sanitizer_instrumentation))
#endif
int __wrap_pthread_setspecific(pthread_key_t key, const void *value) {
    return key < first_late_key || arenas_are_allowed ? __real_pthread_setspecific(key, value)
                                                      : ENOMEM;
}
/* NOLINTEND(bugprone-reserved-identifier) */
