/* GPUs as the rest of the library sees them. This header needs no CUDA toolkit; in a build without
 * one, absent.c stands behind it. */
#ifndef KOPS_CUDA_GPU_H
#define KOPS_CUDA_GPU_H

#include "runtime/call.h"

enum { KOPS_MOST_GPUS = 64 };

typedef struct kops_gpu {
    int ordinal;
    int major, minor; /* the compute capability */
    int sms, threads_per_block, blocks_per_grid;
    int64_t shared_per_block, l2, memory; /* in bytes */
    char name[256];
    char near_cores[128]; /* as a list, such as "0-15,32-47" */
} kops_gpu;

/* Starts CUDA and probes at first use. `why` gets the reason if there are none, or if the list
 * stops short at one that did not answer; otherwise NULL. */
int kops_gpus(const kops_gpu **list, const char **why);

/* Makes a device the call's own, and this thread's current one until the call ends. `name` is the
 * argument that asked for it. */
kops_status kops_gpu_enter(kops_call *call, const char *name, int device);

/* Refuses a tensor with elements whose memory is not on the GPU that it names. */
kops_status kops_gpu_check_memory(const kops_call *call, const char *name, const kops_tensor *x);

typedef struct kops_gpu_range {
    uintptr_t begin, size;
} kops_gpu_range;

/* Within a call on a GPU: the allocation around an address, or no bytes if CUDA cannot tell. */
kops_gpu_range kops_gpu_allocation_at(const void *address);

/* Waits for the context's stream. It does not start CUDA to find that there is no work. */
kops_status kops_gpu_synchronize(kops_call *call);

/* ---- Memory on the call's GPU ---------------------------------------------------------------- */

kops_status kops_gpu_allocate(const kops_call *call, int64_t bytes, void **memory);
/* Waits for any work that uses the memory. */
void kops_gpu_free(void *memory, int device);

/* Like kops_scratch: it lasts, in the stream's order, until the end of the call. */
kops_status kops_gpu_scratch(kops_call *call, int64_t bytes, void *pointer_out);

/* Gives back, in the stream's order, what was taken since the call's `gpu_blocks` was `mark`. */
kops_status kops_gpu_scratch_release(kops_call *call, const struct kops_gpu_block *mark);

/* A copy of host data in such scratch. The data may go at once. */
kops_status kops_gpu_table(kops_call *call, const void *data, int64_t bytes, void *pointer_out);

/* ---- Copies of checked tensors that have elements and do not overlap ------------------------- */

/* Within the call's GPU, or from a host scalar. */
kops_status kops_copy_cuda(kops_call *call, const kops_tensor *out, const kops_tensor *x);

/* Between two devices. The call's GPU is out's, unless out is on the host. */
kops_status kops_copy_across(kops_call *call, const kops_tensor *out, const kops_tensor *x);

#endif
