/* A context's settings, and the names that users give them. */
#ifndef KOPS_RUNTIME_CONTEXT_H
#define KOPS_RUNTIME_CONTEXT_H

#include "runtime/error.h"
#include "runtime/machine.h"

#include <stdatomic.h>

/* Which engine runs the products that oneDNN, or on a GPU cuBLASLt, could run within the contract.
 */
typedef enum kops_engine {
    KOPS_ENGINE_AUTO,
    KOPS_ENGINE_OWN,
    KOPS_ENGINE_ONEDNN,
    KOPS_ENGINE_CUBLAS
} kops_engine;

struct kops_context {
    const kops_machine *machine;
    unsigned features; /* of the machine's, those that kernels may use */
    int threads, first_threads;
    kops_isa isa;
    kops_math math;
    kops_engine engine;
    void *stream; /* a cudaStream_t */
    bool verbose;
    kops_status fault; /* from the environment; only the default context outlives one */
    char fault_text[256];
};

extern const char *const kops_isa_names[KOPS_ISA_COUNT];
extern const char *const kops_math_names[KOPS_MATH_BF16 + 1];

/* Fills a context from the machine and the environment. */
void kops_context_init(kops_context *ctx);

/* Sets the code path from a name. `what` is the argument or variable that held it. On failure the
 * reason goes to `why`, which has the size of fault_text. */
kops_status kops_choose_isa(kops_context *ctx, const char *what, const char *name, char *why);

extern kops_context *_Atomic kops_ready_default_context;
kops_context *kops_make_default_context(void);

static inline kops_context *kops_default_context(void) {
    kops_context *ctx = atomic_load_explicit(&kops_ready_default_context, memory_order_acquire);
    return KOPS_UNLIKELY(!ctx) ? kops_make_default_context() : ctx;
}

#endif
