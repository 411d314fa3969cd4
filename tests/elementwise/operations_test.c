/* kops_unary, kops_binary and kops_ternary. The functions' accuracy over their whole range has
 * tests of its own. */
#include "tests/elementwise/op_case.h"

static void check_op(const meaning *m, const kops_tensor *x) {
    const test_case c = case_of(m, x);
    run_case(&c);
    release_all();
}

static bool takes(const meaning *m, kops_dtype dtype) {
    return !is_bitwise(m->op) || !is_floating(dtype);
}

/* Exact operations get any bits. The rest get values on which the oracle is sure of its bounds. */
static kops_tensor input_for(const meaning *m, int i, kops_dtype dtype, shape s, layout l) {
    values kind = one_in(3) ? SMALL : one_in(3) ? ORDINARY : WILD;
    if (!is_exact(m->op, KOPS_F64) && (m->op != KOPS_OP_FLOOR_DIV || is_floating(dtype)))
        kind = is_floating(dtype) && m->op != KOPS_OP_FLOOR_DIV ? ORDINARY : SMALL;
    const kops_tensor x = random_array(dtype, s, l, kind);
    for (int64_t j = 0; m->op == KOPS_OP_LERP && i == 2 && j < size_of(&x); j++)
        set(&x, j, random_real(0, 1));
    return x;
}

static kops_dtype random_dtype_for(const meaning *m, bool integer) {
    return integer || is_bitwise(m->op) ? (kops_dtype)random_in(KOPS_BOOL, KOPS_I64)
                                        : random_dtype();
}

/* Arrays of one dtype reach that dtype's own kernel. `scalars` has a bit for each such input. */
static void check_one_dtype(const meaning *m, kops_dtype dtype, kops_dtype out, unsigned scalars) {
    const shape s = SHAPE(one_in(4) ? random_in(1, 20) : random_in(130, 200));
    kops_tensor x[4] = {array(out, s, one_in(2) ? DENSE : OFFSET)};
    for (int i = 0; i < inputs_of(m->op); i++) {
        const bool scalar = scalars >> i & 1;
        kops_dtype own = scalar && one_in(2) ? random_dtype_for(m, !is_floating(dtype)) : dtype;
        if (m->op == KOPS_OP_WHERE && i == 0) own = one_in(3) ? random_dtype() : KOPS_BOOL;
        x[1 + i] = input_for(m, i, own, scalar ? RANK_0 : s, DENSE);
    }
    check_op(m, x);
}

TEST("/elementwise/operations/each-has-its-meaning-in-every-dtype") {
    EACH(meaning, m, meanings) EACH_DTYPE(dtype) {
        if (!takes(m, dtype) || (small_tier() && !one_in(2))) continue;
        check_one_dtype(m, dtype, dtype, 0);
        check_one_dtype(m, dtype, KOPS_BOOL, 0);
        check_one_dtype(m, dtype, random_dtype(), 0);
    }
}

TEST("/elementwise/operations/any-input-may-be-a-scalar") {
    EACH(meaning, m, meanings) EACH_DTYPE(dtype) {
        for (unsigned scalars = 1; takes(m, dtype) && scalars < 1u << inputs_of(m->op); scalars++) {
            if (small_tier() && !one_in(6)) continue;
            check_one_dtype(m, dtype, dtype, scalars);
            check_one_dtype(m, dtype, KOPS_BOOL, scalars);
        }
    }
}

/* Rows of a few vectors and of many, which are aligned or not, share one loop for all inputs. */
HOST_TEST("/elementwise/operations/any-input-may-be-a-row-or-a-column") {
    static const int64_t row_bytes[] = {72, 128, 328, 4160};
    EACH(meaning, m, meanings) EACH_DTYPE(dtype) {
        if (!takes(m, dtype) || inputs_of(m->op) < 2 || (small_tier() && !one_in(4))) continue;
        const int64_t cols = PICK(row_bytes) / dtype_bytes(dtype);
        const shape parts[] = {SHAPE(3, cols), SHAPE(cols), SHAPE(3, 1)};
        kops_tensor x[4] = {array(dtype, parts[0], DENSE)};
        for (int i = 0; i < inputs_of(m->op); i++)
            x[1 + i] = input_for(m, i, dtype, i ? parts[random_in(1, 2)] : PICK(parts), DENSE);
        if (x[1].ndim == 2 && x[1].shape[1] == cols && x[1].dtype == dtype) x[0] = x[1];
        check_op(m, x);
    }
}

HOST_TEST("/elementwise/operations/work-backwards-where-loads-would-chase-stores") {
    EACH(meaning, m, meanings) EACH_DTYPE(dtype) {
        if (!takes(m, dtype) || !one_in(small_tier() ? 12 : 3)) continue;
        const shape s = SHAPE(random_in(1, 700));
        const int inputs = inputs_of(m->op);
        kops_tensor x[4] = {array(dtype, s, DENSE)};
        for (int i = 0; i < inputs; i++)
            x[1 + i] = input_for(m, i, dtype, i < inputs - 1 && one_in(3) ? RANK_0 : s, DENSE);
        make_chase(&x[inputs], &x[0]);
        check_op(m, x);
    }
}

TEST("/elementwise/operations/random-shapes-strides-and-dtypes-match-the-oracle") {
    for (int round = 0; round < rounds(3000); round++) {
        const meaning *m = &PICK(meanings);
        const shape s = random_shape(4, one_in(200) ? 20000 : 300);
        const bool integer = one_in(2) || m->op == KOPS_OP_FLOOR_DIV;
        kops_tensor x[4] = {array(random_dtype(), s, random_output_layout())};
        for (int i = 0; i < inputs_of(m->op); i++)
            x[1 + i] = input_for(m, i, random_dtype_for(m, integer),
                                 one_in(3) ? random_part_of(s) : s, random_layout());
        check_op(m, x);
    }
}

LARGE_TEST("/elementwise/operations/narrow-lanes-agree-with-int64-on-every-pair-of-bytes") {
    static const kops_op ops[] = {KOPS_OP_MINIMUM,    KOPS_OP_LE,          KOPS_OP_MOD,
                                  KOPS_OP_SHIFT_LEFT, KOPS_OP_SHIFT_RIGHT, KOPS_OP_FLOOR_DIV};
    EACH(meaning, m, meanings) EACH(kops_op, op, ops) {
        for (kops_dtype dtype = KOPS_U8; m->op == *op && dtype <= KOPS_I8; dtype++) {
            const kops_tensor x[] = {array(dtype, SHAPE(256, 256), DENSE),
                                     array(dtype, SHAPE(256, 1), DENSE),
                                     array(dtype, SHAPE(256), DENSE)};
            for (int i = 0; i < 256; i++)
                set(x + 1, i, least_of(dtype) + i), set(x + 2, i, least_of(dtype) + i);
            check_op(m, x);
        }
    }
}

TEST("/elementwise/operations/work-in-place-and-past-the-caches") {
    EACH(meaning, m, meanings) {
        const shape s = SHAPE(2, random_in(1100, 1300));
        const kops_dtype dtype = is_always_floating(m->op) ? KOPS_F32 : random_dtype_for(m, false);
        if (small_tier() && !one_in(4)) continue;
        kops_tensor x[4] = {array(one_in(4) ? KOPS_BOOL : dtype, s, one_in(2) ? PADDED : OFFSET)};
        for (int i = 0; i < inputs_of(m->op); i++) x[1 + i] = input_for(m, i, dtype, s, DENSE);
        test_case c = case_of(m, x);
        c.configure = shrink_caches;
        run_case(&c);
        x[0] = x[random_in(1, inputs_of(m->op))];
        check_op(m, x);
    }
}

/* The first input is an array of one value, and the others are scalars. */
static void gives(kops_op op, kops_dtype out, real value, kops_tensor a, kops_tensor b,
                  kops_tensor c) {
    const kops_tensor x[] = {array(out, SHAPE(70), DENSE),
                             constant_array(a.dtype, SHAPE(70), DENSE, get(&a, 0)), b, c};
    range expected[70];
    for (int i = 0; i < COUNT(expected); i++) expected[i] = exactly(rounded(out, value));
    EACH(meaning, m, meanings) {
        test_case known = case_of(m, x);
        known.expect = NULL, known.expected = expected;
        if (m->op == op) run_case(&known);
    }
}

#define INT(value) scalar(KOPS_I64, value)
#define NONE ((kops_tensor){0})

TEST("/elementwise/operations/a-scalar-is-never-squeezed-into-the-dtype-of-an-array") {
    gives(KOPS_OP_LE, KOPS_BOOL, 0, scalar(KOPS_U8, 200), INT(-19), NONE);
    gives(KOPS_OP_LT, KOPS_BOOL, 1, scalar(KOPS_U8, 255), INT(256), NONE);
    gives(KOPS_OP_MINIMUM, KOPS_U8, 200, scalar(KOPS_U8, 200), INT(257), NONE);
    gives(KOPS_OP_SHIFT_LEFT, KOPS_U8, 0, scalar(KOPS_U8, 1), INT(257), NONE);
    gives(KOPS_OP_BIT_AND, KOPS_BOOL, 0, scalar(KOPS_BOOL, 1), INT(2), NONE);
    gives(KOPS_OP_DIV, KOPS_F16, 0.006462097, scalar(KOPS_F16, 3388), INT(524288), NONE);
}

TEST("/elementwise/operations/integer-division-never-traps") {
    gives(KOPS_OP_MOD, KOPS_I64, 0, INT(INT64_MIN), INT(-1), NONE);
    gives(KOPS_OP_FLOOR_DIV, KOPS_I64, INT64_MIN, INT(INT64_MIN), INT(-1), NONE);
    gives(KOPS_OP_MOD, KOPS_I32, 0, scalar(KOPS_I32, 7), INT(0), NONE);
    gives(KOPS_OP_FLOOR_DIV, KOPS_I32, 0, scalar(KOPS_I32, 7), INT(0), NONE);
    gives(KOPS_OP_FLOOR_DIV, KOPS_I32, -4, scalar(KOPS_I32, -7), INT(2), NONE);
    gives(KOPS_OP_MOD, KOPS_I32, -1, scalar(KOPS_I32, 7), INT(-2), NONE);
}

/* One large lane sends a whole vector the slow way, so all dividends of a case have one size. */
TEST("/elementwise/operations/integer-division-is-exact-at-every-size") {
    EACH(meaning, m, meanings) for (int bits = 1; bits < 63; bits++) {
        if (m->op != KOPS_OP_FLOOR_DIV && m->op != KOPS_OP_MOD) continue;
        const int64_t least = (int64_t)1 << bits;
        const kops_tensor x[] = {array(KOPS_I64, SHAPE(2, 16), DENSE),
                                 array(KOPS_I64, SHAPE(2, 16), DENSE),
                                 random_array(KOPS_I64, SHAPE(2, 16), DENSE, SMALL)};
        for (int i = 0; i < 32; i++)
            set(&x[1], i, (i < 16 ? 1 : -1) * (least + random_in(0, least / 2)));
        check_op(m, x);
    }
}

TEST("/elementwise/operations/integer-work-is-as-wide-as-int64") {
    gives(KOPS_OP_ABS, KOPS_I16, 128, scalar(KOPS_I8, -128), NONE, NONE);
    gives(KOPS_OP_SHIFT_LEFT, KOPS_I64, 0x1p40, scalar(KOPS_U8, 1), INT(40), NONE);
    gives(KOPS_OP_BIT_NOT, KOPS_BOOL, 1, scalar(KOPS_BOOL, 1), NONE, NONE);
    gives(KOPS_OP_SQUARE, KOPS_BOOL, 1, scalar(KOPS_U8, 16), NONE, NONE);
}

TEST("/elementwise/operations/a-condition-keeps-its-truth-in-any-compute-type") {
    gives(KOPS_OP_WHERE, KOPS_I64, 0x1p62L + 1, scalar(KOPS_F64, 1e-300), INT(0x1p62L + 1), INT(7));
    gives(KOPS_OP_WHERE, KOPS_F32, 2.5, scalar(KOPS_F64, 1e-300), scalar(KOPS_F32, 2.5), INT(7));
    gives(KOPS_OP_WHERE, KOPS_U8, 1, INT(0x1p32), INT(1), INT(7));
    gives(KOPS_OP_WHERE, KOPS_U8, 1, scalar(KOPS_F16, NAN), INT(1), INT(7));
    gives(KOPS_OP_WHERE, KOPS_U8, 7, scalar(KOPS_F32, -0.0), INT(1), INT(7));
}

HOST_TEST("/elementwise/operations/refusals-name-the-cause") {
    const kops_tensor out = array(KOPS_I32, SHAPE(3), DENSE), n = VECTOR(KOPS_I32, 1, 2, 3);
    const kops_tensor x = VECTOR(KOPS_F32, 1, 2, 3), two = VECTOR(KOPS_I32, 1, 2);
    REFUSED(kops_unary(NULL, KOPS_OP_NONE, &out, &n), KOPS_ERR_ARGUMENT, "kops_unary", "op", "0");
    REFUSED(kops_ternary(NULL, (kops_op)349, &out, &n, &n, &n), KOPS_ERR_ARGUMENT, "op", "349");
    REFUSED(kops_unary(NULL, KOPS_OP_ADD, &out, &n), KOPS_ERR_ARGUMENT, "KOPS_OP_ADD", "2 inputs");
    REFUSED(kops_binary(NULL, KOPS_OP_EXP, &out, &n, &n), KOPS_ERR_ARGUMENT, "KOPS_OP_EXP",
            "1 input");
    REFUSED(kops_ternary(NULL, KOPS_OP_FMA, &out, &n, &n, &two), KOPS_ERR_SHAPE, "c", "[2]");
    REFUSED(kops_ternary(NULL, KOPS_OP_WHERE, &out, &n, &n, NULL), KOPS_ERR_ARGUMENT, "c", "NULL");
    REFUSED(kops_unary(NULL, KOPS_OP_BIT_NOT, &x, &x), KOPS_ERR_DTYPE, "x", "f32");
    EACH(meaning, m, meanings) {
        if (!is_bitwise(m->op) || inputs_of(m->op) != 2) continue;
        REFUSED(kops_binary(NULL, m->op, &out, &n, KOPS_REAL(1)), KOPS_ERR_DTYPE, "b", "f64");
    }
}
