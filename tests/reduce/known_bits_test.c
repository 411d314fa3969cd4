/* One table of results for every code path, processor and GPU. A change to it is a change to the
 * results that users have on record. The inputs come from integer arithmetic alone. */
#include "tests/reduce/exactness.h"

enum { LENGTH = 4500 };

typedef enum data_kind {
    SPREAD_OUT, /* either sign, over 24 binades below 16 */
    NEAR_ONE,
    WITH_GAPS /* as the first, with some NaN */
} data_kind;

static kops_tensor data_of(kops_dtype type, data_kind kind, uint64_t state, layout l) {
    const int bits = type == KOPS_F32 ? 24 : 53;
    const kops_tensor x = array(type, SHAPE(LENGTH / 9, 9), l);
    for (int64_t i = 0; i < LENGTH; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const int64_t unit = (int64_t)1 << (bits - 1);
        const int64_t whole = (int64_t)(state >> (64 - bits)) - unit;
        const int drop = (int)(state >> 5 & 63) % 24;
        const int64_t near_unit = unit + whole / 64;
        const double value = kind == NEAR_ONE ? ldexp((double)near_unit, 1 - bits)
                                              : ldexp((double)whole, 5 - bits - drop);
        set(&x, i, kind == WITH_GAPS && drop == 7 ? NAN : value);
    }
    return x;
}

typedef struct known {
    fixed_call call;
    data_kind data;
    double results[2][2]; /* in f32, and in f64 */
} known;

static const known table[] = {
    {{.op = KOPS_SUM}, SPREAD_OUT, {{0x1.e0ebf8p+2}, {0x1.e0f286ec3d2e3p+2}}},
    {{.kind = DOT}, SPREAD_OUT, {{-0x1.3d918ap+8}, {-0x1.3d918827db22bp+8}}},
    {{.op = KOPS_PROD}, NEAR_ONE, {{0x1.477c9p+0}, {0x1.477d4d5020151p+0}}},
    {{.op = KOPS_NORM1}, SPREAD_OUT, {{0x1.a13ec2p+11}, {0x1.a13ec13799ddcp+11}}},
    {{.op = KOPS_MEAN}, SPREAD_OUT, {{0x1.b5bee4p-10}, {0x1.b5c4dc3419a69p-10}}},
    {{.op = KOPS_NORM2}, SPREAD_OUT, {{0x1.309666p+7}, {0x1.3096669778bfdp+7}}},
    {{.op = KOPS_LOGSUMEXP}, SPREAD_OUT, {{0x1.1ae0ap+4}, {0x1.1ae0a22913defp+4}}},
    {{.op = KOPS_NANSUM}, WITH_GAPS, {{0x1.fcded8p+2}, {0x1.fce55f37b3b54p+2}}},
    {{.op = KOPS_NANMEAN}, WITH_GAPS, {{0x1.e615d2p-10}, {0x1.e61c0e89447f5p-10}}},
    {{.kind = MOMENTS, .ddof = 1},
     NEAR_ONE,
     {{0x1.00063cp+0, 0x1.52eaf8p-14}, {0x1.00063bec8b201p+0, 0x1.52ebf99768bc4p-14}}},
    {{.kind = NAN_MOMENTS},
     WITH_GAPS,
     {{0x1.e615d2p-10, 0x1.5a26f8p+2}, {0x1.e61c0e89447f5p-10, 0x1.5a26f780e6034p+2}}},
    {{.op = KOPS_SUM, .formula = "a * b - a"},
     SPREAD_OUT,
     {{-0x1.45153ap+8}, {-0x1.451552438c177p+8}}},
    {{.op = KOPS_NORM2, .formula = "a - b"}, SPREAD_OUT, {{0x1.b734f8p+7}, {0x1.b734f73e34543p+7}}},
};

static fixed_call call_of(const known *k, kops_dtype type) {
    fixed_call c = k->call;
    c.a = data_of(type, k->data, 1, random_output_layout()), c.axes = AXIS(0) | AXIS(1);
    if (c.kind == DOT || c.formula) c.b = data_of(type, k->data, 2, random_output_layout());
    return c;
}

TEST("/reduce/reproducible/known-bits") {
    EACH(known, k, table) {
        for (int i = 0; i < COUNT(real_types); i++) {
            check_bits(call_of(k, real_types[i]), real_types[i],
                       (real[]){k->results[i][0], k->results[i][1]});
            release_all();
        }
    }
}

HOST_TEST("/reduce/reproducible/known-sums-are-the-exact-ones") {
    EACH(known, k, table) {
        if (k->call.kind != DOT && (k->call.op != KOPS_SUM || k->call.formula)) continue;
        for (int i = 0; i < COUNT(real_types); i++) {
            const fixed_call c = call_of(k, real_types[i]);
            const bignum *sum = exact_sums(&c.a, c.kind == DOT ? &c.b : NULL, c.axes);
            g_assert_cmpfloat((double)big_rounded(sum, real_types[i]), ==, k->results[i][0]);
        }
    }
}
