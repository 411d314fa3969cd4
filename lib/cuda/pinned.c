/* Pinned host buffers, through which data reaches a GPU with no wait. Pinning is slow, so a buffer
 * is used again once its stream has passed it, or its graph is gone. */
#include "cuda/runtime.h"

#include <pthread.h>
#include <string.h>

#define SMALLEST_BUFFER ((int64_t)16 << 10)
#define KEPT_BYTES ((int64_t)256 << 20) /* of idle buffers, after a trim */

typedef enum owner { NOBODY, CALL, STREAM, GRAPH } owner;

typedef struct kops_pinned_buffer {
    struct kops_pinned_buffer *next, *next_of_call;
    void *memory;
    int64_t size;
    int gpu;            /* that the event belongs to */
    cudaEvent_t passed; /* follows the stream's last use of the buffer */
    _Atomic owner owner;
} buffer;

static buffer *buffers; /* in the order of their last use, so the first are likeliest to be idle */
static _Atomic int64_t pinned_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Four sizes to each doubling, so that requests that creep up do not each pin a buffer. */
static int64_t size_for(int64_t bytes) {
    const int64_t power = kops_floor_power_of_two(bytes | 1);
    return kops_round_up(kops_max(bytes, 1), kops_max(power / 4, SMALLEST_BUFFER));
}

/* Takes the buffer back if its stream has passed it. */
static cudaError_t reclaim(buffer *b) {
    if (b->owner != STREAM) return cudaSuccess;
    const cudaError_t state = cudaEventQuery(b->passed);
    if (state == cudaSuccess) b->owner = NOBODY;
    return state == cudaErrorNotReady ? cudaSuccess : state;
}

static void destroy(buffer *b) {
    if (b->passed) cudaEventDestroy(b->passed);
    cudaFreeHost(b->memory);
}

/* Takes buffers off the list: any that alone passes the limit, and then the longest unused. */
static buffer *remove_excess(void) {
    int64_t idle = 0;
    for (buffer *b = buffers; b; b = b->next) {
        if (reclaim(b)) cudaGetLastError(); /* the failure of some other call's work */
        if (b->owner == NOBODY && b->size <= KEPT_BYTES) idle += b->size;
    }
    buffer *excess = NULL;
    for (buffer **link = &buffers; *link;) {
        buffer *b = *link;
        if (b->owner != NOBODY || kops_max(b->size, idle) <= KEPT_BYTES) {
            link = &b->next;
            continue;
        }
        if (b->size <= KEPT_BYTES) idle -= b->size;
        pinned_bytes -= b->size;
        *link = b->next;
        b->next = excess, excess = b;
    }
    return excess;
}

void kops_pinned_trim(void) {
    if (pinned_bytes <= KEPT_BYTES) return;
    pthread_mutex_lock(&lock);
    buffer *excess = remove_excess();
    pthread_mutex_unlock(&lock); /* so that other threads' uploads do not wait too */
    while (excess) {
        buffer *b = excess;
        excess = b->next;
        destroy(b);
    }
}

/* A buffer's record lies just past its memory, so that only CUDA can fail to make one. */
static kops_status create(const kops_call *call, int64_t size, buffer **out) {
    void *memory;
    KOPS_CUDA_TRY(call, cudaMallocHost(&memory, (size_t)size + sizeof(buffer)));
    buffer *b = (buffer *)((char *)memory + size);
    *b = (buffer){.memory = memory, .size = size, .gpu = call->gpu->ordinal};
    const kops_status status =
        KOPS_CUDA_STATUS(call, cudaEventCreateWithFlags(&b->passed, cudaEventDisableTiming));
    if (status) {
        destroy(b);
        return status;
    }
    pinned_bytes += size;
    *out = b;
    return KOPS_OK;
}

static kops_status take(kops_call *call, int64_t size, void *pointer_out) {
    buffer **link = &buffers;
    for (; *link; link = &(*link)->next) {
        buffer *b = *link;
        if (b->gpu != call->gpu->ordinal || b->size < size || b->size / 2 > size) continue;
        KOPS_TRY(kops_cuda_status(call, "cudaEventQuery", reclaim(b)));
        if (b->owner == NOBODY) break;
    }
    if (!*link) KOPS_TRY(create(call, size, link));
    buffer *b = *link;
    for (*link = b->next; *link;) link = &(*link)->next;
    *link = b, b->next = NULL;

    b->owner = CALL;
    b->next_of_call = call->pinned;
    call->pinned = b;
    memcpy(pointer_out, &b->memory, sizeof b->memory);
    return KOPS_OK;
}

kops_status kops_pinned(kops_call *call, int64_t bytes, void *pointer_out) {
    if (bytes > INT64_MAX / 2)
        return KOPS_FAIL(call->name, KOPS_ERR_MEMORY, "no memory for a pinned buffer");
    pthread_mutex_lock(&lock);
    const kops_status status = take(call, size_for(bytes), pointer_out);
    pthread_mutex_unlock(&lock);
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
