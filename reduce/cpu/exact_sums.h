/* A set of exact running sums, and the kernels that add to them and round them. */
#ifndef KOPS_REDUCE_CPU_EXACT_SUMS_H
#define KOPS_REDUCE_CPU_EXACT_SUMS_H

#include "reduce/passes.h"
#include "tile/kernels.h"

/* Sum i is its limbs, and wide[i] if it has spilled. A sum that never spills never touches that. */
typedef struct kops_sums {
    double *limb[KOPS_LIMBS]; /* with room for whole vectors */
    bool *spilled, any_spilled;
    kops_wide *wide;
    double bound; /* on the terms of the latest rows, as a guess for the next */
} kops_sums;

/* A tile of terms: a, or the exact products a * b if b has data. Neither is a splat. Kernels take
 * both in f32 or both in f64, and kops_sums_spill any mix of those and int64. */
typedef struct kops_exact_tile {
    kops_panel a, b;
    kops_dtype a_type, b_type;
    int64_t rows, cols;
} kops_exact_tile;

struct kops_exact_kernels {
    /* Add row i, or column i, to sum i. */
    void (*by_rows)(kops_sums *sums, const kops_exact_tile *tile);
    void (*by_columns)(kops_sums *sums, const kops_exact_tile *tile);
    /* Rounds the limbs alone. It spills the sums that are near overflow. */
    void (*round)(kops_sums *sums, int64_t count, bool to_odd, double *values, double *roots);
};

KOPS_DISPATCH(kops_exact_kernels)

int64_t kops_sums_bytes(int64_t count);
void kops_sums_init(kops_sums *sums, int64_t count, char *memory);
void kops_sums_clear(kops_sums *sums, int64_t count);

/* Moves all of sum i into its wide accumulator. */
kops_wide *kops_sums_widen(kops_sums *sums, int64_t i);

/* Adds a tile's terms to sum i, one at a time. */
void kops_sums_spill(kops_sums *sums, int64_t i, const kops_exact_tile *tile);

/* Adds `count` sums of `from`, starting at `first`, to the first ones of `into`. */
void kops_sums_merge(kops_isa isa, kops_sums *into, const kops_sums *from, int64_t first,
                     int64_t count);

/* Gives each sum as a kops_rounded, in arrays with room for whole vectors. The sums go on. */
void kops_sums_round(kops_isa isa, kops_sums *sums, int64_t count, kops_rounding how,
                     double *values, double *roots);

/* Some rows and columns of a tile. */
KOPS_INLINE kops_exact_tile kops_exact_part(kops_exact_tile tile, int64_t row, int64_t rows,
                                            int64_t col, int64_t cols) {
    tile.a.data = kops_panel_row(tile.a, row) + col * kops_size(tile.a_type);
    if (tile.b.data) tile.b.data = kops_panel_row(tile.b, row) + col * kops_size(tile.b_type);
    tile.rows = rows, tile.cols = cols;
    return tile;
}

#endif
