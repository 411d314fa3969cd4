/* A fiber starts through setcontext. That makes a system call, so later switches are jumps. */
#include "tests/cuda/stand_in/fiber.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <utility>

/* Null without AddressSanitizer, which must know whose stack is in use. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern "C" __attribute__((weak)) void __sanitizer_start_switch_fiber(void **, const void *, size_t);
extern "C" __attribute__((weak)) void __sanitizer_finish_switch_fiber(void *, const void **,
                                                                      size_t *);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Before a jump, the sanitizer would clear its records of the frames that are to be resumed. */
#define SWITCHES __attribute__((noinline, no_sanitize("address")))

namespace stand_in {
namespace {

constexpr size_t stack_bytes = 256 << 10, guard_bytes = 64 << 10;
constexpr size_t stagger = 1088; /* keeps the tops of the stacks out of each other's cache sets */

fiber *leaving;
void (*starting)();

/* This is also how the bounds of the host thread's stack become known. */
SWITCHES void arrive(void *sanitizer_state) {
    if (!__sanitizer_finish_switch_fiber) return;
    const void *begin;
    __sanitizer_finish_switch_fiber(sanitizer_state, &begin, &leaving->stack.size);
    leaving->stack.begin = uintptr_t(begin);
}

SWITCHES void start() {
    arrive(nullptr);
    starting();
}

void prepare(fiber &f, ucontext_t &context) {
    static size_t made;
    void *memory = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, guard_bytes, PROT_NONE) != 0 ||
        getcontext(&context) != 0)
        stand_in_fault("no stack for a thread");
    context.uc_stack = {static_cast<char *>(memory) + guard_bytes, 0,
                        stack_bytes - made++ % 64 * stagger};
    makecontext(&context, start, 0);
    f.stack = {uintptr_t(context.uc_stack.ss_sp), context.uc_stack.ss_size};
    starting = std::exchange(f.body, nullptr);
}

SWITCHES void jump(fiber &to, void **sanitizer_state) {
    static ucontext_t context;
    const bool fresh = to.body;
    if (fresh) prepare(to, context);
    if (__sanitizer_start_switch_fiber) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __sanitizer_start_switch_fiber(sanitizer_state, reinterpret_cast<void *>(to.stack.begin),
                                       to.stack.size);
    if (fresh) setcontext(&context);
    __builtin_longjmp(to.registers, 1);
}

} // namespace

SWITCHES void switch_fibers(fiber &from, fiber &to) {
    void *sanitizer_state = nullptr;
    leaving = &from;
    if (!__builtin_setjmp(from.registers)) jump(to, &sanitizer_state);
    arrive(sanitizer_state);
}

} // namespace stand_in
