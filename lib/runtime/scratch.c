/* Scratch memory. Each calling thread keeps one arena between calls, since fresh pages cost more
 * than most kernels do. What does not fit is allocated apart, and the arena grows for next time. */
#include "runtime/call.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The most that a thread keeps while it is not in a call. */
#define LARGEST_ARENA ((int64_t)64 << 20)
/* Past any address space, and far enough from INT64_MAX that sums of requests cannot overflow. */
#define LARGEST_REQUEST ((int64_t)1 << 56)

struct kops_spill {
    _Alignas(KOPS_CACHE_LINE) struct kops_spill *next;
};

typedef struct arena {
    char *memory;
    int64_t size, wanted;
} arena;

static _Thread_local arena own;
static pthread_key_t exit_key;
static bool have_exit_key;

static void drop_arena(void *unused) {
    (void)unused;
    free(own.memory);
    own.memory = NULL;
    own.size = 0;
}

static void make_exit_key(void) {
    have_exit_key = pthread_key_create(&exit_key, drop_arena) == 0;
}

/* A shared object that holds the library may be unloaded before its callers' threads end. */
__attribute__((destructor)) static void drop_exit_key(void) {
    if (have_exit_key) pthread_key_delete(exit_key);
}

/* If this fails, the call's requests spill, and report the failure themselves. */
static void grow_arena(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_exit_key);
    if (!have_exit_key || pthread_setspecific(exit_key, &own) != 0) return;
    drop_arena(NULL);
    own.memory = aligned_alloc(KOPS_CACHE_LINE, (size_t)own.wanted);
    if (own.memory) own.size = own.wanted;
}

static void *spill(kops_call *call, int64_t bytes) {
    struct kops_spill *block = aligned_alloc(KOPS_CACHE_LINE, sizeof *block + (size_t)bytes);
    if (!block) return NULL;
    block->next = call->spills;
    call->spills = block;
    return block + 1;
}

static void *take(kops_call *call, int64_t bytes) {
    if (!call->scratch_used && own.wanted > own.size) grow_arena();
    const int64_t offset = call->scratch_used;
    call->scratch_used += bytes;
    return call->scratch_used <= own.size ? own.memory + offset : spill(call, bytes);
}

void *kops_try_scratch(kops_call *call, int64_t bytes) {
    if (bytes > LARGEST_REQUEST) return NULL;
    return take(call, kops_round_up(kops_max(bytes, 1), KOPS_CACHE_LINE));
}

kops_status kops_lack_scratch(const kops_call *call, int64_t bytes) {
    return KOPS_FAIL(call->name, KOPS_ERR_MEMORY, "no memory for %" PRId64 " bytes of scratch",
                     bytes);
}

kops_status kops_scratch(kops_call *call, int64_t bytes, void *pointer_out) {
    void *memory = kops_try_scratch(call, bytes);
    if (!memory) return kops_lack_scratch(call, bytes);
    memcpy(pointer_out, &memory, sizeof memory);
    return KOPS_OK;
}

void kops_scratch_release(kops_call *call) {
    while (call->spills) {
        struct kops_spill *block = call->spills;
        call->spills = block->next;
        free(block);
    }
    if (call->scratch_used <= LARGEST_ARENA) own.wanted = kops_max(own.wanted, call->scratch_used);
}
