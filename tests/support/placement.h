/* Where run_case puts its operands. They stay on the host unless tests/cuda/mirror.c is linked. */
#ifndef TESTS_SUPPORT_PLACEMENT_H
#define TESTS_SUPPORT_PLACEMENT_H

#include "tests/support/case.h"

typedef struct placement {
    int gpu;
    bool scalars_too; /* inputs of rank 0 go to the GPU, and become arrays */
} placement;

typedef struct gpu_driver {
    /* Makes the case's call on copies of its arrays, and brings back all that changed. */
    kops_status (*call)(const test_case *c, kops_context *ctx, placement where);
    const char *(*why_no_gpu)(void); /* NULL if there is one */
    int (*choose_gpu)(const test_case *c);
    void (*prepare)(uint64_t seed); /* before each test */
    void (*tidy)(void);             /* and after it */
} gpu_driver;

extern const gpu_driver *gpu_under_test;

#endif
