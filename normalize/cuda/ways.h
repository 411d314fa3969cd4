/* The ways in which a GPU normalizes, among which normalize_cuda.c chooses. */
#ifndef KOPS_NORMALIZE_CUDA_WAYS_H
#define KOPS_NORMALIZE_CUDA_WAYS_H

#include "normalize/cuda/layer.h"
#include "normalize/normalize.h"
#include "normalize/record.h"

/* A whole batch in a few launches. It takes a standard normalization with no weight, bias, addend
 * or part axis, saves nothing, and is not reproducible. */
kops_status kops_normalize_ragged(kops_call *call, const kops_normalization *task);

/* Whether the task is one sample, and a block can take the whole of a statistic. */
bool kops_fuses_on_gpu(const kops_normalization *task);

/* The sample has elements. */
kops_status kops_launch_layer(kops_call *call, const kops_normalization *task, int64_t sample,
                              kops_layer_job job, const kops_record *records);

#endif
