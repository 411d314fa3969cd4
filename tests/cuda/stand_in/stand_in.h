/* A stand-in for the CUDA runtime, which runs the library's kernels on the host. These are its
 * controls; all else goes through cuda_runtime_api.h.
 *
 * What CUDA would refuse gets CUDA's error. What would be undefined on a GPU is a fault: the
 * program prints the cause, with the kernel, block and thread, and aborts. Work stays in its stream
 * until something waits for it, and each launch takes blocks and threads in a new order. */
#ifndef TESTS_CUDA_STAND_IN_STAND_IN_H
#define TESTS_CUDA_STAND_IN_STAND_IN_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stand_in_gpu {
    int major, minor;
    int sms, blocks_per_sm;
    int blocks_per_grid;
    int kernel_threads; /* the most that a block of any kernel may have */
} stand_in_gpu;

/* The GPUs differ, so that small arrays reach every branch of a launch. The first two run full
 * blocks. A test may change them, but the library remembers what it first sees. */
enum { STAND_IN_GPUS = 4, STAND_IN_FULL_GPUS = 2 };
extern stand_in_gpu stand_in_gpus[STAND_IN_GPUS];

void stand_in_seed(uint64_t seed); /* of the orders of blocks and threads */

typedef struct stand_in_counts {
    int64_t calls, launches;
    int64_t queued;             /* pieces of work that have not run yet */
    int64_t device_allocations; /* that are not yet freed */
    int64_t host_allocations;   /* the same, for pinned and managed memory */
    int64_t host_bytes;         /* in those */
    int64_t pool_bytes;         /* that pools have handed out, in all */
} stand_in_counts;

stand_in_counts stand_in_count(void);
bool stand_in_has_context(int device);

/* Lets that many calls pass, and makes the next one do nothing but give the error. */
void stand_in_fail_after(int64_t calls, cudaError_t error);
/* The name of the call that failed so, or NULL if none has. No more will. */
const char *stand_in_stop_failing(void);

/* ---- For stand-ins of libraries that build on the runtime ------------------------------------ */

/* Queues, or captures, work that gets a copy of `data` and may touch device memory. This counts as
 * a call and a launch, and the stream must be one of the current device's. */
cudaError_t stand_in_enqueue(cudaStream_t stream, void (*work)(const void *data), const void *data,
                             size_t bytes);

/* Within such work: faults unless a kernel in its place could touch all of these bytes. */
void stand_in_check_memory(const void *address, size_t bytes);

__attribute__((noreturn, format(printf, 1, 2))) void stand_in_fault(const char *format, ...);

#ifdef __cplusplus
}
#endif
#endif
