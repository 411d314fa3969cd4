/* Reproducible mode, against one table of bits for every code path, processor and GPU. */
#include "tests/normalize/layer.h"

#include <inttypes.h>

enum { BY_SAMPLE = GROUP_NORM + 1, POOLED, ABOUT_A_GIVEN_MEAN, CALLS };

static const kops_dtype dtypes[] = {KOPS_BF16, KOPS_F32, KOPS_F64};
static const shape shapes[] = {{3, {9, 2, 3}}, {3, {3, 4, 131}}};

/* For each call and dtype, a hash of the results for all the shapes. They were checked against the
 * oracle, as they are here again. A change of method has to change this table. */
static const uint32_t hashes[CALLS][COUNT(dtypes)] = {
    {0xd163a550, 0xf8fd1347, 0x67f776a5}, {0xb0e083e6, 0x43043f61, 0xd7b5a713},
    {0xde308def, 0xdaa19bce, 0xb1207801}, {0x3efcb75d, 0x276c913c, 0x61068d90},
    {0xf138f9dc, 0xf3bb06ab, 0x0537de23}, {0xd98fc4f7, 0x0a92078a, 0xd68989ec},
    {0x182b7caf, 0x462504c7, 0x00da71b4}, {0xa6915ce9, 0xa1b4d2f0, 0xd2fd3a8d},
    {0xc4ff9b41, 0xc6c94b15, 0x8469673b},
};

/* Values that do not depend on the seed, and are all exact in f64. */
static kops_tensor fixed_array(kops_dtype dtype, shape s, layout l, uint64_t state) {
    const kops_tensor x = array(dtype, s, l);
    for (int64_t i = 0; i < size_of(&x); i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        set(&x, i, ldexpl((real)(state >> 12), -49) - 3);
    }
    return x;
}

static kops_context *reproducible_context(void) {
    kops_context *ctx = NULL;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_math(ctx, KOPS_MATH_REPRODUCIBLE));
    return ctx;
}

/* Adds the results to a hash, and gives them as the only ones that are allowed. */
static range *take_bits(kops_batch out, uint32_t *hash) {
    range *all = temporary(elements_of(out), sizeof *all), *next = all;
    for (const kops_tensor *x = out.samples; x < out.samples + out.count; x++)
        for (int64_t i = 0; i < size_of(x); i++) {
            *next++ = exactly(get(x, i));
            for (int64_t byte = 0; byte < dtype_bytes(x->dtype); byte++)
                *hash = (*hash ^ ((const uint8_t *)element(x, i))[byte]) * 16777619u;
        }
    return all;
}

static layer fixed_layer(layer_kind kind, kops_dtype dtype, shape s, layout in) {
    layer l = layer_of(kind, fixed_array(dtype, s, in, 1), AXIS(1) | AXIS(2));
    const shape weights = SHAPE(s.extent[kind == GROUP_NORM ? 1 : 2]);
    l.math = KOPS_MATH_REPRODUCIBLE, l.groups = 2, l.scale = 0.3;
    if (kind == MASKED_SOFTMAX) l.addend = fixed_array(dtype, weights, in, 2);
    if (!is_softmax(kind)) l.weight = fixed_array(dtype, weights, in, 3);
    if (kind == LAYER_NORM || kind == GROUP_NORM) l.bias = fixed_array(dtype, weights, in, 4);
    return l;
}

static void check_layer_bits(kops_context *host, layer_kind kind, kops_dtype dtype, shape s,
                             uint32_t *hash) {
    layer l = fixed_layer(kind, dtype, s, DENSE);
    check_layer(l);
    SUCCEEDS(call_layer(host, &l));
    const range *bits = take_bits(BATCH(l.out), hash);
    for (layout in = DENSE; in <= TRANSPOSED; in += TRANSPOSED) {
        l = fixed_layer(kind, dtype, s, in);
        run_layer(&l, bits);
    }
    l = fixed_layer(kind, dtype, s, SHUFFLED); /* and a row alone */
    l.x = kops_slice(l.x, 0, 1, 1, 1), l.out = array(dtype, shape_of(&l.x), SHUFFLED);
    run_layer(&l, bits + size_of(&l.x));
}

static normalization fixed_batch(int call, kops_dtype dtype, shape s, layout in) {
    shape other = s;
    other.extent[0] += 2;
    normalization n =
        normalization_of(dtype,
                         BATCH(fixed_array(dtype, s, in, 5), fixed_array(dtype, other, in, 6),
                               fixed_array(dtype, s, in, 7)),
                         AXIS(0) | AXIS(2));
    n.math = KOPS_MATH_REPRODUCIBLE, n.scale = 3, n.shift = 0.1;
    n.options = (kops_normalize_options){.epsilon = 1e-3, .ddof = 1, .pool = call == POOLED};
    if (call == ABOUT_A_GIVEN_MEAN)
        n.options.mean = BATCH(fixed_array(dtype, SHAPE(s.extent[2]), in, 8));
    return n;
}

static void check_batch_bits(kops_context *host, int call, kops_dtype dtype, shape s,
                             uint32_t *hash) {
    normalization n = fixed_batch(call, dtype, s, DENSE);
    check_normalization(n);
    SUCCEEDS(
        kops_normalize(host, n.out, n.in, KOPS_NO_AXES | n.axes, n.scale, n.shift, &n.options));
    const range *bits = take_bits(n.out, hash);
    run_normalization(&n, bits);
    n = fixed_batch(call, dtype, s, SHUFFLED);
    if (call != POOLED) n.in.count = n.out.count = 1; /* a sample alone */
    run_normalization(&n, bits);
}

TEST("/normalize/reproducible/bits-are-the-same-everywhere") {
    kops_context *host = reproducible_context();
    for (int call = 0; call < CALLS; call++)
        for (int d = 0; d < COUNT(dtypes); d++) {
            uint32_t hash = 2166136261u;
            EACH(shape, s, shapes) {
                if (call <= GROUP_NORM)
                    check_layer_bits(host, (layer_kind)call, dtypes[d], *s, &hash);
                else
                    check_batch_bits(host, call, dtypes[d], *s, &hash);
                release_all();
            }
            if (hash != hashes[call][d])
                fail("call %d in %s has the hash 0x%08" PRIx32, call, dtype_name(dtypes[d]), hash);
        }
    kops_context_destroy(host);
}
