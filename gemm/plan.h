/* A matrix product that has passed its checks, in the one form that back ends see. */
#ifndef KOPS_GEMM_PLAN_H
#define KOPS_GEMM_PLAN_H

#include "tensor/check.h"

/* Where the host has the elements of a packed k x n matrix. Columns come in panels of `width`. A
 * panel is a run of steps, and a step holds `group` successive elements of each of its columns. The
 * last step and the last panel are padded with zeros. */
typedef struct kops_gemm_layout {
    int64_t width, group;
} kops_gemm_layout;

struct kops_packed {
    /* Dense. On the host it is panels x steps x width x group. On a GPU it is n columns, each
     * padded with bytes that nothing reads. */
    kops_tensor memory;
    kops_gemm_layout layout;
    int64_t k, n;
    /* For i8 on a GPU, each 1 x n: the columns' sums as i64, and 128 times those as i32. */
    kops_tensor sums, shifts;
};

/* c = activation(alpha * a_scale * b_scale * (a @ b - a_zero * b_sums) + beta * c + bias) */
typedef enum kops_gemm_operand {
    KOPS_GEMM_A,
    KOPS_GEMM_B,
    KOPS_GEMM_C,
    KOPS_GEMM_BIAS,
    KOPS_GEMM_A_SCALE,
    KOPS_GEMM_B_SCALE,
    KOPS_GEMM_A_ZERO, /* reaches a back end only where a @ b is summed in integers */
    KOPS_GEMM_B_SUMS, /* of each column; a back end supplies them if there is an a_zero */
    KOPS_GEMM_OPERANDS
} kops_gemm_operand;

typedef struct kops_gemm_plan {
    int64_t batches, m, n, k;
    /* Each has the same batch axes, and then two more: m x k for a, k x n for b, and m x n for the
     * rest. An axis that is broadcast, or of extent 1, has stride 0. The dtype is 0 if absent. */
    kops_tensor x[KOPS_GEMM_OPERANDS];
    const kops_packed *packed; /* if not NULL, x[KOPS_GEMM_B] gives only a dtype and a shape */
    unsigned overlaps;         /* a bit for each input that may share memory with c */
    kops_dtype work;           /* the compute type */
    bool bytes;                /* a and b have 8 bits, so their product has to be exact */
    bool reproducible;
    double alpha, beta;
    kops_op activation;
} kops_gemm_plan;

/* A public call's arguments. One of b and packed is used. */
typedef struct kops_gemm_request {
    const kops_tensor *c, *a, *b;
    const kops_packed *packed;
    double alpha, beta;
    const kops_gemm_options *options;
} kops_gemm_request;

/* All that a public call does. */
kops_status kops_multiply(kops_call *call, const kops_gemm_request *request);

kops_status kops_plan_gemm(const kops_call *call, kops_gemm_plan *plan,
                           const kops_gemm_request *request);

/* Replaces a by a - a_zero, in the floating compute type. k is not 0. */
kops_status kops_gemm_subtract_zero(kops_call *call, kops_gemm_plan *plan);

/* Turns the plan into that of c' = b' @ a', which writes the same values to the same places. */
void kops_gemm_transpose(kops_gemm_plan *plan);

/* Whether each sum has to be one chain of fused multiply-adds in ascending k, from +0, with +0
 * added at its end. Zeros that pad k then make no difference, even to a sum that underflowed. */
static inline bool kops_gemm_is_ordered(const kops_gemm_plan *plan) {
    return plan->reproducible && !plan->bytes && kops_is_floating(plan->work);
}

static inline bool kops_gemm_has(const kops_gemm_plan *plan, kops_gemm_operand operand) {
    return plan->x[operand].dtype != 0;
}

/* Whether the plan has any of the operands from `first` on. */
static inline bool kops_gemm_has_from(const kops_gemm_plan *plan, kops_gemm_operand first) {
    bool any = false;
    for (int i = (int)first; i < KOPS_GEMM_OPERANDS; i++) any |= plan->x[i].dtype != 0;
    return any;
}

static inline void kops_gemm_drop(kops_gemm_plan *plan, kops_gemm_operand operand) {
    plan->x[operand].dtype = 0;
    plan->overlaps &= ~(1u << operand);
}

/* Whether the elements along a matrix axis, -2 or -1, are adjacent. */
static inline bool kops_gemm_adjacent(const kops_tensor *x, int axis) {
    return x->stride[x->ndim + axis] == 1 || x->shape[x->ndim + axis] <= 1;
}

#endif
