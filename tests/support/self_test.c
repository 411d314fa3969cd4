/* Tests of the tests: the oracles against known values, and the driver against faulty calls. */
#include "tests/support/support.h"

TEST("/support/oracle/rounds-to-known-bit-patterns") {
    static const struct known {
        real value;
        kops_dtype dtype;
        uint16_t bits;
    } cases[] = {
        {1, KOPS_F16, 0x3c00},           {-2, KOPS_F16, 0xc000},   {65519.9, KOPS_F16, 0x7bff},
        {65520, KOPS_F16, 0x7c00},       {0x1p-25, KOPS_F16, 0},   {0x1.01p-25, KOPS_F16, 1},
        {0x1.ffcp-15, KOPS_F16, 0x0400}, {2049, KOPS_F16, 0x6800}, {2051, KOPS_F16, 0x6802},
        {-0.0, KOPS_F16, 0x8000},        {1, KOPS_BF16, 0x3f80},   {3.14159, KOPS_BF16, 0x4049},
        {0x1.ffp127, KOPS_BF16, 0x7f80}, {0x1p-133, KOPS_BF16, 1}, {2.5, KOPS_I16, 2},
        {-1e9, KOPS_I16, 0x8000},        {NAN, KOPS_U16, 0},       {65534.5, KOPS_U16, 65534},
    };
    EACH(struct known, k, cases) {
        uint16_t bits;
        store(k->dtype, &bits, k->value);
        g_assert_cmphex(bits, ==, k->bits);
    }
    g_assert_true(wrapped(KOPS_I8, 200) == -56 && wrapped(KOPS_U16, -1) == 65535);
}

TEST("/support/oracle/every-16-bit-value-survives-a-round-trip") {
    for (kops_dtype half = KOPS_F16; half <= KOPS_BF16; half++)
        for (unsigned i = 0; i <= UINT16_MAX; i++) {
            uint16_t bits = (uint16_t)i;
            const real value = load(half, &bits);
            store(half, &bits, value);
            g_assert_true(isnan(value) ? isnan(load(half, &bits)) : bits == i);
        }
}

/* Each fault's name is what the driver should say about it. */
static const char *const faults[] = {"outside [", "outside the outputs", "bits differ"};

static kops_status faulty_call(kops_context *ctx, const kops_tensor *placed, const test_case *c) {
    set(placed, 0, c->data == faults[0] ? 9 : c->data == faults[2] ? kops_get_threads(ctx) : 1);
    if (c->data == faults[1]) ((char *)placed->data)[-1] = 0;
    return KOPS_OK;
}

static void run_faulty_case(const void *fault) {
    const kops_tensor out = array(KOPS_F32, SHAPE(1), DENSE);
    run_case(&(test_case){.operands = &out,
                          .count = 1,
                          .outputs = 1,
                          .call = faulty_call,
                          .expected = &(range){1, 5},
                          .data = fault});
    fflush(NULL);
    _Exit(!g_test_failed());
}

TEST("/support/driver/catches-wrong-values-stray-writes-and-thread-dependence") {
    for (int i = 0; i < COUNT(faults); i++)
        g_assert_nonnull(strstr(in_child(run_faulty_case, faults[i]), faults[i]));
}
