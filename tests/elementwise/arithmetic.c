/* The values of kops_add and kops_mul: the compute type, alpha, scalars and stores. */
#include "tests/elementwise/request.h"

#define ONE(dtype, value) VECTOR(KOPS_##dtype, value)
#define SCALAR(dtype, value) scalar(KOPS_##dtype, value)

static void gives(real result, kops_dtype dtype, request r) {
    const range expected = exactly(result);
    r.out = array(dtype, SHAPE(1), DENSE);
    r.expected = &expected;
    check_request(r);
}

static request sum(kops_tensor a, double alpha, kops_tensor b) {
    return (request){.verb = ADD, .a = a, .alpha = alpha, .b = b};
}

static request product(kops_tensor a, kops_tensor b) {
    return (request){.verb = MUL, .a = a, .b = b};
}

TEST("/elementwise/add/alpha-and-its-product-never-pass-through-16-bits") {
    gives(-60000, KOPS_F16, sum(ONE(F16, 60000), -2, ONE(F16, 60000)));
    gives(655.5, KOPS_F16, sum(ONE(F16, 0), 65536, ONE(F16, 0.01)));
    gives(1, KOPS_BF16, sum(ONE(BF16, -256), 257, ONE(BF16, 1)));
}

TEST("/elementwise/add/is-one-fused-operation") {
    gives(0x1p-46, KOPS_F32, sum(ONE(F32, -1 - 0x1p-22), 1 + 0x1p-23, ONE(F32, 1 + 0x1p-23)));
    gives(0x1p-104, KOPS_F64, sum(ONE(F64, -1 - 0x1p-51), 1 + 0x1p-52, ONE(F64, 1 + 0x1p-52)));
    gives(0x1p127, KOPS_F32, sum(ONE(F32, -0x1p127), 2, ONE(F32, 0x1p127)));
    /* Just under a tie, by too little for f64 to hold. */
    gives(0x1.000002p24, KOPS_F32,
          sum(ONE(F32, 0x1.000002p24), 1 + 0x1p-23, ONE(F32, 1 - 0x1p-23)));
}

TEST("/elementwise/add/an-alpha-of-zero-still-reads-b") {
    gives(NAN, KOPS_F32, sum(ONE(F32, 1), 0, ONE(F32, INFINITY)));
    gives(0, KOPS_F64, sum(ONE(F64, -0.0), 0, ONE(F64, 1)));
}

TEST("/elementwise/add/a-whole-alpha-keeps-integer-work-exact-and-wrapping") {
    gives(0x4000000000000003, KOPS_I64, sum(ONE(I64, 0x4000000000000000), 3, ONE(I8, 1)));
    gives(144, KOPS_U8, sum(ONE(U8, 200), 2, ONE(U8, 100)));
    gives(INT64_MIN + 1, KOPS_I64, sum(ONE(I8, 1), -0x1p63, ONE(I8, 1)));
}

TEST("/elementwise/add/any-other-alpha-makes-integer-work-floating") {
    gives(255, KOPS_U8, sum(ONE(U8, 200), 1.5, ONE(U8, 100)));
    gives(16777218, KOPS_I32, sum(ONE(I32, 16777217), 0.5, ONE(I32, 1)));
    gives(INT64_MAX, KOPS_I64, sum(ONE(I8, 1), 0x1p63, ONE(I8, 1)));
    gives(0, KOPS_I16, sum(ONE(I8, 1), NAN, ONE(I8, 1)));
}

TEST("/elementwise/mul/a-scalar-goes-straight-to-the-compute-type") {
    gives(655.5, KOPS_F16, product(ONE(F16, 0.01), SCALAR(F64, 65536)));
    gives(655.5, KOPS_F16, product(SCALAR(I64, 65536), ONE(F16, 0.01)));
    gives(50, KOPS_U8, product(ONE(U8, 100), SCALAR(F32, 0.5)));
    gives(30000, KOPS_I16, product(ONE(I8, 100), SCALAR(I64, 300)));
}

TEST("/elementwise/mul/the-widest-floating-array-sets-the-compute-type") {
    gives(INFINITY, KOPS_F32, product(ONE(F32, 0x1p-100), SCALAR(F64, 0x1p200)));
    gives(0x1p100, KOPS_F32, product(ONE(F32, 0x1p-100), ONE(F64, 0x1p200)));
    gives(0x1p100, KOPS_F64, product(ONE(F32, 0x1p-100), SCALAR(F64, 0x1p200)));
    gives(16777216, KOPS_I32, product(ONE(I32, 16777217), ONE(F16, 1)));
    gives(16777217, KOPS_I32, product(ONE(I32, 16777217), SCALAR(F16, 1)));
    gives(0, KOPS_F64, product(ONE(I64, 0x100000000), ONE(I64, 0x100000000)));
}

TEST("/elementwise/add/any-true-byte-counts-as-1-and-true-is-stored-as-1") {
    kops_tensor truth = ONE(U8, 128);
    truth.dtype = KOPS_BOOL;
    gives(2, KOPS_U8, sum(truth, 1, truth));
    gives(1, KOPS_BOOL, sum(truth, 1, truth));
    gives(0, KOPS_BOOL, sum(truth, -1, ONE(BOOL, 1)));
    gives(1, KOPS_BOOL, sum(ONE(U8, 128), 1, ONE(U8, 128)));
}

TEST("/elementwise/mul/takes-scalars-written-in-place") {
    const kops_tensor x = VECTOR(KOPS_I64, 3, -5);
    SUCCEEDS(kops_mul(NULL, &x, &x, KOPS_REAL(0.5)));
    SUCCEEDS(kops_mul(NULL, &x, KOPS_INT(0x1000000000000001), &x));
    g_assert_true(get(&x, 0) == 0x2000000000000002 && get(&x, 1) == -0x2000000000000002);
}

static double random_alpha(void) {
    static const double alphas[] = {1,      -1,     0,       -0.0,   2,     -7,       257, 0.1,
                                    -2.5e5, 0x1p40, -0x1p63, 0x1p63, 1e300, INFINITY, NAN};
    return one_in(4) ? random_real(-2, 2) : PICK(alphas);
}

/* Long enough for whole vectors and a tail on each code path. An input is sometimes a scalar. */
static void check_mix(request r, kops_dtype out, kops_dtype a, kops_dtype b) {
    const shape s = SHAPE(random_in(65, 130));
    const values kind = one_in(3) ? ORDINARY : WILD;
    r.out = array(out, s, DENSE);
    r.a = random_array(a, one_in(5) ? RANK_0 : s, DENSE, kind);
    r.b = random_array(b, one_in(5) ? RANK_0 : s, DENSE, kind);
    check_request(r);
    release_all();
}

TEST("/elementwise/arithmetic/every-mix-of-three-dtypes-matches-the-oracle") {
    EACH_DTYPE(out) EACH_DTYPE(a) EACH_DTYPE(b) {
        if (small_tier() && !one_in(10)) continue;
        check_mix((request){.verb = ADD, .alpha = 1}, out, a, b);
        check_mix((request){.verb = ADD, .alpha = random_alpha()}, out, a, b);
        check_mix((request){.verb = MUL}, out, a, b);
    }
}

TEST("/elementwise/arithmetic/one-dtype-matches-the-oracle-in-every-math-mode") {
    EACH_DTYPE(dtype) for (int i = 0; i < rounds(200); i++) {
        const request r = {.verb = one_in(4) ? MUL : ADD,
                           .alpha = random_alpha(),
                           .math = (kops_math)(i % (KOPS_MATH_BF16 + 1))};
        check_mix(r, dtype, dtype, dtype);
    }
}
