/* Adds tiles of terms to totals. Compiled once for each code path. */
#include "reduce/cpu/total.h"
#include "simd/convert.h"

/* One core reads a third faster from memory when it follows several streams at once. So long runs
 * are braided: cut into strands, of a page or more, that advance together. */
enum { STRANDS = 4, BRAID_BYTES = STRANDS * 4096 };

enum { TREE = 16 };

typedef enum form { PLAIN, TIMES_ARRAY, TIMES_SPLAT } form;

/* A line of vectors through a tile: along a row, or down the rows. */
typedef struct line {
    kops_dtype work, stored; /* of the lanes, and of a */
    form form;
    const char *a, *b;
    int64_t a_step, b_step; /* in bytes */
} line;

/* A macro, so that the forms that such a dtype lacks are dropped before they are inlined. */
#define IS_NARROW(dtype) ((dtype) < KOPS_I32 || (dtype) == KOPS_F16 || (dtype) == KOPS_BF16)

KOPS_INLINE kops_dtype work_for(kops_dtype stored) {
    return IS_NARROW(stored) ? KOPS_F32 : stored;
}

KOPS_INLINE void advance(line *x, int64_t count) {
    x->a += count * x->a_step;
    if (x->form != PLAIN) x->b += count * x->b_step;
}

KOPS_INLINE vec load_a(const line *x, int i, int64_t n) {
    return vec_widen(x->stored, vec_load(x->stored, x->a + i * x->a_step, 0, n));
}

KOPS_INLINE vec load_b(const line *x, int i, int64_t n) {
    const char *b = x->b + i * x->b_step;
    if (x->form == TIMES_ARRAY) return vec_load(x->work, b, 0, n);
    /* An infinite factor would turn the zeros past a tail into NaN. */
    const vec splat = vec_splat(x->work, b);
    return n == vec_lanes(x->work) ? splat : vec_and(splat, vec_first(x->work, n));
}

/* The product is never fused with the sum: a formula's steps are rounded as written. */
KOPS_INLINE vec term(const line *x, int i, int64_t n) {
    return x->form == PLAIN ? load_a(x, i, n) : vec_mul(x->work, load_a(x, i, n), load_b(x, i, n));
}

/* Takes the next `count` vectors, a power of two, of n lanes each, and gives their sum. */
KOPS_INLINE vec take(line *x, int count, int64_t n) {
    vec v[TREE];
    v[0] = term(x, 0, n);
    KOPS_UNROLL
    for (int i = 0; i < count / 2; i++)
        v[i] = vec_add(x->work, term(x, 2 * i, n), term(x, 2 * i + 1, n));
    advance(x, count);
    return count == 1 ? v[0] : vec_tree(x->work, v, count / 2);
}

/* As take, for any count below `limit`. Small trees join first, so no term meets more additions
 * than in a tree of `limit`. */
KOPS_INLINE vec take_rest(line *x, vec sum, int64_t count, int limit, int64_t n) {
    KOPS_UNROLL
    for (int size = 1; size < limit; size *= 2)
        if (count & size) sum = vec_add(x->work, sum, take(x, size, n));
    return sum;
}

/* Takes `trees` times TREE vectors, as a braid. */
KOPS_INLINE vec_total take_braid(line *x, int64_t trees) {
    enum { TURN = TREE / STRANDS };
    vec_total total = {vec_zero(), vec_zero()};
    for (int64_t tree = 0; tree < trees; tree++, advance(x, TURN)) {
        vec v[2 * STRANDS];
        KOPS_UNROLL
        for (int i = 0; i < STRANDS; i++) {
            line strand = *x;
            advance(&strand, i * TURN * trees);
            v[i] = take(&strand, TURN, vec_lanes(x->work));
        }
        total = vec_total_add(x->work, total, vec_tree(x->work, v, STRANDS));
    }
    advance(x, (TREE - TURN) * trees);
    return total;
}

KOPS_INLINE vec_total sum_row(kops_dtype stored, form form, const kops_terms *terms, int64_t row,
                              int64_t cols) {
    const kops_dtype work = work_for(stored);
    const int64_t lanes = vec_lanes(work), tail = cols & (lanes - 1);
    line x = {work, stored, form, kops_panel_row(terms->a, row), NULL, lanes * kops_size(stored),
              0};
    if (form != PLAIN) x.b = kops_panel_row(terms->b, row);
    if (form == TIMES_ARRAY) x.b_step = VEC_BYTES;

    vec_total total = {vec_zero(), vec_zero()};
    int64_t vectors = (int64_t)((uint64_t)cols / (uint64_t)lanes);
    const bool is_short = vectors < TREE;
    if (form != TIMES_SPLAT && vectors * x.a_step >= BRAID_BYTES) {
        total = take_braid(&x, vectors / TREE);
        vectors %= TREE;
    }
    for (; vectors >= TREE; vectors -= TREE)
        total = vec_total_add(work, total, take(&x, TREE, lanes));

    line end = x;
    advance(&end, vectors);
    const vec rest = take_rest(&x, tail ? term(&end, 0, tail) : vec_zero(), vectors, TREE, lanes);
    return is_short ? vec_total_of(work, rest) : vec_total_add(work, total, rest);
}

KOPS_INLINE void by_rows(kops_dtype stored, form form, const kops_totals *totals,
                         const kops_terms *terms, int64_t rows, int64_t cols) {
    const int64_t strand = (rows + STRANDS - 1) / STRANDS;
    for (int64_t first = 0; first < strand; first++)
        for (int64_t row = first; row < rows; row += strand)
            vec_collapse_into(work_for(stored), *totals, row,
                              sum_row(stored, form, terms, row, cols));
}

KOPS_INLINE void sum_columns(line x, kops_totals totals, int64_t rows, int64_t col, int64_t n) {
    x.a += col * kops_size(x.stored);
    if (x.form == TIMES_ARRAY) x.b += col * kops_size(x.work);
    const vec sum = rows == KOPS_ROW_BLOCK ? take(&x, KOPS_ROW_BLOCK, n)
                                           : take_rest(&x, vec_zero(), rows, KOPS_ROW_BLOCK, n);
    vec_add_to_totals(x.work, totals, col, sum);
}

KOPS_INLINE void sum_row_block(line x, kops_totals totals, int64_t rows, int64_t cols) {
    const int64_t lanes = vec_lanes(x.work);
    int64_t col = 0;
    for (; col + lanes <= cols; col += lanes) sum_columns(x, totals, rows, col, lanes);
    if (col < cols) sum_columns(x, totals, rows, col, cols - col);
}

/* A block's rows are far apart, so that each goes on where it stopped: they are a braid. */
KOPS_INLINE void by_columns(kops_dtype stored, form form, const kops_totals *totals,
                            const kops_terms *terms, int64_t rows, int64_t cols) {
    line x = {work_for(stored), stored,         form,          terms->a.data,
              terms->b.data,    terms->a.pitch, terms->b.pitch};
    const int64_t blocks = rows / KOPS_ROW_BLOCK;
    for (int64_t block = 0; block < blocks; block++, advance(&x, 1)) {
        line braid = x;
        braid.a_step *= blocks, braid.b_step *= blocks;
        sum_row_block(braid, *totals, KOPS_ROW_BLOCK, cols);
    }
    advance(&x, (KOPS_ROW_BLOCK - 1) * blocks);
    if (rows % KOPS_ROW_BLOCK) sum_row_block(x, *totals, rows & (KOPS_ROW_BLOCK - 1), cols);
}

KOPS_INLINE double one_row(kops_dtype work, const kops_terms *terms, int64_t cols) {
    const vec_total t =
        vec_total_across(work, terms->b.data ? sum_row(work, TIMES_ARRAY, terms, 0, cols)
                                             : sum_row(work, PLAIN, terms, 0, cols));
    return ((vec_f64)t.a)[0] + (work == KOPS_F64 ? ((vec_f64)t.b)[0] : 0);
}

KOPS_INLINE void merge_step(kops_dtype work, kops_totals into, kops_totals from, int64_t i,
                            int64_t n, bool stream) {
    const kops_dtype type = work == KOPS_I64 ? work : KOPS_F64;
    const vec high = vec_load(type, into.high, i, n), more = vec_load(type, from.high, i, n);
    vec_total t = {vec_add(type, high, more), vec_zero()};
    if (work == KOPS_F64) {
        const vec low =
            vec_add(type, vec_load(type, into.low, i, n), vec_load(type, from.low, i, n));
        t = vec_two_sum((vec_total){high, low}, more);
        vec_store(type, into.low, i, n, t.b);
    }
    vec_put(type, into.high, i, n, t.a, stream);
}

KOPS_INLINE void finish(kops_dtype work, kops_totals totals, int64_t count, double divisor) {
    if (work == KOPS_I64 || (work == KOPS_F32 && divisor == 1)) return;
    const int64_t lanes = vec_lanes(KOPS_F64);
    for (int64_t i = 0; i < count; i += lanes) {
        vec value = vec_load(KOPS_F64, totals.high, i, lanes);
        if (work == KOPS_F64) {
            const vec finite = vec_less(work, vec_abs(work, value), vec_real(work, INFINITY));
            value = vec_add(work, value, vec_and(finite, vec_load(work, totals.low, i, lanes)));
        }
        if (divisor != 1) value = vec_div(KOPS_F64, value, vec_real(KOPS_F64, divisor));
        vec_store(KOPS_F64, totals.high, i, lanes, value);
    }
}

KOPS_INLINE bool all_below(kops_dtype work, kops_totals totals, int64_t count, double limit) {
    if (work == KOPS_I64) return true;
    const int64_t lanes = vec_lanes(KOPS_F64);
    const vec all = vec_bits(KOPS_I64, UINT64_MAX);
    vec below = all;
    for (int64_t i = 0; i < count; i += lanes) {
        vec value = vec_load(KOPS_F64, totals.high, i, lanes);
        if (work == KOPS_F64) value = vec_add(work, value, vec_load(work, totals.low, i, lanes));
        const vec size = vec_abs(KOPS_F64, value);
        below = vec_and(below, vec_less(KOPS_F64, size, vec_real(KOPS_F64, limit)));
    }
    return !vec_any(vec_unless(below, all));
}

#define DEFINE_SUM(kernel, type)                                                                  \
    static void kernel##_##type(const kops_totals *totals, const kops_terms *terms, int64_t rows, \
                                int64_t cols) {                                                   \
        if (IS_NARROW(KOPS_##type) || !terms->b.data)                                             \
            kernel(KOPS_##type, PLAIN, totals, terms, rows, cols);                                \
        else if (terms->b.splat)                                                                  \
            kernel(KOPS_##type, TIMES_SPLAT, totals, terms, rows, cols);                          \
        else                                                                                      \
            kernel(KOPS_##type, TIMES_ARRAY, totals, terms, rows, cols);                          \
    }
#define DEFINE_SUMS(type) DEFINE_SUM(by_rows, type) DEFINE_SUM(by_columns, type)
#define DEFINE_TOTALS(type)                                                              \
    static void merge_##type(kops_totals into, kops_totals from, int64_t count) {        \
        VEC_FOR_EACH(KOPS_F64, into.high, count, vec_lanes(KOPS_F64), false, merge_step, \
                     KOPS_##type, into, from);                                           \
    }                                                                                    \
    static bool all_below_##type(kops_totals totals, int64_t count, double limit) {      \
        return all_below(KOPS_##type, totals, count, limit);                             \
    }                                                                                    \
    static void finish_##type(kops_totals totals, int64_t count, double divisor) {       \
        finish(KOPS_##type, totals, count, divisor);                                     \
    }
#define DEFINE_ROW(type)                                                  \
    static double one_row_##type(const kops_terms *terms, int64_t cols) { \
        return one_row(KOPS_##type, terms, cols);                         \
    }

#define EACH_NARROW(X) X(U8) X(I8) X(F16) X(BF16)
#define EACH_FLOATING(X) X(F32) X(F64)
#define EACH_WORK(X) X(I64) EACH_FLOATING(X)
EACH_NARROW(DEFINE_SUMS)
EACH_WORK(DEFINE_SUMS)
EACH_WORK(DEFINE_TOTALS)
EACH_FLOATING(DEFINE_ROW)

#define SUMS(type) \
    .of[KOPS_##type].by_rows = by_rows_##type, .of[KOPS_##type].by_columns = by_columns_##type,
#define TOTALS(type)                                                                \
    .of[KOPS_##type].merge = merge_##type, .of[KOPS_##type].finish = finish_##type, \
    .of[KOPS_##type].all_below = all_below_##type,
#define ROW(type) .of[KOPS_##type].one_row = one_row_##type,
const struct kops_sum_kernels VEC_TARGET(kops_sum_kernels) = {
    EACH_NARROW(SUMS) EACH_WORK(SUMS) EACH_WORK(TOTALS) EACH_FLOATING(ROW)};
