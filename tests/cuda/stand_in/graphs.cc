/* Stream capture, and the graphs that it makes. A graph is a list of work, replayed in order. */
#include "tests/cuda/stand_in/runtime.h"

#include <utility>

using namespace stand_in;

struct CUuserObject_st {
    void *data;
    cudaHostFn_t destroy;
    std::vector<std::shared_ptr<CUuserObject_st>> callers =
        {}; /* the references that no graph has */
};

struct CUgraphExec_st {
    std::shared_ptr<const CUgraph_st> graph; /* shared with launches that have not run yet */
};

namespace {

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

bool forbids_unsafe_calls(const CUstream_st &stream) {
    const auto &capture = stream.capture;
    if (!capture.graph || thread_mode == cudaStreamCaptureModeRelaxed) return false;
    if (capture.thread == std::this_thread::get_id())
        return capture.mode != cudaStreamCaptureModeRelaxed;
    return capture.mode == cudaStreamCaptureModeGlobal && thread_mode == capture.mode;
}

cudaError_t capture_status(cudaStream_t &stream, cudaStreamCaptureStatus *status) {
    TRY(resolve_stream(stream));
    *status = !stream->capture.graph   ? cudaStreamCaptureStatusNone
              : stream->capture.spoilt ? cudaStreamCaptureStatusInvalidated
                                       : cudaStreamCaptureStatusActive;
    if (stream != legacy_stream(stream->device)) return cudaSuccess;
    for (const CUstream_st &other : all_streams())
        if (other.capture.graph && other.blocking && other.device == stream->device)
            return cudaErrorStreamCaptureImplicit;
    return cudaSuccess;
}

} // namespace

cudaError_t stand_in::spoil_capture(cudaStream_t stream, cudaError_t error) {
    stream->capture.spoilt = true;
    return error;
}

cudaError_t stand_in::check_unsafe_call() {
    cudaError_t error = cudaSuccess;
    for (CUstream_st &stream : all_streams())
        if (forbids_unsafe_calls(stream))
            error = spoil_capture(&stream, cudaErrorStreamCaptureUnsupported);
    return error;
}

/* Never made to fail: a thread that stayed relaxed would hide the faults of later captures. */
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
    need_context();
    std::swap(*mode, thread_mode);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return api([&] {
        TRY(resolve_stream(stream));
        if (stream == legacy_stream(stream->device)) return cudaErrorStreamCaptureUnsupported;
        if (stream->capture.graph) return cudaErrorIllegalState;
        stream->capture = {nullptr, mode, std::this_thread::get_id(), false};
        stream->capture.graph = std::make_unique<CUgraph_st>();
        return cudaSuccess;
    });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    return api([&] {
        TRY(resolve_stream(stream));
        if (!stream->capture.graph) return cudaErrorIllegalState;
        auto capture = std::exchange(stream->capture, {});
        *pGraph = capture.spoilt ? nullptr : capture.graph.release();
        return capture.spoilt ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
    });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *pCaptureStatus) {
    return api([&] { return capture_status(stream, pCaptureStatus); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus *captureStatus_out,
                                     unsigned long long *id_out, cudaGraph_t *graph_out,
                                     const cudaGraphNode_t **dependencies_out,
                                     const cudaGraphEdgeData **edgeData_out,
                                     size_t *numDependencies_out) {
    return api([&] {
        if (id_out || dependencies_out || edgeData_out || numDependencies_out)
            stand_in_fault("a capture's id and dependencies are not implemented");
        TRY(capture_status(stream, captureStatus_out));
        if (graph_out && *captureStatus_out == cudaStreamCaptureStatusActive)
            *graph_out = stream->capture.graph.get();
        return cudaSuccess;
    });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t *object_out, void *ptr, cudaHostFn_t destroy,
                                 unsigned initialRefcount, unsigned flags) {
    return api([&] {
        if (!initialRefcount || flags != cudaUserObjectNoDestructorSync)
            return cudaErrorInvalidValue;
        const std::shared_ptr<CUuserObject_st> object(new CUuserObject_st{ptr, destroy},
                                                      [](CUuserObject_st *last) {
                                                          last->destroy(last->data);
                                                          delete last;
                                                      });
        object->callers.assign(initialRefcount, object);
        *object_out = object.get();
        return cudaSuccess;
    });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
    return api([&] {
        if (!count || count > object->callers.size()) return cudaErrorInvalidValue;
        const auto until_return = object->callers.front();
        object->callers.resize(object->callers.size() - count);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
    return api([&] {
        if (!graph || !count || count > object->callers.size()) return cudaErrorInvalidValue;
        graph->objects.push_back(object->callers.front());
        if (flags & cudaGraphUserObjectMove) object->callers.resize(object->callers.size() - count);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long) {
    return api([&] {
        if (!graph) return cudaErrorInvalidValue;
        *pGraphExec = new CUgraphExec_st{std::make_shared<CUgraph_st>(*graph)};
        return cudaSuccess;
    });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return api([&] {
        TRY(find_stream(stream));
        if (!graphExec) return cudaErrorInvalidValue;
        enqueue(stream, [graph = graphExec->graph] {
            for (const work &node : graph->nodes) node();
        });
        return cudaSuccess;
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return api([&] { return graph ? (delete graph, cudaSuccess) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    return api([&] { return graphExec ? (delete graphExec, cudaSuccess) : cudaErrorInvalidValue; });
}
