/* The host's kernels for the normalize family. */
#ifndef KOPS_NORMALIZE_CPU_KERNELS_H
#define KOPS_NORMALIZE_CPU_KERNELS_H

#include "normalize/normalize.h"
#include "reduce/cpu/reducer.h"
#include "tile/kernels.h"

/* ---- Fused: a tile that holds all the terms of its statistics -------------------------------- */

/* By rows, each row of the tile has a statistic. By columns, each column has, but in a sheet a few
 * may share one. */
typedef struct kops_fused_tile {
    const kops_normalization *task;
    kops_isa isa;
    kops_dtype stored;       /* of in and out */
    kops_panel in, out;      /* which may be the same */
    kops_panel weight, bias; /* in the compute type; may be splats */
    int64_t count, depth;    /* rows or columns, and the terms in each */
    int64_t parts;           /* of those in a statistic */
    bool by_rows, is_sheet, stream;
    /* By rows, splats change after each run of this many terms, and move on by these bytes. */
    int64_t run, weight_step, bias_step;
    char *spare; /* of kops_spare_bytes, aligned */
} kops_fused_tile;

/* Kernels by rows measure about this much before they map it, which keeps it in L1. */
enum { KOPS_BATCH_BYTES = 16 << 10 };

/* A sheet's rows have at most this many bytes in the compute type, so that its planes stay in L1.
 */
enum { KOPS_SHEET_ROW = 4 << 10, KOPS_SHEET_PLANES = 5 };

/* Of one statistic's terms in the compute type. */
static inline int64_t kops_terms_bytes(const kops_fused_tile *t) {
    return kops_round_up(t->depth * t->parts * kops_size(t->task->work), KOPS_CACHE_LINE);
}

/* A sheet has room for terms and for their stage, and then its planes. */
static inline int64_t kops_spare_bytes(const kops_fused_tile *t) {
    if (t->is_sheet)
        return 2 * kops_terms_bytes(t) + KOPS_SHEET_PLANES * kops_states_pitch(KOPS_SHEET_ROW, 1);
    return t->by_rows ? kops_max(kops_terms_bytes(t), KOPS_BATCH_BYTES)
                      : t->depth * KOPS_CACHE_LINE;
}

typedef void kops_fused_fn(const kops_fused_tile *tile);

/* These are indexed by the stored dtype, which is floating. */
struct kops_norm_row_kernels {
    kops_fused_fn *standardize[KOPS_DTYPE_END], *soften[KOPS_DTYPE_END];
};

struct kops_norm_sheet_kernels {
    kops_fused_fn *standardize[KOPS_DTYPE_END];
};

/* These by the compute type. */
struct kops_norm_column_kernels {
    kops_fused_fn *standardize[KOPS_DTYPE_END], *soften[KOPS_DTYPE_END];
};

struct kops_norm_term_kernels {
    /* As vec_term, by the dtype of all three panels. The parameter is the gain, in f64. */
    kops_map_fn *add[KOPS_DTYPE_END], *select[KOPS_DTYPE_END];
    /* Measures and maps the statistic that starts at a row or column, whatever the size of its
     * terms. */
    void (*rescue)(const kops_fused_tile *tile, int64_t first);
};

/* ---- After a table: a tile of elements, and the coefficients of their statistics ------------- */

typedef enum kops_map_form {
    KOPS_MAP_LINE,     /* (x - pivot) * factor + offset */
    KOPS_MAP_WEIGHTED, /* the same, times each element's weight, plus its bias */
    KOPS_MAP_EXP,      /* exp(x - pivot) * factor */
    KOPS_MAP_CAREFUL   /* as vec_careful_result */
} kops_map_form;

/* The arrays of coefficients. Only a careful map uses those from SCALE on. */
enum {
    KOPS_PLANE_PIVOT,
    KOPS_PLANE_FACTOR,
    KOPS_PLANE_OFFSET,
    KOPS_PLANE_SCALE,
    KOPS_PLANE_BOOST,
    KOPS_PLANE_WEIGHT,
    KOPS_PLANE_BIAS,
    KOPS_PLANES
};

typedef struct kops_mapped_tile {
    const kops_normalization *task;
    kops_dtype stored; /* of in; out has it too, unless it is u8 */
    /* By KOPS_SAMPLE_..., all but in and out in the compute type. Those have no data unless they
     * vary within a statistic. Either both of weight and bias have, or neither. */
    kops_panel panels[KOPS_SAMPLE_OPERANDS];
    int64_t rows, cols;
    bool by_rows, stream;
    kops_map_form form;
    /* A coefficient for each row, or for each column. Columns repeat after `period`, which is a
     * vector or more, and the arrays run on for a vector past it. */
    char *planes[KOPS_PLANES];
    int64_t period;
} kops_mapped_tile;

/* What a run of statistics has. */
typedef struct kops_statistic_run {
    int64_t count;
    const union kops_record *records; /* NULL if all is given */
    int64_t step;                     /* from record to record */
    /* By KOPS_SAMPLE_..., an array in the compute type, or NULL if there is none or it varies. */
    const void *given[KOPS_SAMPLE_OPERANDS];
    bool varies[KOPS_SAMPLE_OPERANDS];
    bool careful; /* whatever the coefficients are */
} kops_statistic_run;

struct kops_norm_map_kernels {
    /* Sets the tile's form, and the first coefficients of its planes. */
    void (*prepare)(kops_mapped_tile *tile, const kops_statistic_run *run);
    void (*map[KOPS_DTYPE_END])(const kops_mapped_tile *tile); /* by the stored dtype */
};

KOPS_DISPATCH(kops_norm_row_kernels)
KOPS_DISPATCH(kops_norm_sheet_kernels)
KOPS_DISPATCH(kops_norm_column_kernels)
KOPS_DISPATCH(kops_norm_term_kernels)
KOPS_DISPATCH(kops_norm_map_kernels)

static inline kops_map_fn *kops_term_kernel(kops_isa isa, const kops_normalization *task,
                                            kops_dtype dtype) {
    const struct kops_norm_term_kernels *kernels = kops_norm_term_kernels_for(isa);
    return (kops_addend_selects(task) ? kernels->select : kernels->add)[dtype];
}

#endif
