/* Calls of each family at any size, grown along each axis that they treat differently. */
#ifndef TESTS_SIZE_JOBS_H
#define TESTS_SIZE_JOBS_H

#include "tests/support/support.h"

typedef struct job_data {
    int64_t elements;
    kops_tensor out, x, y; /* vectors of f32 */
    kops_tensor *outs, *samples;
} job_data;

enum { SAMPLE_LENGTH = 16 };

job_data new_job_data(int64_t elements); /* a multiple of 1024 */

typedef struct job {
    const char *name;
    kops_status (*call)(kops_context *ctx, const job_data *d);
    double growth[2]; /* scratch for each element, in default and reproducible mode */
} job;

extern const job jobs[];
extern const int job_count;

#endif
