/* Norms of deep columns and of channels-last groups, which the host measures where they lie. */
#include "tests/normalize/layer.h"

static const kops_dtype floating[] = {KOPS_F16, KOPS_BF16, KOPS_F32, KOPS_F64};

/* Sheets take weights only in the compute type. */
static kops_tensor weights_for(kops_dtype dtype, shape s) {
    return random_array(dtype == KOPS_F64 ? KOPS_F64 : KOPS_F32, s, DENSE, ORDINARY);
}

/* Rows of pixels, as the [image, channel, pixel] that a group norm takes. */
static layer image_of(kops_tensor x, layout out, int64_t parts) {
    layer l = layer_of(GROUP_NORM, kops_transpose(x, 1, 2), 0);
    l.out = kops_transpose(array(x.dtype, shape_of(&x), out), 1, 2);
    l.groups = x.shape[2] / parts;
    l.weight = weights_for(x.dtype, SHAPE(x.shape[2]));
    l.bias = weights_for(x.dtype, SHAPE(x.shape[2]));
    return l;
}

/* Gives about a third of the statistics data that need another pass, or a rescue. Each has `parts`
 * adjacent elements of x's last axis. */
static void make_awkward(const kops_tensor *x, int64_t parts) {
    static const real specials[] = {NAN, INFINITY, -INFINITY};
    const int64_t cols = x->shape[x->ndim - 1], rows = size_of(x) / cols;
    const real far = 0.1L / epsilon_of(x->dtype);
    for (int64_t first = 0; first < cols; first += parts) {
        const int64_t way = random_in(0, 17);
        for (int64_t j = 0; j < rows * parts && way < 6; j++) {
            const int64_t row = j / parts, i = row * cols + first + j % parts;
            const real v = get(x, i);
            const real ways[] = {v * (most_of(x->dtype) / 4),
                                 v * tiniest_of(x->dtype) * 16,
                                 v + far,
                                 0.1L,
                                 row ? far : 0, /* which misleads a sample of the rows */
                                 j == rows / 2 ? PICK(specials) : v};
            set(x, i, ways[way]);
        }
    }
}

HOST_TEST("/normalize/sheets/columns-take-weights-of-any-form") {
    EACH(kops_dtype, dtype, floating) for (int form = 0; form < 4; form++, release_all()) {
        const int64_t depth = dtype_bytes(*dtype) == 2 ? random_in(8, 90) : random_in(1025, 1040);
        const int64_t cols = random_in(32, 49);
        const shape forms[] = {RANK_0, SHAPE(cols), SHAPE(depth, 1), SHAPE(depth, cols)};
        const kops_tensor x = random_array(*dtype, SHAPE(depth, cols), PADDED, ORDINARY);
        make_awkward(&x, 1);
        layer l = layer_of(one_in(3) ? RMS_NORM : LAYER_NORM, x, AXIS(0));
        l.weight = weights_for(*dtype, forms[form]);
        if (l.kind == LAYER_NORM) l.bias = weights_for(*dtype, PICK(forms));
        if (one_in(2)) l.epsilon = 0;
        if (one_in(2)) l.out = l.x;
        check_layer(l);
    }
}

HOST_TEST("/normalize/sheets/groups-of-any-size-may-hold-awkward-data") {
    static const int64_t sizes[] = {1, 2, 3, 8, 9, 40};
    EACH(kops_dtype, dtype, floating) EACH(int64_t, parts, sizes) {
        const shape s = SHAPE(random_in(1, 2), random_in(32, 41),
                              *parts * (MAX(32 / *parts, 8) + random_in(1, 5)));
        const kops_tensor x = random_array(*dtype, s, DENSE, ORDINARY);
        make_awkward(&x, *parts);
        layer l = image_of(x, DENSE, *parts);
        if (one_in(2)) l.epsilon = 0;
        if (one_in(2)) l.out = l.x;
        check_layer(l);
        release_all();
    }
}

/* One thread takes the widest sheets that there are, and more threads take narrower ones. */
HOST_TEST("/normalize/sheets/wide-rows-are-streamed-and-shared-without-changing-a-bit") {
    EACH(kops_dtype, dtype, floating) {
        const int64_t parts = one_in(2) ? 4 : 6, groups = 1024 / parts + random_in(0, 1);
        const kops_tensor x = random_array(*dtype, SHAPE(1, 33, groups * parts), DENSE, ORDINARY);
        const kops_tensor some = kops_slice(x, 2, 100 * parts, 20 * parts, 1);
        make_awkward(&some, parts);
        layer l = image_of(x, OFFSET, parts);
        l.small_caches = true;
        check_layer(l);
        release_all();
    }
}

/* The sample that finds the first centres has fewer terms than this ddof. */
HOST_TEST("/normalize/sheets/a-batch-keeps-its-scale-shift-and-ddof") {
    const kops_batch in = BATCH(array_around(KOPS_BF16, SHAPE(150, 33), DENSE, 20, 3),
                                array_around(KOPS_BF16, SHAPE(90, 70), PADDED, -1, 3));
    normalization n = normalization_of(KOPS_BF16, in, AXIS(0));
    n.scale = -3, n.shift = 0.5, n.options.ddof = 40;
    check_normalization(n);
}

/* x is first copied to out, where its columns are rows. */
HOST_TEST("/normalize/sheets/deep-columns-may-be-rows-of-the-output") {
    EACH(kops_dtype, dtype, compute_types) {
        const kops_tensor x = random_array(*dtype, SHAPE(130, 131), DENSE, ORDINARY);
        make_awkward(&x, 1);
        layer l = layer_of(*dtype == KOPS_F32 ? LAYER_NORM : RMS_NORM, x, AXIS(0));
        l.out = array(*dtype, shape_of(&x), TRANSPOSED);
        equip(&l, *dtype, SHAPE(130, 1));
        check_layer(l);
    }
}
