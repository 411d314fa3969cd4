/* Small kernels, sound and faulty, on which the stand-in shows what it catches. */
#ifndef TESTS_CUDA_STAND_IN_SAMPLES_H
#define TESTS_CUDA_STAND_IN_SAMPLES_H

#include "cuda/arguments.h"

enum { SAMPLE_THREADS = 64 };

typedef enum sample {
    NO_BARRIER_BEFORE_READ,
    NO_BARRIER_BEFORE_REUSE,
    WARP_BARRIER_ACROSS_WARPS,
    PAST_SHARED_ARRAY,
    PAST_ALLOCATION,
    MISALIGNED_VECTOR,
    BARRIER_OF_SOME,
    TWO_BARRIERS,
    SHUFFLE_OF_SOME,

    /* These are sound. */
    REVERSE,           /* x, through shared memory */
    READ_FRESH_SHARED, /* into x, and then clear it */
    TAKE_TICKETS,      /* x[1 + i] is how many threads of the grid ran before thread i */
    SHUFFLE_AND_VOTE   /* a row of x for each built-in */
} sample;

typedef struct sample_arguments {
    sample which;
    int *x;
} sample_arguments;

KOPS_FROM_CUDA kops_kernel *sample_kernel(void);

/* Its arguments are too large to launch. */
enum { OVERSIZED_BYTES = 32765 };
KOPS_FROM_CUDA kops_kernel *oversized_kernel(void);

#endif
