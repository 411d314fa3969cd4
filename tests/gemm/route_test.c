/* Every way through the loops over blocks and tiles. run_case also compares the bits of thread
 * counts. */
#include "tests/gemm/product.h"

typedef struct kind {
    dtypes dtypes;
    kops_dtype packed_as;
} kind;

static const kind kinds[] = {
    {{KOPS_F32, KOPS_F32, KOPS_F32}, 0},         {{KOPS_F32, KOPS_F32, KOPS_F32}, KOPS_F32},
    {{KOPS_F32, KOPS_F32, KOPS_F32}, KOPS_BF16}, {{KOPS_BF16, KOPS_BF16, KOPS_BF16}, 0},
    {{KOPS_F64, KOPS_F64, KOPS_F64}, 0},         {{KOPS_I32, KOPS_I8, KOPS_I8}, 0},
    {{KOPS_I32, KOPS_U8, KOPS_I8}, 0},           {{KOPS_I32, KOPS_U8, KOPS_I8}, KOPS_I8},
    {{KOPS_I64, KOPS_I32, KOPS_I64}, 0},         {{KOPS_F16, KOPS_F16, KOPS_F16}, 0},
    {{KOPS_F32, KOPS_F32, KOPS_F32}, KOPS_F16},  {{KOPS_F32, KOPS_F32, KOPS_I8}, 0},
    {{KOPS_F32, KOPS_F32, KOPS_I8}, KOPS_I8}};

HOST_TEST("/gemm/route/every-shape-of-tile-is-right") {
    EACH(kind, k, kinds)
    for (int64_t tile_cols = 8; tile_cols <= 64; tile_cols *= 2)
        check_every_tile((product){.packed_as = k->packed_as}, k->dtypes, tile_cols);
}

HOST_TEST("/gemm/route/shape-and-strides-choose-the-feed") {
    static const struct feed {
        const char *words;
        sizes sizes;
        layout of_b;
        kops_dtype packed_as;
    } feeds[] = {{"packing b", {100, 130, 40}, DENSE, 0},
                 {"packing b", {100, 130, 40}, TRANSPOSED, 0},
                 {"on packed b", {100, 130, 40}, DENSE, KOPS_F32},
                 {"on packed b", {10, 130, 40}, DENSE, KOPS_BF16},
                 {"widening packed b", {200, 130, 40}, DENSE, KOPS_BF16},
                 {"on rows of b", {3, 333, 70}, DENSE, 0},
                 {"on columns of b", {1, 33, 1100}, TRANSPOSED, 0}};
    EACH(struct feed, feed, feeds) {
        product p = product_of(kinds[0].dtypes, feed->sizes, DENSE, DENSE, feed->of_b);
        p.packed_as = feed->packed_as;
        p.configure = shrink_caches;
        keep_from_small_kernels(&p);
        check_product(&p);
        check_route(&p, feed->words);
        release_all();
    }
}

TEST("/gemm/route/an-a-stored-by-columns-is-right-at-any-pitch") {
    static const int64_t rows[] = {7, 16, 64, 128, 300};
    EACH(int64_t, m, rows) {
        product p = product_of(kinds[0].dtypes, (sizes){*m, one_in(2) ? 40 : 140, 300}, DENSE,
                               TRANSPOSED, DENSE);
        keep_from_small_kernels(&p);
        check_and_release(p);
    }
}

/* A row that ends at a guard page may be b's last, its first, or one before a gap. */
HOST_TEST("/gemm/route/ragged-rows-of-b-are-read-only-where-there-is-memory") {
    static const kops_dtype all[] = {KOPS_F32, KOPS_F64, KOPS_BF16};
    static const sizes shapes[] = {{1, 67, 200}, {9, 131, 150}, {20, 33, 70}, {30, 301, 19}};
    EACH(kops_dtype, dtype, all) EACH(sizes, s, shapes) for (int form = 0; form < 4; form++) {
        product p =
            dense_product((dtypes){kinds[*dtype == KOPS_F64 ? 4 : 0].dtypes.c, *dtype, *dtype}, *s);
        kops_tensor *b = &p.x[B];
        if (form == 1) *b = kops_slice(*b, 0, s->k - 1, s->k, -1);
        if (form == 2)
            *b = kops_slice(random_array(*dtype, SHAPE(s->k, 4096), DENSE, ORDINARY), 1,
                            4096 - s->n, s->n, 1);
        if (form == 3)
            *b = kops_select(*b, 0, s->k - 1), *b = kops_broadcast(*b, 2, SHAPE(s->k, s->n).extent);
        if (one_in(2)) p.beta = 0.5, randomize(&p.x[C], ORDINARY);
        p.configure = one_in(2) ? shrink_caches : NULL;
        keep_from_small_kernels(&p);
        check_and_release(p);
    }
}

HOST_TEST("/gemm/route/dot-products-apply-alpha-and-beta-block-by-block") {
    for (int64_t m = 1; m <= 9; m++) {
        const dtypes d = kinds[m % 2 ? 0 : 4].dtypes;
        product p = product_of(d, (sizes){m, 60 + m, 3000}, DENSE, DENSE, TRANSPOSED);
        p.configure = shrink_caches;
        p.alpha = -1.5;
        if (m % 3) p.beta = 0.5, randomize(&p.x[C], ORDINARY);
        if (m < 3) check_route(&p, "on columns of b");
        check_and_release(p);
    }
}

/* Such tiles take a column from each quarter of a strip, and any that are left over come last. */
HOST_TEST("/gemm/route/a-few-rows-meet-many-long-columns") {
    EACH(kind, k, kinds) for (int deep = 0; deep < 2 && !k->packed_as; deep++) {
        const sizes s = {random_in(1, 4), deep ? random_in(33, 40) : random_in(128, 140),
                         deep ? 9001 : 523};
        product p = product_of(k->dtypes, s, PADDED, DENSE, TRANSPOSED);
        if (one_in(2)) add_random_terms(&p);
        keep_from_small_kernels(&p);
        check_and_release(p);
    }
}

TEST("/gemm/route/blocks-join-up") {
    /* For the shrunk caches: many bands, a few strips, one row, one column, and a deep k. */
    static const sizes all[] = {{101, 70, 45}, {50, 67, 403}, {9, 203, 131}, {14, 530, 140},
                                {1, 530, 75},  {130, 1, 300}, {3, 19, 4201}};
    static const layout layouts[] = {DENSE, DENSE, TRANSPOSED, TRANSPOSED, PADDED, SHUFFLED};
    EACH(kind, k, kinds) EACH(sizes, s, all) for (int round = 0; round < rounds(5); round++) {
        product p = product_of(k->dtypes, *s, round ? PICK(layouts) : DENSE,
                               round ? PICK(layouts) : DENSE, PICK(layouts));
        p.packed_as = k->packed_as;
        p.configure = shrink_caches;
        if (round) add_random_terms(&p);
        check_and_release(p);
    }
}

LARGE_TEST("/gemm/route/threads-share-large-products-without-changing-a-bit") {
    static const sizes all[] = {{131, 150, 140}, {2, 700, 300}, {7, 9, 13000}, {40, 1500, 5}};
    EACH(kind, k, kinds) EACH(sizes, s, all) {
        product p = product_of(k->dtypes, *s, DENSE, DENSE, one_in(2) ? DENSE : TRANSPOSED);
        p.packed_as = k->packed_as;
        if (one_in(2)) add_random_terms(&p);
        check_and_release(p);
    }
}

LARGE_TEST("/gemm/route/threads-share-batches-without-changing-a-bit") {
    const shape shapes[] = {SHAPE(3, 70, 70), SHAPE(300, 12, 12)};
    EACH(shape, s, shapes) {
        check_and_release(product_from(KOPS_F32, random_array(KOPS_F32, *s, DENSE, ORDINARY),
                                       random_array(KOPS_F32, *s, DENSE, ORDINARY)));
    }
}

HOST_TEST("/gemm/route/narrow-weights-are-read-as-they-are") {
    static const kops_dtype narrow[] = {KOPS_I8, KOPS_F16, KOPS_BF16};
    EACH(kops_dtype, dtype, narrow) {
        const dtypes d = {KOPS_F32, KOPS_F32, *dtype};
        const char *name = text("f32_%s", dtype_name(*dtype));
        product p = dense_product(d, (sizes){2, 200, 300});
        p.x[B_SCALE] = random_array(KOPS_F32, SHAPE(200), DENSE, ORDINARY);
        check_route(&p, text("%s on rows of b", name));
        p.x[B] = random_array(*dtype, SHAPE(300, 200), TRANSPOSED, ORDINARY);
        check_route(&p, text("%s on columns of b", name));
        p.packed_as = *dtype;
        check_route(&p, "on packed b");
        check_and_release(p);
    }
}
