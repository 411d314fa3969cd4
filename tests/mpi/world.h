/* The ranks that run a test together. All draw the same random numbers, so each can build the whole
 * array, and take its own part. No test may make a collective call depend on a check. */
#ifndef TESTS_MPI_WORLD_H
#define TESTS_MPI_WORLD_H

#include "tests/support/support.h"

#include <kops_mpi.h>

typedef struct world {
    int rank, ranks;
} world;

world join_world(void);

/* How many times MPI_Allreduce was called since the last call of this. */
int count_collectives(void);

/* Makes the library's next calloc fail. */
void refuse_memory(void);

/* This rank's block of x, which is cut at random along some of the axes in the mask. Some blocks
 * may be empty. `origin` gets its first index. */
kops_tensor own_part(world w, kops_tensor x, unsigned mask, int64_t *origin);

#endif
