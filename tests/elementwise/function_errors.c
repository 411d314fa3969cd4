/* Floating functions keep the header's bounds over their whole range. */
#include "tests/elementwise/functions.h"

static void check_errors(const function_call *call) {
    const int64_t n = size_of(call->x);
    const kops_dtype work = call->x->dtype == KOPS_F64 ? KOPS_F64 : KOPS_F32;
    range *expected = temporary(n, sizeof *expected);
    for (int64_t i = 0; i < n; i++) {
        real x[3];
        inputs_at(call, i, x);
        expected[i] = allowed_for(call->f->op, call->x->dtype, work, x);
    }
    run_call(call, expected);
    release_all();
}

TEST("/elementwise/functions/keep-their-bounds-on-every-f16-and-bf16") {
    static const kops_dtype halves[] = {KOPS_F16, KOPS_BF16};
    const int64_t step = small_tier() ? 211 : 1, n = 65536 / step;
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, halves) {
        if (inputs_of(f->op) > 1) continue;
        const function_call call = blank_call(f, *dtype, n);
        const int64_t first = random_in(0, step - 1);
        for (int64_t i = 0; i < n; i++)
            ((uint16_t *)call.x[1].data)[i] = (uint16_t)(first + i * step);
        check_errors(&call);
    }
}

TEST("/elementwise/functions/keep-their-bounds-in-every-binade-and-hard-range") {
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, both_types) {
        const int64_t n = small_tier() ? 301 : 20011;
        const function_call call = drawn_call(f, *dtype, n, (uint32_t)random_bits());
        check_errors(&call);
    }
}

TEST("/elementwise/functions/follow-annex-f-on-every-pair-of-special-values") {
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, both_types) {
        const real tiniest = tiniest_of(*dtype), last_odd = 2 / epsilon_of(*dtype) - 1;
        const real sizes[] = {0,
                              tiniest,
                              tiniest / epsilon_of(*dtype),
                              0.5,
                              1,
                              2,
                              2.5,
                              3,
                              last_odd,
                              0x1p63,
                              most_of(*dtype),
                              INFINITY,
                              NAN};
        const int64_t count = 2 * COUNT(sizes), n = inputs_of(f->op) == 1 ? count : count * count;
        const function_call call = blank_call(f, *dtype, n);
        for (int64_t i = 0; i < n; i++) {
            const int64_t pick[] = {i % count, i / count};
            for (int j = 0; j < 2 && j < inputs_of(f->op); j++)
                set(&call.x[j + 1], i, sizes[pick[j] / 2] * (pick[j] % 2 ? -1 : 1));
            if (f->op == KOPS_OP_LERP) set(&call.x[3], i, (real)random_in(0, 4) / 4);
        }
        check_errors(&call);
    }
}

/* The first two are the f32 and the f64 nearest to a multiple of pi / 2, relative to their last
 * place. Then come the ends of the quick reductions, and of exp's range. */
TEST("/elementwise/functions/keep-their-bounds-at-known-hard-points") {
    static const real points[] = {0x1.f37c8ap95, 0x1.6ac5b262ca1ffp849,
                                  0x1.f9cbe2p7,  0x1.6c6cbc45dc8dep5,
                                  1e22,          1e300,
                                  0x1p17,        0x1p44,
                                  0x1.62e42ep6,  0x1.62e42fefa39efp9,
                                  0x1.9fe368p6,  0x1.74910d52d3051p9};
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, both_types) {
        if (inputs_of(f->op) > 1) continue;
        const function_call call = blank_call(f, *dtype, 6 * COUNT(points));
        for (int i = 0; i < 6 * COUNT(points); i++) {
            const real near = points[i / 6] * (1 + (i % 3 - 1) * epsilon_of(*dtype) * 0.6L);
            set(&call.x[1], i, i % 2 ? -near : near);
        }
        check_errors(&call);
    }
}

TEST("/elementwise/functions/whole-powers-that-fit-are-exact") {
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, both_types) {
        if (f->op != KOPS_OP_POW) continue;
        enum { BASES = 41, POWERS = 5 };
        const function_call call = blank_call(f, *dtype, BASES * POWERS);
        range expected[BASES * POWERS];
        for (int i = 0; i < BASES * POWERS; i++) {
            const int base = i / POWERS - BASES / 2, power = i % POWERS + 1;
            set(&call.x[1], i, base);
            set(&call.x[2], i, power);
            expected[i] = exactly(base * (power > 1 ? expected[i - 1].least : 1));
        }
        run_call(&call, expected);
    }
}
