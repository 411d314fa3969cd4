/* Contexts, the machine, and memory. */
#ifndef KOPS_CONTEXT_H
#define KOPS_CONTEXT_H

#include "status.h"
#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kops_math {
    /* The same bits from run to run and for any number of threads, NaN payloads aside. */
    KOPS_MATH_DEFAULT = 0,
    /* The same bits on every processor and GPU, for any strides or packing, and for a row alone or
     * in a batch, NaN payloads aside. KOPS_SUM and kops_dot give the exact value, rounded once to
     * the compute type; GEMM and scans add in one fixed order. */
    KOPS_MATH_REPRODUCIBLE,
    /* Floating GEMM may use whichever engine is fastest; its last bits may vary with threads. */
    KOPS_MATH_FAST,
    /* As FAST, and GEMM may round f32 operands, not f16 ones, to bf16. It accumulates in f32. */
    KOPS_MATH_BF16
} kops_math;

/* The machine is probed once, at first use. A new context, like the default one, takes its settings
 * from KOPS_NUM_THREADS (else OpenMP's setting, else the cores that this process may use), KOPS_ISA
 * (else the best) and KOPS_MATH (default, reproducible, fast, bf16). Letter case and outer spaces
 * do not matter, and empty is unset. A value that makes no sense fails kops_context_create and
 * every operation on the default context, and is named. KOPS_VERBOSE=1 logs each call's shapes,
 * code path and time. Setters and getters take NULL too, and a getter gives what was set. */
typedef struct kops_context kops_context;

kops_status kops_context_create(kops_context **out);
void kops_context_destroy(kops_context *ctx);

kops_status kops_set_threads(kops_context *ctx, int threads); /* an upper bound; 0: as at first */
kops_status kops_set_isa(kops_context *ctx, const char *name);
kops_status kops_set_math(kops_context *ctx, kops_math math);
/* A cudaStream_t of the GPU that calls will use. NULL, as at first, is each GPU's default stream.
 */
kops_status kops_set_stream(kops_context *ctx, void *cuda_stream);
int kops_get_threads(const kops_context *ctx);
const char *kops_get_isa(const kops_context *ctx);
kops_math kops_get_math(const kops_context *ctx);
/* Waits for the work on the context's stream. Host calls have finished when they return. */
kops_status kops_synchronize(kops_context *ctx);

/* Row-major, uninitialised, aligned for the fastest path. Free the tensor itself, not a view. */
kops_status kops_alloc(kops_context *ctx, kops_tensor *out, kops_dtype dtype, int ndim,
                       const int64_t *shape, int device);
void kops_free(kops_tensor *x);

/* The code paths that this processor can run, from "portable" (0) to the best; NULL past the end.
 * Among the names are avx2, avx512 and neon. */
const char *kops_isa_name(int index);
int kops_cuda_device_count(void); /* 0 without a driver, a GPU, or CUDA in the build */

/* What the probe found and what the default context chose, as lines of "name: value" for people to
 * read. It starts CUDA to look for GPUs. Works like snprintf: returns the whole length, and writes
 * at most size bytes. */
size_t kops_describe(char *text, size_t size);

#ifdef __cplusplus
}
#endif
#endif
