/* A formula as the GPU's interpreter takes it, among a kernel's arguments. */
#ifndef KOPS_ELEMENTWISE_CUDA_PROGRAM_H
#define KOPS_ELEMENTWISE_CUDA_PROGRAM_H

#include "cuda/arguments.h"
#include "elementwise/step.h"

enum { KOPS_NEAR_PROGRAM = 24 }; /* steps, and literals, that travel with the launch */

/* A list that is too long for that is in device memory, and otherwise its pointer is NULL. */
typedef struct kops_gpu_program {
    int length;
    const kops_step *far_steps;
    const kops_value *far_literals;
    kops_step steps[KOPS_NEAR_PROGRAM];
    kops_value literals[KOPS_NEAR_PROGRAM];
} kops_gpu_program;

struct kops_call;
KOPS_FROM_CUDA kops_status kops_gpu_program_of(struct kops_call *call, kops_gpu_program *out,
                                               const kops_expr *expr, kops_dtype work);

#endif
