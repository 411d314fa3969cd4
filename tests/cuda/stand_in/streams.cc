/* Streams and events. Work runs as late as CUDA allows: when a wait cannot end without it. */
#include "tests/cuda/stand_in/runtime.h"

#include <algorithm>

using namespace stand_in;

struct CUevent_st {
    int device;
    mark recorded = {};
    bool captured = false;
};

int stand_in::working_device;

namespace {

bool is_legacy(cudaStream_t stream) {
    return stream == legacy_stream(stream->device);
}

bool take_turns(cudaStream_t a, cudaStream_t b) {
    return a != b && a->device == b->device && a->blocking && b->blocking &&
           (is_legacy(a) || is_legacy(b));
}

bool is_passed(mark m) {
    return !m.stream || m.stream->done >= m.position;
}

cudaStream_t new_stream(bool blocking) {
    return &all_streams().emplace_back(CUstream_st{current_device, blocking});
}

cudaError_t check_event(cudaEvent_t event) {
    if (!event) return cudaErrorInvalidResourceHandle;
    return event->captured ? cudaErrorCapturedEvent : check_unsafe_call();
}

} // namespace

/* Starts with the legacy streams. None is ever removed, so a stale handle is still known. */
std::deque<CUstream_st> &stand_in::all_streams() {
    static auto &streams = *new std::deque<CUstream_st>;
    while (streams.size() < STAND_IN_GPUS) streams.push_back({int(streams.size()), true});
    return streams;
}

cudaStream_t stand_in::legacy_stream(int device) {
    return &all_streams().at(size_t(device));
}

cudaError_t stand_in::resolve_stream(cudaStream_t &stream) {
    static thread_local cudaStream_t own[STAND_IN_GPUS];
    if (!stream || stream == cudaStreamLegacy) stream = legacy_stream(current_device);
    if (stream == cudaStreamPerThread) {
        if (!own[current_device]) own[current_device] = new_stream(true);
        stream = own[current_device];
    }
    for (const CUstream_st &known : all_streams())
        if (&known == stream && !known.destroyed) return cudaSuccess;
    return cudaErrorInvalidResourceHandle;
}

cudaError_t stand_in::find_stream(cudaStream_t &stream) {
    TRY(resolve_stream(stream));
    if (stream->capture.graph)
        return stream->capture.spoilt ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
    for (CUstream_st &other : all_streams())
        if (other.capture.graph && take_turns(stream, &other))
            return spoil_capture(&other, cudaErrorStreamCaptureImplicit);
    return cudaSuccess;
}

void stand_in::enqueue(cudaStream_t stream, work w, std::vector<mark> after) {
    if (stream->capture.graph) return stream->capture.graph->nodes.push_back(std::move(w));
    for (CUstream_st &other : all_streams())
        if (!other.queue.empty() && take_turns(stream, &other)) after.push_back(end_of(&other));
    stream->queue.push_back({std::move(w), std::move(after)});
    counts.queued++;
}

mark stand_in::end_of(cudaStream_t stream) {
    return {stream, stream->done + int64_t(stream->queue.size())};
}

void stand_in::wait_for(mark m) {
    while (!is_passed(m)) {
        const CUstream_st::item &next = m.stream->queue.front();
        for (const mark earlier : next.after) wait_for(earlier);
        working_device = m.stream->device;
        open_device_memory();
        next.run();
        m.stream->queue.pop_front();
        m.stream->done++, counts.queued--;
    }
}

/* The newest streams go first, which is the order that a program is least likely to count on. */
void stand_in::wait_for_device(int device) {
    std::for_each(all_streams().rbegin(), all_streams().rend(), [&](CUstream_st &stream) {
        if (stream.device == device) wait_for(end_of(&stream));
    });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    return api(
        [&] { return *pStream = new_stream(!(flags & cudaStreamNonBlocking)), cudaSuccess; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return api([&] {
        TRY(resolve_stream(stream));
        if (is_legacy(stream)) return cudaErrorInvalidResourceHandle;
        stream->destroyed = true, stream->capture = {};
        return cudaSuccess;
    });
}

cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int *device) {
    return api([&] {
        TRY(resolve_stream(hStream));
        if (hStream->capture.graph)
            return spoil_capture(hStream, cudaErrorStreamCaptureUnsupported);
        *device = hStream->device;
        return cudaSuccess;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return api([&] {
        TRY(find_stream(stream));
        if (stream->capture.graph) return spoil_capture(stream, cudaErrorStreamCaptureUnsupported);
        TRY(check_unsafe_call());
        if (is_legacy(stream)) enqueue(stream, [] {}); /* which follows the blocking streams */
        wait_for(end_of(stream));
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceSynchronize() {
    return api([&] {
        for (CUstream_st &stream : all_streams())
            if (stream.device == current_device && stream.capture.graph)
                return spoil_capture(&stream, cudaErrorStreamCaptureUnsupported);
        wait_for_device(current_device);
        return cudaSuccess;
    });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    return api([&] { return *event = new CUevent_st{current_device}, cudaSuccess; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return api([&] { return delete event, cudaSuccess; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return api([&] {
        TRY(find_stream(stream));
        if (!event || event->device != stream->device) return cudaErrorInvalidResourceHandle;
        enqueue(stream, [] {});
        event->recorded = end_of(stream), event->captured = !!stream->capture.graph;
        return cudaSuccess;
    });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return api([&] {
        TRY(check_event(event));
        return is_passed(event->recorded) ? cudaSuccess : cudaErrorNotReady;
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return api([&] {
        TRY(check_event(event));
        wait_for(event->recorded);
        return cudaSuccess;
    });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    return api([&] {
        TRY(find_stream(stream));
        if (event->captured) stand_in_fault("captures that span streams are not implemented");
        if (stream->capture.graph) return spoil_capture(stream, cudaErrorStreamCaptureIsolation);
        enqueue(stream, [] {}, {event->recorded});
        return cudaSuccess;
    });
}
