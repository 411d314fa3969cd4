/* Reductions of a few terms each, from a tile that holds them all straight to the results. Keeping
 * a state for each output would cost many times the arithmetic. Compiled once for each code path.
 *
 * Floating work stays in the compute type. Of the eight roundings that 4 epsilon allow, a sum takes
 * seven at most, and one less where both products and a mean's division take one. */
#include "reduce/cpu/across.h"
#include "reduce/cpu/shallow.h"

typedef enum term {
    PLAIN,
    PRODUCT,
    MAGNITUDE, /* of a term or a product */
    SQUARE,
    DEVIATION,  /* from the origin */
    SPREAD,     /* the square of what is left after the centre is taken off that */
    EXPONENTIAL /* of the deviation */
} term;

typedef struct source {
    vec origin, centre;
    vec squared; /* all the bits of what a spread squared */
    kops_terms terms;
    int64_t depth;
} source;

KOPS_INLINE vec take(kops_dtype work, term kind, source *s, int64_t row, int64_t col, int64_t n) {
    vec x = vec_load(work, kops_panel_row(s->terms.a, row), col, n);
    if (kind == PRODUCT || (kind == MAGNITUDE && s->terms.b.data)) {
        const char *b = kops_panel_row(s->terms.b, row);
        x = vec_mul(work, x,
                    s->terms.b.splat ? vec_pad(work, vec_splat(work, b), n, vec_zero())
                                     : vec_load(work, b, col, n));
    }
    if (kind == MAGNITUDE) return vec_abs(work, x);
    if (kind >= DEVIATION) x = vec_sub(work, x, s->origin);
    if (kind == EXPONENTIAL) return vec_exp_nonpositive(work, x);
    if (kind == SPREAD) x = vec_sub(work, x, s->centre), s->squared = vec_or(s->squared, x);
    return kind == SQUARE || kind == SPREAD ? vec_mul(work, x, x) : x;
}

/* Pairs of terms go to two chains in turn. */
KOPS_INLINE vec column_sums(kops_dtype work, term kind, source *s, int64_t col) {
    const int64_t lanes = vec_lanes(work);
    vec next = vec_zero(), last = s->depth % 2 ? take(work, kind, s, 0, col, lanes) : vec_zero();
    for (int64_t row = s->depth % 2; row < s->depth; row += 2) {
        const vec pair = vec_add(work, take(work, kind, s, row, col, lanes),
                                 take(work, kind, s, row + 1, col, lanes));
        const vec sum = vec_add(work, next, pair);
        next = last, last = sum;
    }
    return vec_add(work, next, last);
}

KOPS_INLINE vec take_pair(kops_dtype work, term kind, source *s, int64_t row, int64_t col) {
    const int64_t lanes = vec_lanes(work);
    return vec_add(work, take(work, kind, s, row, col, lanes),
                   take(work, kind, s, row, col + lanes, lanes));
}

/* A row's vectors go to one chain in fours, after the odd ones. */
KOPS_INLINE vec row_sums(kops_dtype work, term kind, source *s, int64_t row) {
    const int64_t lanes = vec_lanes(work), last = (s->depth - 1) & -lanes;
    vec sums[VEC_MOST_LANES];
    for (int64_t i = row; i < row + lanes; i++) {
        vec sum = take(work, kind, s, i, last, s->depth - last);
        if (last & lanes) sum = vec_add(work, sum, take(work, kind, s, i, 0, lanes));
        if (last & 2 * lanes) sum = vec_add(work, sum, take_pair(work, kind, s, i, last & lanes));
        for (int64_t col = last & 3 * lanes; col < last; col += 4 * lanes)
            sum = vec_add(work, sum,
                          vec_add(work, take_pair(work, kind, s, i, col),
                                  take_pair(work, kind, s, i, col + 2 * lanes)));
        sums[i - row] = sum;
    }
    return vec_add(work, vec_across(work, false, sums), vec_zero()); /* a sum starts from +0 */
}

static int64_t longest_row(const kops_reduce_task *task) {
    if (task->op != KOPS_REDUCE_SUM && task->op != KOPS_REDUCE_MEAN &&
        task->op != KOPS_REDUCE_NORM2)
        return 0;
    const int64_t lanes = vec_lanes(task->work);
    const bool both = task->op == KOPS_REDUCE_MEAN && task->expr != &kops_expr_identity;
    const int roundings = task->op == KOPS_REDUCE_NORM2 ? 9 : 7 - both; /* a norm has 16 epsilon */
    return 4 * lanes * (roundings - 1 - kops_ceil_log2(lanes));
}

/* The least term, once the bits of `flip` are flipped. */
KOPS_INLINE vec column_extremes(kops_dtype work, source *s, int64_t col, vec flip) {
    vec least = vec_real(work, INFINITY);
    for (int64_t row = 0; row < s->depth; row++)
        least = vec_minimum(work, least,
                            vec_xor(take(work, PLAIN, s, row, col, vec_lanes(work)), flip));
    return vec_xor(least, flip);
}

/* The row of the first NaN, or else of the first greatest term once `flip` is applied. */
KOPS_INLINE vec column_winners(kops_dtype work, source *s, int64_t col, vec flip) {
    const kops_dtype whole = vec_integer_like(work);
    vec_pair best = {vec_real(work, -INFINITY), vec_zero()}, next = best;
    for (int64_t row = 0; row < s->depth;
         row++, next.b = vec_add(whole, next.b, vec_bits(whole, 1))) {
        next.a = vec_xor(take(work, PLAIN, s, row, col, vec_lanes(work)), flip);
        best = vec_pair_where(work, vec_beats(work, next.a, best.a), next, best);
    }
    return best.b;
}

KOPS_INLINE vec may_have_underflowed(kops_dtype work, const source *s, vec squares) {
    return vec_less(work, squares, vec_real(work, (double)s->depth * kops_tiny_square(work)));
}

/* Deviations from the first term are 0 for a constant, and their mean is never much more than the
 * spread, so its error does not count. */
KOPS_INLINE vec column_spreads(kops_dtype work, source *s, int64_t col, vec *doubts) {
    s->origin = take(work, PLAIN, s, 0, col, vec_lanes(work));
    s->centre =
        vec_mul(work, column_sums(work, DEVIATION, s, col), vec_real(work, 1 / (double)s->depth));
    s->squared = vec_zero();
    const vec squares = column_sums(work, SPREAD, s, col);
    *doubts =
        vec_unless(vec_equal(work, s->squared, vec_zero()), may_have_underflowed(work, s, squares));
    return squares;
}

/* Inlined here, it crashes gcc 12 on the portable path. */
KOPS_APART vec logarithm(kops_dtype work, vec x) {
    return work == KOPS_F32 ? vec_log(KOPS_F32, x) : vec_log(KOPS_F64, x);
}

/* Gives the results of a vector of rows or columns, before any division, and may mark some as in
 * doubt. */
KOPS_INLINE vec reduce(kops_dtype work, kops_reduce_op op, term kind, bool by_rows, source *s,
                       int64_t i, vec *doubts) {
    const vec sign = vec_real(work, -0.0);
    switch (op) {
    case KOPS_REDUCE_MIN: return column_extremes(work, s, i, vec_zero());
    case KOPS_REDUCE_MAX: return column_extremes(work, s, i, sign);
    case KOPS_REDUCE_ARGMIN: return column_winners(work, s, i, sign);
    case KOPS_REDUCE_ARGMAX: return column_winners(work, s, i, vec_zero());
    case KOPS_REDUCE_MOMENTS: return column_spreads(work, s, i, doubts);
    case KOPS_REDUCE_LOGSUMEXP:
        s->origin = column_extremes(work, s, i, sign);
        return vec_add(work, s->origin, logarithm(work, column_sums(work, EXPONENTIAL, s, i)));
    default: {
        const vec sums = by_rows ? row_sums(work, kind, s, i) : column_sums(work, kind, s, i);
        if (kind != SQUARE) return sums;
        *doubts = may_have_underflowed(work, s, sums);
        return vec_sqrt(work, sums);
    }
    }
}

KOPS_INLINE bool is_settled_in(kops_dtype work, bool by_rows, source *s, int64_t i, vec doubts) {
    const vec sizes =
        by_rows ? row_sums(work, MAGNITUDE, s, i) : column_sums(work, MAGNITUDE, s, i);
    return !vec_any(vec_and(doubts, vec_less(work, vec_zero(), sizes)));
}

/* Whether each result in doubt has only zeros for terms, or a NaN among them, and so is right. */
KOPS_APART bool is_settled(kops_dtype work, const kops_reduce_tile *tile, int64_t i, vec doubts) {
    source s = {.terms = tile->terms, .depth = tile->by_rows ? tile->cols : tile->rows};
    return work == KOPS_F32 ? is_settled_in(KOPS_F32, tile->by_rows, &s, i, doubts)
                            : is_settled_in(KOPS_F64, tile->by_rows, &s, i, doubts);
}

/* The last vector overlaps the one before it. The two halves of the rows take turns, as a braid. */
KOPS_INLINE bool run_as(kops_dtype work, kops_reduce_op op, term kind, bool by_rows,
                        const kops_reduce_tile *tile, double divisor, void *out) {
    const int64_t lanes = vec_lanes(work), count = kops_tile_states(tile);
    const bool exact = op == KOPS_REDUCE_MIN || op == KOPS_REDUCE_MAX || kops_gives_index(op);
    source s = {.terms = tile->terms, .depth = by_rows ? tile->cols : tile->rows};
    const int64_t vectors = kops_ceil_div(count, lanes), half = (vectors + 1) / 2;
    for (int64_t turn = 0; turn < vectors; turn++) {
        const int64_t next = by_rows ? (turn >> 1) + (turn & 1) * half : turn;
        const int64_t i = kops_min(next * lanes, count - lanes);
        vec doubts = vec_zero(), results = reduce(work, op, kind, by_rows, &s, i, &doubts);
        if (divisor != 1) results = vec_div(work, results, vec_real(work, divisor));
        vec_store(work, out, i, lanes, results);
        doubts = vec_or(doubts, vec_is_nan(work, vec_sub(work, results, results)));
        if (!exact && KOPS_UNLIKELY(vec_any(doubts)) && !is_settled(work, tile, i, doubts))
            return false;
    }
    return true;
}

KOPS_INLINE bool run_in(kops_dtype work, kops_reduce_op op, const kops_reduce_tile *tile,
                        double divisor, void *out) {
#define RUN(op, kind, by_rows) run_as(work, KOPS_REDUCE_##op, kind, by_rows, tile, divisor, out)
#define SUM(kind) (tile->by_rows ? RUN(SUM, kind, true) : RUN(SUM, kind, false))
    switch (op) {
    case KOPS_REDUCE_MIN: return RUN(MIN, PLAIN, false);
    case KOPS_REDUCE_MAX: return RUN(MAX, PLAIN, false);
    case KOPS_REDUCE_ARGMIN: return RUN(ARGMIN, PLAIN, false);
    case KOPS_REDUCE_ARGMAX: return RUN(ARGMAX, PLAIN, false);
    case KOPS_REDUCE_MOMENTS: return RUN(MOMENTS, PLAIN, false);
    case KOPS_REDUCE_LOGSUMEXP: return RUN(LOGSUMEXP, PLAIN, false);
    case KOPS_REDUCE_NORM2: return SUM(SQUARE);
    default: return tile->terms.b.data ? SUM(PRODUCT) : SUM(PLAIN);
    }
}

static bool run(const kops_reduce_task *task, const kops_reduce_tile *tile, int result, void *out) {
    const kops_reduce_op op =
        task->op == KOPS_REDUCE_MOMENTS && result == 0 ? KOPS_REDUCE_MEAN : task->op;
    const double depth = (double)task->depth;
    const double divisor = op == KOPS_REDUCE_MEAN      ? depth
                           : op == KOPS_REDUCE_MOMENTS ? depth - task->ddof
                                                       : 1;
    if (kops_gives_index(op) && (tile->position || tile->step != 1)) return false;
    if (kops_tile_states(tile) < vec_lanes(task->work) || !(divisor >= 1 && divisor <= depth))
        return false;
    return task->work == KOPS_F32 ? run_in(KOPS_F32, op, tile, divisor, out)
                                  : run_in(KOPS_F64, op, tile, divisor, out);
}

/* Sums, or else the least terms once the bits of `flip` are flipped. Two vectors go together, and
 * the last two overlap those before them. */
KOPS_INLINE bool run_whole(kops_dtype type, bool sums, uint64_t bits, const kops_reduce_tile *tile,
                           void *out) {
    const int64_t lanes = vec_lanes(type), rows = tile->rows, last = tile->cols - 2 * lanes;
    const kops_panel x = tile->terms.a;
    const vec flip = vec_bits(type, bits);
    if (last < 0 || tile->terms.b.data) return false;
    for (int64_t next = 0; next < last + 2 * lanes; next += 2 * lanes) {
        const int64_t i = kops_min(next, last);
        vec v[2];
        KOPS_UNROLL
        for (int j = 0; j < 2; j++)
            v[j] = vec_xor(vec_load(type, x.data, i + j * lanes, lanes), flip);
        for (int64_t row = 1; row < rows; row++) {
            KOPS_UNROLL
            for (int j = 0; j < 2; j++) {
                const vec term = vec_load(type, kops_panel_row(x, row), i + j * lanes, lanes);
                v[j] =
                    sums ? vec_add(type, v[j], term) : vec_minimum(type, v[j], vec_xor(term, flip));
            }
        }
        KOPS_UNROLL
        for (int j = 0; j < 2; j++) vec_store(type, out, i + j * lanes, lanes, vec_xor(v[j], flip));
    }
    return true;
}

static bool run_integers(const kops_reducer *r, const kops_reduce_tile *tile, void *out) {
    if (r->task->op == KOPS_REDUCE_SUM) return run_whole(KOPS_I64, true, 0, tile, out);
    switch (kops_size(r->reads)) {
    case 1: return run_whole(KOPS_I8, false, r->flip, tile, out);
    case 2: return run_whole(KOPS_I16, false, r->flip, tile, out);
    case 4: return run_whole(KOPS_I32, false, r->flip, tile, out);
    default: return run_whole(KOPS_I64, false, r->flip, tile, out);
    }
}

const struct kops_shallow_kernels VEC_TARGET(kops_shallow_kernels) = {longest_row, run,
                                                                      run_integers};
