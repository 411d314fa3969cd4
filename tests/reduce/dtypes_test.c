/* Compute types, wrapping and stores. */
#include "tests/reduce/reduction.h"

TEST("/reduce/dtypes/every-input-goes-to-every-output") {
    EACH_DTYPE(in) {
        EACH_DTYPE(out) {
            check_sum_and_mean(out, random_array(in, SHAPE(37), DENSE, SMALL), AXIS(0));
            const kops_tensor x = random_array(in, SHAPE(19, 35), DENSE, ORDINARY);
            check_sum_and_mean(out, x, AXIS(0));
            check_sum_and_mean(out, x, AXIS(1));
            release_all();
        }
    }
}

TEST("/reduce/dtypes/dot-takes-every-pair") {
    EACH_DTYPE(a) {
        EACH_DTYPE(b) {
            const kops_dtype outs[] = {a, KOPS_I64, KOPS_F64};
            EACH(kops_dtype, out, outs) {
                check(dot_of(*out, random_array(a, SHAPE(5, 37), DENSE, ORDINARY),
                             random_array(b, SHAPE(37), DENSE, ORDINARY), random_axes(2)));
            }
            release_all();
        }
    }
}

TEST("/reduce/dtypes/integer-sums-are-exact-in-int64") {
    const kops_tensor white = constant_array(KOPS_U8, SHAPE(70001), DENSE, 255);
    check_all_are(sum_of(KOPS_I64, white, AXIS(0)), exactly(255 * 70001));
    check_all_are(dot_of(KOPS_I64, white, white, AXIS(0)), exactly(255LL * 255 * 70001));
    const kops_tensor past_f64 = VECTOR(KOPS_I64, 0x1p62L, 1, -0x1p62L);
    check_all_are(sum_of(KOPS_F32, past_f64, AXIS(0)), exactly(1));
}

TEST("/reduce/dtypes/integer-sums-and-their-stores-wrap") {
    check_all_are(sum_of(KOPS_I64, VECTOR(KOPS_I64, INT64_MAX, 1), AXIS(0)), exactly(INT64_MIN));
    check_all_are(sum_of(KOPS_U8, VECTOR(KOPS_U8, 200, 100), AXIS(0)), exactly(44));
    check_all_are(sum_of(KOPS_I8, VECTOR(KOPS_I8, 100, 100), AXIS(0)), exactly(-56));
    const kops_tensor x = VECTOR(KOPS_I64, 0x1p32L + 1);
    check_all_are(dot_of(KOPS_I64, x, x, AXIS(0)), exactly(0x1p33L + 1));
}

TEST("/reduce/dtypes/a-mean-of-integers-does-not-wrap") {
    const kops_tensor x = constant_array(KOPS_I64, SHAPE(100), DENSE, 0x1p62L);
    check_all_are(mean_of(KOPS_F64, x, AXIS(0)), exactly(0x1p62L));
}

TEST("/reduce/dtypes/floating-results-round-to-even-and-saturate") {
    const kops_tensor x =
        array_of(KOPS_F32, SHAPE(5, 2), (real[]){2, 3, 3, 4, 300, 400, -9, 1, NAN, 7});
    check_against(mean_of(KOPS_U8, x, AXIS(1)),
                  (range[]){exactly(2), exactly(4), exactly(255), exactly(0), exactly(0)});
}

TEST("/reduce/dtypes/any-true-byte-counts-as-1") {
    const kops_tensor x = constant_array(KOPS_U8, SHAPE(256), DENSE, 0xfe);
    kops_tensor flags = x;
    flags.dtype = KOPS_BOOL;
    check_all_are(sum_of(KOPS_I32, flags, AXIS(0)), exactly(256));
    check_all_are(mean_of(KOPS_F32, flags, AXIS(0)), exactly(1));
    check_all_are(sum_of(KOPS_BOOL, flags, AXIS(0)), exactly(1)); /* though its low byte is 0 */
}

TEST("/reduce/dtypes/half-precision-work-is-in-f32") {
    const kops_tensor ones = constant_array(KOPS_BF16, SHAPE(4096, 2), DENSE, 1);
    check_all_are(sum_of(KOPS_BF16, ones, AXIS(0)), exactly(4096));
    const kops_tensor large = VECTOR(KOPS_F16, 60000, 60000, -60000);
    check_all_are(sum_of(KOPS_F16, large, AXIS(0)), exactly(60000));
    check(dot_of(KOPS_F32, large, large, AXIS(0)));
}

TEST("/reduce/dtypes/an-f64-output-makes-the-work-f64") {
    const kops_tensor x = VECTOR(KOPS_F32, 1 + 0x1p-23L, 0x1p-20L);
    check_all_are(dot_of(KOPS_F64, x, x, AXIS(0)), exactly(1 + 0x1p-22L + 0x1p-46L + 0x1p-40L));
}

TEST("/reduce/dtypes/a-scalar-goes-straight-to-the-compute-type") {
    const kops_tensor x = VECTOR(KOPS_F16, 32768, 32768); /* 0.01 in f16 would give 655.5 */
    check_all_are(dot_of(KOPS_F32, x, scalar(KOPS_F64, 0.01), AXIS(0)), exactly(65536 * 0.01f));
}

TEST("/reduce/math/integer-work-is-offered-in-reproducible-mode") {
    const kops_tensor x = random_array(KOPS_I32, SHAPE(301, 67), SHUFFLED, ORDINARY);
    const reduction calls[] = {sum_of(KOPS_F32, x, AXIS(0)), dot_of(KOPS_I64, x, x, AXIS(1)),
                               formula_of(KOPS_I64, KOPS_SUM, "a * a - 3", &x, 1, AXIS(0))};
    EACH(reduction, call, calls) {
        reduction r = *call;
        r.math = KOPS_MATH_REPRODUCIBLE;
        check(r);
    }
}

TEST("/reduce/math/the-fast-modes-keep-the-bound") {
    const kops_tensor x = random_array(KOPS_F32, SHAPE(67, 301), DENSE, ORDINARY);
    reduction r = dot_of(KOPS_F32, x, x, AXIS(1));
    for (r.math = KOPS_MATH_FAST; r.math <= KOPS_MATH_BF16; r.math++) check(r);
}
