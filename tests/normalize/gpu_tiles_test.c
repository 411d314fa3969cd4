/* Shapes and data for the ways in which a GPU cuts a batch into tiles, and reads them. */
#include "tests/normalize/normalization.h"

static const kops_dtype packed_types[] = {KOPS_U8, KOPS_F32};

/* A dense array that starts `lead` elements after an aligned address. */
static kops_tensor starting_at(kops_dtype dtype, shape s, int64_t lead) {
    const int64_t count = elements_in(s);
    kops_tensor line = random_array(dtype, SHAPE(count + 8), OFFSET, ORDINARY);
    line = kops_slice(line, 0, 3 + lead, count, 1);
    return kops_reshape(line, s.ndim, s.extent);
}

/* The last axis gets a level of its own for each index, so that a mix-up of channels shows. */
static void tell_channels_apart(const kops_tensor *x) {
    const int64_t channels = x->shape[x->ndim - 1];
    for (int64_t i = 0, count = size_of(x); i < count; i++)
        set(x, i, (real)(i % channels * 37 % 200) + random_real(0, 50));
}

/* One sample for each alignment of the input, against one alignment of the output. */
static normalization at_every_alignment(kops_dtype dtype, grouping g, int64_t out_lead) {
    kops_tensor in[4], out[4];
    for (int i = 0; i < COUNT(in); i++) {
        in[i] = starting_at(dtype, g.shape, i), out[i] = starting_at(KOPS_F32, g.shape, out_lead);
        tell_channels_apart(&in[i]);
    }
    return (normalization){batch_of(out, COUNT(out)), batch_of(in, COUNT(in)), g.axes, .scale = 1};
}

GPU_TEST("/normalize/gpu/rows-may-start-and-end-anywhere-in-a-pack") {
    static const grouping rows[] = {{{2, {9, 2}}, AXIS(1)},     {{2, {141, 5}}, AXIS(1)},
                                    {{2, {41, 50}}, AXIS(1)},   {{2, {5, 1027}}, AXIS(1)},
                                    {{3, {3, 2, 64}}, AXIS(2)}, {{2, {2, 8195}}, AXIS(1)}};
    EACH(kops_dtype, dtype, packed_types) {
        EACH(grouping, g, rows) {
            normalization n = at_every_alignment(*dtype, *g, random_in(0, 3));
            n.options.pool = one_in(3);
            check_normalization(n);
            release_all();
        }
    }
}

GPU_TEST("/normalize/gpu/channels-keep-in-step-with-packs") {
    static const grouping pixels[] = {
        {{2, {2, 2}}, AXIS(0)},    {{2, {3001, 3}}, AXIS(0)}, {{2, {301, 4}}, AXIS(0)},
        {{2, {90, 6}}, AXIS(0)},   {{2, {71, 31}}, AXIS(0)},  {{2, {21, 80}}, AXIS(0)},
        {{2, {67, 128}}, AXIS(0)}, {{2, {9, 129}}, AXIS(0)},  {{3, {3, 201, 3}}, AXIS(1)}};
    EACH(kops_dtype, dtype, packed_types) {
        EACH(grouping, g, pixels) {
            normalization n = at_every_alignment(*dtype, *g, random_in(0, 3));
            check_normalization(n);
            const shape channels = SHAPE(g->shape.extent[g->shape.ndim - 1]);
            n.options.mean = BATCH(array_around(KOPS_F32, channels, DENSE, 120, 100));
            n.options.stddev = BATCH(array_around(KOPS_F32, channels, DENSE, 60, 30));
            check_normalization(n);
            release_all();
        }
    }
}

/* Kept axes with gaps between them do not merge, so a run is found through several. */
GPU_TEST("/normalize/gpu/runs-may-lie-apart") {
    EACH(kops_dtype, dtype, packed_types) {
        const kops_tensor x = random_array(*dtype, SHAPE(3, 7, 5, 37), DENSE, ORDINARY);
        check_normalization(normalization_of(
            KOPS_F32, BATCH(kops_slice(kops_slice(x, 1, 0, 3, 2), 2, 1, 3, 1)), AXIS(3)));
    }
}

GPU_TEST("/normalize/gpu/a-blank-channel-or-row-leaves-the-others-alone") {
    static const grouping forms[] = {{{2, {301, 4}}, AXIS(0)}, {{2, {4, 301}}, AXIS(1)}};
    EACH(kops_dtype, dtype, packed_types) {
        EACH(grouping, g, forms) {
            const kops_tensor x = random_array(*dtype, g->shape, DENSE, ORDINARY);
            const shape groups = groups_of(g->shape, g->axes);
            for (int64_t i = 0, count = size_of(&x); i < count; i++) {
                const int64_t group = broadcast_index(&groups, &g->shape, i);
                if (group % 2) set(&x, i, group == 1 ? 0 : 255);
            }
            normalization n = normalization_of(KOPS_F32, BATCH(x), g->axes);
            n.scale = 3, n.shift = 7;
            check_normalization(n);
            n.options.mean = BATCH(scalar(KOPS_F32, 1e30));
            check_normalization(n);
        }
    }
}

/* A tile's first pivot comes from evenly spaced elements. Here they all mislead. */
GPU_TEST("/normalize/gpu/a-bad-first-pivot-is-moved") {
    static const layout packed_or_not[] = {DENSE, GAPPED};
    EACH(kops_dtype, dtype, compute_types) {
        EACH(layout, l, packed_or_not) {
            const kops_tensor x = array_around(*dtype, SHAPE(3, 2048), *l, 0, 1e-3);
            for (int64_t i = 2048; i < 2 * 2048; i += 256) set(&x, i, random_real(1, 1.001));
            check_normalization(normalization_of(*dtype, BATCH(x), AXIS(1)));
        }
    }
}

/* Each stretch fills whole chunks, which settle on scales and pivots of their own. */
GPU_TEST("/normalize/gpu/chunks-of-unlike-sizes-merge") {
    enum { STRETCH = 9000 };
    EACH(kops_dtype, dtype, compute_types) {
        const real most = most_of(*dtype), tiny = tiniest_of(*dtype) * 100;
        const real sizes[][2] = {{0, tiny},    {tiny, 1},     {1, most},
                                 {most, tiny}, {most, -most}, {sqrtl(tiny) * 1e6, 0}};
        for (int pair = 0; pair < COUNT(sizes); pair++) {
            const kops_tensor x = array(*dtype, SHAPE(2 * STRETCH), one_in(2) ? DENSE : GAPPED);
            const double least = one_in(2) ? 1 : 0.5;
            for (int64_t i = 0; i < 2 * (int64_t)STRETCH; i++)
                set(&x, i, sizes[pair][i / STRETCH] * random_real(least, 1));
            normalization n = normalization_of(*dtype, BATCH(x), AXIS(0));
            check_normalization(n);
            n.options.mean = BATCH(scalar(*dtype, 0));
            check_normalization(n);
            release_all();
        }
    }
}

/* Each sample has its own level, so one that was left out, or counted twice, would show. */
static normalization ragged(kops_dtype dtype, int count, int64_t columns, int64_t deepest) {
    kops_tensor *in = temporary(count, sizeof *in);
    for (int i = 0; i < count; i++) {
        const int64_t rows = random_in(0, one_in(5) ? deepest : 12);
        in[i] = array_around(dtype, SHAPE(rows, columns), one_in(2) ? DENSE : random_layout(),
                             (real)(i * 7 % 10), 1);
    }
    return normalization_of(dtype, (kops_batch){in, count}, AXIS(0));
}

GPU_TEST("/normalize/gpu/shallow-samples-of-a-pool-share-partials") {
    static const int64_t widths[] = {1, 5, 131};
    EACH(kops_dtype, dtype, compute_types) {
        EACH(int64_t, columns, widths) {
            normalization n = ragged(*dtype, 40, *columns, 70);
            n.options.pool = 1;
            check_normalization(n);
            kops_tensor means[40];
            for (int i = 0; i < COUNT(means); i++)
                means[i] = i % 3 ? array_around(*dtype, SHAPE(*columns), DENSE, i, 1)
                                 : array_around(*dtype, shape_of(&n.in.samples[i]), DENSE, i, 1);
            n.options.mean = batch_of(means, COUNT(means));
            check_normalization(n);
            release_all();
        }
    }
}

/* Around the most that travel with a launch, and the most that a block searches in one round. */
GPU_TEST("/normalize/gpu/tables-of-any-length-work") {
    static const int counts[] = {7, 8, 9, 10, 33, 65, 128, 129, 150};
    EACH(int, count, counts) {
        check_normalization(ragged(KOPS_F32, *count, 3, *count < 100 ? 6000 : 100));
        release_all();
    }
}
