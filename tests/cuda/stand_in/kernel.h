/* What a running kernel needs from the stand-in. prelude.h builds CUDA's built-ins on it. */
#ifndef TESTS_CUDA_STAND_IN_KERNEL_H
#define TESTS_CUDA_STAND_IN_KERNEL_H

#include <cstddef>
#include <cstdint>
#include <vector_types.h>

namespace stand_in {

constexpr int warp_size = 32;

/* What the address of a kernel is to cudaLaunchKernel. */
struct entry_point {
    const char *name;
    size_t argument_bytes;
    void (*run)(const void *arguments);
};

struct coordinates {
    uint3 thread, block, threads, blocks;
};
extern coordinates here;

/* Waits for the whole block to reach that line, and counts the threads that vote. */
int meet_block(bool vote, int line);

/* Waits for the lanes in the mask. A shuffle gives the source's value, and a ballot a bit for each
 * lane whose value is not 0. */
enum class meeting { sync, shuffle, ballot };
uint64_t meet_warp(meeting kind, unsigned mask, uint64_t value, int source);

/* For accesses that the compiler does not report by itself. */
enum class access { read, write, atomic };
void check_access(const void *address, size_t bytes, access kind);

} // namespace stand_in

#endif
