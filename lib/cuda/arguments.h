/* What host code, in C, shares with kernels, in CUDA C++. Every kernel takes one struct. */
#ifndef KOPS_CUDA_ARGUMENTS_H
#define KOPS_CUDA_ARGUMENTS_H

#include "tensor/plan.h"

#ifdef __cplusplus
#define KOPS_FROM_CUDA extern "C"
#else
#define KOPS_FROM_CUDA
#endif

enum {
    KOPS_WARP = 32,
    KOPS_MOST_THREADS = 256, /* in a block; kernels work with any power of two from a warp up */
    KOPS_PACK_BYTES = 16     /* the widest access that a thread can make */
};

/* A kernel's entry point, and what is known of it on each GPU. */
typedef struct kops_kernel {
    const void *entry;
    uint32_t fits[64];
} kops_kernel;

/* Division as a multiplication and a shift, for dividends below 2^31, or if wide 2^63. */
typedef struct kops_divisor {
    uint64_t value, magic;
    int shift;
} kops_divisor;

/* Some of a plan's axes, through which one index runs, inner ones fastest. Along the first it may
 * count packs of several elements. */
typedef struct kops_space {
    int first, ndim; /* its part of the operands' strides; there is always an axis */
    bool wide;       /* the index needs 64 bits */
    int64_t count;   /* of indices */
    int64_t row;     /* elements along the first axis */
    kops_divisor extent[KOPS_MAX_DIMS];
} kops_space;

typedef struct kops_gpu_operand {
    char *data; /* NULL for a host scalar, which is in `value`, in the kernel's compute type */
    kops_value value;
    kops_dtype dtype;
    bool uniform;                   /* the elements of a pack are all one */
    int64_t stride[KOPS_PLAN_AXES]; /* in bytes, from pack to pack */
} kops_gpu_operand;

/* For kernels that make each element of x[0] from the same element of the others. */
typedef struct kops_map_arguments {
    kops_space space;
    kops_gpu_operand x[3];
    kops_value parameter;
} kops_map_arguments;

/* How a kernel reaches its arrays. */
typedef enum kops_access {
    KOPS_ACCESS_PACKS,    /* they share its dtype, and it takes KOPS_PACK_BYTES at a time */
    KOPS_ACCESS_ELEMENTS, /* they share its dtype */
    KOPS_ACCESS_MIXED     /* it converts between their dtypes and its own */
} kops_access;

/* How many packs or elements a thread has in flight. */
#define KOPS_MAP_DEPTH(access) ((access) == KOPS_ACCESS_PACKS ? 2 : 4)

/* The dtype is a compute type for mixed access, and otherwise any but bool. */
KOPS_FROM_CUDA kops_kernel *kops_copy_kernel(int unused, kops_access access, kops_dtype dtype);

#endif
