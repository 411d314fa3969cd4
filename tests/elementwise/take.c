/* kops_take: its values in every layout and dtype, overlap, and bad indices. */
#include "tests/elementwise/lookup.h"
#include "tests/elementwise/request.h"

static void check_new_take(kops_dtype to, layout l, kops_tensor x, kops_tensor indices, int axis) {
    check_take(array(to, taken_shape(&x, &indices, axis), l), x, indices, axis);
    release_all();
}

static kops_dtype random_index_dtype(void) {
    return one_in(3) ? KOPS_I64 : (kops_dtype)random_in(KOPS_BOOL, KOPS_I64);
}

TEST("/elementwise/take/gives-known-values") {
    const range table[] = {{3, 3}, {1, 1}, {6, 6}, {4, 4}};
    const kops_tensor x = array_of(KOPS_F32, SHAPE(2, 3), (real[]){1, 2, 3, 4, 5, 6});
    run_case(&(test_case){
        .operands = (kops_tensor[]){array(KOPS_I16, SHAPE(2, 2), DENSE), x, VECTOR(KOPS_U8, 2, 0)},
        .count = 3,
        .outputs = 1,
        .call = call_take,
        .expected = table,
        .data = &(int){-1}});
}

TEST("/elementwise/take/random-shapes-strides-and-dtypes-match-the-oracle") {
    for (int i = 0; i < rounds(500); i++) {
        shape s = random_shape(3, 120);
        if (!s.ndim) s = SHAPE(5);
        const kops_tensor x = random_array(random_dtype(), s, random_layout(), WILD);
        const int axis = (int)random_in(-x.ndim, x.ndim - 1);
        const kops_tensor indices =
            random_indices(random_index_dtype(), one_in(8) ? RANK_0 : random_shape(3, 40),
                           random_layout(), x.shape[axis_of(&x, axis)]);
        check_new_take(one_in(2) ? x.dtype : random_dtype(), random_output_layout(), x, indices,
                       axis);
    }
}

TEST("/elementwise/take/rows-of-every-length-stop-at-their-end") {
    for (int64_t cols = 1; cols <= 140; cols++) {
        if (small_tier() && cols % 16 && !one_in(4)) continue;
        const kops_tensor x = random_array(PICK(each_width), SHAPE(3, cols), DENSE, WILD);
        check_new_take(x.dtype, DENSE, x, VECTOR(KOPS_I32, 2, 0, 2), 0);
        check_new_take(KOPS_U8, DENSE, random_array(KOPS_U8, SHAPE(3, cols), DENSE, WILD),
                       VECTOR(KOPS_I64, 1, 2), 0);
    }
}

/* Shrunken caches make it fetch rows ahead, as far as the indices go, and stream the output. */
HOST_TEST("/elementwise/take/tables-and-outputs-may-outgrow-the-caches") {
    const kops_tensor x = random_array(KOPS_F32, SHAPE(300, 33), DENSE, WILD);
    const kops_tensor operands[] = {array(KOPS_F32, SHAPE(1100, 33), OFFSET), x,
                                    random_indices(KOPS_I32, SHAPE(1100), DENSE, 300)};
    check_take_with(shrink_caches, operands, 0);
}

LARGE_TEST("/elementwise/take/threads-share-large-lookups") {
    const struct lookup {
        shape x, picks;
        int axis;
    } cases[] = {{SHAPE(3000, 33), SHAPE(2500), 0}, {SHAPE(40, 2100), SHAPE(5, 9), 0},
                 {SHAPE(20000), SHAPE(70001), 0},   {SHAPE(50, 900), SHAPE(1501), 1},
                 {SHAPE(20000, 5), SHAPE(3), 1},    {SHAPE(4, 900, 3), SHAPE(6000), 1}};
    EACH(struct lookup, c, cases) for (int converts = 0; converts < 2; converts++) {
        const kops_tensor x = random_array(converts ? random_dtype() : KOPS_F32, c->x, DENSE, WILD);
        const kops_tensor indices =
            random_indices(one_in(2) ? KOPS_I32 : KOPS_I64, c->picks, DENSE, x.shape[c->axis]);
        check_new_take(KOPS_F32, one_in(2) ? DENSE : OFFSET, x, indices, c->axis);
    }
}

TEST("/elementwise/take/inputs-may-overlap-the-output") {
    const kops_tensor x = random_indices(KOPS_I32, SHAPE(20, 20), DENSE, 20);
    const kops_tensor column = kops_select(x, 1, 0);
    check_take(x, x, random_indices(KOPS_I64, SHAPE(20), DENSE, 20), 0);
    check_take(kops_slice(x, 0, 19, 20, -1), random_array(KOPS_F32, SHAPE(20, 20), DENSE, WILD),
               column, 0);
    check_take(x, x, kops_select(x, 0, 0), 1);
}

TEST("/elementwise/take/no-indices-or-empty-slices-write-nothing") {
    check_new_take(KOPS_F32, DENSE, array(KOPS_F32, SHAPE(5, 0), DENSE),
                   array(KOPS_I64, SHAPE(0), DENSE), 1);
    check_new_take(KOPS_F32, DENSE, array(KOPS_F32, SHAPE(0, 9), DENSE), VECTOR(KOPS_I64, 8, 0), 1);
}

static const struct bad_index {
    kops_dtype dtype;
    int64_t value;
    const char *text;
} bad_indices[] = {{KOPS_I64, 9, "9"},
                   {KOPS_I64, -1, "-1"},
                   {KOPS_I64, 4294967296, "4294967296"},
                   {KOPS_I64, INT64_MIN, "-9223372036854775808"},
                   {KOPS_I32, INT32_MAX, "2147483647"},
                   {KOPS_I32, INT32_MIN, "-2147483648"},
                   {KOPS_I8, -128, "-128"},
                   {KOPS_U16, 65535, "65535"}};

HOST_TEST("/elementwise/take/a-bad-index-anywhere-is-refused-before-any-write") {
    static const int64_t lengths[] = {1, 7, 16, 35, 100000};
    EACH(struct bad_index, bad, bad_indices) EACH(int64_t, n, lengths) {
        if (*n > 1000 && (small_tier() || !one_in(2))) continue;
        const kops_tensor x = random_array(KOPS_F32, SHAPE(9), DENSE, SMALL);
        const kops_tensor out = array(KOPS_F32, SHAPE(*n), DENSE);
        const kops_tensor indices =
            random_indices(bad->dtype, SHAPE(*n), one_in(4) ? GAPPED : DENSE, 9);
        set(&indices, one_in(2) ? *n - 1 : random_in(0, *n - 1), bad->value);
        for (int path = 0; path_under_test(path); path++) {
            kops_context *ctx = NULL;
            SUCCEEDS(kops_context_create(&ctx));
            SUCCEEDS(kops_set_isa(ctx, path_under_test(path)));
            REFUSED(kops_take(ctx, &out, &x, &indices, 0), KOPS_ERR_ARGUMENT, "indices", bad->text);
            kops_context_destroy(ctx);
        }
        release_all();
    }
    const kops_tensor none = array(KOPS_F32, SHAPE(0), DENSE),
                      one = array(KOPS_F32, SHAPE(1), DENSE);
    const kops_tensor first = VECTOR(KOPS_I32, 0);
    REFUSED(kops_take(NULL, &one, &none, &first, 0), KOPS_ERR_ARGUMENT, "indices", "extent 0");
}

HOST_TEST("/elementwise/take/i32-indices-suit-an-extent-past-32-bits") {
    const int64_t extent = ((int64_t)1 << 32) + 2;
    const kops_tensor x = kops_broadcast(scalar(KOPS_F32, 7), 1, &extent);
    const kops_tensor out = array(KOPS_F32, SHAPE(3), DENSE);
    const kops_tensor good = VECTOR(KOPS_I32, 0, 5, INT32_MAX), bad = VECTOR(KOPS_I32, 0, -1, 1);
    check_take(out, x, good, 0);
    REFUSED(kops_take(NULL, &out, &x, &bad, 0), KOPS_ERR_ARGUMENT, "indices", "-1");
}

GPU_TEST("/elementwise/take/a-bad-index-gives-zeros") {
    EACH(struct bad_index, bad, bad_indices) for (int64_t cols = 1; cols <= 16; cols *= 4) {
        const kops_tensor x = random_array(PICK(each_width), SHAPE(9, cols), DENSE, WILD);
        check_new_take(one_in(3) ? random_dtype() : x.dtype, DENSE, x,
                       VECTOR(bad->dtype, 8, bad->value, 0), 0);
    }
    check_new_take(KOPS_F32, DENSE, array(KOPS_F32, SHAPE(0, 4), DENSE), VECTOR(KOPS_I32, 0, 1), 0);
}

TEST("/elementwise/take/misfits-are-refused") {
    const kops_tensor x = random_array(KOPS_F32, SHAPE(3, 4), DENSE, SMALL);
    const kops_tensor out = array(KOPS_F32, SHAPE(2, 4), DENSE);
    const kops_tensor indices = VECTOR(KOPS_I32, 0, 1), reals = VECTOR(KOPS_F32, 0, 1);
    const kops_tensor single = scalar(KOPS_F32, 1);
    const kops_tensor deep =
        constant_array(KOPS_I32, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), DENSE, 0);
    REFUSED(kops_take(NULL, &out, &x, &reals, 0), KOPS_ERR_DTYPE, "indices", "f32");
    REFUSED(kops_take(NULL, &out, &x, &indices, 1), KOPS_ERR_SHAPE, "out", "[2, 4]", "[3, 2]");
    REFUSED(kops_take(NULL, &out, &x, &indices, 2), KOPS_ERR_SHAPE, "axis 2", "rank 2");
    REFUSED(kops_take(NULL, &out, &x, &indices, -3), KOPS_ERR_SHAPE, "axis -3");
    REFUSED(kops_take(NULL, &out, &single, &indices, 0), KOPS_ERR_SHAPE, "rank 0");
    REFUSED(kops_take(NULL, &out, &x, &deep, 0), KOPS_ERR_SHAPE, "13 axes");
    REFUSED(kops_take(NULL, &out, &x, NULL, 0), KOPS_ERR_ARGUMENT, "indices");
}
