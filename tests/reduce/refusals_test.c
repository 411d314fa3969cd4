/* Bad calls give a status and a message, and change nothing. */
#include "tests/reduce/reduction.h"

static kops_tensor ones(shape s) {
    return constant_array(KOPS_F32, s, DENSE, 1);
}

static kops_status sum(kops_tensor out, kops_tensor x, kops_axes axes) {
    return kops_reduce(NULL, KOPS_SUM, &out, &x, axes);
}

TEST("/reduce/refuses/null-arguments") {
    const kops_tensor x = ones(SHAPE(3)), out = ones(RANK_0);
    const kops_axes all = KOPS_ALL_AXES;
    REFUSED(kops_reduce(NULL, KOPS_SUM, NULL, &x, all), KOPS_ERR_ARGUMENT, "kops_reduce", "out",
            "NULL");
    REFUSED(kops_reduce(NULL, KOPS_MEAN, &out, NULL, all), KOPS_ERR_ARGUMENT, "x", "NULL");
    REFUSED(kops_dot(NULL, NULL, &x, &x, all), KOPS_ERR_ARGUMENT, "kops_dot", "out", "NULL");
    REFUSED(kops_dot(NULL, &out, NULL, &x, all), KOPS_ERR_ARGUMENT, "a", "NULL");
    REFUSED(kops_dot(NULL, &out, &x, NULL, all), KOPS_ERR_ARGUMENT, "b", "NULL");
    REFUSED(kops_expr_reduce(NULL, KOPS_SUM, NULL, &out, &x, 1, all), KOPS_ERR_ARGUMENT,
            "kops_expr_reduce", "expr", "NULL");
}

TEST("/reduce/refuses/an-unknown-reduction") {
    const kops_tensor x = ones(SHAPE(3)), out = ones(RANK_0);
    static const int unknown[] = {0, -1, 399, 499};
    EACH(int, op, unknown) {
        REFUSED(kops_reduce(NULL, (kops_reduction)*op, &out, &x, KOPS_ALL_AXES), KOPS_ERR_ARGUMENT,
                "op", text("%d", *op));
    }
}

TEST("/reduce/refuses/bad-axes") {
    const kops_tensor x = ones(SHAPE(3, 5)), out = ones(SHAPE(3));
    REFUSED(sum(out, x, 0), KOPS_ERR_ARGUMENT, "axes", "KOPS_AXIS");
    REFUSED(sum(out, x, 1), KOPS_ERR_ARGUMENT, "axes", "1", "KOPS_AXIS");
    REFUSED(sum(out, x, (kops_axes)-1), KOPS_ERR_ARGUMENT, "axes", "-1");
    REFUSED(sum(out, x, KOPS_AXIS(2)), KOPS_ERR_SHAPE, "axis 2", "2 axes");
    REFUSED(sum(out, x, KOPS_AXIS(-3)), KOPS_ERR_SHAPE, "axis -3");
    REFUSED(sum(out, x, KOPS_AXIS(1) | KOPS_AXIS(-1)), KOPS_ERR_SHAPE, "axis 1", "twice");
    REFUSED(sum(ones(RANK_0), ones(RANK_0), KOPS_AXIS(0)), KOPS_ERR_SHAPE, "axis 0");
}

TEST("/reduce/refuses/an-output-of-the-wrong-shape-and-names-the-right-ones") {
    const kops_tensor x = ones(SHAPE(3, 5, 7));
    const shape wrong[] = {RANK_0,      SHAPE(1),       SHAPE(7),       SHAPE(1, 5),
                           SHAPE(5, 1), SHAPE(3, 5, 7), SHAPE(1, 1, 1), SHAPE(1, 1, 5, 1)};
    EACH(shape, s, wrong) {
        REFUSED(sum(ones(*s), x, KOPS_AXIS(0) | KOPS_AXIS(2)), KOPS_ERR_SHAPE, "out", "[5]",
                "[1, 5, 1]");
    }
    REFUSED(sum(ones(SHAPE(0)), ones(SHAPE(0, 4)), KOPS_AXIS(0)), KOPS_ERR_SHAPE, "out", "[4]");
}

TEST("/reduce/refuses/inputs-that-do-not-broadcast") {
    const kops_tensor a = ones(SHAPE(3, 5)), b = ones(SHAPE(3)), none = ones(SHAPE(0));
    const kops_tensor out = ones(RANK_0);
    REFUSED(kops_dot(NULL, &out, &a, &b, KOPS_ALL_AXES), KOPS_ERR_SHAPE, "b", "[3]", "[3, 5]");
    REFUSED(kops_dot(NULL, &out, &none, &b, KOPS_ALL_AXES), KOPS_ERR_SHAPE, "b", "[0]");
}

TEST("/reduce/refuses/a-broadcast-shape-whose-size-overflows") {
    const kops_tensor one = ones(RANK_0), out = ones(RANK_0);
    const kops_tensor a = kops_broadcast(one, 2, (int64_t[]){1LL << 40, 1});
    const kops_tensor b = kops_transpose(a, 0, 1);
    REFUSED(kops_dot(NULL, &out, &a, &b, KOPS_ALL_AXES), KOPS_ERR_ARGUMENT, "overflows");
}

TEST("/reduce/refuses/malformed-tensors") {
    const kops_tensor x = ones(SHAPE(3, 5)), out = ones(SHAPE(3));
    const kops_axes rows = KOPS_AXIS(1);
    REFUSED(sum(kops_broadcast(ones(RANK_0), 1, out.shape), x, rows), KOPS_ERR_ARGUMENT, "out",
            "stride of 0");
    REFUSED(sum(out, kops_transpose(x, 0, 2), rows), KOPS_ERR_ARGUMENT, "x", "kops_transpose");
    REFUSED(sum(out, kops_on(x, KOPS_CUDA(0)), rows), KOPS_ERR_DEVICE, "x", "CUDA");
    kops_tensor without_data = x;
    without_data.data = NULL;
    REFUSED(sum(out, without_data, rows), KOPS_ERR_ARGUMENT, "x", "NULL");
}

TEST("/reduce/refuses/inputs-that-do-not-suit-the-formula") {
    kops_expr *e;
    SUCCEEDS(kops_expr_create(&e, "a, b, c", "a * b + c"));
    const kops_tensor out = ones(RANK_0), x[] = {ones(SHAPE(3)), ones(SHAPE(2, 1)), ones(SHAPE(4))};
    const kops_axes all = KOPS_ALL_AXES;
    REFUSED(kops_expr_reduce(NULL, KOPS_SUM, e, &out, x, 2, all), KOPS_ERR_ARGUMENT, "count", "2",
            "3");
    REFUSED(kops_expr_reduce(NULL, KOPS_SUM, e, &out, x, -1, all), KOPS_ERR_ARGUMENT, "count");
    REFUSED(kops_expr_reduce(NULL, KOPS_SUM, e, &out, NULL, 3, all), KOPS_ERR_ARGUMENT, "inputs",
            "NULL");
    REFUSED(kops_expr_reduce(NULL, KOPS_SUM, e, &out, x, 3, all), KOPS_ERR_SHAPE, "inputs[2]",
            "[4]", "[2, 3]");
    kops_expr_destroy(e);
}

TEST("/reduce/refuses/an-extreme-of-nothing") {
    static const kops_reduction extremes[] = {KOPS_MIN,    KOPS_MAX,    KOPS_ARGMIN,
                                              KOPS_ARGMAX, KOPS_NANMIN, KOPS_NANMAX};
    const kops_tensor x = ones(SHAPE(3, 0)), out = ones(SHAPE(3));
    EACH(kops_reduction, op, extremes) {
        REFUSED(kops_reduce(NULL, *op, &out, &x, KOPS_AXIS(1)), KOPS_ERR_SHAPE, "[3, 0]",
                "no elements");
    }
    REFUSED(kops_minmax(NULL, NULL, &out, &x, KOPS_AXIS(1)), KOPS_ERR_SHAPE, "no elements");
}

TEST("/reduce/refuses/an-output-too-narrow-for-the-last-index") {
    static const struct limit {
        kops_dtype dtype;
        int64_t last;
    } limits[] = {
        {KOPS_BOOL, 1}, {KOPS_U8, 255}, {KOPS_I8, 127}, {KOPS_BF16, 256}, {KOPS_F16, 2048}};
    EACH(struct limit, l, limits) {
        const kops_tensor out = scalar(l->dtype, 1), fits = ones(SHAPE(l->last + 1)),
                          x = ones(SHAPE(l->last + 2));
        REFUSED(kops_reduce(NULL, KOPS_ARGMAX, &out, &x, KOPS_ALL_AXES), KOPS_ERR_DTYPE, "out",
                "index");
        SUCCEEDS(kops_reduce(NULL, KOPS_ARGMAX, &out, &fits, KOPS_ALL_AXES));
    }
}

TEST("/reduce/refuses/bad-arguments-to-the-calls-with-two-results") {
    const kops_tensor x = ones(SHAPE(3, 5)), out = ones(SHAPE(3)), wrong = ones(SHAPE(5));
    const kops_axes rows = KOPS_AXIS(1);
    REFUSED(kops_moments(NULL, NULL, &out, &x, rows, NAN), KOPS_ERR_ARGUMENT, "ddof", "NaN");
    REFUSED(kops_moments(NULL, &out, &wrong, &x, rows, 0), KOPS_ERR_SHAPE, "variance", "[3]");
    REFUSED(kops_nan_moments(NULL, &wrong, &out, &x, rows, 0), KOPS_ERR_SHAPE, "mean", "[3]");
    REFUSED(kops_minmax(NULL, &out, &wrong, &x, rows), KOPS_ERR_SHAPE, "max", "[3]");
    REFUSED(kops_minmax(NULL, &out, NULL, NULL, rows), KOPS_ERR_ARGUMENT, "x", "NULL");
}
