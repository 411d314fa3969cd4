/* Every operation, and the calls that need more of a GPU than a launch, as work to queue. */
#ifndef TESTS_CUDA_SCENARIOS_H
#define TESTS_CUDA_SCENARIOS_H

#include "tests/cuda/gpus.h"
#include "tests/support/operations.h"

/* NULL past the end. Each wipes and frees its host data as soon as the call returns. */
const operation *scenario(int index);
#define EACH_SCENARIO(op)                            \
    for (int index_ = 0; scenario(index_); index_++) \
        for (const operation *op = scenario(index_); op; op = NULL) /* NOLINT */

extern const operation long_formula; /* takes pinned memory, scratch and two launches */

/* Such a scenario waits, as kops_free does, and a graph of it would outlive the memory. */
bool frees_device_memory(const operation *op);

/* Operands on the host, their mirrors, and a context with their GPU's test_stream. */
typedef struct job {
    workload host, placed;
    kops_context *ctx;
} job;

job new_job(const operation *op, int gpu);
kops_status run_job(const job *j); /* with descriptors that it then wipes */
/* Fetches the mirrors, and compares the output with what the host makes of the same inputs. */
void check_job(const job *j);
void end_job(job *j); /* and drops all mirrors */

#endif
