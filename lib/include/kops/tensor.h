/* Tensors, views of them, and sets of axes. */
#ifndef KOPS_TENSOR_H
#define KOPS_TENSOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kops_dtype {
    KOPS_BOOL = 1,
    KOPS_U8,
    KOPS_I8,
    KOPS_U16,
    KOPS_I16,
    KOPS_I32,
    KOPS_I64,
    KOPS_F16,
    KOPS_BF16,
    KOPS_F32,
    KOPS_F64
} kops_dtype;

size_t kops_dtype_size(kops_dtype dtype); /* 0 for an unknown dtype */

#define KOPS_MAX_DIMS 12
#define KOPS_HOST 0
#define KOPS_CUDA(ordinal) (0x100 + (ordinal))

/* A view of memory that the caller owns. */
typedef struct kops_tensor {
    void *data; /* the element at index 0, 0, ...; may be NULL when there are no elements */
    kops_dtype dtype;
    int32_t device;
    int32_t ndim;
    int64_t shape[KOPS_MAX_DIMS];
    int64_t stride[KOPS_MAX_DIMS]; /* in elements */
} kops_tensor;

/* Views of host memory, and views of views; none copies anything. A negative axis counts from the
 * last; an index may not be negative. A bad request, or a size that overflows, sets
 * kops_last_error() and gives a tensor with dtype 0, which views pass on and operations refuse, so
 * a chain needs one check at its end. */
kops_tensor kops_scalar(const void *data, kops_dtype dtype);
kops_tensor kops_vector(const void *data, kops_dtype dtype, int64_t length);
/* Stored by rows. */
kops_tensor kops_matrix(const void *data, kops_dtype dtype, int64_t rows, int64_t cols);
kops_tensor kops_row_major(const void *data, kops_dtype dtype, int ndim, const int64_t *shape);
kops_tensor kops_column_major(const void *data, kops_dtype dtype, int ndim, const int64_t *shape);
kops_tensor kops_strided(const void *data, kops_dtype dtype, int ndim, const int64_t *shape,
                         const int64_t *stride);
kops_tensor kops_on(kops_tensor x, int device); /* says where x's memory is */
kops_tensor kops_transpose(kops_tensor x, int axis_a, int axis_b);
kops_tensor kops_permute(kops_tensor x, const int *order); /* axis i is x's axis order[i] */
kops_tensor kops_slice(kops_tensor x, int axis, int64_t first, int64_t count, int64_t step);
kops_tensor kops_select(kops_tensor x, int axis, int64_t index); /* drops the axis */
kops_tensor kops_unsqueeze(kops_tensor x, int axis); /* adds the result's axis, of extent 1 */
kops_tensor kops_broadcast(kops_tensor x, int ndim, const int64_t *shape);
/* In row-major order; succeeds whenever the strides allow. */
kops_tensor kops_reshape(kops_tensor x, int ndim, const int64_t *shape);

/* Scalar operands written in place: kops_mul(NULL, &y, &x, KOPS_REAL(0.5)). */
#ifdef __cplusplus
#define KOPS_REAL(v) (kops_literal(static_cast<double>(v)).get())
#define KOPS_INT(v) (kops_literal(static_cast<int64_t>(v)).get())

/* A temporary that lives until the call around it has returned. */
class kops_literal {
    double real_;
    int64_t int_;
    kops_tensor tensor_;

  public:
    explicit kops_literal(double v) : real_(v), int_(), tensor_(kops_scalar(&real_, KOPS_F64)) {
    }
    explicit kops_literal(int64_t v) : real_(), int_(v), tensor_(kops_scalar(&int_, KOPS_I64)) {
    }
    const kops_tensor *get() const {
        return &tensor_;
    }
};
#else
#define KOPS_REAL(v) (&(const kops_tensor){.data = &(double){(v)}, .dtype = KOPS_F64})
#define KOPS_INT(v) (&(const kops_tensor){.data = &(int64_t){(v)}, .dtype = KOPS_I64})
#endif

/* A set of axes: KOPS_AXIS(0) | KOPS_AXIS(-1). Bit 32 marks a set, so that a bare axis number is
 * refused. So is an axis that is out of range or is named from both ends. */
typedef uint64_t kops_axes;
#define KOPS_NO_AXES ((kops_axes)1 << 32)
#define KOPS_AXIS(i) (KOPS_NO_AXES | (kops_axes)1 << ((i)&31))
#define KOPS_ALL_AXES (KOPS_NO_AXES | 0xffffffff)

#ifdef __cplusplus
}
#endif
#endif
