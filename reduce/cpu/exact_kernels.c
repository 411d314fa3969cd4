/* Adds tiles of terms to exact sums. Compiled once for each code path.
 *
 * Each way of adding first assumes ordinary data, and finds out as it goes whether it lost a bit.
 * If so, its work is thrown away, and a slower way takes the same terms from L1. */
#include "reduce/cpu/exact_sums.h"
#include "reduce/cpu/sweep.h"
#include "reduce/limbs.h"

enum { LANES = VEC_BYTES / 8 }; /* of f64, in which all sums are */

/* What a tile holds, as a constant. */
typedef struct form {
    kops_dtype type;
    bool product;
} form;

#define PLAIN_F64 ((form){KOPS_F64, false})

/* Only a product of f64 is too long for one f64. */
KOPS_INLINE bool has_error(form f) {
    return f.product && f.type == KOPS_F64;
}

KOPS_INLINE vec load_f64(kops_dtype type, const char *row, int64_t i, int64_t n) {
    if (type == KOPS_F64) return vec_load(KOPS_F64, row, i, n);
    return vec_cast(KOPS_F64, KOPS_F32, vec_load(KOPS_F32, row, i, n));
}

KOPS_INLINE vec load_term(form f, const char *a, const char *b, int64_t i, int64_t n) {
    const vec x = load_f64(f.type, a, i, n);
    return f.product ? vec_mul(KOPS_F64, x, load_f64(f.type, b, i, n)) : x;
}

/* ---- Plain sums of f32, which f64 holds exactly unless their sizes differ widely ------------- */

typedef struct condenser {
    vec half[2];
    vec greatest, least; /* magnitudes; the least leaves out zeros */
} condenser;

KOPS_INLINE condenser condenser_new(void) {
    return (condenser){.least = vec_real(KOPS_F32, INFINITY)};
}

KOPS_INLINE void condense(condenser *c, vec x) {
    const vec size = vec_abs(KOPS_F32, x);
    /* Taking 1 from its bits makes a zero NaN, which is less than nothing. */
    const vec lowered = vec_sub(KOPS_I32, size, vec_bits(KOPS_I32, 1));
    c->least = vec_if_less(KOPS_F32, lowered, c->least, lowered, c->least);
    c->greatest = vec_max(KOPS_F32, size, c->greatest);
    c->half[0] = vec_add(KOPS_F64, c->half[0], vec_cast(KOPS_F64, KOPS_F32, x));
    c->half[1] =
        vec_add(KOPS_F64, c->half[1], vec_cast(KOPS_F64, KOPS_F32, vec_swap(x, VEC_BYTES / 2)));
}

/* Set where the sum of up to `terms` terms may have been rounded: f64 has 29 bits to spare. */
KOPS_INLINE vec condenser_doubt(const condenser *c, int terms) {
    const vec most = vec_mul(KOPS_F32, c->least, vec_real(KOPS_F32, 0x1p29 / terms));
    return vec_less(KOPS_F32, most, c->greatest);
}

/* ---- Columns: each lane adds to its own limbs ------------------------------------------------ */

KOPS_INLINE vec_limbs load_limbs(const kops_sums *sums, int64_t i, int limbs) {
    vec_limbs s = {0};
    KOPS_UNROLL
    for (int k = 0; k < limbs; k++) s.limb[k] = vec_load(KOPS_F64, sums->limb[k], i, LANES);
    return s;
}

KOPS_INLINE void store_limbs(const kops_sums *sums, int64_t i, int limbs, vec_limbs s) {
    KOPS_UNROLL
    for (int k = 0; k < limbs; k++) vec_store(KOPS_F64, sums->limb[k], i, LANES, s.limb[k]);
}

/* Adds n columns of a tile to limbs, and gives the leftovers. */
KOPS_INLINE vec add_down(form f, vec_limbs *s, int limbs, const kops_exact_tile *t, int64_t col,
                         int64_t n) {
    vec left = vec_zero();
    for (int64_t row = 0; row < t->rows; row++) {
        const char *a = kops_panel_row(t->a, row), *b = f.product ? kops_panel_row(t->b, row) : a;
        left = vec_or(left, has_error(f) ? vec_limbs_add_product(s, load_f64(f.type, a, col, n),
                                                                 load_f64(f.type, b, col, n))
                                         : vec_limbs_add(s, load_term(f, a, b, col, n), 0, limbs));
    }
    return left;
}

KOPS_INLINE vec add_down_any(vec_limbs *s, const kops_exact_tile *t, int64_t col, int64_t n) {
    if (t->a_type == KOPS_F32)
        return t->b.data ? add_down((form){KOPS_F32, true}, s, KOPS_LIMBS, t, col, n)
                         : add_down((form){KOPS_F32, false}, s, KOPS_LIMBS, t, col, n);
    return t->b.data ? add_down((form){KOPS_F64, true}, s, KOPS_LIMBS, t, col, n)
                     : add_down(PLAIN_F64, s, KOPS_LIMBS, t, col, n);
}

/* Uses every limb, and spills the columns for which those are too few. */
KOPS_APART void add_columns_with_care(kops_sums *sums, const kops_exact_tile *t, int64_t col,
                                      int64_t end) {
    for (; col < end; col += LANES) {
        const vec_limbs old = load_limbs(sums, col, KOPS_LIMBS);
        vec_limbs s = old;
        const vec failed = vec_is_nonzero(add_down_any(&s, t, col, kops_min(LANES, end - col)));
        for (int k = 0; k < KOPS_LIMBS; k++) s.limb[k] = vec_select(failed, old.limb[k], s.limb[k]);
        store_limbs(sums, col, KOPS_LIMBS, s);
        if (!vec_any(failed)) continue;
        for (int lane = 0; lane < LANES; lane++) {
            if (!((vec_u64)failed)[lane]) continue;
            const kops_exact_tile column = kops_exact_part(*t, 0, t->rows, col + lane, 1);
            kops_sums_spill(sums, col + lane, &column);
        }
    }
}

/* These two add a vector of the tile's type with as few limbs as usually do, and say if they did.
 */
KOPS_INLINE bool try_columns(form f, const kops_sums *sums, const kops_exact_tile *t, int64_t col) {
    const int limbs = has_error(f) ? KOPS_LIMBS : 2;
    vec_limbs s = load_limbs(sums, col, limbs);
    if (vec_any_left(add_down(f, &s, limbs, t, col, LANES))) return false;
    store_limbs(sums, col, limbs, s);
    return true;
}

KOPS_INLINE bool try_condensed_columns(const kops_sums *sums, const kops_exact_tile *t,
                                       int64_t col) {
    condenser c = condenser_new();
    for (int64_t row = 0; row < t->rows; row++)
        condense(&c, vec_load(KOPS_F32, kops_panel_row(t->a, row), col, 2 * (int64_t)LANES));
    vec_limbs low = load_limbs(sums, col, 2), high = load_limbs(sums, col + LANES, 2);
    const vec left =
        vec_or(vec_limbs_add(&low, c.half[0], 0, 2), vec_limbs_add(&high, c.half[1], 0, 2));
    if (vec_any_left(vec_or(left, condenser_doubt(&c, KOPS_ROW_BLOCK)))) return false;
    store_limbs(sums, col, 2, low);
    store_limbs(sums, col + LANES, 2, high);
    return true;
}

KOPS_INLINE void add_row_block(form f, kops_sums *sums, const kops_exact_tile *block) {
    const bool condensed = f.type == KOPS_F32 && !f.product;
    const int64_t step = condensed ? 2 * LANES : LANES;
    const kops_exact_tile t = *block; /* copies that no store can change */
    const kops_sums own = *sums;
    int64_t col = 0;
    for (; col + step <= t.cols; col += step)
        if (!(condensed ? try_condensed_columns(&own, &t, col) : try_columns(f, &own, &t, col)))
            add_columns_with_care(sums, block, col, col + step);
    if (col < t.cols) add_columns_with_care(sums, block, col, t.cols);
}

/* A block's rows are far apart, so that each is a stream that the next block goes on with. */
KOPS_INLINE void add_columns(form f, kops_sums *sums, const kops_exact_tile *tile) {
    const int64_t blocks = kops_ceil_div(tile->rows, KOPS_ROW_BLOCK);
    for (int64_t first = 0; first < blocks; first++) {
        kops_exact_tile block =
            kops_exact_part(*tile, first, kops_ceil_div(tile->rows - first, blocks), 0, tile->cols);
        block.a.pitch *= blocks, block.b.pitch *= blocks;
        add_row_block(f, sums, &block);
    }
}

static void by_columns(kops_sums *sums, const kops_exact_tile *tile) {
    if (tile->a_type == KOPS_F32 && tile->b.data)
        add_columns((form){KOPS_F32, true}, sums, tile);
    else if (tile->a_type == KOPS_F32)
        add_columns((form){KOPS_F32, false}, sums, tile);
    else if (tile->b.data)
        add_columns((form){KOPS_F64, true}, sums, tile);
    else
        add_columns(PLAIN_F64, sums, tile);
}

/* ---- Rows: all lanes cut their terms along one grid ------------------------------------------ */

/* A bin starts at 1.5 * BLOCK times a bound on its terms, so that a block cannot move its exponent.
 * Adding a term then rounds it to the bin's grid, and two subtractions give the rest, which is
 * below the bound times NEXT_BIN. Two bins take 83 bits, and a product's error has two of its own.
 */
enum { BLOCK = 2048, BINS = 4, BATCH = 64 };
#define NEXT_BIN (BLOCK * 0x1p-53)
#define GREATEST_BOUND 0x1p1000

/* Bytes. Out-of-order execution sees too few loads among this much arithmetic to keep memory busy.
 */
enum { PREFETCH_DISTANCE = 4096 };

typedef struct cutter {
    vec bin[BINS], greatest, left;
} cutter;

KOPS_INLINE int bins_for(form f) {
    return has_error(f) ? BINS : 2;
}

KOPS_INLINE double bin_start(double bound, int bin) {
    return bound * (1.5 * BLOCK * (bin % 2 ? NEXT_BIN : 1) * (bin / 2 ? 0x1p-53 : 1));
}

/* A power of two, with a margin so that the next blocks may share it. */
KOPS_INLINE double bound_for(double greatest) {
    uint64_t bits;
    memcpy(&bits, &greatest, sizeof bits);
    return kops_double_of(((bits >> 52) + 2) << 52);
}

KOPS_INLINE vec pour(vec *bins, vec x) {
    KOPS_UNROLL
    for (int k = 0; k < 2; k++) {
        const vec old = bins[k];
        bins[k] = vec_add(KOPS_F64, old, x);
        x = vec_add(KOPS_F64, x, vec_sub(KOPS_F64, old, bins[k]));
    }
    return x;
}

/* If `rests` is given, it gets what the bins did not take. */
KOPS_INLINE void cut_vector(form f, cutter *c, const char *a, const char *b, int64_t i, int64_t n,
                            double *rests) {
    const vec x = load_term(f, a, b, i, n), rest = pour(c->bin, x);
    c->greatest = vec_max(KOPS_F64, vec_abs(KOPS_F64, x), c->greatest);
    c->left = vec_or(c->left, rest);
    if (rests) vec_store(KOPS_F64, rests, i, n, rest);
    if (!has_error(f)) return;
    const vec p = load_f64(f.type, a, i, n), q = load_f64(f.type, b, i, n);
    c->left = vec_or(c->left, vec_or(pour(c->bin + 2, vec_product_error(p, q, x)),
                                     vec_product_underflow(p, q, x)));
}

KOPS_INLINE double across(vec v, bool greatest) {
    KOPS_UNROLL
    for (int bytes = VEC_BYTES / 2; bytes >= 8; bytes /= 2)
        v = greatest ? vec_max(KOPS_F64, v, vec_swap(v, bytes))
                     : vec_add(KOPS_F64, v, vec_swap(v, bytes));
    return ((vec_f64)v)[0];
}

/* Cuts up to a block of terms. Afterwards the lanes of each bin add up exactly, in any order. */
KOPS_INLINE cutter cut(form f, const char *a, const char *b, int64_t n, double bound,
                       double *rests) {
    const int bins = bins_for(f), ways = BINS / bins;
    const int64_t size = kops_size(f.type), step = (int64_t)ways * LANES;
    cutter start = {0};
    KOPS_UNROLL
    for (int k = 0; k < bins; k++) start.bin[k] = vec_real(KOPS_F64, bin_start(bound, k));

    cutter c = start, other = start; /* two hide the latency of one */
    int64_t i = 0;
    for (; i + step <= n; i += step) {
        KOPS_UNROLL
        for (int64_t line = 0; line < step * size; line += KOPS_CACHE_LINE) {
            __builtin_prefetch(a + i * size + line + PREFETCH_DISTANCE);
            if (f.product) __builtin_prefetch(b + i * size + line + PREFETCH_DISTANCE);
        }
        cut_vector(f, &c, a, b, i, LANES, rests);
        if (ways > 1) cut_vector(f, &other, a, b, i + LANES, LANES, rests);
    }
    for (; i < n; i += LANES) cut_vector(f, &c, a, b, i, kops_min(LANES, n - i), rests);

    KOPS_UNROLL
    for (int k = 0; k < bins; k++) {
        c.bin[k] = vec_sub(KOPS_F64, c.bin[k], start.bin[k]);
        if (ways > 1)
            c.bin[k] = vec_add(KOPS_F64, c.bin[k], vec_sub(KOPS_F64, other.bin[k], start.bin[k]));
    }
    c.greatest = vec_max(KOPS_F64, c.greatest, other.greatest);
    c.left = vec_or(c.left, other.left);
    return c;
}

/* Sums a block into parts[0], parts[BATCH] and so on, and says whether that was exact. It tries the
 * bound that worked last, and then the block's own. */
KOPS_INLINE bool try_block(form f, kops_sums *sums, const char *a, const char *b, int64_t n,
                           double *parts) {
    for (;;) {
        const cutter c = cut(f, a, b, n, sums->bound, NULL);
        const vec too_large = vec_less(KOPS_F64, vec_real(KOPS_F64, sums->bound), c.greatest);
        if (!KOPS_UNLIKELY(vec_any_left(vec_or(c.left, too_large)))) {
            KOPS_UNROLL
            for (int64_t k = 0; k < bins_for(f); k++) parts[k * BATCH] = across(c.bin[k], false);
            return true;
        }
        const double greatest = across(c.greatest, true);
        if (!(greatest < GREATEST_BOUND) || bound_for(greatest) == sums->bound) return false;
        sums->bound = bound_for(greatest);
    }
}

KOPS_APART bool try_block_of_f64(kops_sums *sums, const char *x, int64_t n, double *parts) {
    return try_block(PLAIN_F64, sums, x, x, n, parts);
}

KOPS_INLINE bool try_condensed_block(kops_sums *sums, const char *x, int64_t n, double *parts) {
    enum { WIDTH = 2 * LANES, TERMS = 64, RUN = TERMS * WIDTH };
    double halves[BLOCK / TERMS];
    int64_t count = 0;
    vec doubt = vec_zero();
    for (int64_t i = 0; i < n; count += WIDTH) {
        condenser c = condenser_new();
        const int64_t end = kops_min(i + RUN, n);
        for (; i + WIDTH <= end; i += WIDTH) {
            __builtin_prefetch(x + i * kops_size(KOPS_F32) + PREFETCH_DISTANCE);
            condense(&c, vec_load(KOPS_F32, x, i, WIDTH));
        }
        if (i < end) condense(&c, vec_load(KOPS_F32, x, i, end - i)), i = end;
        doubt = vec_or(doubt, condenser_doubt(&c, TERMS));
        vec_store(KOPS_F64, halves, count, LANES, c.half[0]);
        vec_store(KOPS_F64, halves, count + LANES, LANES, c.half[1]);
    }
    return !vec_any(doubt) && try_block_of_f64(sums, (const char *)halves, count, parts);
}

/* Takes the leading 83 bits off all terms, again and again. Past a few such rounds, it is cheaper
 * to add the rests one at a time. */
static void peel(kops_sums *sums, int64_t index, double *terms, int64_t n) {
    for (int round = 0; round < LANES + 1; round++) {
        vec sizes = vec_zero();
        for (int64_t i = 0; i < n; i += LANES)
            sizes =
                vec_max(KOPS_F64, vec_abs(KOPS_F64, vec_load(KOPS_F64, terms, i, LANES)), sizes);
        const double greatest = across(sizes, true);
        if (!(greatest < GREATEST_BOUND)) break;
        const cutter c = cut(PLAIN_F64, (char *)terms, NULL, n, bound_for(greatest), terms);
        kops_wide *wide = kops_sums_widen(sums, index);
        for (int k = 0; k < 2; k++) kops_wide_add(wide, kops_real_term(across(c.bin[k], false)));
        if (!vec_any_left(c.left) || wide->specials & KOPS_SAW_NAN) return;
    }
    kops_sums_spill(
        sums, index,
        &(kops_exact_tile){.a.data = (char *)terms, .a_type = KOPS_F64, .rows = 1, .cols = n});
}

/* Writes a row's terms, or their errors, as whole vectors of f64. Says whether those are exact. */
static bool expand(const kops_exact_tile *row, bool errors, double *terms) {
    vec doubt = vec_zero();
    for (int64_t i = 0; i < row->cols; i += LANES) {
        const int64_t n = kops_min(LANES, row->cols - i);
        vec x = load_f64(row->a_type, row->a.data, i, n);
        if (row->b.data) {
            const vec a = x, b = load_f64(row->a_type, row->b.data, i, n);
            x = vec_mul(KOPS_F64, a, b);
            const vec error = vec_product_error(a, b, x);
            doubt = vec_or(doubt,
                           vec_or(vec_product_underflow(a, b, x), vec_sub(KOPS_F64, error, error)));
            if (errors) x = error;
        }
        vec_store(KOPS_F64, terms, i, LANES, x);
    }
    return !vec_any_left(doubt);
}

KOPS_APART void add_block_with_care(kops_sums *sums, int64_t index, kops_exact_tile row) {
    _Alignas(VEC_BYTES) double terms[BLOCK];
    const int kinds = row.b.data && row.a_type == KOPS_F64 ? 2 : 1;
    for (int kind = 0; kind < kinds; kind++) {
        if (!expand(&row, kind, terms)) {
            kops_sums_spill(sums, index, &row);
            return;
        }
        peel(sums, index, terms, row.cols);
    }
}

KOPS_INLINE bool try_any_block(form f, kops_sums *sums, const char *a, const char *b, int64_t n,
                               double *parts) {
    enum { WORTH_CONDENSING = 8 * LANES };
    if (f.type == KOPS_F64 && !f.product) return try_block_of_f64(sums, a, n, parts);
    if (!f.product && n >= WORTH_CONDENSING && try_condensed_block(sums, a, n, parts)) return true;
    return try_block(f, sums, a, b, n, parts);
}

/* The parts of a batch of rows join their sums together, as columns. */
KOPS_INLINE void add_rows(form f, kops_sums *sums, const kops_exact_tile *t) {
    _Alignas(VEC_BYTES) double parts[BINS * BATCH];
    for (int64_t first = 0; first < t->rows; first += BATCH) {
        kops_sums batch = *sums;
        for (int k = 0; k < KOPS_LIMBS; k++) batch.limb[k] += first;
        batch.spilled += first, batch.wide += first;
        const kops_exact_tile columns = {.a = {(char *)parts, BATCH * sizeof *parts, false},
                                         .a_type = KOPS_F64,
                                         .rows = bins_for(f),
                                         .cols = kops_min(BATCH, t->rows - first)};
        for (int64_t col = 0; col < t->cols; col += BLOCK) {
            const int64_t n = kops_min(BLOCK, t->cols - col), skip = col * kops_size(f.type);
            for (int64_t i = 0; i < columns.cols; i++) {
                const char *a = kops_panel_row(t->a, first + i) + skip;
                const char *b = f.product ? kops_panel_row(t->b, first + i) + skip : a;
                if (try_any_block(f, &batch, a, b, n, parts + i)) continue;
                for (int64_t k = 0; k < BINS; k++) parts[k * BATCH + i] = 0;
                add_block_with_care(&batch, i, kops_exact_part(*t, first + i, 1, col, n));
            }
            by_columns(&batch, &columns);
        }
        sums->any_spilled = batch.any_spilled, sums->bound = batch.bound;
    }
}

static void by_rows(kops_sums *sums, const kops_exact_tile *tile) {
    if (tile->a_type == KOPS_F32 && tile->b.data)
        add_rows((form){KOPS_F32, true}, sums, tile);
    else if (tile->a_type == KOPS_F32)
        add_rows((form){KOPS_F32, false}, sums, tile);
    else if (tile->b.data)
        add_rows((form){KOPS_F64, true}, sums, tile);
    else
        add_rows(PLAIN_F64, sums, tile);
}

/* ---- Rounding -------------------------------------------------------------------------------- */

static void round_limbs(kops_sums *sums, int64_t count, bool to_odd, double *values,
                        double *roots) {
    for (int64_t i = 0; i < count; i += LANES) {
        vec overflow;
        const vec value = vec_limbs_round(load_limbs(sums, i, KOPS_LIMBS), to_odd, &overflow);
        vec_store(KOPS_F64, values, i, LANES, value);
        vec_store(KOPS_F64, roots, i, LANES, vec_real(KOPS_F64, 1));
        if (!KOPS_UNLIKELY(vec_any(overflow))) continue;
        for (int64_t lane = 0; lane < kops_min(LANES, count - i); lane++)
            kops_sums_widen(sums, i + lane);
    }
}

const struct kops_exact_kernels VEC_TARGET(kops_exact_kernels) = {by_rows, by_columns, round_limbs};
