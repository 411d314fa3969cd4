/* Facts about dtypes, and the rule that picks a call's compute type. */
#ifndef KOPS_TENSOR_DTYPE_H
#define KOPS_TENSOR_DTYPE_H

#include "runtime/base.h"

enum { KOPS_DTYPE_END = KOPS_F64 + 1 };

#define KOPS_EACH_DTYPE(X) \
    X(BOOL) X(U8) X(I8) X(U16) X(I16) X(I32) X(I64) X(F16) X(BF16) X(F32) X(F64)

/* One value of a compute type. */
typedef union kops_value {
    int64_t i64;
    float f32;
    double f64;
} kops_value;

KOPS_INLINE bool kops_is_dtype(kops_dtype dtype) {
    return dtype >= KOPS_BOOL && dtype <= KOPS_F64;
}

KOPS_INLINE bool kops_is_floating(kops_dtype dtype) {
    return dtype >= KOPS_F16;
}

KOPS_INLINE bool kops_is_half(kops_dtype dtype) {
    return dtype == KOPS_F16 || dtype == KOPS_BF16;
}

/* The lanes in which a kernel works on arrays of a dtype. */
KOPS_INLINE kops_dtype kops_lane_type(kops_dtype stored) {
    return kops_is_half(stored) ? KOPS_F32 : stored;
}

/* Bytes in one element of a valid dtype. */
KOPS_INLINE int64_t kops_size(kops_dtype dtype) {
    static const int8_t sizes[KOPS_DTYPE_END] = {1, 1, 1, 1, 2, 2, 4, 8, 2, 2, 4, 8};
    return sizes[dtype];
}

const char *kops_dtype_name(kops_dtype dtype);

static inline bool kops_is_scalar(const kops_tensor *input) {
    return input->ndim == 0 && input->device == KOPS_HOST;
}

/* What decides the compute type. Start it from the output, and show it every input. */
typedef struct kops_typing {
    bool floating;     /* an input is floating, or the operation always is */
    kops_dtype widest; /* of the floating arrays; 0 if there is none */
} kops_typing;

static inline kops_typing kops_typing_for(kops_dtype out, bool always_floating) {
    return (kops_typing){always_floating, kops_is_floating(out) ? out : (kops_dtype)0};
}

static inline void kops_typing_add(kops_typing *typing, const kops_tensor *input) {
    if (!kops_is_floating(input->dtype)) return;
    typing->floating = true;
    if (!kops_is_scalar(input) && input->dtype > typing->widest) typing->widest = input->dtype;
}

static inline kops_dtype kops_compute_type(kops_typing typing) {
    if (!typing.floating) return KOPS_I64;
    return typing.widest && typing.widest != KOPS_F64 ? KOPS_F32 : KOPS_F64;
}

/* Whether a factor such as alpha leaves integer work integer. */
static inline bool kops_is_whole(double x) {
    return x >= -0x1p63 && x < 0x1p63 && (double)(int64_t)x == x;
}

/* x in a compute type. For int64 it must be whole. */
static inline kops_value kops_value_of(kops_dtype work, double x) {
    if (work == KOPS_F32) return (kops_value){.f32 = (float)x};
    return work == KOPS_F64 ? (kops_value){.f64 = x} : (kops_value){.i64 = (int64_t)x};
}

#endif
