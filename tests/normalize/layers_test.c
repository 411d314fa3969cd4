/* Layer, RMS and group norm and softmax, over shapes, layouts and dtypes. */
#include "tests/normalize/layer.h"

static const kops_dtype floating[] = {KOPS_F16, KOPS_BF16, KOPS_F32, KOPS_F64};

static shape reduced_part(grouping g) {
    return groups_of(g.shape, ~g.axes);
}

static layer equipped(layer_kind kind, kops_dtype dtype, grouping g, layout in) {
    layer l = layer_of(kind, random_array(dtype, g.shape, in, ORDINARY), g.axes);
    equip(&l, dtype, reduced_part(g));
    return l;
}

static void add_residual(layer *l, kops_dtype sum, kops_dtype residual, shape s) {
    l->sum = array(sum, shape_of(&l->x), DENSE);
    l->addend = random_array(residual, s, DENSE, ORDINARY);
}

TEST("/normalize/layers/every-set-of-axes-works-in-every-layout") {
    for (axis_mask axes = 0; axes <= every_axis(3); axes++) {
        EACH_LAYOUT(in) {
            const grouping g = {SHAPE(3, 18, 9), axes};
            layer l = equipped((layer_kind)random_in(0, MASKED_SOFTMAX), PICK(floating), g, in);
            l.out = array(l.x.dtype, g.shape, random_output_layout());
            check_layer(l);
            release_all();
        }
    }
}

TEST("/normalize/layers/lengths-around-vectors-and-batches-work") {
    static const int64_t lengths[] = {1, 2, 3, 10, 16, 23, 24, 50, 64, 65, 128, 129, 257, 1031};
    EACH_KIND(kind) {
        EACH(int64_t, n, lengths) {
            const int64_t rows = one_in(4) ? random_in(1, 7) : random_in(8, *n > 100 ? 18 : 40);
            check_layer(
                equipped(kind, PICK(floating), (grouping){SHAPE(rows, *n), AXIS(1)}, DENSE));
            check_layer(
                equipped(kind, PICK(floating), (grouping){SHAPE(*n, rows), AXIS(0)}, DENSE));
            release_all();
        }
    }
}

TEST("/normalize/layers/every-tiling-works") {
    EACH(grouping, g, tilings) {
        layer l = equipped((layer_kind)random_in(0, MASKED_SOFTMAX), PICK(floating), *g, DENSE);
        l.small_caches = one_in(2);
        check_layer(l);
        release_all();
    }
}

HOST_TEST("/normalize/layers/x-and-out-may-run-along-different-axes") {
    for (axis_mask axes = 1; axes < every_axis(3); axes++) {
        const grouping g = {SHAPE(41, 19, 37), axes};
        layer l = equipped((layer_kind)random_in(0, LOG_SOFTMAX), PICK(floating), g, TRANSPOSED);
        l.math = axes % 3 ? KOPS_MATH_DEFAULT : KOPS_MATH_REPRODUCIBLE;
        check_layer(l);
        release_all();
    }
}

/* The windows have a stride of 1 along both axes, and out's rows crowd a cache's sets. */
LARGE_HOST_TEST("/normalize/layers/sliding-windows-may-be-normalized") {
    for (layer_kind kind = RMS_NORM; kind <= SOFTMAX; kind++, release_all()) {
        const kops_tensor line = random_array(KOPS_F32, SHAPE(17 + 8192), DENSE, ORDINARY);
        const kops_tensor x =
            kops_strided(line.data, KOPS_F32, 2, (int64_t[]){17, 8192}, (int64_t[]){1, 1});
        check_layer(layer_of(kind, x, AXIS(0)));
    }
}

TEST("/normalize/layers/streamed-rows-work-at-any-alignment") {
    EACH_KIND(kind) {
        layer l = equipped(kind, floating[kind % 4], (grouping){SHAPE(17, 1101), AXIS(1)}, OFFSET);
        l.small_caches = true;
        check_layer(l);
        release_all();
    }
}

/* The second grouping has two long axes that do not merge, so its statistics come first. */
HOST_TEST("/normalize/layers/work-backwards-where-loads-would-chase-stores") {
    const grouping groupings[] = {{SHAPE(17, 1101), AXIS(1)},
                                  {SHAPE(2, 3, 601), AXIS(0) | AXIS(2)}};
    EACH_KIND(kind) EACH(grouping, g, groupings) {
        layer l = equipped(kind, PICK(floating), *g, DENSE);
        l.small_caches = one_in(2);
        make_chase(&l.x, &l.out);
        check_layer(l);
        release_all();
    }
}

LARGE_TEST("/normalize/layers/one-huge-row-works") {
    EACH_KIND(kind) {
        check_layer(equipped(kind, kind % 2 ? KOPS_BF16 : KOPS_F32,
                             (grouping){SHAPE(140001), AXIS(0)}, DENSE));
        release_all();
    }
}

TEST("/normalize/layers/no-elements-need-no-data") {
    EACH_KIND(kind) {
        check_layer(equipped(kind, KOPS_F32, (grouping){SHAPE(0, 3), AXIS(1)}, DENSE));
        check_layer(equipped(kind, KOPS_F32, (grouping){SHAPE(3, 0), AXIS(1)}, DENSE));
    }
    check_layer(layer_of(GROUP_NORM, array(KOPS_F32, SHAPE(2, 0, 3), DENSE), 0));
}

TEST("/normalize/layers/random-calls-agree-with-the-oracle") {
    for (int round = 0; round < rounds(600) && !g_test_failed(); round++) {
        const shape s = random_shape(4, 3000);
        const layer_kind kind = (layer_kind)random_in(0, MASKED_SOFTMAX);
        const kops_dtype in = one_in(3) ? random_dtype() : PICK(floating);
        layer l = layer_of(kind, random_array(in, s, random_layout(), one_in(2) ? SMALL : ORDINARY),
                           random_axes(s.ndim));
        const kops_dtype out = one_in(2) ? in : random_dtype();
        l.out = array(out == KOPS_BOOL ? KOPS_F32 : out, s, random_output_layout());
        if (!one_in(4)) equip(&l, PICK(floating), random_part_of(s));
        if (one_in(3)) l.weight.dtype = 0;
        if (l.bias.dtype && one_in(2))
            l.bias = random_array(random_dtype(), random_part_of(s), random_layout(), SMALL);
        if (!is_softmax(kind) && one_in(3) && in != KOPS_I64 && in != KOPS_I32)
            add_residual(&l, one_in(2) ? in : PICK(floating), PICK(floating), random_part_of(s));
        if (one_in(5)) l.math = KOPS_MATH_REPRODUCIBLE;
        check_layer(l);
        release_all();
    }
}

/* ---- Residuals and masks --------------------------------------------------------------------- */

static const grouping ways[] = {{{2, {19, 264}}, AXIS(1)},
                                {{2, {41, 5}}, AXIS(1)},
                                {{2, {33, 19}}, AXIS(0)},
                                {{3, {5, 3, 40}}, AXIS(0) | AXIS(2)}};

TEST("/normalize/residual/is-added-and-stored-in-every-dtype") {
    EACH(grouping, g, ways) {
        EACH(kops_dtype, dtype, floating) {
            layer l = equipped(one_in(2) ? LAYER_NORM : RMS_NORM, *dtype, *g, DENSE);
            add_residual(&l, *dtype, *dtype, g->shape);
            check_layer(l);
            add_residual(&l, PICK(floating), PICK(floating), random_part_of(g->shape));
            check_layer(l);
            release_all();
        }
    }
}

TEST("/normalize/residual/the-sum-need-not-be-kept") {
    static const kops_dtype residuals[] = {KOPS_F32, KOPS_BF16, KOPS_F64, KOPS_BOOL};
    EACH(grouping, g, ways) EACH(kops_dtype, residual, residuals) {
        layer l = equipped(one_in(2) ? LAYER_NORM : RMS_NORM, PICK(floating), *g, DENSE);
        l.addend = random_array(*residual, one_in(2) ? g->shape : random_part_of(g->shape), DENSE,
                                ORDINARY);
        if (one_in(2)) l.out = l.x;
        if (one_in(5)) l.math = KOPS_MATH_REPRODUCIBLE;
        check_layer(l);
        release_all();
    }
}

/* In bf16, 256 + 1 rounds to 256, so the stored sum is constant. */
TEST("/normalize/residual/the-norm-sees-the-sum-as-it-is-stored") {
    layer l = layer_of(LAYER_NORM, VECTOR(KOPS_BF16, 256, 256), AXIS(0));
    l.sum = array(KOPS_BF16, SHAPE(2), DENSE), l.addend = VECTOR(KOPS_BF16, 0, 1);
    const range zero = stored_within(KOPS_BF16, 0, 0);
    run_layer(&l, (range[]){zero, zero, exactly(256), exactly(256)});
}

TEST("/normalize/residual/either-output-may-replace-either-input") {
    EACH(grouping, g, ways) {
        for (int swap = 0; swap < 2; swap++) {
            const kops_dtype dtype = PICK(floating);
            layer l = equipped(swap ? LAYER_NORM : RMS_NORM, dtype, *g, DENSE);
            add_residual(&l, dtype, dtype, g->shape);
            l.out = swap ? l.addend : l.x, l.sum = swap ? l.x : l.addend;
            check_layer(l);
            release_all();
        }
    }
}

TEST("/normalize/mask/a-fully-masked-row-gives-zeros") {
    EACH(grouping, g, ways) {
        for (int way = 0; way < 4; way++) {
            const bool boolean = way & 1;
            layer l = layer_of(MASKED_SOFTMAX,
                               random_array(PICK(floating), g->shape, DENSE, ORDINARY), g->axes);
            const shape rows = groups_of(g->shape, g->axes);
            l.scale = -0.125, l.addend = array(boolean ? KOPS_BOOL : l.x.dtype, g->shape, DENSE);
            l.math = way & 2 ? KOPS_MATH_REPRODUCIBLE : KOPS_MATH_DEFAULT;
            for (int64_t i = 0; i < size_of(&l.x); i++) {
                const bool keep = broadcast_index(&rows, &g->shape, i) % 2 && !one_in(3);
                set(&l.addend, i, boolean ? keep : keep ? random_real(-2, 2) : -INFINITY);
                if (boolean && !keep && one_in(4)) set(&l.x, i, NAN);
            }
            check_layer(l);
            set(&l.x, 0, NAN); /* which only a bool mask hides */
            check_layer(l);
            release_all();
        }
    }
}

TEST("/normalize/mask/may-be-left-out") {
    layer l = layer_of(MASKED_SOFTMAX, VECTOR(KOPS_F32, 0, -INFINITY, 2), AXIS(0));
    l.scale = 0.5 * log(3);
    const real error = 16 * epsilon_of(KOPS_F32);
    run_layer(&l, (range[]){stored_within(KOPS_F32, 0.25, error), exactly(0),
                            stored_within(KOPS_F32, 0.75, error)});
}

/* ---- Group norm ------------------------------------------------------------------------------ */

static kops_tensor channels_last(kops_dtype dtype, shape s) {
    shape stored = s;
    int order[KOPS_MAX_DIMS] = {0, s.ndim - 1};
    for (int axis = 2; axis < s.ndim; axis++)
        stored.extent[axis - 1] = s.extent[axis], order[axis] = axis - 1;
    stored.extent[s.ndim - 1] = s.extent[1];
    return kops_permute(array(dtype, stored, DENSE), order);
}

static const struct {
    shape shape;
    int64_t groups;
} images[] = {{{2, {19, 12}}, 3},      {{3, {2, 6, 35}}, 1},
              {{4, {3, 6, 5, 7}}, 6},  {{4, {2, 64, 7, 9}}, 16},
              {{4, {3, 20, 2, 3}}, 2}, {{3, {1, 3, 1101}}, 1},
              {{3, {2, 30, 101}}, 3},  {{12, {2, 4, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}}, 2}};

/* Each channel has a level of its own, so that a group's variance lies between them. */
static layer image(int i, kops_dtype dtype, bool last) {
    const shape s = images[i].shape;
    layer l = layer_of(GROUP_NORM, last ? channels_last(dtype, s) : array(dtype, s, DENSE), 0);
    if (last) l.out = channels_last(dtype, s);
    const int64_t pixels = elements_in(s) / s.extent[0] / s.extent[1];
    for (int64_t j = 0; j < elements_in(s); j++)
        set(&l.x, j, (real)(j / pixels * 7 % 11) + random_real(-1, 1));
    l.groups = images[i].groups;
    equip(&l, one_in(2) ? dtype : PICK(floating), SHAPE(s.extent[1]));
    return l;
}

TEST("/normalize/groups/channels-may-come-first-or-last") {
    for (int i = 0; i < 2 * COUNT(images); i++) {
        layer l = image(i / 2, i % 4 < 2 ? KOPS_F32 : PICK(floating), i % 2);
        l.small_caches = one_in(2);
        check_layer(l);
        *(one_in(2) ? &l.weight : &l.bias) = one_in(2) ? (kops_tensor){0} : scalar(KOPS_I8, 3);
        check_layer(l);
        release_all();
    }
}

TEST("/normalize/groups/any-layout-works") {
    EACH_LAYOUT(in) {
        const int i = (int)random_in(0, COUNT(images) - 2);
        layer l = image(i, PICK(floating), false);
        l.x = random_array(l.x.dtype, images[i].shape, in, ORDINARY);
        l.weight = random_array(KOPS_F32, shape_of(&l.weight), in, ORDINARY);
        check_layer(l);
        release_all();
    }
}

TEST("/normalize/groups/data-may-be-huge-tiny-or-constant") {
    for (int i = 0; i < 2 * (COUNT(images) - 1); i++) {
        const kops_dtype dtype = PICK(compute_types);
        const real sizes[] = {most_of(dtype) / 16, tiniest_of(dtype) * 64, 0};
        layer l = image(i / 2, dtype, i % 2);
        l.epsilon = 0;
        for (int64_t j = 0; j < size_of(&l.x); j++)
            set(&l.x, j, get(&l.x, j) * sizes[i % 3] + (i % 3 == 2) * 0.1L);
        check_layer(l);
        release_all();
    }
}

/* ---- Overlap --------------------------------------------------------------------------------- */

TEST("/normalize/layers/in-place-works") {
    EACH_KIND(kind) {
        EACH(grouping, g, ways) {
            layer l = equipped(kind, PICK(floating), *g, DENSE);
            set(&l.x, 7, most_of(l.x.dtype)); /* whose row is read again */
            l.out = l.x;
            check_layer(l);
            release_all();
        }
    }
}

TEST("/normalize/layers/out-may-cover-any-input") {
    EACH_KIND(kind) {
        const kops_tensor all = random_array(KOPS_F32, SHAPE(41, 50), DENSE, ORDINARY);
        layer l = layer_of(kind, kops_slice(all, 0, 0, 40, 1), AXIS(1));
        l.out = kops_slice(all, 0, 1, 40, 1);
        *(is_softmax(kind) ? &l.addend : &l.weight) = kops_select(all, 0, 1);
        if (kind == LAYER_NORM) l.bias = kops_select(all, 0, 2);
        check_layer(l);
        release_all();
    }
    layer l = image(1, KOPS_F32, false);
    l.out = kops_slice(l.x, 0, 1, 2, -1), l.weight = kops_select(kops_select(l.x, 2, 0), 0, 1);
    check_layer(l);
}
