/* Sets of axes. */
#include "tests/support/support.h"

/* The output keeps the reduced axes as 1, so only the right set fits its shape. */
static void check_set(int ndim, unsigned members, kops_axes axes) {
    shape in = {.ndim = ndim}, out = in;
    for (int axis = 0; axis < ndim; axis++) {
        in.extent[axis] = 2;
        out.extent[axis] = members >> axis & 1 ? 1 : 2;
    }
    const kops_tensor ones = kops_broadcast(scalar(KOPS_I32, 1), ndim, in.extent);
    const kops_tensor sums = array(KOPS_I32, out, DENSE);
    SUCCEEDS(kops_reduce(NULL, KOPS_SUM, &sums, &ones, axes));
    g_assert_cmpint((int)get(&sums, 0), ==, 1 << __builtin_popcount(members));
    release_all();
}

TEST("/tensor/axes/each-member-may-be-counted-from-either-end") {
    for (int i = 0; i < rounds(400); i++) {
        const int ndim = (int)random_in(1, KOPS_MAX_DIMS);
        const unsigned members = (unsigned)random_in(0, (1 << ndim) - 1);
        kops_axes axes = KOPS_NO_AXES;
        for (int axis = 0; axis < ndim; axis++)
            if (members >> axis & 1) axes |= one_in(2) ? KOPS_AXIS(axis) : KOPS_AXIS(axis - ndim);
        check_set(ndim, members, axes);
    }
}

TEST("/tensor/axes/all-and-none-suit-any-rank") {
    for (int ndim = 0; ndim <= KOPS_MAX_DIMS; ndim++) {
        check_set(ndim, (1u << ndim) - 1, KOPS_ALL_AXES);
        check_set(ndim, 0, KOPS_NO_AXES);
    }
}

TEST("/tensor/axes/a-bad-set-is-refused-by-every-call-that-takes-one") {
    static const struct bad_set {
        kops_axes axes;
        kops_status status;
        const char *cause;
    } cases[] = {
        {0, KOPS_ERR_ARGUMENT, "KOPS_AXIS"},
        {1, KOPS_ERR_ARGUMENT, "KOPS_AXIS"},
        {(kops_axes)-1, KOPS_ERR_ARGUMENT, "-1"},
        {KOPS_AXIS(0) | (kops_axes)1 << 40, KOPS_ERR_ARGUMENT, "KOPS_AXIS"},
        {KOPS_AXIS(2), KOPS_ERR_SHAPE, "axis 2"},
        // NOLINTBEGIN(misc-redundant-expression): each member carries the mark of a set.
        {KOPS_AXIS(0) | KOPS_AXIS(-3), KOPS_ERR_SHAPE, "axis -3"},
        {KOPS_AXIS(1) | KOPS_AXIS(-1), KOPS_ERR_SHAPE, "twice"},
        // NOLINTEND(misc-redundant-expression)
    };
    const kops_tensor x = random_array(KOPS_F32, SHAPE(3, 3), DENSE, SMALL);
    const kops_tensor sums = array(KOPS_F32, SHAPE(3), DENSE);
    const kops_batch batch = {&x, 1};
    kops_expr *expr = NULL;
    SUCCEEDS(kops_expr_create(&expr, "x", "x"));
    EACH(struct bad_set, c, cases) {
        REFUSED(kops_reduce(NULL, KOPS_SUM, &sums, &x, c->axes), c->status, "axes", c->cause);
        REFUSED(kops_dot(NULL, &sums, &x, &x, c->axes), c->status, "axes", c->cause);
        REFUSED(kops_expr_reduce(NULL, KOPS_SUM, expr, &sums, &x, 1, c->axes), c->status, "axes",
                c->cause);
        REFUSED(kops_normalize(NULL, batch, batch, c->axes, 1, 0, NULL), c->status, "axes",
                c->cause);
    }
    kops_expr_destroy(expr);
}
