/* The blocking loops around a microkernel. From the outside in:
 *
 *     blocks of rows, blocks of columns, blocks of k    a block of b is packed, and stays in L2
 *     bands of rows                                     a band of a is packed, and later finished
 *     strips of rows                                    one call, with its rows of a in L1
 *
 * Packing is skipped wherever the microkernel can read an operand as it is. */
#include "gemm/cpu/driver.h"

#include "gemm/cpu/onednn.h"

typedef struct worker {
    const kops_gemm_job *job;
    char *room;
    kops_gemm_stage *stage;
    kops_gemm_matrix a, b; /* of the batch */
    int64_t first, end;    /* of the slice, along k */
    int64_t slice, first_col, end_col;
} worker;

/* An area of c, and a stretch of k. */
typedef struct block {
    kops_gemm_area area;
    int64_t at, depth;
    kops_gemm_matrix sums; /* of the area */
} block;

static kops_gemm_matrix sums_of(const worker *w, kops_gemm_area area) {
    const kops_gemm_job *job = w->job;
    if (job->home == KOPS_SUMS_APART) return kops_gemm_partial_at(job, area, w->slice);
    if (job->home != KOPS_SUMS_NEARBY) return kops_gemm_operand_at(job, KOPS_GEMM_C, area);
    return kops_gemm_rows(job->route.kernel->sum, w->room + job->sums_offset, job->sums_pitch);
}

/* Where element (at, col) of a packed b is, for the first column of a panel. */
static const char *packed_at(const kops_packed *packed, int64_t at, int64_t col) {
    const kops_tensor *memory = &packed->memory;
    const int64_t depth = memory->shape[1] * packed->layout.group;
    return (char *)memory->data +
           (col * depth + at * packed->layout.width) * kops_size(memory->dtype);
}

static void point_at_packed(const kops_packed *packed, const block *blk, kops_gemm_strip *strip) {
    strip->b = packed_at(packed, blk->at, blk->area.col);
    strip->b_step = kops_gemm_panel_bytes(packed->layout, packed->memory.dtype, 1);
    strip->b_pitch = kops_gemm_panel_bytes(packed->layout, packed->memory.dtype, packed->k);
}

/* Fills the worker's block of b. */
static void pack_b(const worker *w, const block *blk, kops_gemm_strip *strip) {
    const kops_gemm_job *job = w->job;
    const kops_gemm_route *route = &job->route;
    const kops_gemm_panels panels = {w->room + job->b_offset, kops_gemm_panel_room(job, blk->depth),
                                     route->kernel->b, route->layout, route->kernel->lanes};
    if (route->feed == KOPS_FEED_WIDENED) {
        point_at_packed(job->plan->packed, blk, strip);
        strip->sums = (kops_panel){.data = panels.data, .pitch = panels.pitch};
        route->widener->widen(strip);
    } else {
        kops_gemm_pack_panels(job->isa, &panels, kops_gemm_corner(w->b, blk->at, blk->area.col),
                              blk->depth, blk->area.cols, w->stage);
    }
    strip->b = panels.data;
    strip->b_step = kops_gemm_panel_bytes(panels.layout, panels.dtype, 1);
    strip->b_pitch = panels.pitch;
}

/* Points the strip at a block of b, which it packs if need be. */
static void feed_b(const worker *w, const block *blk, kops_gemm_feed feed, kops_gemm_strip *strip) {
    if (feed == KOPS_FEED_PACKED) {
        point_at_packed(w->job->plan->packed, blk, strip);
        return;
    }
    if (feed == KOPS_FEED_BLOCKS || feed == KOPS_FEED_WIDENED) {
        pack_b(w, blk, strip);
        return;
    }
    const kops_gemm_matrix b = kops_gemm_corner(w->b, blk->at, blk->area.col);
    strip->b = b.at.data;
    strip->b_step = b.at.row_stride;
    strip->b_pitch = b.at.col_stride * (feed == KOPS_FEED_ROWS ? w->job->route.layout.width : 1);
}

/* The rows of a for the band that starts at a row of the block. */
static kops_panel feed_a(const worker *w, const block *blk, int64_t row, int64_t rows) {
    const kops_gemm_job *job = w->job;
    const kops_gemm_microkernel *kernel = job->route.kernel;
    const int64_t group = job->route.feed == KOPS_FEED_COLUMNS ? 1 : kernel->group;
    const kops_gemm_matrix a = kops_gemm_corner(w->a, blk->area.row + row, blk->at);
    if (job->a_in_place && !(blk->depth & (group - 1))) return kops_gemm_panel(a);

    kops_gemm_matrix copy = kops_gemm_rows(kernel->a, w->room + job->a_offset, job->a_pitch);
    if (job->keeps_a) copy = kops_gemm_corner(copy, row, blk->at - w->first);
    if (job->keeps_a && blk->area.col != w->first_col) return kops_gemm_panel(copy);
    if (kops_gemm_pairs_rows(kernel, job->route.feed))
        kops_gemm_pack_pairs(job->isa, copy, kernel, a, rows, blk->depth, w->stage);
    else
        kops_gemm_pack_rows(job->isa, copy, group, a, rows, blk->depth, w->stage);
    return kops_gemm_panel(copy);
}

/* Where the block after this one starts, in the same rows of c. Tells whether there is one. */
static bool find_next(const worker *w, const block *blk, int64_t *at, int64_t *col) {
    const bool deeper = blk->at + blk->depth < w->end;
    *at = deeper ? blk->at + blk->depth : w->first;
    *col = blk->area.col + (deeper ? 0 : blk->area.cols);
    return *col < w->end_col;
}

/* Each tile takes a piece of one of the rows or columns in which the next block is stored. */
static void look_at_source(const worker *w, const block *blk, kops_gemm_matrix next, int64_t row,
                           kops_gemm_strip *strip) {
    const kops_gemm_route *route = &w->job->route;
    const int64_t size = kops_size(next.dtype), most_rows = route->kernel->rows;
    const bool by_rows = next.at.col_stride == size;
    const int64_t pitch = by_rows ? next.at.row_stride : next.at.col_stride;
    const int64_t lines = by_rows ? blk->depth : blk->area.cols;
    const int64_t bytes = (by_rows ? blk->area.cols : blk->depth) * size;
    const int64_t panels = kops_ceil_div(blk->area.cols, route->layout.width);
    const int64_t groups = kops_ceil_div(lines, panels), index = kops_ceil_div(row, most_rows);
    const int64_t pieces = kops_max(kops_ceil_div(blk->area.rows, most_rows) / groups, 1);
    if (index >= groups * pieces) return;
    strip->ahead =
        next.at.data + index / pieces * panels * pitch + bytes * (index % pieces) / pieces;
    strip->ahead_pitch = pitch;
    strip->ahead_step = kops_ceil_div(bytes * route->kernel->group, pieces * blk->depth);
}

/* A block of b that comes from memory would stall the first strip, and leave memory idle during the
 * others. So each strip fetches its share of the next block, and a lone one runs ahead of itself.
 */
static void look_ahead(const worker *w, const block *blk, kops_gemm_feed feed, int64_t row,
                       kops_gemm_strip *strip) {
    /* What covers the latency of memory: steps down a few panels, and bytes along a block's rows.
     */
    enum { DOWN_A_PANEL = 8, ALONG_A_ROW = 512 };
    const kops_gemm_job *job = w->job;
    const bool lone = feed == KOPS_FEED_PACKED && strip->rows == blk->area.rows;
    const bool first_on_rows = feed == KOPS_FEED_ROWS && row == 0;
    /* Short rows have no such stretch ahead of them, but the next block is near. */
    const bool short_rows = strip->cols * kops_size(w->b.dtype) < 2 * (int64_t)ALONG_A_ROW;
    strip->ahead = strip->b;
    if (lone) strip->ahead += DOWN_A_PANEL * strip->b_step;
    if (first_on_rows) strip->ahead += short_rows ? blk->depth * strip->b_step : ALONG_A_ROW;
    strip->ahead_step = lone || first_on_rows ? strip->b_step : 0;
    strip->ahead_pitch = strip->b_pitch;
    int64_t at, col;
    if (lone || !find_next(w, blk, &at, &col)) return;
    if (job->route.fetches_source)
        look_at_source(w, blk, kops_gemm_corner(w->b, at, col), row, strip);
    if (feed != KOPS_FEED_PACKED) return;
    const int64_t bytes =
        kops_gemm_panel_bytes(job->route.layout, job->route.kernel->b, blk->depth);
    strip->ahead = packed_at(job->plan->packed, at, col) + bytes * row / blk->area.rows;
    strip->ahead_step = kops_ceil_div(strip->b_step * strip->rows, blk->area.rows);
}

/* A strip of four rows or fewer leaves the multipliers idle, so the last strips share evenly. Those
 * in Winograd's form have to be whole, and all but the last of those in pairs even. */
static int64_t strip_rows(int64_t rest, int64_t most, bool in_pairs) {
    if (rest <= most || most != KOPS_GEMM_MOST_ROWS) return kops_min(rest, most);
    const int64_t strips = (rest + KOPS_GEMM_MOST_ROWS - 1) / KOPS_GEMM_MOST_ROWS;
    if (in_pairs) return strips > 2 ? most : (rest + 3) / 4 * 2;
    return strips * (most - 1) < rest ? most : strips > 2 ? most - 1 : (rest + 1) / 2;
}

/* The last band gets enough rows for that. */
static int64_t band_rows(int64_t rest) {
    if (rest <= KOPS_GEMM_BAND) return rest;
    return rest < KOPS_GEMM_BAND * 3 / 2 ? KOPS_GEMM_BAND / 2 : KOPS_GEMM_BAND;
}

/* Readies Winograd's form where there is one and the block repays its terms. It is exact, so this
 * choice may depend on how c was cut. Returns the most rows for a strip. */
static int64_t choose_form(const worker *w, const block *blk, kops_gemm_strip *strip) {
    enum { LEAST_SIDE = 24, LEAST_DEPTH = 64 };
    const kops_gemm_microkernel *kernel = w->job->route.kernel;
    if (!kernel->find_b_terms || kops_min(blk->area.rows, blk->area.cols) < LEAST_SIDE ||
        blk->depth < LEAST_DEPTH)
        return kernel->rows;
    strip->b_terms = (void *)(w->room + w->job->b_terms_offset);
    kernel->find_b_terms(strip);
    return KOPS_GEMM_WINOGRAD_ROWS;
}

/* Sums go on from block to block, unless c's old values are in their place. */
static void choose_scaling(const worker *w, bool first, bool last, kops_gemm_strip *strip) {
    const kops_gemm_plan *plan = w->job->plan;
    const bool is_c = w->job->home == KOPS_SUMS_ARE_C, adds = is_c && plan->beta != 0;
    strip->resume = !first && !adds;
    if (last || adds)
        kops_gemm_set_scaling(&strip->scaling, w->job->work, is_c ? plan->alpha : 1,
                              adds ? first ? plan->beta : 1 : 0, kops_gemm_is_ordered(plan));
}

/* Makes c of an area whose sums are complete. */
static void finish(const worker *w, kops_gemm_area area, kops_gemm_matrix sums) {
    if (w->job->home == KOPS_SUMS_ARE_C)
        kops_gemm_activate(w->job, area, sums);
    else if (w->job->home != KOPS_SUMS_APART)
        kops_gemm_finish(w->job, area, sums, w->stage);
}

static void multiply_block(const worker *w, const block *blk, kops_gemm_feed feed) {
    const kops_gemm_job *job = w->job;
    const kops_gemm_microkernel *kernel = job->route.kernel;
    const kops_gemm_area area = blk->area;
    const kops_gemm_matrix sums = blk->sums;
    const bool dots = feed == KOPS_FEED_COLUMNS, last = blk->at + blk->depth == w->end;
    kops_gemm_strip strip = {.cols = area.cols, .depth = blk->depth};
    choose_scaling(w, blk->at == w->first, last, &strip);
    kops_gemm_matrix bias = {0};
    if (last && job->home == KOPS_SUMS_ARE_C && kops_gemm_has(job->plan, KOPS_GEMM_BIAS))
        bias = kops_gemm_operand_at(job, KOPS_GEMM_BIAS, area);
    strip.a_step = job->route.a_by_columns ? w->a.at.col_stride : kops_size(kernel->a);
    feed_b(w, blk, feed, &strip);
    const int64_t most_rows = dots ? KOPS_GEMM_BAND : choose_form(w, blk, &strip);

    for (int64_t band = 0, end; band < area.rows; band = end) {
        end = band + band_rows(area.rows - band);
        strip.a = feed_a(w, blk, band, end - band);
        for (int64_t row = band; row < end; row += strip.rows) {
            strip.rows = strip_rows(end - row, most_rows, kops_gemm_pairs_rows(kernel, feed));
            strip.sums = kops_gemm_panel(kops_gemm_corner(sums, row, 0));
            if (bias.dtype) strip.addend = kops_gemm_panel(kops_gemm_corner(bias, row, 0));
            look_ahead(w, blk, feed, row, &strip);
            (dots ? kernel->dots : kernel->tiles[strip.rows - 1])(&strip);
            strip.a.data += strip.rows * strip.a.pitch;
        }
        if (last)
            finish(w,
                   (kops_gemm_area){area.batch, area.row + band, area.col, end - band, area.cols},
                   kops_gemm_corner(sums, band, 0));
    }
}

/* Rows of b are read in whole vectors, whose spare lanes reach no result. Tells whether those lie
 * inside b's span for this block, and in no gap that could hold a page. */
static bool may_read_past(const worker *w, const block *blk) {
    enum { SMALLEST_PAGE = 4096 };
    const kops_gemm_plan *plan = w->job->plan;
    const int64_t size = kops_size(w->b.dtype), gap = w->b.at.row_stride - plan->n * size;
    return blk->at + blk->depth < plan->k && gap >= 0 && gap < SMALLEST_PAGE;
}

/* Where they do not, the columns past the last whole vector are packed. */
static void multiply_ragged(const worker *w, block blk, int64_t ragged) {
    blk.area.cols -= ragged;
    if (blk.area.cols) multiply_block(w, &blk, KOPS_FEED_ROWS);
    blk.sums = kops_gemm_corner(blk.sums, 0, blk.area.cols);
    blk.area.col += blk.area.cols;
    blk.area.cols = ragged;
    multiply_block(w, &blk, KOPS_FEED_BLOCKS);
}

static void multiply_area(const worker *w, kops_gemm_area area) {
    const kops_gemm_route *route = &w->job->route;
    const int64_t ragged =
        route->feed == KOPS_FEED_ROWS ? area.cols & (route->kernel->lanes - 1) : 0;
    block blk = {area, w->first, 0, sums_of(w, area)};
    do { /* once even if k is 0 */
        blk.depth = kops_min(route->block_depth, w->end - blk.at);
        if (ragged && !may_read_past(w, &blk))
            multiply_ragged(w, blk, ragged);
        else
            multiply_block(w, &blk, route->feed);
        blk.at += blk.depth;
    } while (blk.at < w->end);
}

static bool hand_to_onednn(const worker *w, kops_gemm_area area) {
    const kops_packed *packed = w->job->plan->packed;
    kops_gemm_part part = {.sums = sums_of(w, area),
                           .a = kops_gemm_corner(w->a, area.row, w->first),
                           .b = w->b,
                           .m = area.rows,
                           .n = area.cols,
                           .k = w->end - w->first,
                           .in_panels = packed != NULL,
                           .needs_amx = w->job->needs_amx};
    if (packed && part.k != packed->k) return false;
    if (packed)
        part.b.at.data = (char *)packed_at(packed, 0, area.col);
    else
        part.b = kops_gemm_corner(w->b, w->first, area.col);
    if (!kops_gemm_onednn(&part)) return false;
    finish(w, area, part.sums);
    return true;
}

void kops_gemm_drive(const kops_gemm_job *job, char *room, kops_gemm_area area, int64_t slice) {
    const kops_gemm_route *route = &job->route;
    const worker w = {.job = job,
                      .room = room,
                      .stage = (void *)room,
                      .a = kops_gemm_matrix_of(&job->plan->x[KOPS_GEMM_A], area.batch),
                      .b = kops_gemm_matrix_of(&job->plan->x[KOPS_GEMM_B], area.batch),
                      .first = slice * route->slice_depth,
                      .end = kops_min((slice + 1) * route->slice_depth, job->plan->k),
                      .slice = slice,
                      .first_col = area.col,
                      .end_col = area.col + area.cols};
    if (route->onednn && hand_to_onednn(&w, area)) return;

    kops_gemm_area part = area;
    for (; part.row < area.row + area.rows; part.row += part.rows) {
        part.rows = kops_min(job->block_rows, area.row + area.rows - part.row);
        for (part.col = area.col; part.col < w.end_col; part.col += part.cols) {
            part.cols = kops_min(route->block_cols, w.end_col - part.col);
            multiply_area(&w, part);
        }
    }
}
