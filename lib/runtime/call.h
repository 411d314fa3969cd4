/* The life of one public call: its settings, FP state, scratch memory and log line.
 *
 *     kops_call call;
 *     KOPS_TRY(kops_call_begin(&call, ctx, __func__));
 *     return kops_call_end(&call, work(&call, ...));
 */
#ifndef KOPS_RUNTIME_CALL_H
#define KOPS_RUNTIME_CALL_H

#include "runtime/context.h"

/* What a thread had before it turned to a GPU. */
typedef struct kops_gpu_visit {
    struct CUctx_st *context; /* which may be NULL */
    int capture_mode;
    bool switched;
} kops_gpu_visit;

typedef struct kops_call {
    const char *name;
    const kops_context *ctx;
    kops_fp_state caller_fp;
    int64_t scratch_used;
    struct kops_spill *spills; /* scratch that did not fit in the thread's arena */

    int device;                 /* that the call runs on; the rest is for a GPU */
    const struct kops_gpu *gpu; /* NULL on the host */
    kops_gpu_visit visit;
    struct kops_gpu_block *gpu_blocks;
    struct kops_pinned_buffer *pinned;
} kops_call;

/* A macro, so that a build without CUDA drops what it guards, even with no optimiser. */
#define KOPS_ON_GPU(call) (KOPS_HAVE_CUDA && (call)->gpu)

/* Gives up what the call holds on its GPU. The result is `status` if that is a failure. */
kops_status kops_gpu_leave(kops_call *call, kops_status status);

/* Cache-line aligned memory that lives until the call ends. Only the calling thread takes it, and
 * does so before any output is written. A count that overflowed to INT64_MAX is refused. */
kops_status kops_scratch(kops_call *call, int64_t bytes, void *pointer_out);
void kops_scratch_release(kops_call *call);

/* Its two halves, for work that has another way: memory or NULL with no message, and the failure.
 */
void *kops_try_scratch(kops_call *call, int64_t bytes);
kops_status kops_lack_scratch(const kops_call *call, int64_t bytes);

/* KOPS_VERBOSE's line for the call, which kops_log_note adds to. */
void kops_log_begin(const kops_call *call);
void kops_log_note(const char *format, ...) __attribute__((format(printf, 1, 2), cold));
void kops_log_end(const kops_call *call, kops_status status);

static inline kops_status kops_call_begin(kops_call *call, const kops_context *ctx,
                                          const char *name) {
    if (!ctx) ctx = kops_default_context();
    const kops_status fault = ctx->fault;
    if (KOPS_UNLIKELY(fault)) return KOPS_FAIL(name, fault, "%s", ctx->fault_text);
    *call = (kops_call){.name = name, .ctx = ctx};
    kops_fp_enter(&call->caller_fp);
    if (KOPS_UNLIKELY(ctx->verbose)) kops_log_begin(call);
    return KOPS_OK;
}

static inline kops_status kops_call_end(kops_call *call, kops_status status) {
    if (KOPS_ON_GPU(call)) status = kops_gpu_leave(call, status);
    if (call->scratch_used) kops_scratch_release(call);
    if (KOPS_UNLIKELY(call->ctx->verbose)) kops_log_end(call, status);
    kops_fp_leave(&call->caller_fp);
    return status;
}

#endif
