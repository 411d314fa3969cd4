/* The walk over a tile that all reductions share. A family includes this after it has defined
 * WALK(name) to give its own names, and under those names:
 *
 *   take(w, row, col, n)       the vec_pair for n terms of a row, neutral in the other lanes
 *   join(w, earlier, later)    two such pairs as one
 *   running                    what a row has gathered so far, which start(w) begins
 *   gather(w, running, pair)
 *   aim(w, index)              readies the walker for a row's state, or a vector of columns'
 *   end_row(w, row, running)   adds to the state of a row
 *   end_columns(w, col, n, pair)   adds to the states of n columns
 *
 * With WALK_COLUMNS_ONLY defined, it leaves out what is for rows.
 *
 * A pair holds at most 16 takes. Unless the walk is heavy, none has been through more than four
 * joins, which bounds the error of a sum. */
#include "reduce/cpu/walker.h"

/* Joins a power of two of takes, `down` rows and `along` columns apart, in pairs. */
KOPS_INLINE vec_pair WALK(tree)(const kops_walker *w, int count, int64_t row, int64_t col,
                                int64_t down, int64_t along, int64_t n) {
    vec_pair v[2 * KOPS_ROW_BLOCK];
    KOPS_UNROLL
    for (int i = 0; i < count; i++) v[i] = WALK(take)(w, row + i * down, col + i * along, n);
    KOPS_UNROLL
    for (int i = 1; i < count; i++) v[count - 1 + i] = WALK(join)(w, v[2 * i - 2], v[2 * i - 1]);
    return v[2 * count - 2];
}

/* Takes n columns of `count` rows. A whole block of whole vectors goes as a tree. */
KOPS_INLINE void WALK(columns)(kops_walker *w, bool whole, int64_t row, int64_t count, int64_t down,
                               int64_t col, int64_t n) {
    WALK(aim)(w, col);
    if (whole) {
        WALK(end_columns)(w, col, n, WALK(tree)(w, KOPS_ROW_BLOCK, row, col, down, 0, n));
        return;
    }
    const int64_t chain = w->heavy ? KOPS_ROW_BLOCK : 4;
    for (int64_t first = 0; first < count; first += chain) {
        vec_pair v = WALK(take)(w, row + first * down, col, n);
        for (int64_t i = first + 1; i < kops_min(first + chain, count); i++)
            v = WALK(join)(w, v, WALK(take)(w, row + i * down, col, n));
        WALK(end_columns)(w, col, n, v);
    }
}

/* A block's rows are far apart, so that each goes on where it stopped: they are a braid. */
KOPS_INLINE void WALK(by_columns)(kops_walker *w) {
    const int64_t lanes = w->lanes, rows = w->tile.rows, cols = w->tile.cols;
    const int64_t blocks = rows / KOPS_ROW_BLOCK, rest = rows % KOPS_ROW_BLOCK;
    w->by_rows = false;
    for (int64_t block = 0; block < blocks + (rest > 0); block++) {
        const bool full = block < blocks;
        const int64_t row = full ? block : rows - rest, count = full ? KOPS_ROW_BLOCK : rest;
        const int64_t down = full ? blocks : 1;
        int64_t col = 0;
        if (full && !w->heavy)
            for (; col + lanes <= cols; col += lanes)
                WALK(columns)(w, true, row, count, down, col, lanes);
        for (; col + lanes <= cols; col += lanes)
            WALK(columns)(w, false, row, count, down, col, lanes);
        if (col < cols) WALK(columns)(w, false, row, count, down, col, cols - col);
    }
}

#ifndef WALK_COLUMNS_ONLY

/* Takes `turn` vectors from each strand. */
KOPS_INLINE vec_pair WALK(braid)(const kops_walker *w, int turn, int64_t row, int64_t col,
                                 int64_t gap) {
    const vec_pair first = WALK(tree)(w, turn, row, col, 0, w->lanes, w->lanes);
    return WALK(join)(w, first, WALK(tree)(w, turn, row, col + gap, 0, w->lanes, w->lanes));
}

/* Goes on with a row from `col`, which is 0 or past its last whole step. */
KOPS_INLINE WALK(running) WALK(rest)(const kops_walker *w, WALK(running) running, int64_t row,
                                     int64_t col, int64_t cols) {
    const int turn = kops_turn(w);
    const int64_t lanes = w->lanes, run = turn * lanes;
    const int64_t steps = (int64_t)((uint64_t)(cols - col) / (uint64_t)(KOPS_STRANDS * run));
    if (steps) {
        const bool braided = kops_is_braided(w, cols);
        const int64_t gap = braided ? steps * run : run,
                      stride = braided ? run : KOPS_STRANDS * run;
        for (int64_t at = 0; at < steps * stride; at += stride)
            running = WALK(gather)(w, running, WALK(braid)(w, turn, row, at, gap));
        col = steps * KOPS_STRANDS * run;
    }
    if (!w->heavy)
        for (; col + 4 * lanes <= cols; col += 4 * lanes)
            running = WALK(gather)(w, running, WALK(tree)(w, 4, row, col, 0, lanes, lanes));
    if (col == cols) return running;

    int64_t last = (cols - 1) & -lanes;
    vec_pair rest = WALK(take)(w, row, last, cols - last);
    while ((last -= lanes) >= col) rest = WALK(join)(w, WALK(take)(w, row, last, lanes), rest);
    return WALK(gather)(w, running, rest);
}

KOPS_INLINE WALK(running) WALK(row)(const kops_walker *w, int64_t row, int64_t cols) {
    return WALK(rest)(w, WALK(start)(w), row, 0, cols);
}

/* Where rows are too short to braid, the tile's two halves are the strands. A row's terms meet in
 * the same order either way. */
KOPS_INLINE void WALK(by_rows)(kops_walker *w) {
    const int64_t rows = w->tile.rows, cols = w->tile.cols, half = (rows + 1) / 2;
    const int64_t run = kops_turn(w) * w->lanes, step = KOPS_STRANDS * run;
    w->by_rows = true;
    for (int64_t row = 0; row < half; row++) {
        WALK(running) first = WALK(start)(w), second = first;
        int64_t col = 0;
        if (kops_outruns_a_stream(w) && row + half < rows && !kops_is_braided(w, cols))
            for (; col + step <= cols; col += step) {
                WALK(aim)(w, row);
                first = WALK(gather)(w, first, WALK(braid)(w, kops_turn(w), row, col, run));
                WALK(aim)(w, row + half);
                second =
                    WALK(gather)(w, second, WALK(braid)(w, kops_turn(w), row + half, col, run));
            }
        for (int64_t own = row; own < rows; own += half, first = second) {
            WALK(aim)(w, own);
            WALK(end_row)(w, own, WALK(rest)(w, first, own, col, cols));
        }
    }
}

KOPS_INLINE void WALK(tile)(kops_walker *w) {
    if (w->tile.by_rows)
        WALK(by_rows)(w);
    else
        WALK(by_columns)(w);
}

#endif
#undef WALK_COLUMNS_ONLY
#undef WALK
