/* The layers on values that other libraries get wrong, and their refusals. */
#include "tests/normalize/layer.h"

static void check_values(layer l, const real *values, real error) {
    range *expected = temporary(size_of(&l.x), sizeof *expected);
    for (int64_t i = 0; i < size_of(&l.x); i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): there is a value for each element */
        expected[i] = stored_within(l.out.dtype, values[i], error);
    for (l.math = KOPS_MATH_DEFAULT; l.math <= KOPS_MATH_BF16; l.math++) run_layer(&l, expected);
    if (error != 0) check_layer((l.math = KOPS_MATH_DEFAULT, l)); /* which tests the oracle */
}

TEST("/normalize/known/a-mean-that-f32-cannot-hold-is-still-subtracted") {
    check_values(layer_of(LAYER_NORM, VECTOR(KOPS_F32, 40000, 40001, 40002, 40003), AXIS(0)),
                 (real[]){-1.341635, -0.447212, 0.447212, 1.341635}, 1e-6);
    check_values(layer_of(LAYER_NORM, VECTOR(KOPS_F32, 40000, 40001, 40003), AXIS(0)),
                 (real[]){-1.069042, -0.267260, 1.336302}, 1e-6);
}

TEST("/normalize/known/an-epsilon-that-f16-cannot-hold-still-counts") {
    for (layer_kind kind = LAYER_NORM; kind <= RMS_NORM; kind++) {
        layer l = layer_of(kind, constant_array(KOPS_F16, SHAPE(40), DENSE, 0), AXIS(0));
        l.epsilon = 1e-12;
        check_values(l, (real[40]){0}, 0);
    }
}

TEST("/normalize/known/a-large-maximum-does-not-swallow-the-logarithm") {
    check_values(layer_of(LOG_SOFTMAX, VECTOR(KOPS_F32, 1e8, 1e8), AXIS(0)),
                 (real[]){-M_LN2, -M_LN2}, 1e-7);
}

/* One for each kernel: long and short rows, transposed ones, columns, and a table. */
static const grouping forms[] = {{{2, {5, 301}}, AXIS(1)},
                                 {{2, {18, 40}}, AXIS(1)},
                                 {{2, {19, 3}}, AXIS(1)},
                                 {{2, {37, 17}}, AXIS(0)},
                                 {{2, {101, 5}}, AXIS(0)}};

static layer around(layer_kind kind, kops_dtype dtype, grouping g, real centre, real radius) {
    layer l = layer_of(kind, array_around(dtype, g.shape, DENSE, centre, radius), g.axes);
    if (one_in(2) && !is_softmax(kind)) equip(&l, dtype, random_part_of(g.shape));
    if (one_in(4)) l.math = KOPS_MATH_REPRODUCIBLE;
    return l;
}

/* Softmax gives the same about any pivot, unless the maximum that was missed overflows. */
TEST("/normalize/layers/softmax-finds-a-spike-at-any-place") {
    static const int64_t lengths[] = {7, 15, 31, 63};
    EACH(kops_dtype, dtype, compute_types) EACH(int64_t, n, lengths) {
        const kops_tensor x = random_array(*dtype, SHAPE(*n, *n), DENSE, SMALL);
        for (int64_t i = 0; i < *n; i++) set(&x, i * *n + i, 1000);
        for (int axis = 0; axis < 2; axis++) check_layer(layer_of(SOFTMAX, x, AXIS(axis)));
        release_all();
    }
}

TEST("/normalize/layers/a-group-whose-squares-overflow-keeps-its-weights-and-biases") {
    EACH(kops_dtype, dtype, compute_types) for (int gapped = 0; gapped < 2; gapped++) {
        const kops_tensor x = array_around(*dtype, SHAPE(2, 6, 40), DENSE, 0, most_of(*dtype) / 4);
        layer l = layer_of(GROUP_NORM, x, 0);
        l.groups = 2;
        l.weight = random_array(*dtype, SHAPE(6), gapped ? GAPPED : DENSE, ORDINARY);
        l.bias = random_array(*dtype, SHAPE(6), gapped ? DENSE : GAPPED, ORDINARY);
        check_layer(l);
    }
}

TEST("/normalize/layers/data-and-epsilon-may-have-any-size") {
    for (int round = 0; round < rounds(1000) && !g_test_failed(); round++) {
        const kops_dtype dtype = (kops_dtype)random_in(KOPS_F16, KOPS_F64);
        const int least = ilogbl(tiniest_of(dtype)), most = ilogbl(most_of(dtype)) - 1;
        const int powers[] = {(int)random_in(least, most), least + (int)random_in(0, 9), most, 3};
        const real size = ldexpl(1, PICK(powers)),
                   radii[] = {size, size * 4 * epsilon_of(dtype), 0};
        layer l = around((layer_kind)random_in(0, LOG_SOFTMAX), dtype, PICK(forms),
                         one_in(3) ? 0 : size * 0.9, PICK(radii));
        const double epsilons[] = {0, 1e-5, 1e-300, 1e300, (double)MIN(size * size, 1e308)};
        l.epsilon = PICK(epsilons);
        check_layer(l);
        release_all();
    }
}

TEST("/normalize/layers/nan-and-infinities-reach-only-their-own-rows") {
    static const real specials[] = {NAN, INFINITY, -INFINITY};
    EACH_KIND(kind) {
        EACH(grouping, g, forms) {
            EACH(real, special, specials) {
                const layer l = around(kind, (kops_dtype)random_in(KOPS_F16, KOPS_F64), *g, 0, 3);
                const shape rows = groups_of(g->shape, g->axes);
                for (int64_t i = 0; i < size_of(&l.x); i++) {
                    const int64_t row = broadcast_index(&rows, &g->shape, i);
                    if (row == 0 || (row == 1 && !one_in(4))) set(&l.x, i, *special);
                    if (row == 2 && one_in(2)) set(&l.x, i, one_in(2) ? *special : -*special);
                }
                set(&l.x, size_of(&l.x) - 1, *special);
                check_layer(l);
                release_all();
            }
        }
    }
}

/* Adding these in the compute type would lose the many small terms. */
LARGE_TEST("/normalize/layers/error-does-not-grow-with-length") {
    EACH_KIND(kind) {
        const kops_tensor x = constant_array(KOPS_F32, SHAPE(100001), DENSE, 0.1L);
        set(&x, 0, 12);
        check_layer(layer_of(kind, x, AXIS(0)));
        const kops_tensor columns = constant_array(KOPS_F32, SHAPE(1024, 16), DENSE, 0.1L);
        for (int i = 0; i < 16; i++) set(&columns, i, i);
        check_layer(layer_of(kind, columns, AXIS(0)));
        release_all();
    }
}

/* ---- Refusals -------------------------------------------------------------------------------- */

static kops_tensor zeros(shape s) {
    return constant_array(KOPS_F32, s, DENSE, 0);
}

HOST_TEST("/normalize/layers/refuses/shapes-and-axes-that-do-not-fit") {
    EACH_KIND(kind) {
        const layer good = layer_of(kind, zeros(SHAPE(3, 4)), AXIS(1));
        layer l = good;
        l.out = zeros(SHAPE(2, 3, 4));
        REFUSED(call_layer(NULL, &l), KOPS_ERR_SHAPE, "out", "[2, 3, 4]", "x", "[3, 4]");
        l = good, l.axes = AXIS(2);
        REFUSED(call_layer(NULL, &l), KOPS_ERR_SHAPE, "axis", "2");
        l = good, equip(&l, KOPS_F32, SHAPE(3));
        if (kind != SOFTMAX && kind != LOG_SOFTMAX)
            REFUSED(call_layer(NULL, &l), KOPS_ERR_SHAPE, is_softmax(kind) ? "mask" : "weight",
                    "[3]");
    }
}

HOST_TEST("/normalize/layers/refuses/an-epsilon-that-is-negative-or-nan") {
    static const layer_kind norms[] = {LAYER_NORM, RMS_NORM, GROUP_NORM};
    EACH(layer_kind, kind, norms) {
        layer l = layer_of(*kind, zeros(SHAPE(3, 4)), AXIS(1));
        l.epsilon = -1;
        REFUSED(call_layer(NULL, &l), KOPS_ERR_ARGUMENT, "epsilon", "-1");
        l.epsilon = NAN;
        REFUSED(call_layer(NULL, &l), KOPS_ERR_ARGUMENT, "epsilon");
    }
}

HOST_TEST("/normalize/layers/refuses/a-bad-sum-or-residual") {
    const kops_tensor out = zeros(SHAPE(3, 4)), sum = zeros(SHAPE(3, 4)), row = zeros(SHAPE(3));
    const kops_axes last = KOPS_AXIS(-1);
    REFUSED(kops_add_rms_norm(NULL, &out, &sum, &out, NULL, last, NULL, 0), KOPS_ERR_ARGUMENT,
            "residual", "NULL");
    REFUSED(kops_add_rms_norm(NULL, &out, &row, &out, &sum, last, NULL, 0), KOPS_ERR_SHAPE, "sum",
            "[3]");
    REFUSED(kops_add_rms_norm(NULL, &out, &sum, &out, &row, last, NULL, 0), KOPS_ERR_SHAPE,
            "residual", "[3]");
    REFUSED(kops_add_rms_norm(NULL, &out, &out, &sum, &sum, last, NULL, 0), KOPS_ERR_ARGUMENT,
            "sum", "out");
}

/* It could mean either kind. */
HOST_TEST("/normalize/layers/refuses/an-integer-mask") {
    layer l = layer_of(MASKED_SOFTMAX, zeros(SHAPE(3, 4)), AXIS(1));
    l.addend = constant_array(KOPS_U8, SHAPE(4), DENSE, 1);
    REFUSED(call_layer(NULL, &l), KOPS_ERR_DTYPE, "mask", "u8", "bool");
}

HOST_TEST("/normalize/layers/refuses/groups-that-do-not-fit") {
    layer l = layer_of(GROUP_NORM, zeros(SHAPE(2, 6, 5)), 0);
    l.groups = 0;
    REFUSED(call_layer(NULL, &l), KOPS_ERR_ARGUMENT, "groups", "0");
    l.groups = 4;
    REFUSED(call_layer(NULL, &l), KOPS_ERR_SHAPE, "groups", "4", "6");
    l.groups = 2, l.bias = zeros(SHAPE(5));
    REFUSED(call_layer(NULL, &l), KOPS_ERR_SHAPE, "bias", "[5]", "[6]");
    l = layer_of(GROUP_NORM, zeros(SHAPE(5)), 0);
    REFUSED(call_layer(NULL, &l), KOPS_ERR_SHAPE, "x", "[5]");
}
