/* Validation at the door. Past it, nothing checks a tensor again. */
#ifndef KOPS_TENSOR_CHECK_H
#define KOPS_TENSOR_CHECK_H

#include "runtime/call.h"
#include "tensor/dtype.h"

/* What is learnt while a tensor is checked. */
typedef struct kops_footprint {
    int64_t elements;
    uintptr_t begin, end; /* the addresses that it reaches; equal if it has no elements */
    bool dense;           /* row-major with no gaps */
} kops_footprint;

typedef enum kops_flaw {
    KOPS_FLAW_NONE,
    KOPS_FLAW_NULL,
    KOPS_FLAW_DTYPE,
    KOPS_FLAW_RANK,
    KOPS_FLAW_EXTENT,
    KOPS_FLAW_SIZE,
    KOPS_FLAW_NO_DATA,
    KOPS_FLAW_ALIGNMENT,
    KOPS_FLAW_DEVICE,
    KOPS_FLAW_REPEATS
} kops_flaw;

/* No address space is wider, and sums of a few such offsets cannot overflow. */
#define KOPS_LARGEST_SPAN ((int64_t)1 << 59)

KOPS_INLINE kops_flaw kops_measure_axes(const kops_tensor *x, kops_footprint *print) {
    int64_t count = 1, below = 0, above = 0; /* count leaves out extents of 0 */
    bool dense = true, empty = false, too_wide = false;
    for (int i = x->ndim - 1; i >= 0; i--) {
        const int64_t extent = x->shape[i], stride = x->stride[i];
        if (extent <= 1) {
            if (extent < 0) return KOPS_FLAW_EXTENT;
            empty |= extent == 0;
            continue;
        }
        int64_t reach;
        dense &= stride == count;
        if (__builtin_mul_overflow(count, extent, &count)) return KOPS_FLAW_SIZE;
        if (__builtin_mul_overflow(extent - 1, stride, &reach) || reach > KOPS_LARGEST_SPAN ||
            reach < -KOPS_LARGEST_SPAN)
            too_wide = true;
        else if (reach < 0)
            below -= reach;
        else
            above += reach;
    }
    const uintptr_t first = (uintptr_t)x->data;
    *print = (kops_footprint){0, first, first, true};
    if (empty) return KOPS_FLAW_NONE;

    const int64_t size = kops_size(x->dtype);
    if (too_wide || below + above > KOPS_LARGEST_SPAN >> 1) return KOPS_FLAW_SIZE;
    if (!first) return KOPS_FLAW_NO_DATA;
    if (first & (uintptr_t)(size - 1)) return KOPS_FLAW_ALIGNMENT;
    *print = (kops_footprint){count, first - (uintptr_t)(below * size),
                              first + (uintptr_t)((above + 1) * size), dense};
    return KOPS_FLAW_NONE;
}

/* Checks all but the device. It is inline because it is most of a small call's time. */
KOPS_INLINE kops_flaw kops_measure(const kops_tensor *x, kops_footprint *print) {
    if (!x) return KOPS_FLAW_NULL;
    if (!kops_is_dtype(x->dtype)) return KOPS_FLAW_DTYPE;
    if (x->ndim < 0 || x->ndim > KOPS_MAX_DIMS) return KOPS_FLAW_RANK;
    return kops_measure_axes(x, print);
}

/* The footprint of a tensor that has passed its checks. */
kops_footprint kops_footprint_of(const kops_tensor *x);

void kops_report_flaw(const char *who, const char *name, const kops_tensor *x, kops_flaw flaw)
    __attribute__((cold));
void kops_log_tensor(const char *name, const kops_tensor *x) __attribute__((cold));
/* Keeps the latest error as the cause to give when an operation meets a tensor with dtype 0. */
void kops_remember_view_error(void);

/* Whether the number has a device's form. place.h finds out whether that device is there. */
static inline bool kops_is_device(int device) {
    return device == KOPS_HOST || device >= KOPS_CUDA(0);
}

KOPS_INLINE kops_flaw kops_input_flaw(const kops_tensor *x, kops_footprint *print) {
    const kops_flaw flaw = kops_measure(x, print);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL is a flaw */
    return flaw || kops_is_device(x->device) ? flaw : KOPS_FLAW_DEVICE;
}

KOPS_INLINE kops_flaw kops_output_flaw(const kops_tensor *x, kops_footprint *print) {
    const kops_flaw flaw = kops_input_flaw(x, print);
    if (flaw || print->dense) return flaw;
    for (int i = 0; i < x->ndim; i++)
        if (x->shape[i] > 1 && x->stride[i] == 0) return KOPS_FLAW_REPEATS;
    return KOPS_FLAW_NONE;
}

KOPS_INLINE kops_status kops_judge(const kops_call *call, const char *name, const kops_tensor *x,
                                   kops_flaw flaw) {
    if (KOPS_UNLIKELY(flaw)) {
        kops_report_flaw(call->name, name, x, flaw);
        return flaw == KOPS_FLAW_DEVICE ? KOPS_ERR_DEVICE : KOPS_ERR_ARGUMENT;
    }
    if (KOPS_UNLIKELY(call->ctx->verbose)) kops_log_tensor(name, x);
    return KOPS_OK;
}

KOPS_INLINE kops_status kops_check_input(const kops_call *call, const char *name,
                                         const kops_tensor *x, kops_footprint *print) {
    return kops_judge(call, name, x, kops_input_flaw(x, print));
}

KOPS_INLINE kops_status kops_check_output(const kops_call *call, const char *name,
                                          const kops_tensor *x, kops_footprint *print) {
    return kops_judge(call, name, x, kops_output_flaw(x, print));
}

/* The axis outside a mask along which x moves least, or -1 if it moves along none. */
static inline int kops_innermost_axis(const kops_tensor *x, unsigned except) {
    int inner = -1;
    for (int axis = x->ndim; axis-- > 0;)
        if (!(except >> axis & 1) && x->shape[axis] > 1 && x->stride[axis] &&
            (inner < 0 || kops_abs(x->stride[axis]) < kops_abs(x->stride[inner])))
            inner = axis;
    return inner;
}

static inline bool kops_same_shape(const kops_tensor *a, const kops_tensor *b) {
    if (a->ndim != b->ndim) return false;
    for (int i = 0; i < a->ndim; i++)
        if (a->shape[i] != b->shape[i]) return false;
    return true;
}

/* Whether the two may share memory. Interleaved views count as sharing, which only costs a copy. */
static inline bool kops_may_overlap(const kops_footprint *a, const kops_footprint *b) {
    return a->begin < b->end && b->begin < a->end && a->elements && b->elements;
}

/* Whether each element of input, broadcast to out's shape, lies exactly on that of out. */
bool kops_same_view(const kops_tensor *out, const kops_tensor *input);

bool kops_broadcasts(const kops_tensor *x, int ndim, const int64_t *shape);
kops_status kops_check_broadcast(const kops_call *call, const char *name, const kops_tensor *x,
                                 const char *target_name, const kops_tensor *target);

/* Turns a set of axes into a mask with bit i for axis i. */
kops_status kops_check_axes(const kops_call *call, kops_axes axes, int ndim, unsigned *mask);

/* Refuses options whose reserved words are not zero. */
kops_status kops_check_reserved(const kops_call *call, const int64_t *reserved, int count);

#endif
