/* Scans over shapes, layouts and dtypes, and what they refuse. */
#include "tests/reduce/scan.h"

static const kops_dtype compute_types[] = {KOPS_F32, KOPS_F64, KOPS_I64};

static void check_shape(kops_reduction op, kops_dtype dtype, shape s, int axis, layout out,
                        layout in) {
    check_scan((scan){.op = op,
                      .out = array(dtype, s, out),
                      .x = scan_data(op, dtype, s, in),
                      .axis = axis,
                      .math = one_in(4) ? KOPS_MATH_REPRODUCIBLE : KOPS_MATH_DEFAULT});
    release_all();
}

TEST("/reduce/scan/any-shape-axis-and-layout") {
    for (int round = 0; round < rounds(400); round++) {
        const shape s = random_shape(5, 2000);
        if (!s.ndim) continue;
        check_shape(PICK(scan_ops), PICK(compute_types), s, (int)random_in(-s.ndim, s.ndim - 1),
                    random_output_layout(), random_layout());
    }
}

TEST("/reduce/scan/any-pair-of-dtypes") {
    EACH_DTYPE(from) {
        EACH_DTYPE(to) {
            const kops_reduction op = PICK(scan_ops);
            const shape s = SHAPE(random_in(1, 20), random_in(1, 70));
            check_scan((scan){.op = op,
                              .out = array(to, s, random_output_layout()),
                              .x = scan_data(op, from, s, random_layout()),
                              .axis = one_in(2)});
            release_all();
        }
    }
}

TEST("/reduce/scan/lengths-at-the-edges-of-vectors-segments-and-pieces") {
    static const int64_t lengths[] = {1, 2, 7, 15, 16, 17, 33, 64, 65, 128, 513, 2048, 2049, 4161};
    EACH(int64_t, length, lengths) {
        EACH(kops_reduction, op, scan_ops) {
            check_shape(*op, PICK(compute_types), SHAPE(*length), 0, DENSE, DENSE);
        }
    }
}

TEST("/reduce/scan/short-and-wide-axes-beside-the-scanned-one") {
    const struct {
        shape s;
        int axis;
    } cases[] = {{SHAPE(1100, 3), 0}, {SHAPE(1100, 3), 1},   {SHAPE(3, 1100), 0},
                 {SHAPE(600, 17), 0}, {SHAPE(70, 5, 3), 1},  {SHAPE(40, 2, 64), 1},
                 {SHAPE(2, 2100), 1}, {SHAPE(2, 600, 2), 1}, {SHAPE(17, 130), 1}};
    for (int i = 0; i < COUNT(cases); i++)
        for (int round = 0; round < (small_tier() ? 2 : 10); round++)
            check_shape(PICK(scan_ops), PICK(compute_types), cases[i].s, cases[i].axis,
                        round % 2 ? random_output_layout() : DENSE,
                        round % 2 ? random_layout() : DENSE);
}

/* x is first copied to out unless that would round it, as in the last pair. */
HOST_TEST("/reduce/scan/x-and-out-may-run-along-two-other-axes") {
    static const kops_dtype pairs[][2] = {
        {KOPS_F32, KOPS_F32}, {KOPS_I64, KOPS_I8}, {KOPS_F16, KOPS_F16}, {KOPS_BF16, KOPS_F32}};
    const shape s = SHAPE(35, 13, 37);
    for (int i = 0; i < COUNT(pairs); i++, release_all()) {
        const kops_reduction op = i % 2 ? KOPS_SUM : PICK(scan_ops);
        check_scan((scan){.op = op,
                          .out = array(pairs[i][0], s, TRANSPOSED),
                          .x = scan_data(op, pairs[i][1], s, DENSE),
                          .axis = 1});
    }
}

/* The least that two threads share, so that the sanitizers' small tier has it too. */
TEST("/reduce/scan/threads-share-one-row") {
    check_shape(KOPS_SUM, KOPS_F64, SHAPE(17001), 0, DENSE, DENSE);
    check_shape(KOPS_MAX, KOPS_I64, SHAPE(17001), 0, GAPPED, REVERSED);
}

LARGE_TEST("/reduce/scan/arrays-that-threads-share") {
    const struct {
        shape s;
        int axis;
    } cases[] = {{SHAPE(270001), 0},   {SHAPE(3, 30011), 1}, {SHAPE(30011, 3), 0},
                 {SHAPE(40, 2100), 0}, {SHAPE(40, 2100), 1}, {SHAPE(9000, 10), 1}};
    for (int i = 0; i < COUNT(cases); i++) {
        check_shape(KOPS_SUM, i % 2 ? KOPS_F64 : KOPS_F32, cases[i].s, cases[i].axis, OFFSET,
                    DENSE);
        check_shape(scan_ops[1 + (i + 1) % 4], PICK(compute_types), cases[i].s, cases[i].axis,
                    random_output_layout(), random_layout());
    }
}

TEST("/reduce/scan/no-elements") {
    EACH(kops_reduction, op, scan_ops) {
        check_shape(*op, KOPS_F32, SHAPE(3, 0), 1, DENSE, DENSE);
        check_shape(*op, KOPS_F32, SHAPE(0, 3), 1, DENSE, DENSE);
    }
}

TEST("/reduce/scan/in-place-and-overlapping") {
    const shape shapes[] = {SHAPE(9, 9), SHAPE(70, 70), SHAPE(2, 2100)};
    EACH(shape, s, shapes) {
        for (int axis = 0; axis < 2; axis++) {
            const kops_reduction op = PICK(scan_ops);
            const kops_tensor x = scan_data(op, PICK(compute_types), *s, random_output_layout());
            const int64_t n = x.shape[axis];
            const kops_tensor early = kops_slice(x, axis, 0, n - 1, 1);
            const kops_tensor late = kops_slice(x, axis, 1, n - 1, 1);
            const kops_tensor pairs[][2] = {
                {x, x}, {late, early}, {early, late}, {kops_slice(x, axis, n - 1, n, -1), x}};
            for (int i = 0; i < COUNT(pairs); i++)
                check_scan((scan){.op = op, .out = pairs[i][0], .x = pairs[i][1], .axis = axis});
            release_all();
        }
    }
}

TEST("/reduce/scan/in-place-with-another-dtype-of-that-size") {
    const kops_tensor x = random_array(KOPS_I32, SHAPE(3, 2100), DENSE, SMALL);
    kops_tensor out = x;
    out.dtype = KOPS_F32;
    for (int axis = 0; axis < 2; axis++)
        check_scan((scan){.op = KOPS_SUM, .out = out, .x = x, .axis = axis});
}

TEST("/reduce/scan/refuses-bad-arguments") {
    const kops_tensor x = constant_array(KOPS_F32, SHAPE(3, 4), DENSE, 1);
    const kops_tensor out = array(KOPS_F32, SHAPE(3, 4), DENSE), row = kops_select(x, 0, 0);
    const kops_tensor one = scalar(KOPS_F32, 1), turned = kops_transpose(out, 0, 1);
    REFUSED(kops_scan(NULL, KOPS_MEAN, &out, &x, 0), KOPS_ERR_ARGUMENT, "kops_scan", "op", "450");
    REFUSED(kops_scan(NULL, (kops_reduction)0, &row, &row, 0), KOPS_ERR_ARGUMENT, "op", "0");
    REFUSED(kops_scan(NULL, KOPS_SUM, &out, &x, 2), KOPS_ERR_SHAPE, "axis", "2", "2 axes");
    REFUSED(kops_scan(NULL, KOPS_SUM, &out, &x, -3), KOPS_ERR_SHAPE, "axis", "-3");
    REFUSED(kops_scan(NULL, KOPS_SUM, &row, &row, 1), KOPS_ERR_SHAPE, "axis", "1");
    REFUSED(kops_scan(NULL, KOPS_SUM, &one, &one, 0), KOPS_ERR_SHAPE, "axis", "0 axes");
    REFUSED(kops_scan(NULL, KOPS_SUM, &turned, &x, 0), KOPS_ERR_SHAPE, "out", "[4, 3]", "[3, 4]");
    REFUSED(kops_scan(NULL, KOPS_SUM, &out, &row, 0), KOPS_ERR_SHAPE, "out", "[4]");
}
