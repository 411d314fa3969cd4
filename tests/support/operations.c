/* The table of operations. */
#include "tests/support/operations.h"

#include <string.h>

#define OPERATION(name)                                                                      \
    static kops_status name(kops_context *ctx, const kops_tensor *out, const kops_tensor *a, \
                            G_GNUC_UNUSED const kops_tensor *b)

OPERATION(copy) {
    return kops_copy(ctx, out, a);
}

OPERATION(add) {
    return kops_add(ctx, out, a, b, 0.1);
}

OPERATION(unary) {
    return kops_unary(ctx, KOPS_OP_TANH, out, a);
}

OPERATION(binary) {
    return kops_binary(ctx, KOPS_OP_HYPOT, out, a, b);
}

OPERATION(ternary) {
    return kops_ternary(ctx, KOPS_OP_LERP, out, a, b, KOPS_REAL(0.25));
}

static const char *const formula = "0.3 * x - x * x * 0.7";

OPERATION(expr_eval) {
    kops_expr *expr = NULL;
    kops_status status = kops_expr_create(&expr, "x", formula);
    if (status == KOPS_OK) status = kops_expr_eval(ctx, expr, out, a, 1);
    kops_expr_destroy(expr);
    return status;
}

OPERATION(reduce) {
    return kops_reduce(ctx, KOPS_SUM, out, a, KOPS_AXIS(0));
}

OPERATION(dot) {
    return kops_dot(ctx, out, a, b, KOPS_AXIS(0));
}

OPERATION(expr_reduce) {
    kops_expr *expr = NULL;
    kops_status status = kops_expr_create(&expr, "x", formula);
    if (status == KOPS_OK) status = kops_expr_reduce(ctx, KOPS_MEAN, expr, out, a, 1, KOPS_AXIS(0));
    kops_expr_destroy(expr);
    return status;
}

OPERATION(normalize) {
    return kops_normalize(ctx, (kops_batch){out, 1}, (kops_batch){a, 1}, KOPS_AXIS(-1), 1, 0, NULL);
}

OPERATION(scan) {
    return kops_scan(ctx, KOPS_SUM, out, a, 1);
}

OPERATION(layer_norm) {
    return kops_layer_norm(ctx, out, a, KOPS_AXIS(-1), KOPS_REAL(0.75), KOPS_REAL(2), 0x1p-17);
}

OPERATION(rms_norm) {
    return kops_rms_norm(ctx, out, a, KOPS_AXIS(0), NULL, 0x1p-17);
}

OPERATION(group_norm) {
    return kops_group_norm(ctx, out, a, 1, NULL, NULL, 0x1p-17);
}

OPERATION(softmax) {
    return kops_softmax(ctx, out, a, KOPS_AXIS(-1));
}

OPERATION(log_softmax) {
    return kops_log_softmax(ctx, out, a, KOPS_AXIS(0));
}

OPERATION(masked_softmax) {
    return kops_masked_softmax(ctx, out, a, KOPS_AXIS(-1), 0.3, KOPS_REAL(0.5));
}

OPERATION(gemm) {
    return kops_gemm(ctx, out, a, b, 0.1, 0, NULL);
}

OPERATION(gemm_packed) {
    kops_packed *packed = NULL;
    kops_status status = kops_pack(ctx, &packed, b, KOPS_F32);
    if (status == KOPS_OK) status = kops_gemm_packed(ctx, out, a, packed, 1, 0, NULL);
    kops_packed_destroy(packed);
    return status;
}

const operation operations[] = {
    {"kops_copy", {"out", "x"}, SAME_SHAPES, copy},
    {"kops_add", {"out", "a", "b"}, SAME_SHAPES, add},
    {"kops_mul", {"out", "a", "b"}, SAME_SHAPES, kops_mul},
    {"kops_unary", {"out", "x"}, SAME_SHAPES, unary},
    {"kops_binary", {"out", "a", "b"}, SAME_SHAPES, binary},
    {"kops_ternary", {"out", "a", "b"}, SAME_SHAPES, ternary},
    {"kops_expr_eval", {"out", "inputs"}, SAME_SHAPES, expr_eval},
    {"kops_reduce", {"out", "x"}, COLUMN_SUMS, reduce},
    {"kops_dot", {"out", "a", "b"}, COLUMN_SUMS, dot},
    {"kops_expr_reduce", {"out", "inputs"}, COLUMN_SUMS, expr_reduce},
    {"kops_normalize", {"out", "in"}, SAME_SHAPES, normalize},
    {"kops_scan", {"out", "x"}, SAME_SHAPES, scan},
    {"kops_layer_norm", {"out", "x"}, SAME_SHAPES, layer_norm},
    {"kops_rms_norm", {"out", "x"}, SAME_SHAPES, rms_norm},
    {"kops_group_norm", {"out", "x"}, SAME_SHAPES, group_norm},
    {"kops_softmax", {"out", "x"}, SAME_SHAPES, softmax},
    {"kops_log_softmax", {"out", "x"}, SAME_SHAPES, log_softmax},
    {"kops_masked_softmax", {"out", "x"}, SAME_SHAPES, masked_softmax},
    {"kops_matmul", {"c", "a", "b"}, MATRIX_PRODUCT, kops_matmul},
    {"kops_gemm", {"c", "a", "b"}, MATRIX_PRODUCT, gemm},
    {"kops_gemm_packed", {"c", "a", "b"}, MATRIX_PRODUCT, gemm_packed},
};

workload new_workload(const operation *op, kops_dtype dtype, int64_t n, values kind) {
    const int64_t k = op->form == MATRIX_PRODUCT ? MIN(n, 24) : n;
    workload w = {.op = op};
    w.x[0] = array(dtype, op->form == COLUMN_SUMS ? SHAPE(n) : SHAPE(n, n), DENSE);
    w.x[1] = random_array(dtype, SHAPE(n, k), DENSE, kind);
    if (op->operands[2]) w.x[2] = random_array(dtype, SHAPE(k, n), DENSE, kind);
    return w;
}

workload with_new_output(workload w) {
    w.x[0] = array(w.x[0].dtype, shape_of(w.x), DENSE);
    return w;
}

kops_status run_workload(kops_context *ctx, const workload *w) {
    return w->op->call(ctx, w->x, w->x + 1, w->x + 2);
}

bool same_output_bits(const workload *a, const workload *b) {
    const int64_t bytes = size_of(a->x) * dtype_bytes(a->x->dtype);
    return memcmp(a->x->data, b->x->data, (size_t)bytes) == 0;
}
