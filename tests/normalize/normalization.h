/* A call of kops_normalize, the batches that go into it, and its oracle. */
#ifndef TESTS_NORMALIZE_NORMALIZATION_H
#define TESTS_NORMALIZE_NORMALIZATION_H

#include "tests/reduce/groups.h"

typedef struct normalization {
    kops_batch out, in;
    axis_mask axes;
    double scale, shift;
    kops_normalize_options options;
    kops_math math;
    bool small_caches;
} normalization;

kops_batch batch_of(const kops_tensor *samples, int64_t count); /* copies the descriptors */
#define BATCH(...) batch_of((kops_tensor[]){__VA_ARGS__}, COUNT(((kops_tensor[]){__VA_ARGS__})))
int64_t elements_of(kops_batch batch);

/* Values are drawn evenly from centre - radius to centre + radius. */
kops_tensor array_around(kops_dtype dtype, shape s, layout l, real centre, real radius);

/* With dense outputs, a scale of 1, and no options. */
normalization normalization_of(kops_dtype out, kops_batch in, axis_mask axes);

/* Runs the call as a case, against what each element of each output may hold. */
void run_normalization(const normalization *n, const range *expected);

/* The same against the oracle. */
void check_normalization(normalization n);

/* The same against known results that share their statistics, or exactly one result for all. */
void check_results(normalization n, const real *values);
void check_one_result(normalization n, real value);

/* Runs kops_normalize_and_save as a case. The statistics get the inputs' floating dtype. */
void check_saved(normalization n);

/* The outputs, the inputs, and then the given means, stddevs and multipliers. */
kops_batch operands_of(const normalization *n);

/* What each element of each output may hold, by the header's bound. */
const range *oracle(const normalization *n);

static const kops_dtype compute_types[] = {KOPS_F32, KOPS_F64};

#endif
