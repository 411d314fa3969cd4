/* The public calls on contexts. */
#include "runtime/context.h"

#include "cuda/gpu.h"

#include <pthread.h>
#include <stdlib.h>

static kops_context default_context;
kops_context *_Atomic kops_ready_default_context;

static void init_default(void) {
    kops_context_init(&default_context);
    atomic_store_explicit(&kops_ready_default_context, &default_context, memory_order_release);
}

kops_context *kops_make_default_context(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_default);
    return &default_context;
}

kops_status kops_context_create(kops_context **out) {
    if (!out) return KOPS_FAIL(__func__, KOPS_ERR_ARGUMENT, "out is NULL");
    kops_context settings;
    kops_context_init(&settings);
    if (settings.fault) return KOPS_FAIL(__func__, settings.fault, "%s", settings.fault_text);
    kops_context *ctx = malloc(sizeof *ctx);
    if (!ctx) return KOPS_FAIL(__func__, KOPS_ERR_MEMORY, "no memory for the context");
    *ctx = settings;
    *out = ctx;
    return KOPS_OK;
}

void kops_context_destroy(kops_context *ctx) {
    free(ctx);
}

kops_status kops_set_threads(kops_context *ctx, int threads) {
    if (threads < 0)
        return KOPS_FAIL(__func__, KOPS_ERR_ARGUMENT, "threads is %d, which is negative", threads);
    if (!ctx) ctx = kops_default_context();
    ctx->threads = threads ? threads : ctx->first_threads;
    return KOPS_OK;
}

kops_status kops_set_isa(kops_context *ctx, const char *name) {
    if (!name) return KOPS_FAIL(__func__, KOPS_ERR_ARGUMENT, "name is NULL");
    if (!ctx) ctx = kops_default_context();
    char why[sizeof ctx->fault_text];
    const kops_status status = kops_choose_isa(ctx, "name", name, why);
    return status ? KOPS_FAIL(__func__, status, "%s", why) : KOPS_OK;
}

kops_status kops_set_math(kops_context *ctx, kops_math math) {
    if ((unsigned)math > KOPS_MATH_BF16)
        return KOPS_FAIL(__func__, KOPS_ERR_ARGUMENT, "math is %d, which is no kops_math",
                         (int)math);
    (ctx ? ctx : kops_default_context())->math = math;
    return KOPS_OK;
}

kops_status kops_set_stream(kops_context *ctx, void *cuda_stream) {
    if (cuda_stream && !KOPS_HAVE_CUDA)
        return KOPS_FAIL(__func__, KOPS_ERR_UNSUPPORTED,
                         "cuda_stream is set, but this build has no CUDA");
    (ctx ? ctx : kops_default_context())->stream = cuda_stream;
    return KOPS_OK;
}

int kops_get_threads(const kops_context *ctx) {
    return (ctx ? ctx : kops_default_context())->threads;
}

const char *kops_get_isa(const kops_context *ctx) {
    return kops_isa_names[(ctx ? ctx : kops_default_context())->isa];
}

kops_math kops_get_math(const kops_context *ctx) {
    return (ctx ? ctx : kops_default_context())->math;
}

kops_status kops_synchronize(kops_context *ctx) {
    kops_call call;
    KOPS_TRY(kops_call_begin(&call, ctx, __func__));
    return kops_call_end(&call, kops_gpu_synchronize(&call));
}
