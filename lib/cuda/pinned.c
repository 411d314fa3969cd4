/* Pinned host buffers, through which data reaches a GPU with no wait. Pinning is slow, so a buffer
 * is used again once its stream has passed it, or its graph is gone. */
#include "cuda/runtime.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Sizes are rounded up, so that buffers fit later requests. Idle ones past the limit are freed. */
#define SMALLEST_BUFFER ((int64_t)16 << 10)
#define KEPT_BYTES ((int64_t)256 << 20)

typedef enum owner { NOBODY, CALL, STREAM, GRAPH } owner;

typedef struct kops_pinned_buffer {
    struct kops_pinned_buffer *next, *next_of_call;
    void *memory;
    int64_t size;
    int gpu;            /* that the event belongs to */
    cudaEvent_t passed; /* follows the stream's last use of the buffer */
    _Atomic owner owner;
} buffer;

static buffer *buffers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Takes back the buffers that streams have passed. Another GPU's failure is not this call's. */
static kops_status reclaim(const kops_call *call) {
    for (buffer *b = buffers; b; b = b->next) {
        if (b->owner != STREAM) continue;
        const cudaError_t state = cudaEventQuery(b->passed);
        if (state == cudaSuccess) b->owner = NOBODY;
        if (state != cudaErrorNotReady && b->gpu == call->gpu->ordinal)
            KOPS_TRY(kops_cuda_status(call, "cudaEventQuery", state));
    }
    return KOPS_OK;
}

static void destroy(buffer *b) {
    if (b->passed) cudaEventDestroy(b->passed);
    if (b->memory) cudaFreeHost(b->memory);
    free(b);
}

static void trim(void) {
    int64_t idle = 0;
    for (buffer **link = &buffers; *link;) {
        buffer *b = *link;
        if (b->owner == NOBODY && (idle += b->size) > KEPT_BYTES) {
            *link = b->next;
            destroy(b);
        } else {
            link = &b->next;
        }
    }
}

static kops_status create(const kops_call *call, int64_t bytes, buffer **out) {
    buffer *b = calloc(1, sizeof *b);
    if (!b) return KOPS_FAIL(call->name, KOPS_ERR_MEMORY, "no memory for a pinned buffer");
    b->size = kops_round_up(kops_max(bytes, 1), SMALLEST_BUFFER), b->gpu = call->gpu->ordinal;
    kops_status status = KOPS_CUDA_STATUS(call, cudaMallocHost(&b->memory, (size_t)b->size));
    if (!status)
        status =
            KOPS_CUDA_STATUS(call, cudaEventCreateWithFlags(&b->passed, cudaEventDisableTiming));
    if (status) {
        destroy(b);
        return status;
    }
    b->next = buffers;
    *out = buffers = b;
    return KOPS_OK;
}

static kops_status take(kops_call *call, int64_t bytes, void *pointer_out) {
    KOPS_TRY(reclaim(call));
    buffer *best = NULL;
    for (buffer *b = buffers; b; b = b->next)
        if (b->owner == NOBODY && b->gpu == call->gpu->ordinal && b->size >= bytes &&
            (!best || b->size < best->size))
            best = b;
    if (!best) {
        trim();
        KOPS_TRY(create(call, bytes, &best));
    }
    best->owner = CALL;
    best->next_of_call = call->pinned;
    call->pinned = best;
    memcpy(pointer_out, &best->memory, sizeof best->memory);
    return KOPS_OK;
}

kops_status kops_pinned(kops_call *call, int64_t bytes, void *pointer_out) {
    const enum cudaStreamCaptureMode mode = kops_step_outside_capture();
    pthread_mutex_lock(&lock);
    const kops_status status = take(call, bytes, pointer_out);
    pthread_mutex_unlock(&lock);
    kops_step_back(mode);
    return status;
}

/* Runs on a thread of CUDA's, which may make no CUDA call. */
static void graph_is_gone(void *held) {
    ((buffer *)held)->owner = NOBODY;
}

static kops_status hand_over(const kops_call *call, buffer *b) {
    enum cudaStreamCaptureStatus capture;
    cudaGraph_t graph;
    KOPS_CUDA_TRY(call, cudaStreamGetCaptureInfo(kops_stream(call), &capture, NULL, &graph, NULL,
                                                 NULL, NULL));
    if (capture == cudaStreamCaptureStatusInvalidated) { /* none of its work will run */
        b->owner = NOBODY;
        return KOPS_OK;
    }
    if (capture == cudaStreamCaptureStatusNone) {
        KOPS_CUDA_TRY(call, cudaEventRecord(b->passed, kops_stream(call)));
        b->owner = STREAM;
        return KOPS_OK;
    }
    cudaUserObject_t object;
    b->owner = GRAPH;
    KOPS_CUDA_TRY(
        call, cudaUserObjectCreate(&object, b, graph_is_gone, 1, cudaUserObjectNoDestructorSync));
    return KOPS_CUDA_STATUS(call,
                            cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
}

kops_status kops_pinned_hand_over(kops_call *call) {
    kops_status status = KOPS_OK;
    while (call->pinned) {
        buffer *b = call->pinned;
        call->pinned = b->next_of_call;
        if (hand_over(call, b) == KOPS_OK) continue;
        status = KOPS_ERR_DEVICE;
        /* Only a wait can now tell that work is done with the buffer. Else it stays out of use. */
        if (cudaStreamSynchronize(kops_stream(call)) == cudaSuccess)
            b->owner = NOBODY;
        else
            cudaGetLastError();
    }
    return status;
}
