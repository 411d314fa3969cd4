/* kops_expr_eval on whole arrays, against formulas that are built together with their values. */
#include "tests/elementwise/formula.h"

static const kops_dtype compute_types[] = {KOPS_I64, KOPS_F32, KOPS_F64};

static builder new_builder(kops_dtype work, shape s, int inputs, layout out, layout in) {
    builder b = {{array(work, s, out)}, .inputs = inputs, .work = work, .size = elements_in(s)};
    for (int i = 1; i <= inputs; i++) b.x[i] = random_array(work, s, in, ORDINARY);
    return b;
}

TEST("/elementwise/formula-arrays/each-operation-works-on-each-operand-in-registers") {
    EACH(meaning, m, meanings) EACH(kops_dtype, work, compute_types) {
        for (int held = -1; works_in(m->op, *work) && held < inputs_of(m->op); held++) {
            builder b = new_builder(*work, SHAPE(37), 3, DENSE, DENSE);
            term args[3];
            for (int i = 0; i < 3; i++) {
                randomize(&b.x[1 + i], one_in(2) ? WILD : SMALL);
                args[i] = i == held ? APPLIED(&b, NEG, input(&b, i)) : input(&b, i);
            }
            check_term(&b, applied(&b, m->op, args), NULL);
            release_all();
        }
    }
}

TEST("/elementwise/formula-arrays/random-ones-match-on-any-shapes-strides-and-dtypes") {
    for (int round = 0; round < rounds(1500); round++) {
        const shape s = random_shape(4, one_in(50) ? 12000 : 400);
        const kops_dtype last = one_in(3) ? KOPS_I64 : one_in(2) ? KOPS_F32 : KOPS_F64;
        builder b = {.inputs = (int)random_in(1, 5), .size = elements_in(s)};
        for (int i = 0; i <= b.inputs; i++) {
            const kops_dtype dtype =
                i == 1 || one_in(2) ? last : (kops_dtype)random_in(KOPS_BOOL, last);
            b.x[i] = i ? random_array(dtype, one_in(3) ? random_part_of(s) : s, random_layout(),
                                      one_in(2) ? SMALL : ORDINARY)
                       : array(dtype, s, random_output_layout());
        }
        b.work = compute_type(b.x, 1 + b.inputs, 1, false);
        check_term(&b, random_term(&b, (int)random_in(0, 4)), NULL);
        release_all();
    }
}

/* (a - b) * (a - b) + a * 3 keeps a value waiting; with a function it goes in strips. */
static term sample_term(const builder *b, bool with_function) {
    term d = APPLIED(b, SUB, input(b, 0), input(b, 1));
    if (with_function) d = APPLIED(b, MOD, d, literal(b, "3"));
    const term t = APPLIED(b, ADD, APPLIED(b, MUL, d, APPLIED(b, ABS, d)),
                           APPLIED(b, MUL, input(b, 0), literal(b, "3")));
    return with_function && one_in(2) ? APPLIED(b, MOD, t, input(b, 1)) : t;
}

TEST("/elementwise/formula-arrays/every-length-works-in-place-and-past-the-caches") {
    for (int64_t n = 1; n < 1700; n += (n < 150 ? 1 : 7) * (small_tier() ? 9 : 1)) {
        builder b = new_builder(PICK(compute_types), one_in(2) ? SHAPE(n) : SHAPE(3, n), 2,
                                one_in(2) ? PADDED : OFFSET, one_in(2) ? DENSE : OFFSET);
        const term t = sample_term(&b, one_in(2));
        check_term(&b, t, shrink_caches);
        b.x[0] = b.x[random_in(1, 2)];
        check_term(&b, t, NULL);
        release_all();
    }
}

/* The larger call has enough elements for what needs only scalars to be done first. */
TEST("/elementwise/formula-arrays/scalars-and-columns-give-what-arrays-would") {
    for (int round = 0; round < rounds(100); round++) {
        const shape s = SHAPE(one_in(2) ? 3 : 70, 120);
        builder b = new_builder(PICK(compute_types), s, 4, DENSE, DENSE);
        b.x[2] = random_array(b.work, one_in(2) ? RANK_0 : SHAPE(s.extent[0], 1), DENSE, ORDINARY);
        b.x[3] = scalar(KOPS_U8, random_in(0, 9));
        b.x[4] = random_array(b.work, RANK_0, DENSE, ORDINARY);
        const term common =
            APPLIED(&b, MOD, APPLIED(&b, MUL, input(&b, 1), input(&b, 3)), input(&b, 2));
        check_term(&b,
                   APPLIED(&b, ADD, APPLIED(&b, MOD, common, literal(&b, "2")), random_term(&b, 2)),
                   NULL);
        release_all();
    }
}

/* Each shared part waits from the first sum to the second. There are slots for 16 such values. */
TEST("/elementwise/formula-arrays/any-number-of-parts-may-be-repeated") {
    static const int counts[] = {3, 14, 15, 16, 17, 60};
    EACH(int, count, counts) EACH(kops_dtype, work, compute_types) {
        const builder b = new_builder(*work, SHAPE(one_in(2) ? 40 : 600), 2, DENSE, DENSE);
        const kops_op op = one_in(2) ? KOPS_OP_SUB : KOPS_OP_MOD;
        term sum = input(&b, 1);
        for (int i = 0; i < 2 * *count; i++) {
            const term args[] = {input(&b, 0), literal(&b, text("%d", 1 + i % *count))};
            const term part = applied(&b, op, args);
            sum = APPLIED(&b, SUB, sum, part);
        }
        check_term(&b, sum, NULL);
        release_all();
    }
}

TEST("/elementwise/formula-arrays/a-stencil-may-write-the-grid-that-it-reads") {
    EACH(kops_dtype, work, compute_types) for (int in_place = 0; in_place < 2; in_place++) {
        const int64_t rows = 9, cols = random_in(20, 300);
        const kops_tensor grid = random_array(*work, SHAPE(rows + 2, cols + 2), DENSE, ORDINARY);
        builder b = new_builder(*work, SHAPE(rows, cols), 5, DENSE, DENSE);
        static const int corners[][2] = {{1, 1}, {0, 1}, {2, 1}, {1, 0}, {1, 2}};
        for (int i = 0; i < 5; i++)
            b.x[1 + i] =
                kops_slice(kops_slice(grid, 0, corners[i][0], rows, 1), 1, corners[i][1], cols, 1);
        term t = APPLIED(&b, MUL, literal(&b, "4"), input(&b, 0));
        for (int i = 1; i < 5; i++) t = APPLIED(&b, SUB, t, input(&b, i));
        if (in_place) b.x[0] = b.x[1];
        check_term(&b, t, NULL);
    }
}

/* Rows of one pitch are run together, and may do some elements twice unless they are in place. */
HOST_TEST("/elementwise/formula-arrays/rows-of-one-pitch-may-run-backwards-in-place-or-streamed") {
    static const int64_t lengths[] = {19, 70, 150, 850};
    EACH(kops_dtype, work, compute_types) EACH(int64_t, n, lengths) {
        const int64_t cols = *n + random_in(0, 16), rows = 7000 / cols;
        builder b = new_builder(*work, SHAPE(rows, cols), 2, PADDED, DENSE);
        const kops_tensor grid = random_array(*work, SHAPE(2 * rows, cols + 3), DENSE, ORDINARY);
        const bool backwards = one_in(2);
        for (int i = 0; i < 2; i++)
            b.x[1 + i] = kops_slice(
                kops_slice(grid, 0, i * rows + backwards * (rows - 1), rows, backwards ? -1 : 1), 1,
                3 * i, cols, 1);
        if (one_in(3)) b.x[2] = random_array(*work, RANK_0, DENSE, ORDINARY);
        const term t = sample_term(&b, false);
        check_term(&b, t, NULL);
        check_term(&b, t, shrink_caches);
        b.x[0] = b.x[1];
        check_term(&b, t, NULL);
        release_all();
    }
}

HOST_TEST("/elementwise/formula-arrays/refusals-name-the-cause") {
    const kops_tensor out = array(KOPS_F32, SHAPE(3), DENSE), n = VECTOR(KOPS_I32, 1, 2, 3);
    const kops_tensor x = VECTOR(KOPS_F32, 1, 2, 3), two = VECTOR(KOPS_I32, 1, 2);
    const kops_tensor total = array(KOPS_F32, RANK_0, DENSE), floats[] = {x, x}, ints[] = {n, n};
    kops_expr *expr = NULL, *halved = NULL;
    SUCCEEDS(kops_expr_create(&expr, "a, b", "a & b"));
    SUCCEEDS(kops_expr_create(&halved, "a, b", "a + (1 << 2) / b"));
    REFUSED(kops_expr_eval(NULL, expr, &out, floats, 2), KOPS_ERR_DTYPE, "KOPS_OP_BIT_AND", "f32");
    REFUSED(kops_expr_eval(NULL, halved, &n, ints, 2), KOPS_ERR_DTYPE, "KOPS_OP_SHIFT_LEFT", "f64");
    REFUSED(kops_expr_reduce(NULL, KOPS_SUM, expr, &total, floats, 2, KOPS_ALL_AXES),
            KOPS_ERR_DTYPE, "KOPS_OP_BIT_AND");
    REFUSED(kops_expr_reduce(NULL, KOPS_MEAN, expr, &total, ints, 2, KOPS_ALL_AXES), KOPS_ERR_DTYPE,
            "KOPS_OP_BIT_AND");
    REFUSED(kops_expr_eval(NULL, expr, &out, ints, 1), KOPS_ERR_ARGUMENT, "count", "2 inputs");
    REFUSED(kops_expr_eval(NULL, expr, &out, NULL, 2), KOPS_ERR_ARGUMENT, "inputs", "NULL");
    REFUSED(kops_expr_eval(NULL, NULL, &out, ints, 2), KOPS_ERR_ARGUMENT, "expr", "NULL");
    REFUSED(kops_expr_eval(NULL, expr, &out, (kops_tensor[]){n, two}, 2), KOPS_ERR_SHAPE,
            "inputs[1]", "[2]");
    kops_expr_destroy(expr);
    kops_expr_destroy(halved);
}
