/* kops_copy between dtypes: each value is rounded once, straight to the output's dtype. */
#include "tests/elementwise/request.h"

static void check_conversion(kops_dtype to, kops_tensor x) {
    check_request((request){.verb = COPY, .out = array(to, shape_of(&x), DENSE), .a = x});
}

TEST("/elementwise/copy/gives-known-values-from-arrays-and-scalars") {
    static const struct known {
        kops_dtype from, to;
        real value, result;
    } cases[] = {
        /* Ties go to even. */
        {KOPS_F32, KOPS_I32, 2.5, 2},
        {KOPS_F32, KOPS_I32, -3.5, -4},
        {KOPS_F16, KOPS_U8, 254.5, 254},
        {KOPS_F32, KOPS_F16, 2049, 2048},
        {KOPS_I16, KOPS_BF16, 259, 260},
        /* Floating to integer saturates, and NaN gives 0. */
        {KOPS_F32, KOPS_U8, -1, 0},
        {KOPS_F32, KOPS_I8, 127.5, 127},
        {KOPS_F32, KOPS_I32, 0x1p31, INT32_MAX},
        {KOPS_F64, KOPS_I64, 0x1p63, INT64_MAX},
        {KOPS_BF16, KOPS_I64, -INFINITY, INT64_MIN},
        {KOPS_F64, KOPS_I32, NAN, 0},
        /* Integer to integer wraps. */
        {KOPS_I32, KOPS_U8, 257, 1},
        {KOPS_I8, KOPS_U16, -1, 65535},
        {KOPS_I64, KOPS_I32, 0x180000000, INT32_MIN},
        /* Anything but zero is true. */
        {KOPS_F32, KOPS_BOOL, NAN, 1},
        {KOPS_F64, KOPS_BOOL, 0x1p-1074, 1},
        {KOPS_I64, KOPS_BOOL, 0x100000000, 1},
        {KOPS_F16, KOPS_BOOL, -0.0, 0},
        /* The ends of a floating range. */
        {KOPS_F32, KOPS_F16, 65519, 65504},
        {KOPS_U16, KOPS_F16, 65520, INFINITY},
        {KOPS_F32, KOPS_F16, -0x1p-25, -0.0},
        {KOPS_F32, KOPS_BF16, 0x1p-133, 0x1p-133},
        /* A stop at f32 or f64 would make each of these a tie, which would then round down. */
        {KOPS_F64, KOPS_F16, 0x1.0020000001p0, 0x1.004p0},
        {KOPS_F64, KOPS_BF16, 0x1.0100000001p0, 0x1.02p0},
        {KOPS_I32, KOPS_BF16, 0x40400001, 0x40800000},
        {KOPS_I64, KOPS_F32, 0x4000004000000001, 0x4000008000000000},
        {KOPS_F64, KOPS_I8, 0x1.0000000001p-1, 1},
    };
    EACH(struct known, k, cases) {
        const range result = exactly(k->result);
        request r = {.verb = COPY, .out = array(k->to, SHAPE(1), DENSE), .expected = &result};
        r.a = VECTOR(k->from, k->value);
        check_request(r);
        r.a = scalar(k->from, k->value);
        check_request(r);
        release_all();
    }
}

TEST("/elementwise/copy/converts-wild-values-between-all-dtypes") {
    EACH_DTYPE(from) {
        const kops_tensor x = random_array(from, SHAPE(rounds(3000) + 1), DENSE, WILD);
        EACH_DTYPE(to) check_conversion(to, x);
        release_all();
    }
}

TEST("/elementwise/copy/fills-any-dtype-from-a-scalar-of-any-dtype") {
    EACH_DTYPE(from) EACH_DTYPE(to) for (int i = 0; i < rounds(10); i++) {
        check_request((request){.verb = COPY,
                                .out = array(to, random_shape(2, 150), random_output_layout()),
                                .a = random_array(from, RANK_0, DENSE, WILD)});
        release_all();
    }
}

static kops_tensor every_bit_pattern(kops_dtype dtype) {
    const kops_tensor x = array(dtype, SHAPE(1 << 8 * dtype_bytes(dtype)), DENSE);
    for (int64_t i = 0; i < x.shape[0]; i++) memcpy(element(&x, i), &i, (size_t)dtype_bytes(dtype));
    return x;
}

static void check_every_value(int64_t bytes) {
    EACH_DTYPE(from) EACH_DTYPE(to) {
        if (dtype_bytes(from) == bytes) check_conversion(to, every_bit_pattern(from));
        release_all();
    }
}

TEST("/elementwise/copy/converts-every-8-bit-value") {
    check_every_value(1);
}

LARGE_TEST("/elementwise/copy/converts-every-16-bit-value") {
    check_every_value(2);
}

/* Each value with both signs, and with the neighbours that it has in dtype. */
static kops_tensor around(kops_dtype dtype, const real *points, int64_t count) {
    const kops_tensor x = array(dtype, SHAPE(6 * count), DENSE);
    const size_t size = (size_t)dtype_bytes(dtype);
    for (int64_t i = 0; i < x.shape[0]; i++) {
        uint64_t bits = 0;
        set(&x, i, i % 2 ? -points[i / 6] : points[i / 6]);
        memcpy(&bits, element(&x, i), size);
        bits += (uint64_t)(i % 3 - 1);
        memcpy(element(&x, i), &bits, size);
    }
    return x;
}

/* Where rounding to dtype changes its mind: ties of both parities in each binade that a narrower
 * dtype or an integer has, ties among subnormals, and the limits. */
static int64_t list_turning_points(kops_dtype dtype, real *points) {
    const bool floating = is_floating(dtype);
    int64_t count = 0;
    for (int halves = 0; halves < 6; halves++) {
        points[count++] = (floating ? tiniest_of(dtype) : 1) * halves / 2;
        points[count++] = most_of(dtype) + (real)halves / 2 - 1;
    }
    for (int exponent = floating ? -150 : 0; exponent <= (floating ? 128 : 64); exponent++) {
        const real power = ldexp(1, exponent), step = floating ? power * epsilon_of(dtype) : 1;
        points[count++] = power;
        points[count++] = power + step / 2;
        points[count++] = power + step * 3 / 2;
        points[count++] = 2 * power - step / 2;
    }
    return count;
}

TEST("/elementwise/copy/rounds-once-beside-ties-and-limits") {
    EACH_DTYPE(to) EACH_DTYPE(from) {
        real *points = temporary(1200, sizeof *points);
        if (dtype_bytes(from) > 2)
            check_conversion(to, around(from, points, list_turning_points(to, points)));
        release_all();
    }
}

LARGE_TEST("/elementwise/copy/rounds-once-beside-every-16-bit-tie") {
    for (kops_dtype half = KOPS_F16; half <= KOPS_BF16; half++) {
        const kops_tensor all = every_bit_pattern(half);
        real *ties = temporary(all.shape[0], sizeof *ties);
        int64_t count = 0;
        for (; isfinite(get(&all, count + 1)); count++)
            ties[count] = (get(&all, count) + get(&all, count + 1)) / 2;
        check_conversion(half, around(KOPS_F32, ties, count));
        check_conversion(half, around(KOPS_F64, ties, count));
        release_all();
    }
}
