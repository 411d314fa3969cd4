/* Puts one microkernel through all its forms. */
#include "tests/gemm/product.h"

static kops_isa isa;
static unsigned features;

static void pretend(kops_context *ctx) {
    shrink_caches(ctx);
    ctx->isa = isa;
    ctx->features = features;
    ctx->engine = KOPS_ENGINE_OWN;
}

static product for_microkernel(const microkernel *kernel, product p) {
    features = kernel->features;
    p.packed_as = kernel->packed_as;
    p.math = kernel->math;
    p.configure = pretend;
    p.best_path_only = true;
    keep_from_small_kernels(&p);
    return p;
}

void check_microkernel(const microkernel *kernel, kops_isa path, int64_t tile_cols) {
    const struct trial {
        sizes sizes;
        layout of_b;
    } trials[] = {{{51, 135, 9}, DENSE},      {{7, tile_cols + 6, 701}, DENSE},
                  {{2, 290, 37}, DENSE},      {{13, 70, 33}, TRANSPOSED},
                  {{1, 9, 530}, TRANSPOSED},  {{2, 7, 333}, TRANSPOSED},
                  {{3, 6, 4200}, TRANSPOSED}, {{5, 5, 400}, TRANSPOSED},
                  {{3, 40, 0}, DENSE},        {{193, 17, 11}, DENSE}};
    isa = path;
    const dtypes d = kernel->dtypes;
    check_every_tile(for_microkernel(kernel, (product){0}), d, tile_cols);
    EACH(struct trial, trial, trials) {
        product p = for_microkernel(kernel, product_of(d, trial->sizes, DENSE, DENSE, trial->of_b));
        if (one_in(2)) add_random_terms(&p);
        check_and_release(p);
    }
    /* With more rows, packed weights may be widened, and with fewer, others may not be packed. */
    const int64_t rows = kernel->packed_as ? 24 : 50;
    const product p = for_microkernel(kernel, dense_product(d, (sizes){rows, 64, 8}));
    check_route(&p, kernel->name);
    check_route(&p, kops_isa_names[isa]);
    const product one_row = for_microkernel(kernel, dense_product(d, (sizes){1, 64, 64}));
    if (kernel->packed_as) check_route(&one_row, text("%s on packed b", kernel->name));
}
