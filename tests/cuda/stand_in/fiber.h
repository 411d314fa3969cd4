/* Stacks that take turns on one thread of the host's. */
#ifndef TESTS_CUDA_STAND_IN_FIBER_H
#define TESTS_CUDA_STAND_IN_FIBER_H

#include "tests/cuda/stand_in/runtime.h"

namespace stand_in {

struct fiber {
    void (*body)(); /* never returns. Null for the host thread's own stack, and once started */
    span stack;
    void *registers[5];
};

/* Returns when something switches back to `from`. */
void switch_fibers(fiber &from, fiber &to);

} // namespace stand_in

#endif
