/* Allocations and copies. The memory of all devices lies in one arena, which is open only while
 * queued work runs. */
#include "tests/cuda/stand_in/runtime.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <sys/mman.h>

using namespace stand_in;

struct CUmemPoolHandle_st {
    int device;
};

namespace {

constexpr size_t arena_bytes = STAND_IN_GPUS * gpu_bytes, huge_page = 2 << 20;
constexpr size_t alignment = 256; /* CUDA's, and also the least gap between allocations */
/* Addresses return only after this much, so that late uses show. More would slow mprotect. */
constexpr size_t reuse_distance = 8 << 20;

char *arena;
size_t cursor, high_water;
bool is_open;
struct sigaction earlier_handler;

/* Has its address as long as it exists, but may be touched only while `live`. */
struct allocation {
    char *memory;
    size_t size;
    cudaMemoryType type;
    int device;
    bool live = false;
    std::shared_ptr<allocation> until_freed = {};

    span range() const {
        return {uintptr_t(memory), size};
    }

    int64_t &count() const {
        return type == cudaMemoryTypeDevice ? counts.device_allocations : counts.host_allocations;
    }

    void begin_life() {
        if (type == cudaMemoryTypeDevice) open_device_memory();
        memset(memory, garbage, size);
        live = true;
    }
};

auto &allocations = *new std::map<uintptr_t, allocation *>;

allocation *allocation_at(uintptr_t address) {
    auto next = allocations.upper_bound(address);
    if (next == allocations.begin()) return nullptr;
    return (--next)->second->range().holds(address, 1) ? next->second : nullptr;
}

void on_segfault(int, siginfo_t *info, void *) {
    if (span{uintptr_t(arena), arena_bytes}.holds(uintptr_t(info->si_addr), 1))
        stand_in_fault("host code touched device memory at %p", info->si_addr);
    sigaction(SIGSEGV, &earlier_handler, nullptr); /* which gets the repeated access */
}

void map_arena() {
    void *mapped =
        mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) stand_in_fault("no address space for device memory");
    arena = static_cast<char *>(mapped);
    madvise(arena, arena_bytes, MADV_HUGEPAGE);
    struct sigaction handler = {};
    handler.sa_sigaction = on_segfault, handler.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &handler, &earlier_handler);
}

size_t round_up(size_t n, size_t multiple) {
    return (n + multiple - 1) / multiple * multiple;
}

/* The first gap from the cursor on that is large enough. */
char *find_room(size_t size) {
    if (!arena) map_arena();
    const auto base = uintptr_t(arena);
    size_t at = cursor < reuse_distance ? cursor : 0;
    if (const allocation *a = allocation_at(base + at)) at = size_t(a->memory - arena);
    for (auto next = allocations.lower_bound(base + at);; next++) {
        at = round_up(at, alignment) + alignment;
        if (at + size + alignment > arena_bytes) return nullptr;
        if (next == allocations.end() || base + at + size + alignment <= next->first) break;
        at = next->first - base + next->second->size;
    }
    cursor = at + size;
    if (cursor > high_water) close_device_memory(), high_water = round_up(cursor, huge_page);
    return arena + at;
}

void release(allocation *a) {
    allocations.erase(uintptr_t(a->memory));
    a->count()--;
    if (a->type != cudaMemoryTypeDevice) counts.host_bytes -= int64_t(a->size);
    if (a->type != cudaMemoryTypeDevice) free(a->memory);
    delete a;
}

cudaError_t reserve(void **pointer, size_t size, cudaMemoryType type, int device) {
    if (size > gpu_bytes) return cudaErrorMemoryAllocation;
    *pointer = nullptr;
    if (!size) return cudaSuccess;
    *pointer = type == cudaMemoryTypeDevice ? find_room(size)
                                            : aligned_alloc(alignment, round_up(size, alignment));
    if (!*pointer) return cudaErrorMemoryAllocation;
    auto *a = new allocation{static_cast<char *>(*pointer), size, type, device};
    a->until_freed.reset(a, release);
    a->count()++;
    if (type != cudaMemoryTypeDevice) counts.host_bytes += int64_t(size);
    allocations[uintptr_t(*pointer)] = a;
    return cudaSuccess;
}

cudaError_t allocate_now(void **pointer, size_t size, cudaMemoryType type) {
    TRY(check_unsafe_call());
    TRY(reserve(pointer, size, type, current_device));
    if (size) allocation_at(uintptr_t(*pointer))->begin_life();
    return cudaSuccess;
}

/* Null unless the pointer is one to free. */
std::shared_ptr<allocation> take(void *pointer, bool pinned) {
    allocation *a = allocation_at(uintptr_t(pointer));
    if (!a || a->memory != pointer || (a->type == cudaMemoryTypeHost) != pinned) return nullptr;
    return std::move(a->until_freed);
}

cudaError_t free_now(void *pointer, bool pinned) {
    TRY(check_unsafe_call());
    if (!pointer) return cudaSuccess;
    const auto a = take(pointer, pinned);
    if (!a) return cudaErrorInvalidValue;
    wait_for_device(a->device);
    a->live = false;
    return cudaSuccess;
}

/* One side of a copy. `device` is -1 for the host. */
struct side {
    const void *address;
    int device;

    const allocation *owner() const {
        return allocation_at(uintptr_t(address));
    }

    bool is_valid(size_t bytes) const {
        const allocation *a = owner();
        if (!a) return device < 0;
        if (!a->range().holds(uintptr_t(address), bytes)) return false;
        return a->type == cudaMemoryTypeDevice ? a->device == device
                                               : device < 0 || a->type == cudaMemoryTypeManaged;
    }
};

void check_live(const void *address) {
    const allocation *a = allocation_at(uintptr_t(address));
    if (!a || !a->live)
        stand_in_fault("a copy reaches %p, which is not allocated at its turn", address);
}

/* As CUDA does, this reads pageable memory at once, and waits to write it. A graph does neither. */
cudaError_t copy(side to, side from, size_t bytes, cudaStream_t stream,
                 std::vector<mark> after = {}) {
    TRY(find_stream(stream));
    if (!bytes) return cudaSuccess;
    if (!to.is_valid(bytes) || !from.is_valid(bytes)) return cudaErrorInvalidValue;
    const bool to_pageable = !to.owner(), from_pageable = !from.owner(),
               captured = !!stream->capture.graph;
    std::vector<char> staged;
    if (const auto *source = static_cast<const char *>(from.address); from_pageable && !captured)
        staged.assign(source, source + bytes);
    work w = [=, staged = std::move(staged)] {
        if (!to_pageable) check_live(to.address);
        if (!from_pageable) check_live(from.address);
        memcpy(const_cast<void *>(to.address), staged.empty() ? from.address : staged.data(),
               bytes);
    };
    enqueue(stream, std::move(w), std::move(after));
    if (to_pageable && !captured) wait_for(end_of(stream));
    return cudaSuccess;
}

cudaError_t copy_by_kind(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                         cudaStream_t stream) {
    const auto side_of = [&](const void *address, cudaMemcpyKind crossing) {
        const allocation *a = allocation_at(uintptr_t(address));
        const bool on_device = kind == cudaMemcpyDefault
                                   ? a && a->type == cudaMemoryTypeDevice
                                   : kind == crossing || kind == cudaMemcpyDeviceToDevice;
        return side{address, !on_device ? -1 : a ? a->device : current_device};
    };
    return copy(side_of(to, cudaMemcpyHostToDevice), side_of(from, cudaMemcpyDeviceToHost), bytes,
                stream);
}

} // namespace

void stand_in::open_device_memory() {
    if (!is_open && high_water && mprotect(arena, high_water, PROT_READ | PROT_WRITE) != 0)
        stand_in_fault("no memory for the devices");
    is_open = true;
}

void stand_in::close_device_memory() {
    if (is_open && high_water) mprotect(arena, high_water, PROT_NONE);
    is_open = false;
}

span stand_in::allocation_around(uintptr_t address) {
    const allocation *a = allocation_at(address);
    return a ? a->range() : span{};
}

span stand_in::reachable(uintptr_t address, size_t bytes, const char *verb) {
    const allocation *a = allocation_at(address);
    const char *why = nullptr;
    if (!a && !span{uintptr_t(arena), arena_bytes}.holds(address, 1))
        why = "host memory";
    else if (!a || !a->live || !a->range().holds(address, bytes))
        why = "out of bounds, or freed";
    else if (a->type == cudaMemoryTypeDevice && a->device != working_device)
        why = "another device's memory";
    if (why) stand_in_fault("%s of %zu bytes at %#zx: %s", verb, bytes, size_t(address), why);
    return a->range();
}

void stand_in_check_memory(const void *address, size_t bytes) {
    if (bytes) reachable(uintptr_t(address), bytes, "an access");
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return api([&] { return allocate_now(devPtr, size, cudaMemoryTypeDevice); });
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return api([&] { return allocate_now(ptr, size, cudaMemoryTypeHost); });
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned) {
    return api([&] { return allocate_now(devPtr, size, cudaMemoryTypeManaged); });
}

cudaError_t cudaFree(void *devPtr) {
    return api([&] { return free_now(devPtr, false); });
}

cudaError_t cudaFreeHost(void *ptr) {
    return api([&] { return free_now(ptr, true); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const cudaMemPoolProps *poolProps) {
    return api([&] {
        static auto &pools = *new std::deque<CUmemPoolHandle_st>;
        TRY(check_unsafe_call());
        const cudaMemLocation where = poolProps->location;
        if (poolProps->allocType != cudaMemAllocationTypePinned ||
            where.type != cudaMemLocationTypeDevice || unsigned(where.id) >= STAND_IN_GPUS)
            return cudaErrorInvalidValue;
        *memPool = &pools.emplace_back(CUmemPoolHandle_st{where.id});
        return cudaSuccess;
    });
}

/* Pools here keep nothing, so their attributes have no effect. */
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr, void *value) {
    return api([&] { return memPool && value ? check_unsafe_call() : cudaErrorInvalidValue; });
}

cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
    return api([&] {
        TRY(find_stream(stream));
        if (!stream->capture.graph) TRY(check_unsafe_call());
        TRY(reserve(ptr, size, cudaMemoryTypeDevice, memPool->device));
        counts.pool_bytes += int64_t(size);
        if (size)
            enqueue(stream, [a = allocation_at(uintptr_t(*ptr))->until_freed] { a->begin_life(); });
        return cudaSuccess;
    });
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
    return api([&] {
        TRY(find_stream(hStream));
        if (!hStream->capture.graph) TRY(check_unsafe_call());
        const auto a = take(devPtr, false);
        if (a) enqueue(hStream, [a] { a->live = false; });
        return a || !devPtr ? cudaSuccess : cudaErrorInvalidValue;
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *ptr) {
    return api([&] {
        const allocation *a = allocation_at(uintptr_t(ptr));
        *attributes = {};
        attributes->type = a ? a->type : cudaMemoryTypeUnregistered;
        attributes->device = a ? a->device : cudaInvalidDeviceId;
        return cudaSuccess;
    });
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return api([&] { return copy_by_kind(dst, src, count, kind, stream); });
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                size_t count, cudaStream_t stream) {
    return api([&] {
        TRY(find_stream(stream));
        if (stream->capture.graph) /* CUDA does not promise to capture this form */
            return spoil_capture(stream, cudaErrorStreamCaptureUnsupported);
        return copy({dst, dstDevice}, {src, srcDevice}, count, stream);
    });
}

/* Takes its turn in the legacy streams of both devices. */
cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count) {
    return api([&] {
        TRY(check_unsafe_call());
        cudaStream_t to = legacy_stream(dstDevice), from = legacy_stream(srcDevice);
        enqueue(from, [] {});
        TRY(copy({dst, dstDevice}, {src, srcDevice}, count, to, {end_of(from)}));
        enqueue(from, [] {}, {end_of(to)});
        return cudaSuccess;
    });
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    return api([&] {
        TRY(find_stream(stream));
        if (!count) return cudaSuccess;
        if (!side{devPtr, stream->device}.is_valid(count)) return cudaErrorInvalidValue;
        enqueue(stream, [=] { check_live(devPtr), memset(devPtr, value, count); });
        return cudaSuccess;
    });
}
