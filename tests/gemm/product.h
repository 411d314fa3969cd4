/* One matrix product, checked against a plain triple loop. */
#ifndef TESTS_GEMM_PRODUCT_H
#define TESTS_GEMM_PRODUCT_H

#include "tests/support/support.h"

#include "runtime/context.h"

enum { C, A, B, BIAS, A_SCALE, B_SCALE, A_ZERO, OPERANDS };

typedef struct product {
    kops_tensor x[OPERANDS]; /* an option with dtype 0 is absent */
    double alpha, beta;
    kops_op activation;   /* only with values whose sums are exact, or in reproducible mode */
    kops_dtype packed_as; /* if not 0, b goes through kops_pack */
    void (*before_packing)(kops_context *); /* changes a copy of the context, which then packs */

    /* As in test_case. */
    kops_math math;
    void (*configure)(kops_context *ctx);
    bool best_path_only;
} product;

typedef struct sizes {
    int64_t m, n, k;
} sizes;

typedef struct dtypes {
    kops_dtype c, a, b;
} dtypes;

/* c = a @ b for random a and b; integers have their whole range. c holds canaries. */
product product_of(dtypes d, sizes s, layout of_c, layout of_a, layout of_b);
product dense_product(dtypes d, sizes s);
/* c = a @ b, for a new dense c of the right shape. */
product product_from(kops_dtype c, kops_tensor a, kops_tensor b);
/* Draws alpha, beta and every option that fits, of dtypes like c's. */
void add_random_terms(product *p);
/* For `configure`: no VNNI or BF16, so that a machine with them also runs the other kernels. */
void lose_extensions(kops_context *ctx);

kops_status multiply(kops_context *ctx, const product *p);
/* For each element of c in row-major order, what the header allows. */
const range *allowed_results(const product *p);
/* On a GPU it checks the own kernel, and then cuBLASLt wherever that can run. */
void check_product(const product *p);
void check_with_engine(const product *p, kops_engine on_a_gpu);
/* check_product, and then release_all. */
void check_and_release(product p);

/* Makes sure that the product has a term which keeps it from the kernels of small ones. */
void keep_from_small_kernels(product *p);

/* Fails unless KOPS_VERBOSE's line has these words, on the best code path or `configure`'s. */
void check_route(const product *p, const char *words);

/* Checks the product `model`, but for its operands, on every shape of tile that a microkernel
 * with this many columns has, with b stored by rows and by columns. */
void check_every_tile(product model, dtypes d, int64_t tile_cols);

/* A product, and the microkernel that it should get from a processor with these features. */
typedef struct microkernel {
    const char *name;
    dtypes dtypes;
    kops_dtype packed_as;
    unsigned features;
    kops_math math;
} microkernel;

/* Checks its results on every tile, feed and cut, and that KOPS_VERBOSE names it. */
void check_microkernel(const microkernel *kernel, kops_isa path, int64_t tile_cols);

#endif
