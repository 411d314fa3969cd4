/* The microkernels of matrix products, and the kernels that work on blocks around them. */
#ifndef KOPS_GEMM_CPU_KERNELS_H
#define KOPS_GEMM_CPU_KERNELS_H

#include "tile/kernels.h"

/* What floating sums become before they are stored: alpha * (sum + 0), plus beta times what they
 * replace. */
typedef struct kops_gemm_scaling {
    bool applies, adds_old;
    bool accumulates; /* beta is 1, and one multiply-add may do it all */
    kops_value alpha, beta;
} kops_gemm_scaling;

/* In place, since a copy would wait for these narrow stores, which shows in a tiny product. */
static inline void kops_gemm_set_scaling(kops_gemm_scaling *s, kops_dtype type, double alpha,
                                         double beta, bool ordered) {
    s->applies = alpha != 1 || beta != 0 || ordered;
    s->adds_old = beta != 0;
    s->accumulates = beta == 1 && !ordered;
    if (type == KOPS_F32)
        s->alpha.f32 = (float)alpha, s->beta.f32 = (float)beta;
    else
        s->alpha.f64 = alpha, s->beta.f64 = beta;
}

/* One call of a microkernel: a few rows of a, times any number of columns of b. */
typedef struct kops_gemm_strip {
    int64_t rows, cols, depth;
    kops_panel a;
    int64_t a_step; /* bytes along a row of a, for a microkernel that `strides_a` */
    const char *b;
    int64_t b_step;  /* bytes from one step of a panel to the next */
    int64_t b_pitch; /* bytes from panel to panel, or for `dots` from column to column */
    kops_panel sums;
    bool resume; /* go on from the values in sums */
    kops_gemm_scaling scaling;
    kops_panel addend; /* added last, if it has data; never a splat */
    int32_t *b_terms;  /* from the microkernel's `find_b_terms`, or NULL */
    /* Memory that a later call will need. Each step prefetches here and then moves on. */
    const char *ahead;
    int64_t ahead_step, ahead_pitch; /* the second from panel to panel */
} kops_gemm_strip;

enum {
    KOPS_GEMM_MOST_ROWS = 6,     /* of a full tile */
    KOPS_GEMM_WINOGRAD_ROWS = 4, /* of a strip that gains from b_terms */
    KOPS_GEMM_DOT_COLS = 4       /* that `dots` takes at once; fewer cost as much */
};

typedef void kops_gemm_strip_fn(const kops_gemm_strip *strip);

typedef struct kops_gemm_microkernel {
    const char *name;
    unsigned features;    /* that it needs */
    kops_dtype a, b, sum; /* i32 sums wrap */
    int64_t rows, width;  /* of its tile */
    int64_t lanes;        /* it reads b in whole multiples of this many columns */
    int64_t group;        /* elements of k in a step; it reads whole steps of a and b */
    bool strides_a;       /* whether `tiles` takes any positive a_step */
    bool fused;           /* whether `tiles` adds each product by one fused multiply-add */

    /* If not NULL, `tiles` reads a only as this leaves it: of each 16 bytes of two rows, the first
     * halves are in the place of the first row, and the others in that of the second. It fills an
     * even number of rows, each to a multiple of 16 bytes. `from` has a's dtype and may be `to`, or
     * has f32 for a bf16 a. */
    void (*pair_rows)(kops_panel to, kops_dtype dtype, kops_panel from, int64_t rows, int64_t cols);
    /* For b in panels, by the strip's rows less one. Each sum is one chain in ascending k, however
     * the product is cut up. */
    kops_gemm_strip_fn *tiles[KOPS_GEMM_MOST_ROWS];
    /* For b by columns, with any number of rows. It reads nothing past its operands, and takes
     * no addend. The order of a sum depends on where k is cut. It is NULL if the
     * microkernel is there only for weights in another's layout. */
    kops_gemm_strip_fn *dots;
    /* If not NULL, fills b_terms for whole lanes of columns, with which `tiles` is faster. */
    kops_gemm_strip_fn *find_b_terms;
    /* If b is narrower than an f32 a: writes its panels as f32 to `sums`, a panel to a row. */
    kops_gemm_strip_fn *widen;
} kops_gemm_microkernel;

/* A code path's microkernels, ended by one with no name. Of two for the same dtypes, the first
 * is the better. */
struct kops_gemm_microkernels {
    const kops_gemm_microkernel *list;
};

/* Lays rows of adjacent elements out as steps of panels, padded with zeros to whole lanes. */
typedef struct kops_gemm_weave {
    char *to;
    int64_t to_pitch; /* bytes from panel to panel */
    int64_t width, group, size;
    kops_dtype dtype; /* of the source; u8 and i8 may widen to a size of 2 */
    kops_panel from;
    int64_t rows, cols;
} kops_gemm_weave;

/* out = alpha * scales[0] * scales[1] * x + beta * y + bias, without the panels that have no data.
 * out may be x or y. */
typedef struct kops_gemm_terms {
    kops_panel out, x, scales[2], y, bias;
    kops_value alpha, beta;
    int64_t rows, cols;
    bool fused; /* beta * y is added with one rounding even where that is slow */
} kops_gemm_terms;

struct kops_gemm_block_kernels {
    /* Converts rows of u8 or i8 to i16. */
    void (*widen)(kops_panel to, kops_dtype dtype, kops_panel from, int64_t rows, int64_t cols);
    void (*weave)(const kops_gemm_weave *weave);
    /* The type is that of every panel: i32, i64, f32 or f64. For i32 the factors are in .i64. */
    void (*combine)(kops_dtype type, const kops_gemm_terms *terms);
};

/* A run of products in f32 or f64 that are too small to repay blocks. c has adjacent
 * columns. */
typedef struct kops_gemm_small {
    int64_t count, m, n, k;
    kops_block c, a, b;
    int64_t c_next, a_next, b_next; /* bytes from one product to the next */
    kops_gemm_scaling scaling;
    bool ordered; /* each sum has to be one chain in ascending k */
} kops_gemm_small;

typedef void kops_gemm_small_fn(const kops_gemm_small *products);

/* Each for f32, and then for f64. */
struct kops_gemm_small_kernels {
    kops_gemm_small_fn *tiles[2]; /* for b by rows */
    kops_gemm_small_fn *dots[2];  /* for a by rows and b by columns, if not ordered */
    bool fused;                   /* as in a microkernel */
};

KOPS_DISPATCH(kops_gemm_microkernels)
KOPS_DISPATCH(kops_gemm_small_kernels)
KOPS_DISPATCH(kops_gemm_block_kernels)

#endif
