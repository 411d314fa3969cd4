/* Vectors, batches, empty operands, and operands that share memory. */
#include "tests/gemm/product.h"

static const dtypes kinds[] = {{KOPS_F32, KOPS_F32, KOPS_F32}, {KOPS_I32, KOPS_U8, KOPS_I8}};

static product product_of_shapes(dtypes d, shape a, shape b) {
    product p = product_from(d.c, random_array(d.a, a, random_layout(), ORDINARY),
                             random_array(d.b, b, random_layout(), ORDINARY));
    if (b.ndim == 2 && one_in(2)) p.packed_as = d.b;
    return p;
}

TEST("/gemm/shapes/a-vector-loses-its-axis") {
    const shape pairs[][2] = {{SHAPE(37), SHAPE(37)},
                              {SHAPE(37), SHAPE(37, 50)},
                              {SHAPE(50, 37), SHAPE(37)},
                              {SHAPE(37), SHAPE(2, 3, 37, 5)},
                              {SHAPE(2, 3, 5, 37), SHAPE(37)}};
    for (int round = 0; round < rounds(100); round++) {
        const shape *pair = pairs[round % COUNT(pairs)];
        product p = product_of_shapes(PICK(kinds), pair[0], pair[1]);
        add_random_terms(&p);
        check_and_release(p);
    }
}

static shape with_matrix(shape batch, int64_t rows, int64_t cols) {
    batch.extent[batch.ndim++] = rows;
    batch.extent[batch.ndim++] = cols;
    return batch;
}

TEST("/gemm/shapes/batch-axes-broadcast") {
    for (int round = 0; round < rounds(200); round++) {
        const shape batch = random_shape(3, 12);
        const sizes s = {random_in(1, 8), random_in(1, 20), random_in(1, 12)};
        product p = product_of_shapes(PICK(kinds), with_matrix(random_part_of(batch), s.m, s.k),
                                      with_matrix(random_part_of(batch), s.k, s.n));
        if (one_in(2)) p.x[C] = array(p.x[C].dtype, shape_of(&p.x[C]), random_output_layout());
        if (one_in(2)) add_random_terms(&p);
        check_and_release(p);
    }
}

TEST("/gemm/shapes/extents-may-be-0") {
    static const sizes all[] = {{0, 20, 4}, {3, 0, 4}, {3, 20, 0}, {60, 70, 0}, {0, 0, 0}};
    EACH(dtypes, d, kinds) EACH(sizes, s, all) EACH_LAYOUT(l) {
        product p = product_of(*d, *s, random_output_layout(), l, random_layout());
        p.packed_as = one_in(2) ? d->b : 0;
        if (l != DENSE) add_random_terms(&p);
        check_and_release(p);
    }
    check_and_release(product_of_shapes(kinds[0], SHAPE(0, 3, 4), SHAPE(4, 5)));
    check_and_release(product_of_shapes(kinds[0], SHAPE(0), SHAPE(0)));
}

TEST("/gemm/overlap/inputs-are-read-before-c-is-written") {
    for (int which = A; which < A_ZERO; which++)
        for (int flipped = 0; flipped <= 1; flipped++) {
            product p = dense_product(kinds[0], (sizes){50, 50, 50});
            randomize(&p.x[C], ORDINARY);
            kops_tensor view = flipped ? kops_transpose(p.x[C], 0, 1) : p.x[C];
            if (which == A_SCALE) view = kops_slice(view, 1, 0, 1, 1);
            if (which == B_SCALE) view = kops_select(view, 0, 0);
            p.x[which] = view;
            p.configure = shrink_caches;
            check_and_release(p);
        }
}

TEST("/gemm/overlap/a-matrix-squares-in-place") {
    const kops_tensor x = random_array(KOPS_F64, SHAPE(33, 33), DENSE, ORDINARY);
    check_product(&(product){.x = {x, x, x}, .alpha = 1, .beta = 0.5});
}
