/* What the parts of the stand-in share. One lock guards it all. */
#ifndef TESTS_CUDA_STAND_IN_RUNTIME_H
#define TESTS_CUDA_STAND_IN_RUNTIME_H

#include "tests/cuda/stand_in/kernel.h"
#include "tests/cuda/stand_in/stand_in.h"

#include <deque>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#define TRY(expression)                                             \
    do {                                                            \
        if (const cudaError_t error_ = (expression)) return error_; \
    } while (0)

namespace stand_in {

/* Large and finite in every dtype, and far outside any array as an index. */
constexpr int garbage = 0x6d;
constexpr int most_threads = 1024;
constexpr size_t gpu_bytes = size_t(4) << 30;

/* ---- calls.cc ---- */

extern stand_in_counts counts;

cudaError_t check_device(int device);

/* The frame of each call: it takes the lock, counts, fails on request, and keeps the last error. */
cudaError_t api(const std::function<cudaError_t()> &body, const char *name = __builtin_FUNCTION());
cudaError_t api_without_context(const std::function<cudaError_t()> &body,
                                const char *name = __builtin_FUNCTION());

/* ---- contexts.cc ---- */

extern thread_local int current_device;
void need_context(); /* creates the current device's, as most calls of the runtime do */

/* ---- memory.cc ---- */

struct span {
    uintptr_t begin, size;

    bool holds(uintptr_t address, size_t bytes) const {
        return address - begin < size && bytes <= size - (address - begin);
    }
};

/* Device memory faults when touched, except from the first of these to the second. */
void open_device_memory();
void close_device_memory();

span allocation_around(uintptr_t address); /* empty if there is none */

/* The allocation around these bytes. Faults unless the device at work may touch them. */
span reachable(uintptr_t address, size_t bytes, const char *verb);

/* ---- streams.cc ---- */

using work = std::function<void()>;

/* A point in a stream. */
struct mark {
    cudaStream_t stream;
    int64_t position;
};

extern int working_device; /* whose stream is being run */

/* Both resolve the default streams. The second also refuses a stream that can take no work now. */
cudaError_t resolve_stream(cudaStream_t &stream);
cudaError_t find_stream(cudaStream_t &stream);
void enqueue(cudaStream_t stream, work w, std::vector<mark> after = {});
mark end_of(cudaStream_t stream);
void wait_for(mark m);
void wait_for_device(int device);
cudaStream_t legacy_stream(int device);
std::deque<CUstream_st> &all_streams();

/* ---- graphs.cc ---- */

/* For calls that the thread's capture mode may forbid. A refusal spoils the captures. */
cudaError_t check_unsafe_call();
cudaError_t spoil_capture(cudaStream_t stream, cudaError_t error);

/* ---- threads.cc ---- */

void run_grid(const entry_point &entry, unsigned blocks, unsigned block_size, const void *data);
void print_running_thread();

/* When an access was made, as counts of the barriers that its thread had passed. */
struct moment {
    uint32_t block_barriers; /* never the same in two blocks */
    uint16_t warp_barriers, thread;
};

struct running_thread {
    span stack; /* empty outside kernels */
    moment now;
    uint32_t block_start;
};
extern constinit thread_local running_thread running;

/* ---- access.cc ---- */

void prepare_access_checks(); /* before each launch */

} // namespace stand_in

struct CUgraph_st {
    std::vector<stand_in::work> nodes;
    std::vector<std::shared_ptr<CUuserObject_st>> objects;
};

struct CUstream_st {
    int device;
    bool blocking; /* takes turns with the device's legacy stream */
    bool destroyed = false;

    struct item {
        stand_in::work run;
        std::vector<stand_in::mark> after;
    };
    std::deque<item> queue = {};
    int64_t done = 0;

    struct {
        std::unique_ptr<CUgraph_st> graph; /* null unless the stream is capturing */
        cudaStreamCaptureMode mode;
        std::thread::id thread;
        bool spoilt;
    } capture = {};
};

#endif
