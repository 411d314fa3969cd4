/* Checks each load and store of a kernel. Kernels are compiled with -fsanitize=thread, alignment
 * and bounds, but linked with this file in place of the sanitizers' libraries. */
#include "tests/cuda/stand_in/runtime.h"

#include <algorithm>
#include <cstring>
#include <link.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's and the compiler's */

/* Between these lie the program's code and constants. */
extern "C" const char __executable_start[], __data_start[];

namespace stand_in {
namespace {

/* __shared__ is thread_local, so it lies in the program's thread-local block. */
constinit thread_local span shared_memory = {};

/* For each byte of it. Two readers are enough for any writer to find one other than itself. */
struct history {
    moment write, reads[2];
};
auto &histories = *new std::vector<history>;

span recent[8]; /* allocations that this launch has reached */
size_t next_recent;

int find_shared_memory(dl_phdr_info *program, size_t, void *) {
    for (int i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_TLS)
            shared_memory = {uintptr_t(program->dlpi_tls_data), program->dlpi_phdr[i].p_memsz};
    return 1;
}

bool races(moment earlier, moment now) {
    if (earlier.block_barriers != now.block_barriers || earlier.thread == now.thread) return false;
    return earlier.thread / warp_size != now.thread / warp_size ||
           earlier.warp_barriers == now.warp_barriers;
}

void check_order(moment earlier, const char *deed) {
    if (races(earlier, running.now))
        stand_in_fault("missing barrier: thread %d %s this shared memory since the last one",
                       earlier.thread, deed);
}

/* Atomics count as reads, since they race with plain writes but not with each other. */
void check_shared(char *byte, history &h, access kind) {
    const moment now = running.now;
    if (std::max(h.write.block_barriers, h.reads[0].block_barriers) < running.block_start)
        *byte = garbage;
    check_order(h.write, "wrote");
    if (kind == access::write) {
        for (const moment read : h.reads) check_order(read, "read");
        h.write = now;
    } else {
        if (h.reads[0].thread != now.thread) h.reads[1] = h.reads[0];
        h.reads[0] = now;
    }
}

__attribute__((noinline)) void check_beyond_stack(const void *pointer, size_t bytes, access kind) {
    const auto address = uintptr_t(pointer);
    for (const span &allocation : recent)
        if (allocation.holds(address, bytes)) return;
    if (shared_memory.holds(address, bytes)) {
        history *h = &histories[address - shared_memory.begin];
        for (size_t i = 0; i < bytes; i++)
            check_shared(static_cast<char *>(const_cast<void *>(pointer)) + i, h[i], kind);
        return;
    }
    const span constants = {uintptr_t(__executable_start),
                            uintptr_t(__data_start) - uintptr_t(__executable_start)};
    if (!bytes || (kind == access::read && constants.holds(address, bytes))) return;
    recent[next_recent++ % std::size(recent)] =
        reachable(address, bytes, kind == access::read ? "a read" : "a write");
}

inline void check(const void *pointer, size_t bytes, access kind) {
    const auto address = uintptr_t(pointer);
    const span stack = running.stack;
    if (address - stack.begin < stack.size || address - uintptr_t(&here) < sizeof here) return;
    if (stack.size) check_beyond_stack(pointer, bytes, kind); /* else a .cu file's host code */
}

struct source_line {
    const char *file;
    uint32_t line;
};

} // namespace

void check_access(const void *address, size_t bytes, access kind) {
    check(address, bytes, kind);
}

void prepare_access_checks() {
    if (!shared_memory.size) dl_iterate_phdr(find_shared_memory, nullptr);
    histories.resize(shared_memory.size);
    std::ranges::fill(recent, span{});
}

#define HOOKS(prefix, bytes)                   \
    void prefix##read##bytes(void *address) {  \
        check(address, bytes, access::read);   \
    }                                          \
    void prefix##write##bytes(void *address) { \
        check(address, bytes, access::write);  \
    }

extern "C" {

HOOKS(__tsan_, 1)
HOOKS(__tsan_, 2)
HOOKS(__tsan_, 4)
HOOKS(__tsan_, 8)
HOOKS(__tsan_, 16)

void __tsan_read_range(void *address, size_t bytes) {
    check(address, bytes, access::read);
}

void __tsan_write_range(void *address, size_t bytes) {
    check(address, bytes, access::write);
}

void __tsan_init() {
}

void __ubsan_handle_type_mismatch_v1(const source_line *where, void *address) {
    stand_in_fault("%s:%u: misaligned access at %p", where->file, where->line, address);
}

void __ubsan_handle_out_of_bounds(const source_line *where, void *) {
    stand_in_fault("%s:%u: an index is out of bounds", where->file, where->line);
}

} // extern "C"
} // namespace stand_in

/* NOLINTEND(bugprone-reserved-identifier) */
