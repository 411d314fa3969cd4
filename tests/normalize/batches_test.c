/* Axes, layouts and tilings; ragged, empty and huge batches; overlap. */
#include "tests/normalize/normalization.h"

static kops_tensor dense(kops_dtype dtype, shape s) {
    return random_array(dtype, s, DENSE, ORDINARY);
}

static void check_alone_and_pooled(normalization n) {
    for (n.options.pool = 0; n.options.pool < 2; n.options.pool++) check_normalization(n);
}

TEST("/normalize/axes/every-set-works-in-every-layout") {
    EACH_LAYOUT(l) {
        for (axis_mask axes = 0; axes <= every_axis(4); axes++) {
            const shape s = SHAPE(3, 17, 2, 35);
            check_normalization((normalization){BATCH(array(KOPS_F32, s, random_output_layout())),
                                                BATCH(random_array(KOPS_F32, s, l, ORDINARY)), axes,
                                                .scale = 1});
            release_all();
        }
    }
}

TEST("/normalize/axes/the-lowest-and-highest-ranks-work") {
    check_alone_and_pooled(
        normalization_of(KOPS_F64, BATCH(scalar(KOPS_F32, 1), scalar(KOPS_F32, 4)), 0));
    const shape s = SHAPE(2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2);
    const kops_batch in = BATCH(random_array(KOPS_F32, s, SHUFFLED, ORDINARY), dense(KOPS_F32, s));
    check_alone_and_pooled(normalization_of(KOPS_F32, in, 0x555));
}

TEST("/normalize/tiles/every-tiling-works") {
    static const kops_dtype dtypes[][2] = {
        {KOPS_F32, KOPS_F32}, {KOPS_F64, KOPS_F64}, {KOPS_F32, KOPS_U8}, {KOPS_F16, KOPS_I64}};
    EACH(grouping, t, tilings) {
        for (int i = 0; i < COUNT(dtypes); i++) {
            normalization n =
                normalization_of(dtypes[i][0], BATCH(dense(dtypes[i][1], t->shape)), t->axes);
            n.small_caches = one_in(2), n.options.pool = one_in(3);
            check_normalization(n);
            release_all();
        }
    }
}

TEST("/normalize/tiles/lengths-around-vectors-and-trees-work") {
    for (int64_t n = 1; n <= 270; n += n < 40 || n % 16 != 1 ? 1 : 14) {
        EACH(kops_dtype, dtype, compute_types) {
            const kops_batch in = BATCH(dense(*dtype, SHAPE(2, n)), dense(*dtype, SHAPE(11, n)),
                                        dense(*dtype, SHAPE(n, random_in(2, 18))));
            check_normalization(normalization_of(*dtype, in, AXIS(0)));
            check_normalization(normalization_of(*dtype, in, AXIS(1)));
            release_all();
        }
    }
}

/* Stores that bypass the cache need aligned addresses, so a row may start on any channel. */
TEST("/normalize/tiles/streamed-outputs-keep-channels-in-step") {
    for (int64_t channels = 1; channels <= 17; channels++) {
        const shape s = SHAPE(12000 / channels, channels);
        normalization n = {BATCH(array(KOPS_F32, s, OFFSET)), BATCH(dense(KOPS_F32, s)), AXIS(0),
                           .scale = 1, .small_caches = true};
        check_normalization(n);
        release_all();
    }
}

TEST("/normalize/batch/u8-images-by-channel") {
    const kops_batch images =
        BATCH(dense(KOPS_U8, SHAPE(37, 53, 3)), dense(KOPS_U8, SHAPE(1, 1, 3)),
              dense(KOPS_U8, SHAPE(224, 211, 3)), dense(KOPS_U8, SHAPE(90, 7, 3)));
    normalization n = normalization_of(KOPS_F32, images, AXIS(0) | AXIS(1));
    check_alone_and_pooled(n);

    n.options.mean = BATCH(VECTOR(KOPS_F32, 123.675, 116.28, 103.53));
    n.options.stddev = BATCH(VECTOR(KOPS_F32, 58.395, 57.12, 57.375));
    check_normalization(n);

    kops_tensor planar[4];
    for (int i = 0; i < COUNT(planar); i++) {
        const int64_t *extent = images.samples[i].shape;
        planar[i] =
            kops_permute(array(KOPS_F16, SHAPE(3, extent[0], extent[1]), DENSE), (int[]){1, 2, 0});
    }
    n.out.samples = planar;
    check_normalization(n);
}

TEST("/normalize/batch/spectrograms-by-band") {
    static const int64_t frames[] = {301, 2, 1203, 0, 31, 640};
    static const layout bands_or_frames_first[] = {DENSE, TRANSPOSED};
    EACH(layout, l, bands_or_frames_first) {
        kops_tensor in[COUNT(frames)];
        for (int i = 0; i < COUNT(frames); i++)
            in[i] = array_around(KOPS_F32, SHAPE(80, frames[i]), *l, -60, 25);
        normalization n = normalization_of(KOPS_F32, batch_of(in, COUNT(in)), AXIS(1));
        n.options.ddof = 1, n.options.epsilon = 1e-5;
        check_alone_and_pooled(n);
        release_all();
    }
}

/* Each channel has its own level, so one that met another's statistics would show. */
TEST("/normalize/batch/a-pool-matches-statistics-across-layouts") {
    kops_tensor in[LAYOUTS - 1];
    EACH_OUTPUT_LAYOUT(l) {
        in[l] = array(KOPS_F32, SHAPE(5, random_in(1, 70), 19), l);
        for (int64_t i = 0, count = size_of(&in[l]); i < count; i++) {
            const int64_t level = i % 19 + 19 * (5 * i / count);
            set(&in[l], i, (real)level + random_real(0, 1));
        }
    }
    normalization n = normalization_of(KOPS_F32, batch_of(in, COUNT(in)), AXIS(1));
    n.options.pool = 1;
    check_normalization(n);
}

/* Views of one array, one after the other. */
static kops_batch pieces_of(kops_tensor x, const int64_t *lengths, int64_t count) {
    kops_tensor *pieces = temporary(count, sizeof *pieces);
    for (int64_t i = 0, first = 0; i < count; first += lengths[i++])
        pieces[i] = kops_slice(x, 0, first, lengths[i], 1);
    return (kops_batch){pieces, count};
}

TEST("/normalize/batch/thousands-of-tiny-samples-work") {
    enum { SAMPLES = 6000, LONGEST = 9 };
    int64_t *lengths = temporary(SAMPLES, sizeof *lengths);
    for (int i = 0; i < SAMPLES; i++) lengths[i] = random_in(0, LONGEST);
    const shape s = SHAPE(SAMPLES * LONGEST, 3);
    EACH(kops_dtype, dtype, compute_types) {
        check_alone_and_pooled(
            (normalization){pieces_of(array(*dtype, s, DENSE), lengths, SAMPLES),
                            pieces_of(array_around(*dtype, s, DENSE, 1000, 1), lengths, SAMPLES),
                            AXIS(0), .scale = 1});
    }
}

LARGE_TEST("/normalize/batch/one-huge-sample-works-on-any-axes") {
    const grouping huge[] = {{SHAPE(2100001), AXIS(0)},   {SHAPE(3, 150001), AXIS(1)},
                             {SHAPE(150001, 3), AXIS(0)}, {SHAPE(4201, 101), AXIS(0)},
                             {SHAPE(301, 1501), AXIS(0)}, {SHAPE(21001, 2, 7), AXIS(0) | AXIS(2)}};
    EACH(grouping, g, huge) {
        const kops_dtype dtype = PICK(compute_types);
        check_normalization(
            normalization_of(dtype, BATCH(array_around(dtype, g->shape, DENSE, 100, 1)), g->axes));
        release_all();
    }
}

/* Each row has its own level, so a band that is lost, repeated or misplaced shows. */
static kops_tensor rising_image(kops_dtype dtype, int64_t rows, layout l) {
    const kops_tensor x = array_around(dtype, SHAPE(2, rows, 60), l, 1000, 1);
    for (int64_t i = 0; i < size_of(&x); i++) set(&x, i, get(&x, i) + (real)(i / 60 % rows) / 64);
    return x;
}

LARGE_TEST("/normalize/batch/large-samples-are-measured-in-bands") {
    for (int variant = 0; variant < 4; variant++, release_all()) {
        const kops_dtype dtype = compute_types[variant % 2];
        const kops_tensor in[] = {rising_image(dtype, 1100, DENSE), rising_image(dtype, 7, DENSE),
                                  rising_image(dtype, 1301, random_output_layout())};
        normalization n = normalization_of(dtype, batch_of(in, COUNT(in)), AXIS(1) | AXIS(2));
        kops_tensor means[COUNT(in)];
        for (int i = 0; i < COUNT(in); i++)
            means[i] = array_around(dtype, SHAPE(in[i].shape[1], 1), DENSE, 1000, 50);
        if (variant % 3 == 0) n.options.mean = batch_of(means, COUNT(means));
        n.options.pool = variant / 2;
        check_normalization(n);
    }
}

/* Small caches make the large samples go one at a time, with the small ones in between. */
TEST("/normalize/batch/large-and-small-samples-mix") {
    static const int64_t rows[] = {5, 70001, 0, 300, 66001, 67001, 0, 17};
    kops_tensor in[COUNT(rows)];
    for (int i = 0; i < COUNT(rows); i++)
        in[i] = array_around(KOPS_F32, SHAPE(rows[i], 2), DENSE, 50 * i, i + 1);
    normalization n = normalization_of(KOPS_F32, batch_of(in, COUNT(in)), AXIS(0));
    check_normalization(n);
    n.small_caches = true;
    check_normalization(n);
    n.options.mean = BATCH(VECTOR(KOPS_F32, 50, 200));
    check_normalization(n);
}

TEST("/normalize/empty/a-batch-may-have-no-samples") {
    const kops_batch none = {NULL, 0};
    SUCCEEDS(kops_normalize(NULL, none, none, KOPS_AXIS(0), 1, 0, NULL));
    const kops_normalize_options options = {.mean = BATCH(VECTOR(KOPS_F32, 1, 2)), .pool = 1};
    SUCCEEDS(kops_normalize(NULL, none, none, KOPS_ALL_AXES, 1, 0, &options));
}

TEST("/normalize/empty/samples-without-elements-need-no-data") {
    const kops_tensor none = kops_matrix(NULL, KOPS_F32, 0, 5), some = dense(KOPS_F32, SHAPE(7, 5));
    check_alone_and_pooled(normalization_of(KOPS_F32, BATCH(none, none), AXIS(0)));
    check_alone_and_pooled(
        normalization_of(KOPS_F32, BATCH(none, some, none, some, none), AXIS(0)));
    check_normalization(normalization_of(KOPS_F32, BATCH(none, some), AXIS(1)));
}

TEST("/normalize/overlap/in-place-works-in-every-tiling") {
    static const kops_dtype dtypes[] = {KOPS_F32, KOPS_F64, KOPS_F16, KOPS_I16};
    EACH(grouping, t, tilings) {
        const kops_dtype dtype = PICK(dtypes);
        const kops_batch x = BATCH(random_array(dtype, t->shape, random_output_layout(), ORDINARY),
                                   dense(dtype, t->shape));
        check_normalization(
            (normalization){x, x, t->axes, .scale = 100, .options.pool = one_in(2)});
        release_all();
    }
}

TEST("/normalize/overlap/an-output-may-cover-its-input-in-another-order") {
    const kops_tensor x = dense(KOPS_F32, SHAPE(131, 131));
    const kops_tensor views[][2] = {{kops_transpose(x, 0, 1), x},
                                    {kops_slice(x, 0, 130, 131, -1), x},
                                    {kops_slice(x, 0, 1, 130, 1), kops_slice(x, 0, 0, 130, 1)},
                                    {x, kops_broadcast(kops_select(x, 0, 0), 2, x.shape)}};
    for (int i = 0; i < COUNT(views); i++)
        check_normalization(
            (normalization){BATCH(views[i][0]), BATCH(views[i][1]), AXIS(1), .scale = 1});
}

TEST("/normalize/overlap/an-output-may-cover-other-samples-inputs") {
    for (int round = 0; round < rounds(100); round++) {
        enum { SAMPLES = 6, SLOT = 100 };
        const kops_tensor heap = dense(KOPS_F32, SHAPE(2 * SAMPLES * SLOT, 3));
        kops_tensor in[SAMPLES], out[SAMPLES];
        const int64_t turn = random_in(0, SAMPLES);
        for (int i = 0; i < SAMPLES; i++) {
            const int64_t rows = random_in(0, SLOT), slot = (5 * i + turn) % SAMPLES;
            out[i] = kops_slice(heap, 0, 2 * slot * SLOT, rows, 1);
            in[i] = kops_slice(heap, 0, random_in(0, heap.shape[0] - SLOT), rows, 1);
            if (one_in(4)) in[i] = out[i];
        }
        check_normalization((normalization){
            {out, SAMPLES}, {in, SAMPLES}, AXIS(0), .scale = 1, .options.pool = one_in(2)});
        release_all();
    }
}

/* The long output starts first and ends last, so sorting by start alone would hide it. */
TEST("/normalize/overlap/outputs-may-interleave") {
    const kops_tensor heap = dense(KOPS_F32, SHAPE(400));
    const kops_tensor evens = kops_slice(heap, 0, 0, 200, 2), odds = kops_slice(heap, 0, 1, 20, 2);
    check_normalization((normalization){
        BATCH(evens, odds), BATCH(dense(KOPS_F32, SHAPE(200)), kops_slice(heap, 0, 300, 20, 1)),
        AXIS(0), .scale = 1});
}

TEST("/normalize/overlap/an-output-may-cover-given-statistics") {
    const kops_batch in = BATCH(dense(KOPS_F32, SHAPE(301, 37)), dense(KOPS_F32, SHAPE(301, 37)));
    const kops_tensor first = array_around(KOPS_F32, SHAPE(301, 37), DENSE, 2, 1);
    normalization n = {BATCH(first, array(KOPS_F32, SHAPE(301, 37), DENSE)), in, AXIS(0),
                       .scale = 1};
    n.options.mean = BATCH(kops_select(first, 0, 0));
    n.options.stddev = BATCH(first);
    check_normalization(n);
    n.options.mean = BATCH(first, first);
    n.options.stddev = BATCH(kops_select(kops_select(first, 0, 0), 0, 0));
    check_normalization(n);
}
